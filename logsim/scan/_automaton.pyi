from collections.abc import Sequence
from typing import final

from logsim.rules.automata import States

MOST_STATES: int

@final
class Automaton:
    states: States
    def __new__(cls, patterns: Sequence[str], is_lazy: bool = False) -> Automaton: ...
    def first(self, text: bytes) -> tuple[int, int]: ...
