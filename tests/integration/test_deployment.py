"""The deployment files, as far as they can be checked without a container engine, a cluster or a running systemd."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from logsim.config.load import load_config
from logsim.section import Duration
from tests.support import ROOT, require_tool

DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
IMAGE_VARIABLES = dict(re.findall(r"^ENV (LOGSIM_\w+)=(\S+)$", DOCKERFILE, re.MULTILINE))


def read(name: str):
    return yaml.safe_load((DEPLOY / name).read_text())


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def compose_client() -> list[str]:
    if shutil.which("docker") and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0:
        return ["docker", "compose"]
    return [require_tool("docker-compose")]


def test_the_image_does_not_run_as_root():
    assert re.findall(r"^USER (.+)$", DOCKERFILE, re.MULTILINE) == ["10001:10001"]


def test_compose_accepts_the_stack():
    services = run(*compose_client(), "--file", DEPLOY / "compose/compose.yaml", "config", "--services").stdout
    assert set(services.split()) == {"kafka", "feed", "logsim", "logsim-2", "prometheus", "alertmanager", "grafana"}


def test_compose_publishes_ports_on_loopback_only():
    services = read("compose/compose.yaml")["services"].values()
    assert {port.split(":")[0] for service in services for port in service.get("ports", ())} == {"127.0.0.1"}


def test_the_compose_services_find_each_other():
    services = read("compose/compose.yaml")["services"]
    config = load_config(DEPLOY / "compose/logsim.yaml", flags={}, environ=IMAGE_VARIABLES)
    assert services["feed"]["command"][:2] == [config.kafka.brokers, *config.kafka.topics]
    assert f"://{config.kafka.brokers}," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    replicas = [name for name, service in services.items() if "LOGSIM_CONFIG" in service.get("environment", ())]
    assert all(f"{name}:{config.state.directory}" in services[name]["volumes"] for name in replicas)
    assert list(config.http.peers) == [config.http.listen.replace("[::]", name) for name in replicas]
    assert config.kafka.sharing_topic
    assert config.http.page
    assert config.http.examples

    prometheus = read("compose/prometheus.yaml")
    (job,) = prometheus["scrape_configs"]
    assert job["static_configs"] == [{"targets": list(config.http.peers)}]
    assert 2 * Duration.parse(prometheus["global"]["scrape_interval"]) <= config.metrics.hold_new

    (alerting,) = prometheus["alerting"]["alertmanagers"]
    alertmanager = services["alertmanager"]
    assert alerting["static_configs"] == [{"targets": ["alertmanager:" + alertmanager["ports"][0].split(":")[2]]}]
    source, mount, _ = alertmanager["volumes"][0].split(":")
    assert (DEPLOY / "compose" / alertmanager["command"][0].replace(f"--config.file={mount}", source)).is_file()


def test_prometheus_accepts_the_scrape_configuration():
    checked = run(require_tool("promtool"), "check", "config", "--syntax-only", DEPLOY / "compose/prometheus.yaml")
    assert "SUCCESS" in checked.stdout


@pytest.mark.parametrize("version", ["1.30", "1.37"])
@pytest.mark.parametrize("name", ["statefulset.yaml", "service.yaml"])
def test_the_manifests_fit_the_kubernetes_schema(name, version):
    assert kubernetes_validate.validate(read(f"kubernetes/{name}"), version, strict=True) == version


def test_the_pod_fits_its_configuration():
    stateful_set = read("kubernetes/statefulset.yaml")["spec"]
    (container,) = stateful_set["template"]["spec"]["containers"]
    (claim,) = stateful_set["volumeClaimTemplates"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    variables = {each["name"]: each.get("value", "from-the-secret") for each in container["env"]}
    config = load_config(DEPLOY / "kubernetes/logsim.yaml", flags={}, environ=IMAGE_VARIABLES | variables)
    assert variables["LOGSIM_CONFIG"] == f"{mounts['config']}/logsim.yaml"
    assert config.state.directory == mounts[claim["metadata"]["name"]]
    assert config.http.listen == f"[::]:{container['ports'][0]['containerPort']}"
    assert config.kafka.sharing_topic
    assert (config.http.page, config.http.token, config.http.examples) == (True, "from-the-secret", False)

    service = read("kubernetes/service.yaml")
    assert config.http.peers == (config.http.listen.replace("[::]", service["metadata"]["name"]),)
    assert (service["spec"]["clusterIP"], service["spec"]["publishNotReadyAddresses"]) == ("None", True)


def test_the_service_monitor_reaches_the_pods():
    monitor = read("kubernetes/servicemonitor.yaml")["spec"]
    service = read("kubernetes/service.yaml")
    pod = read("kubernetes/statefulset.yaml")["spec"]["template"]
    (endpoint,) = monitor["endpoints"]
    (port,) = service["spec"]["ports"]
    assert monitor["selector"]["matchLabels"] == service["metadata"]["labels"]
    assert service["spec"]["selector"] == pod["metadata"]["labels"]
    assert endpoint["port"] == port["name"]
    assert endpoint["honorLabels"]
    assert port["targetPort"] == pod["spec"]["containers"][0]["ports"][0]["name"]


@pytest.fixture
def unit(tmp_path) -> Path:
    """The unit, pointed at this environment's logsim, since systemd checks that the program exists."""
    text = (DEPLOY / "systemd/logsim.service").read_text()
    copy = tmp_path / "logsim.service"
    copy.write_text(text.replace("/opt/logsim/bin", str(Path(sys.executable).parent)))
    return copy


def test_systemd_accepts_the_unit(unit):
    # A misspelt key is only a warning, so the exit status is not enough.
    assert "logsim" not in run(require_tool("systemd-analyze"), "verify", unit).stderr


def test_systemd_rates_the_unit_as_hardened(unit):
    report = run(require_tool("systemd-analyze"), "security", "--offline=true", unit).stdout
    assert float(re.search(r"Overall exposure level for logsim.service: ([\d.]+)", report)[1]) < 2


def test_the_unit_fits_its_configuration(unit):
    config = load_config(DEPLOY / "systemd/logsim.yaml", flags={}, environ={})
    assert config.state.directory == "/var/lib/" + re.search(r"^StateDirectory=(.+)", unit.read_text(), re.MULTILINE)[1]
    assert config.http.listen.startswith("127.0.0.1:")
