from collections.abc import Callable
from typing import final

from logsim.mining.pin_syntax import PinPattern

@final
class PinMatcher:
    def __new__(
        cls, patterns: list[tuple[str, PinPattern]], slots_fit: Callable[[int, bytes, list[tuple[int, int]]], bool]
    ) -> PinMatcher: ...
    def matching_message(self, message: str) -> int | None: ...
    def matches_by_form(self, data: bytes) -> list[tuple[int, list[tuple[int, int]]]]: ...
