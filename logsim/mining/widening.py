"""Decides whether a shape and its neighbours are one message with a variable in it.

The narrow templates are the evidence, so whatever stores or shares templates keeps the evidence too.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from logsim.kernel.mining import Shape, covers, differences, values_in
from logsim.mining.evidence import ANNOUNCED, Filler, SlotSite
from logsim.mining.masking.edits import apply_edits
from logsim.rules import words

MAX_ALIGNED_TOKENS = 200_000  # pairs of them, for one message
MAX_NEIGHBOURS = 100  # the nearest ones are weighed; above the most values that a slot can need
MAX_PROPOSALS = 8
MAX_JUDGED = 12  # values that are looked at to tell what kind a place holds

Difference = tuple[int, int, int, int]  # our first and last token, and theirs
Ranges = tuple[tuple[int, int], ...]


class Proposal(NamedTuple):
    """A wider template, and for each slot that it opens, the distinct values seen and needed."""

    pattern: Shape
    evidence: list[tuple[int, int]]

    @property
    def holds(self) -> bool:
        return all(seen >= needed for seen, needed in self.evidence)


def _ranges(traits: list[int], gaps: Sequence[Difference]) -> Ranges:
    """Our side of the gaps. Where one side has nothing, the gap takes in the value that the other side extends."""
    ranges: list[tuple[int, int]] = []
    for first, last, their_first, their_last in gaps:
        before, after = traits[first - 1] if first else 0, traits[last] if last < len(traits) else 0
        may_be_empty = (
            before & words.ASSIGN or before & after & words.QUOTE or (before & words.OPEN and after & words.CLOSE)
        )
        if (first == last or their_first == their_last) and not may_be_empty:
            if before & words.SLOT or (before & words.WORD and not after & words.SLOT):
                first -= 1
            elif after & (words.SLOT | words.WORD):
                last += 1
        if ranges and first <= ranges[-1][1]:
            first = ranges.pop()[0]
        ranges.append((first, last))
    return tuple(ranges)


def _keyed_values(shape: Shape) -> list[tuple[int, int]]:
    """The tokens inside the quotes or brackets that follow a key, but for causes and messages."""
    texts, traits = shape.texts(), shape.traits()
    values = []
    for mark in (opening - 1 for opening in shape.places_with(words.QUOTE | words.OPEN)):
        if mark > 0 and texts[mark] in "=:：" and not words.role_of_key(texts[mark - 1]):
            depth = 1
            for place in range(mark + 2, len(texts)):
                if traits[mark + 1] & words.OPEN:
                    depth += bool(traits[place] & words.OPEN) - bool(traits[place] & words.CLOSE)
                if not depth or (traits[mark + 1] & words.QUOTE and texts[place] == texts[mark + 1]):
                    values.append((mark + 2, place))
                    break
    return values


def _snapped(ranges: Ranges, values: list[tuple[int, int]]) -> Ranges:
    """The ranges grown to the innermost of the values that they lie in."""
    grown: list[tuple[int, int]] = []
    for first, last in ranges:
        first, last = max(
            ((start, stop) for start, stop in values if start <= first and last <= stop), default=(first, last)
        )
        while grown and first < max(grown[-1][1], grown[-1][0] + 1):
            first, last = min(first, grown[-1][0]), max(last, grown.pop()[1])
        grown.append((first, last))
    return tuple(grown)


def _pattern(shape: Shape, ranges: Ranges) -> Shape:
    return Shape(apply_edits(shape.text, ((*shape.span(first, last), "<*>") for first, last in ranges)))


def _opened_places(pattern: Shape, ranges: Ranges) -> list[tuple[int, SlotSite]]:
    """The slots that the ranges became: each one's number among the pattern's slots, and its surroundings."""
    slots = pattern.places_with(words.SLOT)
    places, removed = [], 0
    for first, last in ranges:
        position = first - removed
        places.append((bisect_left(slots, position), SlotSite(pattern, position)))
        removed += last - first - 1
    return places


def _weigh(shape: Shape, ranges: Ranges, neighbours: Sequence[Shape]) -> Proposal | None:
    pattern = _pattern(shape, ranges)
    expected_length = len(shape) - sum(last - first - 1 for first, last in ranges)
    if len(pattern) != expected_length or not covers(pattern, shape, True) or covers(shape, pattern):
        return None
    places = _opened_places(pattern, ranges)
    columns = values_in(pattern, [shape, *neighbours], [slot for slot, _ in places])
    spelled = [[value[0] for value in column] for column in columns]
    evidence = []
    for column, own, (_, place) in zip(columns, spelled, places, strict=True):
        distinct = list({value[0]: value for value in column}.values())
        values = [Filler.of(member, first, last) for _, member, first, last in distinct[:MAX_JUDGED]]
        needed = place.needed(values)
        if spelled.count(own) > 1 and place.may_borrow:  # a value that appears in two slots is a name
            needed = min(needed, ANNOUNCED) if pattern.words else needed
        evidence.append((len(distinct), needed))
    return Proposal(pattern, evidence)


def _borrowed(shape: Shape, neighbour: Shape, gaps: list[Difference]) -> Proposal | None:
    """`Accepted password for amy` takes the slot that `Failed password for <*>` has earned in the same place."""
    ranges = tuple(
        (first, last)
        for first, last, their_first, their_last in gaps
        if neighbour.texts(their_first, their_last) == ["<*>"]
        and any(traits & words.WORD for traits in shape.traits(first, last))
    )
    if not ranges or len(gaps) - len(ranges) > 1:
        return None
    pattern = _pattern(shape, ranges)
    if (
        pattern.words < 3
        or not covers(pattern, shape)
        or any(not place.may_borrow for _, place in _opened_places(pattern, ranges))
    ):
        return None
    return Proposal(pattern, [])


def _from_evidence(shape: Shape, gaps: dict[Shape, list[Difference]]) -> Iterator[Proposal]:
    related, traits = list(gaps)[:MAX_NEIGHBOURS], shape.traits()
    votes: Counter[Ranges] = Counter()
    for same_gaps, count in Counter(tuple(gaps[neighbour]) for neighbour in related).items():
        votes[_ranges(traits, same_gaps)] += count
    keyed = _keyed_values(shape)
    for ranges, count in list(votes.items()):
        if (grown := _snapped(ranges, keyed)) != ranges:
            votes[grown] += count

    def words_lost(ranges: Ranges) -> int:
        return sum(1 for first, last in ranges for lost in traits[first:last] if lost & words.WORD)

    for ranges in sorted(votes, key=lambda ranges: (words_lost(ranges) / votes[ranges], ranges))[:MAX_PROPOSALS]:
        if proposal := _weigh(shape, ranges, related):
            yield proposal


def proposals(shape: Shape, neighbours: list[Shape]) -> Iterator[Proposal]:
    """Wider templates that would join `shape` to some of its neighbours, the likeliest first.

    The nearest neighbours must come first.
    """
    neighbours = neighbours[: max(MAX_PROPOSALS, MAX_ALIGNED_TOKENS // len(shape) ** 2)] if len(shape) else []
    if aligned := {neighbour: gaps for neighbour in neighbours if (gaps := differences(shape, neighbour))}:
        yield from _from_evidence(shape, aligned)
    lenders = [neighbour for neighbour in neighbours if neighbour.all_traits & words.WILDCARD]
    for lender in lenders[:MAX_PROPOSALS]:
        if (gaps := differences(shape, lender, True)) and (proposal := _borrowed(shape, lender, gaps)):
            yield proposal


def first_proven(shape: Shape, neighbours: list[Shape]) -> Shape | None:
    return next((proposal.pattern for proposal in proposals(shape, neighbours) if proposal.holds), None)
