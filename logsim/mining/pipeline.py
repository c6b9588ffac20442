"""The stages that the daemon and `mine` share: decode and mine."""

from importlib.resources import files

import msgspec
from xxhash import xxh3_64_hexdigest

from logsim.mining.miner import MessageMiner
from logsim.mining.settings import MiningSettings
from logsim.mining.user_rules import UserRules
from logsim.reading.decoder import Decoder
from logsim.reading.settings import InputSettings


class Pipeline:
    def __init__(self, input_settings: InputSettings, mining_settings: MiningSettings) -> None:
        self.miner = MessageMiner(mining_settings)
        self.decoder = Decoder(input_settings, self.miner.rules.redactor.redact)
        labels = self.decoder.labels
        self.miner.service_of = lambda label: labels.names(label)[0]
        self.input_settings, self._mining_settings = input_settings, mining_settings

    def use(self, input_settings: InputSettings, mining_settings: MiningSettings, now: float) -> None:
        """Takes new drop patterns, masks, secrets and pins. The other settings must be the same."""
        self.miner.use(UserRules(mining_settings), now)
        self.decoder.use(input_settings, self.miner.rules.redactor.redact)
        self.input_settings, self._mining_settings = input_settings, mining_settings

    @property
    def rules_digest(self) -> str:
        """Changes with whatever could give a known message another template: a release, a table or a setting."""
        from importlib.metadata import version  # slow to import, and only the daemon asks

        input_settings, mining = self.input_settings, self._mining_settings
        tables = {
            file.name: file.read_bytes() for file in files("logsim.rules").iterdir() if file.name.endswith(".toml")
        }
        rules = [version("logsim"), sorted(tables.items()), input_settings, mining.masks, mining.secrets, mining.pinned]
        return xxh3_64_hexdigest(msgspec.json.encode(rules))


class ScratchPipeline(Pipeline):
    """For one request. Its miner and decoder end with it, so keep neither for longer."""

    def __del__(self) -> None:
        """Both are in reference cycles, and the collector, which counts objects, cannot see their large tables."""
        vars(self.miner).clear()
        vars(self.decoder).clear()
