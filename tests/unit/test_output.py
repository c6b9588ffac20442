"""What goes into the output topic, and when a run may count."""

import json
import math
import random
import re
from array import array
from collections import Counter
from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from confluent_kafka import KafkaError, Message

from logsim.cli.main import main
from logsim.config.load import load_config
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.output import forwarder, sampler, sender
from logsim.errors import LogsimError
from logsim.mining.slicing import PartitionBatch, TimeSlicer
from logsim.state.database import writing
from logsim.state.store import Position
from tests.support.books import Books

NOW = 1_800_000_000  # a whole minute
LOGS = ("logs", 0)


class Topic:
    """Stands for the producer, the topic, and the clock. `answer` gives the error for a record, or None."""

    def __init__(self) -> None:
        self.now, self.is_silent, self.answer = 100.0, False, lambda record: None
        self.in_flight, self.written, self.renewals = [], [], 0

    def monotonic(self) -> float:
        return self.now

    time = monotonic

    def in_background(self, *_) -> Future:
        (answer := Future()).set_result([0, 1, 2])
        return answer

    partitions = None

    def as_producer(self, properties: dict) -> "Topic":
        self.properties = properties
        return self

    def produce(self, topic, value, key, partition, callback, _, timestamp, headers) -> None:
        ours = {name.removeprefix("logsim."): value.decode() for name, value in headers}
        record = SimpleNamespace(value=value, key=key, partition=partition, headers=headers, **ours)
        self.in_flight.append((record, callback))

    def poll(self, wait: float) -> None:
        self.now += wait
        while self.in_flight and not self.is_silent:
            record, callback = self.in_flight.pop(0)
            if not (error := self.answer(record)):
                self.written.append(record)
            callback(error and KafkaError(error), None)

    def purge(self, **_) -> None:
        while self.in_flight:
            self.in_flight.pop(0)[1](KafkaError(KafkaError._PURGE_INFLIGHT), None)


class Stage:
    def __init__(self, books: Books, topic: Topic) -> None:
        self.books, self.topic, self.offset = books, topic, 0
        clients = Clients(books.config.kafka)
        clients.producer = lambda defaults, _: topic.as_producer(defaults | books.config.kafka.properties)
        self.slicer = TimeSlicer(books.pipeline, None)
        self.forwarder = forwarder.Forwarder(
            books.config.output, clients, topic, books.pipeline, self.slicer, books.ledger
        )
        books.ledger.place({LOGS: Position(0, "", "")})

    def feed(self, values, time: float = NOW, **fields) -> list:
        """Returns what has been written meanwhile."""
        values = [value.encode() if isinstance(value, str) else value for value in values]
        messages = [Message(value=value, **fields) for value in values]
        start, self.offset = self.offset, self.offset + len(values)
        size, times = sum(map(len, filter(None, values))), array("d", [time] * len(values))
        self.slicer.extend(
            [PartitionBatch(LOGS, messages, values, list(range(start, self.offset)), size, self.offset, times)]
        )
        return self.wait(0, time)

    def wait(self, seconds: float, time: float = NOW) -> list:
        before = len(self.topic.written)
        self.topic.now += seconds
        for _ in range(20):
            self.forwarder.turn(max(time, NOW))
        return self.topic.written[before:]

    @property
    def reached(self) -> int:
        return self.books.ledger.reached(LOGS)

    def outcomes(self) -> dict[str, int]:
        self.books.checkpoint(NOW)
        return {key[1]: n for key, n in self.books.ledger.snapshot.counters.items() if key[0] == "output_records"}


@pytest.fixture
def stage(tmp_path, monkeypatch):
    topic = Topic()
    for module in (forwarder, sender):
        monkeypatch.setattr(module, "time", topic)
    with writing(tmp_path) as connection:
        yield lambda **settings: Stage(
            Books(connection, NOW, kafka__topics="logs", output__topic="out", **settings), topic
        )


def weights(records) -> list[int]:
    return [int(record.weight) for record in records]


def test_a_record_of_several_events_is_labelled_by_its_gravest(stage):
    levels = ["info", "error", "warn"]
    value = json.dumps([{"service": level + "s", "level": level, "msg": f"a {level}"} for level in levels])
    (record,) = (output := stage()).feed([value])
    assert (record.value, record.level, record.service) == (value.encode(), "error", "errors")
    assert record.template_id == output.books.pipeline.miner.match("a error").id


def test_a_record_with_no_event_goes_on_with_no_template(stage):
    written = stage(input__drop="healthz", output__keep_per_minute=1).feed([None, b"", "GET /healthz"] * 2)
    assert [record.headers for record in written] == [
        [("logsim.source", b"logs:0:%d" % offset), ("logsim.weight", b"1")] for offset in range(6)
    ]


def test_another_logsims_headers_are_replaced(stage):
    (record,) = stage().feed(["hello"], headers=[("logsim.weight", b"9"), ("logsim.own", b"x")])
    assert [pair for pair in record.headers if pair[0] in ("logsim.weight", "logsim.own")] == [
        ("logsim.own", b"x"),
        ("logsim.weight", b"1"),
    ]


def test_an_event_is_the_json_that_mine_prints(stage):
    lines = ["2027-01-04T08:15:02Z WARN password=hunter2222 for 张三 took 5 ms", "2027-01-04T08:15:03Z INFO a\u202eb"]
    printed = CliRunner().invoke(main, ["mine", "-", "-o", "events"], "\n".join(lines)).stdout.splitlines()
    output = stage(output__format="event")
    output.feed([None] * 7)
    written = output.feed(["\n".join(lines)], key=b"amy@example.com", headers=[("authorization", b"hunter2222")])
    assert [json.loads(record.value) for record in written] == [
        json.loads(line) | {"line": 7, "service": "logs"} for line in printed
    ]
    assert [(record.source, record.key) for record in written] == [(f"logs:0:7:{n}", b"<EMAIL>") for n in (0, 1)]
    assert "hunter2222" not in repr(written)


def test_a_record_of_very_many_events_is_written_within_the_bound(stage, monkeypatch):
    monkeypatch.setattr(forwarder, "MAX_BYTES", 100_000)
    output = stage(output__format="event")
    output.topic.is_silent = True
    output.feed([json.dumps([{"msg": "a roll baked"}] * 1000)])
    assert 0 < len(output.topic.in_flight) < 400
    output.topic.is_silent = False
    assert [record.source for record in output.wait(0)] == [f"logs:0:0:{n}" for n in range(1000)]
    assert output.reached == 1


def test_an_event_that_trips_a_bug_is_counted_and_the_others_go_on(stage, monkeypatch):
    output = stage(output__format="event")
    monkeypatch.setattr(output.books.pipeline.miner.rules, "shown", None)
    written = output.feed(["one", "password=hunter2222", "three"])
    assert [json.loads(record.value)["message"] for record in written] == ["one", "three"]
    assert output.outcomes() == {"written": 2, "failed": 1}


def test_nothing_counts_before_kafka_has_taken_it_and_all_before_it(stage):
    output = stage()
    output.topic.answer = lambda record: KafkaError.NOT_ENOUGH_REPLICAS if record.value == b"second" else None
    output.feed(["first"])
    output.feed(["second", "third"])
    output.feed(["fourth"])
    output.wait(100)
    assert output.reached == 1
    output.topic.answer = lambda record: None
    output.wait(100)
    assert sorted(record.source for record in output.topic.written) == [f"logs:0:{n}" for n in range(4)]
    assert (output.reached, output.outcomes()) == (4, {"written": 4})


def test_a_partition_is_flushed_when_it_goes_and_what_is_late_never_counts(stage):
    output = stage()
    output.topic.is_silent = True
    output.feed(["in time"])
    output.topic.is_silent = False
    output.forwarder.forget([LOGS])
    assert output.reached == 1
    output.topic.is_silent = True
    output.feed(["too late"])
    output.forwarder.forget([LOGS])
    output.topic.is_silent = False
    assert len(output.wait(1)) == output.reached == 1


def test_a_broken_producer_is_replaced_and_its_records_are_sent_again(stage):
    output = stage()
    output.topic.is_silent = True
    output.feed(["one", "two"])
    output.forwarder._sender._on_error(KafkaError(KafkaError._FATAL))
    (stuck, _), _ = output.topic.in_flight
    output.wait(5)
    output.topic.is_silent = False
    assert [(record.value, record is stuck) for record in output.wait(0)] == [(b"one", False), (b"two", False)]


REFUSALS = [KafkaError.UNSUPPORTED_FOR_MESSAGE_FORMAT, KafkaError.UNSUPPORTED_COMPRESSION_TYPE]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_topic_that_refuses_compression_gets_its_records_without(stage, caplog, refusal):
    output = stage()
    output.topic.answer = lambda _: refusal if "compression.type" in output.topic.properties else None
    assert [record.value for record in output.feed(["one", "two"])] == [b"one", b"two"]
    assert output.reached == 2
    assert "compression.type=none" in caplog.text


@pytest.mark.parametrize("refusal", REFUSALS)
@pytest.mark.parametrize("properties", [{}, {"compression.type": "zstd"}])
def test_a_refusal_that_lasts_names_the_setting_wherever_the_stall_is_shown(stage, refusal, properties):
    output = stage(kafka__properties=properties)
    output.topic.answer = lambda _: refusal
    output.feed(["one"])
    output.wait(6)
    for _ in range(10):
        output.wait(0.7)
        assert "compression.type=none" in str(output.forwarder.stall)
    assert (output.reached, output.topic.properties.get("compression.type")) == (0, properties.get("compression.type"))


def test_each_template_service_and_minute_has_its_own_quota(stage):
    output = stage(output__keep_per_minute=3)
    for time in (NOW, NOW + 60):
        for service, message in [("a", "roll baked"), ("b", "roll baked"), ("a", "tray washed")]:
            line = json.dumps({"service": service, "level": "info", "msg": message})
            assert weights(output.feed([line] * 25, time)) == [1, 1, 1, 10, 10]
    assert weights(output.wait(5)) == [2] * 6
    assert output.outcomes() == {"written": 36, "sampled_out": 114}
    assert output.books.ledger.snapshot.counters["events", ""] == 150


TIMED = [
    lambda ms: f"INFO tray 20 baked in {ms}ms" if ms < 1000 else f"INFO tray 20 baked in {ms / 1000}s",
    lambda ms: f"INFO 订单 20 处理完成，耗时 {ms} 毫秒",
    lambda ms: json.dumps({"level": "info", "msg": "baked", "trays": 20, "db_ms": 1, "oven": {"took_us": ms * 1000}}),
    lambda ms: f"level=info msg=baked latency={ms} trays=20",
    lambda ms: f'192.0.2.1 - - [15/Jan/2027:08:00:00 +0000] "GET /rolls HTTP/1.1" 200 20 "-" "curl/8.5" {ms / 1000}',
    lambda ms: (
        f'192.0.2.1 - - [15/Jan/2027:08:00:00 +0000] "GET /rolls HTTP/1.1" 200 9 "-" "-" rt={ms / 1000} urt=0.001'
    ),
]


@pytest.mark.parametrize("kind", ["record", "event"])
@pytest.mark.parametrize("line", TIMED)
def test_an_event_far_slower_than_usual_passes(stage, line, kind):
    output = stage(output__keep_per_minute=1, output__format=kind)
    output.feed([line(20 + n % 9) for n in range(100)])
    written = output.feed([line(ms) for ms in (22, 40, 200, 25, 1500, 50)])
    assert [re.findall(r"\d+", record.source)[1] for record in written if record.weight == "1"] == ["102", "104"]
    output.wait(5)
    assert sum(weights(output.topic.written)) == 106


@pytest.mark.parametrize(
    ("usual", "slow"), [("baked in 1ms", "baked in 6ms"), ("next try timeout=1s", "next try timeout=60s")]
)
def test_a_few_milliseconds_more_or_a_longer_setting_is_not_slow(stage, usual, slow):
    output = stage(output__keep_per_minute=1)
    output.feed([f"INFO {usual}"] * 101)
    assert not output.feed([f"INFO {slow}"] * 5)


def test_a_lasting_slowdown_is_bounded_and_then_becomes_the_usual(stage, monkeypatch):
    monkeypatch.setattr(sampler, "SLOW_PER_MINUTE", 30)
    output = stage(output__keep_per_minute=1)
    whole = [
        weights(output.feed([f"INFO baked in {20 if minute < 70 else 200}ms"] * 71, NOW + 60 * minute)).count(1)
        for minute in range(110)
    ]
    assert (whole[:100], whole[102:]) == ([1] * 70 + [31] * 30, [1] * 8)


def test_a_trickle_is_thinned_too(stage):
    output = stage(output__keep_per_minute=1)
    for _ in range(10):
        output.feed(["INFO roll baked"])
        output.wait(5)
    output.wait(60)
    assert weights(output.topic.written) == [1, 1, 8]


@pytest.mark.parametrize("line", ["WARN oven slow", "ERROR oven", "FATAL oven", "connection refused", "订单支付失败"])
def test_trouble_always_passes_and_so_does_a_record_that_holds_it(stage, line):
    output = stage(output__keep_per_minute=1)
    assert weights(output.feed([line] * 30)) == [1] * 30
    assert weights(output.feed([json.dumps([{"level": "info", "msg": "roll baked"}, {"log": line}])] * 30)) == [1] * 30


def test_a_template_passes_for_its_first_hour_once_logsim_has_caught_up(stage):
    output = stage(output__keep_per_minute=1)
    output.books.ledger.set_baseline(NOW - 100)  # with an empty topic
    output.wait(2, NOW)
    assert len(output.feed(["INFO roll baked"] * 21, NOW + 1)) == 3
    output.books.checkpoint(NOW + 2)
    output.wait(2, NOW + 2)
    for later, passed in [(10, 21), (3500, 21), (3700, 3)]:
        assert len(output.feed(["INFO tray washed"] * 21, NOW + later)) == passed
        assert len(output.feed(["INFO roll baked"] * 21, NOW + later + 60)) == 3


def test_a_muted_template_is_never_new(stage):
    pins = {"rolls": {"match": ["roll baked"], "mute": True}, "trays": "tray washed"}
    output = stage(output__keep_per_minute=1, mining__pinned=pins)
    output.feed(["INFO oven lit"], NOW - 7200)
    assert [len(output.feed([f"INFO {line}"] * 21)) for line in ("roll baked", "tray washed")] == [3, 21]


def test_in_a_backlog_new_goes_by_the_events_times_and_a_widened_template_is_not(stage):
    output, start = stage(output__keep_per_minute=1), NOW - 86_400
    assert len(output.feed(["INFO login for user amy"] * 21, start)) == 3
    assert len(output.feed(["INFO roll baked"] * 21, start + 600)) == 3
    assert len(output.feed(["INFO tray washed"] * 21, start + 7200)) == 21
    assert len(output.feed(["INFO login for user bob"] * 21, start + 7200)) == 3
    assert output.books.pipeline.miner.match("login for user bob").text == "login for user <*>"
    assert len(output.feed(["INFO tray washed"] * 21, start + 14_400)) == 3


@pytest.mark.parametrize("kind", ["record", "event"])
def test_the_weights_add_up_to_the_true_counts(stage, monkeypatch, kind):
    monkeypatch.setattr(sampler, "MAX_TAIL_BYTES", 1000)
    monkeypatch.setattr(sampler, "MAX_QUOTAS", 8)
    output, chance, counts = stage(output__keep_per_minute=4, output__format=kind), random.Random(0), Counter()
    for _ in range(60):
        services = chance.choices("abcd", [100, 10, 3, 1], k=chance.randrange(1, 200))
        counts.update(services)
        output.feed([f"level=info service={name} msg=baked" for name in services], NOW - chance.randrange(200))
        output.wait(chance.expovariate(1))
    output.forwarder.forget([LOGS])
    assert Counter(name for record in output.topic.written for name in record.service * int(record.weight)) == counts
    assert len(output.topic.written) < math.ceil(counts.total() / 4)
    assert sum(output.outcomes().values()) == counts.total()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"kafka__topics": "a,out"}, "output.topic: .* would read its own output"),
        ({"kafka__sharing_topic": "out"}, "output.topic: must not be the sharing topic"),
        ({"output__topic": "^out"}, "output.topic: '.out' is not a topic's name"),
        ({"output__format": "json"}, "output.format: 'json' is not one of record, event"),
        ({"output__keep_per_minute": "5", "output__topic": None}, "output.keep_per_minute: .* set output.topic"),
        ({"output__keep_per_minute": "0"}, "output.keep_per_minute: '0' is not a whole number above zero"),
    ],
)
def test_bad_settings_are_refused(settings, complaint):
    with pytest.raises(LogsimError, match=complaint):
        load_config(None, {"output__topic": "out"} | settings, environ={})
