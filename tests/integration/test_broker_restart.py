import json
from functools import partial

from tests.support.daemon import NEW_PROTOCOL, DaemonProcess
from tests.support.waiting import free_port


def notices(daemon):
    return [notice["text"] for notice in json.loads(daemon.get("/api/overview"))["notices"]]


def test_it_waits_for_a_broker_that_is_not_there_yet_or_restarts(own_kafka, tmp_path):
    with (
        DaemonProcess(own_kafka.address, "logs", tmp_path / "classic") as classic,
        DaemonProcess(own_kafka.address, "logs", tmp_path / "consumer", args=NEW_PROTOCOL) as consumer,
    ):
        for daemon in (classic, consumer):
            daemon.wait_for_log(f"cannot reach the broker at {own_kafka.address}")
            daemon.wait_for_checkpoints(2)
            daemon.assert_not_repeated("cannot reach")
            assert (daemon.status("/healthz"), daemon.status("/readyz")) == (200, 503)
            (notice,) = daemon.wait_for(partial(notices, daemon), "a notice")
            assert notice.startswith(
                f"Nothing is being read from Kafka: cannot reach the broker at {own_kafka.address}"
            )

        own_kafka.start().create_topic(name="logs")
        own_kafka.produce("logs", ["before the restart"] * 1000)
        for daemon in (classic, consumer):
            daemon.wait_for_events(1000)

        own_kafka.produce("logs", ["just before the restart"] * 1000)
        own_kafka.kill()
        own_kafka.start().produce("logs", ["after the restart"] * 500)
        for daemon in (classic, consumer):
            daemon.wait_for_events(2500)
            daemon.wait_for(lambda group=daemon.group: own_kafka.committed(group, "logs") == 2500, "the commit")
            assert (daemon.status("/readyz"), daemon.value("logsim_events_total")) == (200, 2500)
            daemon.wait_for(lambda daemon=daemon: not notices(daemon), "the notice to go")

        own_kafka.kill()
        assert "Nothing is being read" in classic.wait_for(partial(notices, classic), "a notice")[0]


def test_it_finds_a_broker_that_has_moved_to_another_of_its_addresses(own_kafka, tmp_path):
    own_kafka.produce(own_kafka.start().create_topic(name="logs"), ["before the move"] * 10)
    port = free_port()
    daemon = DaemonProcess(f"{own_kafka.address},127.0.0.1:{port}", "logs", tmp_path, args=["--sharing-topic=shared"])
    with daemon.patched("import logsim.daemon.kafka.topics as topics; topics.RENEW_AFTER = 3"):
        daemon.wait_for_events(10)
        own_kafka.kill()
        own_kafka.port, own_kafka.address = port, f"127.0.0.1:{port}"
        own_kafka.start().produce("logs", ["after the move"] * 5)
        daemon.wait_for_events(15)
        daemon.wait_for(lambda: daemon.log.count("templates through shared") > 1, "it to share again")
