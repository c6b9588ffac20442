from collections.abc import Iterable
from typing import final

@final
class Prefilter:
    def __new__(cls, patterns: Iterable[str]) -> Prefilter: ...
    def passes(self, text: bytes) -> bool: ...
