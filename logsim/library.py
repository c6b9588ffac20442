"""The miner for programs that have lines rather than a Kafka topic."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from logsim.kernel.mining import Template
from logsim.kernel.reading import EventBatch
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.decoder import Decoder
from logsim.reading.settings import InputSettings

Learned = Literal["none", "new", "widened"]


@dataclass(frozen=True)
class Match:
    """Where a line belongs. `change` says what learning it did to the templates."""

    template_id: str
    template: str
    params: list[str]
    level: str
    service: str
    name: str | None = None
    change: Learned = "none"


class Miner:
    """Learns templates from log lines in any format that the daemon reads. Use one from a single thread."""

    def __init__(self, mining: MiningSettings | None = None, input: InputSettings | None = None) -> None:
        self._input = input or InputSettings()
        self._pipeline = Pipeline(self._input, mining or MiningSettings())
        self._miner = self._pipeline.miner

    @property
    def templates(self) -> list[Template]:
        """The live templates, the most frequent first."""
        seen_pins = (pin for pin in self._miner.pinned.values() if pin.hits)
        return sorted([*self._miner.index, *seen_pins], key=lambda template: (-template.hits, template.id))

    def get(self, template_id: str) -> Template | None:
        """The template that an id now stands for, also if it has been superseded."""
        template = self._miner.get(template_id)
        return template.current if template else None

    def learn(self, line: str | bytes, now: float | None = None) -> Match | None:
        """None for a line that holds no event. Of several events in one record, the last is returned."""
        decoder = self._pipeline.decoder
        if not (batch := _decoded(decoder, line)):
            return None
        template = self._miner.learn(batch, time.time() if now is None else now)[-1].current
        changes = self._miner.take_changes()
        is_first = template.hits == 1 and not self._miner.index.predecessors(template, 1)
        widened = any(changed.successor is template and changed.hits for changed in changes)
        change: Learned = "widened" if widened else "new" if is_first else "none"
        return self._match(template, batch.messages()[-1], *decoder.labels.names(batch.labels()[-1]), change)

    def match(self, line: str | bytes) -> Match | None:
        """The known template that covers a line, or None. Changes nothing."""
        if self._spare_decoder.labels.is_full:
            self._spare_decoder.labels.keep_only(())
        batch = _decoded(self._spare_decoder, line)
        if not batch or not (template := self._miner.match(message := batch.messages()[-1])):
            return None
        service, level = self._spare_decoder.labels.names(batch.labels()[-1])
        return self._match(template, message, self._pipeline.decoder.labels.service_shown_as(service), level, "none")

    def expire(self, now: float | None = None) -> None:
        """Forgets the templates that have been idle for `MiningSettings.idle_time`."""
        self._miner.expire(time.time() if now is None else now)

    @cached_property
    def _spare_decoder(self) -> Decoder:
        """For `match`, whose lines must take no service's place."""
        return Decoder(self._input, self._miner.rules.redactor.redact)

    def _match(self, template: Template, message: str, service: str, level: str, change: Learned) -> Match:
        _, params = self._miner.rules.shown(template, message)
        return Match(template.id, template.text, params, level, service, template.name, change)


def _decoded(decoder: Decoder, line: str | bytes) -> EventBatch:
    return decoder.decode_records([line]) if isinstance(line, bytes) else decoder.decode_text(line)
