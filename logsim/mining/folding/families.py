"""Decides when the messages of a family share its template. `folds.py` says what the families are.

As with widening, the narrow templates are the evidence.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import islice

from logsim.kernel.mining import Shape, Template, covers
from logsim.mining.folding.folds import PAIRS, Fold, fold_pairs, fold_statement

KEY_SETS_NEEDED = 3  # two may well be two statements: a failure with and without `user=`
MAX_COMPARED = 64

_NAMED = f"{PAIRS} of "


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _takes(named: frozenset[str], keys: frozenset[str]) -> bool:
    common = len(named & keys)
    return 2 * common > len(keys) and 4 * common >= len(named)


def _evidence(ours: Fold, others: list[Fold]) -> list[Fold]:
    """Those that show that what was folded varies, if there are enough of them."""
    if ours.statement:
        return [other for other in others if other.statement not in ("", ours.statement)]
    keys = frozenset(ours.keys)
    found = [other for other in others if other.keys not in ((), ours.keys) and _overlap(keys, frozenset(other.keys))]
    if len({keys, *(frozenset(other.keys) for other in found)}) >= KEY_SETS_NEEDED:
        return found
    return [other for other in found if keys == frozenset(other.keys)]


@lru_cache(maxsize=1)  # it is asked again when the text becomes a template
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
            self._folds[template] = folded = folded._replace(text=" ".join(folded.text.split()))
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
        takers = [known for known, named in islice(reversed(self._named.items()), MAX_COMPARED) if _takes(named, keys)]
        return min(takers, key=lambda known: (-len(self._named[known] & keys), known.id), default=None)

    def proven(self, folded: Fold) -> Shape | None:
        """The family's shape, if this new member and the known ones are evidence enough."""
        members = islice(reversed(self._members.get(" ".join(folded.text.split()), {})), MAX_COMPARED)
        if not (others := _evidence(folded, [self._folds[member] for member in members])):
            return None
        if folded.text != PAIRS:
            return shape if (shape := Shape(folded.text)).words else None
        keys = frozenset(folded.keys)
        named = keys.union(*(other.keys for other in others))
        named = named if _takes(named, keys) else keys
        shape = Shape(_NAMED + " ".join(sorted(named)))
        return None if shape.overflow else shape

    def neighbours(self, folded: Fold, candidates: list[Template]) -> list[Shape]:
        """The shapes of other families that would prove this one, if a value among their words became a slot."""
        folds = [own for known in candidates[:MAX_COMPARED] if (own := self._folds.get(known)) and own.text != PAIRS]
        return [Shape(text) for text in dict.fromkeys(other.text for other in _evidence(folded, folds))]

    def taken_by(self, template: Template, related: list[Template]) -> list[Template]:
        """The members whose family a template stands for. `related` are the templates that have all its words."""
        if template.text.startswith(_NAMED):
            named = frozenset(template.text[len(_NAMED) :].split())
            return [
                known for known in self._members.get(PAIRS, ()) if _takes(named, frozenset(self._folds[known].keys))
            ]
        texts = {folded.text for known in related if (folded := self._folds.get(known))} - {PAIRS}
        return [known for text in sorted(texts) if covers(template.shape, Shape(text)) for known in self._members[text]]
