"""The backlog that the demo starts from: a calm hour, a database's crash that two other services felt, and a canary."""

from collections.abc import Iterator
from random import Random
from typing import BinaryIO

from logsim.demo.shop import BAD_GATEWAY, DATABASE_PANIC, NO_CONNECTION
from logsim.demo.stream import RATE, DemoStream, Writer

LENGTH = 90 * 60  # seconds; `logsim changes` compares the later half with the earlier
INCIDENT_AGO = 30 * 60
# Each kind's first and last second in the incident, and its chance in each second after the first.
INCIDENT = ((DATABASE_PANIC, 0, 0, 0), (NO_CONNECTION, 60, 600, 0.7), (BAD_GATEWAY, 180, 600, 1))


def past(now: float) -> Iterator[tuple[int, list[bytes]]]:
    """Each second up to `now`, with its records."""
    stream, random = DemoStream(seed=1), Random(0)
    for second in range(int(now) - LENGTH, int(now)):
        before_now = second - int(now)
        records = stream.records(before_now, second, int(RATE * stream.volume(before_now) + random.random()))
        for kind, first, last, chance in INCIDENT:
            elapsed = before_now + INCIDENT_AGO
            if elapsed == first or (first < elapsed <= last and random.random() < chance):
                records.append(stream.record(kind, second))
        yield second, records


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
