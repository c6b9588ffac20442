from collections.abc import Callable

from logsim.events._batch import EventBatch
from logsim.mining._shape import Template
from logsim.mining.user_rules import UserRules

class EventLines:
    def __init__(
        self,
        rules: UserRules,
        fields_of: Callable[[Template, int], dict[str, object]],
        encode: Callable[[object], bytes],
    ) -> None: ...
    def of(self, batch: EventBatch, templates: list[Template], lines: list[int] | None = None) -> bytes: ...
