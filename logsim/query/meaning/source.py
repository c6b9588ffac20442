"""What is asked about meaning. `local.py` answers in this process, and `web/meaning_worker.py` in another."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import msgspec

MAX_COMPARED = 50  # texts on each side of `cosines`

TextsOf = Callable[[Sequence[str]], Mapping[str, str]]  # gives templates' texts by id
Secrets = Mapping[str, str]  # by state id, a digest of the secret patterns that the state has been cleared of


class Likeness(msgspec.Struct):
    cosines: dict[str, float] = {}  # of the nearest templates, by id, the highest first
    waiting: int = 0  # templates that are left out, since they have yet to be encoded
    problem: str | None = None  # why there are no cosines


class Meaning(Protocol):
    """None stands for meaning that is off."""

    def closest(self, text: str, ids: Sequence[str], texts_of: TextsOf, secrets: Secrets) -> Likeness | None:
        """`ids` are the templates to choose from, in the order in which to encode them."""

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]] | None:
        """A row for each of `texts`."""
