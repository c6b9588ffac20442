"""Where events start in a text of several lines."""

import re
from collections.abc import Callable

from logsim.events._headers import Headers
from logsim.events.blocks import as_one_line
from logsim.patterns import compile_pattern

LONGEST_LINE = 1 << 14  # characters searched for a header

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|$)")


class EventStarts:
    def __init__(
        self,
        headers: Headers,
        has_message: Callable[[str], bool],
        header_pattern: re.Pattern[str] | None,
        event_start: str | None,
    ) -> None:
        self.headers = headers
        self.own_start = compile_pattern(event_start).search if event_start else None
        self._has_message, self._header_pattern = has_message, header_pattern

    def has_header(self, line: str) -> bool:
        """Whether the line starts as only the first line of an event does."""
        line = line[:LONGEST_LINE]
        return bool(self._header_pattern and self._header_pattern.match(line)) or self.headers.of(line).is_timed

    def has_level(self, line: str) -> bool:
        """Whether the line starts with a level and no time. A space or two may align the level to the right."""
        header = self.headers.of(line[:LONGEST_LINE])
        return bool(header.level and header.message) and not (header.is_timed or line.startswith(("\t", "    ")))

    def entries(self, text: str) -> list[bytes]:
        """Some shippers glue lines together. Each of those starts as an event does, and a trace's lines do not."""
        first, *others = _LINE.findall(text.lstrip("\r\n"))
        starts_entry = self.own_start or (self._starts_or_has_level if self.has_level(first) else self._is_whole_start)
        entries, is_json = [[first]], self._is_json(first)
        for line in others:
            if line.strip() and (is_json or starts_entry(line.rstrip())):
                entries.append([])
                is_json = self._is_json(line)
            entries[-1].append(line)
        line_end = "\r" if len(entries) > 1 and "\n" not in text else "\n"  # elsewhere a lone CR is no line's end
        return [as_one_line("".join(entry).replace(line_end, "\n")).encode() for entry in entries]

    def _is_json(self, line: str) -> bool:
        return line.startswith("{") and line.rstrip().endswith("}") and not self.own_start

    def _is_whole_start(self, line: str) -> bool:
        if line[:1].isspace():
            return False
        return self._has_message(line) or (not line.startswith("{") and self.has_header(line))

    def _starts_or_has_level(self, line: str) -> bool:
        return self._is_whole_start(line) or self.has_level(line)
