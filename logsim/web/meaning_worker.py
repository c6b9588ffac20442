"""Meaning for the daemon. A second process holds the model, so that encoding takes nothing from the consumer's."""

import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from logsim.errors import LogsimError
from logsim.query.meaning.cache_files import remove_caches
from logsim.query.meaning.model_files import require_extra
from logsim.query.meaning.settings import MeaningSettings
from logsim.query.meaning.source import Likeness, Secrets, TextsOf

log = logging.getLogger("logsim")

RESPONSE_TIMEOUT = 3.0  # seconds for a response, after which a search goes by words alone
RESTART_AFTER = 60.0  # seconds


class MeaningWorker:
    """Any thread may ask it."""

    def __init__(self, model: str, folder: Path) -> None:
        self._arguments = [model, os.fspath(folder)]
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: Connection | None = None
        self._is_owed_response = False
        self._problem = "the model is being loaded"

    def closest(self, text: str, ids: Sequence[str], texts_of: TextsOf, secrets: Secrets) -> Likeness:
        try:
            likeness, wanted = self._ask("closest", text, ids, secrets)
            if wanted:  # among them other replicas' templates, which the worker cannot read
                self._ask("encode_first", texts_of(wanted))
                likeness, _ = self._ask("closest", text, ids, secrets)
        except LogsimError as error:
            return Likeness(problem=str(error))
        assert isinstance(likeness, Likeness)
        return likeness

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]] | None:
        try:
            return list(self._ask("cosines", tuple(texts), tuple(others)))
        except LogsimError:
            return None

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._supervise, name="meaning", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            while thread.is_alive():  # it may be just starting a process
                if self._process:
                    self._process.kill()
                thread.join(0.1)

    def _ask(self, *request: object) -> Any:
        if not self._lock.acquire(timeout=RESPONSE_TIMEOUT):
            raise LogsimError("the model is busy")
        try:
            if not (connection := self._connection):
                raise LogsimError(self._problem)
            if self._is_owed_response:  # to a request that was given up
                self._receive(connection)
            connection.send(request)
            self._is_owed_response = True
            response = self._receive(connection)
        except (OSError, EOFError):
            raise LogsimError("the model's process has stopped") from None
        finally:
            self._lock.release()
        if isinstance(response, LogsimError):
            raise response
        return response

    def _receive(self, connection: Connection) -> Any:
        if not connection.poll(RESPONSE_TIMEOUT):
            raise LogsimError("the model is busy")
        self._is_owed_response = False
        return connection.recv()

    def _supervise(self) -> None:
        while not self._stop.is_set():
            try:
                self._run_process()
            except (LogsimError, OSError) as error:
                self._problem = str(error)
            if not self._stop.is_set():
                log.warning("no search by meaning, until another try in %.0f s: %s", RESTART_AFTER, self._problem)
            self._stop.wait(RESTART_AFTER)

    def _run_process(self) -> None:
        """Returns when it ends."""
        ours, theirs = socket.socketpair()
        with Connection(ours.detach()) as connection:
            with theirs:
                self._process = process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "logsim.web.meaning_process", *self._arguments],
                    stdin=theirs.fileno(),
                    env={"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"} | os.environ,
                    # A terminal's signals are for the daemon. Not a new session: Linux shares the processor
                    # equally among sessions, whatever their niceness.
                    process_group=0,
                )
            try:
                if error := connection.recv():
                    raise error
                log.info("search by meaning is ready")
                self._connection, self._is_owed_response = connection, False
            except EOFError:
                pass
            finally:
                self._problem = f"the model's process has stopped, with status {process.wait()}"
                with self._lock:
                    self._connection = None


@contextmanager
def meaning_worker(settings: MeaningSettings, folder: Path) -> Iterator[MeaningWorker | None]:
    """None unless it is enabled. `folder` is the state's."""
    if not settings.enabled:
        remove_caches(folder)
        yield None
        return
    require_extra()
    worker = MeaningWorker(settings.model, folder)
    with worker.running():
        yield worker
