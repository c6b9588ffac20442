"""The daemon's loop: consume, mine for a moment, and let the checkpointer take its turn."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from logsim.config.reloading import Reloader
from logsim.config.schema import Config
from logsim.cores import usable_cores
from logsim.daemon.allocator import tune_allocator
from logsim.daemon.clock import ClockSteps
from logsim.daemon.kafka.checkpointer import Checkpointer
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.health import health_of
from logsim.daemon.kafka.log_reader import KafkaLogReader
from logsim.daemon.kafka.sharing import Sharing
from logsim.daemon.kafka.stage import Stage
from logsim.daemon.kafka.topics import Topics
from logsim.daemon.output.forwarder import Forwarder
from logsim.mining.pipeline import Pipeline
from logsim.mining.secrets import Redactor
from logsim.mining.slicing import PartitionBatch, TimeSlicer
from logsim.query.deployment import Replicas
from logsim.query.peers import Peers
from logsim.query.replica import Health
from logsim.query.search import Settings
from logsim.state.database import writing
from logsim.state.ledger import Ledger
from logsim.state.store import Store
from logsim.web.collector import Scrape, TemplateCollector
from logsim.web.http import create_app, page_address, serving
from logsim.web.incident_watcher import IncidentWatcher
from logsim.web.meaning_worker import meaning_worker
from logsim.web.page import add_page
from logsim.web.problem_watcher import ProblemWatcher
from logsim.web.scrape_interval import ScrapeInterval

log = logging.getLogger("logsim")

STALLED_AFTER = 60  # seconds without a turn of the loop
SWEEP_INTERVAL = 60
BUSY_CORES = 2  # this loop's and the Kafka client's; a reader thread that shares them costs more than it gains
TASK_INTERVAL = 0.04  # seconds; a batch can take as little time as looking for due tasks does


class Daemon:
    def __init__(self, reloader: Reloader, store: Store, peers: Peers, stop: threading.Event) -> None:
        self.url, self.scrapes = "", ScrapeInterval()
        self._config = config = reloader.config
        self._reloader, self._stop, self._state_file = reloader, stop, store.file
        self.log_reader = KafkaLogReader(config.kafka, config.input, config.mining)
        self._clock = ClockSteps(config.mining.idle_time)
        self._pipeline = Pipeline(config.input, config.mining)
        self._ledger = Ledger(self._pipeline, store, config.metrics, time.time())
        folder = config.state.folder(config.kafka.group)
        self.watcher = ProblemWatcher(folder, lambda: self._ledger.snapshot)
        replicas = Replicas(folder, self.settings, peers, self.health)
        self.incidents = IncidentWatcher(folder, replicas, lambda: self._ledger.snapshot)
        self._clients = clients = Clients(config.kafka, config.output.topic)
        spare_cores = max(usable_cores() - BUSY_CORES, 0)
        topics, slicer = Topics(clients), TimeSlicer(self._pipeline, self._report_failure, threads=spare_cores)
        self._stage = (
            Forwarder(config.output, clients, topics, self._pipeline, slicer, self._ledger)
            if config.output.topic
            else Stage(slicer, self._ledger)
        )
        interval = config.state.checkpoint_interval
        self._checkpointer = Checkpointer(clients, topics, peers, self._ledger, self._stage, interval)
        self._sharing: Sharing | None = None
        if config.kafka.sharing_topic:
            counters = self._ledger.counters.local
            self._sharing = Sharing(self._clients, topics, self._pipeline.miner, config.mining.idle_time, counters)
        self._last_turn = time.monotonic()
        self._next_sweep = self._last_turn + 10

    def read(self) -> Scrape:
        budget, capacity = self._config.metrics.series_budget, self._config.mining.capacity
        lag, seconds, labels = self._checkpointer.lag, self._checkpointer.seconds, self._pipeline.decoder.labels.keys
        findings, reload, delay = self.watcher.findings, self._reloader.status, self._stage.delay
        return Scrape(
            self._ledger.snapshot,
            lag.records,
            seconds,
            budget,
            capacity,
            labels,
            findings,
            reload,
            delay,
            lag.stalled,
            self.incidents.findings,
        )

    def settings(self) -> Settings:
        return self._config.input, self._config.mining

    def health(self) -> Health:
        return health_of(self._checkpointer, self._clients, self._stage.stall)

    def is_responsive(self) -> bool:
        return time.monotonic() - self._last_turn < STALLED_AFTER

    def has_joined(self) -> bool:
        return self._checkpointer.member.joined

    def run(self) -> None:
        """Returns once `stop` is set, with its counts stored, committed and confirmed."""
        try:
            while not self._stop.is_set():
                if not self._sharing or self._sharing.warm:
                    self._mine()
                self._run_due_tasks()
            self._checkpointer.leave()
            self._publish()
        finally:
            self._checkpointer.member.close()
            if self._sharing:
                self._sharing.close()
            self._stage.close()

    def _mine(self) -> None:
        self._mine_batch()
        while time.monotonic() < self._last_turn + TASK_INTERVAL:
            self._mine_batch()

    def _mine_batch(self) -> None:
        stage, checkpointer = self._stage, self._checkpointer
        batches = checkpointer.member.consume(stage.is_busy, paused=checkpointer.is_full or stage.is_behind)
        stage.submit(batches, now := time.time(), has_backlog=checkpointer.behind_since < math.inf)
        stage.turn(now)

    def _report_failure(self, records: PartitionBatch, error: Exception) -> None:
        cause = f"skipped a record because of a bug in logsim ({type(error).__name__})"
        self._clients.warn(cause, "topic, partition and offset {} {} {}".format(*records.partition, records.offsets[0]))

    def _run_due_tasks(self) -> None:
        if step := self._clock.take():
            log.warning("the clock has been set %s by %.0f s", "forward" if step > 0 else "back", abs(step))
            self._ledger.follow_clock(step)
        if config := self._reloader.poll(time.monotonic()):
            self._use_rules(config)
        if self._sharing:
            self._sharing.receive(time.time())
        self._ledger.hold_new_series(self.scrapes.hold(self._config.metrics.hold_new))
        self._last_turn = time.monotonic()
        if self._last_turn >= self._next_sweep:
            self._sweep()
        if self._ledger.is_crowded() or not self._state_file.is_draining():
            self._checkpointer.turn()
        self._publish()

    def _use_rules(self, config: Config) -> None:
        has_new_secrets = not set(config.mining.secrets) <= set(self._config.mining.secrets)
        if has_new_secrets:  # or an event that the old rules masked could leave a minute later
            self._stage.send_held()
        self._config = config
        self.log_reader.use(config.input, config.mining)
        self._pipeline.use(config.input, config.mining, time.time())
        self._ledger.follow_rules(time.time())
        if has_new_secrets:
            self.watcher.invalidate()
            self.incidents.invalidate()
            if self._sharing:
                self._sharing.read_again()

    def _publish(self) -> None:
        if (changed := self._ledger.take_changes()) and self._sharing:
            self._sharing.publish(changed, self._clock.cautious_now())

    def _sweep(self) -> None:
        self._next_sweep = self._last_turn + min(SWEEP_INTERVAL, self._config.mining.idle_time / 4)
        if self.has_joined():  # or an outage would empty the index with nothing to refill it
            self._pipeline.miner.expire(self._clock.cautious_now())
        if self._sharing:
            self._sharing.sweep(self._clock.cautious_now())


@contextmanager
def started(reloader: Reloader, stop: threading.Event) -> Iterator[Daemon]:
    """A daemon with its state restored and its server up, ready to `run`."""
    tune_allocator()
    config = reloader.config
    folder = config.state.folder(config.kafka.group)
    with writing(folder) as connection, meaning_worker(config.meaning, folder) as meaning:
        peers = Peers(config.http.peers, config.http.token)
        daemon = Daemon(reloader, Store(connection, config.state), peers, stop)
        app = create_app(TemplateCollector(daemon.read), daemon.is_responsive, daemon.has_joined)
        app.before_request(daemon.scrapes.note_request)
        replicas = Replicas(folder, daemon.settings, peers, daemon.health, meaning)
        add_page(app, config.http, replicas, daemon.log_reader, Redactor().redact(config.kafka.brokers))
        with serving(app, config.http) as daemon.url, daemon.watcher.running(), peers.watched():
            log.info("state in %s, with %d templates", folder, daemon.read().snapshot.index_size)
            log.info("metrics at %s/metrics", daemon.url)
            daemon.incidents.page = page_address(config.http, daemon.url)
            with daemon.incidents.running():
                yield daemon
