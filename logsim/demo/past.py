"""A calm hour for the demo to start from, so that there is a trend to draw and a usual rate to compare with."""

import sqlite3
from random import Random

from logsim.config.schema import Config
from logsim.demo.stream import RATE, DemoStream
from logsim.pipeline import Pipeline
from logsim.state.ledger import Ledger
from logsim.state.store import Store

LENGTH = 65 * 60  # seconds; over an hour, so that its first templates are no longer new
DISTINCT_SECONDS = 60  # the rest repeat these, since records take far longer to make than to count


def write_past(connection: sqlite3.Connection, config: Config, now: float) -> None:
    """Its events are in no topic, so they leave no pointers to examples."""
    start, end = int(now) - LENGTH, int(now)
    pipeline = Pipeline(config.input, config.mining)
    ledger = Ledger(pipeline, Store(connection), config.metrics, lambda _: "", start)
    ledger.set_baseline(start)
    stream, random, size = DemoStream(), Random(0), int(RATE)
    batches = [
        pipeline.decoder.decode_records([*stream.records(0, now, size)], [""] * size) for _ in range(DISTINCT_SECONDS)
    ]
    for second in range(start, end):
        pipeline.count(random.choice(batches), second)
        if second % 60 == 59 or second == end - 1:
            ledger.checkpoint({}, second)
