"""Replicas publish their templates to a compacted topic, and adopt each other's.

A record's key is a template's id, and its value a `SharedTemplate` as JSON, or nothing once the template has gone.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import Annotated

import msgspec
from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, Message, TopicPartition

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.offsets import ids_differ
from logsim.daemon.kafka.topics import Topics
from logsim.kernel.mining import Shape, Template, template_id
from logsim.mining.miner import MessageMiner

log = logging.getLogger("logsim")

RETRY_AFTER = 5  # seconds between looks at the topic
LONGEST_SILENCE = 30  # seconds that a start waits for a topic that stays silent although the brokers answer
REFRESHES_PER_IDLE_TIME = 30

_TRANSIENT_ERRORS = (
    KafkaError._TIMED_OUT,
    KafkaError._TRANSPORT,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.TOPIC_ALREADY_EXISTS,
)
_Time = Annotated[float, msgspec.Meta(ge=0)]


class SharedTemplate(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(min_length=1, max_length=4096)]
    first_seen: _Time
    last_seen: _Time


def parse_shared(key: bytes, value: bytes) -> SharedTemplate | None:
    try:
        shared = msgspec.json.decode(value, type=SharedTemplate)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    sound = template_id(shared.text).encode() == key and shared.text.isprintable() and shared.text.strip()
    return shared if sound and not Shape(shared.text).overflow else None


class Sharing:
    def __init__(
        self,
        clients: Clients,
        topics: Topics,
        miner: MessageMiner,
        idle_time: float,
        counters: Counter[tuple[str, str]],
    ) -> None:
        self.warm = False  # it has read the topic to its end, or found that it cannot; mining waits for this
        self._clients, self._topics, self._miner = clients, topics, miner
        self._idle_time, self._counters = idle_time, counters
        self._topic = clients.settings.sharing_topic or ""
        self._in_topic: dict[str, tuple[float, float]] = {}  # id: first and last seen
        self._unread: set[int] | None = None  # partitions; None until the topic is found
        self._topic_id = ""
        self._asked_id: Future[dict[str, str | KafkaError]] | None = None
        self._asked_partitions: Future[list[int]] | None = None
        self._next_try = 0.0  # this and the next are on the monotonic clock
        self._last_progress = math.inf
        self._make_clients()

    def _make_clients(self) -> None:
        self._renewals = self._topics.renewals
        self._producer = self._clients.producer({"linger.ms": 50}, {})
        self._consumer = self._clients.consumer({"auto.offset.reset": "error", "enable.partition.eof": True})

    def receive(self, now: float) -> None:
        """Waits a little only while it is not yet warm."""
        if self._renewals != self._topics.renewals:
            self.close()
            self._make_clients()
            self._unread, self._in_topic, self._next_try = None, {}, 0
        try:
            if self._asked_partitions and self._asked_partitions.done():
                answer, self._asked_partitions = self._asked_partitions, None
                self._connect(answer.result())
            elif not self._asked_partitions and time.monotonic() >= self._next_try:
                self._next_try = time.monotonic() + (RETRY_AFTER if self.warm else 0.5)
                if self._unread is None:
                    self._asked_partitions = self._topics.in_background(self._find_or_create)
                else:
                    self._check_topic()
        except KafkaException as failure:
            if failure.args[0].code() not in _TRANSIENT_ERRORS:
                self._suspend(failure.args[0].str())
        self._producer.poll(0)
        for message in self._consumer.consume(1000, 0 if self.warm else 0.1):
            if (error := message.error()) is None:
                self._adopt(message, now)
                self._last_progress = time.monotonic()
            elif error.code() != KafkaError._PARTITION_EOF:
                return self._suspend(error.str())
            elif self._unread:
                self._unread.discard(message.partition())
                if not self._unread:
                    self.warm = True
                    self.sweep(now)
                    log.info("sharing %d templates through %s", len(self._in_topic), self._topic)
        if not self.warm and time.monotonic() > self._last_progress + LONGEST_SILENCE:
            self._suspend("it does not answer")

    def publish(self, templates: Iterable[Template], now: float) -> None:
        """Sends those of the templates that the topic lacks or has wrong, and withdraws those that have gone."""
        if not self._has_caught_up():
            return
        for template in templates:
            known = self._in_topic.get(template.id)
            if known and template.is_forgotten:
                del self._in_topic[template.id]
                self._send(template.id, None)
            elif template.removed:
                # Don't withdraw one that was only adopted and then evicted: other replicas may still use it.
                if known and not self._miner.get(template.id):
                    del self._in_topic[template.id]
                    if template.hits or template.last_seen < now - self._idle_time:
                        self._send(template.id, None)
            elif not (template.successor or template.name) and (
                self._is_stale(template, *known) if known else template.hits
            ):
                self._in_topic[template.id] = (template.first_seen, template.last_seen)
                shared = SharedTemplate(template.text, template.first_seen, template.last_seen)
                self._send(template.id, msgspec.json.encode(shared))

    def sweep(self, now: float) -> None:
        """Refreshes the records of templates in use, and withdraws every record that no replica has refreshed."""
        if not self._has_caught_up():
            return
        idle_since = now - self._idle_time
        self.publish((template for template in self._miner.index if template.last_seen >= idle_since), now)
        for shared_id, (_, last_seen) in list(self._in_topic.items()):
            known = self._miner.get(shared_id)
            is_withdrawn = last_seen < idle_since or (known and known.is_forgotten)
            if is_withdrawn or not known:
                del self._in_topic[shared_id]
            if is_withdrawn:
                self._send(shared_id, None)

    def read_again(self) -> None:
        """After a change to the secrets, since a record whose template this replica lacks may show one."""
        self._consumer.unassign()
        self._unread, self._in_topic, self._next_try = None, {}, 0

    def close(self) -> None:
        self._producer.flush(2)
        with suppress(KafkaException):
            self._consumer.close()

    def _has_caught_up(self) -> bool:
        return self._unread == set()

    def _is_stale(self, template: Template, first_seen: float, last_seen: float) -> bool:
        return (
            template.first_seen < first_seen
            or template.last_seen > last_seen + self._idle_time / REFRESHES_PER_IDLE_TIME
        )

    def _find_or_create(self) -> list[int]:
        """The topic's partitions, and none if it has only now been created. Runs in another thread."""
        try:
            return self._topics.partitions(self._topic)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise
        self._topics.create_compacted(self._topic)
        log.info("created the sharing topic %s", self._topic)
        return []

    def _connect(self, partitions: list[int]) -> None:
        self._last_progress = min(self._last_progress, time.monotonic())
        if not partitions:
            return
        self._unread, self._topic_id = set(partitions), ""
        self._asked_id = self._topics.in_background(self._topics.ids, [self._topic])
        self._consumer.assign([TopicPartition(self._topic, number, OFFSET_BEGINNING) for number in partitions])

    def _check_topic(self) -> None:
        """A consumer outside a group is not told that its topic has gone. Does not block."""
        if self._asked_id and self._asked_id.done():
            answer, self._asked_id = self._asked_id, self._topics.in_background(self._topics.ids, [self._topic])
            if isinstance(topic_id := answer.result().get(self._topic, self._topic_id), KafkaError):
                raise KafkaException(topic_id)
            known, self._topic_id = self._topic_id, topic_id
            if ids_differ(known, self._topic_id):
                self._suspend("it was deleted and made again")

    def _suspend(self, cause: str) -> None:
        """The topic may come back as another, so it is then read from its start."""
        self._clients.warn(f"cannot use the sharing topic {self._topic}", f"{cause}; going on without it for now")
        self._consumer.unassign()
        self.warm, self._unread, self._in_topic, self._next_try = True, None, {}, time.monotonic() + RETRY_AFTER

    def _adopt(self, message: Message, now: float) -> None:
        key, value = message.key() or b"", message.value()
        if value is None:  # the next sweep publishes it again if this replica uses it
            self._in_topic.pop(key.decode(errors="replace"), None)
        elif not (shared := parse_shared(key, value)):
            self._counters["skipped", "bad_shared_template"] += 1
        elif self._miner.rules.leaks.shown_in(shared.text):
            self._in_topic[key.decode()] = (-math.inf, -math.inf)  # the next sweep withdraws it
        else:
            seen = self._in_topic[key.decode()] = (min(shared.first_seen, now), min(shared.last_seen, now))
            if shared.last_seen >= now - self._idle_time:
                self._miner.adopt(shared.text, *seen)

    def _send(self, key: str, value: bytes | None) -> None:
        def on_delivery(error: KafkaError | None, message: Message) -> None:
            if error:
                self._in_topic.pop(key, None)
                self._clients.warn(f"cannot publish to {self._topic}", error.str())

        try:
            self._producer.produce(self._topic, value, key, on_delivery=on_delivery)
        except (BufferError, KafkaException):
            self._in_topic.pop(key, None)
