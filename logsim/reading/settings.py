"""The `input` section of the configuration."""

import re
from datetime import tzinfo
from typing import Literal

import msgspec
import webencodings

from logsim.rules.levels import LEVELS
from logsim.rules.patterns import check_patterns, compile_pattern
from logsim.rules.zones import zone_named
from logsim.section import Positive, Section

KNOWN_LABELS = ("namespace", "cluster", "environment", "version", "pod", "host")
MAX_LABELS = 8
MAX_LEVEL_NAMES = 200

_KEY_NAME = re.compile(r'[^"\\\0-\x1f]{1,200}')  # keys are compared as they are written, so none may need an escape
_LEVEL_NAME = re.compile(r"\S{1,30}")
_LABEL_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_]{0,63}")
_RESERVED_LABELS = "template_id template service level name owner runbook slot value le job instance".split()


class InputSettings(Section, frozen=True):
    format: Literal["auto", "plain", "json", "logfmt", "otlp"] = "auto"
    encoding: str = "utf-8"
    timezone: str | None = None
    message_field: str | None = None
    level_field: str | None = None
    service_field: str | None = None
    time_field: str | None = None
    request_field: str | None = None
    levels: dict[str | int, str] = msgspec.field(default_factory=dict)
    header_pattern: str | None = None
    event_start: str | None = None
    drop: tuple[str, ...] = ()
    labels: tuple[str | dict[str, str], ...] = ()
    max_services: Positive = 500
    max_label_values: Positive = 100

    def __post_init__(self) -> None:
        if getattr(webencodings.lookup(self.encoding), "name", "replacement") == "replacement":  # it decodes nothing
            raise ValueError(f"encoding: {self.encoding!r} is unknown; try utf-8, gb18030, big5, utf-16 or latin1")
        if self.timezone and not self.zone:
            raise ValueError(f"timezone: {self.timezone!r} is unknown; try Asia/Shanghai, UTC or '+08:00'")
        fields = [(key, getattr(self, key)) for key in self.__struct_fields__ if key.endswith("_field")]
        for key, path in (*fields, *(("labels", path) for path in self.label_paths.values())):
            if path and not _KEY_NAME.fullmatch(path):
                raise ValueError(f"{key}: too long, or holds a quote, a backslash or a control character")
        for key in ("header_pattern", "event_start"):
            if pattern := getattr(self, key):
                compile_pattern(pattern, key)
        for own, level in self.levels.items():
            if not _LEVEL_NAME.fullmatch(str(own)):
                raise ValueError(f"levels: {own!r} must be one word or number, of at most 30 characters")
            if level not in LEVELS[1:]:
                raise ValueError(f"levels: {own}: {level!r} is not one of {', '.join(LEVELS[1:])}")
        if len(self.levels) > MAX_LEVEL_NAMES:
            raise ValueError(f"levels: at most {MAX_LEVEL_NAMES}")
        check_patterns("drop", self.drop)
        for name in self.label_paths:
            if not _LABEL_NAME.fullmatch(name) or name in _RESERVED_LABELS:
                fault = "is taken" if name in _RESERVED_LABELS else "may hold only letters, digits and _"
                raise ValueError(f"labels: the name {name!r} {fault}; choose another, as in `team: the.path`")
        if len(self.label_paths) > MAX_LABELS:
            raise ValueError(f"labels: at most {MAX_LABELS}")

    @property
    def zone(self) -> tzinfo | None:
        return zone_named(self.timezone) if self.timezone else None

    @property
    def own_levels(self) -> dict[str, int]:
        """The level of each of the site's names, which are in lower case."""
        return {str(own).lower(): LEVELS.index(level) for own, level in self.levels.items()}

    @property
    def label_paths(self) -> dict[str, str]:
        """Each label's name and path. A known label has no path, and a path alone is named after its last key."""
        paths: dict[str, str] = {}
        for entry in self.labels:
            if isinstance(entry, dict):
                paths |= entry
                continue
            for path in filter(None, map(str.strip, entry.split(","))):
                paths[re.split("[./]", path)[-1].replace("-", "_").lstrip("_@")] = "" if path in KNOWN_LABELS else path
        return paths
