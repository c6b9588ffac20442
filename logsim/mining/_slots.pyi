from collections.abc import Callable

from logsim.mining._patterns import Patterns
from logsim.mining._shape import Shape, Template
from logsim.scan._prefilter import Prefilter

class SlotFinder:
    def __init__(
        self,
        slot_spans: Callable[[Shape, str], list[tuple[int, int]]],
        find_secrets: Callable[[str], object],
        own_rules: Prefilter,
        has_own_secrets: bool,
        pins: Patterns,
    ) -> None: ...
    def spans(self, template: Template, message: str) -> list[tuple[int, int]]: ...
    def pattern_number(self, template: Template, message: str) -> int: ...
