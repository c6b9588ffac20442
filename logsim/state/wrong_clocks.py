"""The services whose events' times have been corrected lately, for a notice to name."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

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

    def add(self, lateness: Mapping[str, float], arrived_from: float, now: float) -> dict[str, str]:
        """Takes each service's, and when the first of those events can have arrived. Returns what to store."""
        if not lateness:
            return {}
        earlier = [known for known in self._known if known.service not in lateness]
        began = {known.service: known.began_at for known in self._known if now - known.seen_at < MENDED_AFTER}
        found = (WrongClock(name, late, now, began.get(name, arrived_from)) for name, late in lateness.items())
        self._known = [*found, *earlier][:MAX_NAMED]
        return {"wrong_clocks": msgspec.json.encode(self._known).decode()}

    def forget(self) -> dict[str, str]:
        self._known = []
        return {"wrong_clocks": "[]"}
