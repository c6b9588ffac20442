from collections.abc import Callable
from typing import Protocol

from logsim.events._batch import EventBatch
from logsim.mining._patterns import PinMatcher
from logsim.mining._shape import Template
from logsim.scan._prefilter import Prefilter

class _Miner(Protocol):
    def date_pin(self, pinned: Template, message: str, now: float) -> None: ...
    def template_for(self, masked: str, label: int, now: float) -> tuple[Template, int | None]: ...

class TemplateCache:
    pinned: list[Template]
    def __init__(
        self,
        own_rules: Prefilter,
        with_own_masks: Callable[[str], str],
        masked_with_secrets: Callable[[str], str | None],
        pins: PinMatcher,
        is_on: bool,
    ) -> None: ...
    def invalidate(self, signature: int, takes_words: bool) -> None: ...
    def assign(self, miner: _Miner, batch: EventBatch, now: float) -> list[Template]: ...
    def assign_one(self, miner: _Miner, message: bytes, now: float) -> Template: ...
