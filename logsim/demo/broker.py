"""The Kafka broker that librdkafka carries for its own tests."""

from typing import Self

from confluent_kafka import Producer

_LOG_ERRORS_ONLY = 3  # at the default level librdkafka announces the mock cluster on standard error


class EmbeddedBroker:
    """Listens on a free loopback port while the `with` block runs. Other processes can connect too.

    It has consumer groups and commits, but no admin calls and no compaction. A topic appears on first use with
    `PARTITIONS` partitions, each of which silently keeps only its last 5 MiB.
    """

    PARTITIONS = 4

    address: str

    def __enter__(self) -> Self:
        # The broker's threads belong to this client, and end with it.
        self._owner = Producer({"test.mock.num.brokers": 1, "log_level": _LOG_ERRORS_ONLY})
        (node,) = self._owner.list_topics(timeout=30).brokers.values()
        self.address = f"{node.host}:{node.port}"
        return self

    def create_topic(self, name: str) -> None:
        self._owner.list_topics(name, timeout=30)  # a producer's question about a topic creates it

    def __exit__(self, *exception: object) -> None:
        del self._owner
