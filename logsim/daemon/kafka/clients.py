"""Makes Kafka clients, and logs what goes wrong with them, without repeating itself."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient

from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka import diagnosis
from logsim.errors import LogsimError

log = logging.getLogger("logsim")
_LIBRDKAFKA_LOG = logging.getLogger("logsim.librdkafka")
_LIBRDKAFKA_LOG.addHandler(logging.NullHandler())

REPEAT_AFTER = 60  # seconds before the same trouble is logged again
Client = TypeVar("Client")

_DEFAULTS = {
    "client.id": "logsim",
    # librdkafka's own return to the bootstrap addresses can leave a client with no broker for good. See `Topics`.
    "metadata.recovery.strategy": "none",
    "reconnect.backoff.max.ms": 2000,
    "topic.metadata.refresh.interval.ms": 3000,  # how soon a new topic or partition is found
}
_CONSUMER_DEFAULTS = {
    "group.protocol": "classic",  # librdkafka's own default is due to change
    "fetch.queue.backoff.ms": 10,  # the default of a second starves a reader that drains its queue sooner
    "queued.max.messages.kbytes": 16384,
    "queued.min.messages": 25_000,  # each takes some 400 bytes besides its value
    # This counts compressed bytes, and a fetch is unpacked at once. Repeated stack traces unpack to 400 times as much.
    "fetch.max.bytes": 256 << 10,
}
_CONSUMER_RULES = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "message.max.bytes": 1000,  # limits only what is produced, but librdkafka refuses a fetch limit below it
}
_CREATES_NOTHING = {"allow.auto.create.topics": False}  # asking about a topic would create it


class Clients:
    def __init__(self, settings: KafkaSettings, output_topic: str | None = None) -> None:
        self.settings = settings
        self.own_topics = {settings.sharing_topic, output_topic}  # which it writes, and so never reads as logs
        self.fatal: LogsimError | None = None  # for the loop to raise, since errors arrive in callbacks
        self.answered_at = -math.inf  # when the cluster was last heard from
        self.last_error, self.last_error_at = "", -math.inf  # the last trouble that a client reported
        self._logged: dict[str, float] = {}

    def admin(self) -> AdminClient:
        return self._make(AdminClient, {}, _CREATES_NOTHING)

    def producer(self, defaults: dict[str, Any], rules: dict[str, Any]) -> Producer:
        return self._make(Producer, defaults, _CREATES_NOTHING | rules)

    def consumer(self, rules: dict[str, Any]) -> Consumer:
        """`rules` beat the user's properties."""
        defaults = dict(_CONSUMER_DEFAULTS)
        if self.settings.is_classic:
            defaults["partition.assignment.strategy"] = "cooperative-sticky"
        return self._make(Consumer, defaults, {"group.id": self.settings.group, **_CONSUMER_RULES, **rules})

    def check_properties(self) -> None:
        """Raises LogsimError for a property that librdkafka refuses. Connects to nothing."""
        self.consumer({"bootstrap.servers": "", "metadata.broker.list": "", "error_cb": lambda _: None}).close()

    def _make(
        self, kind: Callable[[dict[str, Any]], Client], defaults: dict[str, Any], rules: dict[str, Any]
    ) -> Client:
        own = {"bootstrap.servers": self.settings.brokers, "error_cb": self.report, "logger": self}
        if mistake := diagnosis.missing_token_source(self.settings.properties):
            raise LogsimError(f"kafka.properties: {mistake}")
        try:
            return kind(own | _DEFAULTS | defaults | self.settings.properties | rules)
        except KafkaException as error:
            raise LogsimError(f"kafka.properties: {diagnosis.refusal_of(error.args[0].str())}") from None

    def log(self, level: int, form: str, *values: object) -> None:
        """Takes librdkafka's own log."""
        # A fatal error is also reported to `error_cb`, and logged from there.
        _LIBRDKAFKA_LOG.log(logging.DEBUG if values[0] == "FATAL" else level, form, *values)
        if values[0] != "FAIL" or time.monotonic() < self.answered_at + REPEAT_AFTER:  # a dying broker hangs up too
            return
        if cause := diagnosis.cause_of_hang_up(words := str(values[-1]), self.settings):
            self._note_error(cause, words)

    def report(self, error: KafkaError, topic: str | None = None) -> None:
        if error.fatal() or error.code() == KafkaError._FATAL:
            self.fatal = self.fatal or LogsimError(f"cannot go on with Kafka: {error.str()}")
        elif error.code() != KafkaError._ALL_BROKERS_DOWN:  # which follows the errors that have the cause
            self._note_error(diagnosis.cause_of(error, self.settings, topic), error.str())

    def report_about_topic(self, topic: str, error: KafkaError) -> None:
        """Leaves out trouble with the connection, which is reported with its cause when it happens."""
        if error.code() in diagnosis.TOPIC_CAUSES:
            self.report(error, topic)

    def _note_error(self, cause: str, words: str) -> None:
        self.last_error, self.last_error_at = cause, time.monotonic()
        self.warn(cause, f"{diagnosis.detail_of(words)}; will keep trying")

    def warn(self, cause: str, detail: str) -> None:
        now = time.monotonic()
        if now - self._logged.get(cause, -REPEAT_AFTER) >= REPEAT_AFTER:
            self._logged = {known: at for known, at in self._logged.items() if now - at < REPEAT_AFTER} | {cause: now}
            log.warning("%s: %s", cause, detail)
