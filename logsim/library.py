"""The miner for programs that have lines rather than a Kafka topic."""

import time
from dataclasses import dataclass
from typing import Literal

from logsim.events.settings import InputSettings
from logsim.mining._shape import Template
from logsim.mining.settings import MiningSettings
from logsim.pipeline import Pipeline


@dataclass(frozen=True)
class Match:
    """Where a line belongs. `change` says what learning it did to the templates."""

    template_id: str
    template: str
    params: list[str]
    level: str
    service: str
    name: str | None = None
    change: Literal["none", "new", "widened"] = "none"


class Miner:
    """Learns templates from log lines in any format that the daemon reads. Use one from a single thread."""

    def __init__(self, mining: MiningSettings | None = None, input: InputSettings | None = None) -> None:
        self._pipeline = Pipeline(input or InputSettings(), mining or MiningSettings())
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
        batch = self._pipeline.decoder.decode_records([_encoded(line)], [""])
        if not batch:
            return None
        template = self._miner.learn(batch, time.time() if now is None else now)[-1].current
        changes = self._miner.take_changes()
        is_first = template.hits == 1 and not self._miner.index.predecessors(template, 1)
        widened = any(changed.successor is template and changed.hits for changed in changes)
        return self._match(
            template,
            batch.messages()[-1],
            batch.labels()[-1],
            "widened" if widened else "new" if is_first else "none",
        )

    def match(self, line: str | bytes) -> Match | None:
        """The known template that covers a line, or None. Learns and counts nothing."""
        batch = self._pipeline.decoder.decode_records([_encoded(line)], [""])
        if not batch or not (template := self._miner.match(message := batch.messages()[-1])):
            return None
        return self._match(template, message, batch.labels()[-1], "none")

    def expire(self, now: float | None = None) -> None:
        """Forgets the templates that have been idle for `MiningSettings.idle_time`."""
        self._miner.expire(time.time() if now is None else now)

    def _match(self, template: Template, message: str, label: int, change: Literal["none", "new", "widened"]) -> Match:
        service, level = self._pipeline.decoder.labels.names(label)
        _, params = self._miner.rules.shown(template, message)
        return Match(template.id, template.text, params, level, service, template.name, change)


def _encoded(line: str | bytes) -> bytes:
    return line if isinstance(line, bytes) else line.encode(errors="surrogatepass")
