"""Metrics from pins' named slots and fields, from log lines to the scrape."""

import json
import random
import subprocess
from collections import Counter

import pytest

from tests.support import require_tool
from tests.support.books import Books
from tests.support.daemon import total

ORDER = "order <NUM> took <TIME:took>"


@pytest.fixture
def measured(connection):
    def measured(pin, *lines, **settings) -> dict:
        books = Books(connection, 0, mining__pinned={"pin": pin}, metrics__hold_new=0, **settings)
        books.count([line if isinstance(line, str) else json.dumps(line) for line in lines], 1)
        books.checkpoint(1)
        return shown(books)

    return measured


def shown(books: Books) -> dict:
    """A histogram as (count, sum), by its slot and kind; a counter by its slot and its value or reason."""
    samples, found = books.metrics(), {}
    for name, labels, value, *_ in samples:
        if name.startswith("logsim_pinned_") and name.endswith("_count"):
            summed = total(samples, name.replace("_count", "_sum"), **labels)
            found[labels["slot"], name.split("_")[2]] = (value, pytest.approx(summed))
        elif name in ("logsim_pinned_values_total", "logsim_pinned_skipped_total"):
            found[labels["slot"], labels.get("value") or f"skipped: {labels['reason']}"] = value
    return found


def test_a_named_slot_gives_a_histogram_in_seconds(connection):
    books = Books(connection, 0, mining__pinned={"checkout": ORDER}, metrics__hold_new=0)
    books.count([f"INFO order 7 took {took}" for took in ("250 ms", "1.5s", "1m3s", "3秒", "0:00:10", "2d")], 1)
    books.checkpoint(1)
    samples = [sample for sample in books.metrics() if sample.name == "logsim_pinned_seconds_bucket"]
    assert {(sample.labels["name"], sample.labels["slot"]) for sample in samples} == {("checkout", "took")}
    buckets = {sample.labels["le"]: sample.value for sample in samples}
    assert [buckets[end] for end in ("0.1", "0.25", "2.5", "5.0", "10.0", "120.0", "14400.0", "+Inf")] == [
        0,
        1,
        2,
        3,
        4,
        5,
        5,
        6,
    ]
    assert shown(books) == {("took", "seconds"): (6, 77.75 + 2 * 86400)}


def test_sizes_numbers_and_values(measured):
    lines = ["amy sent 1.5 KB in -2 parts", "bob sent 2KiB in 1,000 parts", "amy sent 12 in 0.5 parts"]
    assert measured("<*:user> sent <SIZE:body> in <NUM:parts> parts", *lines) == {
        ("user", "amy"): 2,
        ("user", "bob"): 1,
        ("body", "bytes"): (3, 1500 + 2048 + 12),
        ("parts", "number"): (3, 998.5),
    }


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("done took_ms=<TIME:t>", "done took_ms=250"),
        ("done in <TIME:t> ms", "done in 250 ms"),
        ("耗时(毫秒)：<TIME:t>", "耗时(毫秒)：250"),
        ("耗时<TIME:t>毫秒", "耗时250毫秒"),
        ("done tookMs=<TIME:t>", "done tookMs=0.25s"),
    ],
)
def test_a_bare_number_takes_the_unit_beside_it(measured, pattern, line):
    assert measured(pattern, line) == {("t", "seconds"): (1, 0.25)}


def test_a_value_that_cannot_be_read_is_counted(measured):
    lines = [f"order 7 took {took}" for took in ("forever", "250", "3 KB", "1e999s", "0")]
    assert measured([ORDER, "order <NUM> was free"], *lines, "order 7 was free") == {
        ("took", "skipped: unreadable"): 4,
        ("took", "skipped: missing"): 1,
        ("took", "seconds"): (1, 0),
    }


FIELDS = {"took": "250ms", "db": {"rows": 3}, "region": 'e"u'}
LOGFMT = 'took=250ms db.rows=3 region="e\\"u"'
RECORDS = [
    {"msg": "done", **FIELDS},
    {"msg": "done", "fields": FIELDS},
    {"db.rows": 3, "msg": "done", "data": {"took": "1s"}, "took": "250ms", "region": 'e"u'},
    {"log": json.dumps({"msg": "done", **FIELDS}) + "\n", "stream": "stdout", "took": "9s"},
    {"log": f"level=info msg=done {LOGFMT}", "stream": "stdout"},
    {"records": [{"time": "2027-01-04T08:15:02Z", "message": "done", **FIELDS}]},
    f"msg=done {LOGFMT}",
    f"2027-01-04T08:15:02Z stdout F {json.dumps({'msg': 'done', **FIELDS})}",
    f"2027-01-04T08:15:02.000Z\tINFO\tshop/a.go:7\tdone\t{json.dumps(FIELDS)}",
    f'I0104 08:15:02.000000       1 a.go:7] "done" {LOGFMT}',
    f"2027-01-04 08:15:02 INFO done with it, {LOGFMT}",
]


@pytest.mark.parametrize("record", RECORDS, ids=range(len(RECORDS)))
def test_fields_are_found_in_any_envelope(measured, record):
    assert measured({"match": ["done", "done <*:_>"], "fields": ["took", "db.rows", "region", "absent"]}, record) == {
        ("took", "seconds"): (1, 0.25),
        ("db.rows", "number"): (1, 3),
        ("region", 'e"u'): 1,
        ("absent", "skipped: missing"): 1,
    }


def test_a_field_can_be_given_a_slot(measured):
    fields = ["wait_ms", {"status": "<*>", "rt": "<TIME:took> ms", "len": "<SIZE>", "list": "<*>", "nil": "<NUM>"}]
    record = {"msg": "done", "wait_ms": 5, "status": 200, "rt": 1.5e3, "len": 10, "list": [1], "nil": None}
    assert measured({"match": "done", "fields": fields}, record) == {
        ("wait_ms", "seconds"): (1, 0.005),
        ("status", "200"): 1,
        ("took", "seconds"): (1, 1.5),
        ("len", "bytes"): (1, 10),
        ("list", "skipped: unreadable"): 1,
        ("nil", "skipped: missing"): 1,
    }


@pytest.mark.parametrize(
    ("pin", "line"),
    [
        ("login password=<*:v>", "login password=rye"),
        ("login password=<NUM:v>", "login password=1234"),
        ("login <*:v>", "login with password=rye"),
        ("mail to <*:v>", "mail to amy@example.com"),
        ("用户的密码：<*:v>", "用户的密码：rye"),
        ("fetched <URL:v>", "fetched https://amy:rye@example.com/a"),
        ("room <NUM> opens with <*:v>", "room 7 opens with rye"),
        ({"match": "done", "fields": {"password": "<NUM:v>"}}, {"msg": "done", "password": 1234}),
        ({"match": "done", "fields": {"to": "<*:v>"}}, {"msg": "done", "to": "amy@example.com"}),
        ({"match": "done", "fields": {"api_key": "<*:v>"}}, "msg=done api_key=rye12345"),
        ({"match": "done", "fields": {"door": "<*:v>"}}, '{"msg":"done","door":"rye"}'),
    ],
)
def test_a_secret_is_never_a_value(measured, pin, line):
    own = (r"room \d+ opens with (\w+)", r'"door":"(\w+)"')
    assert measured(pin, line, line, mining__secrets=own) == {("v", "skipped: secret"): 2}


@pytest.mark.parametrize("groups", [["4111111111111111"], ["4111", "1111", "1111", "1111"]])
@pytest.mark.parametrize("card_first", [True, False])
def test_a_cards_number_is_told_from_one_that_differs_in_a_digit(measured, groups, card_first):
    card = " ".join(groups)
    lines = [f"paid by {card} today", f"paid by {card[:-1]}2 today"][:: 1 if card_first else -1]
    found = measured(f"paid by {'<NUM> ' * (len(groups) - 1)}<*:v> today", *lines)
    assert found == {("v", "skipped: secret"): 1, ("v", groups[-1][:-1] + "2"): 1}


def test_a_secret_elsewhere_in_the_line_hides_no_value(measured):
    assert measured("<*:_> took <TIME:t>", "password=rye took 1s") == {("t", "seconds"): (1, 1)}


def test_values_are_capped_and_a_silent_one_frees_its_place(connection):
    settings = {"metrics__max_pinned_values": 2, "metrics__hold_new": 0, "metrics__keep_idle": "1h"}
    books = Books(connection, 0, mining__pinned={"pin": "hello <*:who>"}, **settings)
    for now, names in ((1, "amy bob carol"), (3000, "dave erin fay amy amy"), (4000, ""), (4001, "gus hal")):
        books.count([f"hello {name}" for name in names.split()], now)
        books.checkpoint(now)
    assert shown(books) == {("who", "amy"): 3, ("who", "gus"): 1, ("who", "other"): 5}


def test_awkward_values_stay_text(connection):
    books = Books(connection, 0, mining__pinned={"pin": "said <*:what> in <TIME:t>"}, metrics__hold_new=0)
    books.count(
        [b"said " + what + b" in 1s" for what in (b'"a\\b"', b"\xff\xed\xa0\x80", b"x y " * 100, b"z " * 1000)], 1
    )
    books.checkpoint(1)
    assert shown(books)["what", "skipped: unreadable"] == 1
    assert max(len(value) for _, value in shown(books)) == 64
    command = [require_tool("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=books.exposition().encode(), capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_a_new_series_is_held_at_zero(connection):
    books, seen = Books(connection, 0, mining__pinned={"pin": "<*:who> took <TIME:t>"}), []
    books.count(["amy took 2s"], 100)
    for now in (100, 129, 130):
        books.checkpoint(now)
        seen.append(shown(books))
    held = {("who", "amy"): 0, ("t", "seconds"): (0, 0)}
    assert seen == [held, held, {("who", "amy"): 1, ("t", "seconds"): (1, 2)}]


@pytest.mark.parametrize("seed", range(4))
def test_values_count_exactly_when_their_events_do(connection, seed):
    draw, counted, pending = random.Random(seed), Counter(), Counter()
    settings = {"mining__pinned": {"pin": "<*:who> took <TIME:t>"}, "metrics__hold_new": 0}
    books = Books(connection, 0, **settings)
    for now in range(1, 80):
        events = [(draw.choice(["amy", "bob"]), draw.randrange(5000)) for _ in range(draw.randint(1, 20))]
        books.count([f"{who} took {took}ms" for who, took in events], now)
        step = draw.choice(["crash", "store", "reload", "drop", "confirm"])
        if step == "reload":
            books.reload(now, mining__secrets=[f"x{now}"], **settings)
        if step != "crash":
            books.ledger.store(now)
            pending.update(events)
        if step == "drop":
            books.ledger.drop(("logs", 0), after=books.ledger.positions["logs", 0].offset)
            pending.clear()
        if step == "confirm":
            books.checkpoint(now)
            counted, pending = counted + pending, Counter()
        if step == "crash" or draw.random() < 0.3:
            books = Books(connection, now, **settings)
        expected = dict(Counter(("who", who) for who, _ in counted.elements()))
        if counted:
            expected["t", "seconds"] = (counted.total(), sum(took for _, took in counted.elements()) / 1000)
        assert shown(books) == expected
        assert total(books.metrics(), "logsim_events_total") == counted.total()
