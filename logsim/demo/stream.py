"""The shop's logs over time: calm at first, then an error that is new, then a surge of a known warning."""

import re
import threading
import time
from datetime import UTC, datetime
from random import Random

from confluent_kafka import KafkaError, Producer

from logsim.demo.formats import Entry
from logsim.demo.shop import FORMATS, NEW_ERROR, SURGING_WARNING, USUAL, VALUES, Kind
from logsim.errors import LogsimError

ERROR_BEGINS = 5.0  # seconds into the stream
SURGE_BEGINS = 11.0
SURGE_FACTOR = 40
RATE = 100.0  # records a second before the surge

_TICK = 0.1
_CALM_WEIGHT = sum(kind.weight for kind in USUAL)
_VALUE_NAME = re.compile(r"\{(\w+)\}")


class DemoStream:
    """The same seed and the same calls give the same records."""

    def __init__(self, seed: int = 0, error_begins: float = ERROR_BEGINS, surge_begins: float = SURGE_BEGINS) -> None:
        self._random = Random(seed)
        self._error_begins = error_begins
        self._surge_begins = surge_begins

    def records(self, elapsed_seconds: float, wall_time: float, count: int) -> list[bytes]:
        """`count` records from that far into the stream, one event each, stamped with the Unix time `wall_time`."""
        weights = self._weights(elapsed_seconds)
        stamp = datetime.fromtimestamp(wall_time, UTC)
        kinds = self._random.choices(list(weights), list(weights.values()), k=count)
        return [self._record(kind, stamp) for kind in kinds]

    def volume(self, elapsed_seconds: float) -> float:
        """The multiple of the calm rate at which the error and the surge leave the other kinds' rates unchanged."""
        return sum(self._weights(elapsed_seconds).values()) / _CALM_WEIGHT

    def _weights(self, elapsed_seconds: float) -> dict[Kind, float]:
        weights = {kind: kind.weight for kind in USUAL}
        if elapsed_seconds >= self._error_begins:
            weights[NEW_ERROR] = NEW_ERROR.weight
        if elapsed_seconds >= self._surge_begins:
            weights[SURGING_WARNING] *= SURGE_FACTOR
        return weights

    def _record(self, kind: Kind, stamp: datetime) -> bytes:
        text = _VALUE_NAME.sub(lambda name: str(VALUES[name[1]](self._random)), kind.text)
        return FORMATS[kind.service](Entry(kind.service, kind.level, text, kind.trace, stamp), self._random).encode()


def feed(brokers: str, topic: str, stop: threading.Event, rate: float = RATE, stream: DemoStream | None = None) -> int:
    """Produces the stream until `stop` is set, and returns the number of records delivered.

    Raises LogsimError if a record is refused, or is not delivered within 30 seconds.
    """
    stream = stream or DemoStream()
    failures: list[KafkaError] = []
    producer = Producer(
        {
            "bootstrap.servers": brokers,
            "message.timeout.ms": 30_000,
            "sticky.partitioning.linger.ms": 0,  # or each tick's records would all go to one partition
            "log_level": 0,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: failures.append(error),
        }
    )
    started = last_tick = time.monotonic()
    due = 0.0
    produced = 0
    while not failures and not stop.wait(_TICK):
        now = time.monotonic()
        # A pause, such as a laptop's sleep, is not made up for: that would look like a surge of everything.
        due += min(now - last_tick, 1) * rate * stream.volume(now - started)
        last_tick = now
        count, due = divmod(due, 1)
        for record in stream.records(now - started, time.time(), int(count)):
            try:
                producer.produce(topic, record)
            except BufferError:
                break  # the broker is behind, and made-up records can be spared
            produced += 1
        producer.poll(0)
    undelivered = producer.flush(0 if failures else 5)
    if failures:
        raise LogsimError(f"cannot write to the topic {topic} at {brokers}: {failures[0].str()}")
    return produced - undelivered
