"""A state that an earlier release wrote opens whole."""

import re
import sqlite3
import subprocess
import sys
import tarfile
from collections import Counter
from contextlib import closing

import pytest
from click.testing import CliRunner
from msgspec import msgpack
from msgspec.structs import astuple

from logsim.cli.main import main
from logsim.errors import LogsimError
from logsim.state import migrations
from logsim.state.database import FILE_NAME, reading, writing
from logsim.state.migrations import FORMAT_VERSION
from logsim.state.source import HOUR, Selection
from tests.support import ROOT
from tests.support.books import Books
from tests.support.daemon import total
from tests.support.state import listed, opened

HAS_STRICT = sqlite3.sqlite_version_info >= (3, 37)
WRITTEN_AT = 1798695357
NARROW, WIDE, PINNED = "7107f8fd3e9149e0", "452f7756a931adbd", "1ee09ebdf440b627"
SETTINGS = {"mining__pinned": {"declined": "card <NUM> declined"}}


# Tries each statement in turn, in a process that is killed there, and stops at the first that changes the state.
KILLED_MIGRATION = """
import itertools, os, pathlib, signal, sys
from logsim.state import database
folder, migrate = pathlib.Path(sys.argv[1]), database.migrate
def dump():
    with database.reading(folder, thorough=True) as connection:
        return connection.execute("PRAGMA user_version").fetchone(), list(connection.iterdump())
def killed(connection):
    statements = itertools.count()
    connection.set_trace_callback(lambda _: next(statements) == kills and os.kill(os.getpid(), signal.SIGKILL))
    migrate(connection)
    connection.set_trace_callback(None)
database.migrate, before = killed, dump()
for kills in itertools.count():
    if not os.fork():
        with database.writing(folder):
            os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        print(kills)
        sys.exit(code)
    assert (after := dump()) == before or after[0] > before[0]  # as it was, or wholly in the next format
    before = after
"""


def from_statements(folder) -> None:
    with closing(sqlite3.connect(folder / FILE_NAME)) as old:
        statements = (ROOT / "tests/fixtures/state-v1.sql").read_text(encoding="utf-8")
        old.executescript(statements if HAS_STRICT else re.sub(r" STRICT,?| ANY", "", statements))


def from_killed_daemon(folder) -> None:
    if not HAS_STRICT:
        pytest.skip("this SQLite cannot read the STRICT tables that the release made")
    unpack_killed_daemon(folder)


def unpack_killed_daemon(folder) -> None:
    """The release's own files after a kill -9, with all its counts still in the write-ahead log."""
    with tarfile.open(ROOT / "tests/fixtures/state-v1-killed.tar.xz") as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())


def contents(folder) -> tuple[int, dict[str, list[tuple]]]:
    with reading(folder, thorough=True) as connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        rows = {name: connection.execute(f"SELECT * FROM {name}").fetchall() for name in tables}
        return connection.execute("PRAGMA user_version").fetchone()[0], rows


@pytest.fixture
def connection(tmp_path):
    from_statements(tmp_path)
    with writing(tmp_path) as connection:
        yield connection


@pytest.mark.parametrize("make", [from_statements, from_killed_daemon])
def test_a_migration_killed_at_any_statement_loses_nothing(tmp_path, make):
    make(tmp_path)
    (whole := tmp_path / "whole").mkdir()
    make(whole)
    with writing(whole):
        pass
    assert int(subprocess.check_output([sys.executable, "-c", KILLED_MIGRATION, tmp_path])) > 20
    assert contents(tmp_path) == contents(whole)
    assert contents(whole)[0] == FORMAT_VERSION


@pytest.mark.parametrize("make", [from_statements, from_killed_daemon])
def test_every_row_of_format_1_is_carried(tmp_path, make):
    make(tmp_path)
    version, old = contents(tmp_path)
    with writing(tmp_path):
        new = contents(tmp_path)[1]
    assert version == 1
    assert all(new[table] == old[table] for table in ("templates", "counters"))
    assert [row[:5] for row in new["offsets"]] == old["offsets"]
    assert set(new["meta"]) >= set(old["meta"])
    assert [(*row[:3], row[4], *row[6:9]) for row in new["series"]] == old["series"]
    assert [(*row[:3], row[5], row[7]) for row in new["counts"]] == [row[:5] for row in old["counts"]]
    hour = min(minute for _, minute, _ in old["activity"]) * 60 // HOUR * HOUR
    edges, minutes = range(hour, hour + 2 * HOUR + 1, 60), Counter()
    with opened(tmp_path, WRITTEN_AT) as reader:
        for series, events in reader().group.counts(edges, Selection()).items():
            minutes.update({(series.template_id, at // 60): n for at, n in zip(edges, events) if n})  # noqa: B905
        by_hour = reader().group.counts([hour, hour + 2 * HOUR], Selection())
    assert minutes == {(template_id, minute): events for template_id, minute, events in old["activity"]}
    assert {(*astuple(series)[:3], *events) for series, events in by_hour.items()} == {row[:4] for row in old["counts"]}


def test_format_2_keeps_its_pending_counts_and_answers_without_a_sample(tmp_path):
    statements = (ROOT / "tests/fixtures/known-by-0.2.0.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as old, old:
        old.executescript(re.sub(r" STRICT,?| ANY", "", statements))
        key, service, level, events, size, last = old.execute(
            "SELECT template_id, service, level, events, bytes, last_seen FROM counts"
        ).fetchone()
        count = [key, service, level, "{}", last + HOUR, last + HOUR, 500, '{"pod":"oven-1"}', 7, 9000]
        old.execute(
            "INSERT INTO pending VALUES ('late', 0, 8, ?, ?)", [last + HOUR, msgpack.encode({"counts": [count]})]
        )
        old.execute(
            "INSERT INTO offsets (topic, partition, next_offset, cluster_id, topic_id) VALUES ('late', 0, 0, '', '')"
        )
    with writing(tmp_path) as connection:
        Books(connection, last + HOUR).ledger.confirm({("late", 0): 8}, last + HOUR)
        query = "SELECT events, bytes FROM counts WHERE (template_id, service, level) = (?, ?, ?)"
        assert connection.execute(query, [key, service, level]).fetchall() == [(events + 500, size + 9000)]
    for command in (["changes", "--since", "1970-01-02T00:00"], ["templates", "--since", "1970-01-02T00:00"]):
        result = CliRunner().invoke(main, [*command, "--state", str(tmp_path)], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr


def test_a_format_that_moves_no_data_needs_only_its_schema(connection, monkeypatch):
    monkeypatch.setattr(migrations, "FORMAT_VERSION", FORMAT_VERSION + 1)
    monkeypatch.setattr(migrations, "schema", lambda n: f"CREATE TABLE added (a); PRAGMA user_version = {n};")
    migrations.migrate(connection)
    assert connection.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION + 1,)


def test_the_commands_read_format_1_and_leave_it_so(tmp_path):
    from_statements(tmp_path)
    before = contents(tmp_path)
    with opened(tmp_path, WRITTEN_AT) as reader:
        assert sum(found.count for found in listed(reader())) == 37
        assert sum(reader().activity([WIDE])[WIDE]) == 9
    assert contents(tmp_path) == before


def test_the_state_of_a_killed_daemon_of_version_1_opens_whole(tmp_path):
    from_killed_daemon(tmp_path)
    with writing(tmp_path) as connection:
        books = Books(connection, WRITTEN_AT)
        samples = books.metrics()
    assert total(samples, "logsim_events_total") == total(samples, "logsim_template_events_total") == 46
    assert total(samples, "logsim_template_events_total", level="error") == 30
    assert sum(position.offset for position in books.ledger.positions.values()) == 48


def test_version_1_keeps_its_templates_and_their_ids(connection):
    miner = Books(connection, WRITTEN_AT, **SETTINGS).pipeline.miner
    assert {template.id: (template.text, template.hits) for template in miner.index} == {
        WIDE: ("worker attached to queue <*> and is waiting for jobs", 9),
        "32b40a36bb3bf075": ("order <NUM> shipped", 20),
        "fff1372d7210b033": ("连接数据库失败", 4),
        "f3df9aa0d83ed3c4": ("cache warmed", 1),
    }
    assert miner.get(NARROW).current.id == WIDE
    assert int(miner.get(WIDE).first_seen) == 1798695348
    assert (miner.get(PINNED).name, miner.get(PINNED).hits) == ("declined", 3)


def test_version_1_keeps_its_counters_and_offsets(connection):
    books = Books(connection, WRITTEN_AT, **SETTINGS)
    samples, name = books.metrics(), "logsim_template_events_total"
    assert total(samples, "logsim_events_total") == total(samples, name) == 37
    assert [total(samples, name, template_id=id) for id in (NARROW, WIDE, PINNED, "other")] == [2, 7, 3, 1]
    assert total(samples, "logsim_skipped_total", reason="tombstone") == 1
    assert int(books.ledger.baseline) == 1798695349
    assert books.ledger.state_id == "186c0e4648b8440280e932229b3effed"
    assert [books.ledger.positions["logs", number].offset for number in range(4)] == [10, 28, 0, 0]


def test_version_1_goes_on_counting(connection):
    books = Books(connection, WRITTEN_AT, **SETTINGS)
    books.count(["INFO worker attached to queue moss and is waiting for jobs"], WRITTEN_AT)
    books.checkpoint(WRITTEN_AT)
    stored = connection.execute("SELECT events FROM counts WHERE template_id = ?", [WIDE]).fetchall()
    assert stored == [(10,)]


@pytest.mark.parametrize("opening", [reading, writing])
def test_a_faulty_query_is_not_taken_for_damage(tmp_path, opening):
    with writing(tmp_path):
        pass
    with pytest.raises(sqlite3.ProgrammingError), opening(tmp_path) as connection:
        connection.execute("SELECT ?", [])


def test_a_released_state_on_an_old_sqlite_is_not_called_damaged(tmp_path):
    unpack_killed_daemon(tmp_path)
    if HAS_STRICT:  # it then stumbles at the same word
        with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
            connection.executescript(
                "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'STRICT', 'STRICT STRICT')"
            )
    with pytest.raises(LogsimError, match=r"need SQLite 3\.37.*not been changed"), writing(tmp_path):
        pass


def test_an_id_that_looks_like_a_number_stays_text(tmp_path):
    with writing(tmp_path) as connection:
        connection.execute("INSERT INTO meta VALUES ('digest', '0012e4')")
        assert connection.execute("SELECT value FROM meta WHERE key = 'digest'").fetchone() == ("0012e4",)


def test_no_statement_has_syntax_that_is_newer_than_sqlite_3_34():
    newer = r"\)\s*STRICT|, STRICT|RETURNING|DROP COLUMN|MATERIALIZED|(RIGHT|FULL) (OUTER )?JOIN"
    newer += r"|DISTINCT FROM|->>|unixepoch\(|jsonb|ON CONFLICT DO"
    sources = (path for pattern in ("*.py", "*.sql") for path in (ROOT / "logsim").rglob(pattern))
    assert [path.name for path in sources if re.search(newer, path.read_text(encoding="utf-8"))] == []
