from collections.abc import Callable

from logsim.events._batch import EventBatch
from logsim.mining._shape import Shape, Template
from logsim.scan._prefilter import Prefilter

def without_marks(text: str) -> str: ...

class SlotFinder:
    def __init__(
        self,
        slot_spans: Callable[[Shape, str], list[tuple[int, int]]],
        find_secrets: Callable[[str], object],
        own_rules: Prefilter,
        has_own_secrets: bool,
    ) -> None: ...
    def spans(self, template: Template, message: str) -> list[tuple[int, int]]: ...
    def shown(
        self, templates: list[Template], batch: EventBatch, slowly: Callable[[Template, str], tuple[str, list[str]]]
    ) -> tuple[list[str], list[list[str]]]: ...
