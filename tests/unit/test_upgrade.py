"""After an upgrade or a change of rules, known messages raise no alert, and new failures do."""

import re
import sqlite3
from contextlib import closing

import pytest

from logsim.mining.forerunners import SETTLING
from logsim.state.database import FILE_NAME, writing
from logsim.web.problem_watcher import ProblemWatcher
from tests.support import ROOT
from tests.support.books import Books
from tests.support.known_records import KNOWN

UPGRADED = 1798884000  # soon after the fixtures were written
NEW_FAILURES = [
    "ERROR the oven caught fire",
    "ERROR order 4 not shipped",
    '{"level":"error","event_type":"door_failed","rack":4,"oven":"north"}',
    "ERROR order 4 shipped",
    "ERROR payment 4 failed: card stolen",
    "ERROR the label printer failed: timeout",
    "ERROR mailed the invoice to nobody today, and failed",
    '192.0.2.8 - - [02/Jan/2027:09:15:02 +0000] "GET /cart HTTP/1.1" 503 512 "-" "probe/1.0"',
    "ERROR the till crashed\njava.lang.OutOfMemoryError: Java heap space\n\tat shop.Till.ring(Till.java:40)",
]


class Daemon(Books):
    def __init__(self, connection, now, **settings):
        super().__init__(connection, now, **settings)
        self.connection = connection


@pytest.fixture(params=["0.1.0", "0.2.0"])
def upgraded(request, tmp_path):
    statements = (ROOT / f"tests/fixtures/known-by-{request.param}.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as old:
        old.executescript(re.sub(r" STRICT,?| ANY", "", statements))  # which an older SQLite refuses
    with writing(tmp_path) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        Daemon(connection, UPGRADED)
        yield Daemon(connection, UPGRADED + 30)  # the change is still known after a restart


def news(books, records, now, service="shop") -> list[str]:
    """Counts the records. Gives the templates of the series that the state takes for new ones."""
    books.count(records, now, service)
    books.checkpoint(now)
    query = "SELECT text FROM counts JOIN templates ON id = template_id WHERE first_read = ? ORDER BY text"
    return [text for (text,) in books.connection.execute(query, [now])]


def test_known_messages_are_no_news_in_any_service_that_logged_them(upgraded):
    assert news(upgraded, KNOWN, UPGRADED + 60) == []
    assert news(upgraded, KNOWN, UPGRADED + 600, "mill") == []


@pytest.mark.parametrize("known_come_first", [True, False])
def test_new_failures_are_news(upgraded, known_come_first):
    news(upgraded, KNOWN * known_come_first, UPGRADED + 60)
    assert [line for n, line in enumerate(NEW_FAILURES) if not news(upgraded, [line], UPGRADED + 120 + 60 * n)] == []


def test_only_a_new_failure_raises_an_alert(upgraded, tmp_path):
    for minute in range(1, 180):
        news(upgraded, ["INFO order 4 shipped"] * 30, now := UPGRADED + 60 * minute)
    news(upgraded, [*KNOWN, NEW_FAILURES[0]] * 20, now + 60)
    watcher = ProblemWatcher(tmp_path, lambda: upgraded.ledger.snapshot)
    watcher.look(now + 60)
    assert [problem.text for problem in watcher.findings.new] == ["the oven caught fire"]


def test_a_known_failure_is_news_in_a_service_that_never_logged_it(upgraded):
    assert news(upgraded, ["ERROR the label printer failed again"], UPGRADED + 60, "till") != []


@pytest.fixture
def books(tmp_path):
    with writing(tmp_path) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        books = Daemon(connection, UPGRADED - 600, input__labels=["namespace"])
        books.ledger.set_baseline(UPGRADED - 600)
        yield books


SKU = {"mining__masks": {"SKU": "sku-[a-z]+"}}


@pytest.mark.parametrize(("before", "after"), [({}, SKU), (SKU, {}), ({}, {"mining__pinned": {"out": "<*> sold out"}})])
def test_a_known_message_is_no_news_under_the_users_new_rules(books, before, after):
    books.reload(UPGRADED - 600, **before)
    [former] = news(books, ["WARN sku-kettle sold out"], UPGRADED - 500)
    books.reload(UPGRADED, **after)
    assert news(books, ["WARN sku-kettle sold out"], UPGRADED + 5 * SETTLING) == []
    assert books.pipeline.miner.match("sku-kettle sold out").text != former


def test_without_a_change_of_rules_a_near_message_is_news(books):
    news(books, ["ERROR the fan is slow"], UPGRADED - 500)
    assert news(books, ["ERROR the fan is slow today"], UPGRADED) != []


def test_a_message_that_outlives_the_change_excuses_no_other(books):
    news(books, ["ERROR the fan is slow"], UPGRADED - 500)
    books.reload(UPGRADED, **SKU)
    news(books, ["ERROR the fan is slow"], UPGRADED + SETTLING + 60)
    assert news(books, ["ERROR the fan is slow today"], UPGRADED + SETTLING + 120) != []


@pytest.mark.parametrize(
    ("goes_on", "later", "is_news"), [(False, 60, False), (True, 60, True), (False, SETTLING, True)]
)
def test_a_failure_in_a_masks_place_is_known_only_if_the_old_series_has_just_stopped(books, goes_on, later, is_news):
    news(books, ["ERROR lookup raised a7"], UPGRADED - 500)
    books.reload(UPGRADED, **SKU)
    news(books, ["ERROR lookup raised a7"] * goes_on, UPGRADED + 30)
    assert bool(news(books, ["ERROR lookup raised ENOSPC"], UPGRADED + later)) == is_news


def test_a_failure_that_only_staging_knew_is_news_in_production(books):
    def failure(namespace):
        return [f'{{"level":"error","msg":"sku-kettle is lost","namespace":"{namespace}"}}']

    news(books, failure("staging"), UPGRADED - 500)
    books.reload(UPGRADED, input__labels=["namespace"], **SKU)
    assert news(books, failure("staging"), UPGRADED + 60) == []
    assert news(books, failure("production"), UPGRADED + 120) != []
