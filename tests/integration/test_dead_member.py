"""A member dies or stalls, and another takes its partitions."""

from contextlib import ExitStack

from tests.support.brokers import Load, unique_name
from tests.support.daemon import NEW_PROTOCOL, STATIC_MEMBER, DaemonProcess, assert_none_stepped_back, lasting_counters


def test_a_member_killed_while_the_broker_is_frozen_settles_its_counts_when_it_returns(own_kafka, tmp_path):
    """In one partition and two members, the first returns with no partition and must ask what became of its commit."""
    topic, rarely = own_kafka.start().create_topic(partitions=1), {"state": {"checkpoint_interval": "3s"}}
    pairs = [
        [DaemonProcess(own_kafka.address, topic, tmp_path / f"{group}-{n}", group, args, rarely) for n in (1, 2)]
        for group, args in (("classic", ()), ("consumer", NEW_PROTOCOL))
    ]
    with ExitStack() as running:
        with Load(own_kafka, topic, outages=True) as load:
            for first in [running.enter_context(first) for first, _ in pairs]:
                first.wait_for(first.stored_events)
            for first, _ in pairs:  # so that each has counted something that it has not yet stored
                first.wait_for(lambda f=first: not f.pending_events())
            first.wait_for(lambda at=load.produced: load.produced > at + 500)
            with own_kafka.frozen():
                for first, _ in pairs:
                    first.wait_for(first.pending_events, "a checkpoint that is never confirmed")
                shown = [lasting_counters(first.metrics()) for first, _ in pairs]
                for first, _ in pairs:
                    first.kill()
                own_kafka.kill()
            own_kafka.start()
            for heir in [running.enter_context(heir) for _, heir in pairs]:
                heir.wait_for(heir.stored_events)
        for (first, _), before in zip(pairs, shown, strict=True):
            assert_none_stepped_back(before, lasting_counters(first.start().metrics()))
        for first, heir in pairs:
            heir.wait_for(
                lambda h=heir: own_kafka.committed(h.group, topic) == load.produced and not h.pending_events()
            )
            first.wait_for(lambda f=first: not f.pending_events(), "it to settle")
            assert first.stored_events() + heir.stored_events() == load.produced


def test_a_member_that_returns_to_no_partition_shows_what_kafka_had_taken(full_broker, tmp_path):
    patch = """
        import os
        from logsim.state.ledger import Ledger
        confirm = Ledger.confirm
        Ledger.confirm = lambda ledger, offsets, *rest: os._exit(9) if offsets else confirm(ledger, offsets, *rest)
    """
    topic, group = full_broker.create_topic(partitions=1), unique_name()
    full_broker.produce(topic, ["committed but never shown"] * 30)
    first = DaemonProcess(full_broker.address, topic, tmp_path / "first", group, STATIC_MEMBER)
    assert first.patched(patch).start(wait=False).wait_for_exit() == 9
    committed = first.pending_events()
    for heirs, name in enumerate(("second", "third")):  # each must carry on how far the first had come
        full_broker.produce(topic, ["after the death"] * 5)
        with DaemonProcess(full_broker.address, topic, tmp_path / name, group, STATIC_MEMBER) as heir:
            heir.wait_for_events(5 if heirs else 35 - committed)
    first.args = []
    with heir:
        heir.wait_for(heir.partitions)
        with first.patched(""):
            first.wait_for_events(committed)
            assert first.partitions() == 0


def test_a_member_that_stalls_past_its_session_loses_nothing_and_joins_again(full_broker, tmp_path):
    topic, group = full_broker.create_topic(), unique_name()
    with DaemonProcess(full_broker.address, topic, tmp_path / "stalled", group) as stalled:
        with Load(full_broker, topic) as load:
            stalled.wait_for(lambda: stalled.value("logsim_events_total"))
        stalled.wait_for(lambda: full_broker.committed(group, topic) == load.produced, "the commit")
        with stalled.frozen(), DaemonProcess(full_broker.address, topic, tmp_path / "heir", group) as heir:
            heir.wait_for(lambda: heir.partitions() == 4, "all partitions")
            full_broker.produce(topic, ["during the stall"] * 60)
            heir.wait_for_events(60)
            heir.stop()
        stalled.wait_for_log("the group took away")
        full_broker.produce(topic, ["after the stall"] * 5)
        stalled.wait_for_events(load.produced + 5)


def test_a_member_whose_name_another_takes_ends_with_a_message(full_broker, tmp_path):
    topic, group = full_broker.create_topic(), unique_name()
    with DaemonProcess(full_broker.address, topic, tmp_path / "first", group, STATIC_MEMBER) as first:
        first.wait_ready()
        with DaemonProcess(full_broker.address, topic, tmp_path / "second", group, STATIC_MEMBER):
            assert first.wait_for_exit() == 2
    assert "cannot go on with Kafka" in first.log
    assert "group.instance.id" in first.log
    assert "Traceback" not in first.log
