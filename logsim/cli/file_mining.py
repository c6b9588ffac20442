"""Mines files into states in memory, for `mine`, `diff` and `changes`."""

from collections.abc import Iterator, Sequence

import click

from logsim.cli.file_services import Extent, concurrent, service_of
from logsim.cli.files import LogFiles
from logsim.config.schema import Config
from logsim.cores import usable_cores
from logsim.kernel.mining import Template
from logsim.kernel.reading import EventBatch
from logsim.mining.pipeline import Pipeline
from logsim.reading.ahead import ReadAhead
from logsim.reading.lines import decode_lines
from logsim.state.file_state import FileState
from logsim.state.source import LabelPairs


class FileMining:
    def __init__(self, config: Config, files: LogFiles, labels: LabelPairs = ()) -> None:
        """Its states keep only the events that have `labels`."""
        self.pipeline = Pipeline(config.input, config.mining)
        self.services: dict[str, str] = {}  # by file, that of the events that name none
        self._files, self._labels = files, labels
        self._threads = ReadAhead(config.input, usable_cores())
        self._states: list[FileState] = []

    def batches(self, name: str) -> Iterator[tuple[EventBatch, list[Template]]]:
        """Mines one file as it is iterated. Each event has the template that it got on arrival."""
        decoder = self.pipeline.decoder
        for batch in decode_lines(decoder, self._files.text(name), self._files.opened_at, self._threads):
            if batch.cut:
                decoder.altered["cut"] += batch.cut
            yield batch, self.pipeline.miner.learn(batch, 0)

    def read(self, names: Sequence[str], has_history: bool = True) -> FileState:
        """Into a new state. The earlier ones follow its templates."""
        state, redact = FileState(self.pipeline, has_history, self._labels), self.pipeline.miner.rules.redactor.redact
        extents = {name: Extent() for name in names} if len(names) > 1 else {}
        topics = {name: redact(service_of(name)) for name in extents}
        for name in names:
            state.begin_file(topics.get(name, ""))
            for batch, templates in self.batches(name):
                state.add(batch, templates)
                if extents:
                    extents[name].add(batch)
        named = {topics[name] for name in concurrent(extents)}
        self.services = {name: topic for name, topic in topics.items() if topic in named}
        state.finish(named)
        for earlier in self._states:
            earlier.follow_successors()
        self._states.append(state)
        return state

    def report_input_trouble(self) -> None:
        files, decoder = self._files, self.pipeline.decoder
        notes = [f"skipped as {reason}: {count:,}" for reason, count in sorted(decoder.skipped.items())]
        if files.undecodable:
            notes.append(f"undecodable bytes replaced: {files.undecodable:,}")
        if files.undecodable or decoder.skipped["binary"]:
            notes[-1] += "; if the input is text in another encoding, name it with --encoding (gb18030, utf-16, latin1)"
        if decoder.altered["cut"]:
            notes.append(f"long messages cut, and still counted: {decoder.altered['cut']:,}")
        if evicted := sum(state.evicted_events for state in self._states):
            notes.append(f"events whose templates left the full index (mining.capacity): {evicted:,}")
        if decoder.labels.keys and decoder.labels.is_full:
            notes.append("later labels count as `other`; raise input.max_label_values or input.max_services")
        for note in notes:
            click.echo(f"logsim: {note}", err=True)
