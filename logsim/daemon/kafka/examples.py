"""Examples and lines from Kafka, read with the daemon's settings."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.records import KafkaTrouble, RecordReader
from logsim.mining.excerpts import Excerpts
from logsim.mining.settings import MiningSettings, PinSettings
from logsim.query.deployment import Deployment
from logsim.query.line_query import OVER_HTTP, Bounds, LineQuery, Lines
from logsim.reading.settings import InputSettings
from logsim.state.source import TemplateRow

GONE = "Kafka no longer has this record"
REPLACED = "this record holds no event of the template: the topic was made anew, or the settings differ"


@dataclass
class Example:
    """Has either a problem, or the event's message and the text that it was logged as."""

    topic: str
    partition: int
    offset: int
    time: float | None = None
    message: str | None = None
    text: str | None = None
    problem: str | None = None


class ExampleReader:
    """Any thread may use it."""

    def __init__(self, kafka: KafkaSettings, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._clients = Clients(kafka)
        self.use(input_settings, mining)

    def use(self, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._input, self._mining = input_settings, mining

    def read(self, template_text: str, pointers: Sequence[str]) -> list[Example]:
        """One example for each pointer."""
        examples = [Example(topic, int(part), int(offset)) for topic, part, offset in map(str.split, pointers)]
        if not examples:
            return []
        excerpts, problem = Excerpts([template_text], self._input, self._mining), GONE
        with closing(RecordReader(self._clients)) as reader:
            try:
                reader.open({example.topic for example in examples})
                for example in examples:
                    _fill(example, reader, excerpts, template_text)
            except KafkaTrouble as trouble:
                problem = str(trouble)
        for example in examples:
            example.problem = example.problem or (problem if example.text is None else None)
        return examples

    def lines(
        self,
        deployment: Deployment,
        query: LineQuery,
        bounds: Bounds = OVER_HTTP,
        on_progress: Callable[[int, int], None] = lambda records, lines: None,
    ) -> Lines:
        """Raises LogsimError."""
        from logsim.daemon.kafka.lines import LineSearch  # NumPy is slow to import
        from logsim.mining.line_filter import LineFilter
        from logsim.query.line_plan import plan_for

        plan = deployment.ask(partial(plan_for, query, time.time()))
        ids, learned = plan.selection.template_ids, [row for row in plan.templates if not row.name]
        wanted = [row.text for row in learned if row.id in (ids or ())]
        excerpts = Excerpts([row.text for row in learned], self._input, with_pins(self._mining, plan.templates), wanted)
        line_filter = LineFilter(excerpts, ids, query.holds, query.request, plan.wrong_clocks)
        with closing(RecordReader(self._clients)) as reader:
            return LineSearch(query, plan, deployment, reader, line_filter, bounds, on_progress).run()


def with_pins(mining: MiningSettings, templates: Sequence[TemplateRow]) -> MiningSettings:
    """So that pins' records are recognised without the daemon's configuration."""
    known = {pin.id for pin in mining.pins()}
    missing = (row for row in templates if row.id not in known)
    pins = {row.name: PinSettings(match=row.patterns or (row.text,)) for row in missing if row.name}
    return replace(mining, pinned=mining.pinned | pins)


def _fill(example: Example, reader: RecordReader, excerpts: Excerpts, template: str) -> None:
    reader.start_again()
    for records in reader.read([((example.topic, example.partition), example.offset, example.offset + 1)]):
        for value, timestamp in zip(records.values, records.times or (), strict=True):  # none, if it was compacted
            if excerpt := excerpts.of(value or b"", template):
                example.message, example.text = excerpt
                example.time = None if math.isnan(timestamp) else timestamp
            else:
                example.problem = REPLACED
