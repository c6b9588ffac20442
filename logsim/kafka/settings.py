"""The `kafka` section of the configuration."""

import re
from typing import Literal

from logsim.patterns import compile_pattern
from logsim.section import Section


class KafkaSettings(Section, frozen=True):
    brokers: str = "localhost:9092"
    topics: tuple[str, ...] = ()
    group: str = "logsim"
    start: Literal["earliest", "latest"] = "earliest"
    sharing_topic: str | None = None
    properties: dict[str, str] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        if not self.group.strip("."):
            raise ValueError("group: must be a name")
        for topic in self.topics:
            if topic.startswith("^"):
                compile_pattern(topic, "topics")
            elif not re.fullmatch(r"[\w.-]{1,249}", topic, re.ASCII):
                raise ValueError(f"topics: {topic!r} is not a topic's name; a regex must start with ^")
        if self.sharing_topic in self.topics:
            raise ValueError("sharing_topic: must not be one of the topics that hold logs")
        for name in ("enable.auto.commit", "enable.auto.offset.store"):
            if self.properties.get(name, "false").lower() != "false":
                raise ValueError(f"properties: {name} must stay false, since logsim commits only what it has stored")
        if self.properties.get("group.id", self.group) != self.group:
            raise ValueError("properties: set the group with --group or kafka.group, which also names the state folder")

    @property
    def skips_backlog(self) -> bool:
        return self.start == "latest" or self.properties.get("auto.offset.reset") in ("latest", "largest", "end")

    @property
    def is_classic(self) -> bool:
        return self.properties.get("group.protocol", "classic").lower() == "classic"

    @property
    def is_cooperative(self) -> bool:
        return "cooperative" in self.properties.get("partition.assignment.strategy", "cooperative")

    @property
    def session_timeout(self) -> float:
        """Seconds. Under the new protocol the broker sets it, and by default to the same."""
        return float(self.properties.get("session.timeout.ms", 45_000)) / 1000
