"""Replicas that share templates through a compacted topic."""

import json
import time
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import ConfigResource

from logsim.kernel.mining import template_id
from tests.support.brokers import TIMEOUT, unique_name
from tests.support.daemon import NEW_PROTOCOL, NO_HOLD, DaemonProcess
from tests.support.state import NAMES
from tests.support.templates import each, sentences

WIDE = "the nightly sweep went through <*> and found nothing to mend"
COMPACTED = {"cleanup.policy": "compact"}


def replica(broker, topic: str, shared: str, folder, args=(), config=NO_HOLD) -> DaemonProcess:
    return DaemonProcess(broker.address, topic, folder, args=["--sharing-topic", shared, *args], config=config)


def publish(broker, shared: str, records: dict[str, str]) -> None:
    producer = Producer({"bootstrap.servers": broker.address})
    for key, value in records.items():
        producer.produce(shared, value, key)
    assert producer.flush(TIMEOUT) == 0


def record_of(text: str, seen: float) -> dict[str, str]:
    return {template_id(text): json.dumps({"text": text, "first_seen": seen, "last_seen": seen})}


def texts_in(broker, shared: str) -> set[str]:
    """What compaction would leave."""
    latest = {}
    settings = {"bootstrap.servers": broker.address, "group.id": unique_name(), "enable.partition.eof": True}
    with closing(Consumer(settings | {"enable.auto.commit": False, "fetch.wait.max.ms": 10})) as consumer:
        consumer.assign([TopicPartition(shared, 0, OFFSET_BEGINNING)])
        while not (message := consumer.poll(TIMEOUT)).error():
            latest[message.key()] = message.value()
    return {json.loads(value)["text"] for value in latest.values() if value}


def test_the_texts_that_free_text_supersedes_leave_the_topic(full_broker, tmp_path):
    shared, topic = unique_name(), full_broker.create_topic(partitions=1)
    lines = each("passed on to the hall @", sentences(30))
    full_broker.produce(topic, lines[:10])
    with replica(full_broker, topic, shared, tmp_path) as daemon:
        daemon.wait_for_events(10)
        daemon.wait_for(lambda: texts_in(full_broker, shared) == set(lines[:10]), "the narrow templates")
        full_broker.produce(topic, lines[10:])
        daemon.wait_for(lambda: texts_in(full_broker, shared) == {"passed on to the hall <TEXT>"}, "one template")


def test_replicas_converge_on_the_same_ids_and_a_new_one_starts_warm(full_broker, tmp_path):
    shared, lines = unique_name(), [WIDE.replace("<*>", name) for name in NAMES]
    few, many, late = (full_broker.create_topic(partitions=1) for _ in range(3))
    full_broker.produce(few, lines[:1])
    with replica(full_broker, few, shared, tmp_path / "a") as a:
        a.wait_for_events(1)
        first_seen = a.value("logsim_template_first_seen_timestamp_seconds", template_id=template_id(lines[0]))
        full_broker.produce(many, reversed(lines[1:]))
        with replica(
            full_broker, many, shared, tmp_path / "b", NEW_PROTOCOL if full_broker.has_new_protocol else ()
        ) as b:
            b.wait_for_events(len(lines) - 1)
            live = "SELECT id, first_seen FROM templates WHERE successor IS NULL"
            a.wait_for(lambda: a.stored(live) == b.stored(live) == [(template_id(WIDE), first_seen)], "one template")

    full_broker.produce(late, [WIDE.replace("<*>", "moss")])
    with replica(full_broker, late, shared, tmp_path / "c") as c:
        c.wait_for_events(1)
        assert list(c.templates()) == [WIDE]
        assert c.value("logsim_template_first_seen_timestamp_seconds") == first_seen

    admin = full_broker.admin()
    (answer,) = admin.describe_configs([ConfigResource("topic", shared)]).values()
    assert answer.result(TIMEOUT)["cleanup.policy"].value == "compact"


def test_bad_records_are_skipped_and_counted(full_broker, tmp_path):
    shared = full_broker.create_topic(1, COMPACTED)
    (sound,) = record_of("under the wrong key", time.time()).values()
    bad = {"junk": "\x00{", "list": "[1]", "wrong key": sound, **record_of("from before 1970", -1)}
    publish(full_broker, shared, bad | record_of("cache warmed", time.time()))
    with replica(full_broker, full_broker.create_topic(), shared, tmp_path) as daemon:
        daemon.wait_for(daemon.partitions)
        assert daemon.value("logsim_skipped_total", reason="bad_shared_template") == len(bad)
        assert daemon.stored("SELECT text FROM templates") == [("cache warmed",)]


def test_idle_templates_are_withdrawn_whoever_published_them(full_broker, tmp_path):
    shared, topic = full_broker.create_topic(1, COMPACTED), full_broker.create_topic()
    publish(full_broker, shared, record_of("left by a replica that is long gone", time.time() - 86400))
    full_broker.produce(topic, ["cache warmed"])
    with replica(full_broker, topic, shared, tmp_path) as daemon:
        daemon.wait_for(lambda: len(texts_in(full_broker, shared)) == 2, "both templates in the topic")
        daemon.stop()
        daemon.config = {"mining": {"idle_time": "1h"}}
        daemon.start().wait_for(lambda: texts_in(full_broker, shared) == {"cache warmed"}, "the old one to go")
        daemon.stop()
        daemon.config = {"mining": {"idle_time": "1s"}}
        daemon.start().wait_for(lambda: not texts_in(full_broker, shared), "its own to go")


def test_an_evicted_template_is_withdrawn(full_broker, tmp_path):
    shared, topic = full_broker.create_topic(1, COMPACTED), full_broker.create_topic()
    with replica(full_broker, topic, shared, tmp_path, config={"mining": {"capacity": 1}}) as daemon:
        full_broker.produce(topic, ["cache warmed"])
        daemon.wait_for(lambda: texts_in(full_broker, shared) == {"cache warmed"}, "the first template")
        # If it read its own record only after the eviction, it would adopt it again in place of the second.
        publish(full_broker, shared, {"marker": json.dumps({"text": "marker"})})
        daemon.wait_for(lambda: daemon.value("logsim_skipped_total", reason="bad_shared_template"), "it to read on")
        full_broker.produce(topic, ["the ledger is locked"])
        daemon.wait_for(lambda: texts_in(full_broker, shared) == {"marker", "the ledger is locked"}, "the second alone")


def test_a_regex_that_matches_the_sharing_topic_counts_none_of_it(full_broker, tmp_path):
    stem = unique_name()
    topic, shared = full_broker.create_topic(name=f"{stem}.logs"), f"{stem}.templates"
    full_broker.produce(topic, ["cache warmed"] * 5)
    with replica(full_broker, f"^{stem}", shared, tmp_path) as daemon:
        daemon.wait_for_events(5)
        daemon.wait_for(lambda: texts_in(full_broker, shared))
        daemon.wait_for_checkpoints(2)
        assert (daemon.value("logsim_records_total"), daemon.partitions()) == (5, 4)


def test_a_deleted_sharing_topic_is_made_and_filled_again(full_broker, tmp_path):
    shared, topic = full_broker.create_topic(1, COMPACTED), full_broker.create_topic()
    full_broker.produce(topic, ["cache warmed"])
    with replica(full_broker, topic, shared, tmp_path) as daemon:
        daemon.wait_for(lambda: texts_in(full_broker, shared))
        admin = full_broker.admin()
        admin.delete_topics([shared])[shared].result(TIMEOUT)
        daemon.wait_for_log("created the sharing topic")
        daemon.wait_for(lambda: texts_in(full_broker, shared) == {"cache warmed"}, "the template to be back")
