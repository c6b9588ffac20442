"""What a template's slots and fields held, from the sample."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from logsim.display import amount_text, printable
from logsim.mining.event_values import ValueType
from logsim.mining.pin_syntax import UNMEASURED
from logsim.mining.settings import MiningSettings
from logsim.mining.slot_names import is_positional, slot_names
from logsim.query.responses import CountedValue, Held, Slot, Values
from logsim.query.trends import curve, quantile
from logsim.state.sample_rows import SOME_OTHER_VALUE, Column, SampleRows, sample_of
from logsim.state.source import Selection, Series, Tables, TemplateRow

MAX_VALUES = 10  # listed for each slot or field
MAX_FIELDS = 50
MAX_CURVES = 4  # of a slot's or a field's values
MIN_READABLE = 0.9  # the share of the values that must be amounts of one kind, for there to be quantiles
QUANTILES = {"min": 0, "p50": 0.5, "p90": 0.9, "p99": 0.99, "max": 1}

_UNITS = {
    ValueType.SECONDS: "seconds",
    ValueType.DURATION: "number",
    ValueType.NUMBER: "number",
    ValueType.BYTES: "bytes",
}


def values_of(
    tables: Tables,
    template: TemplateRow,
    selection: Selection,
    edges: Sequence[int],
    mining: MiningSettings,
    with_curves: bool = False,
) -> Values:
    """From the first edge to the last. `mining` gives the names of a pin's slots."""
    selection, span = selection.among([template.id]), (edges[0], edges[-1])
    sample, counts = sample_of(tables, span, selection), tables.counts(edges, selection, ("service", "level"), "latest")
    if not len(sample):
        events = sum(map(sum, counts.values()))
        problem = f"the sample has none of its {events:,} events in this time; try a shorter or a later one"
        return Values(*span, problem=problem if events else None)
    weights, by_name = _weights(sample, edges, counts), _rows_by_name(sample)
    found = Values(*span, len(sample), round(weights.sum()))
    charted = edges if with_curves else ()
    slots = list(_slots(template, mining))
    for slot, names in slots:
        rows = np.concatenate([by_name.get(name, sample.values[:0]) for name in names])
        found.slots.append(replace(slot, **vars(_held(slot.name, rows, weights, sample, charted))))
    of_slots = {name for _, names in slots for name in names}
    fields = [name for name in by_name if name not in of_slots and not is_positional(name)]
    fields.sort(key=lambda name: (-len(by_name[name]), name))
    found.fields = [_held(printable(name), by_name[name], weights, sample, charted) for name in fields[:MAX_FIELDS]]
    return found


def _weights(sample: SampleRows, edges: Sequence[int], counts: dict[Series, list[int]]) -> Column:
    """A busy time is sampled more thinly. So the events of each bin, service and level share its exact count."""
    bins = np.searchsorted(edges, sample.events["time"], "right").clip(1, len(edges) - 1) - 1
    keys = sample.series() * len(edges) + bins
    _, firsts, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    exact = []
    for event, place in zip(sample.events[firsts], bins[firsts], strict=True):
        own = counts.get(Series("", sample.words[event["service"]], sample.words[event["level"]]))
        exact.append(own[place] if own else 0)
    return np.take(np.maximum(exact / sizes, 1), groups)


def _rows_by_name(sample: SampleRows) -> dict[str, Column]:
    """One for each event at most. Addresses are left out, since they are taken from only a few of the events."""
    values = sample.values[sample.values["type"] != ValueType.ADDRESS]
    values = values[np.unique(values["name"].astype("i8") * len(sample) + values["event"], return_index=True)[1]]
    names, starts = np.unique(values["name"], return_index=True)
    return {sample.words[name]: rows for name, rows in zip(names, np.split(values, starts)[1:], strict=True)}


def _slots(template: TemplateRow, mining: MiningSettings) -> Iterator[tuple[Slot, set[str]]]:
    """Each with its names in the sample. A pin's patterns share a slot that they give one name."""
    given = {each.text: each.names for pin in mining.pins() if pin.id == template.id for each in pin.patterns}
    slots: dict[object, Slot] = {}
    names: dict[object, set[str]] = defaultdict(set)
    for number, text in enumerate(template.patterns or [template.text]):
        for place, (name, slot) in enumerate(slot_names(text)):
            pins = dict(enumerate(given.get(text, ()))).get(place)
            pins = None if pins == UNMEASURED else pins
            slots.setdefault(pins or name, Slot(pins, slot=slot, pattern=text if number else None))
            names[pins or name].add(name)
    return ((slot, names[key]) for key, slot in slots.items())


def _held(name: str | None, rows: Column, event_weights: Column, sample: SampleRows, edges: Sequence[int]) -> Held:
    """With `edges`, it has curves."""
    weights, units = event_weights[rows["event"]], np.array([_UNITS.get(kind, "") for kind in ValueType])[rows["type"]]
    is_other = (units == "") & (rows["word"] == SOME_OTHER_VALUE)
    kept = rows[~is_other]
    keys = kept["type"].astype("u8") << 32 | kept["number"].view("u4") | kept["word"]  # a word's number is 0
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(groups, weights[~is_other])
    places = np.argsort(-counts, kind="stable")[:MAX_VALUES]
    commonest = [CountedValue(_text(kept[firsts[place]], sample.words), round(counts[place])) for place in places]
    times = sample.events["time"][rows["event"]]
    held = Held(name, len(counts), commonest, round(weights[is_other].sum()))
    for unit in set(_UNITS.values()):
        if (is_amount := units == unit).any() and weights[is_amount].sum() >= MIN_READABLE * weights.sum():
            shares = list(QUANTILES.values())
            amounts = np.quantile(rows["number"][is_amount], shares, method="inverted_cdf", weights=weights[is_amount])
            held.unit, held.quantiles = unit, dict(zip(QUANTILES, map(_as_logged, amounts), strict=True))
            if edges and len(counts) > MAX_CURVES:
                own = times[is_amount], rows["number"][is_amount]
                held.curves = {key: curve(edges, *own, quantile(QUANTILES[key])) for key in ("p50", "p90")}
    if edges and not held.curves and len(counts) + bool(held.others) > 1:
        of_row = np.full(len(rows), -1)
        of_row[~is_other] = groups
        shown = zip(commonest, places[:MAX_CURVES], strict=False)
        held.curves = {each.value: curve(edges, times, of_row == place, np.mean) for each, place in shown}
    return held


def _text(row: np.void, words: Sequence[str]) -> str:
    unit = _UNITS.get(row["type"])
    return amount_text(_as_logged(row["number"]), unit) if unit else printable(words[row["word"]])


def _as_logged(number: float) -> float:
    """The sample keeps seven digits."""
    return float(f"{number:.7g}")
