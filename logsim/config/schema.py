"""The whole configuration. Each stage defines its own section."""

from typing import Literal

from logsim.config.kafka import KafkaSettings
from logsim.config.output import OutputSettings
from logsim.mining.settings import MiningSettings
from logsim.query.meaning.settings import MeaningSettings
from logsim.reading.settings import InputSettings
from logsim.section import Section
from logsim.state.settings import MetricsSettings, StateSettings
from logsim.web.settings import HttpSettings


class LogSettings(Section, frozen=True):
    format: Literal["text", "json"] = "text"
    level: Literal["debug", "info", "warn", "error"] = "info"


class Config(Section, frozen=True):
    kafka: KafkaSettings = KafkaSettings()
    input: InputSettings = InputSettings()
    mining: MiningSettings = MiningSettings()
    output: OutputSettings = OutputSettings()
    state: StateSettings = StateSettings()
    metrics: MetricsSettings = MetricsSettings()
    http: HttpSettings = HttpSettings()
    meaning: MeaningSettings = MeaningSettings()
    log: LogSettings = LogSettings()

    def __post_init__(self) -> None:
        if self.output.topic in self.kafka.topics:
            raise ValueError("output.topic: must not be one of kafka.topics, or logsim would read its own output")
        if self.output.topic and self.output.topic == self.kafka.sharing_topic:
            raise ValueError("output.topic: must not be the sharing topic")
