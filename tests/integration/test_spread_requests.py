"""Three replicas on a real Kafka each see a part of every request, and report the step that one daemon does."""

import time
from contextlib import ExitStack

import pytest

from logsim.query.remote import Server
from tests.support.bakery import Bakery, Fault
from tests.support.brokers import unique_name
from tests.support.daemon import DaemonProcess


def step_changes(daemon, since):
    changes = Server(daemon.url, None).get(f"changes?since={since}", 60)["changes"]
    return [change for change in changes if change["blame"]]


def test_replicas_report_the_same_slow_step_as_one_daemon(full_broker, tmp_path):
    now = time.time() // 60 * 60
    lines = Bakery((Fault("slow", "oven", now - 420, now - 180),)).lines(now - 2400, now - 60)
    topic, group = full_broker.create_topic(partitions=6), unique_name()
    alone = DaemonProcess(full_broker.address, topic, tmp_path / "alone")
    replicas = [DaemonProcess(full_broker.address, topic, tmp_path / name, group) for name in "abc"]
    with ExitStack() as running:
        for replica in replicas:
            replica.config = {"http": {"peers": [each.address for each in replicas]}}
        for daemon in (alone, *replicas):
            running.callback(daemon.start(wait=False).kill)
        for daemon in (alone, *replicas):
            daemon.wait_for(lambda daemon=daemon: daemon.status("/readyz") == 200, "it to join")
        alone.wait_for(lambda: [each.partitions() for each in replicas] == [2, 2, 2], "an even split")

        full_broker.produce(topic, ({"value": line, "timestamp": int(at * 1000)} for at, line in lines))
        alone.wait_for(lambda: alone.stored_events() == sum(each.stored_events() for each in replicas) == len(lines))

        [expected] = alone.wait_for(lambda: step_changes(alone, int(now - 600)), "the slow step")
        assert (expected["change"], expected["blame"]["service"]) == ("slower", "oven")
        assert expected["onset"] == pytest.approx(now - 420, abs=15)
        assert all(each.stored_events() == pytest.approx(len(lines) / 3, abs=2) for each in replicas)
        same = ("change", "id", "service", "step_to", "onset", "end", "before_value", "after_value", "blame")
        for replica in replicas:
            [found] = replica.wait_for(lambda replica=replica: step_changes(replica, int(now - 600)), "the slow step")
            assert [found[key] for key in same] == [expected[key] for key in same]
