"""The morning after: six hours wait in the topic, and `logsim changes` tells what happened at 03:10."""

import json
import time
from datetime import UTC, datetime

from click.testing import CliRunner
from confluent_kafka import Producer

from logsim.cli.main import main
from tests.support.brokers import TIMEOUT
from tests.support.daemon import DaemonProcess
from tests.support.morning import LENGTH, PANIC, STORY, morning

HOUR = 3600


def produce(broker, topic, records):
    """Takes each record's partition, timestamp and value."""
    producer = Producer({"bootstrap.servers": broker.address, "log_level": 0, "max.in.flight": 1})
    for partition, moment, value in records:
        producer.produce(topic, value, partition=partition, timestamp=int(moment * 1000))
    assert not producer.flush(TIMEOUT)


def answer(daemon, *arguments):
    result = CliRunner().invoke(main, [*arguments, "--state", str(daemon.folder), "-o", "json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_a_backlog_tells_the_story_of_its_incident(broker, tmp_path):
    topic, midnight = broker.create_topic(), time.time() // HOUR * HOUR - LENGTH - HOUR
    # Each service has one partition, so those of the quiet ones are read to their ends long before the others.
    partitions = {"gateway": 0, "checkout": 1, "orders-db": 2}
    records = [
        (partitions.get(json.loads(record)["kubernetes"]["container_name"], 3), moment, record)
        for moment, record in morning(midnight)
    ]
    produce(broker, topic, records)
    with DaemonProcess(broker.address, topic, tmp_path) as daemon:
        daemon.wait_for_events(len(records))

        def changes(hour):
            since, until = (datetime.fromtimestamp(midnight + at * HOUR, UTC).isoformat() for at in (hour, hour + 1))
            return answer(daemon, "changes", "--since", since, "--until", until, "--sort", "onset")["changes"]

        failures = [change for change in changes(3) if change["level"] in ("error", "fatal")]
        assert len(failures) == len(STORY)
        for change, (service, words, onset) in zip(failures, STORY, strict=True):
            assert (change["change"], change["service"], words in change["template"]) == ("new", service, True)
            assert abs(change["onset"] - midnight - onset) < 60
        assert {"key": "pod", "value": "checkout-7d9f", "share": 1} in failures[1]["confined"]
        assert changes(2) == changes(5) == []
        (panic,) = answer(daemon, "templates", "--level", "fatal")["templates"]
        assert panic["first_seen"] == panic["last_seen"] == midnight + PANIC
        assert daemon.value("logsim_template_first_seen_timestamp_seconds", template_id=panic["id"]) == midnight + PANIC


def test_a_new_group_starts_at_a_time_and_lines_take_their_records_times(full_broker, tmp_path):
    broker = full_broker  # the embedded one finds no offset by time
    topic, now = broker.create_topic(), int(time.time())
    ages = [(partition, hours) for partition in (0, 1) for hours in (5, 3, 1.5, 1)] + [(2, 4)]
    produce(broker, topic, [(partition, now - hours * HOUR, "order 7 shipped") for partition, hours in ages])
    with DaemonProcess(broker.address, topic, tmp_path, args=["--start", "2h"]) as daemon:
        daemon.wait_for_events(4)
        (shipped,) = answer(daemon, "templates")["templates"]
        assert (shipped["first_seen"], shipped["last_seen"]) == (now - 1.5 * HOUR, now - HOUR)
        daemon.stop()
        produce(broker, topic, [(2, now - 6 * HOUR, "order 8 shipped")])
        daemon.start().wait_for_events(5)  # the group is no longer new
