"""The books balance, whatever is counted, widened, evicted or restarted."""

import random
import shutil
import sqlite3
from collections import Counter

import pytest

from logsim.kernel.mining import Shape, Template
from logsim.state.database import writing
from logsim.state.source import Selection
from logsim.state.stored import StoredSource
from tests.support.books import Books
from tests.support.daemon import total
from tests.support.templates import each, sentences

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty", "knoll", "larch"]
FORMS = [
    "INFO the nightly sweep went through {} and found nothing to mend",
    "ERROR replica {} fell behind the leader in zone {} again",
    '{{"service": "{}", "level": "warn", "msg": "slow answer from the {} backend today"}}',
    "INFO order {2} shipped",
    "{} {}",
]


def some_lines(chance: random.Random) -> list[str]:
    forms = chance.sample(FORMS, chance.randint(1, 3))
    values = (chance.choices(WORDS, k=2) for _ in range(chance.choice([0, 1, 5, 40])))
    return [chance.choice(forms).format(*pair, chance.randrange(1000)) for pair in values]


def templates_of(books: Books) -> dict[str, tuple[str, float]]:
    return {id: (t.current.id, t.first_seen) for id, t in books.pipeline.miner.index.by_id.items()}


@pytest.mark.parametrize("seed", range(16))
def test_every_event_is_exposed_held_or_retired(connection, seed):
    chance, now, events, size, blank = random.Random(seed), 1e9, 0, 0, 0
    settings = {
        "mining__capacity": chance.choice([4, 10, 30, 1000]),
        "mining__idle_time": "2h",
        "metrics__series_budget": chance.choice([1, 5, 50]),
        "metrics__keep_idle": "1h",
    }
    books, shown = Books(connection, now, **settings), {}
    lifetime = Counter()  # events by the template that they got on arrival
    for _ in range(60):
        now += chance.choice([1, 1, 1, 20, 1000])
        lines, spaces = some_lines(chance), " " * chance.randrange(3)
        got = books.count([*lines, spaces], now)
        if chance.random() < 0.1:
            books.pipeline.miner.expire(now)
        if chance.random() < 0.1:  # a crash before the checkpoint
            books = Books(connection, now, **settings)
            lifetime = Counter({t: t.hits for t in books.pipeline.miner.index})
        else:
            events, size, blank = events + len(got), size + sum(map(len, lines)), blank + len(spaces)
            lifetime.update(got)
            books.checkpoint(now)

        samples = books.metrics()
        parts = ("logsim_template_events_total", "logsim_held_events", "logsim_retired_events_total")
        assert total(samples, "logsim_events_total") == sum(total(samples, part) for part in parts) == events
        assert sum(total(samples, part.replace("events", "bytes")) for part in parts) == size
        assert [total(samples, f"logsim_{name}_total") for name in ("bytes", "skipped_bytes")] == [size + blank, blank]
        assert total(samples, "logsim_series") <= settings["metrics__series_budget"]

        before, shown = shown, dict(books.ledger.snapshot.series)
        assert all(shown[key] >= before[key] for key in before.keys() & shown.keys())
        assert not any(shown[key] for key in shown.keys() - before.keys()), "a series must be born at 0"

        expected = Counter()
        for template, amount in lifetime.items():
            if not template.current.removed:
                expected[template.current.id] += amount
        assert dict(connection.execute("SELECT template_id, sum(events) FROM counts GROUP BY 1")) == +expected
        in_history = Counter()
        for series, (amount,) in StoredSource(connection).counts([0, 60 << 30], Selection()).items():
            in_history[series.template_id] += amount
        assert in_history == expected

        connection.backup(copy := sqlite3.connect(":memory:"))
        restored = Books(copy, now, **settings)
        assert templates_of(restored) == templates_of(books)
        assert sorted(restored.ledger.snapshot.series) == sorted(shown.items())


@pytest.mark.parametrize("seed", range(8))
def test_restarts_do_not_change_which_ids_events_get(connection, tmp_path, seed):
    chance = random.Random(seed)
    with writing(tmp_path / "steady") as other:
        steady = Books(other, 0)
        for now in range(1, 40):
            lines, restarted = some_lines(chance), Books(connection, now)
            assert [t.current.id for t in restarted.count(lines, now)] == [
                t.current.id for t in steady.count(lines, now)
            ]
            restarted.checkpoint(now)


def test_a_template_that_leaves_and_returns_between_checkpoints_keeps_what_it_then_supersedes(connection):
    books, wide = Books(connection, 0), FORMS[0].format("<*>").removeprefix("INFO ")
    miner = books.pipeline.miner
    books.count([FORMS[0].format("amber")] * 5, 1)
    books.checkpoint(1)
    gone = Template(Shape(wide), 2)
    miner.index.add(gone)
    miner.index.remove(gone)
    miner.adopt(wide, 2, 2)
    books.checkpoint(2)
    assert connection.execute("SELECT template_id, events FROM counts").fetchall() == [(gone.id, 5)]


def test_a_restart_does_not_hold_a_series_again(connection):
    books = Books(connection, 1000)
    books.count(["cache warmed"], 1000)
    books.checkpoint(1000)
    shown = [total(Books(connection, now).metrics(), "logsim_template_events_total") for now in (1029, 1030, 1031)]
    assert shown == [0, 1, 1]


def test_pending_counts_are_not_shown_and_outlive_a_restart_until_confirmed_or_dropped(connection):
    books = Books(connection, 0)
    for topic in ("kept", "dropped"):
        books.count(["cache warmed", ""], 1, topic)
    books.ledger.store(1)
    books = Books(connection, 2)
    assert not books.ledger.snapshot.counters
    books.ledger.drop(("dropped", 0), after=0)
    books.checkpoint(3)
    assert books.ledger.snapshot.counters == {
        ("records", ""): 2,
        ("events", ""): 1,
        ("bytes", ""): 12,
        ("event_bytes", ""): 12,
        ("skipped", "empty"): 1,
    }
    assert connection.execute("SELECT service, events, last_seen FROM counts").fetchall() == [("kept", 1, 1)]
    assert {topic: position.offset for (topic, _), position in books.ledger.positions.items()} == {
        "kept": 2,
        "dropped": 0,
    }


def test_pending_counts_follow_a_template_that_widens_meanwhile(connection):
    books = Books(connection, 0)
    books.count([FORMS[0].format("amber")] * 5, 1)
    books.ledger.store(1)
    wide = books.pipeline.miner.adopt(FORMS[0].format("<*>").removeprefix("INFO "), 2, 2)
    books.checkpoint(2)
    assert connection.execute("SELECT template_id, events FROM counts").fetchall() == [(wide.id, 5)]


def test_a_template_keeps_the_bytes_of_those_that_it_supersedes(connection):
    books, lines = Books(connection, 0), [FORMS[0].format(word) for word in WORDS]
    for now, line in enumerate(lines):
        books.count([line] * 2, now)
        books.checkpoint(now)
    assert connection.execute("SELECT bytes FROM counts").fetchall() == [(2 * sum(map(len, lines)),)]


def test_a_masked_tail_is_counted(connection):
    books = Books(connection, 0)
    books.count(["word " * 300] * 2, 1)
    books.checkpoint(1)
    assert books.ledger.snapshot.counters["altered", "tail_masked"] == 2


@pytest.mark.parametrize("step", [-86400, 3 * 86400])
def test_a_step_of_the_clock_changes_no_hold_and_retires_nothing(connection, step):
    books, now = Books(connection, 1e9), 1e9
    books.count(["cache warmed"], now)
    books.checkpoint(now)
    books.ledger.follow_clock(step)
    shown = []
    for later in (29, 30, 31):
        books.checkpoint(now + step + later)
        shown.append(total(books.metrics(), "logsim_template_events_total"))
    assert shown == [0, 1, 1]


def test_a_clock_set_back_while_it_was_stopped_does_not_lengthen_a_hold(connection):
    books = Books(connection, 1e9)
    books.count(["cache warmed"], 1e9)
    books.checkpoint(1e9)
    books = Books(connection, 1e9 - 86400)
    books.checkpoint(1e9 - 86400 + 30)
    assert total(books.metrics(), "logsim_template_events_total") == 1


def test_an_idle_checkpoint_writes_nothing(connection):
    books = Books(connection, 0)
    books.count(["cache warmed"], 1)
    books.checkpoint(1)
    before = connection.total_changes
    books.checkpoint(2)
    assert connection.total_changes == before


def test_a_new_state_ignores_the_log_of_one_that_was_moved_aside(connection, tmp_path):
    books = Books(connection, 0)
    books.count(["cache warmed"], 1)
    books.checkpoint(1)
    (tmp_path / "crashed").mkdir()
    shutil.copy(tmp_path / "state.db-wal", tmp_path / "crashed")
    with writing(tmp_path / "crashed") as fresh:
        assert total(Books(fresh, 2).metrics(), "logsim_events_total") == 0


def test_a_lowered_capacity_leaves_a_state_that_matches_the_index(connection):
    chance, books = random.Random(0), Books(connection, 0)
    for now in range(1, 40):
        books.count(some_lines(chance), now)
        books.checkpoint(now)
    smaller = Books(connection, 40, mining__capacity=3)
    stored = dict(connection.execute("SELECT id, coalesce(successor, id) FROM templates"))
    assert stored == {id: current for id, (current, _) in templates_of(smaller).items()}


def test_a_silent_service_frees_its_place(connection):
    books = Books(connection, 0, input__max_services=2, metrics__keep_idle="1h", metrics__hold_new=0)
    for now, services in ((1, ["old", "older", "late"]), (4000, []), (4001, ["late"])):
        books.count([f'{{"service": "{service}", "msg": "hello"}}' for service in services], now)
        books.checkpoint(now)
    assert [key.service for key, _ in books.ledger.snapshot.series] == ["late"]


def test_services_whose_names_keep_changing_do_not_grow_the_state(connection):
    books = Books(connection, 0, input__max_services=2, metrics__keep_idle="1h", metrics__hold_new=0)
    for day in range(1, 21):
        books.checkpoint(day * 86400)
        books.count([f'{{"service": "pod-{day}", "msg": "hello"}}'] * day, day * 86400)
        books.checkpoint(day * 86400 + 600)
    counts = dict(connection.execute("SELECT service, events FROM counts"))
    assert counts == {"pod-20": 20, "pod-19": 19, "other": sum(range(19))}


def test_a_restart_with_the_same_rules_dates_no_new_message_as_old(connection):
    books = Books(connection, 0)
    books.count(["scrubbed 12"], 1)
    books.checkpoint(1)
    assert Books(connection, 50).count(["scrubbed nothing"], 60)[0].first_seen == 60


def test_the_texts_that_free_text_supersedes_leave_no_trace_and_their_ids_resolve(tmp_path):
    lines = each("passed on to the hall @", sentences(30))
    word = lines[0].split()[-1]
    with writing(tmp_path) as connection:
        books = Books(connection, 0)
        narrow = books.count(lines[:10], 0)[0].id
        books.checkpoint(0)
        assert word in books.exposition()
        books.count(lines[10:], 1)
        books.checkpoint(1)
        assert word not in books.exposition()
        assert Books(connection, 2).pipeline.miner.get(narrow).current.text == "passed on to the hall <TEXT>"
    assert not any(word.encode() in path.read_bytes() for path in tmp_path.iterdir())
