"""Reads the configuration again while the daemon runs. Only the rules in it take effect."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from logsim.config.schema import Config
from logsim.errors import LogsimError
from logsim.web.collector import ReloadStatus

log = logging.getLogger("logsim")

RULES = ("input.drop", "mining.masks", "mining.secrets", "mining.pinned")
LOOK_EVERY = 1  # seconds


class Reloader:
    """`config` is the one in force. Any thread may read it and `status`, and call `request`."""

    def __init__(self, path: Path | None, load: Callable[[], Config]) -> None:
        """Raises LogsimError, as `load` does."""
        self._path, self._load = path, load
        self._loaded = self._last_seen = self._contents()
        self.config, self.status = load(), ReloadStatus(True, time.time())
        self._is_requested = False
        self._next_look = 0.0

    def request(self) -> None:
        self._is_requested = True

    def poll(self, now: float) -> Config | None:
        """The new configuration, if its rules have changed. `now` is on a monotonic clock."""
        if not self._is_requested:
            if now < self._next_look:
                return None
            self._next_look = now + LOOK_EVERY
            before, self._last_seen = self._last_seen, self._contents()
            # A file that is half written may be valid, and lack a secret. So it must be the same at two looks.
            if self._last_seen != before or self._last_seen == self._loaded:
                return None
        else:
            self._is_requested, self._last_seen = False, self._contents()
        self._loaded = self._last_seen
        if not self._path or self._path.is_fifo():
            log.warning("there is no configuration file to read again; start logsim with --config FILE")
            return None
        try:
            new = self._load()
            # `render > logsim.yaml` leaves this when it fails. Taking it would stop masking the user's secrets.
            if not (self._loaded or b"").strip() and new != self.config:
                raise LogsimError(f"{self._path} is empty; if you mean to drop all its rules, leave a comment in it")
            return self._take(new)
        except LogsimError as error:
            log.error("keeping the rules in force, since the configuration is faulty: %s", error)
            self.status = replace(self.status, is_loaded=False)
            return None

    def _take(self, new: Config) -> Config | None:
        before = _settings(self.config)
        changed = [key for key, value in _settings(new).items() if value != before[key]]
        rules, others = [key for key in changed if key in RULES], tuple(key for key in changed if key not in RULES)
        self.status = ReloadStatus(True, time.time(), others)
        for section, key in (dotted.split(".") for dotted in rules):
            settings = structs.replace(getattr(self.config, section), **{key: getattr(getattr(new, section), key)})
            self.config = structs.replace(self.config, **{section: settings})
        log.info("reloaded the configuration, with %s", f"changes to {', '.join(rules)}" if rules else "the same rules")
        if others:
            log.warning("a restart is needed for the changes to %s", ", ".join(others))
        return self.config if rules else None

    def _contents(self) -> bytes | None:
        """They are compared, not its time: a ConfigMap's file changes by a link being swapped."""
        try:
            return self._path.read_bytes() if self._path and self._path.is_file() else None
        except OSError:
            return None


def _settings(config: Config) -> dict[str, object]:
    return {
        f"{section}.{key}": list(value.items()) if key == "masks" else value  # masks run in their order
        for section, settings in structs.asdict(config).items()
        for key, value in structs.asdict(settings).items()
    }
