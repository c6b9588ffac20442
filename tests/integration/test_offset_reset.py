import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from tests.support.brokers import TIMEOUT, unique_name
from tests.support.daemon import DaemonProcess


def test_an_operators_reset_is_honoured_once_and_a_deleted_group_changes_nothing(full_broker, tmp_path):
    topic, admin = full_broker.create_topic(partitions=1), full_broker.admin()
    full_broker.produce(topic, ["cache warmed"] * 100)
    with DaemonProcess(full_broker.address, topic, tmp_path) as daemon:

        def reset_to(offset: int) -> None:
            request = ConsumerGroupTopicPartitions(daemon.group, [TopicPartition(topic, 0, offset)])
            assert (
                not admin.alter_consumer_group_offsets([request])[daemon.group]
                .result(TIMEOUT)
                .topic_partitions[0]
                .error
            )

        daemon.wait_for_events(100)
        daemon.stop()
        reset_to(70)
        daemon.start().wait_for_events(130)
        assert "has moved from 100 to 70" in daemon.log

        daemon.stop()
        full_broker.produce(topic, ["cache warmed"] * 50)
        reset_to(145)
        daemon.start().wait_for_events(135)

        daemon.stop()
        full_broker.produce(topic, ["cache warmed"] * 3)
        admin.delete_consumer_groups([daemon.group])[daemon.group].result(TIMEOUT)
        daemon.start().wait_for_events(138)


@pytest.fixture
def forgotten(full_broker, tmp_path):
    """Two stopped replicas that have read up to 100 and then 160 of 165 records, in a group that is gone."""
    topic, group = full_broker.create_topic(partitions=1), unique_name()
    behind, ahead = (DaemonProcess(full_broker.address, topic, tmp_path / name, group) for name in "ab")
    for daemon, records in ((behind, 100), (ahead, 60)):
        full_broker.produce(topic, ["cache warmed"] * records)
        with daemon:
            daemon.wait_for_events(records)
            daemon.stop()
    full_broker.produce(topic, ["cache warmed"] * 5)
    admin = full_broker.admin()
    admin.delete_consumer_groups([group])[group].result(TIMEOUT)
    return behind, ahead


def test_replicas_whose_group_is_gone_go_on_from_the_furthest(forgotten):
    behind, ahead = forgotten
    behind.config = {"http": {"peers": [behind.address, ahead.address]}}
    ahead.group = unique_name()  # so that it answers, and the partition goes to the one that is behind
    ahead.topics = ["^nothing$"]
    with behind:
        behind.wait_for_log("waiting for all of http.peers")
        with ahead:
            behind.wait_for_events(105)


def test_a_replica_waits_for_its_peers_also_in_a_partition_that_it_never_read(forgotten, full_broker, tmp_path):
    _, ahead = forgotten
    own_topic = full_broker.create_topic(partitions=1)
    full_broker.produce(own_topic, ["cache warmed"] * 7)
    with DaemonProcess(full_broker.address, own_topic, tmp_path / "c", ahead.group) as stranger:
        stranger.wait_for_events(7)
        stranger.stop()
    stranger.topics, stranger.config = ahead.topics, {"http": {"peers": [stranger.address, ahead.address]}}
    ahead.group, ahead.topics = unique_name(), ["^nothing$"]
    with stranger:
        stranger.wait_for_log("waiting for all of http.peers")
        with ahead:
            stranger.wait_for_events(12)


def test_records_that_a_replica_repeats_for_lack_of_peers_are_counted_once_as_such(forgotten):
    behind, ahead = forgotten
    with behind:
        behind.wait_for_events(165)
        with ahead:
            ahead.wait_for(lambda: ahead.value("logsim_recounted_records_total"))
            assert "60 records" in ahead.log
            behind.stop()
            ahead.wait_for(ahead.partitions)
            ahead.wait_for_checkpoints(2)
            assert (ahead.value("logsim_recounted_records_total"), ahead.value("logsim_events_total")) == (60, 60)
