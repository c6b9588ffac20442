"""The speed and memory of `logsim mine`."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice
from pathlib import Path

from xopen import xopen

from benchmarks import workloads
from benchmarks.loghub import System, lines_of
from benchmarks.measure import between, medians, mine, report
from benchmarks.peers import build_logdrain, drain3_rate, process_seconds
from benchmarks.workloads import redrawn, write_lines
from logsim import InputSettings, MiningSettings
from logsim.mining.pipeline import Pipeline
from logsim.mining.secrets import Redactor
from logsim.reading.lines import decode_lines

LINES = 3_000_000
LOGDRAIN_BYTES = 300_000_000


def _against_drain3(path: Path, lines: Iterator[bytes], streams: list[list[str]], runs: int, untimed: int = 100) -> str:
    path, start, count = _with_its_start(path, lines, untimed)

    def measure() -> list[float]:
        peer, seconds = between(lambda: drain3_rate(streams), lambda: _mining_seconds(path, start))
        return [count / seconds / peer, count / seconds, peer]

    ratio, rate, peer = medians(runs, measure)
    return f"{ratio:.1f} × Drain3 ({rate:,.0f} and {peer:,.0f} lines/s)"


def loghub_lines(systems: list[System], folder: Path, runs: int) -> None:
    lines = lines_of(systems)
    best_case = [system.lines * 10 for system in systems]
    for name, count, dress in (
        ("`mine`, raw Loghub lines", LINES, iter),
        ("the same with a base-32 request id in each line", LINES, workloads.with_a_request_id),
        ("the same lines in 1 KB JSON", LINES // 3, workloads.in_kubernetes_json),
    ):
        report(name, _against_drain3(folder / "loghub.log", dress(redrawn(lines, count)), best_case, runs))
    result = _against_drain3(folder / "loghub.log", redrawn(lines, 4 * LINES // 3), best_case, runs, LINES // 3)
    report("raw Loghub lines, once the first million have been learned", result)


def _first_bytes(lines: Iterator[bytes], size: int) -> Iterator[bytes]:
    while size > 0:
        size -= len(line := next(lines)) + 1
        yield line


def against_logdrain(systems: list[System], folder: Path, runs: int, real: Sequence[Path] = ()) -> None:
    """Whole processes, by the wall clock.

    At its defaults logdrain makes a template of each line that starts with a new time, which slows it. So it is also
    timed on the same lines with no value renewed, where it has few templates, and the quicker of the two counts.
    """
    program, recordings = build_logdrain(folder), {}
    for file in real:
        with xopen(file, "rb") as opened:
            recordings[f"the records of {file.name}"] = opened.read().splitlines(), iter
    loghub = [line.encode() for system in systems for line in system.lines]
    recordings["Loghub's lines, a Java trace after one in twenty"] = loghub, workloads.with_java_traces
    for name, (lines, dress) in recordings.items():
        varied = write_lines(folder / "varied.log", _first_bytes(dress(workloads.replayed(lines)), LOGDRAIN_BYTES))
        repeated = write_lines(folder / "repeated.log", _first_bytes(dress(cycle(lines)), LOGDRAIN_BYTES))

        def measure(varied: Path = varied, repeated: Path = repeated) -> list[float]:
            same, cost, best = process_seconds(program, varied), mine(varied), process_seconds(program, repeated)
            return [min(same, best) / cost.seconds, cost.seconds, cost.megabytes, same, best]

        ratio, seconds, memory, same, best = medians(runs, measure)
        figures = f"{seconds:.2f} s in {memory:.0f} MB; {same:.2f} s, or {best:.2f} s with no value renewed"
        report(f"`mine`, {name}", f"{ratio:.1f} × logdrain ({figures})")


def _mining_seconds(path: Path, empty: Path, *options: str | Path) -> float:
    """Without start-up. `empty` holds the first lines alone, which load all that the others need."""
    path.read_bytes()  # into the page cache, since the peer's lines are in memory too
    return mine(path, *options).seconds - mine(empty, *options).seconds


def _with_its_start(path: Path, lines: Iterator[bytes], untimed: int = 100) -> tuple[Path, Path, int]:
    """The file, a file of its first lines, and the number of lines after those."""
    lines_of = write_lines(path, lines).read_bytes().splitlines()
    return path, write_lines(path.with_suffix(".start"), iter(lines_of[:untimed])), len(lines_of) - untimed


def formats(systems: list[System], folder: Path, runs: int, real: Path | None = None) -> None:
    """`real` is a file of real records, which are repeated to a measurable length."""
    yardstick = [[line.decode() for line in workloads.logfmt_lines(100_000)]]
    streams = {
        "logfmt with ids and errors": workloads.logfmt_lines(LINES // 4),
        "JSON with a nested request and status": workloads.json_requests(LINES // 4),
        "Chinese JSON": workloads.chinese_json(LINES // 4),
        "an access log": workloads.access_lines(LINES // 4),
    }
    if real:
        with xopen(real, "rb") as file:
            streams[f"the real records of {real.name}"] = islice(cycle(file.read().splitlines()), LINES // 4)
    for name, lines in streams.items():
        report(f"`mine`, {name}", _against_drain3(folder / "format.log", lines, yardstick, runs))


def options(systems: list[System], folder: Path, runs: int) -> None:
    lines = lines_of(systems)
    path, start, _ = _with_its_start(folder / "loghub.log", redrawn(lines, LINES // 2))
    (rules := folder / "rules.yaml").write_text(workloads.RULES)

    def measure() -> list[float]:
        choices = (("--config", rules), ("--output", "events"))
        plain, others = between(
            lambda: _mining_seconds(path, start), lambda: [_mining_seconds(path, start, *chosen) for chosen in choices]
        )
        return [seconds / plain for seconds in others]

    with_rules, events = medians(runs, measure)
    report("a drop pattern, a mask and a pin that few lines match", f"{with_rules:.2f} × the cost of none")
    report("`--output events`", f"{events:.1f} × the cost of the table")


def scaling(systems: list[System], folder: Path, runs: int) -> None:
    lines = lines_of(systems)
    large = write_lines(folder / "loghub.log", redrawn(lines, LINES))
    small = write_lines(folder / "tenth.log", redrawn(lines, LINES // 10))
    chinese = write_lines(folder / "chinese.log", redrawn(workloads.CHINESE, LINES))

    def measure() -> list[float]:
        tenth, cost, in_chinese = mine(small), mine(large), mine(chinese)
        byte_ratio = (chinese.stat().st_size / in_chinese.seconds) / (large.stat().st_size / cost.seconds)
        return [byte_ratio, cost.seconds / tenth.seconds, cost.megabytes, tenth.megabytes]

    byte_ratio, growth, memory, tenth_memory = medians(runs, measure)
    report("Chinese lines", f"{byte_ratio:.2f} × the English rate in bytes")
    report("ten times the input", f"{growth:.1f} × the time; {tenth_memory:.0f} MB, then {memory:.0f} MB")


def cache_misses(systems: list[System], folder: Path, runs: int) -> None:
    lines = list(workloads.with_a_new_word(LINES // 6))
    result = _against_drain3(folder / "new-words.log", iter(lines), [[line.decode() for line in lines]], runs)
    report("a never-seen word in each line", result)


def _seconds_to_read(text: str) -> float:
    pipeline, started = Pipeline(InputSettings(), MiningSettings()), time.process_time()
    pipeline.decoder.decode_text(text)
    list(decode_lines(pipeline.decoder, (text[at : at + 500].encode() for at in range(0, len(text), 500))))
    Redactor().redact(text)
    return time.process_time() - started


def repetition(systems: list[System], folder: Path, runs: int) -> None:
    """A pattern or a loop that starts again at each piece would take a hundred times as long for ten times the text."""
    growths = {}
    for piece in workloads.AWKWARD_PIECES:
        short, long = (f"x=1 y=2 {piece * (size // len(piece))} @" for size in (20_000, 200_000))
        [growths[piece]] = medians(runs, lambda s=short, t=long: [_seconds_to_read(t) / _seconds_to_read(s)])
    worst = max(growths, key=growths.__getitem__)
    report("one line of a repeated piece, ten times as long", f"{growths[worst]:.0f} × the time, for {worst!r}")


def _seconds_for_a_new_template(capacity: int) -> float:
    pipeline = Pipeline(InputSettings(), MiningSettings(capacity=capacity))
    for count, seed in ((capacity, 1), (10_000, 2)):
        batch = pipeline.decoder.decode_records(list(workloads.never_seen(count, seed)))
        started = time.perf_counter()
        pipeline.miner.learn(batch, 0)
    return (time.perf_counter() - started) / len(batch)


def full_index(systems: list[System], folder: Path, runs: int) -> None:
    def measure() -> list[float]:
        small, large = _seconds_for_a_new_template(5_000), _seconds_for_a_new_template(50_000)
        return [large / small, large * 1e6, small * 1e6]

    ratio, large, small = medians(runs, measure)
    report("never-seen lines, 50,000 templates", f"{ratio:.1f} × the cost at 5,000 ({large:.0f} and {small:.0f} µs)")
    path = write_lines(folder / "full.log", chain(redrawn(workloads.CHINESE, 100), workloads.never_seen(200_000, 3)))
    report("`mine`, a full index and jieba", f"{mine(path).megabytes:.0f} MB")
