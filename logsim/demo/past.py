"""A calm hour for the demo to start from, so that there is a trend to draw and a usual rate to compare with."""

import sqlite3
from random import Random

from logsim.config.schema import Config
from logsim.demo.stream import RATE, DemoStream
from logsim.pacing import Run, decoded
from logsim.pipeline import Pipeline
from logsim.state.ledger import Ledger
from logsim.state.store import Position, Store

LENGTH = 65 * 60  # seconds; over an hour, so that its first templates are no longer new
NOWHERE = ("", 0)
DISTINCT_SECONDS = 10  # in each minute; the rest repeat these, since records take far longer to make than to count


def write_past(connection: sqlite3.Connection, config: Config, now: float) -> None:
    """Its events are in no topic."""
    start, end = int(now) - LENGTH, int(now)
    pipeline = Pipeline(config.input, config.mining)
    ledger = Ledger(pipeline, Store(connection), config.metrics, start)
    ledger.set_baseline(start)
    ledger.place({NOWHERE: Position(0, "", "")})
    stream, random, size = DemoStream(), Random(0), int(RATE)
    for second in range(start, end):
        if second % 60 == 0 or second == start:
            records = [[*stream.records(0, second, size)] for _ in range(DISTINCT_SECONDS)]
            seconds = [decoded(pipeline, Run(NOWHERE, [], [*each], [0] * size, 0, 0), second) for each in records]
        mined = random.choice(seconds)
        mined.templates, mined.run.end = pipeline.miner.learn(mined.batch, second), second
        ledger.add(mined)
        if second % 60 == 59 or second == end - 1:
            ledger.store(second)
            ledger.confirm({NOWHERE: second}, second, {NOWHERE: False})
