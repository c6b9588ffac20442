"""What logsim is measured against."""

import logging
import operator
import re
import subprocess
import time
from collections.abc import Hashable, Iterable
from pathlib import Path
from shutil import copytree

from confluent_kafka import Consumer, Producer
from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

from logsim import FingerprintIndex, simhash

BARE_BATCH = 250  # the quickest of 100, 250, 1,000 and 10,000
DRAIN3_MASKS = {"IP": r"\b\d{1,3}(?:\.\d{1,3}){3}\b", "ID": r"\b[0-9a-f][0-9a-f-]{7,}\b", "NUM": r"\d+"}
TAGS = [
    ("logsim.template_id", b"0123456789abcdef"),
    ("logsim.level", b"info"),
    ("logsim.service", b"checkout"),
    ("logsim.source", b"logs:1:1234567"),
    ("logsim.weight", b"1"),
]

logging.getLogger("drain3").setLevel(logging.ERROR)


def drain3_groups(lines: list[str]) -> list[Hashable]:
    miner = TemplateMiner(config=TemplateMinerConfig())
    return [miner.add_log_message(line)["cluster_id"] for line in lines]


def tuned_drain3_groups(messages: list[str], threshold: float, depth: int) -> list[Hashable]:
    """With masks for addresses, ids and numbers."""
    config = TemplateMinerConfig()
    config.drain_sim_th, config.drain_depth = threshold, depth
    config.masking_instructions = [MaskingInstruction(pattern, name) for name, pattern in DRAIN3_MASKS.items()]
    miner = TemplateMiner(config=config)
    groups = {message: miner.add_log_message(message)["cluster_id"] for message in dict.fromkeys(messages)}
    return [groups[message] for message in messages]


def textbook_groups(lines: list[str]) -> list[Hashable]:
    """Mask digits, and join a line to the nearest group within 3 bits."""
    index: FingerprintIndex[int] = FingerprintIndex()
    groups: list[Hashable] = []
    for line in lines:
        fingerprint = simhash(re.sub(r"\d+", "0", line))
        if not (near := index.near(fingerprint, 3)):
            index.add(len(index), fingerprint)
        groups.append(near[0][0] if near else len(index) - 1)
    return groups


def drain3_rate(streams: Iterable[list[str]]) -> float:
    """Lines a second, with a miner for each stream, no masks, and neither start-up nor reading counted."""
    lines, seconds = 0, 0.0
    for stream in streams:
        add = TemplateMiner(config=TemplateMinerConfig()).add_log_message
        started = time.perf_counter()
        for line in stream:
            add(line)
        lines, seconds = lines + len(stream), seconds + time.perf_counter() - started
    return lines / seconds


def build_logdrain(folder: Path) -> Path:
    """A program that gives a file's lines to the Rust crate. It needs cargo."""
    project = copytree(Path(__file__).with_name("logdrain"), folder / "logdrain")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=project, check=True)
    return project / "target/release/logdrain-peer"


def process_seconds(*command: Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def _started_consumer(brokers: str, topic: str) -> tuple[Consumer, int]:
    """Also returns the size of its first batch, which is not timed."""
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": f"bare-{time.time_ns()}",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "fetch.queue.backoff.ms": 10,
        }
    )
    consumer.subscribe([topic])
    while not (first := len(consumer.consume(BARE_BATCH, 0.1))):
        pass
    return consumer, first


def bare_consume_rate(brokers: str, topic: str, records: int) -> float:
    """Records a second of a loop that only takes each value's length."""
    consumer, first = _started_consumer(brokers, topic)
    started, seen, size = time.perf_counter(), first, 0
    while seen < records:
        messages = consumer.consume(min(BARE_BATCH, records - seen), 0.1)
        for message in messages:
            size += len(message.value())
        seen += len(messages)
    rate = (seen - first) / (time.perf_counter() - started)
    consumer.close()
    return rate


def bare_copy_rate(brokers: str, topic: str, output: str, records: int, tags: bool = False) -> float:
    """Records a second of a loop that only sends each record on, with its key and headers, and with logsim's settings.

    With `tags`, it does the least that logsim must: it sends five headers, always the same, and has each delivery
    reported, to a function that does nothing.
    """
    settings = {"enable.idempotence": True, "compression.type": "lz4", "linger.ms": 10}
    producer = Producer({"bootstrap.servers": brokers, **settings})
    producer.produce(output, b"")
    producer.flush()
    consumer, first = _started_consumer(brokers, topic)
    started, seen, produce = time.perf_counter(), first, producer.produce
    while seen < records:
        messages = consumer.consume(min(BARE_BATCH, records - seen), 0.1)
        if tags:
            for message in messages:
                produce(output, message.value(), message.key(), message.partition(), operator.is_, None, 0, TAGS)
        else:
            for message in messages:
                produce(output, message.value(), message.key(), message.partition(), headers=message.headers())
        seen += len(messages)
        producer.poll(0)
        while len(producer) > 50_000:
            producer.poll(0.01)
    producer.flush()
    rate = (seen - first) / (time.perf_counter() - started)
    consumer.close()
    return rate
