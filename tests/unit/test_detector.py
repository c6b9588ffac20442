"""The detector of change, on made-up counts."""

from contextlib import suppress
from math import inf, isfinite, pi, sin
from random import Random

import msgspec
import numpy as np
import pytest

from benchmarks.calm_week import poisson
from benchmarks.changes import print_cost
from logsim.detection.cohorts import Cohort, cohorts_by_label, compare
from logsim.detection.detector import find_changes
from logsim.detection.significance import best_score, runs
from logsim.detection.window import NothingToCompare, Window
from logsim.rules.levels import LEVELS
from logsim.state.source import DAY, HOUR, MINUTE, Coverage, Series
from tests.support.histories import history_of

START = 20_000 * DAY
END = 6 * 60  # times are in minutes after START
ONSET = END - 40


def during(first, stop, rate, otherwise=0):
    return lambda minute: rate if first <= minute < stop else otherwise


def shop(**loads):
    """Each line's rate, by its service, level and text. `loads` multiply a service's rates."""
    usual = {"Request served": 100, "Cache hit": 50, "Session opened": 20, "Slow client": 4, "Request failed": 1}
    levels = {"Slow client": "warn", "Request failed": "error"}
    return {
        (service, levels.get(text, "info"), text): lambda minute, rate=rate, service=service: (
            rate * loads.get(service, lambda minute: 1)(minute)
        )
        for service in ("web", "db", "mail")
        for text, rate in usual.items()
    }


def counted(lines, end=END, seed=1):
    """A line's rate may be a dict, which gives exact counts."""
    random = Random(seed)
    return {
        Series(text, service, level): {
            START + minute * MINUTE: rate.get(minute, 0) if isinstance(rate, dict) else poisson(random, rate(minute))
            for minute in range(end)
        }
        for (service, level, text), rate in lines.items()
    }


def found_in(source, since=None, until=None):
    times = (minute and START + minute * MINUTE for minute in (since, until))
    return find_changes(source, Window.within(source.coverage(), *times).with_history())


def changes(lines, end=END, since=None, until=None):
    return found_in(history_of(counted(lines, end)), since, until)


def brief(found):
    return [(change.change, change.service, change.template) for change in found]


def minute_of(time):
    return (time - START) / MINUTE


@pytest.mark.parametrize("seed", range(5))
def test_chance_is_no_change(seed):
    assert found_in(history_of(counted(shop(), seed=seed))) == []


@pytest.mark.parametrize(
    ("level", "text", "usual", "rate", "length", "kind"),
    [
        ("info", "Cache hit", 50, 150, 40, "up"),
        ("info", "Cache hit", 50, 400, 2, "up"),
        ("info", "Request served", 100, 1000, 40, "up"),
        ("warn", "Slow client", 4, 16, 10, "up"),
        ("error", "Request failed", 1, 6, 15, "up"),
        ("info", "Request served", 100, 20, 40, "down"),
        ("info", "Request served", 100, 0, 10, "down"),
        ("info", "Session opened", 20, 0, 40, "gone"),
    ],
)
def test_a_change_has_its_onset_its_end_and_its_rates(level, text, usual, rate, length, kind):
    (found,) = changes(shop() | {("db", level, text): during(ONSET, ONSET + length, rate, usual)})
    assert (found.change, found.service, found.level, found.template) == (kind, "db", level, text)
    assert minute_of(found.onset) == pytest.approx(ONSET, abs=1 if max(usual, rate) >= 20 else 2)
    assert (found.end and minute_of(found.end)) == (None if length == 40 else pytest.approx(ONSET + length, abs=1))
    assert (found.before_rate, found.after_rate) == pytest.approx((usual, rate), rel=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_a_long_change_near_the_least_factor_is_not_told_as_a_short_deep_one(seed):
    counts = counted(shop() | {("db", "info", "Cache hit"): during(ONSET, ONSET + 25, 53, 100)}, seed=seed)
    counts[Series("Cache hit", "db", "info")] |= {START + (ONSET + 10 + minute) * MINUTE: 10 for minute in range(2)}
    (found,) = found_in(history_of(counts))
    assert (minute_of(found.onset), minute_of(found.end)) == pytest.approx((ONSET, ONSET + 25), abs=1.5)


def test_a_short_surge_shows_in_a_long_window():
    lines = shop() | {("db", "warn", "Slow client"): during(2000, 2005, 60, 4)}
    (found,) = changes(lines, end=2 * 1440, since=1440)
    assert minute_of(found.onset) == pytest.approx(2000, abs=1)


def test_a_change_that_began_before_the_window_has_its_true_onset():
    (found,) = changes(shop() | {("db", "error", "Lock timed out"): during(END - 75, END, 30)})
    assert (found.change, minute_of(found.onset)) == ("up", pytest.approx(END - 75, abs=1))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (("db", "error", "Queue is full"), ["new"]),  # known in another service
        (("web", "warn", "Cache hit"), ["new"]),  # known at a level that is no failure
        (("web", "fatal", "Request failed"), ["new"]),
        (("web", "debug", "Cache hit"), ["up"]),
    ],
)
def test_new_means_new_for_the_service_and_for_a_failing_level(line, expected):
    lines = shop() | {("web", "error", "Queue is full"): lambda minute: 1, line: during(ONSET, END, 5)}
    assert [change.change for change in changes(lines)] == expected


@pytest.mark.parametrize(
    ("level", "text", "events", "is_news"),
    [
        ("info", "Index rebuilt", 1, False),
        ("warn", "Clock adjusted", 1, False),
        ("unknown", "Index rebuilt", 2, False),
        ("info", "Index rebuilt", 20, True),
        ("error", "Ledger is locked", 1, True),
        ("fatal", "Giving up", 1, True),
        ("unknown", "write /data/7: no space left on device", 1, True),
        ("unknown", "连接数据库失败", 3, True),
    ],
)
def test_a_rare_line_is_new_only_if_it_is_severe(level, text, events, is_news):
    assert brief(changes(shop() | {("db", level, text): {ONSET: events}})) == [("new", "db", text)] * is_news


def test_one_more_rare_error_is_no_news_where_there_are_many():
    rare = {("db", "error", f"Oddity {number}"): {number * 12: 1} for number in range(29)}
    assert changes(shop() | rare) == []


def test_a_crash_is_news_the_second_time_too():
    assert brief(changes(shop() | {("db", "fatal", "Giving up"): {30: 1, ONSET: 1}})) == [("up", "db", "Giving up")]


def test_a_crash_at_the_same_time_as_last_nights_is_no_nightly_job():
    lines = shop() | {("db", "fatal", "Giving up"): {190: 1, 1440 + 190: 1}}
    assert brief(changes(lines, end=1440 + 220)) == [("up", "db", "Giving up")]


def test_a_stray_event_is_no_history_against_which_all_is_new():
    counts = counted(shop(), end=50) | {
        Series("Request served", "db", "info", (("pod", "late"),)): {START - 3 * HOUR: 1}
    }
    assert found_in(history_of(counts)) == []
    counts[Series("Request served", "db", "info", (("pod", "late"),))] = {START - n * HOUR: 1 for n in range(1, 6)}
    with pytest.raises(NothingToCompare, match="too few events"):
        found_in(history_of(counts))


def test_a_flood_of_new_errors_after_a_quiet_history_is_new():
    errors = {("db", "error", f"Fault {number}"): during(ONSET, END, 1000) for number in range(5)}
    found = changes({("db", "info", "Heartbeat"): lambda minute: 0.1} | errors)
    assert sorted(brief(found)) == [("new", "db", text) for _, _, text in errors]


def test_a_line_that_is_older_than_the_history_is_not_new():
    lines = shop() | {("db", "error", "Ledger is locked"): {ONSET: 1}}
    counts = counted(lines)
    counts[Series("Ledger is locked", "db", "error")][START - 20 * DAY] = 1
    assert found_in(history_of(counts)) == []


def test_a_rise_in_all_traffic_is_no_change():
    assert changes(shop(**dict.fromkeys(("web", "db", "mail"), during(ONSET, END, 6, 1)))) == []


def test_a_service_that_is_read_ahead_of_the_others_does_not_surge():
    source, end = (
        history_of(counted(shop(web=during(END - 1, END, 0.1, 1), mail=during(END - 1, END, 0.1, 1)))),
        END - 0.9,
    )
    assert find_changes(source, Window.within(Coverage(START, START + end * MINUTE, START))) == []


def test_a_service_that_is_only_busier_is_one_change():
    (found,) = changes(shop(db=during(ONSET, END, 8, 1)))
    assert (found.change, found.service, found.level, found.whole_service) == ("up", "db", "info", True)


def test_errors_that_outgrow_their_busier_service_come_first():
    lines = shop(db=during(ONSET, END, 8, 1)) | {("db", "error", "Request failed"): during(ONSET, END, 60, 1)}
    assert brief(changes(lines)) == [("up", "db", "Request failed"), ("up", "db", "Request served")]


def test_failures_that_rise_together_do_not_excuse_each_other():
    errors = {("db", "error", f"Fault {number}"): during(ONSET, END, 200, 10) for number in range(6)}
    assert sorted(brief(changes(shop() | errors))) == [("up", "db", text) for _, _, text in errors]


def test_a_service_that_falls_silent_comes_before_the_errors_that_it_causes():
    lines = shop(db=during(ONSET, END, 0, 1)) | {("web", "error", "Request failed"): during(ONSET + 2, END, 90, 1)}
    found = changes(lines)
    assert (found[0].change, found[0].service, found[0].whole_service) == ("gone", "db", True)
    assert ("up", "web", "Request failed") in brief(found)


@pytest.mark.parametrize(
    ("services", "load", "kind"),
    [(["db", "web"], 0, "gone"), (["db", "mail", "web"], 0, "gone"), (["db", "mail", "web"], 0.05, "down")],
)
def test_services_that_collapse_together_do_not_excuse_each_other(services, load, kind):
    heartbeat = {("cron", "info", "Tick"): lambda minute: 2} if len(services) == 3 else {}
    found = changes(shop(**dict.fromkeys(services, during(ONSET, END, load, 1))) | heartbeat)
    assert sorted({(c.change, c.service, c.whole_service) for c in found}) == [(kind, name, True) for name in services]
    assert all(minute_of(change.onset) == pytest.approx(ONSET, abs=1) for change in found)


def test_the_work_of_a_lone_service_is_gone_while_its_errors_go_on():
    lines = {line: rate for line, rate in shop(db=during(ONSET, END, 0, 1)).items() if line[0] == "db"}
    found = changes(lines | {("db", "error", "Request failed"): during(ONSET, END, 100, 1)})
    assert brief(found)[:2] == [("up", "db", "Request failed"), ("gone", "db", "Request served")]


def test_the_earlier_of_two_failures_comes_first_though_it_is_the_smaller():
    lines = shop() | {
        ("db", "error", "Replica is behind"): during(ONSET, END, 3),
        ("web", "error", "Upstream timed out"): during(ONSET + 2, END, 900),
        ("mail", "info", "Retry scheduled"): during(ONSET - 5, END, 5000),
    }
    assert [change.service for change in changes(lines)] == ["db", "web", "mail"]


def test_a_warning_that_starts_a_chain_of_errors_comes_first():
    lines = shop() | {
        ("db", "warn", "Lock wait timeout"): during(ONSET, END, 20),
        ("web", "error", "Query failed"): during(ONSET + 1, END, 20),
        ("mail", "error", "Upstream failed"): during(ONSET + 3, END, 20),
    }
    assert [change.service for change in changes(lines)] == ["db", "web", "mail"]


def test_a_canarys_rate_is_over_the_time_in_which_it_ran():
    canary = (("version", "2"),)
    late = counted({("db", "warn", "Lock wait timeout"): during(END - 60, END, 20)})
    source = history_of(counted(shop()) | {msgspec.structs.replace(key, labels=canary): late[key] for key in late})
    found = compare(*cohorts_by_label(source, Window.within(source.coverage(), START), canary)[:2])
    assert (found[0].change, found[0].after_rate) == ("new", pytest.approx(20, rel=0.1))


@pytest.mark.parametrize(
    "gap", [(100, 200), (ONSET - 3, ONSET + 14), (END - 130, END - 50), (308, 322), (317, 326), (323, 329)]
)
def test_a_gap_in_all_logs_is_no_change(gap):
    assert changes(shop(**dict.fromkeys(("web", "db", "mail"), during(*gap, 0, 1)))) == []


def test_the_hour_after_an_incident_is_calm():
    lines = shop() | {
        ("db", "error", "Ledger is locked"): during(200, 290, 100),
        ("db", "info", "Retry scheduled"): during(200, 290, 100),
        ("db", "info", "Request served"): during(200, 290, 5, 100),
    }
    assert changes(lines) == []


def test_an_earlier_incident_does_not_hide_the_next():
    lines = shop() | {("db", "error", "Request failed"): lambda m: 80 if 100 <= m < 120 or ONSET <= m < END - 20 else 1}
    assert brief(changes(lines)) == [("up", "db", "Request failed")]


@pytest.mark.parametrize("level", ["info", "error"])
@pytest.mark.parametrize("end", [135, 3 * 60, 5 * 60 + 12, END])
def test_an_hourly_job_is_no_surge(level, end):
    assert changes(shop() | {("db", level, "Row exported"): lambda minute: 300 * (10 <= minute % 60 < 13)}, end) == []


def test_an_hourly_job_whose_first_run_is_cut_off_is_no_surge():
    job = {("db", "info", "Row exported"): lambda minute: 300 * ((minute + 3) % 60 < 4)}
    assert changes(shop() | job, end=150, since=90) == []


@pytest.mark.parametrize(("size", "kind"), [(10, "up"), (0, "gone")])
def test_an_hourly_job_that_swells_or_stops_is_a_change(size, kind):
    def job(minute):
        return 300 * (10 <= minute % 60 < 13) * (size if minute >= 8 * 60 else 1)

    found = changes(shop() | {("db", "warn", "Row skipped"): job}, end=11 * 60, since=8 * 60)
    assert brief(found) == [(kind, "db", "Row skipped")]


def nightly(surge_at=None):
    def day(minute):
        return 1 - 0.7 * sin(2 * pi * (minute / 1440 + 0.1))

    def job(minute):
        return 1 + 200 * (120 <= minute % 1440 < 145 or (surge_at is not None and surge_at <= minute < surge_at + 25))

    return shop(web=day, db=day, mail=day) | {("db", "warn", "Table locked for backup"): job}


def test_a_day_with_a_nightly_job_is_calm():
    source = history_of(counted(nightly(), end=2 * 1440))
    assert [change for hour in range(24, 48) for change in found_in(source, hour * 60, hour * 60 + 60)] == []


def test_the_nightly_job_at_noon_is_a_surge():
    assert brief(changes(nightly(1440 + 730), end=1440 + 780)) == [("up", "db", "Table locked for backup")]


class Stored:
    """A source that keeps only hours before a time, and holds its caller to the limits of the interface."""

    def __init__(self, counts, minutes_from):
        self._minutes_from, coarse = minutes_from, {series: {} for series in counts}
        for series, minutes in counts.items():
            for start, events in minutes.items():
                start -= start % HOUR if start < minutes_from else 0
                coarse[series][start] = coarse[series].get(start, 0) + events
        self._history = history_of(coarse)
        self.series, self.templates = self._history.series, self._history.templates

    def coverage(self):
        return msgspec.structs.replace(self._history.coverage(), minutes_from=self._minutes_from)

    def counts(self, edges, selection):
        assert list(edges) == sorted(set(edges))
        assert all(edge % (HOUR if edge < self._minutes_from else MINUTE) == 0 for edge in edges)
        if selection.template_ids is None:
            assert len(edges) <= 40
            assert sum(edge % HOUR > 0 for edge in edges) <= 15
        else:
            assert len(edges) <= 3000
            assert len(selection.template_ids) <= 300
        return self._history.counts(edges, selection)


@pytest.fixture(scope="module")
def ten_days():
    def weekly(minute):
        return 1 + 100 * (600 <= minute % (7 * 1440) < 620)

    lines = {line: rate for line, rate in shop().items() if line[0] == "db"} | {
        ("db", "warn", "Vacuum took a lock"): weekly,
        ("db", "error", "Request failed"): during(5 * 1440 + 70, 5 * 1440 + 100, 50, 1),
    }
    return Stored(counted(lines, end=9 * 1440), START + 7 * DAY)


def test_a_weekly_job_is_no_surge(ten_days):
    assert found_in(ten_days, 7 * 1440 + 590, 7 * 1440 + 650) == []


@pytest.mark.parametrize(("since", "until"), [(5 * 1440 + 65, 5 * 1440 + 110), (4 * 1440 + 7, None)])
def test_an_old_change_is_found_to_the_hour(ten_days, since, until):
    (found,) = found_in(ten_days, since, until)
    assert (found.template, minute_of(found.onset)) == ("Request failed", pytest.approx(5 * 1440 + 70, abs=60))


def test_every_window_keeps_to_the_limits_of_the_interface():
    random = Random(1)
    for _ in range(300):
        start = START + random.uniform(0, DAY)
        end = start + 10 ** random.uniform(2.5, 6.5)
        coverage = Coverage(start, end, max(start, (end - 2 * DAY) // HOUR * HOUR))
        window = Window.within(coverage, end - (end - start) * random.random() ** 4).with_history()
        coarse, fine = window.coarse_edges(), window.fine_edges()
        assert coarse == sorted(set(coarse))
        assert len(coarse) <= 40
        assert sum(edge % HOUR > 0 for edge in coarse) <= 15
        assert len(fine) <= 3000


def test_ragged_counts_give_sound_answers():
    random, answers = Random(1), []

    def ragged(length):
        lines = {}
        for _ in range(random.randint(1, 8)):
            first, size, density = random.randrange(length), 10 ** random.randint(0, 4), random.random() ** 3
            minutes = [first, *(m for m in range(random.randrange(length)) if random.random() < density)]
            series = Series(random.choice("abcd"), random.choice("xy"), random.choice(LEVELS))
            lines[series] = {START + minute * MINUTE: random.randint(1, size) for minute in minutes}
        return history_of(lines)

    for _ in range(400):
        length = random.choice([1, 2, 5, 30, 200, 2000])
        source = ragged(length)
        answers += compare(Cohort.whole(ragged(length)), Cohort.whole(source), however_rare=random.random() < 0.5)
        with suppress(NothingToCompare):
            answers += found_in(source, random.choice([None, random.randrange(length)]))
    assert {change.change for change in answers} == {"new", "up", "down", "gone"}
    for change in answers:
        assert START <= change.onset <= (change.end or inf)
        assert all(map(isfinite, (change.importance, change.before_rate, change.after_rate)))


@pytest.mark.parametrize(("since", "until"), [(END + 5, None), (-90, -30), (200, 100), (110, 130)])
def test_a_window_with_no_events_is_refused(since, until):
    with pytest.raises(NothingToCompare):
        changes(shop(**dict.fromkeys(("web", "db", "mail"), during(100, 140, 0, 1))), since=since, until=until)


@pytest.mark.parametrize("ratio", [1 / 8, 1.4, 64])
def test_the_best_score_is_that_of_the_best_run(ratio):
    random = np.random.default_rng(7)
    for size in (0, 1, 5, 300):
        expected = random.uniform(0, 9, size)
        counts = random.poisson(expected * random.choice([0.1, 1, 1, 30], size))
        scores = [run.score for run in runs(counts.tolist(), expected.tolist(), ratio)]
        assert best_score(counts, expected, ratio) == pytest.approx(max(scores, default=0))


def test_the_benchmark_of_its_cost_finds_the_series_that_rose(capsys):
    print_cost(series=200)  # of which two rise
    assert capsys.readouterr().out.count(" s, 2 changes") == 2
