"""Finds the steady beginnings that people's own words follow: `relayed to the room <TEXT>`.

The evidence is a crowd of templates that begin alike, go on in ever new ways, and are not seen again.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from logsim.kernel.mining import FingerprintIndex, Shape, Template, beginning_length
from logsim.mining.masking.edits import Edit, apply_edits
from logsim.mining.masking.payloads import find_statement
from logsim.mining.secrets import TEXT
from logsim.rules import words
from logsim.rules.outcomes import FAILURES
from logsim.rules.vocabulary import words_of

CROWD = 20
LARGE_CROWD = 100  # after a beginning that many statements could share: `Starting`, `Unable to`
MAX_KEPT = 150  # of the newest templates that share a first or second word
MAX_NAMES = 30  # of failures, such as TimeoutError, in the text after one beginning
LOOK_EVERY = 5  # templates
LONGEST_BEGINNING = 40  # tokens
LONGEST_NAME = 4  # tokens, of a value inside a beginning


@dataclass(slots=True)
class _Member:
    template: Template
    texts: list[str]  # its tokens after its beginning, so far

    @property
    def place(self) -> int:
        return len(self.template.shape) - len(self.texts)


def _is_large_majority(count: int, of: int) -> bool:
    return 5 * count >= 4 * of


def _is_prose(member: _Member) -> bool:
    traits = member.template.shape.traits(member.place)
    return 3 * sum(1 for its in traits if its & (words.WORD | words.WILDCARD)) >= 2 * len(traits) > 0


def _is_free(beginning: Shape, crowd: list[_Member]) -> bool:
    last = beginning.traits()[-1]
    is_vague = beginning.words < 2 or last & words.FUNCTION_WORD or beginning.all_traits & words.FAILURE
    return (
        len(crowd) >= (LARGE_CROWD if is_vague else CROWD)
        and beginning.words > 0
        and _is_large_majority(sum(member.template.hits <= 1 for member in crowd), len(crowd))
        and _is_large_majority(len({tuple(member.texts[:3]) for member in crowd}), len(crowd))
        and 3 * len({tuple(member.texts[:1]) for member in crowd}) >= min(len(crowd), 60)
        and len({len(member.texts) for member in crowd}) >= 3
        and _is_large_majority(sum(map(_is_prose, crowd)), len(crowd))
    )


def _past_a_value(crowd: list[_Member]) -> list[_Member] | None:
    """The crowd moved on to a token that most of it has after a short value, as `said` is in `user amy said`."""
    for anchor in crowd[-1].texts[1 : LONGEST_NAME + 1]:
        having = [member for member in crowd if anchor in member.texts[1 : LONGEST_NAME + 1]]
        if _is_large_majority(len(having), len(crowd)):
            for member in having:
                del member.texts[: member.texts.index(anchor, 1)]
            return having
    return None


def _beginning_of(crowd: list[_Member]) -> Shape | None:
    """Follows the last member for as long as a crowd goes the same way."""
    newest = crowd[-1]
    values: list[Edit] = []
    shape = newest.template.shape
    while newest.texts and newest.place < LONGEST_BEGINNING:
        start, token = newest.place, newest.texts[0]
        same = [member for member in crowd if member.texts and member.texts[0] == token]
        if _is_large_majority(len(same), len(crowd)) or (
            len(same) >= CROWD and not (start and _is_free(_cut(shape, start, values), crowd))
        ):
            crowd = same
            for member in crowd:
                del member.texts[0]
        elif moved := _past_a_value(crowd):
            crowd = moved
            values.append((*shape.span(start, newest.place), "<*>"))
        else:
            return beginning if start and _is_free(beginning := _cut(shape, start, values), crowd) else None
        if len(crowd) < CROWD:
            break
    return None


def _cut(shape: Shape, length: int, values: list[Edit]) -> Shape:
    return Shape(apply_edits(shape.text[: shape.span(0, length)[1]], values))


def _is_technical(beginning: Shape, rest: str) -> bool:
    """A key that announces a person's text in one line may have an address or SQL after it in another."""
    return beginning.text.endswith((":", "=")) and bool(rest.startswith("<") or find_statement(rest))


def _keys(shape: Shape) -> Iterator[tuple[int, str]]:
    """Its first two words, since either may be a value."""
    return enumerate(shape.first_words(2))


class FreeText:
    def __init__(self) -> None:
        self._crowds: dict[tuple[int, str], list[Template]] = {}
        self._beginnings: FingerprintIndex[Template] = FingerprintIndex()
        self._shapes: dict[Template, Shape] = {}
        self._by_start: dict[str, set[Template]] = {}  # the beginnings, by their first two characters
        self._arrivals: dict[tuple[int, str], int] = {}
        self._names: dict[str, set[str]] = {}  # the failures with templates of their own, by beginning

    def add(self, template: Template) -> None:
        if beginning := beginning_in(template):
            self._beginnings.add(template, 0, beginning.signature)
            self._shapes[template] = beginning
            self._by_start.setdefault(beginning.text[:2], set()).add(template)
        elif named := _named_failure(template):
            self._names.setdefault(named[0], set()).add(named[1])
        elif TEXT not in template.text and 2 * template.shape.words >= template.shape.pieces:
            for key in _keys(template.shape):
                crowd = self._crowds.setdefault(key, [])
                crowd.append(template)
                del crowd[:-MAX_KEPT]

    def remove(self, template: Template) -> None:
        if beginning := self._shapes.pop(template, None):
            self._beginnings.remove(template)
            self._by_start[beginning.text[:2]].remove(template)
            if not self._by_start[beginning.text[:2]]:
                del self._by_start[beginning.text[:2]]
        if (named := _named_failure(template)) and (names := self._names.get(named[0])):
            names.discard(named[1])
            if not names:
                del self._names[named[0]]
        for key in _keys(template.shape):
            if template in (crowd := self._crowds.get(key, [])):
                crowd.remove(template)
                if not crowd:
                    del self._crowds[key]
                    self._arrivals.pop(key, None)

    def proven(self, template: Template) -> Shape | None:
        """The beginning, with its slot, that a new template completes the evidence for."""
        for key in _keys(template.shape):
            if len(crowd := self._crowds.get(key, [])) >= CROWD and crowd[-1] is template:
                arrivals = self._arrivals[key] = self._arrivals.get(key, -1) + 1
                if arrivals % (LOOK_EVERY if arrivals < MAX_KEPT else MAX_KEPT // 3):
                    continue
                if beginning := _beginning_of([_Member(known, known.shape.texts()) for known in crowd]):
                    is_spaced = template.text[:1].isascii() or not beginning.all_traits & words.CHINESE
                    return Shape(f"{beginning.text}{' ' * is_spaced}{TEXT}")
        return None

    def fold(self, shape: Shape) -> Shape | None:
        """The shape with <TEXT> after its longest known beginning. A word of failure in the text stays."""
        best, length = None, 0
        for template in self._beginnings.held_by(shape.signature) if self._shapes else ():
            own = beginning_length(self._shapes[template], shape)
            if 0 < own < len(shape) and (not best or (own, best.id) > (length, template.id)):
                best, length = template, own
        if not best:
            return None
        return self._folded(best, shape.text, shape.span(length, length + 1)[0], bool(shape.all_traits & words.OUTCOME))

    def fold_literally(self, text: str) -> Shape | None:
        """The same without splitting the text into tokens, for a beginning that it spells out before a Chinese word."""
        known = [own for own in self._by_start.get(text[:2], ()) if text.startswith(self._shapes[own].text)]
        if not (best := max(known, key=lambda own: len(own.text), default=None)):
            return None
        start = len(text) - len(text[len(self._shapes[best].text) :].lstrip())
        return self._folded(best, text, start, True) if "\u3400" <= text[start : start + 1] <= "\u9fff" else None

    def _folded(self, template: Template, text: str, start: int, may_fail: bool) -> Shape | None:
        if text.startswith(TEXT, start) or _is_technical(self._shapes[template], text[start:]):
            return None
        if not (may_fail and (span := words.first_failure(text, start))):
            return template.shape
        failure, names = text[slice(*span)], self._names.get(template.text, ())
        if len(names) >= MAX_NAMES and failure not in names:  # people can make up names without end
            failure = _failing_part(failure)
        return Shape(f"{template.text} {failure} {TEXT}")


def _failing_part(name: str) -> str:
    """`error` for `TimeoutError`."""
    return next((part for part in reversed(words_of(name)) if part in FAILURES), name)


def _named_failure(template: Template) -> tuple[str, str] | None:
    """The beginning and the name in `relayed to the room <TEXT> TimeoutError <TEXT>`."""
    if not template.text.endswith(f" {TEXT}"):
        return None
    beginning, _, name = template.text.removesuffix(f" {TEXT}").rpartition(" ")
    return (beginning, name) if beginning.endswith(TEXT) and _failing_part(name) != name else None


def beginning_in(template: Template) -> Shape | None:
    head, slot, tail = template.text.partition(TEXT)
    return beginning if slot and not tail and (beginning := Shape(head.rstrip())).words else None
