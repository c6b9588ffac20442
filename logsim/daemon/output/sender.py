"""Gets outgoing records into the output topic. It gives up on none, but for one that is too large for the topic."""

import logging
import math
import time
from concurrent.futures import Future
from contextlib import suppress

from confluent_kafka import KafkaError, KafkaException

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.diagnosis import cause_of
from logsim.daemon.kafka.topics import Topics
from logsim.kernel.kafka import Outgoing, SendQueue

log = logging.getLogger("logsim")

RETRY_AFTER = 1  # seconds
RENEW_AFTER = 3  # seconds after an error that the client calls fatal
LOOK_EVERY = 3  # seconds between questions about the topic
BATCH_BYTES = 1_000_000

_DEFAULTS = {
    "enable.idempotence": True,  # so that a retry neither repeats nor reorders
    "linger.ms": 10,
    "message.max.bytes": 90_000_000,  # leaves the limit to the topic; a broker hangs up on more than 100 MiB
}
_RULES = {
    "acks": "all",
    "request.required.acks": "all",
    "delivery.report.only.error": False,
    "message.timeout.ms": 0,
    "delivery.timeout.ms": 0,
    "queue.buffering.max.messages": 2**31 - 1,  # the forwarder has a bound of its own
    "queue.buffering.max.kbytes": 2**31 - 1,
}
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
_OF_THE_OLD_PRODUCER = (KafkaError._PURGE_QUEUE, KafkaError._PURGE_INFLIGHT, KafkaError._FATAL)
_COMPRESSION_PROPERTIES = {"compression.type", "compression.codec"}
# Event Hubs answers a compressed batch with the second.
_REFUSES_COMPRESSION = (KafkaError.UNSUPPORTED_COMPRESSION_TYPE, KafkaError.UNSUPPORTED_FOR_MESSAGE_FORMAT)
_CAUSES = {
    KafkaError.UNSUPPORTED_COMPRESSION_TYPE: "the broker refuses the compression; "
    "set compression.type=none in kafka.properties",
    KafkaError.UNSUPPORTED_FOR_MESSAGE_FORMAT: "the broker refuses the records' format; "
    "set compression.type=none in kafka.properties, and enable.idempotence=false if that is not enough",
    KafkaError.CLUSTER_AUTHORIZATION_FAILED: "the broker does not allow writing; give logsim Write on the topic",
    KafkaError.INVALID_RECORD: "the broker calls a record invalid; a compacted topic takes none without a key",
}


class Sender:
    def __init__(self, clients: Clients, topics: Topics, topic: str) -> None:
        self.queue = SendQueue()
        self.trouble = ""  # why the last attempt failed, if that is known
        self._clients, self._topics, self._topic = clients, topics, topic
        self._batch_bytes = BATCH_BYTES
        self._compresses_by_default = _COMPRESSION_PROPERTIES.isdisjoint(clients.settings.properties)
        self._partitions = 0  # while the topic is not known to be there
        self._asked: Future[list[int]] | None = None
        self._ask_at = self._retry_at = 0.0
        self._make_producer()

    def send(self) -> None:
        """Nothing overtakes a record that is known to have failed."""
        if self._partitions and not self.queue.failures and time.monotonic() >= self._retry_at:
            self.queue.send(self._producer.produce, self._topic, self._partitions)

    def serve(self, wait: float) -> None:
        """Takes in Kafka's answers, for which it waits up to `wait` seconds, and sends what is due."""
        try:
            self._producer.poll(wait)
        except KafkaException as failure:
            self._on_error(failure.args[0])
        self._follow_topic()
        if time.monotonic() >= self._renew_at or self._renewals != self._topics.renewals:
            self._renew()
        if self.queue.failures and not self.queue.in_flight:
            self._recover()
        self.send()

    def close(self) -> None:
        """Whatever is still on its way counts as failed."""
        self._producer.purge(in_queue=True, in_flight=True, blocking=False)
        deadline = time.monotonic() + RETRY_AFTER
        while self.queue.in_flight and time.monotonic() < deadline:
            with suppress(KafkaException):
                self._producer.poll(0.01)

    def _make_producer(self) -> None:
        self._renewals, self._renew_at = self._topics.renewals, math.inf
        rules = _RULES | {"batch.size": self._batch_bytes, "error_cb": self._on_error}
        compression = {"compression.type": "lz4"} if self._compresses_by_default else {}
        self._producer = self._clients.producer(_DEFAULTS | compression, rules)

    def _renew(self) -> None:
        self.close()
        if not self.queue.in_flight:
            self._make_producer()

    def _on_error(self, error: KafkaError) -> None:
        if error.fatal() or error.code() == KafkaError._FATAL:
            self._renew_at = min(self._renew_at, time.monotonic() + RENEW_AFTER)
            self._fail(error)
        else:
            self._clients.report(error, self._topic)

    def _follow_topic(self) -> None:
        if not self._asked:
            if time.monotonic() >= self._ask_at:
                self._asked = self._topics.in_background(self._topics.partitions, self._topic)
        elif self._asked.done():
            answer, self._asked = self._asked, None
            try:
                self._partitions = len(answer.result())
                if time.monotonic() > self._retry_at + LOOK_EVERY:  # or its records are still being refused
                    self.trouble = ""
            except KafkaException as failure:
                self._clients.report_about_topic(self._topic, error := failure.args[0])
                self.trouble = cause_of(error, self._clients.settings, self._topic)
            self._ask_at = time.monotonic() + (LOOK_EVERY if self._partitions else RETRY_AFTER)

    def _recover(self) -> None:
        """Kafka refuses a whole batch for one record's fault, so most that have failed only need to be sent again."""
        failures = sorted(self.queue.failures, key=lambda failure: failure[0].sequence)
        self.queue.failures.clear()
        again: list[Outgoing] = []
        batched_bytes, drops_compression = 0, False
        for record, error in failures:
            if error.code() in _TOO_LARGE and record.size >= self._batch_bytes:  # it had a batch to itself
                record.give_up()
                cause = f"left out a record that is too large for the output topic {self._topic}"
                self._clients.warn(cause, f"{record.source} has about {record.size:,} bytes; see max.message.bytes")
                continue
            again.append(record)
            if error.code() in _TOO_LARGE:
                batched_bytes += record.size
            elif error.code() == KafkaError.INVALID_TIMESTAMP and record.timestamp:
                record.timestamp = 0
                cause = f"the output topic {self._topic} refuses a record's timestamp"
                self._clients.warn(cause, "its batch goes on with the present time")
            elif error.code() in _REFUSES_COMPRESSION and self._compresses_by_default:
                drops_compression = True
            elif error.code() not in _OF_THE_OLD_PRODUCER:
                self._fail(error)
        self.queue.unsent[:0] = again
        if drops_compression:
            self._compresses_by_default = False
            cause = f"the output topic {self._topic} refuses compressed records"
            self._clients.warn(cause, "going on as with compression.type=none in kafka.properties")
            self._renew()
        if batched_bytes:
            self._batch_bytes = min(self._batch_bytes, batched_bytes) // 2
            log.debug("sending to %s in batches of %d bytes", self._topic, self._batch_bytes)
            self._renew()

    def _fail(self, error: KafkaError) -> None:
        self.trouble = _CAUSES.get(error.code()) or cause_of(error, self._clients.settings, self._topic)
        self._retry_at = time.monotonic() + RETRY_AFTER
        self._clients.warn(f"cannot write to the output topic {self._topic}", f"{self.trouble}; will keep trying")
