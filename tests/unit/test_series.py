"""The series budget, holding and retirement."""

from logsim.section import Duration
from logsim.state.labels import OTHER
from logsim.state.series import SeriesTable
from logsim.state.settings import MetricsSettings
from logsim.state.source import Series
from logsim.state.totals import Amount


class Table:
    """Templates named e… are errors."""

    def __init__(self, budget: int = 100, hold: float = 0, stored=None) -> None:
        self.series = SeriesTable(MetricsSettings(series_budget=budget, hold_new=Duration(hold)), stored or {})
        self.superseded: set[str] = set()
        self.retired = 0

    def count(self, now: float, **events: int) -> None:
        counts = {Series(name, "shop", "error" if name[0] == "e" else "info"): Amount(n) for name, n in events.items()}
        self.retired += self.series.update(counts, now, lambda name: name not in self.superseded)[1].events

    @property
    def shown(self) -> dict[str, int]:
        every = self.series.own | self.series.other
        names = {key: f"{OTHER} {key.level}" if key.template_id == OTHER else key.template_id for key in every}
        return {names[key]: 0 if series.held_until else series.events for key, series in every.items()}


def test_a_new_series_shows_zero_until_its_hold_ends():
    table = Table(hold=30)
    table.count(1000, a=1)
    table.count(1029, a=2, b=5)
    assert table.shown == {"a": 0, "b": 0}
    table.count(1030)
    assert table.shown == {"a": 3, "b": 0}


def test_past_the_budget_the_least_busy_count_as_other():
    table = Table(budget=2)
    table.count(0, a=1, b=50, c=20, d=2)
    assert table.shown == {"b": 50, "c": 20, "other info": 3}


def test_a_busy_template_displaces_a_quiet_one_and_no_count_moves():
    table = Table(budget=2)
    table.count(0, a=100, b=10)
    table.count(1, c=15)
    assert table.shown == {"a": 100, "b": 10, "other info": 15}
    table.count(2, c=15)
    assert (table.shown, table.retired) == ({"a": 100, "c": 15, "other info": 15}, 10)


def test_events_under_other_fade_as_a_claim_to_a_series():
    table = Table(budget=1)
    for now in (0, 3600):
        table.count(now, a=100, b=99)
        table.count(now + 1, b=99)
    assert table.shown == {"a": 200, "other info": 396}


def test_a_new_error_gets_a_series_although_the_budget_is_full_of_busy_ones():
    table = Table(budget=2)
    table.count(0, a=9000, b=5000)
    table.count(1, e1=1)
    assert table.shown == {"a": 9000, "e1": 1}


def test_a_flood_of_errors_leaves_half_the_budget_to_busy_templates_and_the_next_error_still_shows():
    table = Table(budget=4, hold=30)
    table.count(0, a=900, b=800, c=700, d=600)
    table.count(30, **{f"e{n}": 1 for n in range(50)})
    table.count(60, e_next=1)
    assert {"a", "b", "e_next"} < table.shown.keys()
    assert len(table.series.own) == 4


def test_superseded_series_leave_after_fifteen_minutes_and_idle_ones_after_a_day():
    table = Table()
    table.count(0, a=3, b=4)
    table.superseded.add("a")
    table.count(15 * 60)
    assert table.shown == {"a": 3, "b": 4}
    table.count(15 * 60 + 1)
    assert (table.shown, table.retired) == ({"b": 4}, 3)
    table.count(86401)
    assert (table.shown, table.retired) == ({}, 7)


def test_a_series_that_returns_starts_from_zero():
    table = Table(hold=30)
    for now, events in ((0, {"a": 500}), (30, {}), (90_000, {}), (90_001, {"a": 2})):
        table.count(now, **events)
    assert table.shown == {"a": 0}
    table.count(90_031)
    assert table.shown == {"a": 2}


def test_a_lowered_budget_keeps_errors_and_the_busiest():
    before = Table()
    before.count(0, a=5, b=50, c=20, e1=1)
    after = Table(budget=2, stored=before.series.own)
    after.count(1)
    assert (after.shown, after.retired) == ({"b": 50, "e1": 1}, 25)


def test_one_services_flood_leaves_the_others_their_series():
    table = SeriesTable(MetricsSettings(series_budget=10), {})
    for second in range(0, 600, 60):
        flood = {Series(f"junk{second}-{number}", "gate", "error", ()): Amount(1000) for number in range(30)}
        quiet = {Series(f"quiet{number}", "shop", "info", ()): Amount(1) for number in range(4 if second else 0)}
        table.update(flood | quiet, second, lambda _: True)
        assert (len(table.own), quiet.keys() - table.own.keys()) == (10, set())
