"""From a template, a service or a request to its lines in Kafka."""

import gzip
import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from logsim import InputSettings, MiningSettings
from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka.lines import LineSearch
from logsim.daemon.kafka.log_reader import KafkaLogReader
from logsim.query.deployment import Replicas
from logsim.query.line_query import IN_A_COMMAND, LineQuery
from logsim.state.source import Selection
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
    broker.produce(topics[1], [record(22.5, "oven", "Door forced, password=hunter2", "warn")])
    with DaemonProcess(broker.address, topics, tmp_path_factory.mktemp("bakery"), config=WITH_EXAMPLES) as daemon:
        daemon.wait_for(lambda: daemon.stored_events() == 602, "every event")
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
    assert first["is_cut"] and not (first["complete"] or last["complete"])
    assert "Only the first 2 lines" in first["notices"][0] and "Only the last 2 lines" in last["notices"][0]
    assert lines("--request", "ab12-7", "--limit", 2, "--url", bakery.url)["complete"]


def test_a_typed_time_in_another_zone_and_an_empty_request(bakery):
    typed = iso(100 + 2 * 3600).removesuffix("+00:00")
    found = lines("--since", typed, "--timezone", "+02:00", "--limit", 1, "--url", bakery.url)
    assert messages(found) == ["Order 50 taken"]
    assert run("lines", "--request", "", "--url", bakery.url).returncode == 2


def test_a_trace_is_printed_as_lines_and_a_secret_is_masked(bakery):
    printed = run("lines", "--level", "error", "--url", bakery.url).stdout.splitlines()
    assert "Door stuck, password=<SECRET>" in printed[0]
    assert printed[1:] == [f"    {line}" for line in TRACE.splitlines()]


def test_a_secret_cannot_be_guessed_as_a_request(bakery):
    right, wrong = (ask(bakery, request=guess, limit=1, since=iso(0)) for guess in ("hunter2", "hunter3"))
    assert right == wrong == {"lines": [], "complete": True, "notices": [], "is_cut": False}


def test_it_commits_nothing(bakery, broker):
    found = lines("--state", bakery.folder, "--brokers", broker.address, "--group", group := f"{bakery.group}-reader")
    assert len(found["lines"]) == 500
    with closing(Consumer({"bootstrap.servers": broker.address, "group.id": group})) as consumer:
        assert consumer.committed([TopicPartition(bakery.topics[0], 0)], TIMEOUT)[0].offset < 0


def test_a_requests_id_in_place_of_a_templates_leads_to_the_option(bakery):
    for command in ("show", "lines"):
        done = run(command, "4bf92f3577b34da6", "--url", bakery.url)
        assert (done.returncode, "logsim lines --request 4bf92f3577b34da6" in done.stderr) == (2, True)


def test_show_puts_examples_above_neighbours(bakery):
    shown = run("show", id_of(bakery, "taken"), "--url", bakery.url).stdout
    assert shown.index("Order 299 taken") < shown.index("Nearest by fingerprint")


def test_a_request_that_the_sample_lacks_is_looked_for_in_a_stated_range(bakery):
    found = lines("--request", "jammed", "--url", bakery.url)
    assert (len(found["lines"]), "was looked for from" in found["notices"][0]) == (1, True)


@pytest.mark.parametrize(
    "asked", ["limit=0", "request=x", "since=soon", "since=1m&until=2m", "search=a", "serice=till"]
)
def test_the_api_refuses_what_it_cannot_answer(bakery, asked):
    assert bakery.status(f"/api/lines?{asked}") == 400


@contextmanager
def counted(broker, folder, records, events=None, partitions=2, **config):
    """A daemon that has read the records."""
    broker.produce(topic := broker.create_topic(partitions), records)
    with DaemonProcess(broker.address, topic, folder, config=WITH_EXAMPLES | config) as daemon:
        daemon.wait_for(lambda: daemon.stored_events() == (events or len(records)), "every event")
        yield daemon


def ask(daemon, **parameters):
    return json.loads(daemon.get(f"/api/lines?{urlencode(parameters)}"))


def test_each_event_of_a_record_is_a_line_with_its_own_request(broker, tmp_path):
    otlp = ExportLogsServiceRequest()
    for number in (1, 2):
        event = otlp.resource_logs.add().scope_logs.add().log_records.add(trace_id=bytes([0xA0 + number]) * 16)
        event.body.string_value, event.time_unix_nano = f"Dough {number} mixed", int(START + number) * 10**9
    entries = [
        {"timestamp": int(1000 * (START + 2 + n)), "message": f"Dough {n} shaped trace_id={f'a{n}' * 16}"}
        for n in (1, 2)
    ]
    cloud_watch = gzip.compress(json.dumps({"messageType": "DATA_MESSAGE", "logEvents": entries}).encode())
    text = f"{iso(5)} ERROR Dough 1 burnt trace_id={'a1' * 16}\n{TRACE}\n{iso(6)} INFO Title set \x9b2J"
    records = [
        {"value": value, "timestamp": int(START * 1000)} for value in (otlp.SerializeToString(), cloud_watch, text)
    ]
    with counted(broker, tmp_path, records, 6) as daemon:
        found = ask(daemon, request="a1" * 16)
        assert [message.split()[1:3] for message in messages(found)] == [
            ["1", "mixed"],
            ["1", "shaped"],
            ["1", "burnt"],
        ]
        assert messages(found)[2].endswith(f"\n{TRACE}")
        every = ask(daemon)
        assert [line["request"] for line in every["lines"]] == ["a1" * 16, "a2" * 16] * 2 + ["a1" * 16, None]
        assert messages(every)[-1] == r"Title set \x9b2J"


def test_a_status_in_whole_seconds_comes_after_the_error_of_that_second(broker, tmp_path):
    topic = broker.create_topic()
    steps = [
        (7, "gate", "Answered 502"),
        (7.2, "till", "Order taken"),
        (7.4, "oven", "No gas"),
        (8.1, "till", "Refunded"),
    ]
    broker.produce(topic, [record(*step, trace_id="ab12-1") for step in steps])
    with DaemonProcess(broker.address, topic, tmp_path, config=WITH_EXAMPLES) as daemon:
        daemon.wait_for_events(4)
        found, cut = (ask(daemon, request="ab12-1", limit=limit) for limit in (4, 2))
    assert messages(found) == ["Order taken", "No gas", "Answered 502", "Refunded"]
    assert (messages(cut), cut["is_cut"], found["is_cut"]) == (["Order taken", "No gas"], True, False)


def test_a_limit_leaves_no_gap_among_whole_seconds_and_finer_stamps(broker, tmp_path):
    steps = [(0, "gate"), (0, "gate"), (0.2, "till"), (0.7, "till")]
    records = [record(n + part, service, f"{service} saw order {n}") for n in range(3) for part, service in steps]
    with counted(broker, tmp_path, records) as daemon:
        every = ask(daemon, since=iso(0))["lines"]
        assert len(every) == 12
        for limit in range(1, 8):
            assert ask(daemon, since=iso(0), limit=limit)["lines"] == every[:limit]
            assert ask(daemon, limit=limit)["lines"] == every[-limit:]


def test_the_daemons_settings_pins_and_widened_templates(broker, tmp_path):
    names = ["amy", "bob", "cai", "dee", "eli", "fay", "gus", "hal", "ivy", "jon", "kim", "lou"]
    records = [record(n, "door", f"Badge of {name} accepted at the gate") for n, name in enumerate(names)]
    records += [
        record(20, "till", "Voucher V-77 for lot Lx9 refused", ref="job-5"),
        record(21, "till", "Got status 503"),
    ]
    mining = {
        "secrets": [r"V-\d+"],
        "masks": {"LOT": r"Lx\d"},
        "pinned": {"busy": {"match": ["Got status 503"], "mute": True}},
    }
    with counted(broker, tmp_path, records, mining=mining, input={"request_field": "ref"}) as daemon:
        (narrow,), *_ = daemon.stored("SELECT id FROM templates WHERE successor IS NOT NULL")
        found = ask(daemon, id=narrow)
        assert (len(found["lines"]), found["complete"]) == (len(names), True)
        assert {line["template_id"] for line in found["lines"]} == {id_of(daemon, "Badge")} != {narrow}
        (line,) = ask(daemon, id=id_of(daemon, "Voucher"))["lines"]
        assert (line["message"], line["request"]) == ("Voucher <SECRET> for lot Lx9 refused", "job-5")
        assert "V-77" not in line["text"]
        unconfigured = ["--state", tmp_path, "--brokers", broker.address]
        assert messages(lines(id_of(daemon, "503"), *unconfigured)) == ["Got status 503"]
        found = lines(id_of(daemon, "Voucher"), *unconfigured)
        assert (found["complete"], "other settings" in found["notices"][0]) == (False, True)


def test_a_wrong_clocks_lines_are_where_they_were_counted(broker, tmp_path):
    records = [record(n, "till", f"Order {n} taken") for n in range(5)]
    records += [record(5 + 8 * 3600, "oven", "Tray 1 baked", late=-8 * 3600)]
    records += [record(10 * n, "audit", f"Entry {n} kept", late=240, trace_id=f"ab12-{n}") for n in range(30)]
    with counted(broker, tmp_path, records) as daemon:
        found = ask(daemon, service="oven")
        assert ([line["time"] for line in found["lines"]], found["complete"]) == ([START + 5], True)
        (at_the_top,) = json.loads(daemon.get("/api/overview"))["notices"]
        assert f"{at_the_top['text']}." in found["notices"]  # by which the page knows not to repeat it
        if broker.full:
            assert messages(ask(daemon, request="ab12-20", since=iso(190), until=iso(210))) == ["Entry 20 kept"]


@pytest.fixture(scope="module")
def rush(broker, tmp_path_factory):
    """Minutes too busy to be sampled whole, or read whole. One service's lines come late, in one go."""
    if not broker.full:
        pytest.skip("needs offsets by time")
    records = [(n / 2000, record(n / 2000, "till", f"Order {n} taken")) for n in range(360_000)]
    records += [(170, record(n / 10, "van", f"Parcel {n} left", late=170 - n / 10)) for n in range(600)]
    ordered = [each for _, each in sorted(records, key=lambda pair: pair[0])]
    with counted(broker, tmp_path_factory.mktemp("rush"), ordered) as daemon:
        daemon.stop()
    reader, read = KafkaLogReader(KafkaSettings(brokers=broker.address), InputSettings(), MiningSettings()), [0]

    def search(service, since, until, limit=1000, bounds=IN_A_COMMAND):
        wanted = Selection(services=(service,))
        query = LineQuery(filter=wanted, since=since and START + since, until=START + until, limit=limit)
        found = reader.lines(Replicas(daemon.folder), query, bounds, lambda records, _: read.append(records))
        return [int(line.message.split()[1]) for line in found.lines], found, read[-1]

    yield search
    broker.delete_topic(daemon.topics[0])


def test_it_goes_straight_to_a_moment(rush):
    numbers, found, records_read = rush("till", 70, 70.25)
    assert (numbers, found.complete) == (list(range(140_000, 140_500)), True)
    assert records_read < 20_000
    numbers, _, records_read = rush("till", None, 120, limit=10)
    assert (numbers, records_read < 30_000) == (list(range(239_990, 240_000)), True)


def test_a_late_shippers_lines_are_all_found(rush):
    numbers, found, _ = rush("van", 20, 50)
    assert (numbers, found.complete) == (list(range(200, 500)), True)


@pytest.mark.parametrize(
    ("bound", "words"),
    [
        ({"seconds": 0}, "0 seconds"),
        ({"read_bytes": 1 << 20}, "1 MiB"),
        ({"lines": 7}, "first 7"),
        ({"text_bytes": 900}, "first"),
    ],
)
def test_it_says_which_bound_stopped_it(rush, bound, words):
    numbers, found, _ = rush("van", 1, 60, bounds=IN_A_COMMAND._replace(**bound))
    assert (len(numbers) < 590, found.complete, words in found.notices[0]) == (True, False, True)


def test_deleted_records_are_said_to_be_gone(full_broker, tmp_path):
    records = [record(n, "till", f"Order {n} taken", trace_id=f"ab12-{n}") for n in range(120)]
    with counted(full_broker, tmp_path, records, partitions=1) as daemon:
        admin = full_broker.admin()
        for done in admin.delete_records([TopicPartition(daemon.topics[0], 0, 100)]).values():
            done.result(TIMEOUT)
        for asked, left in (({"service": "till"}, 20), ({"request": "ab12-7"}, 0)):
            found = ask(daemon, **asked)
            assert (len(found["lines"]), found["complete"], "gone" in found["notices"][0]) == (left, False, True)
        assert ask(daemon, since=iso(100))["complete"]
        full_broker.delete_topic(daemon.topics[0])
        assert "gone" in ask(daemon, service="till")["notices"][0]


def test_the_hours_that_kafka_has_lost_are_not_searched_one_by_one(full_broker, tmp_path, monkeypatch):
    records = [record(3600 * (n - 19), "till", f"Order {n} taken") for n in range(20)]
    with counted(full_broker, tmp_path, records, partitions=1) as daemon:
        daemon.stop()
    admin, searched, search = full_broker.admin(), [], LineSearch._search
    for done in admin.delete_records([TopicPartition(daemon.topics[0], 0, 18)]).values():
        done.result(TIMEOUT)
    monkeypatch.setattr(LineSearch, "_search", lambda self, at: searched.append(at.counted) or search(self, at))
    reader = KafkaLogReader(KafkaSettings(brokers=full_broker.address), InputSettings(), MiningSettings())
    for since in (None, START - 19 * 3600):
        found = reader.lines(Replicas(tmp_path), LineQuery(since=since), IN_A_COMMAND)
        assert ([line.message for line in found.lines], found.complete) == (["Order 18 taken", "Order 19 taken"], False)
    assert sum(searched) == 2 * 3


def test_lines_that_the_daemon_has_not_read_and_an_open_transaction(full_broker, tmp_path):
    with counted(full_broker, tmp_path, [record(0, "till", "Order 1 taken")], partitions=1) as daemon:
        daemon.stop()
    producer = Producer({"bootstrap.servers": full_broker.address, "transactional.id": daemon.group})
    producer.init_transactions(TIMEOUT)
    for number, end in ((2, producer.commit_transaction), (3, producer.abort_transaction), (4, producer.flush)):
        producer.begin_transaction()
        producer.produce(daemon.topics[0], f"INFO Order {number} taken")
        producer.flush(TIMEOUT)
        end(TIMEOUT)
    found = lines("--state", tmp_path, "--brokers", full_broker.address)
    producer.abort_transaction(TIMEOUT)
    assert messages(found) == ["Order 1 taken", "Order 2 taken"]


def test_two_replicas_give_a_request_that_crossed_them(full_broker, tmp_path):
    topic = full_broker.create_topic(2)
    one, other = (DaemonProcess(full_broker.address, topic, tmp_path / name, group=topic) for name in ("one", "other"))
    one.config = other.config = {"http": {"examples": True, "peers": [one.address, other.address]}}
    with one, other:
        one.wait_for(lambda: one.partitions() == other.partitions() == 1, "a partition each")
        for partition, (service, step) in enumerate((("till", "taken"), ("oven", "baked"))):
            orders = [record(2 * n + partition, service, f"Order {n} {step}", trace_id=f"ab12-{n}") for n in range(50)]
            full_broker.produce(topic, orders, partition)
        one.wait_for(lambda: one.stored_events() == other.stored_events() == 50, "every event")
        for replica in (one, other):
            found = ask(replica, request="ab12-7")
            assert (messages(found), found["complete"]) == (["Order 7 taken", "Order 7 baked"], True)
            assert all(line["template_id"] for line in found["lines"])
        other.kill()
        assert len(ask(one)["lines"]) == 100


def test_lines_are_off_unless_examples_are_on(broker, tmp_path):
    with counted(broker, tmp_path, [record(0, "till", "Order 1 taken")], http={}) as daemon:
        assert daemon.status("/api/lines") == 403
        done = run("lines", "--url", daemon.url)
        assert (done.returncode, "add --brokers" in done.stderr) == (2, True)
        assert messages(lines("--url", daemon.url, "--brokers", broker.address)) == ["Order 1 taken"]
