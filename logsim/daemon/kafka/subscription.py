"""Which topics to read.

Patterns are matched here, as RE2. librdkafka would match them as POSIX under one group protocol, and leave them to the
broker under the other.
"""

import time
from concurrent.futures import Future

from confluent_kafka import KafkaException

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.topics import Topics
from logsim.mining.slicing import Partition
from logsim.rules.patterns import compile_pattern

LIST_EVERY = 3  # seconds; how soon a new topic is found


class Subscription:
    def __init__(self, clients: Clients, topics: Topics) -> None:
        self._clients, self._topics = clients, topics
        self._named = {topic for topic in clients.settings.topics if not topic.startswith("^")}
        self._patterns = {topic: compile_pattern(topic) for topic in clients.settings.topics if topic.startswith("^")}
        self._current = set() if self._patterns else self._named  # it joins once it knows them all
        self._asked: Future[set[Partition]] | None = None
        self._ask_at = 0.0

    def current(self) -> set[str]:
        """Does not block."""
        if self._asked is None:
            if self._patterns and time.monotonic() >= self._ask_at:
                self._asked = self._topics.in_background(self._topics.all_partitions)
        elif self._asked.done():
            answer, self._asked, self._ask_at = self._asked, None, time.monotonic() + LIST_EVERY
            if not isinstance(answer.exception(), KafkaException):  # trouble with the connection is reported already
                self._current = self._named | self._matching({topic for topic, _ in answer.result()})
        return self._current

    def _matching(self, names: set[str]) -> set[str]:
        with_logs = [name for name in names if name not in self._clients.own_topics and name[:2] != "__"]
        matching = {name for name in with_logs if any(pattern.match(name) for pattern in self._patterns.values())}
        if not (matching or self._named):
            self._clients.warn("no partition to read so far", f"does any topic match {' or '.join(self._patterns)}?")
        return matching
