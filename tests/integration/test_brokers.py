"""The suite's own ways of getting a broker."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from testcontainers.core.config import testcontainers_config

from tests.support import ROOT, brokers
from tests.support.brokers import IMAGE, ApacheKafka, Broker, best_broker, container_environment, shared_broker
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


class DockerInAVm(BaseHTTPRequestHandler):
    """A mock of the engine's API. Like Docker Desktop and Colima, it cannot mount the host's socket."""

    def answer(self) -> None:
        engine, path = self.server, self.path.partition("?")[0]
        asked = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, body = 200, {"ApiVersion": "1.44", "Id": "c0ffee", "Config": {"Tty": True}}
        body["State"] = {"Status": engine.status}
        if engine.refuses and path.endswith(engine.refuses):
            status, body = 500, {"message": "no space left on device"}
        elif path.endswith("/containers/create"):
            if asked["HostConfig"].get("Binds"):
                status, body = 500, {"message": "error while creating mount source path"}
            else:
                engine.containers.append(asked)
        elif path.endswith("/logs"):
            body = "Could not reserve enough space for object heap"
        elif self.command == "DELETE":
            engine.containers.pop()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_DELETE = answer


@pytest.fixture
def engine(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), DockerInAVm) as engine:
        engine.containers, engine.status, engine.refuses = [], "running", None
        for name in ("LOGSIM_TEST_BROKERS", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{engine.server_port}")
        monkeypatch.setattr(testcontainers_config, "tc_properties", {})  # which could name a real engine
        monkeypatch.setattr(ApacheKafka, "available", lambda: False)
        threading.Thread(target=engine.serve_forever).start()
        yield engine
        engine.shutdown()


def test_the_container_mounts_nothing_listens_on_loopback_and_is_removed(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(Broker, "answers", lambda _: True)
    with best_broker(tmp_path) as broker:
        assert broker.kind == f"a testcontainer of {IMAGE}"
        (container,) = engine.containers
        (binding,) = container["HostConfig"]["PortBindings"]["9092/tcp"]
        assert f"{binding['HostIp']}:{binding['HostPort']}" == broker.address
    assert engine.containers == []


@pytest.mark.parametrize("refused", ["/version", "/containers/create", "/start", None])
def test_a_container_that_cannot_start_gives_way_to_the_next_broker_and_says_why(engine, tmp_path, refused):
    engine.refuses, engine.status = refused, "exited"
    with best_broker(tmp_path) as broker:
        assert broker.kind.startswith("the embedded") and broker.answers()
        assert ("no space left" if refused else "Could not reserve") in broker.kind
        assert engine.containers == []
