"""Ordinary kinds of line that almost never repeat, beside Drain3: python -m benchmarks.floods"""

import json
import random
import time
from collections.abc import Callable
from itertools import islice

import click

from benchmarks.peers import drain3_rate
from benchmarks.workloads import made_up_words
from logsim import InputSettings, MiningSettings
from logsim.mining.pipeline import Pipeline

BATCH = 500

draw = random.Random(1)
KEYS, WORDS = [word[:6] for word in islice(made_up_words(4), 40)], [word[:6] for word in islice(made_up_words(5), 3000)]
CHINESE = "早上 面包 咖啡 我们 觉得 好吃 周末 朋友 一起 公园 散步 音乐 电影 天气 晚上 准备 学习 工作 回家 东西".split()


def _some_keys() -> list[str]:
    return [key for key in KEYS if draw.random() < 0.6]


def _pairs(keys: list[str]) -> str:
    return " ".join(f"{key}={draw.randrange(999)}" for key in keys)


KINDS: dict[str, Callable[[], str]] = {
    "pairs in any order": lambda: f"INFO bake over {_pairs(draw.sample(KEYS[:8], 8))}",
    "optional pairs": lambda: f"INFO bake over {_pairs(_some_keys())}",
    "JSON with optional keys": lambda: json.dumps(dict.fromkeys(_some_keys(), 4)),
    "an ORM's SQL": lambda: f"INFO SELECT {', '.join(_some_keys())} FROM trays WHERE {draw.choice(KEYS)} = ?",
    "free text": lambda: f"INFO passed on to the hall {' '.join(draw.choices(WORDS, k=draw.randint(5, 40)))}",
    "free text in Chinese": lambda: f"INFO 转发到大厅{''.join(draw.choices(CHINESE, k=draw.randint(5, 40)))}",
}


def _microseconds(pipeline: Pipeline, line: Callable[[], str], count: int) -> float:
    seconds = 0.0
    for _ in range(count // BATCH):
        records = [line().encode() for _ in range(BATCH)]
        started = time.process_time()
        pipeline.miner.learn(pipeline.decoder.decode_records(records), 0)
        seconds += time.process_time() - started
    return seconds / count * 1e6


@click.command(help=__doc__)
@click.option("--lines", default=400_000, show_default=True)
def main(lines: int) -> None:
    print(
        "| kind | templates | µs a line, first tenth | µs a line, the rest | Drain3's µs, first 2,000 |\n"
        + "|---" * 5
        + "|"
    )
    for name, line in KINDS.items():
        pipeline = Pipeline(InputSettings(), MiningSettings())
        _microseconds(pipeline, line, BATCH)
        early, late = (_microseconds(pipeline, line, count) for count in (lines // 10, lines - lines // 10))
        peer = 1e6 / drain3_rate([[line() for _ in range(2000)]])
        print(f"| {name} | {len(pipeline.miner.index.live)} | {early:.0f} | {late:.0f} | {peer:.0f} |")


if __name__ == "__main__":
    main()
