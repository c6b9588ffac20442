"""Decides when the messages of a family share its template. `folds.py` says what the families are.

As with widening, the narrow templates are the evidence.
"""

from collections import defaultdict
from itertools import islice

from logsim.mining._align import covers
from logsim.mining._shape import Shape, Template
from logsim.mining.folds import PAIRS, Fold, fold_pairs, fold_statement

KEY_SETS_NEEDED = 3  # two may well be two statements: a failure with and without `user=`
MOST_COMPARED = 64
MOST_NAMED_KEYS = 120

_NAMED = f"{PAIRS} of "


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _takes(named: frozenset[str], keys: frozenset[str]) -> bool:
    common = len(named & keys)
    return 2 * common > len(keys) and 4 * common >= len(named)


def fold(text: str) -> Fold | None:
    return None if text.startswith(_NAMED) else fold_statement(text) or fold_pairs(text)


class Families:
    """Pairs with no words around them would all fold to `<PAIRS>`, so their templates name the keys that they take."""

    def __init__(self) -> None:
        self._folds: dict[Template, Fold] = {}
        self._members: defaultdict[str, dict[Template, None]] = defaultdict(dict)
        self._named: dict[Template, frozenset[str]] = {}

    def add(self, template: Template, folded: Fold | None) -> None:
        if template.text.startswith(_NAMED):
            self._named[template] = frozenset(template.text[len(_NAMED) :].split())
        elif folded and folded.text != template.text:
            self._folds[template] = folded = Fold(" ".join(folded.text.split()), folded.keys)
            self._members[folded.text][template] = None

    def remove(self, template: Template) -> None:
        self._named.pop(template, None)
        if folded := self._folds.pop(template, None):
            del self._members[folded.text][template]
            if not self._members[folded.text]:
                del self._members[folded.text]

    def naming(self, folded: Fold) -> Template | None:
        """The template that names most of a message's keys."""
        if folded.text != PAIRS:
            return None
        keys = frozenset(folded.keys)
        takers = [known for known, named in islice(reversed(self._named.items()), MOST_COMPARED) if _takes(named, keys)]
        return min(takers, key=lambda known: (-len(self._named[known] & keys), known.id), default=None)

    def proven(self, folded: Fold) -> Shape | None:
        """The family's shape, if this new member and the known ones are evidence enough."""
        members = islice(reversed(self._members.get(" ".join(folded.text.split()), {})), MOST_COMPARED)
        orders = {self._folds[member].keys for member in members}
        if not folded.keys:
            return Shape(folded.text) if orders else None
        keys = frozenset(folded.keys)
        sets = {frozenset(order) for order in orders if order != folded.keys and _overlap(keys, frozenset(order))}
        if keys not in sets and len(sets) + 1 < KEY_SETS_NEEDED:
            return None
        if folded.text != PAIRS:
            return shape if (shape := Shape(folded.text)).words else None
        named = keys.union(*(() if len(sets) + 1 < KEY_SETS_NEEDED else sets))
        named = named if _takes(named, keys) else keys
        shape = Shape(_NAMED + " ".join(sorted(named)[:MOST_NAMED_KEYS]))
        return None if shape.overflow or len(named) > MOST_NAMED_KEYS else shape

    def taken_by(self, template: Template, related: list[Template]) -> list[Template]:
        """The members whose family a template stands for. `related` are the templates that have all its words."""
        if template.text.startswith(_NAMED):
            named = frozenset(template.text[len(_NAMED) :].split())
            return [
                known for known in self._members.get(PAIRS, ()) if _takes(named, frozenset(self._folds[known].keys))
            ]
        texts = {folded.text for known in related if (folded := self._folds.get(known))} - {PAIRS}
        return [known for text in sorted(texts) if covers(template.shape, Shape(text)) for known in self._members[text]]
