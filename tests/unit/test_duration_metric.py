"""`logsim_template_duration_seconds`, through the ledger and a scrape."""

import json

import pytest

from tests.support.books import Books

NOW = 1_800_000_000


def shown(books, now, *lines):
    """Each timed series' count and sum, after a checkpoint with these lines."""
    books.count(lines, now)
    books.checkpoint(now)
    values = [each.value for each in books.metrics() if each.name.startswith("logsim_template_duration_seconds")]
    return [round(value, 6) for value in values]


def test_it_is_born_at_zero_and_never_steps_back(connection):
    books = Books(connection, NOW, metrics__hold_new="1m")
    assert shown(books, NOW, "baked in 250 ms", "baked in 2s", "oven is warm") == [0, 0]
    books = Books(connection, NOW + 30, metrics__hold_new="1m")
    assert shown(books, NOW + 30) == [0, 0]
    assert shown(books, NOW + 61, "baked in 1s") == [3, 3.25]
    books = Books(connection, NOW + 62, metrics__hold_new="1m")
    assert shown(books, NOW + 62) == [3, 3.25]


def test_an_old_series_first_duration_is_held_too(connection):
    books = Books(connection, NOW, metrics__hold_new="1m")
    assert shown(books, NOW, '{"msg": "baked"}') == shown(books, NOW + 61) == []
    assert shown(books, NOW + 70, '{"msg": "baked", "took_ms": 500}') == [0, 0]
    assert shown(books, NOW + 131) == [1, 0.5]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"db_ms": 20, "total_ms": 90, "timeout_ms": 5000}, [1, 0.09]),
        ({"took_ms": 0}, [1, 0]),
        ({"took_ms": -1}, []),
        ({"latency": 31}, []),
    ],
)
def test_an_events_longest_measured_duration_counts_if_its_unit_is_known(connection, fields, expected):
    assert shown(Books(connection, NOW, metrics__hold_new=0), NOW, json.dumps({"msg": "baked"} | fields)) == expected


def test_only_series_within_the_budget_are_timed(connection):
    books = Books(connection, NOW, metrics__hold_new=0, metrics__series_budget=1)
    assert shown(books, NOW, "baked in 1s", "baked in 1s", "the van left after 9s") == [2, 2]


def test_rows_that_kafka_never_confirms_do_not_count(connection):
    books = Books(connection, NOW, metrics__hold_new=0)
    assert shown(books, NOW, "baked in 1s") == [1, 1]
    books.count(["baked in 5s"], NOW + 1)
    books.ledger.store(NOW + 1)
    books.ledger.drop(("logs", 0), after=1)
    assert shown(books, NOW + 2) == [1, 1]
