"""Examples and lines from Kafka, read with the daemon's settings."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from logsim.config.kafka import KafkaSettings
from logsim.daemon.allocator import return_free_pages
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.records import KafkaTrouble, RecordReader
from logsim.mining.excerpts import Excerpts
from logsim.mining.settings import MiningSettings, PinSettings
from logsim.query.deployment import Deployment
from logsim.query.examples import Example, Pointer
from logsim.query.line_query import Bounds, LineQuery, Lines, Progress
from logsim.reading.settings import InputSettings
from logsim.state.source import TemplateRow

GONE = "Kafka no longer has this record"
REPLACED = "this record holds no event of the template: the topic was made anew, or the settings differ"


class KafkaLogReader:
    """Any thread may use it."""

    def __init__(self, kafka: KafkaSettings, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._clients = Clients(kafka)
        self.use(input_settings, mining)

    def use(self, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._input, self._mining = input_settings, mining

    def examples_at(self, template: TemplateRow, pointers: Sequence[Pointer]) -> list[Example]:
        if not pointers:
            return []
        excerpts = Excerpts([template.text], self._input, _with_pins(self._mining, [template]))
        with closing(RecordReader(self._clients)) as reader:
            try:
                reader.open({pointer.topic for pointer in pointers})
                return [_example_at(pointer, reader, excerpts, template.text) for pointer in pointers]
            except KafkaTrouble as trouble:
                return [Example(*pointer, problem=str(trouble)) for pointer in pointers]

    def lines(
        self,
        deployment: Deployment,
        query: LineQuery,
        bounds: Bounds,
        on_progress: Progress = lambda records, lines: None,
    ) -> Lines:
        """Raises LogsimError."""
        from logsim.daemon.kafka.lines import LineSearch  # NumPy is slow to import
        from logsim.mining.line_filter import LineFilter
        from logsim.query.line_plan import plan_for

        plan = deployment.ask(partial(plan_for, query, time.time()))
        ids, learned = plan.selection.template_ids, [row for row in plan.templates if not row.name]
        wanted = [row.text for row in learned if row.id in (ids or ())]
        excerpts = Excerpts(
            [row.text for row in learned], self._input, _with_pins(self._mining, plan.templates), wanted
        )
        line_filter = LineFilter(excerpts, ids, query.holds, query.request, plan.wrong_clocks)
        with closing(RecordReader(self._clients)) as reader:
            found = LineSearch(query, plan, deployment, reader, line_filter, bounds, on_progress).run()
        return_free_pages()
        return found


def _with_pins(mining: MiningSettings, templates: Sequence[TemplateRow]) -> MiningSettings:
    """So that pins' records are recognised without the daemon's configuration."""
    known = {pin.id for pin in mining.pins()}
    missing = (row for row in templates if row.id not in known)
    pins = {row.name: PinSettings(match=row.patterns or (row.text,)) for row in missing if row.name}
    return replace(mining, pinned=mining.pinned | pins)


def _example_at(pointer: Pointer, reader: RecordReader, excerpts: Excerpts, template: str) -> Example:
    reader.start_again()
    for records in list(reader.read([(pointer[:2], pointer.offset, pointer.offset + 1)])):
        for value, timestamp in zip(records.values, records.times or (), strict=True):  # none, if it was compacted
            if not (excerpt := excerpts.of(value or b"", template)):
                return Example(*pointer, problem=REPLACED)
            return Example(*pointer, None if math.isnan(timestamp) else timestamp, *excerpt)
    return Example(*pointer, problem=GONE)
