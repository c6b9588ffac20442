"""Logs in, events out, with no process in between."""

import math
from array import array
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from logsim.kernel.reading import EventBatch
from logsim.mining.secrets import Redactor
from logsim.reading.decoder import Decoder
from logsim.reading.lines import decode_lines
from logsim.reading.settings import InputSettings

TOPIC = "the-topic"


def seconds(time: str) -> float:
    """Since 1970, of an ISO 8601 time in UTC."""
    return datetime.fromisoformat(time).replace(tzinfo=UTC).timestamp()


class Event(NamedTuple):
    message: str
    level: str = "unknown"
    service: str = TOPIC


class Reader:
    """A decoder with these input settings. It keeps the other columns of all that it has read."""

    def __init__(self, cached: bool = True, now: float = seconds("2027-01-05"), **settings: Any) -> None:
        self.decoder = Decoder(InputSettings(**settings), Redactor().redact, cached)
        self.now = now
        self.origins: list[int] = []
        self.times: list[float | None] = []
        self.sizes: list[int] = []
        self.labels: list[dict[str, str]] = []
        self.sources: list[dict[str, str]] = []
        self.cut = 0

    def records(self, *values: str | bytes | None, time: float = math.nan) -> list[Event]:
        """`time` is the records' timestamp in Kafka."""
        encoded = [value.encode(errors="surrogatepass") if isinstance(value, str) else value for value in values]
        times = array("d", [time] * len(values))
        return self._events([self.decoder.decode_records(encoded, TOPIC, times, self.now)])

    def file(self, text: str, chunk: int = 1 << 18) -> list[Event]:
        chunks = (text[at : at + chunk].encode() for at in range(0, len(text), chunk))
        return self._events(decode_lines(self.decoder, chunks, self.now))

    def _events(self, batches: Iterable[EventBatch]) -> list[Event]:
        events, labels = [], self.decoder.labels
        for batch in batches:
            self.origins += batch.origins()
            self.times += batch.times()
            self.sizes += batch.sizes()
            self.labels += map(labels.values, batch.labels())
            self.sources += map(labels.source, batch.sources())
            self.cut += batch.cut
            for message, label in zip(batch.messages(), batch.labels(), strict=True):
                service, level = labels.names(label)
                events.append(Event(message, level, service))
        return events


def event_of(record: str | bytes, **settings: Any) -> Event:
    [event] = Reader(**settings).records(record)
    return event
