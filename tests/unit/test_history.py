"""The history in the state: exact, the same however it was read, and bounded."""

import json
import random
from collections import Counter, defaultdict
from itertools import pairwise
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from prometheus_client import Info

from logsim.cli.main import main
from logsim.detection.detector import find_changes
from logsim.detection.window import Window
from logsim.kernel.counting import Sums, added, renumbered
from logsim.kernel.mining import template_id
from logsim.query.deployment import Replicas
from logsim.state import history, totals
from logsim.state.database import writing
from logsim.state.source import DAY, HOUR, MINUTE, Selection
from logsim.state.stored import StoredSource
from logsim.web.http import create_app
from logsim.web.page import add_page
from logsim.web.settings import HttpSettings
from tests.support.books import Books
from tests.support.daemon import total
from tests.support.state import NAMES, state_in

START = 1_800_000_000  # a whole hour
EVERYTHING = Selection()


def record(message, service="shop", level="info", **fields):
    return json.dumps({"service": service, "level": level, "msg": message, **fields})


def counts(connection, edges, selection=EVERYTHING):
    return StoredSource(connection).counts(edges, selection)


def summed(connection, edges):
    return [sum(span) for span in zip(*counts(connection, edges).values(), strict=True)]


def one(connection, statement):
    return connection.execute(statement).fetchone()[0]


@pytest.mark.parametrize("seed", range(5))
def test_cells_add_and_move_as_a_counter_does(seed):
    chance, cells, expected = random.Random(seed), b"", Counter()
    numbers = [chance.randint(1, 10 ** chance.randint(1, 15)) for _ in range(40)]
    for _ in range(30):
        more = {number: chance.randrange(10 ** chance.randint(1, 12)) for number in chance.sample(numbers, 10)}
        source, target = chance.sample(sorted(set(numbers)), 2)
        target = chance.choice([target, None])
        cells = renumbered(added(cells, more), {source: target})
        expected.update(more)
        expected[target] += expected.pop(source, 0)
        sums = Sums({number: row for row, number in enumerate(set(numbers))}, 2)
        sums.add(cells + cells, [(len(cells), 1), (0, 0), (len(cells), 1)])
        assert [sums.row(row) for row in range(len(set(numbers)))] == [[0, 2 * expected[n]] for n in set(numbers)]
        assert 0 not in cells


def three_hours(chance):
    """Each topic's records and their times. Mail widens on the way."""
    topics = defaultdict(list)
    for time in sorted(START + chance.uniform(0, 3 * HOUR) for _ in range(3000)):
        topic = chance.choice(["a", "b", "c"])
        message = chance.choice(["Order 7 placed", f"Sent the weekly mail to {chance.choice(NAMES)}"])
        level, namespace = chance.choice(["info", "error"]), chance.choice(["live", "test"])
        topics[topic].append((time, record(message, topic, level, namespace=namespace)))
    return topics


@pytest.mark.parametrize("seed", range(3))
def test_a_backlog_read_at_uneven_speeds_and_with_restarts_gives_the_history_of_a_live_reading(
    connection, tmp_path, seed
):
    chance, settings = random.Random(seed), {"input__labels": ["namespace"]}
    topics, edges = three_hours(chance), range(START, START + 3 * HOUR + 1, MINUTE)
    with writing(tmp_path / "live") as live:
        books = Books(live, START, **settings)
        for start in range(START, START + 3 * HOUR, 600):
            for topic, records in topics.items():
                for time, line in (pair for pair in records if start <= pair[0] < start + 600):
                    books.count([line], time, topic)
            books.checkpoint(start + 600)
        expected, ids = counts(live, edges), [template.id for template in books.pipeline.miner.index]
        details = StoredSource(live).series(EVERYTHING.among(ids))
    by_minute = Counter(int(time // MINUTE) for records in topics.values() for time, _ in records)
    assert [sum(span) for span in zip(*expected.values(), strict=True)] == [by_minute[e // MINUTE] for e in edges[:-1]]
    assert len(expected) == 2 * 3 * 2 * 2

    now, books = START + DAY, Books(connection, START + DAY, **settings)
    while behind := [topic for topic in topics if topics[topic]]:
        topic, size = chance.choice(behind), chance.choice([1, 30, 400])
        (times, lines), topics[topic] = zip(*topics[topic][:size], strict=True), topics[topic][size:]
        books.count(lines, now, topic, times)
        books.ledger.store(now)
        books = Books(connection, now, **settings) if chance.random() < 0.2 else books
        books.checkpoint(now, [topic for topic in topics if topics[topic]])
    assert counts(connection, edges) == expected
    assert counts(connection, edges[::60]) == {
        series: [sum(events[at : at + 60]) for at in (0, 60, 120)] for series, events in expected.items()
    }
    lives = [
        {row.series: (row.first_seen, row.last_seen) for row in each}
        for each in (details, StoredSource(connection).series(EVERYTHING.among(ids)))
    ]
    assert lives[0] == lives[1]
    assert min(books.ledger.snapshot.first_seen.values()) == pytest.approx(min(lives[0].values())[0], abs=1e-3)


def test_the_coverage_ends_at_the_slowest_partition_and_shows_no_silence(connection):
    books, now = Books(connection, START + DAY), START + DAY

    def read(topic, start, end, behind):
        times = range(START + start, START + end, 5)
        books.count([f"INFO Order {topic} placed"] * len(times), now, topic, times)
        books.checkpoint(now, behind)
        return StoredSource(connection)

    books.count([], now, "slow")
    assert read("fast", 0, 4 * HOUR, ["slow"]).coverage() is None
    source = read("slow", 0, 2 * HOUR, ["slow"])
    assert START + 2 * HOUR - MINUTE < source.coverage().end < START + 2 * HOUR
    assert find_changes(source, Window.within(source.coverage()).with_history()) == []
    books = Books(connection, now)
    books.checkpoint(now, ["slow"])
    assert StoredSource(connection).coverage() == source.coverage()
    source = read("slow", 2 * HOUR, 3 * HOUR + 1800, [])  # and there it really stopped
    (gone,) = find_changes(source, Window.within(source.coverage()).with_history())
    assert (gone.change, gone.service, gone.onset) == ("gone", "slow", START + 3 * HOUR + 1795)


def test_a_fast_clock_does_not_carry_the_coverage_past_the_present(connection):
    books = Books(connection, START)
    books.count(["Cache warmed"] * 2, START, times=[START - 1, START + 2 * MINUTE])
    books.checkpoint(START)
    assert (books.ledger.snapshot.coverage.end, one(connection, "SELECT last_seen FROM counts")) == (START, START)


def test_what_is_pending_or_dropped_is_not_in_the_history(connection):
    books = Books(connection, START)
    for topic in ("kept", "dropped"):
        books.count(["Cache warmed"], START, topic)
    books.ledger.store(START)
    assert counts(connection, [START, START + HOUR]) == {}
    books.ledger.drop(("dropped", 0), after=0)
    books.checkpoint(START + 2 * HOUR)
    assert [series.service for series in counts(connection, [START, START + MINUTE])] == ["kept"]


def test_old_minutes_remain_as_hours_and_older_events_as_totals(connection):
    now = START + 10 * HOUR
    books = Books(connection, now, state__history_by_minute="2h", state__history_by_hour="6h")
    for hour in range(10):
        books.count(["Cache warmed"] * 60, now, times=range(START + hour * HOUR, START + (hour + 1) * HOUR, MINUTE))
        books.checkpoint(now)
    coverage = StoredSource(connection).coverage()
    assert (coverage.start, coverage.minutes_from) == (START + 3 * HOUR, START + 7 * HOUR)
    halves = range(START, now + 1, HOUR // 2)
    assert summed(connection, halves) == [0] * 6 + [60, 0] * 4 + [30, 30] * 3
    assert one(connection, "SELECT events FROM counts") == 600
    books = Books(connection, now)  # longer settings bring nothing back
    books.count(["Cache warmed"], now - 1)
    books.checkpoint(now)
    assert StoredSource(connection).coverage().minutes_from == coverage.minutes_from


def test_times_spread_over_years_leave_a_bounded_history(connection):
    chance, books = random.Random(0), Books(connection, START)
    for spread in (DAY, 30 * DAY, 3000 * DAY):
        books.count(
            ["Cache warmed"] * 5000, START, times=[START + chance.uniform(-spread, spread) for _ in range(5000)]
        )
        books.checkpoint(START)
    assert one(connection, "SELECT events FROM counts") == 15_000
    assert one(connection, "SELECT max(start) FROM history") <= START + HOUR
    assert one(connection, f"SELECT min(start) FROM history WHERE step = {MINUTE}") >= START - 2 * DAY
    assert one(connection, "SELECT min(start) FROM history") >= START - 30 * DAY


def test_old_times_make_few_rows_in_a_new_state_too(connection):
    books = Books(connection, START)
    times = [START, *range(START - 400 * DAY, START - 100 * DAY, DAY), *range(START - 3 * DAY, START - 3 * DAY + HOUR)]
    books.count(["Cache warmed"] * len(times), START, times=times)
    assert books.ledger._counts.size == 3
    books.checkpoint(START)
    assert summed(connection, range(START - 3 * DAY, START - 3 * DAY + 2 * HOUR, HOUR)) == [HOUR]


def test_old_times_and_many_pods_make_few_rows(connection):
    books = Books(connection, START)
    books.count(["Cache warmed"], START)
    books.checkpoint(START)
    old = [*range(START - 400 * DAY, START - 100 * DAY, DAY), *range(START - 3 * DAY, START - 3 * DAY + 2 * HOUR, 30)]
    books.count(["Cache warmed"] * len(old), START, times=old)
    books.count([record("Disk checked", pod=f"p{n}", app_version="1.5.0", host=f"h{n % 2}") for n in range(500)], START)
    assert books.ledger._counts.size == 1 + 2 + 1
    books.checkpoint(START)
    assert summed(connection, range(START - 3 * DAY, START - 3 * DAY + 3 * HOUR, HOUR)) == [120, 120]
    rows = {row.template_id: row for row in StoredSource(connection).series(EVERYTHING)}
    assert rows[template_id("Cache warmed")].first_seen == old[0]


def test_a_clock_set_forward_deletes_nothing(connection):
    books = Books(connection, START)
    for now, time in ((START, START), (START + 400 * DAY, START + MINUTE)):
        books.count(["Cache warmed"], now, times=[time])
        books.checkpoint(now)
    assert summed(connection, [START, START + MINUTE, START + HOUR]) == [1, 1]


def test_labels_that_keep_changing_do_not_grow_the_state_or_lose_events(connection, monkeypatch):
    monkeypatch.setattr(totals, "MAX_LABELLED", 10)
    monkeypatch.setattr(history, "SWEEP_AFTER", 15)
    monkeypatch.setattr(history, "SWEEP_BYTES", 3000)  # so that a sweep takes several checkpoints
    settings = {"input__labels": ["pod"], "input__max_label_values": 8, "metrics__keep_idle": 1, "metrics__hold_new": 0}
    books, edges = Books(connection, START, **settings), range(START, START + 61 * 600, 600)
    for turn, (now, _) in enumerate(pairwise(edges)):
        books.checkpoint(now)
        books.count([record("Cache warmed", pod=f"shop-{turn}-{pod}") for pod in range(8)], now)
        books.checkpoint(now)
        assert summed(connection, edges) == [8] * (turn + 1) + [0] * (59 - turn)
    assert one(connection, "SELECT count(*) FROM counts") == 11
    assert one(connection, "SELECT count(*) FROM former_numbers") < 100
    assert one(connection, f"SELECT length(cells) FROM history WHERE start = {START + 600}") <= 3
    assert list(counts(connection, edges[-2:], Selection(labels=(("pod", "shop-59-3"),))).values()) == [[1]]


def test_an_evicted_template_leaves_the_history(connection, monkeypatch):
    monkeypatch.setattr(history, "SWEEP_AFTER", 1)
    books = Books(connection, START, mining__capacity=2)
    for name in NAMES:
        books.count([f"{name} {name}ed {name}ing"], START)
        books.checkpoint(START)
    assert one(connection, "SELECT max(length(cells)) FROM history") == 2 * 2


def test_a_template_from_a_backlog_expires_by_the_clock(connection):
    books, now = Books(connection, START, mining__idle_time="1d"), START + 10 * DAY
    for moment in (START, now):
        books.count(["Cache warmed"], moment, times=[START])
        books.checkpoint(moment)
    miner = Books(connection, now, mining__idle_time="1d").pipeline.miner
    miner.expire(now + HOUR)
    assert len(miner.index.live) == 1


def test_a_template_that_another_replica_knew_is_as_old_in_its_first_series_here(connection):
    books = Books(connection, START)
    books.pipeline.miner.adopt("Cache warmed", START - DAY, START)
    for service in ("shop", "till"):
        books.count([record("Cache warmed", service)], START)
        books.checkpoint(START)
    first_seen = {key.service: time for key, time in books.ledger.snapshot.series_first_seen.items()}
    assert first_seen == {"shop": START - DAY, "till": START}


def test_a_templates_first_event_dates_it_for_other_replicas_and_after_a_restart(connection):
    books = Books(connection, START)
    for time in (START - HOUR, START - DAY):
        books.count(["Cache warmed"], START, times=[time])
        books.checkpoint(START)
        assert books.ledger.take_changes()[-1].first_seen == time
    assert list(Books(connection, START).ledger.snapshot.first_seen.values()) == [START - DAY]


def test_labels_reach_the_metrics_and_outlive_a_restart(connection):
    settings = {"input__labels": ["namespace"], "metrics__hold_new": 0, "metrics__series_budget": 1}
    books = Books(connection, START, **settings)
    books.count([record("Cache warmed", namespace=name) for name in ("live", "live", "test")], START)
    books.checkpoint(START)
    samples, name = Books(connection, START, **settings).metrics(), "logsim_template_events_total"
    assert total(samples, name, template_id=template_id("Cache warmed"), namespace="live") == 2
    assert total(samples, name, template_id="other", namespace="test") == 1


@pytest.fixture
def canary(tmp_path, monkeypatch):
    """Three hours in which one pod has always retried, and `test` has just begun to fail."""
    with state_in(tmp_path, input__labels=["namespace"]) as state:
        for ago in range(180, -1, -1):
            pods = [{"namespace": "live", "pod": f"shop-{number}"} for number in range(4)]
            lines = [record("Order 7 placed", **pod) for pod in [*pods, {"namespace": "test", "pod": "shop-9"}] * 3]
            lines += [record("Retrying upload", level="warn", **pods[2])] * 2
            lines += [record("Ledger is locked", level="error", namespace="test", pod="shop-9")] * 5 * (ago < 10)
            state.count(lines, START - ago * MINUTE)
    monkeypatch.setattr("time.time", lambda: START + 1)
    return tmp_path


def test_the_commands_filter_by_label_and_say_where(canary):
    def logsim(*arguments):
        return CliRunner().invoke(main, [*arguments, "--state", str(canary)])

    def listed(*arguments):
        found = json.loads(logsim("templates", *arguments, "-o", "json").stdout)["templates"]
        return {each["template"]: (each["count"], each["new"], each["where"]) for each in found}

    assert listed() == {
        "Order <NUM> placed": (181 * 15, False, None),
        "Retrying upload": (362, False, "all from pod shop-2"),
        "Ledger is locked": (50, True, "all from namespace test"),
    }
    assert listed("--label", "namespace=test") == {
        "Order <NUM> placed": (181 * 3, False, None),
        "Ledger is locked": (50, True, None),
    }
    assert listed("--label", "namespace=test", "--label", "namespace=live") == listed()
    assert "Retrying upload  (all from pod shop-2)" in logsim("templates").stdout
    assert "pod shop-2" in logsim("show", template_id("Retrying upload"), "--no-examples").stdout
    shown = logsim(
        "show", template_id("Order <NUM> placed"), "--no-examples", "--label", "namespace=test", "-o", "json"
    )
    assert json.loads(shown.stdout)["activity"] == [3] * 60
    assert "1 new" in logsim("changes").stdout
    assert "no changes" in logsim("changes", "--label", "namespace=live").stdout
    assert "Ledger is locked" in logsim("changes", "--by", "namespace=test").stdout
    for command in ("templates", "changes"):
        assert "input.labels" in logsim(command, "--label", "pod=shop-2").stderr


def test_the_api_filters_by_label(canary):
    app = create_app(Info("test", "A collector.", registry=None), lambda: True, lambda: True)
    add_page(
        app, HttpSettings(examples=True), Replicas(canary), SimpleNamespace(examples_at=lambda _, pointers: pointers)
    )
    get, ledger = app.test_client().get, template_id("Ledger is locked")
    overviews = [get(f"/api/overview?label=namespace={name}").json for name in ("live", "test")]
    assert [(each["events"], each["new"]) for each in overviews] == [(181 * 14, 0), (181 * 3 + 50, 1)]
    (order, _) = get("/api/templates?label=namespace=test").json["templates"]
    assert (order["count"], order["activity"]) == (181 * 3, [3] * 60)
    assert get(f"/api/templates/{ledger}").json["where"] == "all from namespace test"
    assert get(f"/api/templates/{ledger}/examples?label=namespace=live").json["examples"] == []
    assert get("/api/templates?label=namespace").status_code == 400
