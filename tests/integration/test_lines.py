"""From a template, a service or a request to its lines in Kafka."""

import json
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from confluent_kafka import Consumer, TopicPartition

from tests.support.brokers import TIMEOUT
from tests.support.daemon import DaemonProcess

WITH_EXAMPLES = {"http": {"examples": True}}
START = (time.time() - 3 * 3600) // 60 * 60
TRACE = "java.io.IOException: tray jammed\n\tat bakery.Oven.open(Oven.java:7)\n\tat bakery.Main.run(Main.java:3)"


def iso(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def record(second, service, message, level="info", late=0, **fields):
    """`late` is how long after the event its record is stamped."""
    value = json.dumps({"time": iso(second), "service": service, "level": level, "msg": message} | fields)
    return {"value": value, "timestamp": int(1000 * (START + second + late))}


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "logsim", *map(str, arguments)], capture_output=True, text=True)


def lines(*arguments):
    done = run("lines", *arguments, "--output", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def messages(found):
    return [line["message"] for line in found["lines"]]


def id_of(daemon, words):
    (template,) = json.loads(daemon.get(f"/api/templates?search={words}"))["templates"]
    return template["id"]


@pytest.fixture(scope="module")
def bakery(broker, tmp_path_factory):
    """Ten minutes in two topics. Order N passes the till in second 2N, and the oven in the next."""
    topics = [broker.create_topic(), broker.create_topic()]
    for topic, service, step, second in zip(topics, ("till", "oven"), ("taken", "baked"), (0, 1), strict=True):
        orders = range(300)
        broker.produce(
            topic, [record(2 * n + second, service, f"Order {n} {step}", trace_id=f"ab12-{n}") for n in orders]
        )
    broker.produce(topics[1], [record(21.5, "oven", "Door stuck, password=hunter2", "error", stack_trace=TRACE)])
    with DaemonProcess(broker.address, topics, tmp_path_factory.mktemp("bakery"), config=WITH_EXAMPLES) as daemon:
        daemon.wait_for(lambda: daemon.stored_events() == 601, "every event")
        yield daemon


@pytest.fixture(params=["url", "state"])
def source(request, bakery, broker):
    return ["--url", bakery.url] if request.param == "url" else ["--state", bakery.folder, "--brokers", broker.address]


def test_a_templates_lines_in_a_range_that_is_not_whole_minutes(bakery, source):
    template = id_of(bakery, "taken")
    found = lines(template[:6], "--since", iso(50), "--until", iso(130), *source)
    assert messages(found) == [f"Order {n} taken" for n in range(25, 65)]
    assert (found["complete"], found["notices"]) == (True, [])
    first = found["lines"][0]
    assert (first["time"], first["service"], first["level"]) == (START + 50, "till", "info")
    assert (first["template_id"], first["request"]) == (template, "ab12-25")


def test_a_request_across_topics_with_no_time_given(source):
    found = lines("--request", "AB12-7", *source)
    assert (messages(found), found["complete"]) == (["Order 7 taken", "Order 7 baked"], True)


def test_the_limit_leaves_the_first_lines_after_a_start_and_else_the_last(bakery):
    first = lines("--service", "oven", "--level", "info", "--since", iso(100), "--limit", 2, "--url", bakery.url)
    last = lines("--limit", 2, "--url", bakery.url)
    assert (messages(first), messages(last)) == (
        ["Order 50 baked", "Order 51 baked"],
        ["Order 299 taken", "Order 299 baked"],
    )
    assert not (first["complete"] or last["complete"])
    assert "only the first 2 lines" in first["notices"][0] and "only the last 2 lines" in last["notices"][0]
    assert lines("--request", "ab12-7", "--limit", 2, "--url", bakery.url)["complete"]


def test_a_trace_is_printed_as_lines_and_a_secret_is_masked(bakery):
    printed = run("lines", "--level", "error", "--url", bakery.url).stdout.splitlines()
    assert "Door stuck, password=<SECRET>" in printed[0]
    assert printed[1:] == [f"    {line}" for line in TRACE.splitlines()]


def test_a_secret_cannot_be_guessed_as_a_request(bakery):
    assert lines("--request", "hunter2", "--url", bakery.url)["lines"] == []


def test_it_commits_nothing(bakery, broker):
    found = lines("--state", bakery.folder, "--brokers", broker.address, "--group", group := f"{bakery.group}-reader")
    assert len(found["lines"]) == 500
    with closing(Consumer({"bootstrap.servers": broker.address, "group.id": group})) as consumer:
        assert consumer.committed([TopicPartition(bakery.topics[0], 0)], TIMEOUT)[0].offset < 0
