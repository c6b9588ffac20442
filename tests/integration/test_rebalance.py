"""Instances join and leave in good order."""

import signal
import time
from contextlib import ExitStack

import pytest

from tests.support.brokers import TIMEOUT, Load, unique_name
from tests.support.daemon import DaemonProcess


@pytest.mark.parametrize("protocol", ["classic", "consumer", "eager"], indirect=True)
def test_three_instances_join_and_leave_under_load_with_an_exact_sum(full_broker, tmp_path, protocol):
    topic, group = full_broker.create_topic(partitions=6), unique_name()
    a, b, c = (DaemonProcess(full_broker.address, topic, tmp_path / n, group, protocol) for n in "abc")

    def wait_for_balance(*daemons: DaemonProcess) -> None:
        for daemon in daemons:
            daemon.wait_for(lambda d=daemon: d.partitions() == 6 // len(daemons), "its share")
            before = daemon.value("logsim_events_total")
            daemon.wait_for(lambda d=daemon, before=before: d.value("logsim_events_total") > before, "more events")

    with ExitStack() as running:
        with Load(full_broker, topic, per_second=5000) as load:
            wait_for_balance(running.enter_context(a))
            wait_for_balance(a, running.enter_context(b), running.enter_context(c))
            assert a.stop() == 0
            wait_for_balance(b, c)
            # Two leave at once while a third joins, so that their last commits meet a rebalance.
            a.start()
            for daemon in (b, c):
                daemon.process.send_signal(signal.SIGTERM)
            assert (b.wait_for_exit(), c.wait_for_exit()) == (0, 0)
            wait_for_balance(a)
        a.wait_for(lambda: full_broker.committed(group, topic) == load.produced, "the commit")
        assert a.stop() == 0
    assert sum(daemon.stored_events() for daemon in (a, b, c)) == load.produced, "\n".join((a.log, b.log, c.log))
    assert not any(daemon.stored("SELECT * FROM counters WHERE name = 'recounted'") for daemon in (a, b, c))


def test_a_stop_waits_out_a_long_rebalance_for_its_last_commit(full_broker, tmp_path):
    topic, group, admin = full_broker.create_topic(), unique_name(), full_broker.admin()
    patient = {"kafka": {"properties": {"session.timeout.ms": "60000"}}}
    slow, leaving, joining = (
        DaemonProcess(full_broker.address, topic, tmp_path / name, group, config=patient) for name in "abc"
    )

    def members() -> int:
        return len(admin.describe_consumer_groups([group])[group].result(TIMEOUT).members)

    with ExitStack() as running:
        with Load(full_broker, topic) as load:
            for daemon in (running.enter_context(slow), running.enter_context(leaving)):
                daemon.wait_for(lambda d=daemon: d.partitions() == 2, "its share")
            with slow.frozen():
                running.enter_context(joining).wait_for(lambda: members() == 3, "the rebalance to begin")
                time.sleep(2)
                leaving.process.send_signal(signal.SIGTERM)
                time.sleep(16)  # longer than a stop waits for a broker that is away
            assert leaving.wait_for_exit() == 0
        slow.wait_for(lambda: full_broker.committed(group, topic) == load.produced, "the commit")
        slow.wait_for(lambda: not (slow.pending_events() or joining.pending_events()), "the confirmations")
    assert sum(daemon.stored_events() for daemon in (slow, leaving, joining)) == load.produced


def test_an_instance_with_no_partition_is_ready(full_broker, tmp_path, protocol):
    topic, group = full_broker.create_topic(partitions=1), unique_name()
    with DaemonProcess(full_broker.address, topic, tmp_path / "busy", group, protocol) as busy:
        busy.wait_for(busy.partitions)
        with DaemonProcess(full_broker.address, topic, tmp_path / "spare", group, protocol) as spare:
            spare.wait_ready()
            assert spare.partitions() == 0
