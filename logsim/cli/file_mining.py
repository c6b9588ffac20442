"""Mines files, for `mine`, `diff` and `changes`."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf, isnan, nan
from typing import Generic, Protocol, Self, TypeVar

import click

from logsim._tally import Count, Tally
from logsim.cli.files import LogFiles
from logsim.config.schema import Config
from logsim.events._batch import EventBatch
from logsim.events.levels import LEVELS
from logsim.events.lines import decode_lines
from logsim.history.in_memory import MemoryHistory, SeriesEvents
from logsim.history.source import LabelPairs, Selection, Series
from logsim.mining._shape import Template
from logsim.pipeline import Pipeline


@dataclass
class Totals:
    """A template's events."""

    events: Counter[tuple[str, str]] = field(default_factory=Counter)  # by service and level
    bytes: Counter[str] = field(default_factory=Counter)  # by level
    first: float = inf
    last: float = -inf

    @property
    def count(self) -> int:
        return self.events.total()

    @property
    def by_level(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (_, level), events in self.events.items():
            counts[level] += events
        return counts

    @property
    def level(self) -> str:
        """The commonest, or the more severe in a tie."""
        levels = self.by_level
        return max(levels, key=lambda level: (levels[level], LEVELS.index(level)))

    def by_service(self, level: str | None = None) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (service, own_level), events in self.events.items():
            if level in (None, own_level):
                counts[service] += events
        return counts

    def absorb(self, other: "Totals") -> None:
        self.events.update(other.events)
        self.bytes.update(other.bytes)
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)


class _Summary(Protocol):
    @property
    def count(self) -> int: ...

    def absorb(self, other: Self) -> None: ...


Summary = TypeVar("Summary", bound=_Summary)


class FileMining(ABC, Generic[Summary]):
    """Keeps a summary of each template's events under each label, for the labels that `wanted` selects."""

    def __init__(self, config: Config, summary: Callable[[], Summary], wanted: LabelPairs = ()) -> None:
        self.pipeline = Pipeline(config.input, config.mining)
        self.evicted_events = self.evicted_bytes = 0
        self._labels = labels = self.pipeline.decoder.labels
        self.is_wanted = lru_cache(None)(lambda label: Selection(labels=wanted).holds_labels(self._pairs(label)))
        self._source = lru_cache(4096)(labels.source)
        self._summary = summary
        self._kept: list[dict[Template, defaultdict[int, Summary]]] = [{}]  # for each part of the input

    def batches(self, files: LogFiles, name: str) -> Iterator[tuple[EventBatch, list[Template]]]:
        """Mines one file as it is iterated."""
        self.pipeline.tally.time = nan
        for batch in decode_lines(self.pipeline.decoder, files.text(name), files.opened_at):
            yield batch, self.pipeline.count(batch, now=0)
            if self.pipeline.is_crowded():
                self._collect_counts()

    def read(self, files: LogFiles, *names: str) -> None:
        for name in names:
            for _ in self.batches(files, name):
                pass
        self._collect_counts()

    def report_input_trouble(self, files: LogFiles) -> None:
        decoder = self.pipeline.decoder
        notes = [f"skipped as {reason}: {count:,}" for reason, count in sorted(decoder.skipped.items())]
        if files.undecodable:
            notes.append(f"undecodable bytes replaced: {files.undecodable:,}")
        if files.undecodable or decoder.skipped["binary"]:
            notes[-1] += "; if the input is text in another encoding, name it with --encoding (gb18030, utf-16, latin1)"
        if decoder.altered["cut"]:
            notes.append(f"long messages cut, and still counted: {decoder.altered['cut']:,}")
        if self.evicted_events:
            notes.append(f"events whose templates left the full index (mining.capacity): {self.evicted_events:,}")
        if self._labels.keys and self._labels.is_full:
            notes.append("later labels count as `other`; raise input.max_label_values or input.max_services")
        for note in notes:
            click.echo(f"logsim: {note}", err=True)

    def _pairs(self, label: int) -> LabelPairs:
        return tuple(sorted(self._labels.values(label).items()))

    @abstractmethod
    def _add(self, summary: Summary, count: Count) -> None: ...

    def _evict(self, summary: Summary) -> None:
        self.evicted_events += summary.count

    def _collect_counts(self) -> None:
        """Moves the pipeline's counts into the summaries, and superseded templates' summaries to their successors."""
        kept = self._kept[-1]
        for count in self.pipeline.take_counts():
            if self.is_wanted(count.label):
                if count.template not in kept:
                    kept[count.template] = defaultdict(self._summary)
                self._add(kept[count.template][count.label], count)
        self.pipeline.miner.take_changes()
        for template in [template for template in kept if template.removed]:
            for label, summary in kept.pop(template).items():
                if template.current.removed:
                    self._evict(summary)
                else:
                    kept.setdefault(template.current, defaultdict(self._summary))[label].absorb(summary)


class TotalsMining(FileMining[Totals]):
    def __init__(self, config: Config, wanted: LabelPairs = ()) -> None:
        super().__init__(config, Totals, wanted)

    def totals(self) -> dict[Template, Totals]:
        """By the template that the events have ended up in."""
        totals: defaultdict[Template, Totals] = defaultdict(Totals)
        for template, summaries in self._kept[-1].items():
            for summary in summaries.values():
                totals[template.current].absorb(summary)
        return dict(totals)

    def _evict(self, summary: Totals) -> None:
        super()._evict(summary)
        self.evicted_bytes += summary.bytes.total()

    def _add(self, summary: Totals, count: Count) -> None:
        service, level = self._labels.names(count.label)
        summary.events[service, level] += count.events
        summary.bytes[level] += count.bytes
        if not isnan(count.first):
            summary.first, summary.last = min(summary.first, count.first), max(summary.last, count.last)


class HistoryMining(FileMining[SeriesEvents]):
    """An event with no time of its own counts at that of the event above it."""

    def __init__(self, config: Config, wanted: LabelPairs = ()) -> None:
        super().__init__(config, SeriesEvents, wanted)
        self.pipeline.tally = Tally(detailed=True)

    def start_next_part(self) -> None:
        self._kept.append({})

    def histories(self) -> list[MemoryHistory]:
        """One for each part. A later part may have widened a template of an earlier one, so ask only at the end."""
        return list(map(self._history, self._kept))

    def _history(self, kept: Mapping[Template, Mapping[int, SeriesEvents]]) -> MemoryHistory:
        series: defaultdict[Series, SeriesEvents] = defaultdict(SeriesEvents)
        for template, summaries in kept.items():
            for label, one in summaries.items():
                series[Series(template.current.id, *self._labels.names(label), self._pairs(label))].absorb(one)
        muted = {pin.id for pin in self.pipeline.miner.rules.pins.by_id.values() if pin.mute}
        return MemoryHistory(series, {t.current.id: (t.current.text, t.current.name) for t in kept}, muted)

    def _add(self, summary: SeriesEvents, count: Count) -> None:
        summary.add(count.events, count.first, count.last, self._source(count.source))
