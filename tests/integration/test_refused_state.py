"""State folders that the daemon must not use. None of these needs a broker."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from logsim.state.database import FILE_NAME, writing
from tests.support.daemon import DaemonProcess
from tests.support.waiting import free_port


def daemon_on(folder: Path, *args: str) -> DaemonProcess:
    return DaemonProcess(f"127.0.0.1:{free_port()}", "logs", folder, args=args)


def run_sql(path: Path, statement: str) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


def test_a_second_daemon_on_a_folder_is_refused(tmp_path):
    with daemon_on(tmp_path / "first") as first:
        second = daemon_on(tmp_path / "second", "--state", str(first.folder))
        assert second.start(wait=False).wait_for_exit() == 2
        assert f"another logsim is running on {first.folder}" in second.log
        assert first.status("/healthz") == 200


HARMS = {
    "newer": (lambda path: run_sql(path, "PRAGMA user_version = 99"), "Upgrade logsim"),
    "emptied": (lambda path: path.write_bytes(b""), "is damaged"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "is damaged"),
    "overwritten": (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size)), "is damaged"),
    "a table gone": (lambda path: run_sql(path, "DROP TABLE series"), "is damaged"),
    "its id gone": (lambda path: run_sql(path, "DELETE FROM meta"), "is damaged"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_newer_or_damaged_state_is_refused_and_left_as_it_is(tmp_path, harm):
    with writing(tmp_path):
        pass
    path, (do_harm, advice) = tmp_path / FILE_NAME, HARMS[harm]
    do_harm(path)
    before = path.read_bytes()
    daemon = daemon_on(tmp_path)
    assert daemon.start(wait=False).wait_for_exit() == 2
    assert advice in daemon.log
    assert path.read_bytes() == before
