"""From a template to its records in Kafka."""

import json
import subprocess
import sys
from contextlib import closing
from itertools import product

from confluent_kafka import Consumer, TopicPartition

from logsim import InputSettings, MiningSettings
from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka import examples
from logsim.daemon.kafka.examples import GONE, REPLACED, ExampleReader
from logsim.mining.folding.caps import MAX_CODES, MAX_ROUTES
from tests.support.brokers import TIMEOUT, unique_name
from tests.support.daemon import DaemonProcess


def test_each_pointer_gets_its_record_or_a_reason(broker):
    topic, group, missing = broker.create_topic(), unique_name(), unique_name()
    broker.produce(topic, ["Order 1 failed", "Cache warmed", "Order 3 failed", None], partition=0)
    reader = ExampleReader(KafkaSettings(brokers=broker.address, group=group), InputSettings(), MiningSettings())
    pointers = [f"{topic} 0 {offset}" for offset in (2, 0, 1, 3, 4, 99)]
    found = reader.read("Order <NUM> failed", pointers, TIMEOUT)
    told = [example.text or example.problem for example in found]
    assert told == ["Order 3 failed", "Order 1 failed", REPLACED, REPLACED, GONE, GONE]
    with closing(Consumer({"bootstrap.servers": broker.address, "group.id": group})) as consumer:
        assert consumer.committed([TopicPartition(topic, 0)], TIMEOUT)[0].offset < 0
    if broker.full:
        assert reader.read("Order <NUM> failed", [f"{missing} 0 0"], 2)[0].problem == GONE
        assert missing not in broker.admin().list_topics(timeout=TIMEOUT).topics


def test_values_come_from_a_bounded_read_around_the_pointers(broker, monkeypatch):
    topic = broker.create_topic()
    broker.produce(topic, [f"tray {n} baked" for n in range(5000)], partition=0)
    broker.produce(topic, ["tray -1 baked", "cache warmed", None], partition=2)
    reader = ExampleReader(KafkaSettings(brokers=broker.address), InputSettings(), MiningSettings())

    def read(pointer: str):
        return reader.values("tray <NUM> baked", {}, [pointer], lambda *_: True, TIMEOUT)

    whole = read(f"{topic} 0 1234")
    assert (whole.records, whole.events, whole.slots[0].distinct, whole.problem) == (5003, 5001, 5001, None)
    monkeypatch.setattr(examples, "MAX_RECORDS", 803)
    near = read(f"{topic} 0 3000")
    assert (near.records, *map(near.slots[0].quantiles.get, ("min", "p50", "max"))) == (803, -1, 2999, 3399)
    assert read(f"{broker.create_topic()} 0 7").problem.startswith("Kafka no longer has its records")
    if broker.full:
        assert read("missing 0 0").problem == "the topic missing does not exist"


def test_the_commands_work_beside_the_daemon_and_after_it_is_killed(broker, tmp_path):
    topic = broker.create_topic()
    broker.produce(topic, ["ERROR Voucher V-77 refused, password=hunter2"] * 3)
    config = {"http": {"examples": True}, "mining": {"secrets": [r"V-\d+"]}}
    masked = "ERROR Voucher <SECRET> refused, password=<SECRET>"

    def logsim(*arguments):
        shared = ["--state", tmp_path, "--config", tmp_path / "logsim.yaml", "--output", "json"]
        return json.loads(subprocess.check_output([sys.executable, "-m", "logsim", *arguments, *shared]))

    def check_commands():
        (listed,) = logsim("templates")["templates"]
        assert (listed["count"], listed["new"]) == (3, False)
        shown = logsim("show", listed["id"][:4], "--values", "--brokers", broker.address)
        assert shown["examples"][0]["text"] == masked
        assert [slot["values"] for slot in shown["values"]["slots"]] == [[{"value": "<SECRET>", "count": 3}]] * 2

    with DaemonProcess(broker.address, topic, tmp_path, config=config) as daemon:
        daemon.wait_for_events(3)
        check_commands()
        (template_id,) = daemon.templates().values()
        assert json.loads(daemon.get(f"/api/templates/{template_id}/examples"))["examples"][0]["text"] == masked
        command = [sys.executable, "-m", "logsim", "show", template_id, "--values", "--url", daemon.url]
        assert b"3 of its events, among 3 records read" in subprocess.check_output(command)
        assert json.loads(daemon.get(f"/api/templates/{template_id}/values?level=info"))["events"] == 0
        daemon.kill()
        check_commands()


def test_values_past_a_cap_leave_out_the_events_that_have_templates_of_their_own(broker, tmp_path):
    jobs = [f"job exited with code {code}" for code in range(1, MAX_CODES + 4)]
    routes = [
        f"GET /{a}{b}shop 404"
        for a in ("red", "blue", "tall")
        for b in map("".join, product("bdgklmnpr", "aeiou", "ns"))
    ]
    broker.produce(topic := broker.create_topic(partitions=1), jobs * 2 + routes)
    with DaemonProcess(broker.address, topic, tmp_path, config={"http": {"examples": True}}) as daemon:
        daemon.wait_for(lambda: daemon.stored_events() == 2 * len(jobs) + len(routes), "every event")
        ids = daemon.templates()
        for text, events in (("job exited with code <CODE>", 6), ("GET <PATH> 404", len(routes) - MAX_ROUTES)):
            assert json.loads(daemon.get(f"/api/templates/{ids[text]}/values"))["events"] == events
            command = [sys.executable, "-m", "logsim", "show", ids[text], "--values", "-o", "json"]
            printed = subprocess.check_output([*command, "--state", tmp_path, "--brokers", broker.address])
            assert json.loads(printed)["values"]["events"] == events
