import json
import time

from confluent_kafka import Producer

from tests.support.brokers import TIMEOUT
from tests.support.daemon import DaemonProcess


def test_markers_and_aborted_records_are_neither_events_nor_lag(full_broker, tmp_path):
    topic = full_broker.create_topic(partitions=1)
    producer = Producer({"bootstrap.servers": full_broker.address, "transactional.id": topic, "log_level": 0})
    producer.init_transactions(TIMEOUT)
    for line, end in (("order placed", producer.commit_transaction), ("order undone", producer.abort_transaction)):
        producer.begin_transaction()
        for _ in range(10):
            producer.produce(topic, line)
        producer.flush()
        end(TIMEOUT)
    with DaemonProcess(full_broker.address, topic, tmp_path) as daemon:
        daemon.wait_for(lambda: full_broker.committed(daemon.group, topic) == 22, "a commit past both markers")
        daemon.wait_for(lambda: daemon.value("logsim_baseline_timestamp_seconds"), "it to have caught up")
        assert (daemon.value("logsim_events_total"), daemon.value("logsim_consumer_lag_records")) == (10, 0)


def test_an_open_transaction_does_not_hold_back_the_news_from_other_topics(full_broker, tmp_path):
    held, free = full_broker.create_topic(partitions=1), full_broker.create_topic(partitions=1)
    producer = Producer(
        {
            "bootstrap.servers": full_broker.address,
            "transactional.id": held,
            "log_level": 0,
            "transaction.timeout.ms": 600_000,
        }
    )
    producer.init_transactions(TIMEOUT)
    producer.begin_transaction()
    producer.produce(held, "order placed")
    producer.flush()
    now = int(time.time())
    past = range(now - 3600, now, 10)
    full_broker.produce(free, [{"value": "INFO cache warmed", "timestamp": 1000 * second} for second in past])
    with DaemonProcess(full_broker.address, [held, free], tmp_path) as daemon:
        daemon.wait_for(lambda: daemon.value("logsim_partition_stalled", topic=held), "the partition to be named")
        full_broker.produce(free, [{"value": "FATAL cache lost", "timestamp": 1000 * (now - 5 * 3600)}])
        daemon.wait_for(lambda: daemon.value("logsim_new_problem_rate", level="fatal"), "the new failure")
        notices = json.loads(daemon.get("/api/changes"))["notices"]
        assert [notice["kind"] for notice in notices] == ["stalled", "clock"]
        assert f"{held}[0]" in notices[0]["text"]
