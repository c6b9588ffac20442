"""The suite's own ways of getting a broker."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.support import ROOT, brokers
from tests.support.brokers import IMAGE, Broker, container_environment, shared_broker
from tests.support.waiting import free_port


def test_the_image_is_the_kafka_of_the_jars_and_of_the_compose_file():
    version = IMAGE.partition(":")[2]
    assert f"<version>{version}</version>" in (ROOT / "tests/kafka/pom.xml").read_text()
    assert f"image: {IMAGE}\n" in (ROOT / "deploy/compose/compose.yaml").read_text()


def test_the_containers_settings_start_a_broker_and_one_without_the_new_protocol_is_told_apart(own_kafka):
    """Docker may be absent, so the jars get the properties that the image would make of the environment."""
    ports = {"9092": own_kafka.port, "19092": free_port(), "9093": free_port()}
    own_kafka.settings = {"controller.quorum.bootstrap.servers": "", "group.coordinator.rebalance.protocols": "classic"}
    for name, value in container_environment(own_kafka.port).items():
        on_loopback = re.sub(r"(?:(?<=//)|localhost):(\d+)", lambda found: f"127.0.0.1:{ports[found[1]]}", value)
        own_kafka.settings[name.removeprefix("KAFKA_").lower().replace("_", ".")] = on_loopback
    assert own_kafka.start().has_new_protocol is False


def test_a_shared_broker_starts_once_and_lasts_until_its_last_user_leaves(tmp_path, monkeypatch):
    steps = []

    @contextmanager
    def noting(_):
        steps.append("start")
        yield Broker(f"127.0.0.1:{free_port()}", "not a real one")
        steps.append("stop")

    monkeypatch.setattr(brokers, "best_broker", noting)
    with ThreadPoolExecutor() as threads, ExitStack() as first:
        address = first.enter_context(shared_broker(tmp_path)).address
        with shared_broker(tmp_path) as second:
            assert second.address == address
            leaving = threads.submit(first.pop_all().close)
            with pytest.raises(TimeoutError):
                leaving.result(0.2)
            assert steps == ["start"]
        leaving.result(30)
    with shared_broker(tmp_path) as late:
        assert late.address != address
    assert steps == ["start", "stop"] * 2
