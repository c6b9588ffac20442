"""Whatever comes is counted, as an event or as skipped, and the caches change nothing."""

import json
import random
import re

import pytest

from logsim import Miner
from logsim.kernel.counting import Tally
from logsim.kernel.reading import LONGEST_MESSAGE
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.cleaning import cleaned
from logsim.reading.settings import InputSettings
from logsim.rules.layouts import LAYOUTS
from tests.support.events import Event, Reader, event_of
from tests.support.traces import traces

TRACE_LINES = [line for text, _ in traces().values() for line in text.splitlines()]
SAMPLE_LINES = [line for layout in LAYOUTS.values() for sample in layout.samples for line in sample.line.split("\n")]
HEADERS = ["", "", "", "2027-03-09 11:20:45 ERROR ", "Mar  9 11:20:45 node-1 till[4]: ", "WARN ", "<11>", "  ", "\t"]
HEADERS += ["web-1  | ", "[pod/web-1/web] "]
HEADERS += ["2027-03-09T11:20:45.1Z stdout P ", "2027-03-09T11:20:45.123456789+01:00 stdout F "]
PIECES = [
    *'{}[]()"=:,.#/-@$\t\r\0\x02\x03\x7f\x85\xa0\u2003\u3000\ufeff\ufffd',
    *("oven", "烤箱", "é", "7", " ", " ", "msg=", "a-b=1", "err=x ", "level=warn", "password:", "Error", "a.B", "a.b"),
    *('{"msg":"a"}', '[{"a":1}]', "\x1b[31m", "#033[0m", "#012#011", "GET /a 503", '"GET /a HTTP/1.1" 404', "panic: x"),
    *("-----BEGIN PRIVATE KEY-----", "-----END ", "Zq9+" * 16, "/a.js:4", "node:a:1", "exit status 2", "[signal SIGX"),
    *("ab12cd34=1 ", "abcdef12", "12abcdef", "1a2b3c4d-0000-4abc-8def-1234567890ab"),
]


def random_line(draw):
    body = draw.choice(draw.choice([TRACE_LINES, SAMPLE_LINES])) if draw.random() < 0.4 else ""
    return draw.choice(HEADERS) + body + "".join(draw.choices(PIECES, k=draw.choice([0, 0, 1, 1, 2, 3, 6])))


def in_envelopes(draw, line):
    """In none, as a rule."""
    while draw.random() < 0.3:
        extra = draw.choice([{}, {}, {"level": "warn"}, {"service": "till"}, {"err": "jam"}])
        line = json.dumps({"log": line + draw.choice(["", "\n"]), **extra})
    return line


def random_record(draw):
    line = in_envelopes(draw, random_line(draw))
    data = bytearray(draw.choice([line, line, f"{line}\n{random_line(draw)}"]).encode())
    if data and draw.random() < 0.2:
        data[draw.randrange(len(data))] = draw.randrange(256)
    return draw.randbytes(draw.randrange(80)) if draw.random() < 0.1 else bytes(data)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (None, "tombstone"),
        (b"", "empty"),
        (" \r\n\t", "empty"),
        ("\u3000", "empty"),
        ("\x1b[0m", "empty"),
        ('{"log":"\\n","stream":"stdout"}', "empty"),
        ('{"message":"","host":"a"}', "empty"),
        ("2027-03-09T11:20:45Z stdout F", "empty"),
        (bytes(range(256)), "binary"),
        (bytes(100), "binary"),
        (b"\n" + random.Random(1).randbytes(999), "binary"),
    ],
)
def test_skipped_with_a_reason(record, reason):
    reader = Reader()
    assert reader.records("before", record, "after") == [Event("before"), Event("after")]
    assert (reader.origins, reader.decoder.skipped) == ([0, 2], {reason: 1})


def test_text_with_control_characters_is_not_binary():
    assert event_of("8=FIX\x0135=D\x0149=A\x0156=B\x0134=2\x01").message.startswith("8=FIX")
    assert Reader(cached=False).records("padded\0\0\0\0") == [Event("padded")]
    assert Reader().file("\0" * 5000 + "after truncation\n") == [Event("after truncation", service="")]
    assert Miner().learn("bell \x02 rang twice").template == "bell rang twice"


def test_undecodable_bytes_are_replaced_and_counted():
    reader = Reader()
    events = reader.records(b"caf\xe9 open", b'{"msg":"caf\xe9"}', "half \ud83d pair", "its own \ufffd")
    assert [event.message[:5] for event in events] == ["caf\ufffd ", "caf\ufffd", "half ", "its o"]
    assert reader.decoder.altered == {"undecodable": 3}


def test_no_character_escapes_cleaning():
    codes = [*range(0xA0, 0xD800), *range(0xE000, 0x10000), *range(0x1F000, 0x1FB00)]
    texts = [f"cafe{chr(code)} is shut" for code in codes]
    batch = Reader().decoder.decode_records([text.encode() for text in texts])
    assert batch.messages() == list(map(cleaned, texts))


def test_an_escaped_lone_surrogate_does_not_break_json():
    inner = r'{"level":"warn","msg":"a \ud83d b \ud83d\ude00 \\ud83d"}'
    for record in (inner, json.dumps({"log": inner})):
        assert event_of(record) == Event("a \ufffd b 😀 \\ud83d", "warn")


@pytest.mark.parametrize("padding", ["", "a", "ab"])
def test_a_long_line_is_cut_on_a_character_boundary_and_counted(padding):
    reader, line = Reader(), padding + "长" * 3_500_000
    events = reader.records(line, json.dumps({"msg": line}, ensure_ascii=False)) + reader.file(line)
    assert [event.message for event in events] == [line.encode()[:LONGEST_MESSAGE].decode(errors="ignore")] * 3
    assert reader.cut == 3


def test_a_line_longer_than_any_record_does_not_take_the_next_with_it():
    reader = Reader()
    assert reader.file("a " * 10_000_000 + "\nnext\n")[1].message == "next"
    assert reader.origins == [1, 2]


@pytest.mark.parametrize("depth", [900, 980, 10_000])
@pytest.mark.parametrize(("opening", "closing"), [('{"a":', "}"), ('{"log":', "}"), ("[", "]")])
def test_deep_json_is_an_event(depth, opening, closing):
    deep = f"{opening * depth}1{closing * depth}"
    for record in (deep, f'{{"b":{deep}}}', f'{{"msg":"a","b":{deep}}}', f'{{"resourceLogs":[{deep}]}}'):
        reader = Reader()
        assert len(reader.records(record)) + reader.decoder.skipped.total() == 1


def test_envelopes_without_end():
    record = "core"
    for _ in range(12):
        record = json.dumps({"log": record})
    assert event_of(record).message.startswith('{"log"')


@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_are_counted(seed):
    draw = random.Random(seed)
    records = [random_record(draw) for _ in range(1500)]
    pipeline = Pipeline(InputSettings(), MiningSettings(capacity=300))
    batch = pipeline.decoder.decode_records(records, "topic")
    templates = pipeline.miner.learn(batch, now=0)
    for record in records:
        pipeline.decoder.skipped.clear()
        counted = len(pipeline.decoder.decode_records([record], "topic")) + pipeline.decoder.skipped.total()
        assert counted == 1 or (counted > 1 and re.search(rb"[\r\n]|\\[rn]|#012|}[ ,\t]*{", record)), record
    (tally := Tally()).add(templates, batch)
    assert sum(count.events for count in tally.take()) == len(batch)
    assert [template.text for template in templates if not (template.text and template.text.isprintable())] == []


@pytest.mark.parametrize("seed", range(4))
def test_the_cache_changes_no_records_events(seed):
    draw, cached, uncached = random.Random(seed), Reader(), Reader(cached=False)
    for record in (random_record(draw) for _ in range(5000)):
        assert cached.records(record) == uncached.records(record), record
    assert (cached.times, cached.sources) == (uncached.times, uncached.sources)
    assert (cached.decoder.skipped, cached.decoder.altered) == (uncached.decoder.skipped, uncached.decoder.altered)


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_cache_nor_the_chunks_change_a_files_events(seed):
    draw, readers = random.Random(seed), [Reader(cached=False), Reader(), Reader()]
    for _ in range(1500):
        text = "\n".join(in_envelopes(draw, random_line(draw)) for _ in range(draw.randint(1, 8)))
        events = readers[0].file(text)
        assert readers[1].file(text) == events, text
        assert readers[2].file(text, chunk=draw.randint(1, 90)) == events, text
    assert readers[0].origins == readers[1].origins == readers[2].origins


def test_a_known_layout_is_read_as_any_line_with_other_digits_would_be():
    draw, cached, uncached = random.Random(5), Reader(), Reader(cached=False)
    lines = ['<11>1 - h app3 - - - "GET /a HTTP/1.1" 200 4', "Mar  9 11:20:45 h app3[7]: a#012  at b.c(D.java:1)"]
    lines += SAMPLE_LINES
    for line in (*lines * 10, *(random_line(draw) for _ in range(500))):
        for _ in range(4):
            record = re.sub("[0-9]", lambda digit: draw.choice([digit[0], *"0125"]), line).encode(errors="replace")
            assert cached.records(record) == uncached.records(record), record
    assert cached.times == uncached.times
