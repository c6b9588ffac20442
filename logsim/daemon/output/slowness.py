"""Teaches the kernel where a series' events state their duration, and what is far slower than usual."""

import math
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median_low

from logsim.kernel.counting import LONGEST_TEXT
from logsim.kernel.kafka import Stopwatch, duration_at
from logsim.mining.event_values import Value, ValueType

FACTOR = 3  # times the third quartile
LEAST_GAP = 0.01  # seconds above it
MIN_READINGS = 8
MINUTES_KEPT = 60  # so a slowdown becomes the usual after half as many
LONGEST_MARKER = 32  # bytes
MAX_NUMBERS = 200  # that are tried in one text
SCALES = (1, 1e-3, 1e-6, 1e-9)  # of a bare number

_NUMBER = re.compile(rb"(?<![\d.])\d+(?:\.\d+)?")
_MARKER = re.compile(rb"[^\w]?[A-Za-z_\x80-\xff]*[^\w]*\Z")  # the word before a number, with the marks around it


class Usual:
    """Of one template and service."""

    __slots__ = ("_gap", "_limits", "_minute", "stopwatch")

    def __init__(self) -> None:
        self.stopwatch = Stopwatch()
        self._limits, self._minute, self._gap = array("f"), -math.inf, 0.0

    def locate(self, values: Sequence[Value], texts: Sequence[bytes]) -> None:
        """From one event's values and texts. Its longest duration holds the others."""
        durations = [each for each in values if each[1] <= ValueType.DURATION and each[2] > 0]
        if not durations:
            return
        name, kind, duration = max(durations, key=lambda each: (each[1] is ValueType.SECONDS, each[2]))
        key = name.rpartition(".")[2].encode()
        if places := list(_places(duration, texts)):
            self.stopwatch.aim(*max(reversed(places), key=lambda place: key in place[1]))
            self._limits, self._minute = array("f"), -math.inf
            self._gap = LEAST_GAP if kind is ValueType.SECONDS else 0

    def update(self, minute: int) -> None:
        """Each minute has one vote on the limit, however many events it has."""
        if minute < self._minute or len(readings := sorted(self.stopwatch.readings())) < MIN_READINGS:
            return
        quartile = readings[len(readings) * 3 // 4]
        earlier = self._limits[:-1] if minute == self._minute else self._limits[1 - MINUTES_KEPT :]
        self._limits, self._minute = earlier + array("f", [max(FACTOR * quartile, quartile + self._gap)]), minute
        self.stopwatch.limit = median_low(self._limits)


def _places(duration: float, texts: Sequence[bytes]) -> Iterator[tuple[int, bytes, int, float]]:
    """Where the kernel would read this duration, as `Stopwatch.aim` takes it."""
    for number, text in enumerate(texts):
        for found in islice(_NUMBER.finditer(text[:LONGEST_TEXT]), MAX_NUMBERS):
            before, rest = text[max(found.start() - LONGEST_MARKER, 0) : found.start()], text[found.start() :]
            for scale in SCALES:
                if math.isclose(duration_at(rest, scale), duration) and (marker := _MARKER.findall(before)[0]):
                    yield number, marker, len(re.findall(b"(?=%b[0-9])" % re.escape(marker), rest)), scale
                    break
