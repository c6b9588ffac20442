from collections.abc import Sequence
from typing import final

@final
class Patterns:
    def __new__(
        cls, patterns: Sequence[tuple[str, Sequence[str], Sequence[str], Sequence[str | None]]]
    ) -> Patterns: ...
    def matching_message(self, message: str) -> int | None: ...
    def matching_template(self, text: str) -> int | None: ...
