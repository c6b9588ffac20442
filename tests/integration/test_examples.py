"""From a template to its records in Kafka."""

import json
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime

from confluent_kafka import Consumer, TopicPartition

from logsim import InputSettings, MiningSettings
from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka.log_reader import GONE, REPLACED, KafkaLogReader
from logsim.query.examples import Pointer
from logsim.state.database import writing
from logsim.state.source import TemplateRow
from tests.support.brokers import TIMEOUT, unique_name
from tests.support.daemon import DaemonProcess


def test_each_pointer_gets_its_record_or_a_reason(broker):
    topic, group, missing = broker.create_topic(), unique_name(), unique_name()
    broker.produce(topic, ["Order 1 failed", "Cache warmed", "Order 3 failed", None], partition=0)
    reader = KafkaLogReader(KafkaSettings(brokers=broker.address, group=group), InputSettings(), MiningSettings())
    pointers = [Pointer(topic, 0, offset) for offset in (2, 0, 1, 3, 4, 99)]
    found = reader.examples_at(template := TemplateRow(text="Order <NUM> failed"), pointers)
    told = [example.text or example.problem for example in found]
    assert told == ["Order 3 failed", "Order 1 failed", REPLACED, REPLACED, GONE, GONE]
    with closing(Consumer({"bootstrap.servers": broker.address, "group.id": group})) as consumer:
        assert consumer.committed([TopicPartition(topic, 0)], TIMEOUT)[0].offset < 0
    if broker.full:
        assert reader.examples_at(template, [Pointer(missing, 0, 0)])[0].problem == GONE
        assert missing not in broker.admin().list_topics(timeout=TIMEOUT).topics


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
        assert [slot["values"] for slot in shown["values"]["slots"]] == [[], []]

    with DaemonProcess(broker.address, topic, tmp_path, config=config) as daemon:
        daemon.wait_for_events(3)
        check_commands()
        (template_id,) = daemon.templates().values()
        assert json.loads(daemon.get(f"/api/templates/{template_id}/examples"))["examples"][0]["text"] == masked
        command = [sys.executable, "-m", "logsim", "show", template_id, "--values", "--url", daemon.url]
        assert b"3 of its events from" in subprocess.check_output(command)
        assert json.loads(daemon.get(f"/api/templates/{template_id}/values?level=info"))["events"] == 0
        daemon.kill()
        check_commands()


def test_examples_and_values_come_from_the_range(broker, tmp_path):
    now, topic = time.time(), broker.create_topic(partitions=1)
    for hours, took in ((5, 20), (3, 900), (0, 50)):
        stamp = datetime.fromtimestamp(now - 3600 * hours, UTC).isoformat()
        broker.produce(topic, [f"{stamp} INFO baked in {took} ms"] * 5)
    with DaemonProcess(broker.address, topic, tmp_path, config={"http": {"examples": True}}) as daemon:
        daemon.wait_for(lambda: daemon.stored_events() == 15, "every event")
        command = [sys.executable, "-m", "logsim", "show", *daemon.templates().values(), "--values", "-o", "json"]
        for source in (["--url", daemon.url], ["--state", tmp_path, "--brokers", broker.address]):
            shown = json.loads(subprocess.check_output([*command, *source, "--since", "4h", "--until", "2h"]))
            assert [example["message"] for example in shown["examples"]] == ["baked in 900 ms"] * 3
            assert (shown["count"], shown["values"]["slots"][0]["values"]) == (5, [{"value": "900 ms", "count": 5}])
        daemon.stop()
    with writing(tmp_path) as connection, connection:  # as in a state of the last release
        connection.execute("DELETE FROM sample")
    for times, took in ((["--since", "4h", "--until", "2h"], 900), (["--until", "4h"], 20), ([], 50)):
        shown = json.loads(subprocess.check_output([*command, *source, *times]))
        assert [example["message"] for example in shown["examples"]] == [f"baked in {took} ms"] * 3
