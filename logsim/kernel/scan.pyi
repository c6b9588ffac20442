from collections.abc import Iterable, Sequence
from typing import Literal, final

from logsim.rules.automata import States

MOST_STATES: int

@final
class Automaton:
    states: States
    def __new__(cls, patterns: Sequence[str], is_lazy: bool = False) -> Automaton: ...
    def first(self, text: bytes) -> tuple[int, int]: ...

@final
class Prefilter:
    def __new__(cls, patterns: Iterable[str]) -> Prefilter: ...
    def passes(self, text: bytes) -> bool: ...

QuantityKind = Literal["number", "seconds", "bytes"]

KINDS: tuple[QuantityKind, ...]

def quantity(text: str) -> tuple[QuantityKind, float] | None: ...
def route_span(text: str) -> tuple[int, int] | None: ...
def key_kind(key: str) -> int: ...
