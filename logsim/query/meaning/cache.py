"""Templates' codes and vectors on disk, by id. An id is a hash of the text, so an entry stays true."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from logsim.errors import LogsimError
from logsim.query.meaning.encoder import BITS, unit
from logsim.query.meaning.source import Secrets
from logsim.query.meaning.transformer import Floats

SPARE = 50_000  # entries kept besides those in use

_TABLES = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS secrets (state_id TEXT PRIMARY KEY, digest TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS codes (id TEXT PRIMARY KEY, code BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS vectors (id TEXT PRIMARY KEY, vector BLOB NOT NULL);
"""


class Cache:
    """The codes are also held in memory. Several processes may share the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                self._open()
            except sqlite3.OperationalError:
                raise
            except sqlite3.DatabaseError:  # it is damaged, and all of it can be made again
                self.close()
                path.unlink()
                self._open()

    def close(self) -> None:
        self._connection.close()

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def codes(self, ids: Sequence[str]) -> NDArray[np.uint64]:
        table = np.frombuffer(self._codes, np.uint64).reshape(-1, BITS // 64)
        return table[np.fromiter(map(self._rows.__getitem__, ids), np.intp, len(ids))]

    def vectors(self, ids: Sequence[str]) -> tuple[list[str], Floats]:
        """Those that are still there, since another process may have pruned some."""
        query = f"SELECT id, vector FROM vectors WHERE id IN ({','.join('?' * len(ids))})"
        with self._explained():
            found = dict(self._connection.execute(query, ids))
        return list(found), unit(np.array([np.frombuffer(row, np.int8) for row in found.values()], np.float32))

    def add(self, ids: Sequence[str], codes: NDArray[np.uint8], vectors: Floats) -> None:
        """A vector is kept as one byte for each dimension."""
        scaled = np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)).astype(np.int8)
        with self._explained(), self._connection:
            for table, rows in (("codes", codes), ("vectors", scaled)):
                pairs = zip(ids, map(bytes, rows), strict=True)
                self._connection.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", pairs)
        self._rows.update((key, row) for row, key in enumerate(ids, len(self._codes) * 8 // BITS))
        self._codes += codes.tobytes()

    def follow_secrets(self, secrets: Secrets) -> bool:
        """Empties itself if a state's secret patterns have changed, since a vector tells something of its text."""
        with self._explained(), self._connection:
            known = dict(self._connection.execute("SELECT state_id, digest FROM secrets"))
            changed = dict(secrets.items() - known.items())
            self._connection.executemany("REPLACE INTO secrets VALUES (?, ?)", changed.items())
            if is_emptied := not known.keys().isdisjoint(changed):
                for table in ("codes", "vectors"):
                    self._connection.execute(f"DELETE FROM {table}")
                self._load()
        return is_emptied

    def copy_from(self, other: Path, ids: Sequence[str]) -> None:
        """Takes those that another cache of the same space has, if it can be read."""
        with suppress(sqlite3.Error):
            self._connection.execute("ATTACH ? AS other", [f"{other.absolute().as_uri()}?mode=ro"])
            with self._connection:
                for table in ("vectors", "codes"):
                    rows = f"SELECT * FROM other.{table} WHERE id IN (SELECT value FROM json_each(?))"
                    self._connection.execute(f"REPLACE INTO {table} {rows}", [json.dumps(ids)])
            self._connection.execute("DETACH other")
            self._load()

    def prune(self, in_use: Collection[str]) -> None:
        """Once there are too many others, drops the oldest of them."""
        if len(self._rows) <= len(in_use) + SPARE:
            return
        with self._explained(), self._connection:
            in_use = set(in_use)
            by_age = self._connection.execute("SELECT id FROM vectors ORDER BY rowid")
            unused = [row for row in by_age if row[0] not in in_use]
            for table in ("codes", "vectors"):
                self._connection.executemany(f"DELETE FROM {table} WHERE id = ?", unused[: -SPARE // 2])
            self._load()

    def _open(self) -> None:
        self._connection = sqlite3.connect(self._path.absolute().as_uri(), timeout=30, uri=True)
        self._connection.executescript(_TABLES)
        self._load()

    def _load(self) -> None:
        codes = dict(self._connection.execute("SELECT id, code FROM codes"))
        self._rows = {key: row for row, key in enumerate(codes)}
        self._codes = bytearray().join(codes.values())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise LogsimError(f"cannot use the cache of meanings, {self._path}: {error}") from None
