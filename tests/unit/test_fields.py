"""The message, the level, the service and the cause, wherever a structured record keeps them."""

import json
import random
import sys
from uuid import UUID

import pytest

from logsim import InputSettings, Miner
from logsim.kernel.reading import Form, members
from tests.support.events import Event, Reader, event_of, seconds


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        *(({"EventID": 9, "Level": n}, level) for n, level in enumerate(["info", "fatal", "error", "warn", "info"])),
        ({"reqId": "a", "remoteAddr": "", "level": 1}, "info"),
        ({"channel": "app", "level": 300}, "warn"),
        ({"levelno": 30}, "warn"),
        ({"pid": 3, "level": 30}, "info"),
        ({"SeverityNumber": 17}, "error"),
        ({"pri": "28"}, "warn"),
        ({"facility": 3, "severity": 2}, "fatal"),
        ({"log": {"syslog": {"priority": 11}}}, "error"),
        ({"level": 0}, "unknown"),
        ({"level": 2}, "unknown"),
        ({"level": 50}, "unknown"),
        ({"severity": 1}, "unknown"),
        ({"priority": "critical", "type": "alert", "tags": ["alert"]}, "unknown"),
        ({"level": "WARN+1"}, "warn"),
        ({"level": "Level.ERROR"}, "error"),
        ({"error_severity": "PANIC"}, "fatal"),
        ({"tags": ["plugins", "warning"]}, "warn"),
    ],
)
def test_a_level_and_the_scale_of_its_number(fields, level):
    assert event_of(json.dumps({"Message": "rye is low", **fields})) == Event("rye is low", level)


def test_a_number_in_the_users_level_field_needs_no_sign():
    records = (json.dumps({"message": "a", "rank": rank, "level": "debug"}) for rank in (3, 40, 999))
    assert [event.level for event in Reader(level_field="rank").records(*records)] == ["error", "warn", "debug"]


def test_a_lines_own_level_beats_its_carriers_but_not_its_applications():
    assert event_of('{"PRIORITY":"6","MESSAGE":"ERROR no rye"}') == Event("no rye", "error")
    assert event_of('{"level":"info","msg":"ERROR lamp tested"}') == Event("ERROR lamp tested", "info")


@pytest.mark.parametrize(
    "fields",
    [
        {"kubernetes": {"container_name": "app", "labels": {"app.kubernetes.io/name": "mill", "app": "old"}}},
        {"kubernetes": {"container": {"name": "app"}, "labels": {"app_kubernetes_io/name": "mill"}}},
        {"kubernetes": {"container_name": "app", "pod_labels": {"app": "mill"}}},
        {"SYSLOG_IDENTIFIER": "91d0c2aa7be4", "CONTAINER_NAME": "mill"},
        {"resource": {"labels": {"container_name": "mill"}}},
        {"log": {"syslog": {"appname": "mill"}}},
    ],
)
def test_the_service_is_the_workload(fields):
    assert event_of(json.dumps({"message": "a", **fields})).service == "mill"


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ({"contents": {"content": "2027-03-09 11:20:45 WARN the mill has stopped"}}, "warn"),
        ({"n": 3, "what_happened": "the mill has stopped", "name": "the old one by the river"}, "unknown"),
        ({"a": {"b": {"raw": "ERROR the mill has stopped"}}, "hint": "look at it soon"}, "error"),
        ({"wrapped_line": '{"msg":"the mill has stopped","level":"warn"}'}, "warn"),
        ({"MESSAGE": list(b"\x1b[1mthe mill has stopped\x1b[0m"), "PRIORITY": "4"}, "warn"),
        (
            {
                "level": "info",
                "msg": "record",
                "record": {"error_severity": "ERROR", "message": "the mill has stopped"},
            },
            "error",
        ),
        ({"severity": "ERROR", "jsonPayload": {"message": "the mill has stopped"}}, "error"),
        ({"@t": "2027-03-09T11:20:45Z", "@mt": "the mill has stopped", "message": "a property"}, "info"),
    ],
)
def test_the_message_under_another_key(fields, level):
    assert event_of(json.dumps(fields)) == Event("the mill has stopped", level)


@pytest.mark.parametrize("key", ["comment", "search_query", "user_agent", "shopName"])
def test_a_persons_words_are_never_the_message(key):
    assert "rolls" not in Miner().learn(json.dumps({"stars": 2, key: "the rolls were rather dry"})).template


@pytest.mark.parametrize(
    "record",
    [
        json.dumps('{"level":"warn","msg":"rye is low"}'),
        '{"level":"warn","msg":"rye is low",}',
        '{"level":"warn","list":[1,2,],"msg":"rye is low"},',
        '{"level":\u00a0"warn","msg":"rye\u00a0is low"}',
        "level=warn msg=rye is low shelf=3",
        "level=warn msg='rye is low'",
    ],
)
def test_as_loggers_really_write_it(record):
    assert event_of(record) == Event("rye is low", "warn")


def test_json_that_is_cut_short_keeps_its_level():
    assert event_of('{"level":"error","msg":"the mill has st').level == "error"
    assert event_of('{"service":"mi').service == "the-topic"


@pytest.mark.parametrize(
    ("fields", "details"),
    [
        ({"thrown": {"name": "a.Outer", "cause": {"name": "a.MillException"}}}, "cause: a.MillException"),
        (
            {"exception": {"exception_class": "a.MillException", "exception_message": "jam"}},
            "error: jam | cause: a.MillException",
        ),
        ({"Exception": "A.MillException: jam\r\n   at A.B.Grind()"}, "cause: A.MillException: jam"),
        (
            {"context": {"exception": {"class": "MillException", "previous": {"class": "PDOException"}}}},
            "cause: PDOException",
        ),
        (
            {"context": {"exception": "[object] (App\\MillException(code: 0): jam at /a.php:3)"}},
            "cause: App\\MillException: jam",
        ),
        ({"exception": [{"exc_type": "KeyError", "exc_value": "rye"}]}, "error: rye | cause: KeyError"),
        ({"exception": "ValueError: jam"}, "error: ValueError: jam"),
        ({"rollbackErr": "jam"}, "error: jam"),
        ({"error": {"why": "jam"}}, 'error: {"why": "jam"}'),
        ({"phase": "Failed", "podState": "CrashLoopBackOff"}, "phase=Failed | podState=CrashLoopBackOff"),
        ({"结果": "处理失败"}, "结果=处理失败"),
        ({"healthy": False, "failed": True}, "failed=true | healthy=false"),
        ({"exitCode": 3, "error_code": "E41"}, "exit_code=3 | error_code=E41"),
        ({"outcome": {"result": "FAILURE"}}, "result=FAILURE"),
        ({"error": 0, "errmsg": "jam"}, "error: jam"),
        ({"error": 28, "errmsg": "jam"}, "error: jam"),
        ({"upstreamError": "503 Busy"}, "error: 503 Busy"),
        ({"exception": "timeout"}, "error: timeout"),
        ({"job": {"name": "error", "state": "failed", "error": "jam"}}, "state=failed | error: jam"),
        ({"status": 429}, "status=429"),
        ({"done": 10, "failed": 7}, "failed=7"),
        (
            {"errorCount": 2, "failed_jobs": 1, "stats": {"num_errors": 3}},
            "errorCount=2 | failed_jobs=1 | num_errors=3",
        ),
        ({"type": "payment.failed"}, "type=payment.failed"),
        ({"change": {"Type": "OvenDied"}}, "Type=OvenDied"),
        ({"level": "info", "reason": "idle"}, "reason: idle"),
    ],
)
def test_what_fields_add_to_the_message(fields, details):
    for record in (fields, dict(reversed(fields.items()))):
        assert event_of(json.dumps({"msg": "ground", **record}, ensure_ascii=False)).message == f"ground | {details}"


@pytest.mark.parametrize(
    "fields",
    [
        {"error": None, "errors": [], "err": {}, "lastError": ""},
        {"success": True, "failed": False, "status": "ok", "phase": "Running"},
        {"exit_code": 0, "errno": "0", "state_code": "00000", "grpc.code": "OK"},
        {"code": 200, "logger": "ErrorHandler", "errors": 0, "error_count": 0, "failed": 0},
        {"max_errors": 5, "maxFailures": 3, "error_rate": 1, "timeout": 30, "failed_at": 1804591245},
        {"type": "order.placed", "contentType": "text/html"},
    ],
)
def test_fields_that_state_no_failure_add_nothing(fields):
    assert event_of(json.dumps({"msg": "ground", **fields})) == Event("ground")


@pytest.mark.parametrize(
    "fields", [{"aErr": "two", "bErr": "one"}, {"data": {"err": "two"}, "context": {"err": "one"}}]
)
def test_of_two_equal_causes_the_order_does_not_choose(fields):
    one, other = (event_of(json.dumps({"msg": "ground", **each})) for each in (fields, dict(reversed(fields.items()))))
    assert one == other
    assert one.message in ("ground | error: one", "ground | error: two")


@pytest.mark.parametrize(
    ("key", "good", "bad"),
    [("rc", 0, 2), ("allowed", True, False), ("crashed", False, True), ("code", 200, 404), ("ret", 0, -22)],
)
def test_a_pair_fails_as_a_field_if_it_does_in_a_payload(key, good, bad):
    for form in ('{{"msg":"ground","{}":{}}}', "msg=ground {}={}", 'ground {{"{}":{}}}'):
        miner = Miner()
        lines = (form.format(key, json.dumps(value)) for value in (good, bad))
        assert len({miner.learn(line).template_id for line in lines}) == 2, form


def test_a_known_kind_of_record_asks_python_nothing():
    def record(n):
        fields = {
            "level": 30,
            "msg": "ground",
            "sack": n,
            "by": f"u{n}",
            "failed": 1000 + n,
            "state": str(UUID(int=n << 90)),
        }
        return json.dumps(
            fields | {"err": f"sack {n} has torn", "method": "GET", "url": f"/{n}", "status": 503}
        ).encode()

    decoder, calls = Reader().decoder, []
    known, later = [record(n) for n in range(1, 100)], [record(n) for n in range(50, 100)]
    decoder.decode_records(known)
    later = [line.replace(b': "u', b': "v').replace(b"torn", b"split").replace(b": 10", b": 17") for line in later]
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None)
    try:
        batch = decoder.decode_records(later)
    finally:
        sys.setprofile(None)
    assert calls == ["decode_records"]
    assert batch.messages()[-1] == "ground | failed=1799 | error: sack 99 has split | GET /99 503"


def test_more_keys_than_are_remembered_change_no_result():
    records = [json.dumps({**{f"k{n}_{m}": 1 for m in range(1000)}, "msg": "ground", "rc": n}) for n in range(1, 30)]
    assert Reader().records(*records) == [Event(f"ground | rc={n}") for n in range(1, 30)]


def test_what_the_reader_remembers_changes_no_result():
    draw, seasoned = random.Random(5), Reader()
    keys = (
        "status code rc level type error errors err.code time tags data exception result ok action path method".split()
    )
    values = [".0", "0", "7", "20000", "20001", "503", "-22", "true", "null", '""', '"0x80070005"', '"failed"', '"GET"']
    values += ['"/a"', '"E41"', '"warn"', '"\\u5931\\u8d25"', "[]", "{}", '["a"]', "1799049600", '"a b c d e f g h i"']

    def fields(depth):
        pairs = (
            f'"{key}":{fields(depth - 1) if depth and draw.random() < 0.3 else draw.choice(values)}'
            for key in draw.sample(keys, 3)
        )
        return "{" + ",".join(pairs) + "}"

    for _ in range(300):
        record = fields(2)
        assert seasoned.records(record) == Reader().records(record), record


def test_a_sites_own_number_wins_over_a_scale():
    events = Reader(levels={35: "warn"}).records('{"msg":"a","level":35}', '{"msg":"a","level":36}')
    assert [event.level for event in events] == ["warn", "info"]


def test_a_sites_own_levels_in_a_field():
    records = (json.dumps({"msg": "a", "level": level}) for level in ("Loud", 40000, 40001))
    events = Reader(levels={"LOUD": "warn", 40000: "error"}).records(*records)
    assert [event.level for event in events] == ["warn", "error", "unknown"]


@pytest.mark.parametrize("form", ['{{"tray":7,"event_type":"{}"}}', '{{"tray":7,"kind":"{}"}}', "tray=7 event_name={}"])
def test_events_of_many_names_stay_apart(form):
    miner = Miner()
    names = [f"{thing}_{verb}" for thing in ("tray", "oven", "van") for verb in ("loaded", "moved", "sold", "washed")]
    assert [miner.learn(form.format(name)).template for name in names * 2] == names * 2


def test_a_request_after_a_message_is_kept_if_it_has_a_status():
    line = 'I0309 11:20:45.1   1 a.go:8] "Served" verb="PUT" URI="/sacks/3"'
    assert event_of(f"{line} resp=503") == Event("Served | PUT /sacks/3 503", "error")
    assert event_of(line) == Event("Served", "info")


def test_an_object_in_logfmt_can_state_a_failure():
    assert (
        event_of('msg=ground change={"Id":7,"Type":"OvenDied"} failed=2').message == "ground | Type=OvenDied | failed=2"
    )


@pytest.mark.parametrize(
    "line",
    [
        '2027-03-09T11:20:45Z\tERROR\tmill/a.go:8\tGrind failed\t{"sack": 3, "service": "x", "error": "stone is worn"}',
        'E0309 11:20:45.1   1 a.go:8] "Grind failed" service="a/b" sacks=["a b"] err="stone is worn" on={"a": 1}',
        '[2027-03-09 11:20:45] app.ERROR: Grind failed {"sack":3,"error":"stone is worn"} {"uid":"a1"}',
    ],
)
def test_fields_after_a_message(line):
    assert event_of(line) == Event("Grind failed | error: stone is worn", "error")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('[2027-03-09 11:20:45] app.INFO: job {"id":1} {"error":"jam"}', "job | error: jam"),
        ('[2027-03-09 11:20:45] app.INFO: job {"id":1} [failed]', 'job {"id":1} [failed]'),
        ('2027-03-09 11:20:45 INFO "job" id=7 could not be started', '"job" id=7 could not be started'),
    ],
)
def test_nothing_after_the_fields_is_lost(line, message):
    assert event_of(line).message == message


@pytest.mark.parametrize(
    ("record", "message", "level"),
    [
        ('msg="ground" sack=3 failed', "ground | failed", "unknown"),
        ('{"method":"grind","http_method":"PUT","path":"/sacks"}', "PUT /sacks", "unknown"),
        ("[2027-03-09 11:20:45] app.INFO: ground [] []", "ground", "info"),
        ("sack=3 status=503", "sack=3 status=503", "error"),
        (r'level=warn msg="\x1b[1mground\x1b[0m"', "ground", "warn"),
        ("level=error msg=ground\na.MillError\n\tat a.B.c(B.java:1)", "ground | cause: a.MillError", "error"),
    ],
)
def test_rarer_habits_of_loggers(record, message, level):
    assert event_of(record) == Event(message, level)


def test_a_vague_time_inside_gives_way_to_the_envelopes():
    reader, inner = Reader(), json.dumps({"msg": "ground", "created_at": "2020-05-05T00:00:00Z"})
    reader.file(json.dumps({"time": "2027-01-04T10:00:00Z", "log": inner}) + "\n")
    assert reader.times == [seconds("2027-01-04T10:00:00")]


def test_keys_and_levels_may_be_escaped():
    assert event_of(json.dumps({"消息": "磨坊已停", "级别": "错误"})) == Event("磨坊已停", "error")
    assert event_of(r'{"msg":"a","kubernetes":{"labels":{"app.kubernetes.io\/name":"mill"}}}').service == "mill"


@pytest.mark.parametrize("record", ['{"body":"","action":"delete"}', '{"message":"","status":"failed"}'])
def test_an_empty_field_alone_does_not_make_a_record_empty(record):
    assert len(Reader().records(record)) == 1


def test_text_is_compared_in_nfc():
    miner = Miner()
    ids = {
        miner.learn(line).template_id
        for line in ("caf\u00e9 shut", "cafe\u0301\u00a0shut", '{"msg":"cafe\\u0301 shut"}')
    }
    assert len(ids) == 1


def test_the_library_takes_text_as_text_whatever_the_encoding():
    miner = Miner(input=InputSettings(encoding="gb18030"))
    assert miner.learn("磨坊已停").template == miner.learn("磨坊已停".encode("gb18030")).template == "磨坊已停"


def test_matching_takes_no_services_place():
    miner = Miner(input=InputSettings(max_services=2))
    miner.learn('{"msg":"ground","service":"a"}')
    assert [miner.match(f'{{"msg":"ground","service":"{name}"}}').service for name in "xyz"] == list("xyz")
    assert miner.learn('{"msg":"ground","service":"b"}').service == "b"
    assert miner.match('{"msg":"ground","service":"x"}').service == "other"


def test_the_scanner_agrees_with_the_standard_library():
    draw = random.Random(2)

    def text():
        return "".join(draw.choices('a "\\/{}[],:\n\té磨😀\x00', k=draw.choice([0, 1, 3, 9, 40])))

    def value(depth):
        kinds = [text, lambda: draw.choice([1, -2.5e-9, True, None])]
        kinds += [lambda: [value(depth - 1) for _ in range(draw.randrange(3))], lambda: fields(depth - 1)] * (depth > 0)
        return draw.choice(kinds)()

    def fields(depth):
        return {text(): value(depth) for _ in range(draw.randrange(4))}

    for _ in range(3000):
        record = fields(3)
        written = json.dumps(record, ensure_ascii=draw.random() < 0.5, indent=draw.choice([None, 1]))
        read = members(written.encode()).items()
        assert {key: raw.decode() if form == Form.STRING else json.loads(raw) for key, (form, raw) in read} == record
