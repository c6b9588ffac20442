"""A stack trace is one event: its first line, and the type of its root cause."""

import json

import pytest

from logsim.reading.traces import BASE64_MESSAGE, FRAME_MESSAGE
from tests.support.events import Event, Reader, event_of
from tests.support.traces import traces

FIRST = "2027-03-09 11:20:45 ERROR till crashed\n"
NEXT = "2027-03-09 11:20:46 INFO till reopened\n"
CRI = "2027-03-09T11:20:45.123456789Z"
each_trace = pytest.mark.parametrize("name", traces())


def crashed(name):
    root = traces()[name][1]
    return f"till crashed | cause: {root}" if root else "till crashed"


def messages(text, **options):
    return [event.message for event in Reader().file(text, **options)]


@each_trace
@pytest.mark.parametrize("depth", [1, 300])
def test_in_a_record(name, depth):
    text = FIRST + traces(depth)[name][0]
    for record in (text, text.replace("\n", "\r\n"), json.dumps({"log": text})):
        assert event_of(record) == Event(crashed(name), "error")


@each_trace
def test_escaped_by_rsyslog(name):
    text = "<27>Mar  9 11:20:45 node-1 till: till crashed\n" + traces()[name][0].rstrip()
    assert event_of(text.replace("\n", "#012").replace("\t", "#011")) == Event(crashed(name), "error", "till")
    assert event_of("order #0123 paid").message == "order #0123 paid"


@each_trace
@pytest.mark.parametrize(
    "field", ["stacktrace", "err.stack", "stack_trace", "error.stack_trace", "@x", "full_message", "exception"]
)
def test_in_a_field(name, field):
    outer, _, inner = field.partition(".")
    trace = traces()[name][0]
    fields = {"msg": "till crashed", outer: {inner: trace} if inner else trace}
    assert event_of(json.dumps(fields)).message == crashed(name)


@each_trace
@pytest.mark.parametrize(("depth", "chunk"), [(1, 1), (1, 1 << 18), (3, 61), (3000, 4096)])
@pytest.mark.parametrize("after", [NEXT, "till reopened\n"])
def test_in_a_file(name, depth, chunk, after):
    event = FIRST + traces(depth)[name][0]
    reader = Reader()
    events = reader.file(f"{event}{after}{event}", chunk)
    assert [event.message for event in events] == [crashed(name), "till reopened", crashed(name)]
    assert reader.origins == [1, event.count("\n") + 1, event.count("\n") + 2]


@each_trace
def test_in_a_container_runtimes_file(name):
    lines = (FIRST + traces()[name][0] + NEXT).splitlines()
    assert messages("".join(f"{CRI} stderr F {line}\n" for line in lines)) == [crashed(name), "till reopened"]


def docker_line(text, **fields):
    return json.dumps({"log": text, "stream": "stderr", "time": CRI, **fields}, separators=(",", ":")) + "\n"


@each_trace
@pytest.mark.parametrize("wrapped", [lambda line: docker_line(f"{line}\n"), "till-1  | {}\n".format])
def test_in_dockers_file_and_behind_a_tools_prefix(name, wrapped):
    lines = (FIRST + traces()[name][0] + NEXT).splitlines()
    assert messages("".join(map(wrapped, lines))) == [crashed(name), "till reopened"]


def test_lines_of_other_containers_are_not_joined():
    text = docker_line(FIRST, pod="a") + docker_line("\tat a.B.c(B.java:1)\n", pod="b")
    assert messages(text) == ["till crashed", FRAME_MESSAGE]


def test_dockers_fragments_are_one_line_and_a_lost_one_takes_no_event_with_it():
    start = docker_line('{"pad":"' + "x" * 16384)
    assert messages(start + docker_line('","msg":"long"}\n') + docker_line(NEXT)) == ["long", "till reopened"]
    assert messages(start + docker_line(NEXT))[1] == "till reopened"


@pytest.mark.parametrize("name", ["java", "java-chained", "python", "node", "dotnet"])
@pytest.mark.parametrize("line_end", [" ", "\\n", " | "])
def test_flattened_onto_one_line(name, line_end):
    texts = [(FIRST + traces(depth)[name][0]).strip().replace("\n", line_end) for depth in (1, 4)]
    shallow, deep = Reader().records(*texts)
    assert shallow == deep
    assert traces()[name][1] in shallow.message


def test_laravels_trace_lies_inside_its_fields():
    text = "[2027-03-09 11:20:45] local.ERROR: till crashed "
    text += '{"exception":"[object] (App\\\\Stuck(code: 0): no at /a.php:3)\n'
    text += '[stacktrace]\n#0 /a.php(9): open()\n#1 {main}\n"} \n'
    assert messages(text + NEXT) == ["till crashed | cause: App\\Stuck: no", "till reopened"]
    assert event_of(text.partition("\n")[0]).message == "till crashed | cause: App\\Stuck: no"


def test_rails_tags_each_line_of_a_trace():
    tag = "[5b0e71c2-90aa-4c1d-8e57-0c6f1d2ab344]"
    lines = ["", "KeyError (no drawer):", "", "app/till.rb:8:in `open'", "rack (3.0.8) lib/rack.rb:3:in `call'"]
    text = "E, [2027-03-09T11:20:45.1 #3] ERROR -- : " + "".join(f"{tag} {line}\n" for line in lines)
    assert messages(f"{text}{tag} Started\n{tag}   Rendered\n") == ["KeyError (no drawer):", "Started", "Rendered"]


def test_a_comment_is_no_slow_query_and_a_cut_one_takes_no_event():
    assert messages(f"# Time: 12ms\nsold\n# User@Host: amy\nSELECT 1\n{NEXT}")[1:] == [
        "sold",
        "SELECT 1",
        "till reopened",
    ]


def test_a_file_whose_lines_end_in_cr():
    assert messages((FIRST + traces()["java"][0] + NEXT).replace("\n", "\r")) == [crashed("java"), "till reopened"]


def test_a_stray_quote_in_a_row_takes_no_events_with_it():
    assert len(messages(f'2027-03-09 11:20:45,ERROR,"open\nnext line\n{NEXT}')) == 3


def test_the_users_pattern_says_where_events_start():
    text = "#1 sold\nrye\n2027-03-09 11:20:45 INFO quoted\n\n#2 failed\njava.io.IOException: a\n\tat a.B.c(B.java:1)\n"
    reader, expected = Reader(event_start=r"^#\d"), ["#1 sold", "#2 failed | cause: java.io.IOException: a"]
    assert [event.message for event in reader.file(text, chunk=9) + reader.records(text)] == expected * 2
    assert len(messages(text)) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'Exception in thread "main" java.lang.IllegalStateException: two\nlines\n\tat a.B.c(B.java:1)\n',
            'Exception in thread "main" java.lang.IllegalStateException: two',
        ),
        (
            "Unhandled exception. System.Exception: no ---> System.TimeoutException: late\n   at A.B()\n",
            "Unhandled exception. System.Exception: no ---> System.TimeoutException: late",
        ),
        (
            "panic: runtime error: invalid memory address\n[signal SIGSEGV: segmentation violation]\n\n"
            "goroutine 1 [running]:\nmain.main()\n\t/a/main.go:3 +0x1\nexit status 2\n",
            "panic: runtime error: invalid memory address",
        ),
        (
            "till.rb:4:in `open': no drawer (KeyError)\n\tfrom till.rb:9:in `<main>'\n",
            "till.rb:4:in `open': no drawer (KeyError)",
        ),
        ("2027-03-09T11:20:45.1+00:00\nORA-00600: no drawer\n", "ORA-00600: no drawer"),
        (
            "/app/till.js:4\ndrawer.pull()\n       ^\n\nTypeError: no drawer\n    at /app/till.js:4:8\n"
            "\nNode.js v20.1.0\n",
            "/app/till.js:4 | cause: TypeError: no drawer",
        ),
        (
            "2027-03-09 11:20:45 ERROR check failed AssertionError: differ\n\n1 !== 2\n\n    at f (/a.js:1:2)\n",
            "check failed AssertionError: differ",
        ),
    ],
)
def test_an_uncaught_error_is_an_event_of_its_own(text, message):
    assert messages(NEXT + text + NEXT) == ["till reopened", message, "till reopened"]


@pytest.mark.parametrize("name", ["python", "java", "node"])
def test_traces_with_no_log_line_between_them_stay_apart(name):
    assert len(messages(traces()[name][0] * 3)) == 3


def test_an_error_without_frames_is_not_joined():
    lines = ["caught TimeoutError, retrying", "still waiting", "Error: gave up", "java.io.IOException: gone", "done"]
    assert messages("\n".join(lines)) == lines


def test_an_exception_may_list_details_under_unindented_names():
    trace = 'Traceback (most recent call last):\n  File "till.py", line 3, in ring\nCheckError: 2 faults in Receipt\n'
    details = "total\n  must be positive\nitems.0.name\n  is required\n"
    event = "till crashed | cause: CheckError: 2 faults in Receipt"
    assert messages(FIRST + trace + details + NEXT) == [event, "till reopened"]
    assert messages(FIRST + trace + details + "drawer jammed\n" + NEXT) == [event, "drawer jammed", "till reopened"]


def test_indented_lines_belong_to_the_event_above():
    text = f"stock:\n  rye 4\n\n\twheat 9\nsettings = {{\n  a: 1\n}}\n  {NEXT}"
    assert messages(text) == ["stock:", "settings = {", "till reopened"]
    assert messages("    all\n    indented\n      more\n") == ["all", "indented"]


def test_a_level_that_is_aligned_to_the_right_is_no_indent():
    text = "ERROR till crashed\n WARN till is slow\n    ERROR quoted from the till\n INFO till reopened\n"
    assert (
        messages(text)
        == [event.message for event in Reader().records(text)]
        == ["till crashed", "till is slow", "till reopened"]
    )


def test_two_json_lines_are_never_joined():
    text = 'start\n  {"msg":"a"}\n    { "msg":"b"}\n{"log":"\\tat a.B.c(B.java:1)"}\n{"log":"    drawer.pull()"}\n'
    assert messages(text) == ["start", "a", "b", FRAME_MESSAGE, FRAME_MESSAGE]
    assert messages('{\n  "msg": "a",\n  "list": [\n    {"b": 1}\n  ]\n}\n{\n  "msg": "c"\n}') == ["a", "c"]


@pytest.mark.parametrize(
    "export",
    [
        json.dumps,
        lambda records: json.dumps(records, indent=2),
        lambda records: json.dumps(records, indent="\t"),
        lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
        lambda records: "[\n  " + ",\n  ".join(map(json.dumps, records)) + "\n]",
        lambda records: "\n".join(json.dumps(record, indent=4) for record in records),
    ],
)
def test_an_export_of_json_gives_an_event_for_each_object(export):
    fields = {"time": "2027-03-09 11:20:45", "tags": [{"a": 1}, {}, "2027-03-09 11:20:45 INFO x"], "pod": {"b": {}}}
    records = [{"note": "2027-03-09 11:20:45 WARN y", **fields, "msg": text} for text in ("one", "two", "three")]
    assert messages(export(records)) == ["one", "two", "three"]


@pytest.mark.parametrize("name", ["java", "python", "node", "dotnet", "go"])
@pytest.mark.parametrize(
    "envelope", [str, lambda line: json.dumps({"log": line + "\n"}), f"{CRI} stderr F {{}}".format]
)
def test_frames_in_records_of_their_own_share_one_message(name, envelope):
    lines = [line for line in traces()[name][0].splitlines() if line != "sync.wait()"]
    events = Reader().records(*map(envelope, lines))
    assert len(events) == len(lines)
    others = [event.message for event in events if event.message != FRAME_MESSAGE]
    assert all(": " in message for message in others), "only the lines that name the error stand out"


@pytest.mark.parametrize(
    "line",
    [
        "at least one oven (of 3) is cold",
        "at 12:30 the doors open",
        'File "menu.csv", line 3 has no price',
        "created by admin.user",
        "/app/main.go:12: started",
        "cache.clear()",
        "--- Build failed ---",
        "at startup(2) the disk failed",
    ],
)
def test_prose_is_not_a_frame(line):
    assert Reader(cached=False).records(line) == [Event(line)]


def test_cri_fragments_are_one_line():
    text = f'{CRI} stdout P {{"level":"warn","msg":"two \r\n{CRI} stdout P long\n{CRI} stdout F  halves"}}\n'
    text += f"{CRI} stdout P never finished\n{CRI} stderr F other stream\n{CRI} stdout P at the end"
    assert messages(text, chunk=7) == ["two long halves", "never finished", "other stream", "at the end"]


def test_an_indented_sentence_in_a_record_of_its_own_keeps_its_words():
    line = "Could not reach shop.example (attempt 3)"
    assert event_of(json.dumps({"log": f"      {line}"})).message == line


def test_an_empty_fragment():
    assert messages(f"{CRI} stdout P sold\r\n{CRI} stdout P\r\n{CRI} stdout F  out\r\n") == ["sold out"]


def test_a_private_key_is_one_event_in_a_file_and_has_no_text_in_records():
    rows = ["MIIEvQ+rye/oat9" + "Zq" * 24 + "x"] * 3
    key = ["loaded -----BEGIN PRIVATE KEY-----", *rows, "shortEnd==", "-----END PRIVATE KEY-----"]
    assert messages("\n".join([*key, "next"])) == [key[0], "next"]
    assert Reader().records(*rows) == [Event(BASE64_MESSAGE)] * 3


@pytest.mark.parametrize("row", ["Qw==", "shortEnd==", "x7KqT0c=", "bW9yZSByeWUh", "k+Zr/8uQ1aLm0PvX"])
def test_the_short_last_line_of_a_key_has_no_text_in_a_record(row):
    assert Reader().records(row) == [Event(BASE64_MESSAGE)]


@pytest.mark.parametrize("word", ["Starting", "onResume", "S3UploadDone", "ECONNRESET", "/api/v1/rolls1", "9f3a07c1"])
def test_a_word_on_its_own_is_no_line_of_a_key(word):
    assert [event.message for event in Reader().records(word)] == [word]


def test_a_traceback_that_is_indented_with_no_break_spaces_is_one_event():
    text = 'Traceback (most recent call last):\n  File "a.py", line 1, in b\n    light()\nCold: no gas\n'
    [message] = messages(text)
    assert messages(text.replace("  ", "\u00a0 ")) == messages(text.replace(" ", "\u00a0")) == [message]
    assert [event.message for event in Reader().records(text.replace(" ", "\u00a0"))] == [message]


def test_a_blank_line_from_a_container_before_exceptions_loses_none():
    lines = [
        f"2027-03-09T11:20:45.1Z stderr F {text}" for text in ("", "java.io.IOException: a", "java.io.IOException: b")
    ]
    assert [event.message for event in Reader().file("\n".join(lines))] == [
        "java.io.IOException: a",
        "java.io.IOException: b",
    ]


def test_a_repeated_header_with_nothing_after_it_takes_no_line_that_lacks_it():
    text = "# Time: 2027-03-09T11:20:45Z\n" * 2 + "SELECT loaves FROM shelf;\n"
    assert messages(text) == ["# Time: 2027-03-09T11:20:45Z", "SELECT loaves FROM shelf;"]


def test_frames_inside_a_payload_do_not_break_it():
    frames = "\tat shop.Till.open(Till.java:7)\n\tat shop.Till.main(Till.java:2)"
    text = f'2027-03-09 11:20:45 ERROR {{"msg":"no sale","stack":"a.StuckError: jammed\n{frames}"}}\n'
    assert messages(text * 2) == ["no sale | cause: a.StuckError: jammed"] * 2
