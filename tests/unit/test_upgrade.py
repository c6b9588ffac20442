"""A daemon that is upgraded does not report known messages as new."""

import sqlite3
from contextlib import closing

import pytest

from logsim.mining._shape import template_id
from logsim.mining.upgrades import GRACE
from logsim.state.database import FILE_NAME, writing
from tests.support import ROOT
from tests.support.books import Books

FIRST_SEEN, UPGRADED = 1798695350, 1798700000
# Lines, and the templates that version 0.1 gave them.
KNOWN = {
    '192.0.2.8 - - [04/Jan/2027:08:15:02 +0000] "GET /cart HTTP/1.1" 404 512 "-" "probe/1.0"': (
        '"GET /cart HTTP/<NUM>" <NUM> <DATA>'
    ),
    "INFO GET /trays took_ms=4 status=429": "GET <PATH> took_ms=<NUM> status=<NUM>",
    "ERROR lookup 4 raised ORA-00060": "lookup <NUM> raised <ID>",
    "ERROR helper 4 exited with code 0xC0000409": "helper <NUM> exited with code <HEX>",
    "ERROR write of 4 gave ret=-22": "write of <NUM> gave ret=<NUM>",
    'WARN the oven answered {"status":"failed","error":"tray jammed"}': "the oven answered <DATA>",
    "WARN the mixer answered Reply(ok=false, n=4)": "the mixer answered Reply(<DATA>)",
    "INFO the rack holds Bin(n=1),Bin(n=2) today": "the rack holds Bin(<DATA>),Bin(<DATA>) today",
    "INFO the peers are 192.0.2.1:80, 192.0.2.2:80": "the peers are <IP>:<NUM>, <IP>:<NUM>",
    "INFO the mill sent Sack(n=1, tags=[Tag(x=": "the mill sent Sack(<DATA>",
    "ERROR caught org.h2.jdbc.JdbcTimeoutException in the loop": "caught org.h2.jdbc.JdbcTimeoutException in the loop",
    "ERROR 批次 7 分配失败": "批次 <TIME>配失败",
    "INFO 等待5秒重试": "等待<TIME>重试",
    "INFO search query: rye bread near me": "search query: rye bread near me",
    'INFO saved profile full_name="Ada Baker"': 'saved profile full_name="Ada Baker"',
    '{"level":"warn","msg":"request served","method":"GET","path":"/trays/4","status":404}': (
        "request served | GET /trays/<ID> <NUM>"
    ),
    '{"level":"warn","msg":"lookup over","status":404}': "lookup over",
    'level=error msg="sync failed" err="dial tcp 192.0.2.4:80: connection refused" error_code=E42': (
        "sync failed | error: dial tcp <IP>:<NUM>: connection refused"
    ),
    'I0104 08:15:02.719516    4178 tray.go:89] "Tray moved" tray="shop/rye" n=4': (
        '"Tray moved" tray="shop/rye" n=<NUM>'
    ),
    "2027-01-04 08:15:02.117 UTC [412] ERROR:  deadlock detected": "deadlock detected",
    "19:50:53.327 INFO  t.c.Oven#115 TraceID: 66ea073509f4c213 SpanID: c46355406540fc81 [bake][Bake the tray]": (
        "t.c.Oven#<NUM> TraceID: <HEX> SpanID: <HEX> [bake][Bake the tray]"
    ),
}


@pytest.fixture
def connection(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as old, old:
        old.executescript((ROOT / "tests/fixtures/state-v1.sql").read_text(encoding="utf-8"))
        rows = [(template_id(text), text, "0" * 16, FIRST_SEEN, FIRST_SEEN) for text in KNOWN.values()]
        old.executemany("INSERT INTO templates VALUES (?, ?, NULL, ?, ?, ?, NULL)", rows)
    with writing(tmp_path) as connection:
        yield connection


def first_seen(books, lines, now):
    templates = [template.current for template in books.count(lines, now)]
    books.checkpoint(now)
    name = "logsim_template_first_seen_timestamp_seconds"
    shown = {sample.labels["template_id"]: sample.value for sample in books.metrics() if sample.name == name}
    return {template.text: shown[template.id] for template in templates}


def test_known_messages_keep_their_first_seen_time_under_new_ids(connection):
    Books(connection, UPGRADED)
    found = first_seen(Books(connection, UPGRADED + 60), KNOWN, UPGRADED + 60)  # also after a restart
    assert found == dict.fromkeys(found, FIRST_SEEN)
    assert len(found.keys() - KNOWN.values()) > 15


def test_new_messages_are_still_new(connection):
    lines = ["ERROR the oven caught fire", "ERROR order 4 not shipped", "ERROR cache warmed failed", "GET /cart 503"]
    assert set(first_seen(Books(connection, UPGRADED), lines, UPGRADED).values()) == {UPGRADED}


def test_an_outcome_that_was_masked_is_news_again_after_a_day(connection):
    books, later = Books(connection, UPGRADED), UPGRADED + GRACE + 1
    books.count(['WARN the oven answered {"status":"ok"}'], later)
    assert set(first_seen(books, ['WARN the oven answered {"error":"door open"}'], later).values()) == {later}
