"""The speed and memory of `logsim mine`."""

import time
from itertools import chain
from pathlib import Path

from benchmarks import workloads
from benchmarks.loghub import System
from benchmarks.measure import between, medians, mine, report
from benchmarks.peers import drain3_rate
from benchmarks.workloads import redrawn, write_lines
from logsim import InputSettings, MiningSettings
from logsim.pipeline import Pipeline

LINES = 3_000_000


def _against_drain3(path: Path, lines: int, streams: list[list[str]], runs: int) -> str:
    def measure() -> list[float]:
        peer, cost = between(lambda: drain3_rate(streams), lambda: mine(path))
        return [lines / cost.seconds / peer, lines / cost.seconds, peer]

    ratio, rate, peer = medians(runs, measure)
    return f"{ratio:.2f} × Drain3 ({rate:,.0f} and {peer:,.0f} lines/s)"


def loghub_lines(systems: list[System], folder: Path, runs: int) -> None:
    lines = [line for system in systems for line in system.lines]
    best_case = [system.lines * 10 for system in systems]
    for name, count, dress, goal in (
        ("`mine`, raw Loghub lines", LINES, iter, "12 ×"),
        ("the same with a base-32 request id in each line", LINES, workloads.with_a_request_id, ""),
        ("the same lines in 1 KB JSON", LINES // 3, workloads.in_kubernetes_json, ""),
    ):
        path = write_lines(folder / "loghub.log", dress(redrawn(lines, count)))
        report(name, _against_drain3(path, count, best_case, runs), goal)


def scaling(systems: list[System], folder: Path, runs: int) -> None:
    lines = [line for system in systems for line in system.lines]
    large = write_lines(folder / "loghub.log", redrawn(lines, LINES))
    small = write_lines(folder / "tenth.log", redrawn(lines, LINES // 10))
    chinese = write_lines(folder / "chinese.log", redrawn(workloads.CHINESE, LINES))

    def measure() -> list[float]:
        tenth, cost, in_chinese = mine(small), mine(large), mine(chinese)
        byte_ratio = (chinese.stat().st_size / in_chinese.seconds) / (large.stat().st_size / cost.seconds)
        return [byte_ratio, cost.seconds / tenth.seconds, cost.megabytes, tenth.megabytes]

    byte_ratio, growth, memory, tenth_memory = medians(runs, measure)
    report("Chinese lines", f"{byte_ratio:.2f} × the English rate in bytes", "0.5 ×")
    report(
        "ten times the input", f"{growth:.1f} × the time; {tenth_memory:.0f} MB, then {memory:.0f} MB", "11 ×; 200 MB"
    )


def cache_misses(systems: list[System], folder: Path, runs: int) -> None:
    path = write_lines(folder / "new-words.log", workloads.with_a_new_word(LINES // 3))
    lines = path.read_text().splitlines()
    report("a never-seen word in each line", _against_drain3(path, len(lines), [lines], runs), "1 ×")


def _seconds_for_a_new_template(capacity: int) -> float:
    pipeline = Pipeline(InputSettings(), MiningSettings(capacity=capacity))
    for count, seed in ((capacity, 1), (10_000, 2)):
        batch = pipeline.decoder.decode_records(list(workloads.never_seen(count, seed)), [""] * count)
        started = time.perf_counter()
        pipeline.miner.learn(batch, 0)
    return (time.perf_counter() - started) / len(batch)


def full_index(systems: list[System], folder: Path, runs: int) -> None:
    def measure() -> list[float]:
        small, large = _seconds_for_a_new_template(5_000), _seconds_for_a_new_template(50_000)
        return [large / small, large * 1e6, small * 1e6]

    ratio, large, small = medians(runs, measure)
    report(
        "never-seen lines, 50,000 templates", f"{ratio:.1f} × the cost at 5,000 ({large:.0f} and {small:.0f} µs)", "3 ×"
    )
    path = write_lines(folder / "full.log", chain(redrawn(workloads.CHINESE, 100), workloads.never_seen(200_000, 3)))
    report("`mine`, a full index and jieba", f"{mine(path).megabytes:.0f} MB", "500 MB")
