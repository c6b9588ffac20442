"""An event's time: its spellings, and which source it comes from."""

import json
import math
import random
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import available_timezones

import pytest

from logsim.rules.zones import zone_named
from tests.support.events import Reader, seconds

WHEN = seconds("2027-01-04T15:15:02")
KAFKA = seconds("2027-01-04T20:00:00")


def time_in_file(text, **settings):
    reader = Reader(**settings)
    reader.file(text)
    return reader.times[-1]


def time_of_record(record, time=KAFKA, **settings):
    reader = Reader(**settings)
    reader.records(record, time=time)
    return reader.times[-1]


SPELLINGS = [
    "2027-01-04T15:15:02Z",
    "2027-01-04T16:15:02+01:00",
    "2027-01-04 20:45:02 +0530",
    "2027-01-04 07:15:02-08",
    "2027-01-04 23:15:02 GMT+8",
    "2027-01-04 16:15:02 CET",
    "2027-01-04 15:15:02 +0000 UTC",
    "2027-01-04 23:15:02 Asia/Shanghai",
    "2027/01/04 15:15:02",
    "2027.01.04 15:15:02",
    "2027-01-04-15.15.02",
    "2027-01-04_15-15-02",
    "20270104 151502",
    "20270104T151502Z",
    "270104 15:15:02",
    "27/01/04 15:15:02",
    "01/04/2027 15:15:02",
    "1/4/27 3:15:02 PM",
    "04.01.2027 15:15:02",
    "01-04 15:15:02",
    "Jan  4 15:15:02",
    "Mon Jan  4 15:15:02 2027",
    "Mon Jan 4 10:15:02 EST 2027",
    "Monday, 04 January 2027 15:15:02 GMT",
    "Mon 2027-01-04 15:15:02 UTC",
    "04/Jan/2027:10:15:02 -0500",
    "04-JAN-27 15.15.02",
    "2027 Jan 4 15:15:02",
    "Jan 4, 2027 3:15:02\u202fPM",
    "2027-01-04 03:15:02 p. m.",
    "2027年1月4日 15:15:02",
    "2027年01月04日15时15分2秒",
    "2027年1月4日 星期一 下午3:15:02",
    "2027/1/4 下午3:15:02",
    "一月 04, 2027 3:15:02 下午",
    "1799075702",
    "1799075702000",
    "1799075702.000",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("form", ["{} WARN rye is low", "[{}] [warn] rye is low", "WARN | {} | rye is low"])
def test_a_spelling_in_a_header(spelling, form):
    reader = Reader()
    assert [event[:2] for event in reader.file(form.format(spelling))] == [("rye is low", "warn")]
    assert reader.times == [WHEN]


@pytest.mark.parametrize(
    "value",
    [
        *(spelling for spelling in SPELLINGS if "\u202f" not in spelling),
        *(1799075702 * 1000**power for power in range(4)),
        "1799075702000000",
        "20270104151502",
        "/Date(1799075702000)/",
    ],
)
def test_a_spelling_in_a_field(value):
    text = json.dumps({"msg": "a", "time": value}, ensure_ascii=False)
    assert time_in_file(text) == time_in_file(text.replace("/", "\\/")) == WHEN


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        ("12:05:00 AM", "00:05:00"),
        ("12:05:00 PM", "12:05:00"),
        ("上午12:05:00", "00:05:00"),
        ("09:05:00,25", "09:05:00.25"),
        ("9:5:0:25", "09:05:00.025"),
        ("09:05:00.123456789", "09:05:00.123457"),
    ],
)
def test_noon_midnight_and_fractions(clock, expected):
    assert time_in_file(f"2027-01-04 {clock} INFO a") == pytest.approx(seconds(f"2027-01-04T{expected}"), abs=1e-6)


def test_any_moment_reads_as_the_standard_library_wrote_it():
    draw, reader, expected = random.Random(1), Reader(), []
    for _ in range(2000):
        zone = timezone(timedelta(minutes=15 * draw.randint(-48, 56)))
        moment = datetime.fromtimestamp(draw.randrange(10**8, 4 * 10**9), UTC).astimezone(zone)
        form = draw.choice(["%Y-%m-%dT%H:%M:%S%z", "%d/%b/%Y:%H:%M:%S %z", "%a, %d %B %Y %I:%M:%S %p %z"])
        reader.file(f"{moment:{form}} INFO a")
        expected.append(moment.timestamp())
    assert reader.times == expected


@pytest.mark.parametrize(
    "line",
    [
        "15:15:02 INFO a clock alone",
        "due 2027-01-04 15:15:02",
        "2027-02-30 15:15:02 INFO no such day",
        "2027-01-04 25:15:02 INFO no such hour",
        '{"msg":"a duration","time":0.001234567891}',
        '{"msg":"a date","time":"2027-01-04"}',
    ],
)
def test_a_line_in_a_file_may_have_no_time(line):
    assert time_in_file(line) is None


def test_a_missing_year_is_the_latest_that_is_not_in_the_future():
    now = seconds("2027-01-02")
    assert time_in_file("Dec 31 23:00:00 gate a: b", now=now) == seconds("2026-12-31T23:00")
    assert time_in_file("Jan  2 08:00:00 gate a: ahead of UTC", now=now) == seconds("2027-01-02T08:00")
    assert time_in_file("Feb 29 08:00:00 gate a: b", now=now) == seconds("2024-02-29T08:00")


def test_the_order_of_day_and_month_follows_the_events_before():
    assert time_in_file("01/02/2026 00:00:01 INFO a") == seconds("2026-01-02T00:00:01")
    assert time_in_file("31/01/2026 23:59:59 INFO a\n01/02/2026 00:00:01 INFO a") == seconds("2026-02-01T00:00:01")
    assert time_of_record("04/01/2027 15:15:02 +0000 INFO a") == WHEN


def test_a_date_and_a_time_in_two_fields():
    assert time_in_file('date=2027-01-04 time=15:15:02 level=warning msg="fan is slow"') == WHEN


@pytest.mark.parametrize(
    "line", ["2027-01-04 23:15:02 INFO a", "2027-01-04 23:15:02 CST INFO a", "Jan  4 23:15:02 h a: b"]
)
def test_the_daemon_never_guesses_a_zone(line):
    assert time_of_record(line) == KAFKA
    assert time_of_record(line, time=math.nan) == Reader().now
    assert time_of_record(line, timezone="Asia/Shanghai") == time_of_record(line, timezone="+08:00") == WHEN


def test_the_innermost_certain_time_wins():
    def shipped(line):
        return json.dumps({"@timestamp": "2027-01-04T18:00:00Z", "message": line})

    for time_of in (time_of_record, time_in_file):
        assert time_of(shipped("2027-01-04T15:15:02Z INFO a")) == WHEN
        assert time_of(shipped('{"ts":1799075702,"msg":"a"}')) == WHEN
        assert time_of(shipped("2027-01-04 15:15:02 INFO a")) == seconds("2027-01-04T18:00")


def test_the_hour_that_comes_twice_is_the_one_nearer_the_record():
    line = "2026-10-25 02:30:00 INFO a"
    for utc in map(seconds, ("2026-10-25T00:30", "2026-10-25T01:30")):
        assert time_of_record(line, time=utc + 2, timezone="Europe/Berlin") == utc


def test_a_time_that_the_event_only_mentions_is_not_the_records():
    assert time_of_record('{"ts":1799075702,"msg":"1500012345 订单已创建"}') == WHEN
    assert time_of_record('{"msg":"plan renewed","created_at":"2020-05-05T00:00:00Z"}') == KAFKA
    assert time_of_record('{"msg":"a","time":1500000000,"@timestamp":"2027-01-04T15:15:02Z"}') == WHEN
    assert time_of_record('{"msg":"a","@timestamp":"2027-01-04T15:15:02Z","time":1500000000}') == WHEN
    assert time_of_record("2027-01-04T15:15:02Z INFO job=3 time=2020-05-05T00:00:00Z") == WHEN


def test_the_users_field_and_group():
    assert time_of_record('{"msg":"a","ts":1799000000,"job":{"at":1799075702}}', time_field="job.at") == WHEN
    assert time_of_record('{"msg":"a","time":1700000000,"ts":1799075702}', time_field="time") == 1700000000
    assert time_of_record("~1799075702~ a", header_pattern=r"~(?P<time>\d+)~") == WHEN


def test_an_unknown_zone_is_refused():
    with pytest.raises(ValueError, match="timezone: 'Mars/Base' is unknown"):
        Reader(timezone="Mars/Base")


@pytest.mark.parametrize("zone", ["Asia" + "/Far" * 900, "Asia/" + "F" * 9000, "America/Argentina/__init__/X", "Asia/"])
def test_a_name_that_is_no_zone_counts_as_none(zone):
    line = f"[04-Jan-2027 15:15:02 {zone}] PHP Warning:  no heat"
    assert time_in_file(line) in (WHEN, None)
    assert time_of_record(line) == KAFKA
    with pytest.raises(ValueError, match="is unknown"):
        Reader(timezone=zone)


def test_every_zone_of_the_database_has_a_name_that_is_taken():
    assert [name for name in available_timezones() if not zone_named(name)] == []
