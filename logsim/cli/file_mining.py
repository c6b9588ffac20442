"""Mines files, for `mine` and `diff`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import click

from logsim.cli.files import LogFiles
from logsim.config.schema import Config
from logsim.events._batch import EventBatch
from logsim.events.levels import LEVELS
from logsim.events.lines import decode_lines
from logsim.mining._shape import Template
from logsim.pipeline import Pipeline


@dataclass
class Totals:
    """A template's events."""

    by_service: Counter[str] = field(default_factory=Counter)
    by_level: Counter[str] = field(default_factory=Counter)

    @property
    def count(self) -> int:
        return self.by_level.total()

    @property
    def level(self) -> str:
        return max(self.by_level, key=LEVELS.index)


class FileMining:
    def __init__(self, config: Config) -> None:
        self.pipeline = Pipeline(config.input, config.mining)
        self.evicted_events = 0
        self._counts: dict[Template, Counter[int]] = {}

    def batches(self, files: LogFiles, name: str) -> Iterator[tuple[EventBatch, list[Template]]]:
        """Mines one file as it is iterated."""
        for batch in decode_lines(self.pipeline.decoder, files.text(name), files.opened_at):
            yield batch, self.pipeline.count(batch, now=0)
            if self.pipeline.is_crowded():
                self._settle()

    def take_totals(self) -> dict[Template, Totals]:
        """The events since the last call, by the template that they have ended up in."""
        self._settle()
        totals: defaultdict[Template, Totals] = defaultdict(Totals)
        for template, counts in self._counts.items():
            for label, count in counts.items():
                service, level = self.pipeline.decoder.labels.names(label)
                totals[template.current].by_service[service] += count
                totals[template.current].by_level[level] += count
        self._counts = {}
        return dict(totals)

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
        for note in notes:
            click.echo(f"logsim: {note}", err=True)

    def _settle(self) -> None:
        for count in self.pipeline.take_counts():
            self._counts.setdefault(count.template, Counter())[count.label] += count.events
        self.pipeline.miner.take_changes()
        for template in [template for template in self._counts if template.removed]:
            counts = self._counts.pop(template)
            if template.current.removed:
                self.evicted_events += counts.total()
            else:
                self._counts.setdefault(template.current, Counter()).update(counts)
