"""Wrong clocks, downtime and stray lines must not hide a new failure, and a true backlog must keep its times."""

import json
from datetime import UTC, datetime
from itertools import count

import pytest
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.daemon.kafka.lag import STALLED_AFTER, STALLED_IN_A_BACKLOG_AFTER, Lag
from logsim.detection.report import ReportScope, report_on_changes
from logsim.mining.settings import MiningSettings
from logsim.query.notices import notices_about
from logsim.query.stored import StoredReplica
from logsim.reading.settings import InputSettings
from logsim.state.database import querying, writing
from logsim.state.source import HOUR, MINUTE, Selection
from logsim.web.problem_watcher import ProblemWatcher
from tests.support.bakery import Bakery, Fault
from tests.support.books import Books
from tests.support.daemon import total

NOW = 1_799_064_000
JAMMED = "the drawer is jammed"


def iso(time):
    return time if isinstance(time, str) else datetime.fromtimestamp(time, UTC).isoformat()


def line(time, service="till", level="info", text="sold a roll"):
    return json.dumps({"time": iso(time), "service": service, "level": level, "message": text})


def fatal(time, service="till"):
    return line(time, service, "fatal", JAMMED)


class Daemon:
    def __init__(self, connection, folder):
        self.books, self.folder = Books(connection, NOW - 7 * HOUR), folder
        self.books.ledger.set_baseline(NOW - 7 * HOUR)

    def read(self, now, lines, times=None, earliest=0):
        """By default the records have just been produced."""
        self.books.count(lines, now, times=times or [now] * len(lines), earliest=earliest)
        self.books.checkpoint(now)

    def live(self, start, stop, behind=None):
        """Two services log every ten seconds. `behind` gives the error of the oven's clock."""
        for at in range(start, stop, 20 * MINUTE):
            times = range(at, min(at + 20 * MINUTE, stop), 10)
            lines = [text for time in times for text in (line(time), line(time - (behind or 0), "oven"))]
            self.read(times[-1], lines, [time for time in times for _ in range(2)])

    def ask(self, request):
        with querying(self.folder) as connection:
            return request(StoredReplica(connection, (InputSettings(), MiningSettings())))

    def changes(self, now):
        report = self.ask(lambda replica: report_on_changes(replica, ReportScope(), now))
        assert report.problem is None
        return [(change.change, change.service, change.template) for change in report.changes]

    def alerts(self, now):
        watcher = ProblemWatcher(self.folder, lambda: self.books.ledger.snapshot)
        watcher.look(now)
        assert all(now - watcher.findings.first_seen[found.series] < HOUR for found in watcher.findings.new)
        return [found.text for found in watcher.findings.new]

    def notices(self, now):
        return [notice.text for notice in self.ask(lambda replica: notices_about(replica.members(), now))]

    def corrected(self):
        return total(self.books.metrics(), "logsim_altered_total")

    def history(self):
        edges = range(NOW - 7 * HOUR, NOW + HOUR, MINUTE)
        return self.ask(lambda group: group.counts(edges, Selection()))


@pytest.fixture
def start(tmp_path, request):
    numbers = count()

    def start():
        opened = writing(folder := tmp_path / str(next(numbers)))
        request.addfinalizer(lambda: opened.__exit__(None, None, None))
        return Daemon(opened.__enter__(), folder)

    return start


@pytest.mark.parametrize("service", ["till", "newcomer"])
@pytest.mark.parametrize("stamp", [NOW - 5 * HOUR, "1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z", NOW + 8 * MINUTE])
def test_a_new_failure_is_reported_now_whatever_its_stamp(start, stamp, service):
    daemon = start()
    daemon.live(NOW - 6 * HOUR, NOW)
    daemon.read(NOW, [fatal(stamp, service)])
    assert daemon.changes(NOW) == [("new", service, JAMMED)]
    assert daemon.alerts(NOW) == [JAMMED]
    assert daemon.corrected() == 1
    [notice] = daemon.notices(NOW)
    assert service in notice
    assert daemon.notices(NOW + 2 * HOUR) == []


def test_a_new_failure_is_reported_though_the_records_timestamp_is_wrong_too(start):
    daemon = start()
    daemon.live(NOW - 6 * HOUR, NOW)
    daemon.read(NOW, [fatal(NOW - 5 * HOUR)], [NOW - 5 * HOUR], earliest=NOW - 1)
    assert daemon.alerts(NOW) == [JAMMED]


def test_a_wrong_stamp_is_corrected_at_the_end_of_a_late_backlog(start):
    daemon = start()
    daemon.read(NOW, [*map(line, range(NOW - 6 * HOUR, NOW, 10)), fatal(NOW - 5 * HOUR)])
    assert (daemon.alerts(NOW), daemon.corrected()) == ([JAMMED], 1)


@pytest.mark.parametrize("place", [0, 100, 199])
def test_one_old_copy_does_not_make_a_failure_old(start, place):
    daemon = start()
    daemon.live(NOW - 6 * HOUR, NOW)
    daemon.read(NOW, [fatal(NOW - 5 * HOUR * (number == place)) for number in range(200)])
    assert daemon.changes(NOW) == [("new", "till", JAMMED)]


@pytest.mark.parametrize(("behind", "words"), [(HOUR, "60 minutes behind"), (3 * MINUTE, "3 minutes behind")])
def test_a_service_that_is_always_behind_is_not_gone(start, behind, words):
    daemon = start()
    daemon.live(NOW - 6 * HOUR, NOW, behind)
    assert daemon.changes(NOW) == []
    assert f"oven ({words})" in daemon.notices(NOW)[0]


def test_a_failure_that_began_during_downtime_is_new_while_it_goes_on(start):
    daemon = start()
    daemon.live(NOW - 6 * HOUR, NOW - 2 * HOUR)
    backlog = [(time, line(time)) for time in range(NOW - 2 * HOUR, NOW, 10)]
    backlog += [(time, fatal(time)) for time in range(NOW - 90 * MINUTE, NOW, 30)]
    backlog += [(NOW - 100 * MINUTE, line(NOW - 100 * MINUTE, level="error", text="over and done with"))]
    times, lines = zip(*sorted(backlog), strict=True)
    daemon.read(NOW, lines, times)
    assert ("new", "till", JAMMED) in daemon.changes(NOW)
    assert (daemon.alerts(NOW), daemon.corrected()) == ([JAMMED], 0)
    daemon.read(NOW + 62 * MINUTE, [fatal(NOW + 62 * MINUTE)])
    assert daemon.alerts(NOW + 62 * MINUTE) == []


@pytest.mark.parametrize("service", ["oven", "till"])
def test_a_backlog_that_a_shipper_delivers_late_keeps_its_times(start, service):
    backlog = [(time, line(time, service, "error", "too hot")) for time in range(NOW - 3 * HOUR, NOW, 7)]
    backlog = sorted([*backlog, (NOW - 2 * HOUR, fatal(NOW - 2 * HOUR, "mixer"))])
    prompt, late = start(), start()
    for daemon in (prompt, late):
        daemon.read(NOW - 1, [line(NOW - 1)])
    for at in range(0, len(backlog), 50):
        times, lines = zip(*backlog[at : at + 50], strict=True)
        prompt.read(NOW + at // 25, lines, times)
        late.read(NOW + at // 25, lines)
    assert late.history() == prompt.history()
    assert (late.corrected(), late.notices(NOW), late.alerts(NOW + 99)) == (0, [], [])


@pytest.mark.parametrize("seconds", [3, 10, 45])
def test_one_flush_of_a_shipper_does_not_pass_for_a_backlog(start, seconds):
    daemon = start()
    daemon.live(NOW - 6 * HOUR, NOW)
    daemon.read(NOW, [line(NOW - 5 * HOUR - seconds), fatal(NOW - 5 * HOUR)])
    assert daemon.alerts(NOW) == [JAMMED]


def test_the_hole_that_a_correction_leaves_is_no_fall_but_a_later_silence_is(start):
    daemon, past = start(), range(NOW - 6 * HOUR, NOW, 10)
    daemon.read(NOW, [text for time in past for text in (line(time), line(time - HOUR, "oven"))])
    daemon.live(NOW, NOW + 20 * MINUTE, HOUR)
    assert daemon.changes(NOW + 20 * MINUTE) == []
    daemon.live(NOW + 20 * MINUTE, NOW + 2 * HOUR, HOUR)
    silence = range(NOW + 2 * HOUR, NOW + 150 * MINUTE, 10)
    daemon.read(silence[-1], list(map(line, silence)), silence)
    assert daemon.changes(silence[-1]) == [("gone", "oven", "sold a roll")]


def test_a_silence_from_before_a_clock_went_wrong_is_still_told(start):
    daemon, silence = start(), range(NOW - 50 * MINUTE, NOW - 30 * MINUTE, 10)
    daemon.live(NOW - 6 * HOUR, silence.start)
    daemon.read(silence[-1], list(map(line, silence)), silence)
    daemon.live(silence.stop, NOW - 5 * MINUTE)
    daemon.live(NOW - 5 * MINUTE, NOW, 2 * MINUTE)
    assert daemon.corrected() > 0
    assert daemon.changes(NOW) == [("down", "oven", "sold a roll")]


@pytest.mark.parametrize(("faults", "blamed"), [((), []), ((Fault("slow", "oven", NOW - 600, size=20),), ["oven"])])
def test_a_late_shipper_changes_no_step_of_a_request_but_a_slow_service_does(start, faults, blamed):
    def arrival(at, text):
        return at + 4 * MINUTE * ("mailer" in text and NOW - 900 <= at < NOW - 300)

    daemon, lines = start(), Bakery(faults, per_second=0.5).lines(NOW - HOUR, NOW)
    times, texts = zip(*sorted((arrival(*each), each[1]) for each in lines), strict=True)
    daemon.read(NOW, list(texts), times)
    assert daemon.corrected() > 0
    report = daemon.ask(lambda replica: report_on_changes(replica, ReportScope(), NOW))
    assert [change.blame.service for change in report.changes if change.blame] == blamed


def test_one_old_line_does_not_blind_a_young_daemon(start):
    daemon = start()
    daemon.read(NOW - 40 * MINUTE, [line(NOW - 4 * HOUR)])
    daemon.live(NOW - 40 * MINUTE, NOW)
    daemon.read(NOW, [fatal(NOW)])
    assert (daemon.changes(NOW), daemon.alerts(NOW)) == ([("new", "till", JAMMED)], [JAMMED])


def changes_in(lines):
    result = CliRunner().invoke(main, ["changes", "-", "--output", "json"], input="\n".join(lines))
    assert result.exit_code == 0, result.output
    return [(change["change"], change["template"]) for change in json.loads(result.stdout)["changes"]]


@pytest.mark.parametrize("stray", [NOW + 2 * HOUR, NOW + 20 * MINUTE, NOW - 9 * HOUR, NOW + 99 * 24 * HOUR])
def test_one_stray_line_does_not_move_a_files_window(stray):
    lines = [*map(line, range(NOW - 2 * HOUR, NOW, 5)), *map(fatal, range(NOW - 600, NOW, 60)), line(stray)]
    assert changes_in(lines) == [("new", JAMMED)]


def test_last_words_after_a_long_silence_are_not_lost_as_a_stray():
    assert changes_in([*map(line, range(NOW - 2 * HOUR, NOW, 5)), fatal(NOW + HOUR)]) == [("new", JAMMED)]


STUCK, OTHER = ("payments", 0), ("logs", 0)


def stalled_after(other_backlog, is_reading=True):
    """Seconds, with one partition that gives nothing and one that gives ten records in each."""
    lag = Lag()
    lag.add(STUCK, 5, 0)
    lag.add(OTHER, other_backlog, 0)
    for second in range(200):
        offset = 10 * second
        lag.measure(STUCK, 5, 0, (0, 0), second)
        lag.measure(OTHER, max(other_backlog, offset), offset, (max(offset - 10, 0), offset), second)
        if not lag.judge(is_reading, second)[STUCK]:
            assert (lag.stalled, lag.records[STUCK], lag.has_read_backlog()) == ((STUCK,), 5, not other_backlog)
            return second
    return None


def test_a_partition_that_cannot_be_read_is_not_waited_for():
    assert stalled_after(0) == STALLED_AFTER
    assert stalled_after(10_000) == STALLED_IN_A_BACKLOG_AFTER
    assert stalled_after(0, is_reading=False) is None


def test_silent_values_give_up_their_places_under_steady_load(tmp_path):
    with writing(tmp_path) as connection:
        books = Books(connection, 0, input__labels=["pod"], input__max_label_values=10, metrics__keep_idle=60)
        for step in range(50):  # a new pod each time, and always more events waiting
            books.ledger.store(now := NOW + 20 * step)
            books.count([json.dumps({"message": "sold a roll", "pod": f"till-{step}"})], now)
            books.ledger.confirm({partition: ends[-1] for partition, ends in books.ledger.pending.items()}, now)
        books.checkpoint(now)
        stored = dict(connection.execute("SELECT json_extract(labels, '$.pod'), events FROM counts"))
    assert stored == {f"till-{step}": 1 for step in range(50)}
