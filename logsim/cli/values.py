"""A template's slots and their values, as `show --values` prints them."""

from collections.abc import Iterator

import click

from logsim.cli.output import one_line
from logsim.detection.slot_values import MAX_VALUES, Slot, Value, Values

SAMPLES = 2  # of values that do not repeat, if there are too many to list

# For each unit, the scales that an amount is written in, the largest first.
_SCALES: dict[str | None, dict[str, float]] = {
    "seconds": {" h": 3600, " min": 60, " s": 1, " ms": 1e-3, " µs": 1e-6},
    "bytes": {" GiB": 1 << 30, " MiB": 1 << 20, " KiB": 1 << 10, " B": 1},
}


def value_lines(values: Values) -> Iterator[str]:
    if values.records or not values.problem:
        yield f"{values.events:,} of its events, among {values.records:,} records read"
    if values.problem:
        yield f"({one_line(values.problem)})"
    for number, slot in enumerate(values.slots, 1):
        title = f"{slot.slot[:-1]}:{slot.name}>" if slot.name else slot.slot
        where = f", in {one_line(slot.pattern)}" if slot.pattern else ""
        yield f"{click.style(f'{number}. {title}', fg='cyan')}  {slot.distinct:,} distinct{where}"
        yield from (f"   {line}" for line in _slot_lines(slot, values.events))


def _slot_lines(slot: Slot, events: int) -> Iterator[str]:
    if slot.quantiles and slot.distinct > 1:
        yield "  ".join(f"{name} {_amount(amount, slot.unit)}" for name, amount in slot.quantiles.items())
    # Amounts that all differ say nothing that the quantiles do not.
    if not slot.quantiles or slot.distinct <= MAX_VALUES or slot.values[0].count > events / MAX_VALUES:
        yield from _commonest_lines(slot, events)


def _commonest_lines(slot: Slot, events: int) -> Iterator[str]:
    """Values that occur once get no counts, unless they complete a list of others that repeat."""
    is_whole, once = slot.distinct == len(slot.values), [each for each in slot.values if each.count == 1]
    if is_whole and (slot.distinct == 1 or slot.values[0].count > 1):
        once = []
    width = len(f"{slot.values[0].count:,}")
    for each in (counted := slot.values[: len(slot.values) - len(once)]):
        yield f"{each.count:>{width},}  {each.count / events:>4.0%}  {_shown(each)}"
    if once:
        yield "the rest are " * bool(counted) + ("all distinct:" if is_whole else "all distinct, such as:")
        yield from (f"  {_shown(each)}" for each in (once if is_whole else once[:SAMPLES]))


def _shown(each: Value) -> str:
    return one_line(each.value) or "(empty)"


def _amount(amount: float, unit: str | None) -> str:
    if unit not in _SCALES:
        return f"{amount:,.15g}"
    scales = _SCALES[unit].items()
    name, scale = next((pair for pair in scales if abs(amount) >= pair[1]), min(scales, key=lambda pair: pair[1]))
    return f"{amount / scale:.4g}{name}" if amount else "0"
