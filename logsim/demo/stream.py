"""The shop's logs over time: a canary of checkout, then a new error from it, then a surge of a known warning."""

import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from itertools import accumulate
from random import Random

from confluent_kafka import KafkaError, Producer

from logsim.demo.formats import LogEntry
from logsim.demo.shop import (
    FORMATS,
    NEW_ERROR,
    SURGING_WARNING,
    USUAL,
    VALUES,
    MessageKind,
    request_ending_in,
    with_canary,
)
from logsim.errors import LogsimError

CANARY_BEGINS = -15 * 60.0  # seconds into the stream; the demo's past is negative
ERROR_BEGINS = 5.0
SURGE_BEGINS = 21.0  # two failures that begin within seconds of each other are taken for one incident
SURGE_FACTOR = 100
RATE = 10.0  # records a second before the surge; the demo must make its past at the same rate, in a moment

_TICK = 0.1
_STEP = 0.01  # seconds between a request's lines
_VALUE_NAME = re.compile(r"\{(\w+)\}")


def _lines_in(weights: Mapping[MessageKind, float]) -> float:
    return sum(weight * len(request_ending_in(kind)) for kind, weight in weights.items())


_CALM_WEIGHT = _lines_in({kind: kind.weight for kind in USUAL})


class DemoStream:
    """The same seed and the same calls give the same records."""

    def __init__(self, seed: int = 0, error_begins: float = ERROR_BEGINS, surge_begins: float = SURGE_BEGINS) -> None:
        self._random = Random(seed)
        self._due = 0
        self._error_begins = error_begins
        self._surge_begins = surge_begins

    def records(self, elapsed_seconds: float, wall_time: float, count: int) -> list[bytes]:
        """About `count` records from that far into the stream, one event each, from the Unix time `wall_time`."""
        return self.written(self.requests(elapsed_seconds, count), wall_time)

    def requests(self, elapsed_seconds: float, count: int) -> list[list[MessageKind]]:
        """Whole requests. The next call makes up for the lines that they have beyond `count`."""
        weights, requests = self._weights(elapsed_seconds), []
        kinds, sums = list(weights), list(accumulate(weights.values()))
        self._due += count
        while self._due > 0:
            requests.append(request_ending_in(*self._random.choices(kinds, cum_weights=sums)))
            self._due -= len(requests[-1])
        return requests

    def volume(self, elapsed_seconds: float) -> float:
        """The multiple of the calm rate at which the troubles leave the other kinds' rates unchanged."""
        return _lines_in(self._weights(elapsed_seconds)) / _CALM_WEIGHT

    def _weights(self, elapsed_seconds: float) -> dict[MessageKind, float]:
        weights = with_canary() if elapsed_seconds >= CANARY_BEGINS else {kind: kind.weight for kind in USUAL}
        if elapsed_seconds >= self._error_begins:
            weights[NEW_ERROR] = NEW_ERROR.weight
        if elapsed_seconds >= self._surge_begins:
            weights[SURGING_WARNING] *= SURGE_FACTOR
        return weights

    def written(self, requests: list[list[MessageKind]], wall_time: float) -> list[bytes]:
        return [record for request in requests for record in self._lines_of(request, wall_time)]

    def _lines_of(self, request: list[MessageKind], wall_time: float) -> Iterator[bytes]:
        request_id, value = self._random.randbytes(16).hex(), cache(lambda name: VALUES[name](self._random))
        for step, kind in enumerate(request, 1):
            stamp = datetime.fromtimestamp(wall_time + step * _STEP, UTC)
            text = _VALUE_NAME.sub(lambda name: str(value(name[1])), kind.text)
            fields = {name: value(name) for name in kind.fields}
            entry = LogEntry(kind.service, kind.level, text, kind.trace, stamp, kind.version, fields, request_id)
            yield FORMATS[kind.service](entry, self._random).encode()


class Writer:
    def __init__(self, brokers: str, topic: str, properties: Mapping[str, str | int] | None = None) -> None:
        self.failures: list[KafkaError] = []
        self._brokers, self._topic, self._produced = brokers, topic, 0
        self._producer = Producer(
            {
                "bootstrap.servers": brokers,
                "message.timeout.ms": 30_000,
                "sticky.partitioning.linger.ms": 0,  # or each tick's records would all go to one partition
                "log_level": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self.failures.append(error),
                **(properties or {}),
            }
        )

    def write(self, records: Iterable[bytes], wall_time: float) -> None:
        """Kafka's timestamp dates the lines whose own has no zone."""
        for record in records:
            try:
                self._producer.produce(self._topic, record, timestamp=int(wall_time * 1000))
            except BufferError:
                break  # the broker is behind, and made-up records can be spared
            self._produced += 1
        self._producer.poll(0)

    def close(self) -> int:
        """Returns the number of records delivered. Raises LogsimError if one was refused, or timed out."""
        undelivered = self._producer.flush(0 if self.failures else 5)
        if self.failures:
            raise LogsimError(f"cannot write to the topic {self._topic} at {self._brokers}: {self.failures[0].str()}")
        return self._produced - undelivered


def feed(brokers: str, topic: str, stop: threading.Event, rate: float = RATE, stream: DemoStream | None = None) -> int:
    """Produces the stream until `stop` is set, and returns the number of records delivered.

    Raises LogsimError if a record is refused, or is not delivered within 30 seconds.
    """
    stream, writer = stream or DemoStream(), Writer(brokers, topic)
    started = last_tick = time.monotonic()
    due = 0.0
    while not writer.failures and not stop.wait(_TICK):
        now, wall_time = time.monotonic(), time.time()
        # A pause, such as a laptop's sleep, is not made up for: that would look like a surge of everything.
        due += min(now - last_tick, 1) * rate * stream.volume(now - started)
        last_tick = now
        count, due = divmod(due, 1)
        writer.write(stream.records(now - started, wall_time, int(count)), wall_time)
    return writer.close()
