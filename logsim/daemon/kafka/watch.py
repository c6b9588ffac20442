"""Asks Kafka, without ever waiting for it, what the consumer is not told."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future

from confluent_kafka import KafkaError, KafkaException

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.offsets import Commit
from logsim.daemon.kafka.topics import TIMEOUT, Topics
from logsim.mining.slicing import Partition

ASK_EVERY = 1  # seconds
BACK_OFF_FACTOR = 3
LONGEST_LOOKUP_GAP = 30


class TopicWatch:
    """Whether topics are still there, and still the same."""

    def __init__(self, clients: Clients, topics: Topics) -> None:
        self.ask_at = 0.0
        self._clients, self._topics = clients, topics
        self._named = {topic for topic in clients.settings.topics if not topic.startswith("^")}
        self._asked: Future[dict[str, str | KafkaError]] | None = None
        self._asked_at = self._back_off_until = 0.0
        self._reached: Mapping[Partition, int] = {}

    @property
    def is_due(self) -> bool:
        return not self._asked and time.monotonic() >= max(self.ask_at, self._back_off_until)

    def ask(self, reached: Mapping[Partition, int]) -> None:
        self._topics.serve_events()
        self._asked_at, self.ask_at = time.monotonic(), time.monotonic() + ASK_EVERY
        if names := {*self._named, *(topic for topic, _ in reached)}:
            self._asked, self._reached = self._topics.in_background(self._topics.ids, names), reached

    def forget(self) -> None:
        """Drops answers that may be older than the ids that the caller has just learned."""
        self._asked, self.ask_at, self._back_off_until = None, 0, 0

    def answers(self) -> Iterator[tuple[str, str | None, dict[Partition, int]]]:
        """Each topic, its id or None if it is missing, and what `ask` was given for it."""
        if not (self._asked and self._asked.done()):
            return
        answer, self._asked = self._asked, None
        if isinstance(answer.exception(), KafkaException):  # trouble with the connection is reported already
            return
        if not (ids := answer.result()):  # waiting for a silent controller is costly
            self._back_off_until = time.monotonic() + BACK_OFF_FACTOR * min(time.monotonic() - self._asked_at, TIMEOUT)
        reached: dict[str, dict[Partition, int]] = defaultdict(dict)
        for partition, offset in self._reached.items():
            reached[partition[0]][partition] = offset
        for topic, topic_id in ids.items():
            if isinstance(topic_id, str):
                yield topic, topic_id, reached[topic]
                continue
            self._clients.report_about_topic(topic, topic_id)
            if topic_id.code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                yield topic, None, reached[topic]


class CommitWatch:
    """The group's commits in partitions that this member no longer owns. It asks less and less often."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self.forget()

    def forget(self) -> None:
        """Drops an answer that may be older than a change of owner."""
        self.has_asked = False  # whether an answer has come since this call
        self._asked: Future[dict[Partition, Commit | None]] | None = None
        self._gap = float(ASK_EVERY)
        self._ask_at = time.monotonic() + self._gap

    def answers(self, partitions: Collection[Partition]) -> dict[Partition, Commit | None]:
        if self._asked is None:
            if partitions and time.monotonic() >= self._ask_at:
                self._asked = self._topics.ask_commits(partitions)
        elif self._asked.done():
            answer, self._asked = self._asked, None
            self.has_asked = True
            self._gap = min(1.2 * self._gap, LONGEST_LOOKUP_GAP)
            self._ask_at = time.monotonic() + self._gap
            if not isinstance(answer.exception(), KafkaException):  # the member reports the same trouble
                return answer.result()
        return {}
