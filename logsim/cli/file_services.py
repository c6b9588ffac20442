"""Files that cover the same time come from different services, so their names stand in where a line names none."""

import re
from collections.abc import Mapping
from pathlib import Path

import click

from logsim.cli.files import STANDARD_INPUT
from logsim.kernel.reading import EventBatch
from logsim.state.source import MINUTE

LAST_EVENTS = 8  # of a batch, among which one nearly always has a time

_MARK_OF_ROTATION = re.compile(
    r"""(?ix)
    ( \. (gz|bz2|xz|zst|log|txt|out|json|jsonl|ndjson|old|bak|\d+)
    | [-_.]? (19|20)\d\d [-_.]?[01]\d [-_.]?[0-3]\d [-_.:T\d]* Z?  # a date, with any time or number after it
    | [-_.] \d{10,}  # seconds since 1970
    ) $"""
)


def service_of(name: str) -> str:
    """`logs/cart.log.2.gz` is `cart`. So is `cart/0.log`, whose own name says nothing. A pipe has none."""
    if name == STANDARD_INPUT or not (path := Path(name)).is_file():
        return ""
    stem = path.name
    while (shorter := _MARK_OF_ROTATION.sub("", stem)) != stem:
        stem = shorter
    return click.format_filename(stem if any(map(str.isalpha, stem)) else path.absolute().parent.name)


class Extent:
    """The times of a file's first and last events. A stray line between them changes nothing."""

    def __init__(self) -> None:
        self.ends: list[float] = []  # empty while no event has a time

    def add(self, batch: EventBatch) -> None:
        tail = batch.part(max(len(batch) - LAST_EVENTS, 0), len(batch)) if self.ends else batch
        if times := [*filter(None, tail.times())] or [*filter(None, batch.times())]:
            self.ends = [(self.ends or times)[0], times[-1]]


def concurrent(extents: Mapping[str, Extent]) -> set[str]:
    """The files that cover the same time as another, by more than the moment that two can share at a rotation."""
    spans = sorted((min(extent.ends), max(extent.ends), name) for name, extent in extents.items() if extent.ends)
    found = set()
    for place, (start, end, name) in enumerate(spans):
        for later_start, later_end, other in spans[place + 1 :]:
            if later_start > end:
                break
            is_within = (start, end) == (later_start, later_end) or (start < later_start and later_end < end)
            shorter = min(end - start, later_end - later_start)
            if is_within or min(end, later_end) - later_start > min(MINUTE, shorter / 2):
                found |= {name, other}
    return found
