"""What is shown of an example record."""

import json

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from logsim import InputSettings, Miner, MiningSettings
from logsim.mining.excerpts import LONGEST_EXAMPLE, Excerpts
from tests.support.secret_lines import SECRETS


def excerpt(line, record=None, encoding="utf-8", **mining):
    """Of `record`, for the template that `line` has."""
    settings = MiningSettings(**mining)
    template = Miner(settings).learn(line).template
    record = record or line
    value = record if isinstance(record, bytes) else record.encode(encoding)
    return Excerpts([template], InputSettings(encoding=encoding), settings).of(value, template)


def test_the_message_and_the_whole_line():
    line = "2025-01-31 10:00:00 ERROR Order 42 failed"
    assert excerpt(line) == ("Order 42 failed", line)


def test_another_templates_record_is_not_shown():
    assert excerpt("Order 42 failed", "Order 42 placed") is None
    assert excerpt("Order 42 failed", bytes(range(256))) is None


def test_a_pinned_templates_record():
    assert excerpt("Got status 503", pinned={"busy": "Got status 503"})[1] == "Got status 503"


def test_the_configured_encoding():
    assert excerpt("订单 42 已发货", encoding="gb18030")[1] == "订单 42 已发货"


def test_only_its_own_line_of_several():
    record = '{"msg":"Cache warmed"}\n{"msg":"Order 42 failed","n":2}\n{"msg":"Disk checked"}'
    assert excerpt("Order 1 failed", record)[1] == '{"msg":"Order 42 failed","n":2}'


@pytest.mark.parametrize("others", [[], ["Cache warmed"]])
def test_the_event_in_a_binary_record(others):
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    for body in [*others, "Order 42 failed"]:
        records.add().body.string_value = body
    assert excerpt("Order 1 failed", request.SerializeToString()) == ("Order 42 failed", "Order 42 failed")


@pytest.mark.parametrize(
    "record",
    [
        "Login refused password=hunter2 for 7",
        "Login refused pass\x1b[1mword=hunter2",
        '{"msg":"Login refused","token":"hunter2"}',
        json.dumps({"msg": "登录失败 密码：hunter2"}),
        json.dumps({"log": json.dumps({"msg": "Login refused", "extra": json.dumps({"password": "hunter2"})})}),
        "2025-01-31 10:00:00 INFO voucher hunter2 used",
        "Login refused\n  with secret=hunter2",
    ],
)
def test_secrets_are_masked(record):
    message, text = excerpt(record, secrets=(r"^voucher (\w+)",))
    assert "hunter2" not in message + text
    assert "<SECRET>" in text


def test_what_the_message_hides_is_hidden_in_the_whole_record():
    """Only in the message does the command start the text."""
    assert excerpt("2025-01-31 10:00:00 INFO AUTH hunter2")[1] == "2025-01-31 10:00:00 INFO AUTH <SECRET>"
    assert "hunter" not in excerpt('{"msg":"login password=hunter2","typed":"hunter2"}')[1]


def test_numbers_keep_their_digits():
    record = '{"msg":"Order paid","total":10.50,"at":1798761600.123456789}'
    assert excerpt(record)[1] == record


def test_no_control_code_is_left():
    assert excerpt("Title set \x1b[31mred\x1b[0m \x9b2J \u202e")[1] == r"Title set red \x9b2J \u202e"


@pytest.mark.parametrize("frames", [500, 50_000])
def test_the_length_is_bounded(frames):
    message, text = excerpt("Order 42 failed\n" + "\tat shop.Cart.add(Cart.java:7)\n" * frames)
    assert message == "Order 42 failed"
    assert text.startswith(message) and len(text) <= LONGEST_EXAMPLE


def test_a_record_keeps_its_own_digits_and_repeated_keys():
    fields = '"total":10.50,"total":-0,"at":1804561800.123456789,"ns":18045618001234567890123,"ratio":1E5'
    excerpts = Excerpts(["Order <NUM> placed"], InputSettings(), MiningSettings())
    _, text = excerpts.of(f'{{"msg": "Order 7 placed", {fields}}}'.encode(), "Order <NUM> placed")
    assert text == f'{{"msg":"Order 7 placed",{fields}}}'


FRAMES = "java.io.IOException: tray jammed\n\tat bakery.Oven.open(Oven.java:7)\n\tat bakery.Main.run(Main.java:3)"
HEADED = f"2025-01-31 10:00:00 ERROR Door stuck\n{FRAMES}"


def as_a_line(record, place=0, **mining):
    """The trace and the request's id of one of the record's events."""
    excerpts = Excerpts([], InputSettings(), MiningSettings(**mining))
    event = excerpts.event([value := record.encode()], excerpts.decoder.decode_records([value]), place)
    return excerpts.trace_of(event), excerpts.request_of(event)


@pytest.mark.parametrize(
    "record",
    [
        HEADED,
        HEADED.replace("\n", "\r\n"),
        f"{HEADED}\n2025-01-31 10:00:01 INFO Door shut",
        json.dumps({"log": HEADED + "\n", "stream": "stdout"}),
        json.dumps({"log": f"{HEADED}\n2025-01-31 10:00:01 INFO Door shut"}),
        json.dumps({"msg": "Door stuck", "stack_trace": FRAMES}),
        json.dumps({"msg": "Door stuck", "error": {"stack": FRAMES}, "note": "one\ntwo"}),
        json.dumps({"log": json.dumps({"message": "Door stuck", "exception": FRAMES}) + "\n"}),
        f'level=error msg="Door stuck" stacktrace={json.dumps(FRAMES)}',
        HEADED.replace("\n", "\\n").replace("\t", "\\t"),
    ],
)
def test_a_trace_comes_as_lines_however_it_was_shipped(record):
    assert as_a_line(record)[0] == f"\n{FRAMES}"


def test_an_event_does_not_get_its_neighbours_trace_or_request():
    lines = f"{HEADED.replace('stuck', 'stuck trace_id=ab12cd34')}\n2025-01-31 10:00:01 INFO Door shut"
    for record in (lines, json.dumps({"log": lines})):
        assert [as_a_line(record, place) for place in (0, 1)] == [(f"\n{FRAMES}", "ab12cd34"), ("", None)]


def test_the_events_of_one_message_share_its_records_request():
    record = json.dumps({"msg": "Job output follows\n2025-01-31 10:00:01 INFO done", "request_id": "ab12cd34"})
    assert [as_a_line(record, place)[1] for place in (0, 1)] == ["ab12cd34"] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Login refused\njava.lang.Error: password=hunter2\n\tat a.B.c(B.java:1)",
        "Login refused, password=hunter2\njava.lang.Error: hunter2 is wrong\n\tat a.B.c(B.java:1)",
        "Login refused\njava.lang.Error: pass\x1b[1mword=hunter2\n\tat a.B.c(B.java:1)",
    ],
)
def test_secrets_in_a_trace_are_masked(text):
    for record in (f"ERROR {text}", json.dumps({"msg": text})):
        trace, _ = as_a_line(record)
        assert "<SECRET>" in trace and "hunter2" not in trace


def test_no_sample_of_a_secret_shows_in_the_middle_of_a_record():
    excerpts = Excerpts([], InputSettings(), MiningSettings())
    for sample in SECRETS:
        trace = f"{FRAMES}\nCaused by: java.lang.Error: {sample.line}\n\tat a.B.c(B.java:1)\nCaused by: {FRAMES}"
        for record in (
            f"ERROR Door stuck\n{trace}",
            json.dumps({"msg": "Door stuck", "stack_trace": trace}),
            f'level=error msg="Door stuck" stack={json.dumps(trace)} shelf=top',
            f'level=error msg="Door stuck" note={json.dumps(sample.line, ensure_ascii=False)} shelf=top',
        ):
            event = excerpts.event([value := record.encode()], excerpts.decoder.decode_records([value]), 0)
            assert sample.secret not in "".join([*excerpts.shown(event), excerpts.trace_of(event)]), record


def test_a_requests_id_that_is_a_secret_is_not_given():
    assert as_a_line('{"msg":"Door stuck","request_id":"ab12cd34"}', secrets=("ab12cd34",))[1] is None
