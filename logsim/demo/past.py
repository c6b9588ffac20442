"""The demo's backlog: a slowdown, a service that dies without a word, a database's crash, a canary."""

from collections.abc import Iterator
from random import Random
from typing import BinaryIO

from logsim.demo import shop
from logsim.demo.stream import RATE, DemoStream, Writer

LENGTH = 90 * 60  # seconds; `logsim changes` compares the later half with the earlier
# Seconds from now.
SLOWDOWN, DEATH, CRASH = range(-80 * 60, -76 * 60), range(-69 * 60, -65 * 60), -30 * 60
# Each failure's seconds, and its chance in each but the first.
FAILURES = (
    (shop.NO_TRACKING, DEATH[2:], 0.6),
    (shop.DATABASE_PANIC, range(CRASH, CRASH + 1), 0),
    (shop.NO_CONNECTION, range(CRASH + 60, CRASH + 601), 0.7),
    (shop.BAD_GATEWAY, range(CRASH + 180, CRASH + 601), 1),
)


def past(now: float) -> Iterator[tuple[int, list[bytes]]]:
    """Each second up to `now`, with its records."""
    stream, random = DemoStream(seed=1), Random(0)
    for second in range(-LENGTH, 0):
        requests = stream.requests(second, int(RATE * stream.volume(second) + random.random()))
        if second in SLOWDOWN:
            requests = [[shop.SLOWLY_AUTHORIZED if k == shop.AUTHORIZED else k for k in kinds] for kinds in requests]
        if second in DEATH:
            requests = [kinds for kinds in requests if kinds[0].service != "shipping"]
        for kind, seconds, chance in FAILURES:
            if second == seconds.start or (second in seconds and random.random() < chance):
                requests.append(shop.request_ending_in(kind))
        yield int(now) + second, stream.written(requests, int(now) + second)


def produce_past(brokers: str, topic: str, now: float, copy: BinaryIO | None = None) -> int:
    """Returns the number of records delivered. Compressed, they fit in what the embedded broker keeps."""
    writer = Writer(brokers, topic, {"compression.type": "zstd", "linger.ms": 200, "queue.buffering.max.messages": 0})
    for second, records in past(now):
        writer.write(records, second)
        if copy:
            copy.writelines(record + b"\n" for record in records)
    if copy:
        copy.flush()
    return writer.close()
