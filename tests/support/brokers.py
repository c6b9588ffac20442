"""The brokers that tests and benchmarks can run against, behind one interface."""

import base64
import fcntl
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from filelock import FileLock

from logsim.demo.broker import EmbeddedBroker
from tests.support import TOOLS, require
from tests.support.waiting import free_port, frozen, wait_until

JARS = TOOLS / "kafka"
NEEDS_JARS = "needs Apache Kafka: install Java 17 and Maven, and run `make kafka`"
NEEDS_FULL_BROKER = "needs a full broker: start Docker, or install Java 17 and Maven and run `make kafka`"
TIMEOUT = 90  # seconds; generous, because a JVM starts slowly on a busy machine
IMAGE = "apache/kafka:4.4.0"  # the version of the jars

ONE_NODE = {
    "node.id": 1,
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "log.cleaner.dedupe.buffer.size": 4 << 20,  # the default would take a third of the heap
    "metadata.max.idle.interval.ms": 0,  # an idle controller would write a record twice a second
    # After a kill, the node may not register again until its old session has run out.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 5000,
    # Quick rebalances. Classic members choose their own timings; under the new protocol the broker does.
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.consumer.min.heartbeat.interval.ms": 100,
    "group.consumer.heartbeat.interval.ms": 250,
    "group.consumer.min.session.timeout.ms": 1000,
    "group.consumer.session.timeout.ms": 6000,
    "group.consumer.assignment.interval.ms": 0,
}


def unique_name() -> str:
    return f"logsim-test-{uuid.uuid4().hex[:12]}"


class Broker:
    """A running Kafka cluster. Each call makes its own client, so that none outlives a restart or a topic."""

    full = True

    def __init__(self, address: str, kind: str) -> None:
        self.address = address
        self.kind = kind
        self._turns: dict[str, Iterator[int]] = defaultdict(itertools.count)

    def admin(self) -> AdminClient:
        """Keep the client in a variable for as long as you wait for its futures."""
        return AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def answers(self) -> bool:
        return bool(self.admin().list_topics(timeout=2).brokers)

    @cached_property
    def has_new_protocol(self) -> bool:
        """Whether a member can join a group with `group.protocol=consumer`."""
        outcomes = []
        settings = {"group.id": unique_name(), "group.protocol": "consumer", "log_level": 0}
        with closing(Consumer({"bootstrap.servers": self.address, **settings})) as consumer:

            def has_outcome() -> bool:
                if (message := consumer.poll(0.1)) is not None and message.error().code() == KafkaError._FATAL:
                    outcomes.append(False)
                return bool(outcomes)

            consumer.subscribe([self.create_topic()], on_assign=lambda *_: outcomes.append(True))
            try:
                wait_until(has_outcome, TIMEOUT, "a member to join or be refused")
            except KafkaException:  # how a fatal error can also come
                return False
        return outcomes[0]

    def create_topic(
        self, partitions: int = 4, config: Mapping[str, str] | None = None, name: str | None = None
    ) -> str:
        """Returns the topic's name, a unique one unless given, once each partition answers."""
        name = name or unique_name()
        admin = self.admin()
        admin.create_topics([NewTopic(name, partitions, config=dict(config or {}))])[name].result(TIMEOUT)
        ends = {TopicPartition(name, number): OffsetSpec.latest() for number in range(partitions)}
        wait_until(lambda: name in admin.list_topics(timeout=TIMEOUT).topics, TIMEOUT, f"the topic {name}")
        wait_until(
            lambda: [future.result(TIMEOUT) for future in admin.list_offsets(ends).values()],
            TIMEOUT,
            f"the leaders of {name}",
            ignoring=KafkaException,
        )
        return name

    def delete_topic(self, name: str) -> None:
        admin = self.admin()
        admin.delete_topics([name])[name].result(TIMEOUT)
        wait_until(lambda: name not in admin.list_topics(timeout=TIMEOUT).topics, TIMEOUT, f"{name} to go")

    def produce(
        self,
        topic: str,
        values: Iterable[bytes | str | dict | None],
        partition: int | None = None,
        properties: Mapping[str, object] | None = None,
    ) -> None:
        """Returns once the broker has every record. Without `partition`, the partitions take one each in turn.

        A dict holds a record's `value`, and any of `key`, `headers` and `timestamp`.
        """
        failures = []
        producer = Producer(
            {
                "bootstrap.servers": self.address,
                "log_level": 0,
                "max.in.flight": 1,  # keeps the order through a retry, without the wait for a producer id
                "message.max.bytes": 100_000_000,  # leaves the limit to the topic
                "message.timeout.ms": TIMEOUT * 1000,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: failures.append(error),
                **(properties or {}),
            }
        )
        metadata = producer.list_topics(topic, timeout=TIMEOUT).topics[topic]
        if metadata.error:
            raise KafkaException(metadata.error)
        turns, partitions = self._turns[topic], len(metadata.partitions)
        for value in values:
            target = next(turns) % partitions if partition is None else partition
            record = value if isinstance(value, dict) else {"value": value}
            try:
                producer.produce(topic, partition=target, **record)
            except BufferError:
                producer.flush()
                producer.produce(topic, partition=target, **record)
        producer.flush()
        if failures:
            raise KafkaException(failures[0])

    def records(self, topic: str) -> Iterator[Message]:
        """All that the topic holds, in order within each partition."""
        settings = {"group.id": "none", "enable.auto.commit": False, "enable.partition.eof": True, "log_level": 0}
        settings |= {"fetch.wait.max.ms": 10, "fetch.queue.backoff.ms": 10}
        with closing(Consumer({"bootstrap.servers": self.address, **settings})) as consumer:
            unread = set(consumer.list_topics(topic, timeout=TIMEOUT).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
            while unread:
                message = consumer.poll(TIMEOUT)
                assert message is not None, f"{topic} does not answer"
                if not message.error():
                    yield message
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unread.discard(message.partition())

    def committed(self, group: str, topic: str) -> int:
        """The sum of the group's offsets in the topic."""
        with closing(Consumer({"bootstrap.servers": self.address, "group.id": group, "log_level": 0})) as consumer:
            numbers = consumer.list_topics(topic, timeout=TIMEOUT).topics[topic].partitions
            asked = [TopicPartition(topic, number) for number in numbers]
            places = wait_until(lambda: consumer.committed(asked, TIMEOUT), TIMEOUT, "a coordinator", KafkaException)
        return sum(max(place.offset, 0) for place in places)


class Load:
    """Produces a steady stream to a topic while the `with` block runs. After it, `produced` is the exact number."""

    def __init__(self, broker: Broker, topic: str, per_second: int = 2000, outages: bool = False) -> None:
        """With `outages`, a record that is sent again after one is still written once."""
        self.produced = 0
        self._properties = {"enable.idempotence": True, "reconnect.backoff.max.ms": 500} if outages else None
        self._broker, self._topic, self._per_second = broker, topic, per_second
        self._done = threading.Event()
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        self._job = self._thread.submit(self._broker.produce, self._topic, self._lines(), None, self._properties)
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.shutdown()
        self._job.result()

    def _lines(self) -> Iterator[str]:
        while not self._done.wait(0.02):
            for _ in range(self._per_second // 50):
                self.produced += 1
                yield f"order {self.produced} shipped" if self.produced % 4 else f"ERROR card {self.produced} declined"


class _Embedded(Broker):
    full = False

    def create_topic(
        self, partitions: int = 4, config: Mapping[str, str] | None = None, name: str | None = None
    ) -> str:
        require(partitions == EmbeddedBroker.PARTITIONS and not config, NEEDS_FULL_BROKER)
        name = name or unique_name()
        self.produce(name, [])  # a producer's question about a topic creates it
        return name


class ApacheKafka(Broker):
    """One node of Apache Kafka, run from the jars that `make kafka` fetches, with its data and log in `folder`.

    `address` is known before `start()`, and stays the same through restarts, as does the data. With `sasl_users`
    (name to password), `sasl_address` is a second listener, for SASL_PLAINTEXT with PLAIN. `settings` override the
    broker's. Set any of them as attributes before `start()` if you prefer. A `with` block starts and ends it.
    """

    QUICK_START = (
        "-Xmx384m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:-BytecodeVerificationRemote",
    )

    def __init__(
        self,
        folder: Path,
        sasl_users: Mapping[str, str] | None = None,
        settings: Mapping[str, object] | None = None,
        java_options: Sequence[str] = QUICK_START,
    ) -> None:
        if not self.available():
            raise RuntimeError(NEEDS_JARS)
        version = next(JARS.glob("kafka_*.jar")).stem.partition("-")[2]
        self.port = free_port()
        super().__init__(f"127.0.0.1:{self.port}", f"Apache Kafka {version} from its jars")
        self.sasl_address = f"127.0.0.1:{free_port()}"
        self._controller_address = f"127.0.0.1:{free_port()}"
        self.folder = Path(folder).resolve()
        self.log = self.folder / "kafka.log"
        self.sasl_users = dict(sasl_users or {})
        self.settings = dict(settings or {})
        self.java_options = java_options
        self._process: subprocess.Popen[bytes] | None = None
        self._cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self._is_controller = True

    def another_node(self, folder: Path, node_id: int) -> "ApacheKafka":
        """A further broker of this one's cluster, not yet started. This one stays its only controller."""
        node = ApacheKafka(folder, settings=self.settings | {"node.id": node_id, "process.roles": "broker"})
        node._cluster_id, node._controller_address = self._cluster_id, self._controller_address
        node._is_controller = False
        return node

    @staticmethod
    def available() -> bool:
        return any(JARS.glob("kafka_*.jar")) and shutil.which("java") is not None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def start(self) -> Self:
        """Returns once the broker serves clients."""
        assert self._process is None, "Kafka is already running"
        self.folder.mkdir(parents=True, exist_ok=True)
        properties = self.folder / "server.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in self._properties().items()))
        if not (self.folder / "data").exists():
            quorum = ["--standalone" if self._is_controller else "--no-initial-controllers"]
            options = [] if "controller.quorum.voters" in self.settings else quorum
            storage_tool = self._java(
                "kafka.tools.StorageTool", "format", *options, f"--cluster-id={self._cluster_id}", "-c", properties
            )
            if storage_tool.wait() != 0:
                raise self._failure("could not format its storage")
        self._process = self._java("kafka.Kafka", properties)
        try:
            wait_until(self._serving, TIMEOUT, f"Kafka to start (see {self.log})", ignoring=(OSError, KafkaException))
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self) -> None:
        """Shuts down in good order."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def frozen(self) -> AbstractContextManager[None]:
        """It takes connections and requests, and answers none until the block has ended."""
        return frozen(self._process)

    def _end(self, signal_number: int) -> None:
        if self._process:
            self._process.send_signal(signal_number)
            self._process.wait(TIMEOUT)
            self._process = None

    def _java(self, *arguments: object) -> subprocess.Popen[bytes]:
        command = ["java", *self.java_options, "-Djava.net.preferIPv4Stack=true", "-cp", JARS / "*", *arguments]
        with self.log.open("ab") as log:
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.folder)

    def _serving(self) -> bool:
        if self._process.poll() is not None:
            raise self._failure("ended while starting")
        socket.create_connection(("127.0.0.1", self.port), timeout=1).close()
        return self.answers()

    def _failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"Kafka {what}. The end of {self.log}:\n{self.log.read_text(errors='replace')[-3000:]}")

    def _properties(self) -> dict[str, object]:
        listeners = f"PLAINTEXT://{self.address}"
        if self._is_controller:
            listeners += f",CONTROLLER://{self._controller_address}"
        sasl = {}
        if self.sasl_users:
            listeners += f",SASL_PLAINTEXT://{self.sasl_address}"
            users = " ".join(f'user_{name}="{password}"' for name, password in self.sasl_users.items())
            sasl = {
                "sasl.enabled.mechanisms": "PLAIN",
                "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
                    f"org.apache.kafka.common.security.plain.PlainLoginModule required {users};"
                ),
            }
        return {
            **ONE_NODE,
            "log.dirs": self.folder / "data",
            "listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
            "controller.quorum.bootstrap.servers": self._controller_address,
            **sasl,
            **self.settings,
        }


def container_environment(port: int) -> dict[str, str]:
    """The image turns each KAFKA_ variable into a property, and then uses none of its own defaults."""
    settings = ONE_NODE | {
        "listeners": "PLAINTEXT://:9092,INSIDE://localhost:19092,CONTROLLER://localhost:9093",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port},INSIDE://localhost:19092",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "inter.broker.listener.name": "INSIDE",
        "controller.quorum.voters": "1@localhost:9093",
    }
    return {f"KAFKA_{name.upper().replace('.', '_')}": str(value) for name, value in settings.items()}


@contextmanager
def _kafka_container() -> Iterator[Broker]:
    """testcontainers' KafkaContainer is not used: it replaces the start-up with a script for Confluent's images."""
    from testcontainers.core.config import testcontainers_config
    from testcontainers.core.container import DockerContainer

    # Ryuk mounts the host's path to the Docker socket, which the VM of Docker Desktop or Colima does not have.
    testcontainers_config.ryuk_disabled = True
    port = free_port()
    container = DockerContainer(IMAGE, env=container_environment(port))
    container.ports = {"9092": ("127.0.0.1", port)}  # with_bind_ports() takes no address
    broker = Broker(f"127.0.0.1:{port}", f"a testcontainer of {IMAGE}")

    def is_serving() -> bool:
        wrapped = container.get_wrapped_container()
        wrapped.reload()
        if wrapped.status == "exited":
            raise RuntimeError(f"it ended with: {wrapped.logs(tail=3).decode(errors='replace')}")
        return broker.answers()

    try:
        container.start()
        wait_until(is_serving, TIMEOUT, "its Kafka to answer", ignoring=KafkaException)
        yield broker
    finally:
        container.stop()


@contextmanager
def _local_broker(folder: Path) -> Iterator[Broker]:
    if ApacheKafka.available():
        with ApacheKafka(folder) as kafka:
            yield kafka
    else:
        with EmbeddedBroker() as embedded:
            yield _Embedded(embedded.address, "the embedded librdkafka broker")


@contextmanager
def best_broker(folder: Path) -> Iterator[Broker]:
    """Runs the first broker that can be had. `folder` is for its data."""
    if address := os.environ.get("LOGSIM_TEST_BROKERS"):
        yield Broker(address, f"the cluster at {address} (LOGSIM_TEST_BROKERS)")
        return
    with ExitStack() as running:
        try:
            broker = running.enter_context(_kafka_container())
        except Exception as error:  # Docker's client, its HTTP library and the wait each have errors of their own
            broker = running.enter_context(_local_broker(folder))
            broker.kind += f", since Docker started no container: {' '.join(str(error).split())}"
        yield broker


@contextmanager
def shared_broker(folder: Path) -> Iterator[Broker]:
    """One `best_broker` for all the processes that name this folder, since a JVM is costly to start and to warm up.

    The first of them runs it, and leaves its `with` block last.
    """
    folder.mkdir(exist_ok=True)
    running = folder / "broker.json"
    with (folder / "users.lock").open("w") as users, ExitStack() as owned:
        with FileLock(folder / "start.lock"):
            fcntl.flock(users, fcntl.LOCK_SH)
            if running.exists():
                address, kind, full = json.loads(running.read_text())
                broker = (Broker if full else _Embedded)(address, kind)
            else:
                broker = owned.enter_context(best_broker(folder / unique_name()))
                running.write_text(json.dumps([broker.address, broker.kind, broker.full]))
                owned.callback(running.unlink)
                owned.callback(fcntl.flock, users, fcntl.LOCK_EX)  # waits for the other users
        yield broker
