"""The services whose events' times have been corrected lately, for a notice to name."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from logsim.mining.slicing import Mined
from logsim.reading.labels import Labels

NAMED_FOR = 3600  # seconds
MAX_NAMED = 100
MENDED_AFTER = 86400  # seconds with no correction


class WrongClock(NamedTuple):
    service: str
    lateness: float  # seconds; negative if it is ahead
    seen_at: float
    began_at: float = 0  # when its first corrected event arrived, or a little before


def wrong_clocks_in(meta: Mapping[str, Any]) -> list[WrongClock]:
    return msgspec.json.decode(meta.get("wrong_clocks", "[]"), type=list[WrongClock])


class WrongClocks:
    def __init__(self, meta: Mapping[str, Any]) -> None:
        self._known = wrong_clocks_in(meta)
        self._lateness: dict[int, float] = {}  # since the last checkpoint, by label
        self._arrived_from = math.inf  # the first of those records

    def add(self, mined: Mined) -> None:
        if mined.lateness:
            self._lateness |= mined.lateness
            # A record's time is NaN if it has none, which `min` passes over in this place.
            self._arrived_from = min(self._arrived_from, mined.read_at, *(mined.records.times or ())[:1])

    def take(self, labels: Labels, now: float) -> dict[str, str]:
        """Returns what to store."""
        if not self._lateness:
            return {}
        lateness = {labels.names(label)[0]: late for label, late in self._lateness.items()}
        arrived_from, self._lateness, self._arrived_from = self._arrived_from, {}, math.inf
        earlier = [known for known in self._known if known.service not in lateness]
        began = {known.service: known.began_at for known in self._known if now - known.seen_at < MENDED_AFTER}
        found = (WrongClock(name, late, now, began.get(name, arrived_from)) for name, late in lateness.items())
        self._known = [*found, *earlier][:MAX_NAMED]
        return {"wrong_clocks": msgspec.json.encode(self._known).decode()}

    def forget(self) -> dict[str, str]:
        self._known, self._lateness = [], {}
        return {"wrong_clocks": "[]"}
