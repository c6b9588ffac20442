"""The speed and memory of `logsim mine`."""

import time
from itertools import chain
from pathlib import Path

from benchmarks import workloads
from benchmarks.loghub import System
from benchmarks.measure import medians, mine, report
from benchmarks.peers import drain3_rate
from benchmarks.workloads import redrawn, write_lines
from logsim import InputSettings, MiningSettings
from logsim.pipeline import Pipeline

LINES = 3_000_000


def loghub_lines(systems: list[System], folder: Path, runs: int) -> None:
    lines = [line for system in systems for line in system.lines]
    large = write_lines(folder / "loghub.log", redrawn(lines, LINES))
    small = write_lines(folder / "tenth.log", redrawn(lines, LINES // 10))
    with_ids = write_lines(folder / "ids.log", workloads.with_a_request_id(redrawn(lines, LINES)))
    chinese = write_lines(folder / "chinese.log", redrawn(workloads.CHINESE, LINES))

    def measure() -> list[float]:
        peer = drain3_rate(system.lines * 15 for system in systems)
        cost, tenth, in_chinese = mine(large), mine(small), mine(chinese)
        byte_ratio = (chinese.stat().st_size / in_chinese.seconds) / (large.stat().st_size / cost.seconds)
        rate = LINES / cost.seconds
        id_ratio = LINES / mine(with_ids).seconds / peer
        return [
            rate / peer,
            id_ratio,
            rate,
            peer,
            byte_ratio,
            cost.seconds / tenth.seconds,
            cost.megabytes,
            tenth.megabytes,
        ]

    ratio, id_ratio, rate, peer, byte_ratio, growth, memory, tenth_memory = medians(runs, measure)
    report("`mine`, raw Loghub lines", f"{ratio:.1f} × Drain3 ({rate:,.0f} and {peer:,.0f} lines/s)", "12 ×")
    report("the same with a base-32 request id in each line", f"{id_ratio:.1f} × Drain3 on the lines without")
    report("Chinese lines", f"{byte_ratio:.2f} × the English rate in bytes", "0.5 ×")
    report(
        "ten times the input", f"{growth:.1f} × the time; {tenth_memory:.0f} MB, then {memory:.0f} MB", "11 ×; 200 MB"
    )


def json_lines(systems: list[System], folder: Path, runs: int) -> None:
    lines = [line for system in systems for line in system.lines]
    path = write_lines(folder / "pods.jsonl", workloads.in_kubernetes_json(redrawn(lines, LINES // 3)))

    def measure() -> list[float]:
        peer, rate = drain3_rate(system.lines * 15 for system in systems), LINES // 3 / mine(path).seconds
        return [rate / peer, rate]

    ratio, rate = medians(runs, measure)
    report("`mine`, the same lines in 1 KB JSON", f"{ratio:.1f} × Drain3 on the bare lines ({rate:,.0f} lines/s)")


def cache_misses(systems: list[System], folder: Path, runs: int) -> None:
    path = write_lines(folder / "new-words.log", workloads.with_a_new_word(LINES // 3))
    lines = path.read_text().splitlines()

    def measure() -> list[float]:
        rate, peer = len(lines) / mine(path).seconds, drain3_rate([lines])
        return [rate / peer, rate, peer]

    ratio, rate, peer = medians(runs, measure)
    report("a never-seen word in each line", f"{ratio:.2f} × Drain3 ({rate:,.0f} and {peer:,.0f} lines/s)", "1 ×")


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
