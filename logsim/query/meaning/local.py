"""Meaning for a command, which loads the model itself when it first needs it."""

import sys
import time
from collections.abc import Sequence
from functools import cached_property
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from logsim.errors import LogsimError
from logsim.query.meaning.cache_files import cache_file
from logsim.query.meaning.hashing import load_encoder
from logsim.query.meaning.model_files import find_model, has_extra
from logsim.query.meaning.settings import MeaningSettings
from logsim.query.meaning.source import Likeness, Secrets, TextsOf

if TYPE_CHECKING:
    from logsim.query.meaning.finder import Finder

TEXTS_AT_ONCE = 256  # each batch is cached, so an interrupt loses at most one
ENCODING_TIME_LIMIT = 2.0  # seconds; there is none if the user has asked for meaning


class LocalMeaning:
    """Unless it is enabled, it downloads nothing, keeps nobody waiting long, and fails no command."""

    def __init__(self, settings: MeaningSettings, state: Path | None = None) -> None:
        """`state` is a daemon's folder, whose cache is copied from."""
        self._settings, self._state = settings, state

    def closest(self, text: str, ids: Sequence[str], texts_of: TextsOf, secrets: Secrets) -> Likeness | None:
        try:
            if not self._is_on():
                return None
            finder = self._finder
            finder.cache.follow_secrets(secrets)
            if self._state and (missing := finder.missing(ids)):
                finder.cache.copy_from(cache_file(self._state, finder.space), missing)
            waiting = self._encode(finder.missing(ids), texts_of)
            finder.cache.prune(ids)
            return Likeness(finder.closest(text, ids), waiting)
        except LogsimError as error:
            if self._settings.enabled:
                raise
            return Likeness(problem=str(error))

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]] | None:
        try:
            return load_encoder(self._settings.model).cosines(texts, others) if self._is_on() else None
        except LogsimError:
            if self._settings.enabled:
                raise
            return None

    def _is_on(self) -> bool:
        if self._settings.enabled is None:
            return has_extra() and find_model(self._settings.model) is not None
        return self._settings.enabled

    @cached_property
    def _finder(self) -> "Finder":
        encoder = load_encoder(self._settings.model)  # first, since it says what to install

        from platformdirs import user_cache_path

        from logsim.query.meaning.cache import Cache
        from logsim.query.meaning.finder import Finder

        return Finder(encoder, Cache(cache_file(user_cache_path("logsim"), encoder.space)))

    def _encode(self, missing: Sequence[str], texts_of: TextsOf) -> int:
        """Returns how many are left."""
        from rich.console import Console
        from rich.progress import Progress

        deadline = inf if self._settings.enabled else time.monotonic() + ENCODING_TIME_LIMIT
        is_hidden = len(missing) <= TEXTS_AT_ONCE or not sys.stderr.isatty()
        with Progress(console=Console(stderr=True, quiet=is_hidden), transient=True, redirect_stdout=False) as bar:
            for start in bar.track(range(0, len(missing), TEXTS_AT_ONCE), description="Encoding templates"):
                if time.monotonic() > deadline:
                    return len(missing) - start
                self._finder.encode(texts_of(missing[start : start + TEXTS_AT_ONCE]))
        return 0
