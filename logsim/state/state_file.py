"""Looks after the state's file and its write-ahead log while the daemon writes them.

Nothing in SQLite's log says which file it belongs to, and it is replayed onto any. So each transaction raises a serial
number in the file's header, the schema cookie, and the log then holds the run of numbers that follows its own file's.
"""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from logsim.errors import LogsimError

log = logging.getLogger("logsim")

MAX_LOG_BYTES = 16 << 20  # with no reader in its way, SQLite starts the log again at 4 MB
LONGEST_DRAIN = 15  # seconds
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES, _FILE_HEADER_BYTES = 32, 24, 100
_MIGRATION_STEPS = 100  # at most; each change of the schema raises the serial number too


class StateLost(LogsimError):
    """The file that the daemon opened is no longer the one in its folder."""


class _Header(NamedTuple):
    serial: int
    format: int

    @classmethod
    def of(cls, first_page: bytes) -> "_Header":
        return cls(int.from_bytes(first_page[40:44]), int.from_bytes(first_page[60:64]))


def log_files(path: Path) -> tuple[Path, Path]:
    """The write-ahead log and its index."""
    return Path(f"{path}-wal"), Path(f"{path}-shm")


def _logged_headers(log_path: Path) -> Iterator[_Header]:
    """See "WAL File Format" in https://sqlite.org/fileformat2.html. Frames with other salts are left from before."""
    with log_path.open("rb") as file:
        header = file.read(_LOG_HEADER_BYTES)
        frame_bytes, salts = _FRAME_HEADER_BYTES + int.from_bytes(header[8:12]), header[16:24]
        while len(frame := file.read(frame_bytes)) == frame_bytes and frame[8:16] == salts:
            if int.from_bytes(frame[:4]) == 1:
                yield _Header.of(frame[_FRAME_HEADER_BYTES:])


def drop_foreign_log(path: Path) -> None:
    """Deletes a log that a crash left beside a file which has since been replaced, as by a backup.

    Call it before connecting: closing the file here would release this process's SQLite locks on it.
    """
    log_path, _ = log_files(path)
    with path.open("rb") as file:
        first_page = file.read(_FILE_HEADER_BYTES)
    if not (first_page.startswith(b"SQLite") and log_path.exists() and (logged := list(_logged_headers(log_path)))):
        return
    own, first = _Header.of(first_page), logged[0]
    comes_just_before = 0 < first.serial - own.serial <= (1 if own.format == first.format else _MIGRATION_STEPS)
    if not comes_just_before and own not in logged:
        log.warning("%s has been replaced, so logsim deleted %s, which belonged to the former one", path, log_path.name)
        for leftover in log_files(path):
            leftover.unlink(missing_ok=True)


class StateFile:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        _, _, name = connection.execute("PRAGMA database_list").fetchone()
        self._path = Path(name) if name else None  # None in memory
        self._opened = self._inodes()
        self._own_serials = range(0)  # those that this process has written
        self._serial_in_file = 0  # as it was last seen; it is behind the log's
        self._drain_above = MAX_LOG_BYTES
        self._drain_until: float | None = None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Raises StateLost, before it could harm another file, and after it if what it wrote is lost."""
        run, changes = self._connection.execute, self._connection.total_changes
        self._require_same_file()
        with self._connection:
            yield
            if has_written := self._path and self._connection.total_changes != changes:
                run(f"PRAGMA schema_version = {(serial := run('PRAGMA schema_version').fetchone()[0] + 1)}")
        if has_written and self._own_serials:
            self._own_serials = range(self._own_serials.start, serial + 1)
        elif has_written:  # a random start, or all of SQLite's backups would count on from 1
            run(f"PRAGMA schema_version = {(serial := int.from_bytes(os.urandom(4)) >> 2)}")
            run("PRAGMA wal_checkpoint(PASSIVE)")
            self._own_serials, self._serial_in_file = range(serial, serial + 1), self._read_serial_in_file()
        self._require_same_file()

    def empty_log(self) -> bool:
        """Outside a transaction. False if a reader is in the way."""
        self._require_same_file()
        run = self._connection.execute
        (timeout,) = run("PRAGMA busy_timeout").fetchone()
        run("PRAGMA busy_timeout = 0")
        is_busy, *_ = run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        run(f"PRAGMA busy_timeout = {timeout}")
        return not is_busy

    def is_draining(self) -> bool:
        """Whether writes should wait a moment, so that a long log can be emptied. It never blocks; call it often.

        While queries overlap and writes go on, some query always needs the log. Without writes, new ones do not.
        """
        if self._inodes() != self._opened:
            raise self._lost()
        size = log_files(self._path)[0].stat().st_size if self._path else 0
        if size <= MAX_LOG_BYTES or self.empty_log():
            self._drain_above, self._drain_until = MAX_LOG_BYTES, None
            return False
        if size <= self._drain_above:
            return False
        self._drain_until = self._drain_until or time.monotonic() + LONGEST_DRAIN
        if time.monotonic() < self._drain_until:
            return True
        log.warning("a long query keeps the log of %s from being emptied; it has %d MB", self._path, size >> 20)
        self._drain_above, self._drain_until = size + MAX_LOG_BYTES, None
        return False

    def _inodes(self) -> list[int]:
        try:
            return [path.stat().st_ino for path in (self._path, log_files(self._path)[0])] if self._path else []
        except FileNotFoundError:
            return []

    def _read_serial_in_file(self) -> int:
        """Through SQLite, which keeps this process's locks as it closes a file. `immutable` makes it ignore the log."""
        if not self._path:
            return 0
        try:
            with closing(sqlite3.connect(f"{self._path.as_uri()}?immutable=1&mode=ro", uri=True)) as file:
                file.execute("PRAGMA writable_schema = ON")  # or it refuses a file that is shorter than its header says
                return int(file.execute("PRAGMA schema_version").fetchone()[0])
        except sqlite3.DatabaseError as error:
            # It may only have run out of open files.
            return self._serial_in_file if isinstance(error, sqlite3.OperationalError) else -1

    def _require_same_file(self) -> None:
        """A file that has been overwritten keeps its inode, but its serial number is not one that could come next."""
        serial, known = self._read_serial_in_file(), self._serial_in_file
        own = self._own_serials
        follows = serial == known or not own or (serial in own and (known not in own or serial > known))
        if not follows or self._inodes() != self._opened:
            raise self._lost()
        self._serial_in_file = serial

    def _lost(self) -> StateLost:
        return StateLost(
            f"{self._path} or its log has been deleted, moved or replaced, so logsim can store nothing more. "
            "Put the folder back or restore a backup, and start logsim again; without either it has no counts."
        )
