"""What ten pins with named slots cost, on the daemon's own path but without Kafka, whose share would hide it."""

import re
import tempfile
import time
from collections.abc import Iterable, Mapping
from itertools import compress, count
from pathlib import Path

from benchmarks import workloads
from benchmarks.loghub import System, lines_of
from benchmarks.measure import between, medians, report
from logsim import InputSettings, MiningSettings, PinSettings
from logsim.mining.pipeline import Pipeline
from logsim.mining.slicing import PartitionBatch, TimeSlicer
from logsim.state.database import writing
from logsim.state.ledger import Ledger
from logsim.state.settings import MetricsSettings
from logsim.state.store import Position, Store

LINES = 1_000_000
BATCH = 1000
CHECKPOINT_EVERY = 250_000  # lines; the first of these stretches is not timed, since it learns the templates
PARTITION = ("logs", 0)
_MEASURED = re.compile(r"<(NUM|TIME|SIZE|\*)>")

Pins = Mapping[str, str | PinSettings]


def _mine(lines: list[bytes], pins: Pins) -> tuple[float, int]:
    """The processor's seconds for a line, and how many values were read."""
    pipeline = Pipeline(InputSettings(), MiningSettings(pinned=dict(pins)))
    with tempfile.TemporaryDirectory() as folder, writing(Path(folder)) as connection:
        ledger = Ledger(pipeline, Store(connection), MetricsSettings(hold_new=0), time.time())
        ledger.place({PARTITION: Position(0, "", "")})
        slicer = TimeSlicer(pipeline, lambda records, error: exit(repr(error)))
        for start in range(0, len(lines), BATCH):
            if start == CHECKPOINT_EVERY:
                began = time.process_time()
            values, end = lines[start : start + BATCH], min(start + BATCH, len(lines))
            slicer.extend([PartitionBatch(PARTITION, [], values, list(range(start, end)), 150 * BATCH, end)])
            while slicer.is_busy:
                for mined in slicer.turn(time.time()):
                    ledger.add(mined)
            if end % CHECKPOINT_EVERY == 0 or end == len(lines):
                ledger.store(time.time())
                ledger.confirm({PARTITION: end}, time.time())
        seconds = (time.process_time() - began) / (len(lines) - CHECKPOINT_EVERY)
    return seconds, sum(sum(counts) for key, counts, _ in ledger.snapshot.values if key.kind != "skipped")


def _template_texts(lines: list[bytes]) -> list[str]:
    pipeline = Pipeline(InputSettings(), MiningSettings())
    templates = pipeline.miner.learn(pipeline.decoder.decode_records(lines), 0)
    return [template.current.text for template in templates]


def _busiest(texts: list[str]) -> list[str]:
    return sorted({text for text in texts if _MEASURED.search(text)}, key=lambda text: (-texts.count(text), text))[:10]


def _named(text: str) -> str:
    numbers = count()
    return _MEASURED.sub(lambda slot: f"<{slot[1]}:value{next(numbers)}>", text)


def _compare(name: str, made: Iterable[bytes], pins: Pins, runs: int) -> None:
    lines = list(made)

    def measure() -> list[float]:
        plain, (pinned, values) = between(lambda: _mine(lines, {})[0], lambda: _mine(lines, pins))
        return [pinned / plain, pinned * 1e9, plain * 1e9, values / len(lines)]

    ratio, pinned, plain, values = medians(runs, measure)
    report(name, f"{ratio:.2f} × the cost of none ({pinned:.0f} and {plain:.0f} ns); {values:.1f} values a line")


def named_slots(systems: list[System], folder: Path, runs: int) -> None:
    """The pins are the ten busiest templates that have a number, a time, a size or `<*>`, with each of those named."""
    lines = lines_of(systems)
    texts = _template_texts([line.encode() for line in lines])
    busiest = _busiest(texts)
    pins = {f"pin{number}": _named(text) for number, text in enumerate(busiest)}
    taken = list(compress(lines, (text in busiest for text in texts)))
    share = f"{len(taken) / len(lines):.0%}"
    _compare(f"ten pins with named slots, which take {share} of the lines", workloads.redrawn(lines, LINES), pins, runs)
    _compare("the same, on only the lines that they take", workloads.redrawn(taken, LINES), pins, runs)
    with_ids = {name: f"{text} req=<ID>" for name, text in pins.items()}
    unique = workloads.with_a_request_id(workloads.redrawn(taken, LINES // 2))
    _compare("those lines with a base-32 request id in each", unique, with_ids, runs)
    fields = {"requests": PinSettings(match=("<*:_>",), fields={"responseTime": "<TIME> ms", "req.method": "<*>"})}
    _compare("two fields of each JSON record", workloads.json_requests(LINES // 2), fields, runs)
