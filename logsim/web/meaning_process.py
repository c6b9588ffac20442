"""The process behind `meaning_worker.py`. It responds on standard input, a socket, and meanwhile encodes the state."""

import os
import sqlite3
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path

from logsim.errors import LogsimError
from logsim.query.deployment import Replicas
from logsim.query.group import Group
from logsim.query.meaning.cache import Cache
from logsim.query.meaning.cache_files import cache_file, remove_caches
from logsim.query.meaning.encoder import Encoder
from logsim.query.meaning.finder import Finder
from logsim.query.meaning.hashing import load_encoder
from logsim.query.meaning.source import Likeness, Secrets
from logsim.query.replica import secrets_of
from logsim.state.source import Selection, busiest_first, texts_of

LOOK_EVERY = 10.0  # seconds, for new templates
TEXTS_AT_ONCE = 32  # a request waits for one such batch
MAX_QUEUED = 4000  # more than can be encoded between two looks
NICENESS = 15  # on a core that the consumer fills, this gets 3%: enough to answer a search


class Encoding:
    def __init__(self, encoder: Encoder, folder: Path) -> None:
        path = cache_file(folder, encoder.space)
        remove_caches(folder, keep=path)
        self._finder, self._state = Finder(encoder, Cache(path)), Replicas(folder)
        self.cosines = lru_cache(8)(encoder.cosines)  # the page repeats its api
        self.queue: dict[str, str] = {}  # texts by id, the most urgent first
        self._asked: Sequence[str] = ()

    def closest(self, text: str, ids: Sequence[str], secrets: Secrets) -> tuple[Likeness, list[str]]:
        """Also gives the ids whose texts it wants."""
        self._follow(secrets)
        missing, self._asked = self._finder.missing(ids), max(ids, self._asked, key=len)
        wanted = [key for key in missing[: MAX_QUEUED // 2] if key not in self.queue]
        return Likeness(self._finder.closest(text, ids), len(missing)), wanted

    def encode_first(self, texts: Mapping[str, str]) -> None:
        self.queue = dict(islice({**texts, **self.queue}.items(), MAX_QUEUED))
        self.encode_some()

    def encode_some(self) -> None:
        self._finder.encode({key: self.queue.pop(key) for key in list(islice(self.queue, TEXTS_AT_ONCE))})

    def look(self) -> None:
        """Queues the state's templates, the busiest first."""

        def unencoded(group: Group) -> dict[str, str]:
            self._follow(secrets_of(group.members()))
            ids = busiest_first(group.series(Selection(), None, ()))
            self._finder.cache.prune([*ids, *self._asked])
            return texts_of(group, self._finder.missing(ids)[:MAX_QUEUED])

        texts = self._state.ask(unencoded)
        self.queue = dict(islice((self.queue | texts).items(), MAX_QUEUED))

    def _follow(self, secrets: Secrets) -> None:
        if self._finder.cache.follow_secrets(secrets):
            self.queue = {}
            self.cosines.cache_clear()


def serve(connection: Connection, encoding: Encoding) -> None:
    next_look = 0.0
    while True:
        if connection.poll(0 if encoding.queue else max(next_look - time.monotonic(), 0)):
            name, *arguments = connection.recv()
            try:
                connection.send(getattr(encoding, name)(*arguments))
            except LogsimError as error:
                connection.send(error)
            continue
        with suppress(LogsimError, sqlite3.Error):  # such as a full disk, which the next search reports
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + LOOK_EVERY
                encoding.look()
            encoding.encode_some()


def main(model: str, folder: str) -> None:
    """Its first message is None, or the error that ends it. It also ends when the daemon does."""
    os.nice(NICENESS)
    with suppress(EOFError, ConnectionError), Connection(sys.stdin.fileno()) as connection:
        try:
            encoding = Encoding(load_encoder(model), Path(folder))
        except LogsimError as error:
            remove_caches(Path(folder))
            return connection.send(error)
        connection.send(None)
        serve(connection, encoding)


if __name__ == "__main__":
    main(*sys.argv[1:])
