"""The stage that takes consumed records to the ledger, where there is an output topic.

The ledger gets a batch only once Kafka has acknowledged all that was written for it. So no checkpoint, whenever it is
stored, can pass a record that the output topic lacks.
"""

import logging
import math
import time
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from logsim.config.output import OutputSettings
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.stage import Stage
from logsim.daemon.kafka.topics import Topics
from logsim.daemon.output.formats import Formatter
from logsim.daemon.output.sampler import Sampler
from logsim.daemon.output.sender import Sender
from logsim.kernel.kafka import Receipt
from logsim.mining.pipeline import Pipeline
from logsim.mining.slicing import TURN, Mined, Partition, TimeSlicer
from logsim.query.replica import Health
from logsim.state.ledger import Ledger

log = logging.getLogger("logsim")

MAX_BYTES = 16 << 20  # of the batches that wait for Kafka, and as much again of what is written for them
BYTES_PER_RECORD = 300  # in the objects that hold one
SLOW_AFTER = 5  # seconds; also the longest that a stop or a rebalance waits for the topic
WAIT = 0.05
TAILS_EVERY = 1


@dataclass(slots=True)
class _Waiting:
    mined: Mined | None  # None if there is nothing to count: for tails, or once the partition has gone
    receipt: Receipt
    since: float
    size: int = 0
    steps: Iterator[bool] | None = None  # while there is more to write for it


class Forwarder(Stage):
    def __init__(
        self,
        settings: OutputSettings,
        clients: Clients,
        topics: Topics,
        pipeline: Pipeline,
        slicer: TimeSlicer,
        ledger: Ledger,
    ) -> None:
        assert settings.topic
        super().__init__(slicer, ledger)
        self.delay: float = 0
        self._topic, self._clients = settings.topic, clients
        self._sender = Sender(clients, topics, settings.topic)
        self._sampler = Sampler(settings.keep_per_minute or 0, pipeline, ledger)
        first, *others = clients.settings.topics
        reads_several = bool(others) or first.startswith("^")
        self._formatter = Formatter(settings, pipeline, self._sender.queue, self._sampler, reads_several, clients.warn)
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._tails_at = self._taken_at = 0.0

    @property
    def is_busy(self) -> bool:
        return self._slicer.is_busy or self._is_writing

    @property
    def _is_writing(self) -> bool:
        return bool(self._waiting and self._waiting[-1].steps)

    def turn(self, now: float) -> None:
        """Takes the slicer's turn, as far as there is room, and gives the ledger the batches that Kafka has taken."""
        deadline = time.monotonic() + TURN
        if self._write_rest(deadline):
            for mined in self._slicer.turn(now):
                self._begin(mined)
                if not self._write_rest(deadline):
                    break
        if not self._is_writing and (self._sampler.is_crowded or time.monotonic() > self._tails_at):
            self._sampler.follow_state(now)
            self._send_tails(time.monotonic())
        self._collect(WAIT if self._is_full() else 0)

    def forget(self, partitions: Collection[Partition]) -> None:
        """Flushes. Of these partitions, what Kafka has not taken by then is never counted, and so is read again."""
        self._slicer.forget(partitions)
        if not partitions:
            return
        self.send_held()
        while self._waiting and self.delay < SLOW_AFTER:
            self._write_rest(time.monotonic() + TURN)
            self._collect(WAIT)
        for waiting in self._waiting:
            if waiting.mined and waiting.mined.records.partition in partitions:
                waiting.mined = waiting.steps = None

    def send_held(self) -> None:
        """Sends every record that thinning holds back."""
        self._send_tails(math.inf)
        self._sender.send()

    def close(self) -> None:
        self._sender.close()

    def _is_full(self) -> bool:
        """A batch that has been begun goes on however large it is itself, or it could never end."""
        queue = self._sender.queue
        size = queue.size + BYTES_PER_RECORD * (queue.in_flight + len(queue.unsent))
        return size > MAX_BYTES or (self._waiting_bytes > MAX_BYTES and not self._is_writing)

    def _begin(self, mined: Mined) -> None:
        size = mined.records.size + BYTES_PER_RECORD * (len(mined.records.values) + 1)
        steps = self._formatter.steps(mined, receipt := Receipt(), time.monotonic)
        self._waiting.append(_Waiting(mined, receipt, time.monotonic(), size, steps))
        self._waiting_bytes += size

    def _write_rest(self, deadline: float) -> bool:
        """Goes on with the latest batch. Returns whether there is room and time for another."""
        while not self._is_full():
            if not (self._waiting and (steps := self._waiting[-1].steps)):
                return True
            if not next(steps, False):
                self._waiting[-1].steps = None
            self._sender.send()
            if time.monotonic() > deadline:
                break
        return False

    def _send_tails(self, now: float) -> None:
        self._tails_at, receipt = time.monotonic() + TAILS_EVERY, Receipt()
        for record in self._sampler.tails(now):
            self._sender.queue.add(record, receipt)
        if receipt.unsettled:  # a batch that is half written stays last
            self._waiting.insert(len(self._waiting) - self._is_writing, _Waiting(None, receipt, time.monotonic()))

    def _collect(self, wait: float) -> None:
        self._sender.serve(wait)
        while self._waiting and not (self._waiting[0].receipt.unsettled or self._waiting[0].steps):
            done = self._waiting.popleft()
            self._waiting_bytes -= done.size
            self._taken_at = time.monotonic()
            if done.mined:
                done.mined.counters |= done.receipt.counters()
                self._ledger.add(done.mined)
            else:
                self._ledger.counters.local.update(done.receipt.counters())
        self.delay = time.monotonic() - self._waiting[0].since if self._waiting else 0
        self._report_delay()

    def _report_delay(self) -> None:
        cause = f"reading waits for the output topic {self._topic}"
        detail = self._sender.trouble or "Kafka is slow to take its records, or refuses them"
        if self.delay > SLOW_AFTER:
            self._clients.warn(cause, detail)
        stalled_for = min(self.delay, time.monotonic() - self._taken_at)
        if stalled_for > SLOW_AFTER:
            self.stall = Health(f"{cause}: {detail}", round(time.time() - stalled_for))
        elif self.stall:
            self.stall = None
            log.info("the output topic %s takes records again", self._topic)
