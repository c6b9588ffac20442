"""What a template's slots hold in some records: the commonest values, and the quantiles of those that are amounts."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from logsim.display import printable, shortened
from logsim.kernel.scan import quantity
from logsim.mining.miner import StoredTemplate
from logsim.mining.pin_syntax import PRIVATE_SLOTS, UNMEASURED, PinPattern
from logsim.mining.pipeline import ScratchPipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.settings import InputSettings
from logsim.rules.words import SLOT_PATTERN
from logsim.state.source import LabelPairs

MAX_VALUES = 10  # listed for each slot
MAX_VALUE_LENGTH = 200
MIN_READABLE = 0.9  # the share of a slot's values that must be amounts of one kind, for it to have quantiles
QUANTILES = {"min": 0, "p50": 0.5, "p90": 0.9, "p99": 0.99, "max": 1}

_AMOUNTS = ("<NUM>", "<TIME>", "<SIZE>", "<*>")  # a hex id or an address can happen to look like a number

Wanted = Callable[[str, str, LabelPairs], bool]  # takes an event's service, level and labels


@dataclass
class Value:
    value: str
    count: int


@dataclass
class Slot:
    slot: str
    name: str | None
    distinct: int
    values: list[Value]
    unit: str | None = None  # of the quantiles
    quantiles: dict[str, float] | None = None
    pattern: str | None = None  # the pin's pattern that has the slot, unless the template's own text does


@dataclass
class Values:
    records: int = 0  # that were read
    events: int = 0  # of the template, among them
    slots: list[Slot] = field(default_factory=list)
    problem: str | None = None


class SlotCounter:
    """It has a miner of its own, which knows the user's rules, the template and its rivals, by their ids."""

    def __init__(
        self,
        template_text: str,
        rivals: Mapping[str, str],
        input_settings: InputSettings,
        mining: MiningSettings,
        wanted: Wanted,
    ) -> None:
        self.records = self.events = 0
        self._pipeline, self._wanted = ScratchPipeline(input_settings, mining), wanted
        self._template = self._pipeline.miner.adopt(template_text, 0, 0).current
        self._pipeline.miner.restore(StoredTemplate(key, text, 0, 0, 0) for key, text in rivals.items())
        self._counts: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)  # by pattern and slot
        pin = self._pipeline.miner.rules.pins.by_id.get(self._template.id)
        slots = re.findall(SLOT_PATTERN, self._template.text)
        self._patterns = pin.patterns if pin else [PinPattern(self._template.text, [], slots, [None] * len(slots))]

    def add(self, topic: str, value: bytes | None) -> Iterator[None]:
        """Yields after each event, so that the caller can stop inside a huge record."""
        self.records += 1
        miner, labels = self._pipeline.miner, self._pipeline.decoder.labels
        batch = self._pipeline.decoder.decode_records([value], [topic])
        for message, label in zip(batch.messages(), batch.labels(), strict=True):
            is_wanted = self._wanted(*labels.names(label), tuple(labels.values(label).items()))
            if is_wanted and miner.match(message) is self._template:
                self.events += 1
                self._count(message)
            yield

    def _count(self, message: str) -> None:
        rules, number = self._pipeline.miner.rules, 0
        if self._template.name and (place := rules.values.spans(self._template, message)[0]) >= 0:
            number = rules.pins.order[place][1]
        pairs = zip(self._patterns[number].slots, rules.shown(self._template, message)[1], strict=False)
        for place, (slot, text) in enumerate(pairs):
            self._counts[number, place][slot if slot in PRIVATE_SLOTS else shortened(text, MAX_VALUE_LENGTH)] += 1

    def values(self) -> Values:
        """In the order of the template's slots. A pin's patterns share a slot that they give one name."""
        merged: dict[object, tuple[str, str | None, Counter[str], str | None]] = {}
        for (number, place), counts in sorted(self._counts.items()):
            slot, name = self._patterns[number].slots[place], self._patterns[number].names[place]
            name = None if name == UNMEASURED else name
            is_own = number == 0 or (name and name in self._patterns[0].names)
            pattern = None if is_own else self._patterns[number].text
            merged.setdefault(name or (number, place), (slot, name, Counter(), pattern))[2].update(counts)
        return Values(self.records, self.events, [_summary(*each) for each in merged.values()])


def _summary(slot: str, name: str | None, counts: Counter[str], pattern: str | None) -> Slot:
    commonest = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_VALUES]
    listed = [Value(printable(text), count) for text, count in commonest]
    summary = Slot(slot, name, len(counts), listed, pattern=pattern)
    by_unit: dict[str, list[float]] = defaultdict(list)
    for text, count in counts.items() if slot in _AMOUNTS else ():
        if amount := quantity(text):
            by_unit[amount[0]] += [amount[1]] * count
    for unit, amounts in by_unit.items():
        if len(amounts) >= MIN_READABLE * counts.total():
            amounts.sort()
            ranks = {key: max(math.ceil(share * len(amounts)) - 1, 0) for key, share in QUANTILES.items()}
            summary.unit, summary.quantiles = unit, {key: amounts[rank] for key, rank in ranks.items()}
    return summary
