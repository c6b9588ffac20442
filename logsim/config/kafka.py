"""The `kafka` section of the configuration."""

import re
import time

from logsim.query.typed_times import parse_time
from logsim.rules.patterns import compile_pattern
from logsim.section import Section


def is_topic_name(text: str) -> bool:
    return re.fullmatch(r"[\w.-]{1,249}", text, re.ASCII) is not None


class KafkaSettings(Section, frozen=True):
    brokers: str = "localhost:9092"
    topics: tuple[str, ...] = ()
    group: str = "logsim"
    start: str = "earliest"
    sharing_topic: str | None = None
    properties: dict[str, str] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        if not self.group.strip("."):
            raise ValueError("group: must be a name")
        for topic in self.topics:
            if topic.startswith("^"):
                compile_pattern(topic, "topics")
            elif not is_topic_name(topic):
                raise ValueError(f"topics: {topic!r} is not a topic's name; a regex must start with ^")
        try:
            self.start_time(time.time())
        except ValueError:
            choices = "earliest, latest, a time such as 2027-03-09T03:00Z, or a duration such as 6h"
            raise ValueError(f"start: {self.start!r} is not one of {choices}") from None
        if self.sharing_topic in self.topics:
            raise ValueError("sharing_topic: must not be one of the topics that hold logs")
        for name in ("enable.auto.commit", "enable.auto.offset.store"):
            if self.properties.get(name, "false").lower() != "false":
                raise ValueError(f"properties: {name} must stay false, since logsim commits only what it has stored")
        if self.properties.get("group.id", self.group) != self.group:
            raise ValueError("properties: set the group with --group or kafka.group, which also names the state folder")

    def start_time(self, now: float) -> float | None:
        return None if self.start in ("earliest", "latest") else parse_time(self.start, now)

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
