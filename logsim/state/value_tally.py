"""Counts the values in pins' named slots and fields between two checkpoints."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from logsim.display import printable, shortened
from logsim.kernel.counting import NameCounts, ValueCounter, ValueProbe
from logsim.kernel.scan import KINDS
from logsim.mining.pin_syntax import BY_LOOK, BY_VALUE, Measure, Pin
from logsim.mining.user_rules import UserRules

# The buckets' upper bounds. The state keeps counts by their places, so a change needs a migration.
BOUNDS: dict[str, tuple[float, ...]] = {
    "number": (0, *[step * 10**power for power in range(6) for step in (1, 2, 5)], 10**6, 10**7, 10**8, 10**9),
    "seconds": (
        *(0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5),
        *(1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600, 14400),
    ),
    "bytes": tuple(4**power for power in range(2, 21)),
}
SKIP_REASONS = ("missing", "unreadable", "secret")  # in the order of the kernel's `ValueFind`
LONGEST_VALUE = 64  # characters

ValueName = tuple[str, str]  # a pin's, and one of its values'
KnownValues = Callable[[str, str], Collection[str]]


class Probes:
    """All that one set of rules measures."""

    def __init__(self, rules: UserRules) -> None:
        self.rules = rules
        pins = [pin for pin in rules.pins.by_id.values() if pin.measures]
        self.names = list(dict.fromkeys((pin.name, measure.name) for pin in pins for measure in pin.measures))
        self._numbers = {names: number for number, names in enumerate(self.names)}
        self.by_pin = {
            pin.id: (self._in_pattern(pin, 0), [self._probe(pin, each) for each in pin.measures if each.field])
            for pin in pins
        }
        self.in_slots = [self._in_pattern(pin, pattern) for pin, pattern in rules.pins.order]

    def _in_pattern(self, pin: Pin, pattern: int) -> list[ValueProbe]:
        """One for each name that any of the pin's patterns gives to a slot."""
        named = {each.name: each._replace(slot=-1) for each in pin.measures if not each.field}
        named |= {each.name: each for each in pin.measures if not each.field and each.pattern == pattern}
        return [self._probe(pin, measure) for measure in named.values()]

    def _probe(self, pin: Pin, measure: Measure) -> ValueProbe:
        kind, field = (*KINDS, BY_VALUE, BY_LOOK).index(measure.kind), measure.field.encode() if measure.field else None
        return ValueProbe(self._numbers[pin.name, measure.name], kind, measure.unit.encode(), measure.slot, field)


class ValueTally:
    """It keeps apart `most_values` of a name's values, and beyond that those that `known_values` gives for it."""

    def __init__(self, probes: Probes, most_values: int, known_values: KnownValues) -> None:
        self._names, bounds = probes.names, [BOUNDS[kind] for kind in KINDS]
        is_known = partial(_is_known, probes.names, most_values, known_values)
        self._counter = ValueCounter(
            probes.rules.values, probes.by_pin, probes.in_slots, len(probes.names), bounds, most_values, is_known
        )
        self.add = self._counter.add

    def take(self) -> list[tuple[str, str, str, str, list[int], float]]:
        """Rows of (pin's name, value's name, kind, value or reason, counts, sum). The tally starts again."""
        taken = zip(self._names, self._counter.counts, strict=True)
        rows = [(*names, *row) for names, counts in taken if counts for row in _rows(counts)]
        self._counter.counts[:] = [None] * len(self._names)
        return rows


def _rows(counts: NameCounts) -> Iterator[tuple[str, str, list[int], float]]:
    for kind, buckets, total in zip(KINDS, counts.buckets, counts.sums, strict=True):
        if any(buckets):
            yield kind, "", buckets[: len(BOUNDS[kind]) + 1], total
    for value, count in counts.values.items():
        yield BY_VALUE, _shown(value), [count.events], 0.0
    if counts.others:
        yield BY_VALUE, "other", [counts.others], 0.0
    for reason, events in zip(SKIP_REASONS, counts.skipped, strict=True):
        if events:
            yield "skipped", reason, [events], 0.0


def _shown(value: bytes) -> str:
    return shortened(printable(" ".join(value.decode("utf-8", "replace").split())), LONGEST_VALUE)


def _is_known(
    names: list[ValueName], most: int, known_values: KnownValues, number: int, kept: int, value: bytes
) -> bool:
    """Many texts can be shown as one value, so there is a bound on these too."""
    known = known_values(*names[number])
    return kept < most + 100 * len(known) and _shown(value) in known
