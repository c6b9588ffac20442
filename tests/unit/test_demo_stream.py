import json
import re
import signal
import subprocess
import sys
from textwrap import dedent

from confluent_kafka import Consumer, TopicPartition

from logsim.cli.demo import demo_config
from logsim.demo.broker import EmbeddedBroker
from logsim.demo.past import LENGTH, past, produce_past
from logsim.demo.shop import NEW_ERROR, USUAL
from logsim.demo.stream import ERROR_BEGINS, RATE, SURGE_BEGINS, SURGE_FACTOR, DemoStream
from logsim.detection.detector import find_changes
from logsim.detection.importance import by_onset
from logsim.detection.window import Window
from logsim.state.database import querying, writing
from logsim.state.stored import StoredSource
from tests.support.books import Books
from tests.support.state import listed, opened
from tests.support.waiting import wait_until

NOON = 1_772_625_600.25  # 2026-03-04T12:00:00.250Z
ERROR = b"column discount_code does not exist"
WARNING = b"Connection pool exhausted"


def count(records: list[bytes], text: bytes) -> int:
    return sum(text in record for record in records)


def first(text: str) -> str:
    return next(record.decode() for record in DemoStream().records(0, NOON, 3000) if text.encode() in record)


def test_the_seed_decides_the_records():
    records = DemoStream(1).records(0, NOON, 200)
    assert 200 <= len(records) <= 202
    assert records == DemoStream(1).records(0, NOON, 200)
    assert records != DemoStream(2).records(0, NOON, 200)


def test_every_usual_kind_comes_with_its_values_filled_in():
    calm = b"\n".join(DemoStream().records(0, NOON, 3000)).decode()
    for kind in USUAL:
        assert max(re.split(r'\{\w+\}|"', kind.text), key=len) in calm
    assert not re.search(r"\{\w+\}", calm)


def test_the_past_holds_an_incident_and_a_canary_and_then_the_error_is_new_and_the_warning_surges(tmp_path):
    def story():
        with querying(tmp_path) as connection:
            history = StoredSource(connection)
            changes = find_changes(history, Window.within(history.coverage()))
        return [(change.change, change.service, round((change.onset - NOON) / 60)) for change in by_onset(changes)]

    incident = [("new", "postgres", -30), ("new", "payments", -29), ("new", "gateway", -27), ("up", "checkout", -15)]
    with writing(tmp_path) as connection:
        books, stream = Books(connection, NOON), DemoStream()
        times, records = zip(*((second, record) for second, records in past(NOON) for record in records), strict=True)
        books.count(records, NOON, times=times)
        books.checkpoint(NOON)
        assert story() == incident
        for second in range(30):
            books.count(stream.records(second, NOON + second, int(RATE * stream.volume(second))), NOON + second)
            books.checkpoint(NOON + second)
        assert story()[:4] == incident
        assert sorted(story()[4:]) == [("new", "checkout", 0), ("up", "inventory", 0)]
    with opened(tmp_path, NOON + 30) as reader:
        found = listed(reader())
    assert {service for each in found if each.new for service in each.services} == {
        "postgres",
        "payments",
        "gateway",
        "checkout",
    }
    assert sorted(each.template[:15] for each in found if each.surge) == ["Connection pool", "Coupon rejected"]


def test_the_embedded_broker_keeps_all_of_the_past():
    with EmbeddedBroker() as broker:
        produced = produce_past(broker.address, "logs", NOON)
        consumer = Consumer({"bootstrap.servers": broker.address, "group.id": "test", "log_level": 0})
        spans = [consumer.get_watermark_offsets(TopicPartition("logs", n), 30) for n in range(broker.PARTITIONS)]
        consumer.close()
    assert {start for start, _ in spans} == {0}
    assert sum(end for _, end in spans) == produced > LENGTH * RATE


def test_a_request_carries_one_id_and_one_order_through_its_services():
    order, request = re.search(r'Order (\d+) placed.*trace_id\\":\\"(\w+)', first("placed with")).groups()
    reserved, authorized, _ = (r.decode() for r in DemoStream().records(0, NOON, 3000) if request.encode() in r)
    assert "service=inventory" in reserved and f"order {order}" in reserved and "Authorized payment" in authorized


def test_the_error_begins_on_time():
    assert ERROR.decode() in NEW_ERROR.text
    assert count(DemoStream().records(ERROR_BEGINS - 0.01, NOON, 3000), ERROR) == 0
    assert count(DemoStream().records(ERROR_BEGINS, NOON, 3000), ERROR) > 10


def test_the_surge_multiplies_one_warning_and_leaves_the_rest_alone():
    stream = DemoStream()
    calm, surge = (stream.records(at, NOON, int(10_000 * stream.volume(at))) for at in (0, SURGE_BEGINS))
    assert count(surge, WARNING) > SURGE_FACTOR / 2 * count(calm, WARNING) > 0
    assert 0.85 < count(surge, b"/api/products/") / count(calm, b"/api/products/") < 1.15


def test_the_error_and_the_surge_can_be_put_off():
    records = DemoStream(error_begins=600, surge_begins=900).records(599, NOON, 3000)
    assert records == DemoStream().records(0, NOON, 3000)


def test_application_json_sits_inside_a_kubernetes_envelope():
    envelope = json.loads(first("Coupon rejected"))
    fields = json.loads(envelope["log"])
    assert envelope["kubernetes"]["container_name"] == "checkout"
    assert (fields["level"], fields["ts"]) == ("warn", "2026-03-04T12:00:00.260Z")


def test_a_stack_trace_stays_in_its_filebeat_record():
    envelope = json.loads(first("SocketTimeoutException"))
    line, exception, frame, *_ = envelope["message"].split("\n")
    assert envelope["service"] == {"name": "payments"}
    assert re.match(r"2026-03-04 12:00:00\.260 \[\S+\] ERROR \S+ - Could not capture", line)
    assert exception.startswith("java.net.")
    assert frame.startswith("\tat ")


def test_the_text_formats():
    assert first("Cache hit").startswith('ts=2026-03-04T12:00:00.270Z level=debug service=inventory msg="Cache hit')
    assert first("Failed password").startswith("<36>Mar  4 12:00:00 bastion-1 sshd[")
    assert ' - - [04/Mar/2026:12:00:00 +0000] "GET /static/' in json.loads(first("/static/"))["log"]
    assert json.loads(first("发货失败"))["log"].startswith("2026-03-04 12:00:00.260 [ERROR] 订单 ")


def test_the_feed_fills_every_partition_and_says_how_much_it_wrote():
    with EmbeddedBroker() as broker:
        consumer = Consumer({"bootstrap.servers": broker.address, "group.id": "test", "log_level": 0})

        def ends() -> list[int]:
            partitions = consumer.list_topics(timeout=30).topics.get("logs")
            numbers = partitions.partitions if partitions else ()
            return [consumer.get_watermark_offsets(TopicPartition("logs", number), 30)[1] for number in numbers]

        command = [sys.executable, "-m", "logsim.demo", broker.address, "logs", "--error-after", "20m"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as feed:
            try:
                wait_until(lambda: min(ends(), default=0), 30, "records in every partition")
            finally:
                feed.send_signal(signal.SIGTERM)
            _, messages = feed.communicate(timeout=30)
        assert feed.returncode == 0
        assert messages.endswith(f"Wrote {sum(ends())} records\n")
        consumer.close()


def test_a_signal_stops_the_feed_even_as_it_begins_to_wait():
    script = """
        import signal, logsim.demo.__main__ as demo
        def feed(brokers, topic, stop, *_):
            with stop._cond:  # as inside `wait`
                signal.raise_signal(signal.SIGTERM)
            return stop.wait()
        demo.feed = feed
        demo.main(["unused", "logs"])
    """
    assert subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, timeout=60).returncode == 0


def test_the_demo_takes_a_files_rules_but_not_its_cluster_state_or_peers(tmp_path):
    (path := tmp_path / "logsim.yaml").write_text(
        "kafka: {sharing_topic: shared, properties: {security.protocol: SSL}}\n"
        "state: {history_by_minute: 1d}\n"
        "http: {peers: ['127.0.0.1:1']}\n"
        "input: {drop: [healthz]}\n"
    )
    plain, given = demo_config(None, {}), demo_config(path, {})
    assert list(given.input.drop) == ["healthz"]
    assert (given.kafka, given.state, given.http) == (plain.kafka, plain.state, plain.http)
