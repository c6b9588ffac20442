"""Kafka deletes records before they are read."""

from confluent_kafka import TopicPartition

from tests.support.brokers import TIMEOUT
from tests.support.daemon import DaemonProcess


def delete_before(broker, topic: str, offset: int) -> None:
    admin = broker.admin()
    (answer,) = admin.delete_records([TopicPartition(topic, 0, offset)]).values()
    answer.result(TIMEOUT)


def test_while_it_is_stopped(full_broker, tmp_path):
    topic = full_broker.create_topic(partitions=1)
    full_broker.produce(topic, ["cache warmed"] * 10)
    with DaemonProcess(full_broker.address, topic, tmp_path) as daemon:
        daemon.wait_for_events(10)
        daemon.stop()
        full_broker.produce(topic, ["cache warmed"] * 90)
        delete_before(full_broker, topic, 75)
        daemon.start().wait_for_events(35)
        assert daemon.value("logsim_lost_records_total") == 65
        assert f"65 records of {topic}[0] were deleted before they were read; resuming at 75" in daemon.log


def test_while_it_runs(full_broker, tmp_path, protocol):
    topic = full_broker.create_topic(partitions=2)
    with DaemonProcess(full_broker.address, topic, tmp_path, args=protocol) as daemon:
        daemon.wait_for(daemon.partitions)
        with daemon.frozen():
            full_broker.produce(topic, ["answers the fetch that is under way"], partition=0)
            full_broker.produce(topic, ["cache warmed"] * 99, partition=0)
            full_broker.produce(topic, ["cache warmed"] * 20, partition=1)
            delete_before(full_broker, topic, 75)
        daemon.wait_for(lambda: full_broker.committed(daemon.group, topic) == 120 and not daemon.pending_events())
        lost = daemon.value("logsim_lost_records_total")
        assert lost in (74, 75)
        assert daemon.value("logsim_events_total") == 120 - lost
