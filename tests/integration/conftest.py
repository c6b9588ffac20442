"""The servers that integration tests ask for by name."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import require, require_tool, services_required
from tests.support.brokers import NEEDS_FULL_BROKER, NEEDS_JARS, ApacheKafka, Broker, shared_broker
from tests.support.daemon import EAGER, NEW_PROTOCOL
from tests.support.prometheus import Prometheus


@pytest.fixture(scope="session")
def broker(request, tmp_path_factory, report_broker) -> Iterator[Broker]:
    """The best broker to be had. All tests share it, so each makes its own topics and groups."""
    folder = tmp_path_factory.getbasetemp()
    if hasattr(request.config, "workerinput"):  # each xdist worker's folder is inside the run's
        folder = folder.parent
    with shared_broker(folder / "kafka") as best:
        report_broker(best.kind)
        if services_required():
            require(best.full, NEEDS_FULL_BROKER)
        yield best


@pytest.fixture
def full_broker(broker) -> Broker:
    """`broker`, for a test that needs admin calls, compaction or more than 5 MiB in a partition."""
    require(broker.full, NEEDS_FULL_BROKER)
    return broker


@pytest.fixture(params=["classic", "consumer"])
def protocol(request, full_broker) -> tuple[str, ...]:
    """A daemon's arguments for each group protocol that the broker has."""
    if request.param == "consumer":
        require(full_broker.has_new_protocol, "needs a broker with the new group protocol, as from Kafka 4.0")
    return {"classic": (), "consumer": NEW_PROTOCOL, "eager": EAGER}[request.param]


@pytest.fixture
def own_kafka(tmp_path_factory, report_broker) -> Iterator[ApacheKafka]:
    """A Kafka that is not started yet, for a test that stops it or sets it up in its own way."""
    require(ApacheKafka.available(), NEEDS_JARS)
    kafka = ApacheKafka(tmp_path_factory.mktemp("own-kafka"))
    report_broker(kafka.kind)
    yield kafka
    kafka.kill()


@pytest.fixture
def prometheus(tmp_path_factory) -> Iterator[Callable[..., Prometheus]]:
    """`prometheus(targets, rule_files=())` starts a server that lasts until the test ends."""
    require_tool("prometheus")
    with ExitStack() as servers:

        def start(targets: Iterable[str], rule_files: Iterable[Path | str] = (), **rest: str) -> Prometheus:
            return servers.enter_context(Prometheus(tmp_path_factory.mktemp("prometheus"), targets, rule_files, **rest))

        yield start
