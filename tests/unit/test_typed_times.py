from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from logsim.query.typed_times import parse_time


def at(text):
    return datetime.fromisoformat(text).timestamp()


NOW = at("2027-03-09T08:00Z")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("03:10", "2027-03-09T03:10Z"),
        ("3:10:30", "2027-03-09T03:10:30Z"),
        ("23:00", "2027-03-08T23:00Z"),
        ("11:00+08:00", "2027-03-09T03:00Z"),
        ("03:10 UTC", "2027-03-09T03:10Z"),
        ("yesterday 03:10", "2027-03-08T03:10Z"),
        ("today", "2027-03-09T00:00Z"),
        ("now", "2027-03-09T08:00Z"),
        ("2h", "2027-03-09T06:00Z"),
        ("1h30m ago", "2027-03-09T06:30Z"),
        ("now-2d", "2027-03-07T08:00Z"),
        ("2027-03-01", "2027-03-01T00:00Z"),
        ("2027-03-01 03:10", "2027-03-01T03:10Z"),
        ("2027-03-01t03:10:05.5-05:00", "2027-03-01T08:10:05.5Z"),
        ("1804561800", "2027-03-09T03:10Z"),
        ("1804561800000", "2027-03-09T03:10Z"),
    ],
)
def test_times(text, expected):
    assert parse_time(text, NOW, UTC) == at(expected)


def test_a_time_with_no_zone_is_in_the_given_one_across_a_change_of_clocks():
    now, berlin = at("2027-03-28T08:00Z"), ZoneInfo("Europe/Berlin")
    assert [parse_time(text, now, berlin) for text in ("09:00", "23:00")] == [
        at("2027-03-28T07:00Z"),
        at("2027-03-27T22:00Z"),
    ]


@pytest.mark.parametrize(
    ("start", "text", "expected"),
    [
        ("2027-03-09T07:00Z", "09:00", "2027-03-09T09:00Z"),
        ("2027-03-08T23:50Z", "00:10", "2027-03-09T00:10Z"),
        ("2027-03-09T07:00Z", "00:00", "2027-03-10T00:00Z"),
        ("2027-03-09T04:50Z", "04:40", "2027-03-09T04:40Z"),
    ],
)
def test_the_end_of_a_window_comes_after_its_start_but_not_tomorrow(start, text, expected):
    assert parse_time(text, NOW, UTC, after=at(start)) == at(expected)


@pytest.mark.parametrize("text", ["", "3", "25:00", "2 hours", "2027-13-01", "earliest", "1..5h", "today 7"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="is not a time"):
        parse_time(text, NOW, UTC)
