"""One alert for each incident, with the same labels however it grows and whoever looks."""

import json
import shlex
import threading
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from logsim.cli.main import main
from logsim.query.deployment import Replicas
from logsim.query.peers import Peers
from logsim.state.announced import FILE_NAME, announced_in, store_announced
from logsim.state.database import writing
from logsim.state.membership import Membership
from logsim.web.http import page_address
from logsim.web.incident_watcher import IncidentWatcher
from logsim.web.settings import HttpSettings
from tests.support.books import Books
from tests.support.page import Site

NOON = 1_772_625_600
LOST = "Lost the basket of buyer 7"


class Daemon:
    """It has read twenty calm minutes. Times are seconds after noon."""

    def __init__(self, connection, folder, environments=("",), **settings):
        self.folder, self.now, self._environments = folder, -1200, environments
        self.books = Books(connection, NOON + self.now, input__labels=["environment"], **settings)
        self.books.ledger.set_baseline(NOON + self.now)
        self.deployment = Replicas(folder)
        self.restart()
        self.read(1200)

    def restart(self):
        self.watcher = IncidentWatcher(self.folder, self, lambda: self.books.ledger.snapshot)

    def ask(self, work):
        return self.deployment.ask(work)

    def read(self, seconds, *failures, silent=None):
        """Each failure is a service, a message and an environment, and comes once a second."""
        heard = [name for name in ("till", "stock", "mail") if name != silent]
        usual = [(name, f"Served {name} request 7", place, "info") for name in heard for place in self._environments]
        lines = [
            json.dumps({"time": NOON + at, "service": service, "message": text, "level": level, "environment": place})
            for at in range(self.now, self.now + seconds)
            for service, text, place, level in [*usual, *((*failure, "error") for failure in failures)]
        ]
        self.now += seconds
        self.books.count(lines, NOON + self.now, times=[json.loads(line)["time"] for line in lines])
        self.books.checkpoint(NOON + self.now)

    def exported(self, name):
        families = text_string_to_metric_families(self.books.exposition(incidents=self.watcher.findings))
        return [sample.labels for each in families for sample in each.samples if f"_incident_{name}" in sample.name]

    def look(self):
        self.watcher.look(NOON + self.now)
        return self.exported("start")


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda name="a", **rest: Daemon(stack.enter_context(writing(tmp_path / name)), tmp_path / name, **rest)


def test_an_incident_keeps_its_labels_as_its_suspect_changes_and_ends_after_five_calm_minutes(start):
    daemon, call = start(), ("till", "Cannot reach http://stock:8080/items: connection refused", "")
    answer = ("till", '"GET /basket HTTP/1.1" 500 17', "")
    assert daemon.look() == []
    daemon.read(40, answer)
    (first,) = daemon.look()
    assert first["incident"].startswith("20260304-1200-")
    assert daemon.exported("story")[0]["suspect"] == "till"
    daemon.read(180, answer, call, silent="stock")
    assert daemon.look() == [first]
    assert daemon.exported("story")[0]["suspect"] == "stock"
    assert {each["service"] for each in daemon.exported("covers")} == {"till", "stock"}
    daemon.read(240)
    assert daemon.look()
    daemon.read(180)
    assert daemon.look() == daemon.exported("story") == announced_in(daemon.folder) == []


def test_a_restart_and_a_peer_keep_the_labels_under_which_it_was_first_announced(start):
    first, second = start("a"), start("b")
    first.read(40, ("till", LOST, ""))
    second.read(40)
    own = first.look()
    store_announced(first.folder, [replace(announced_in(first.folder)[0], id="20260304-1159", owner="tills")])
    first.restart()
    assert first.look() == [{"incident": "20260304-1159", "owner": "tills"}]
    assert second.look() == []
    with Site(first.folder).served() as peer:
        second.deployment = Replicas(second.folder, peers=Peers([urlsplit(peer.url).netloc], None))
        assert second.look() == first.look()
    assert second.exported("story")[0]["suspect"] == "till"
    (first.folder / FILE_NAME).write_text("[{")
    assert first.look() == own


def test_production_has_an_incident_of_its_own_beside_one_in_staging_and_its_commands_work(start):
    pins = {"lost": {"match": "Lost the basket of buyer <NUM>", "owner": "tills", "runbook": "https://wiki.example/a"}}
    daemon = start(environments=("staging", "it's live"), mining__pinned=pins)
    daemon.read(120, ("till", LOST, "staging"))
    assert [(each["environment"], each["owner"]) for each in daemon.look()] == [("staging", "tills")]
    assert [each["environment"] for each in daemon.exported("covers")] == ["staging"]
    daemon.read(60, ("till", LOST, "staging"), ("till", LOST, "it's live"))
    assert ("20260304-1202", "it's live") in [(each["incident"][:13], each["environment"]) for each in daemon.look()]
    (story,) = (each for each in daemon.exported("story") if each["environment"] != "staging")
    assert (story["runbook"], "link" in story) == ("https://wiki.example/a", False)
    for command in story["commands"].splitlines():
        result = CliRunner().invoke(main, shlex.split(command)[1:])
        assert (result.exit_code, "Lost the basket" in result.stdout) == (0, True), result.output


def test_what_joins_an_incident_early_is_covered_however_dear_its_story_is(start, monkeypatch):
    monkeypatch.setattr("logsim.web.incident_watcher.BUSY_SHARE", 1e-9)
    daemon = start()
    daemon.read(120, ("till", LOST, ""))
    daemon.look()
    daemon.read(60, ("till", LOST, ""), ("till", "Every payment failed", ""))
    assert (len(daemon.look()), len(daemon.exported("covers"))) == (1, 2)


def test_what_joins_an_incident_late_is_left_to_raise_its_own_alert(start):
    daemon = start()
    daemon.read(420, ("till", LOST, ""))
    daemon.read(60, ("till", LOST, ""), ("mail", "Cannot reach http://till:8080/pay: connection refused", ""))
    assert len(daemon.look()) == len(daemon.exported("covers")) == 1


def test_a_silence_is_no_incident_to_a_replica_that_reads_only_some_partitions(start):
    daemon = start()
    daemon.read(120, silent="mail")

    def ask_a_part(work):
        def with_a_part(group):
            group.members()[0].membership = Membership(owned=1, partitions=2)
            return work(group)

        return daemon.deployment.ask(with_a_part)

    daemon.ask = ask_a_part
    assert daemon.look() == []
    del daemon.ask
    assert len(daemon.look()) == 1


def test_the_usual_errors_of_a_service_taken_over_from_a_missing_replica_are_no_incident(start):
    daemon, usual = start(), ("hall", LOST, "")
    daemon.books.pipeline.miner.adopt("Lost the basket of buyer <NUM>", NOON - 86400, NOON)  # as from the sharing topic
    for seconds in (40, 200):
        daemon.read(seconds, usual)
        assert daemon.look() == []
    daemon.read(120, *[usual] * 10)
    assert len(daemon.look()) == 1


def test_a_service_that_fails_from_its_first_line_is_an_incident(start):
    daemon = start()
    daemon.read(40, ("hall", LOST, ""))
    assert len(daemon.look()) == 1


def test_a_new_secret_leaves_the_metrics_at_once_and_the_file_at_the_next_look(start):
    daemon = start(environments=("live", "tenant-zzsecret"))
    daemon.read(40, ("till", LOST, "tenant-zzsecret"), ("svc-zzsecret", "Dropped parcel 7", "live"))
    assert len(daemon.look()) == 2
    daemon.books.reload(NOON + daemon.now, input__labels=["environment"], mining__secrets=["zzsecret"])
    daemon.books.checkpoint(NOON + daemon.now)
    daemon.watcher.invalidate()
    assert daemon.exported("") == []
    daemon.restart()
    assert daemon.look()
    assert "zzsecret" not in str(daemon.exported("")) + (daemon.folder / FILE_NAME).read_text()


def test_a_restart_after_the_incident_empties_the_file(start):
    daemon = start()
    daemon.read(40, ("till", LOST, ""))
    assert daemon.look()
    daemon.read(600)
    daemon.restart()
    assert daemon.look() == announced_in(daemon.folder) == []


def test_slow_looks_come_often_enough_and_leave_most_of_the_core(tmp_path):
    watcher = IncidentWatcher(tmp_path, Replicas(tmp_path), None)
    assert [watcher.pause_after(spent) for spent in (0.1, 1, 6, 20)] == [10, 20, 30, 40]


def test_a_failed_look_is_logged_without_its_text_and_a_stuck_one_does_not_hold_up_the_stop(monkeypatch, caplog):
    is_stuck, is_freed = threading.Event(), threading.Event()

    def snapshot():
        if not caplog.records:
            raise KeyError(LOST)
        is_stuck.set()
        is_freed.wait()
        return SimpleNamespace(baseline=None)

    monkeypatch.setattr("logsim.web.watcher.INTERVAL", 0)
    monkeypatch.setattr("logsim.web.watcher.STOP_TIMEOUT", 0)
    with IncidentWatcher(None, None, snapshot).running():
        assert is_stuck.wait(60)
    logged = caplog.text
    is_freed.set()
    assert ("KeyError" in logged, "in snapshot" in logged, LOST in logged) == (True, True, False)


def test_links_lead_to_the_external_url_or_else_to_the_listening_address():
    served = "http://127.0.0.1:9464"
    assert page_address(HttpSettings(), served) == served
    assert page_address(HttpSettings(external_url="https://a.example/logs/"), served) == "https://a.example/logs"
    assert page_address(HttpSettings(listen="0.0.0.0:9464"), "http://0.0.0.0:9464") is None
    assert "0.0.0.0" not in page_address(HttpSettings(listen="0.0.0.0:9464", page=True), "http://0.0.0.0:9464")
    for wrong in ("a.example", "https://me:secret@a.example", "https://a.example/#x"):
        with pytest.raises(ValueError, match="external_url"):
            HttpSettings(external_url=wrong)
