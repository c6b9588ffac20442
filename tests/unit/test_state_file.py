"""The state's file and its write-ahead log, through crashes, restores, deletions and busy readers."""

import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest

from logsim.errors import LogsimError
from logsim.state import state_file
from logsim.state.database import FILE_NAME, querying, writing
from logsim.state.store import Store
from tests.support.books import Books
from tests.support.state import NAMES


def count(books, rounds, start=0):
    for now in range(start, start + rounds):
        books.count([f"{name} {NAMES[now % 16]} " * (1 + now % 30) for name in NAMES], now)
        books.checkpoint(now)


def events_in(folder):
    with writing(folder) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("SELECT sum(events) FROM counts").fetchone()[0]


def by_backup(connection, source, copy):
    with closing(sqlite3.connect(copy)) as target:
        connection.backup(target)


def by_vacuum(connection, source, copy):
    connection.execute("VACUUM INTO ?", [str(copy)])


def by_copy(connection, source, copy):
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copy(source, copy)


@pytest.mark.parametrize("back_up", [by_backup, by_vacuum, by_copy])
def test_a_backup_put_beside_the_log_of_a_crash_comes_up_whole(tmp_path, back_up, caplog):
    live, crashed, copy = tmp_path / "live", tmp_path / "crashed", tmp_path / "copy.db"
    with writing(live) as connection:
        count(books := Books(connection, 0), 5)
        back_up(connection, live / FILE_NAME, copy)
        count(books, 10, 5)
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        count(books, 3, 15)
        shutil.copytree(live, crashed)
    shutil.copy(copy, crashed / FILE_NAME)
    assert events_in(crashed) == 5 * len(NAMES)
    assert "has been replaced" in caplog.text


def test_a_crash_keeps_its_own_log_wherever_that_began(tmp_path, caplog):
    for run in range(2):
        with writing(live := tmp_path / "live") as connection:
            connection.execute("PRAGMA wal_autocheckpoint = 50")
            books = Books(connection, 0)
            for done in range(run * 8, run * 8 + 8):
                shutil.copytree(live, tmp_path / str(done))
                count(books, 1, done)
    assert [events_in(tmp_path / str(done)) or 0 for done in range(16)] == [done * len(NAMES) for done in range(16)]
    assert not caplog.text


def replace_file(folder):
    shutil.copy(folder / FILE_NAME, folder / "copy").replace(folder / FILE_NAME)


@pytest.mark.parametrize("harm", [shutil.rmtree, replace_file, lambda folder: (folder / f"{FILE_NAME}-wal").unlink()])
def test_nothing_passes_for_stored_once_the_file_is_gone(tmp_path, harm):
    with writing(folder := tmp_path / "state") as connection:
        books = Books(connection, 0)
        books.count(["cache warmed"], 0)
        harm(folder)
        with pytest.raises(LogsimError, match="deleted, moved or replaced"):
            books.ledger.store(0)


@pytest.mark.parametrize("back_up", [by_backup, by_copy])
def test_a_backup_copied_over_the_open_file_stops_all_writes_and_comes_up_whole(tmp_path, back_up):
    live, copy = tmp_path / "live", tmp_path / "copy.db"
    with pytest.raises(LogsimError, match="deleted, moved or replaced"), writing(live) as connection:
        count(books := Books(connection, 0), 5)
        back_up(connection, live / FILE_NAME, copy)
        count(books, 10, 5)
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        count(books, 3, 15)
        subprocess.run(["cp", copy, live / FILE_NAME], check=True)  # closing it in this process would drop the locks
        books.ledger.store(20)
    assert events_in(live) == 5 * len(NAMES)


def test_another_program_may_copy_the_log_into_the_file(tmp_path):
    with writing(tmp_path) as connection:
        books = Books(connection, 0)
        for done in range(5):
            with open_reader(tmp_path), closing(sqlite3.connect(tmp_path / FILE_NAME)) as other:
                count(books, 1, done)
                other.execute("PRAGMA wal_checkpoint(PASSIVE)")
    assert events_in(tmp_path) == 5 * len(NAMES)


def open_reader(folder):
    stack = ExitStack()
    stack.enter_context(querying(folder)).execute("SELECT * FROM meta").fetchall()
    return stack


def test_the_log_stays_short_though_readers_always_overlap(tmp_path, monkeypatch):
    monkeypatch.setattr(state_file, "MAX_LOG_BYTES", limit := 200_000)
    sizes, writes = [], 0
    with writing(tmp_path) as connection:
        store, readers = Store(connection), [open_reader(tmp_path) for _ in range(3)]
        for turn in range(100):
            readers.append(open_reader(tmp_path))
            readers.pop(0).close()
            if not store.file.is_draining():
                with store.transaction():
                    store.write_meta({"filler": str(turn % 10) * 30_000})
                writes += 1
            sizes.append((tmp_path / f"{FILE_NAME}-wal").stat().st_size)
        for reader in readers:
            reader.close()
    assert writes > 30
    assert max(sizes) < 2 * limit


def test_a_reader_that_never_ends_does_not_hold_up_writes_for_good(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(state_file, "MAX_LOG_BYTES", 10_000)
    monkeypatch.setattr(state_file, "LONGEST_DRAIN", 0)
    with writing(tmp_path) as connection, open_reader(tmp_path):
        with (store := Store(connection)).transaction():
            store.write_meta({"filler": "x" * 30_000})
        assert [store.file.is_draining(), store.file.is_draining()] == [False, False]
    assert caplog.text.count("a long query") == 1


def test_each_pause_gets_its_own_time(tmp_path, monkeypatch):
    monkeypatch.setattr(state_file, "MAX_LOG_BYTES", 10_000)
    with writing(tmp_path) as connection:
        store = Store(connection)
        for now in (0, 10 * state_file.LONGEST_DRAIN):
            monkeypatch.setattr(state_file.time, "monotonic", lambda now=now: now)
            with open_reader(tmp_path):
                with store.transaction():
                    store.write_meta({"filler": str(now) * 30_000})
                assert store.file.is_draining()
            assert not store.file.is_draining()
