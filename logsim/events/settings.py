"""The `input` section of the configuration."""

import re
from typing import Literal

import webencodings

from logsim.patterns import check_patterns, compile_pattern
from logsim.section import Positive, Section

KEY_NAME = re.compile(r'[^"\\\0-\x1f]{1,200}')  # msgspec refuses a name that needs an escape


class InputSettings(Section, frozen=True):
    format: Literal["auto", "plain", "json", "logfmt", "otlp"] = "auto"
    encoding: str = "utf-8"
    message_field: str | None = None
    level_field: str | None = None
    service_field: str | None = None
    header_pattern: str | None = None
    drop: tuple[str, ...] = ()
    max_services: Positive = 500

    def __post_init__(self) -> None:
        if getattr(webencodings.lookup(self.encoding), "name", "replacement") == "replacement":  # it decodes nothing
            raise ValueError(f"encoding: {self.encoding!r} is unknown; try utf-8, gb18030, big5, utf-16 or latin1")
        for key in ("message_field", "level_field", "service_field"):
            if (path := getattr(self, key)) and not KEY_NAME.fullmatch(path):
                raise ValueError(f"{key}: too long, or holds a quote, a backslash or a control character")
        if self.header_pattern:
            compile_pattern(self.header_pattern, "header_pattern")
        check_patterns("drop", self.drop)
