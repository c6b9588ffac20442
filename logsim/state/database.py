"""Opens the state file, brings it to this release's format, and refuses one that it cannot trust."""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from logsim.errors import LogsimError
from logsim.state.migrations import FORMAT_VERSION, migrate, schema
from logsim.state.state_file import StateLost, drop_foreign_log, log_files

FILE_NAME = "state.db"
_APPLICATION_ID = int.from_bytes(b"lsim")
_MISUSE = (sqlite3.ProgrammingError, sqlite3.InterfaceError)  # a bug in logsim, and no sign of damage


def _damaged(path: Path, cause: object) -> LogsimError:
    return LogsimError(
        f"{path} is damaged or is not logsim's ({cause}). It has not been changed. Restore a backup, with no "
        f"{FILE_NAME}-wal or {FILE_NAME}-shm left beside it, or move the folder aside to start with no counts."
    )


def _needs_newer_sqlite(path: Path) -> LogsimError:
    return LogsimError(
        f"{path} was made by logsim 0.1 or 0.2, whose tables need SQLite 3.37, and this Python has "
        f"{sqlite3.sqlite_version}. It has not been changed. Use it where SQLite is newer, as in logsim's image, "
        "or move the folder aside to start with no counts."
    )


def _is_access_error(error: sqlite3.Error) -> bool:
    kinds = ("SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_BUSY")
    return str(getattr(error, "sqlite_errorname", "")).startswith(kinds)


def _connect_to_read(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


@contextmanager
def reading(folder: Path, thorough: bool = False) -> Iterator[sqlite3.Connection]:
    """A read-only connection. It works beside a running daemon, and never blocks it."""
    path = folder / FILE_NAME
    if not path.exists():
        raise LogsimError(f"there is no state in {folder}")
    try:
        with closing(_connect_to_read(path)) as connection:
            if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise _damaged(path, "it lacks logsim's mark")
            if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise LogsimError(
                    f"{path} has format {version}, from a newer logsim; this one reads up to {FORMAT_VERSION}. "
                    "It has not been changed. Upgrade logsim, or give this one another folder with --state."
                )
            if thorough and (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise _damaged(path, " ".join(verdict.split()))
            if thorough and not connection.execute("SELECT 1 FROM meta WHERE key = 'state_id'").fetchone():
                raise _damaged(path, "it has no id")
            yield connection
    except _MISUSE:
        raise
    except sqlite3.DatabaseError as error:
        if _is_access_error(error):
            raise LogsimError(f"cannot open {path}: {error}; check its permissions and the free space") from None
        if 'near "STRICT"' in str(error):
            raise _needs_newer_sqlite(path) from None
        raise _damaged(path, error) from None


@contextmanager
def querying(folder: Path) -> Iterator[sqlite3.Connection]:
    """A read-only view of one checkpoint. A state in an earlier format is left as it is, and migrated in memory."""
    with reading(folder) as connection:
        connection.execute("BEGIN")
        if connection.execute("PRAGMA user_version").fetchone()[0] == FORMAT_VERSION:
            yield connection
            return
        with closing(sqlite3.connect(":memory:")) as copy:
            connection.backup(copy)
            migrate(copy)
            yield copy


def _create(path: Path) -> None:
    """Built aside and then renamed, so that a crash never leaves half a state."""
    draft = path.with_suffix(".new")
    # SQLite would replay into the new file the log of one that has been moved aside.
    for leftover in (draft, *log_files(path)):
        leftover.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as connection:
        connection.executescript(
            f"PRAGMA journal_mode = OFF; BEGIN; {schema(1)}"
            f"INSERT INTO meta VALUES ('state_id', '{uuid.uuid4().hex}');"
            f"PRAGMA application_id = {_APPLICATION_ID}; COMMIT;"
        )
    draft.rename(path)


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """The one connection that may write. Raises LogsimError, also for a write that fails inside the block."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise LogsimError(f"another logsim is running on {folder}; give each instance its own with --state") from None
    except OSError as error:
        raise LogsimError(f"cannot use {folder} for the state: {error.strerror}; choose another with --state") from None
    try:
        with lock:
            if not path.exists():
                _create(path)
            drop_foreign_log(path)
            with reading(folder, thorough=True):
                pass
            with ExitStack() as closed_last, closing(sqlite3.connect(path, check_same_thread=False)) as connection:
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864;"
                    "PRAGMA cache_size = -32768; PRAGMA secure_delete = ON;"  # a text that is forgotten leaves no trace
                )
                migrate(connection)
                try:
                    yield connection
                except StateLost:
                    # The last connection to close copies the log into whatever file is there, unless it only reads.
                    with suppress(sqlite3.Error):
                        closed_last.enter_context(closing(_connect_to_read(path))).execute("PRAGMA user_version")
                    raise
    except _MISUSE:
        raise
    except sqlite3.Error as error:
        if not _is_access_error(error):
            raise _damaged(path, error) from None
        raise LogsimError(
            f"cannot write to {path}: {error}. Nothing has been committed to Kafka that is not stored; "
            "free some space or mend the disk, and start logsim again."
        ) from None
