"""A template's slots and fields and their values, as `show --values` prints them."""

from collections.abc import Iterator

import click

from logsim.cli.output import one_line
from logsim.display import amount_text, timestamp
from logsim.query.responses import Held, Values


def value_lines(values: Values) -> Iterator[str]:
    if values.problem:
        yield f"({one_line(values.problem)})"
        return
    sampled = f", by a sample of {values.records:,}" if values.records < values.events else ""
    yield f"{values.events:,} of its events from {timestamp(values.since)} to {timestamp(values.until)}{sampled}"
    for number, slot in enumerate(values.slots, 1):
        title = f"{slot.slot[:-1]}:{slot.name}>" if slot.name else slot.slot
        where = f", in {one_line(slot.pattern)}" if slot.pattern else ""
        yield from _held_lines(f"{number}. {title}", slot, values.events, where)
    for field in values.fields:
        yield from _held_lines(one_line(field.name or ""), field, values.events)


def _held_lines(title: str, held: Held, events: int, where: str = "") -> Iterator[str]:
    distinct = f"{held.distinct:,} distinct" if held.distinct else "no value is kept"
    yield f"{click.style(title, fg='cyan')}  {distinct}{where}"
    counted = [(each.count, one_line(each.value)) for each in held.values]
    if held.quantiles and held.distinct > 1:
        yield "   " + "  ".join(f"{name} {amount_text(amount, held.unit)}" for name, amount in held.quantiles.items())
        # Amounts that hardly repeat say nothing that the quantiles do not.
        if held.distinct > len(counted) and counted[0][0] <= events / len(counted):
            counted = []
    counted += [(held.others, "(some other value)")] if held.others else []
    for count, text in counted:
        yield f"   {count:>{len(f'{events:,}')},}  {count / events:>4.0%}  {text}"
