"""The daemon's loop: consume, count, and about once a second checkpoint and commit."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import Message

from logsim.config.schema import Config
from logsim.kafka.clients import Clients
from logsim.kafka.consumer import GroupMember
from logsim.kafka.examples import ExampleReader, pointer_to
from logsim.kafka.sharing import Sharing
from logsim.kafka.topics import Topics
from logsim.pipeline import Pipeline
from logsim.serve.collector import Reading, TemplateCollector
from logsim.serve.http import create_app, serving
from logsim.serve.page import add_page
from logsim.state.database import writing
from logsim.state.ledger import Ledger
from logsim.state.store import Store

log = logging.getLogger("logsim")

STALLED_AFTER = 60  # seconds without a turn of the loop
SWEEP_INTERVAL = 60
# With very many active templates a checkpoint takes long, and they are spaced out to leave the loop its time.
WORK_PER_CHECKPOINT = 30
LONGEST_CHECKPOINT_GAP = 15


class Daemon:
    def __init__(self, config: Config, store: Store, stop: threading.Event) -> None:
        self.url = ""
        self._config, self._stop = config, stop
        self._pipeline = Pipeline(config.input, config.mining)
        self._ledger = Ledger(self._pipeline, store, config.metrics, pointer_to, time.time())
        self._clients = Clients(config.kafka)
        topics = Topics(self._clients)
        self._member = GroupMember(self._clients, topics, self._ledger, self._store_checkpoint)
        self._sharing: Sharing | None = None
        if config.kafka.sharing_topic:
            skipped = self._pipeline.decoder.skipped
            self._sharing = Sharing(self._clients, topics, self._pipeline.miner, config.mining.idle_time, skipped)
        self._lag: dict[tuple[str, int], int] = {}
        self._checkpoint_seconds = 0.0
        self._last_turn = self._next_checkpoint = time.monotonic()
        self._next_sweep = self._last_turn + 10

    def read(self) -> Reading:
        budget, capacity = self._config.metrics.series_budget, self._config.mining.capacity
        return Reading(self._ledger.snapshot, self._lag, self._checkpoint_seconds, budget, capacity)

    def is_turning(self) -> bool:
        return time.monotonic() - self._last_turn < STALLED_AFTER

    def has_joined(self) -> bool:
        return self._member.joined

    def run(self) -> None:
        """Returns once `stop` is set, with its counts stored and committed."""
        try:
            while self._sharing and not self._sharing.warm and not self._stop.is_set():
                self._tend()
            self._member.subscribe()
            while not self._stop.is_set():
                self._count_batch()
                self._tend()
            self._member.leave()
        finally:
            self._member.close()
            if self._sharing:
                self._sharing.close()

    def _count_batch(self) -> None:
        records, values, topics = self._member.consume()
        if records:
            self._pipeline.count_records(values, topics, records, time.time(), self._report_failure)
            self._ledger.pending["records", ""] += len(records)

    def _report_failure(self, record: Message, error: Exception) -> None:
        cause = f"skipped a record because of a bug in logsim ({type(error).__name__})"
        self._clients.warn(cause, f"topic, partition and offset {pointer_to(record)}")

    def _tend(self) -> None:
        if self._sharing:
            self._sharing.receive(time.time())
        self._last_turn = time.monotonic()
        if self._last_turn >= self._next_sweep:
            self._sweep()
        # Whatever is stored but not committed is counted twice if this member dies, so the next one waits for Kafka.
        due = self._next_checkpoint + (0 if self._member.is_committed() else LONGEST_CHECKPOINT_GAP)
        if self._last_turn >= due or self._pipeline.is_crowded():
            self._member.checkpoint()

    def _store_checkpoint(self) -> None:
        started = time.monotonic()
        if self._ledger.baseline is None and self._member.has_read_backlog():
            self._ledger.set_baseline(time.time())
        changed = self._ledger.checkpoint(self._member.positions(), time.time())
        if self._sharing:
            self._sharing.publish(changed, time.time())
        self._lag = self._member.lag()
        took = time.monotonic() - started
        self._checkpoint_seconds += took
        gap = min(WORK_PER_CHECKPOINT * took, LONGEST_CHECKPOINT_GAP)
        self._next_checkpoint = started + max(self._config.state.checkpoint_interval, gap)

    def _sweep(self) -> None:
        self._next_sweep = self._last_turn + min(SWEEP_INTERVAL, self._config.mining.idle_time / 4)
        if self._member.joined:  # or an outage would empty the index with nothing to refill it
            self._pipeline.miner.expire(time.time())
        patterns = [topic for topic in self._config.kafka.topics if topic.startswith("^")]
        if patterns and not self._ledger.positions:
            self._clients.warn("no partition to read so far", f"does any topic match {' or '.join(patterns)}?")
        if self._sharing:
            self._sharing.sweep(time.time())


@contextmanager
def started(config: Config, stop: threading.Event) -> Iterator[Daemon]:
    """A daemon with its state restored and its server up, ready to `run`."""
    folder = config.state.folder(config.kafka.group)
    with writing(folder) as connection:
        daemon = Daemon(config, Store(connection), stop)
        app = create_app(TemplateCollector(daemon.read), daemon.is_turning, daemon.has_joined)
        examples = ExampleReader(config.kafka, config.input, config.mining)
        add_page(app, config.http, folder, examples.read)
        with serving(app, config.http) as daemon.url:
            log.info("state in %s, with %d templates", folder, daemon.read().snapshot.index_size)
            log.info("metrics at %s/metrics", daemon.url)
            yield daemon
