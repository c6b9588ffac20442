"""The `output` section of the configuration."""

from typing import Literal

from logsim.config.kafka import is_topic_name
from logsim.section import Positive, Section


class OutputSettings(Section, frozen=True):
    topic: str | None = None
    format: Literal["record", "event"] = "record"
    keep_per_minute: Positive | None = None

    def __post_init__(self) -> None:
        if self.topic is not None and not is_topic_name(self.topic):
            raise ValueError(f"topic: {self.topic!r} is not a topic's name")
        if self.keep_per_minute and self.topic is None:
            raise ValueError("keep_per_minute: it thins the output topic, so set output.topic too")
