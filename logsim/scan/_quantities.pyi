from typing import Literal

Kind = Literal["number", "seconds", "bytes"]

KINDS: tuple[Kind, ...]

def quantity(text: str) -> tuple[Kind, float] | None: ...
