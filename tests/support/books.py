"""A daemon's pipeline and ledger without Kafka, on a clock that the test sets."""

import sqlite3
from array import array
from collections.abc import Collection, Iterable
from dataclasses import replace

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from logsim.config.load import load_config
from logsim.detection.new_problems import Findings
from logsim.kernel.mining import Template
from logsim.kernel.reading import Stamps
from logsim.mining.pipeline import Pipeline
from logsim.mining.slicing import PartitionBatch, decoded
from logsim.state.ledger import Ledger
from logsim.state.store import Position, Store
from logsim.web.collector import ReloadStatus, Scrape, TemplateCollector
from logsim.web.incident_watcher import OpenAlerts


class Books:
    """Making another on the same connection is a restart. `settings` are named as flags are: `mining__capacity`."""

    def __init__(self, connection: sqlite3.Connection, now: float, **settings: object) -> None:
        self.config = load_config(None, settings, environ={})
        self.pipeline = Pipeline(self.config.input, self.config.mining)
        self.stamps = Stamps()
        self.ledger = Ledger(self.pipeline, Store(connection, self.config.state), self.config.metrics, now)

    def count(
        self,
        lines: Iterable[str | bytes],
        now: float,
        topic: str = "logs",
        times: Iterable[float] | None = None,
        earliest: float = 0,
    ) -> list[Template]:
        """The lines are the next records of the topic's partition 0, and `times` their timestamps."""
        partition = (topic, 0)
        if partition not in self.ledger.positions:
            self.ledger.place({partition: Position(0, "", "")})
        if not (values := [line.encode() if isinstance(line, str) else line for line in lines]):
            return []
        start = self.ledger.reached(partition)
        end = start + len(values)
        run = PartitionBatch(
            partition, [], values, list(range(start, end)), 0, end, times and array("d", times), earliest
        )
        mined = decoded(self.pipeline, self.stamps, run, now)
        mined.templates = self.pipeline.miner.learn(mined.batch, now)
        self.ledger.add(mined)
        return mined.templates

    def checkpoint(self, now: float, behind: Collection[str] = ()) -> None:
        """One that Kafka confirms at once. `behind` names the topics that still have a backlog."""
        self.ledger.store(now)
        is_behind = {partition: partition[0] in behind for partition in self.ledger.positions}
        self.ledger.confirm({partition: ends[-1] for partition, ends in self.ledger.pending.items()}, now, is_behind)

    def reload(self, now: float, **settings: object) -> None:
        self.config = load_config(None, settings, environ={})
        self.pipeline.use(self.config.input, self.config.mining, now)
        self.ledger.follow_rules(now)

    def exposition(self, findings: Findings | None = None, incidents: OpenAlerts | None = None) -> str:
        budget, capacity = self.config.metrics.series_budget, self.config.mining.capacity
        registry = CollectorRegistry()
        labels = self.pipeline.decoder.labels.keys
        scrape = Scrape(
            self.ledger.snapshot, {}, 0, budget, capacity, labels, findings or Findings(), ReloadStatus(True, 0)
        )
        scrape = replace(scrape, incidents=incidents or OpenAlerts())
        registry.register(TemplateCollector(lambda: scrape))
        return generate_latest(registry).decode()

    def metrics(self) -> list[Sample]:
        return [sample for family in text_string_to_metric_families(self.exposition()) for sample in family.samples]
