"""Leaves out the spells that a daily or weekly rhythm explains, such as the nightly backup's slowness."""

from collections.abc import Callable, Iterable

from logsim.detection.tracks import SpellChange
from logsim.detection.value_table import ABSENT, ValueTable
from logsim.detection.window import ceil_to, floor_to
from logsim.state.sample_rows import SampleRows
from logsim.state.source import DAY, MINUTE, TimeSpan

DAYS_BACK = (1, 2, 7)
JITTER = 20 * MINUTE
LONGEST = 30 * MINUTE  # of a spell's start, which is what is looked for
MAX_READS = 4  # spells that start within one span are looked up together

SampleReader = Callable[[TimeSpan, Iterable[str]], SampleRows]  # takes the ids of templates


def without_precedents(found: list[SpellChange], read: SampleReader) -> list[SpellChange]:
    """The latest spells are looked up first."""
    waiting, kept = sorted(found, key=lambda each: each.spell.span), []
    for _ in range(MAX_READS):
        if waiting:
            since = waiting[-1].spell.span[0] - 3 * LONGEST
            group = [each for each in waiting if each.spell.span[0] >= since]
            waiting = waiting[: -len(group)]
            for days in DAYS_BACK:
                group = _unlike(group, days * DAY, read) if group else []
            kept += group
    return kept + waiting


def _unlike(found: list[SpellChange], seconds_back: int, read: SampleReader) -> list[SpellChange]:
    spans = [
        (first - seconds_back - JITTER, min(last, first + LONGEST) - seconds_back + JITTER)
        for first, last in (each.spell.span for each in found)
    ]
    whole = floor_to(min(spans)[0], MINUTE), ceil_to(max(end for _, end in spans), MINUTE)
    if not len(sample := read(whole, (each.change.id for each in found))):
        return found
    table = ValueTable(SampleRows(found[0].spell.track.tracks.table.words), sample)  # so that words have the same codes
    kept = []
    for each, (start, end) in zip(found, spans, strict=True):
        events = table.events_of(each.change.service)
        events = events[table.are_of(each.change.signal, events)]
        codes, times = table.codes(table.places[each.spell.track.name], events), table.time[events]
        is_wanted = (codes != ABSENT) & (times >= start) & (times <= end)
        if not each.spell.shows_in(codes[is_wanted], times[is_wanted]):
            kept.append(each)
    return kept
