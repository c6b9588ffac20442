"""New rules in a daemon that has a past, by a reload or by a restart."""

import json
import logging
import math
import random
import sqlite3
from pathlib import Path
from types import SimpleNamespace

import pytest

from logsim.cli.file_mining import FileMining
from logsim.cli.files import LogFiles
from logsim.config.load import load_config
from logsim.config.reloading import Reloader
from logsim.detection.cohorts import Cohort, compare
from logsim.detection.detector import find_changes
from logsim.detection.window import Window
from logsim.mining.secrets import Redactor
from logsim.query.deployment import Replicas
from logsim.state.database import writing
from logsim.state.file_state import FileSource
from logsim.state.stored import StoredSource
from logsim.web.page import add_page
from logsim.web.problem_watcher import ProblemWatcher
from logsim.web.settings import HttpSettings
from tests.support.books import Books
from tests.support.daemon import total
from tests.support.templates import NAMES, each
from tests.unit.test_api import bare_app
from tests.unit.test_ledger import some_lines, templates_of

START = 1_800_000_000


class Daemon:
    def __init__(self, connection, folder, restarts: bool) -> None:
        self.connection, self.folder, self._restarts, self.now = connection, folder, restarts, START
        self.books = Books(connection, self.now, metrics__hold_new=0)

    def use(self, **settings) -> None:
        if self._restarts:
            self.books = Books(self.connection, self.now, metrics__hold_new=0, **settings)
        else:
            self.books.reload(self.now, metrics__hold_new=0, **settings)

    def count(self, *lines: str, minutes: int = 1) -> list:
        for _ in range(minutes):
            self.now += 60
            templates = self.books.count(lines, self.now)
            self.books.checkpoint(self.now)
        return templates

    def counts(self) -> dict[str, int]:
        query = "SELECT coalesce(name, text), sum(events) FROM counts JOIN templates ON id = template_id GROUP BY id"
        return dict(self.connection.execute(query))

    def changes(self) -> list[tuple[str, str]]:
        history = StoredSource(self.connection)
        found = find_changes(history, Window.within(history.coverage()).with_history())
        return [(change.change, change.template) for change in found]

    def new_problems(self) -> list[dict[str, str]]:
        self.books.ledger.set_baseline(START)
        self.books.checkpoint(self.now)
        watcher = ProblemWatcher(self.folder, lambda: self.books.ledger.snapshot)
        watcher.look(self.now)
        return [line for line in self.books.exposition(watcher.findings).splitlines() if line.startswith("logsim_new_")]

    def shows(self, word: str) -> bool:
        files = b"".join(path.read_bytes() for path in self.folder.iterdir())
        return word in self.books.exposition() or word.encode() in files


@pytest.fixture(params=["reload", "restart"])
def daemon(request, tmp_path):
    with writing(tmp_path) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield Daemon(connection, tmp_path, request.param == "restart")


CALM = ["INFO page served"] * 30
ERRORS = ["ERROR card 7 declined by the bank", "ERROR the bank refused a card"] * 5


@pytest.mark.parametrize(
    "patterns",
    [
        ["card <NUM> declined by the bank", "the bank refused a card"],
        ["card <*> declined <*:_>", "<*:_> refused a card"],
        ["<*:_>bank<*:_>"],
    ],
)
def test_naming_an_old_error_keeps_its_count_and_is_no_news(daemon, patterns):
    old = daemon.count(*CALM, *ERRORS, minutes=150)[-2:]
    daemon.use(mining__pinned={"declined": patterns})
    assert daemon.counts() == {"page served": 4500, "declined": 1500}
    pinned = daemon.count(*CALM, *ERRORS, minutes=20)[-1]
    assert daemon.counts() == {"page served": 5100, "declined": 1700}
    assert (daemon.changes(), daemon.new_problems()) == ([], [])
    daemon.use(mining__pinned={"declined": patterns})
    assert {daemon.books.pipeline.miner.get(template.id).current.id for template in old} == {pinned.id}
    assert total(daemon.books.metrics(), "logsim_events_total") == 6800

    daemon.use()
    daemon.count(*CALM, *ERRORS, minutes=20)
    assert (sum(daemon.counts().values()), daemon.new_problems()) == (7600, [])
    assert "declined" not in daemon.counts()


def test_naming_a_part_of_an_old_error_is_no_news(daemon):
    errors = each("ERROR locked out @ at the desk", NAMES)
    daemon.count(*CALM, *errors, minutes=150)
    daemon.use(mining__pinned={"vip": "locked out asha <*:_>"})
    daemon.count(*CALM, *errors, minutes=20)
    assert (daemon.counts()["vip"], daemon.new_problems()) == (20, [])


def test_a_muted_template_is_counted_but_never_new_or_up(daemon):
    daemon.count(*CALM, "WARN pool is low", minutes=150)
    daemon.count(*CALM, *ERRORS[::2], *["WARN pool is low"] * 50, minutes=10)
    pins = {"declined": {"match": "card <NUM> declined <*:_>", "owner": "pay"}, "pool": {"match": "pool is low"}}
    daemon.use(mining__pinned=pins)
    assert sorted(kind for kind, _ in daemon.changes()) == ["new", "up"]
    assert ['owner="pay"' in line for line in daemon.new_problems()] == [True]
    daemon.use(mining__pinned={name: pin | {"mute": "yes"} for name, pin in pins.items()})
    assert (daemon.changes(), daemon.new_problems(), daemon.counts()["declined"]) == ([], [], 50)
    assert total(daemon.books.metrics(), "logsim_template_muted") == 2


@pytest.mark.parametrize("mute", [False, True])
def test_a_muted_template_is_no_difference_between_files(tmp_path, mute):
    config = load_config(None, {"mining__pinned": {"a": {"match": "<*:_>bank<*:_>", "mute": mute}}}, {})
    names = [str(tmp_path / name) for name in ("before", "after")]
    for name, lines in zip(names, (CALM * 9, (CALM + ERRORS) * 9), strict=True):
        Path(name).write_text("\n".join(lines))
    with LogFiles(names, "utf-8") as files:
        mining = FileMining(config, files)
        states = [mining.read([name]) for name in names]
    assert len(compare(*(Cohort.whole(FileSource(state.connection)) for state in states))) == (not mute)


LEAKS = {
    "the door opens with marzipan": ("opens with (\\w+)", "the door opens with <SECRET>"),
    "room 4711 has the word marzipan": ("room \\d{4} has the word (\\w+)", "room <NUM> has the word <SECRET>"),
    "大门的暗号是marzipan": ("暗号是(\\w+)", "大门的暗号是<SECRET>"),
}


@pytest.mark.parametrize("line", LEAKS, ids=ascii)
def test_a_new_secret_leaves_the_metrics_and_the_state_and_its_counts_stay(daemon, line):
    pattern, masked = LEAKS[line]
    leaked = daemon.count("page served", line, minutes=3)[-1]
    daemon.books.count([line], daemon.now)
    daemon.books.ledger.store(daemon.now)
    assert daemon.shows("marzipan")
    daemon.use(mining__secrets=[pattern])
    assert not daemon.shows("marzipan")
    (later,) = daemon.count(line)
    assert (daemon.counts(), later.first_seen) == ({"page served": 3, masked: 5}, START + 60)
    assert total(daemon.books.metrics(), "logsim_template_events_total") == 8
    restarted = Books(daemon.connection, daemon.now, mining__secrets=[pattern])
    assert restarted.pipeline.miner.get(leaked.id).current.text == masked
    assert not daemon.shows("marzipan")


def test_a_new_secret_leaves_superseded_templates_services_labels_and_values(daemon):
    rules = {"input__labels": ["pod"], "mining__pinned": {"pin": "hello <*:who>"}}
    daemon.books = Books(daemon.connection, daemon.now, metrics__hold_new=0, **rules)
    records = [json.dumps({"msg": "up", key: "marzipan"}) for key in ("service", "pod", "host")]
    lines = [*each("sent the mail to @ today", ["marzipan", *NAMES]), *records, "hello marzipan", "hello amy"]
    daemon.count(*lines)
    daemon.books.count(lines, daemon.now)
    daemon.books.ledger.store(daemon.now)
    daemon.use(mining__secrets=["marzipan"], **rules)
    daemon.count(*lines)
    assert not daemon.shows("marzipan")
    assert daemon.counts() == {"sent the mail to <*> today": 39, "up": 9, "pin": 6}
    samples = daemon.books.metrics()
    assert total(samples, "logsim_pinned_values_total", value="amy") == 3
    assert total(samples, "logsim_template_events_total") + total(samples, "logsim_retired_events_total") == 54


@pytest.mark.parametrize(
    "rules",
    [{"mining__secrets": ["marzipan"]}, {"mining__pinned": {"a": {"match": "no marzipan left", "mute": True}}}],
    ids=["secret", "muted"],
)
def test_the_api_keeps_no_verdict_from_before_the_new_rules(daemon, monkeypatch, rules):
    monkeypatch.setattr("logsim.web.report_cache.MIN_TTL_FACTOR", math.inf)
    monkeypatch.setattr("logsim.web.api.time", SimpleNamespace(time=lambda: daemon.now))
    add_page(app := bare_app(), HttpSettings(), Replicas(daemon.folder), None)
    daemon.count(*CALM, minutes=150)
    daemon.count(*CALM, *["ERROR no marzipan left"] * 10, minutes=10)
    assert "marzipan" in app.test_client().get("/api/changes").text
    daemon.use(**rules)
    answer = app.test_client().get("/api/changes")
    assert (answer.status_code, "marzipan" in answer.text) == (200, False)


def test_withdrawn_findings_stay_withdrawn_until_a_look_that_began_later(daemon):
    daemon.count(*CALM, minutes=150)
    daemon.books.ledger.set_baseline(START)
    daemon.count(*CALM, *ERRORS[::2], minutes=10)
    reloads = []

    def snapshot():
        if reloads:
            reloads.pop()()
        return daemon.books.ledger.snapshot

    watcher = ProblemWatcher(daemon.folder, snapshot)
    watcher.look(daemon.now)
    assert watcher.findings.new
    reloads.append(watcher.invalidate)  # in the middle of the next look
    watcher.look(daemon.now)
    assert not watcher.findings.new
    watcher.look(daemon.now)
    assert watcher.findings.new


def test_a_secret_pattern_that_matches_a_slots_name_changes_nothing(daemon):
    daemon.count("order 7 took 3s for password=rye")
    before = daemon.counts()
    daemon.use(mining__secrets=["[A-Z]{3,}", r"order (\d+)"])
    assert daemon.counts() == before


def test_a_new_secret_empties_the_histogram_that_would_give_it_away(daemon):
    pins = {"mining__pinned": {"pin": "door <NUM:door> opens with <NUM:code>"}}
    daemon.use(**pins)
    daemon.count("door 3 opens with 739154")
    daemon.books.count(["door 3 opens with 739154"], daemon.now)
    daemon.books.ledger.store(daemon.now)
    assert daemon.shows("739154")
    daemon.use(mining__secrets=[r"opens with (\d{6})"], **pins)
    daemon.count("door 3 opens with 739154")
    samples = daemon.books.metrics()
    assert [total(samples, "logsim_pinned_number_sum", slot=slot) for slot in ("door", "code")] == [9, 0]
    assert not daemon.shows("739154")


def test_new_drop_patterns_and_the_end_of_a_pins_values(daemon):
    daemon.use(mining__pinned={"pin": "hello <*:who>"})
    daemon.count("hello amy", "GET /healthz")
    daemon.use(input__drop=["healthz"])
    daemon.count("GET /healthz")
    assert total(daemon.books.metrics(), "logsim_skipped_total", reason="dropped") == 1
    assert not daemon.shows('value="amy"')
    assert not daemon.connection.execute("SELECT * FROM pinned_values").fetchall()


def test_a_slot_that_changes_its_type_leaves_no_series_of_the_old_one(daemon):
    daemon.use(mining__pinned={"pin": "baked <NUM:amount>"})
    daemon.count("baked 7")
    daemon.books.count(["baked 8"], daemon.now)
    daemon.books.ledger.store(daemon.now)
    assert total(daemon.books.metrics(), "logsim_pinned_number_count") == 1
    daemon.use(mining__pinned={"pin": "baked <SIZE:amount>"})
    daemon.count("baked 2 KB")
    names = {sample.name for sample in daemon.books.metrics()}
    assert ("logsim_pinned_bytes_count" in names, "logsim_pinned_number_count" in names) == (True, False)


PATTERNS = [
    *("the nightly sweep went through <*> and found nothing to mend", "the nightly sweep went through amber <*>"),
    *("replica <*:name> fell behind <*>", "replica birch fell behind the leader in zone <*> again"),
    *("order <NUM:number> shipped", "<*> shipped", "slow answer from the <ID> backend today", "amber birch", "<*>"),
]


@pytest.mark.parametrize("seed", range(8))
def test_the_books_balance_through_any_changes_of_rules(daemon, seed):
    draw, events = random.Random(seed), 0
    settings = {"mining__capacity": draw.choice([8, 5000, 5000])}
    daemon.books = Books(daemon.connection, daemon.now, metrics__hold_new=0, **settings)
    for _ in range(12):
        events += len(daemon.count(*some_lines(draw), *some_lines(draw)))
        events += len(daemon.books.count(some_lines(draw), daemon.now))
        daemon.books.ledger.store(daemon.now)
        patterns = draw.sample(PATTERNS, draw.randint(0, 4))
        pins = {name: patterns[place::2] for place, name in enumerate("ab") if patterns[place::2]}
        secrets = draw.sample(["cedar", r"zone (\w+)", "delta|ember"], draw.randint(0, 2))
        rules = {"mining__pinned": pins, "mining__secrets": secrets, **settings}
        daemon.use(**rules)
        daemon.count()
        assert total(daemon.books.metrics(), "logsim_events_total") == events
        assert sum(daemon.counts().values()) == events or settings["mining__capacity"] == 8
        assert "cedar" not in secrets or not daemon.shows("cedar")
        daemon.connection.backup(copy := sqlite3.connect(":memory:"))  # the daemon would notice a second writer
        assert templates_of(Books(copy, daemon.now, **rules)) == templates_of(daemon.books)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "logsim.yaml").write_text("mining: {secrets: [one]}")
    return path


@pytest.fixture
def reloader(file):
    return Reloader(file, lambda: load_config(file, {"kafka__group": "flag"}, {}))


def test_a_file_is_taken_once_it_has_stopped_changing(file, reloader):
    file.write_text("")
    assert reloader.poll(1) is None
    file.write_text("mining: {secrets: [one, two]}")
    assert [reloader.poll(now) for now in (2, 2.5)] == [None, None]
    config = reloader.poll(3)
    assert (config.mining.secrets, config.kafka.group, reloader.poll(4)) == (("one", "two"), "flag", None)


def test_a_link_that_is_swapped_is_a_change_and_a_request_does_not_wait(file, reloader, tmp_path):
    (tmp_path / "next").write_text("input: {drop: [x]}")
    (tmp_path / "link").symlink_to("next")
    (tmp_path / "link").replace(file)
    assert [bool(reloader.poll(now)) for now in (1, 2)] == [False, True]
    file.write_text("input: {drop: [y]}")
    reloader.request()
    assert reloader.poll(2).input.drop == ("y",)


@pytest.mark.parametrize("text", ["mining: {secrets: ['marzipan(']}", "mining: [", "", "\n", None])
def test_a_bad_file_keeps_the_rules_and_is_logged_once(file, reloader, caplog, text):
    good = file.read_text()
    file.unlink() if text is None else file.write_text(text)
    assert not any(reloader.poll(now) for now in range(1, 9))
    assert (reloader.config.mining.secrets, reloader.status.is_loaded) == (("one",), False)
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    assert "marzipan" not in caplog.text
    file.write_text(good)
    assert not any(reloader.poll(now) for now in (9, 10))
    assert reloader.status.is_loaded


def test_the_logs_masking_leaves_the_complaint_about_a_secret_pattern_whole(file, reloader, caplog):
    file.write_text("mining: {secrets: [one, '(']}")
    reloader.request()
    reloader.poll(0)
    (complaint,) = caplog.messages
    assert "entry 2" in complaint
    assert Redactor().redact(complaint) == complaint


def test_a_file_of_only_a_comment_drops_the_rules(file, reloader):
    file.write_text("# no rules")
    reloader.request()
    assert reloader.poll(0).mining.secrets == ()


def test_a_change_that_needs_a_restart_is_named_and_not_taken(file, reloader, caplog):
    file.write_text("mining: {capacity: 5, masks: {A: x}}\nkafka: {properties: {sasl.password: marzipan}}")
    reloader.request()
    config = reloader.poll(0)
    assert (config.mining.capacity, config.mining.masks, config.kafka.properties) == (50_000, {"A": "x"}, {})
    assert reloader.status.awaiting_restart == ("kafka.properties", "mining.capacity")
    assert "a restart is needed for the changes to kafka.properties, mining.capacity" in caplog.text
    assert "marzipan" not in caplog.text
