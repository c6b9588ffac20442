"""Which problems the daemon tells Prometheus are new. Times are in minutes."""

import json

import pytest
from msgspec.structs import astuple

from logsim.detection.new_problems import MAX_NEW_IN_A_SERVICE
from logsim.state.database import writing
from logsim.web.problem_watcher import ProblemWatcher
from tests.support.books import Books
from tests.support.state import opened

ZERO = 1_772_625_600


class Daemon:
    def __init__(self, connection, folder, **settings):
        self.books = Books(connection, ZERO, input__labels=["environment", "pod", "team"], **settings)
        self.books.ledger.set_baseline(ZERO)
        self._watcher = ProblemWatcher(folder, lambda: self.books.ledger.snapshot)
        self._folder, self._events = folder, []

    def log(self, minutes, text="served", level="info", service="shop", **labels):
        event = {"message": text, "service": service, "environment": "production", **labels}
        event |= {"level": level} if level else {}
        self._events += [json.dumps(event | {"time": ZERO + 60 * minute}) for minute in minutes]

    def new_at(self, minute):
        now = ZERO + 60 * minute
        self.books.count(self._events, now)
        self._events.clear()
        self.books.checkpoint(now)
        self._watcher.look(now)
        with opened(self._folder, now) as reader:
            for found in self._watcher.findings.new:
                key, service, level, _ = astuple(found.series)
                on_the_page = reader([service], [level], (("environment", "production"),)).marks
                assert on_the_page[key].new_since
        return sorted((found.text, found.series.service, found.series.level) for found in self._watcher.findings.new)

    def labels(self):
        return [dict(found.series.labels) for found in self._watcher.findings.new]


@pytest.fixture
def daemon(tmp_path):
    with writing(tmp_path) as connection:
        yield Daemon(connection, tmp_path)


def burst(minute, events=30):
    return [minute + place / events for place in range(events)]


def test_a_problem_is_new_for_its_service_and_its_level_and_for_an_hour(daemon):
    for service in ("shop", "mail"):
        daemon.log(range(-180, 3), service=service)
    daemon.log(range(-180, 3), "timed out", "error", "mail")
    daemon.log(range(-180, 3), "slow reply", "warn")
    daemon.log(burst(1), "timed out", "error")
    daemon.log(burst(1), "slow reply", "error")
    daemon.log(burst(1), "no space left on device", "")
    daemon.log(burst(1), "journal rotated", "")
    daemon.log(burst(1), "hello", "info")
    assert daemon.new_at(3) == [
        ("no space left on device", "shop", "unknown"),
        ("slow reply", "shop", "error"),
        ("timed out", "shop", "error"),
    ]
    daemon.log(range(3, 61))
    assert len(daemon.new_at(60)) == 3
    assert daemon.new_at(62) == []


def test_an_error_is_new_to_an_environment_but_not_to_a_pod_and_keeps_its_first_pod(daemon):
    daemon.log(range(-180, 3))
    daemon.log(range(-180, 3), "lost", "error", environment="staging")
    daemon.log(range(-180, 0), "refused", "error", pod="old")
    daemon.log(burst(1), "refused", "error", pod="new")
    daemon.log(burst(1), "lost", "error", pod="b", team="web")
    daemon.log(burst(2), "lost", "error", pod="a", team="web")
    assert daemon.new_at(3) == [("lost", "shop", "error")]
    assert daemon.labels() == [{"environment": "production", "pod": "b", "team": "web"}]


def test_without_a_backlog_the_errors_of_the_first_minutes_are_taken_for_usual(daemon):
    daemon.log(range(14))
    daemon.log(burst(12), "refused", "error")
    assert daemon.new_at(14) == []
    daemon.log(range(14, 20))
    daemon.log(burst(18), "lost", "error")
    assert daemon.new_at(20) == [("lost", "shop", "error")]


def test_nothing_is_new_while_the_first_backlog_may_still_hold_it(daemon):
    daemon.books.ledger.baseline = None
    daemon.log(range(-180, 3))
    daemon.log(burst(1), "lost", "error")
    assert daemon.new_at(3) == []
    daemon.books.ledger.set_baseline(ZERO + 180)
    assert len(daemon.new_at(3)) == 1


def test_an_error_of_last_night_is_not_news_in_a_catch_up(daemon):
    daemon.log(range(-600, -297))
    daemon.log(burst(-300), "lost", "error")
    assert daemon.new_at(0) == []


def test_a_flood_of_new_errors_is_cut_and_hides_no_other_service(daemon):
    daemon.log(range(-180, 3))
    for team in range(2 * MAX_NEW_IN_A_SERVICE):
        daemon.log(burst(1), "lost", "fatal", team=f"t{team}")
    daemon.log(burst(1), "slow reply", "warn", "mail")
    assert [service for _, service, _ in daemon.new_at(3)] == ["shop"] * MAX_NEW_IN_A_SERVICE + ["mail"]


def test_a_problem_is_new_though_the_budget_has_no_series_for_it(tmp_path):
    with writing(tmp_path) as connection:
        daemon = Daemon(connection, tmp_path, metrics__series_budget=3)
        for minutes in (range(-180, 0), range(3)):
            assert daemon.new_at(minutes.start) == []
            for text in ("served", "cache hit now", "session was opened"):
                daemon.log([minute + n / 10 for minute in minutes for n in range(10)], text)
        daemon.log([1, 2], "no space left on device", "")
        assert daemon.new_at(3) == [("no space left on device", "shop", "unknown")]
