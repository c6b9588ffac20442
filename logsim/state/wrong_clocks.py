"""The services whose events' times have been corrected lately, for a notice to name."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

NAMED_FOR = 3600  # seconds
MAX_NAMED = 100


class WrongClock(NamedTuple):
    service: str
    lateness: float  # seconds; negative if it is ahead
    seen_at: float


def wrong_clocks_in(meta: Mapping[str, Any]) -> list[WrongClock]:
    return msgspec.json.decode(meta.get("wrong_clocks", "[]"), type=list[WrongClock])


class WrongClocks:
    def __init__(self, meta: Mapping[str, Any]) -> None:
        self._known = wrong_clocks_in(meta)

    def add(self, lateness: Mapping[str, float], now: float) -> dict[str, str]:
        """Takes each service's. Returns what to store."""
        if not lateness:
            return {}
        earlier = [known for known in self._known if known.service not in lateness]
        self._known = [*(WrongClock(*found, now) for found in lateness.items()), *earlier][:MAX_NAMED]
        return {"wrong_clocks": msgspec.json.encode(self._known).decode()}

    def forget(self) -> dict[str, str]:
        self._known = []
        return {"wrong_clocks": "[]"}
