"""The stages that the daemon and `mine` share: decode, mine, count."""

from importlib.resources import files
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from logsim._tally import Count, Tally
from logsim.events._batch import EventBatch
from logsim.events.decoder import Decoder
from logsim.events.settings import InputSettings
from logsim.mining._shape import Template
from logsim.mining.miner import MessageMiner
from logsim.mining.rules import Rules
from logsim.mining.settings import MiningSettings
from logsim.mining.shaping import MORE

SPARE_COUNTS = 10_000


class Pipeline:
    def __init__(self, input_settings: InputSettings, mining_settings: MiningSettings) -> None:
        self.miner = MessageMiner(mining_settings)
        self.decoder = Decoder(input_settings, self.miner.rules.redactor.redact)
        labels = self.decoder.labels
        self.miner.service_of = lambda label: labels.names(label)[0]
        self.tally = Tally()
        self._settings = input_settings, mining_settings

    def use(self, input_settings: InputSettings, mining_settings: MiningSettings, now: float) -> None:
        """Takes new drop patterns, masks, secrets and pins. The other settings must be the same."""
        self.miner.use(Rules(mining_settings), now)
        self.decoder.use(input_settings, self.miner.rules.redactor.redact)
        self._settings = input_settings, mining_settings

    @property
    def rules_digest(self) -> str:
        """Changes with whatever could give a known message another template: a release, a table or a setting."""
        from importlib.metadata import version  # slow to import, and only the daemon asks

        input_settings, mining = self._settings
        tables = {
            file.name: file.read_bytes() for file in files("logsim.rules").iterdir() if file.name.endswith(".toml")
        }
        rules = [version("logsim"), sorted(tables.items()), input_settings, mining.masks, mining.secrets, mining.pinned]
        return xxh3_64_hexdigest(msgspec.json.encode(rules))

    def count(self, batch: EventBatch, now: float, records: list[Any] | None = None) -> list[Template]:
        """Learns from a batch and counts it. Returns the template that each event got on arrival."""
        templates = self.miner.learn(batch, now)
        self.tally.add(templates, batch, records)
        if batch.cut:
            self.decoder.altered["cut"] += batch.cut
        return templates

    def take_counts(self) -> list[Count]:
        counts = self.tally.take()
        if overlong := sum(count.events for count in counts if count.template.text.endswith(MORE)):
            self.decoder.altered["tail_masked"] += overlong
        return counts

    def is_crowded(self) -> bool:
        """Whether the tally should be taken now. Until then it keeps alive templates that the index has let go."""
        return len(self.tally) > self.miner.index.capacity + SPARE_COUNTS


class ScratchPipeline(Pipeline):
    """For one request. Its miner and decoder end with it, so keep neither for longer."""

    def __del__(self) -> None:
        """Both are in reference cycles, and the collector, which counts objects, cannot see their large tables."""
        vars(self.miner).clear()
        vars(self.decoder).clear()
