"""What the cluster says about topics. A question that fails raises KafkaException.

Ask the admin client nothing about groups: librdkafka can abort the process if such a request meets a restarting broker.
"""

import math
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import ClusterMetadata, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.offsets import Commit
from logsim.mining.slicing import Partition

TIMEOUT = 5  # seconds for one request
MIN_ID_TIMEOUT = 0.5
AVOID_SILENT_FOR = 30  # seconds
MAX_CONTROLLER_TRIES = 8
PING_AFTER = 2  # seconds without an answer
RENEW_AFTER = 60  # seconds without an answer
_NO_TOPIC_ID = "AAAAAAAAAAAAAAAAAAAAAA"
_SILENCE = (KafkaError._TIMED_OUT, KafkaError._TIMED_OUT_QUEUE, KafkaError._TRANSPORT)

Answer = TypeVar("Answer")


def commits_in(consumer: Consumer, partitions: Collection[Partition]) -> dict[Partition, Commit | None]:
    """The group's commits. A partition about which Kafka gives an error is left out."""
    places = consumer.committed([TopicPartition(*partition) for partition in partitions], timeout=TIMEOUT)
    return {(place.topic, place.partition): Commit.at(place) for place in places if not place.error}


def _id_in(answer: Future[Any]) -> str | KafkaError:
    try:
        topic_id = str(answer.result().topic_id)
    except KafkaException as failure:
        error: KafkaError = failure.args[0]
        return "" if error.code() in (KafkaError._UNSUPPORTED_FEATURE, KafkaError.UNSUPPORTED_VERSION) else error
    return "" if topic_id == _NO_TOPIC_ID else topic_id


class Topics:
    def __init__(self, clients: Clients) -> None:
        self._clients = clients
        self.renewals = 0  # how often the admin client has been recreated; the other clients follow it
        self.sizes: dict[str, int] = {}  # the partitions of each topic, when the cluster last told of it
        self._admin = clients.admin()
        self._renewed_at, self._is_renewed = time.monotonic(), False
        self._threads = ThreadPoolExecutor(4, "ask-kafka")
        # To ping with. A broker logs a denial for a topic outside logsim's ACLs, but none for a list of all topics.
        self._known_topic = next((topic for topic in clients.settings.topics if not topic.startswith("^")), None)
        self._ping: Future[bool] | None = None
        self._id_timeout = MIN_ID_TIMEOUT
        self._silent_at: dict[int, float] = {}  # by broker

    def in_background(self, question: Callable[..., Answer], *arguments: object) -> Future[Answer]:
        return self._threads.submit(question, *arguments)

    def cluster_answers(self) -> bool:
        try:
            self._metadata(self._known_topic)
        except KafkaException:
            return False
        return True

    def ping_if_quiet(self) -> None:
        """Does not block. With these pings, a long silence can only mean that the cluster is not answering."""
        if time.monotonic() > self._clients.answered_at + PING_AFTER and (not self._ping or self._ping.done()):
            self._ping = self.in_background(self.cluster_answers)

    def cluster_id(self, any_topic: str) -> str:
        self._known_topic = any_topic
        return self._metadata(any_topic).cluster_id or ""

    def ask_commits(self, partitions: Collection[Partition]) -> Future[dict[Partition, Commit | None]]:
        """Does not block. It asks through a consumer that never joins the group."""

        def ask() -> dict[Partition, Commit | None]:
            with closing(self._clients.consumer({"error_cb": lambda _: None})) as consumer:
                return commits_in(consumer, partitions)

        return self.in_background(ask)

    def serve_events(self) -> None:
        self._admin.poll(0)

    def ids(self, topics: Collection[str]) -> dict[str, str | KafkaError]:
        """An id is empty where the broker gives none. There are no answers if the controller is silent.

        The question goes to the controller, and librdkafka spins for as long as it waits for one that is dead. So the
        wait is short. A KRaft cluster names a random broker as its controller each time, so a silent one is avoided.
        """
        for _ in range(MAX_CONTROLLER_TRIES):
            controller = self._metadata(min(topics)).controller_id
            if time.monotonic() > self._silent_at.get(controller, -math.inf) + AVOID_SILENT_FOR:
                break
        else:  # there is no other, and this one may only be slow
            self._id_timeout = min(2 * self._id_timeout, TIMEOUT)
        started = time.monotonic()
        asked = self._admin.describe_topics(TopicCollection(list(topics)), request_timeout=self._id_timeout)
        ids = {topic: _id_in(answer) for topic, answer in asked.items()}
        if any(isinstance(error, KafkaError) and error.code() in _SILENCE for error in ids.values()):
            self._silent_at[controller] = time.monotonic()
            return {}
        self._silent_at.pop(controller, None)
        described = {topic: answer.result() for topic, answer in asked.items() if not answer.exception()}
        self.sizes = self.sizes | {topic: len(answer.partitions) for topic, answer in described.items()}
        self._id_timeout = min(max(4 * (time.monotonic() - started), MIN_ID_TIMEOUT), TIMEOUT)
        return ids

    def _metadata(self, topic: str | None) -> ClusterMetadata:
        """After a long silence the brokers may have moved, and only a new client asks the bootstrap addresses."""
        try:
            metadata = self._admin.list_topics(topic, timeout=TIMEOUT)
        except KafkaException:
            if time.monotonic() > max(self._clients.answered_at, self._renewed_at) + RENEW_AFTER:
                self._admin, self._renewed_at, self._is_renewed = self._clients.admin(), time.monotonic(), True
            raise
        self._clients.answered_at = time.monotonic()
        sizes = {name: len(known.partitions) for name, known in metadata.topics.items()}
        self.sizes = self.sizes | sizes if topic else sizes
        if self._is_renewed:
            self.renewals, self._is_renewed = self.renewals + 1, False
        return metadata

    def partitions(self, topic: str) -> list[int]:
        metadata = self._metadata(topic).topics[topic]
        if metadata.error:
            raise KafkaException(metadata.error)
        return list(metadata.partitions)

    def all_partitions(self) -> set[Partition]:
        topics = self._metadata(None).topics
        return {(name, number) for name, topic in topics.items() for number in topic.partitions}

    def watermarks(self, partitions: Collection[Partition]) -> dict[Partition, tuple[int, int]]:
        """The first offset and the end of each partition. One whose leader does not answer is left out."""
        if not (places := [TopicPartition(*partition) for partition in partitions]):
            return {}
        lows, highs = (
            self._admin.list_offsets(dict.fromkeys(places, end), request_timeout=TIMEOUT)
            for end in (OffsetSpec.earliest(), OffsetSpec.latest())  # type: ignore[no-untyped-call]
        )
        return {
            (place.topic, place.partition): (lows[place].result().offset, highs[place].result().offset)
            for place in places
            if not (lows[place].exception() or highs[place].exception())
        }

    def offsets_at(self, partitions: Collection[Partition], seconds: float) -> dict[Partition, int]:
        """The first offset whose timestamp is that time or later, or a negative one if there is none.

        A partition whose leader does not answer is left out.
        """
        if not (places := [TopicPartition(*partition) for partition in partitions]):
            return {}
        moment = OffsetSpec.for_timestamp(max(int(seconds * 1000), 0))
        answers = self._admin.list_offsets(dict.fromkeys(places, moment), request_timeout=TIMEOUT)
        return {(p.topic, p.partition): answers[p].result().offset for p in places if not answers[p].exception()}

    def create_compacted(self, topic: str) -> None:
        day = str(86_400_000)
        # Only closed segments are compacted, so they must close even when little is written.
        config = {"cleanup.policy": "compact", "segment.ms": day, "segment.bytes": str(64 << 20)}
        self._admin.create_topics([NewTopic(topic, 1, config=config)], request_timeout=TIMEOUT)[topic].result()
