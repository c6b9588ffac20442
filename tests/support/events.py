"""Logs in, events out, with no process in between."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from logsim.events._batch import EventBatch
from logsim.events.decoder import Decoder
from logsim.events.lines import decode_lines
from logsim.events.settings import InputSettings
from logsim.masking.secrets import Redactor

TOPIC = "the-topic"


class Event(NamedTuple):
    message: str
    level: str = "unknown"
    service: str = TOPIC


class Reader:
    """A decoder with these input settings. Without `quick`, every line takes the path in Python."""

    def __init__(self, quick: bool = True, **settings: Any) -> None:
        self.decoder = Decoder(InputSettings(**settings), Redactor().redact)
        self.decoder.takes_plain_lines &= quick
        self.origins: list[int] = []
        self.cut = 0

    def records(self, *values: str | bytes | None) -> list[Event]:
        encoded = [value.encode(errors="surrogatepass") if isinstance(value, str) else value for value in values]
        return self._events([self.decoder.decode_records(encoded, [TOPIC] * len(values))])

    def file(self, text: str, chunk: int = 1 << 18) -> list[Event]:
        return self._events(decode_lines(self.decoder, (text[at : at + chunk] for at in range(0, len(text), chunk))))

    def _events(self, batches: Iterable[EventBatch]) -> list[Event]:
        events = []
        for batch in batches:
            self.origins += batch.origins()
            self.cut += batch.cut
            for message, label in zip(batch.messages(), batch.labels(), strict=True):
                service, level = self.decoder.labels.names(label)
                events.append(Event(message, level, service))
        return events


def event_of(record: str | bytes, **settings: Any) -> Event:
    [event] = Reader(**settings).records(record)
    return event
