"""A daemon's pipeline and ledger without Kafka, on a clock that the test sets."""

import sqlite3
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from logsim.config.load import load_config
from logsim.mining._shape import Template
from logsim.pipeline import Pipeline
from logsim.serve.collector import Reading, TemplateCollector
from logsim.state.ledger import Ledger
from logsim.state.store import Store


class Books:
    """Making another on the same connection is a restart. `settings` are named as flags are: `mining__capacity`."""

    def __init__(self, connection: sqlite3.Connection, now: float, **settings: object) -> None:
        self.config = load_config(None, settings, environ={})
        self.pipeline = Pipeline(self.config.input, self.config.mining)
        self.ledger = Ledger(self.pipeline, Store(connection), self.config.metrics, str, now)
        self._offset = 0

    def count(self, lines: Iterable[str | bytes], now: float, topic: str = "logs") -> list[Template]:
        values = [line.encode() if isinstance(line, str) else line for line in lines]
        pointers = [f"{topic} 0 {self._offset + place}" for place in range(len(values))]
        self._offset += len(values)
        return self.pipeline.count(self.pipeline.decoder.decode_records(values, [topic] * len(values)), now, pointers)

    def exposition(self) -> str:
        budget, capacity = self.config.metrics.series_budget, self.config.mining.capacity
        registry = CollectorRegistry()
        registry.register(TemplateCollector(lambda: Reading(self.ledger.snapshot, {}, 0, budget, capacity)))
        return generate_latest(registry).decode()

    def metrics(self) -> list[Sample]:
        return [sample for family in text_string_to_metric_families(self.exposition()) for sample in family.samples]
