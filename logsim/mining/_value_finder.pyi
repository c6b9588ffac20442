from collections.abc import Callable
from typing import final

from logsim.masking.edits import Edit
from logsim.mining._patterns import PinMatcher
from logsim.mining._shape import Shape, Template
from logsim.scan._prefilter import Prefilter

@final
class ValueFinder:
    def __new__(
        cls,
        slot_spans: Callable[[Shape, str], list[tuple[int, int]]],
        own_mask_spans: Callable[[ValueFinder, Template, str], list[tuple[int, int]]],
        find_secrets: Callable[[str], list[Edit]],
        own_rules: Prefilter,
        own_secrets: Prefilter | None,
        pins: PinMatcher,
    ) -> ValueFinder: ...
    def spans(
        self, template: Template, message: str, has_own_masks: bool = False
    ) -> tuple[int, list[tuple[int, int]]]: ...
