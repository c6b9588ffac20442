"""The suite's own ways of getting a broker."""

import re

from tests.support import ROOT
from tests.support.brokers import IMAGE, container_environment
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
