"""Thinning: a quota for each template, service and minute, and when to send the record that each holds back."""

import math
import sys
from collections import OrderedDict
from collections.abc import Iterator
from functools import lru_cache

from logsim.daemon.output.slowness import Usual
from logsim.detection.marks import NEW_FOR
from logsim.kernel.kafka import Outgoing, Quota
from logsim.kernel.mining import Template
from logsim.kernel.reading import EventBatch
from logsim.mining.event_values import EventValues
from logsim.mining.pipeline import Pipeline
from logsim.state.ledger import Ledger
from logsim.state.source import MINUTE

MIN_HISTORY = 15 * MINUTE
MAX_QUOTAS = 50_000
MAX_TIMED = 20_000  # pairs of a template and a service
SLOW_PER_MINUTE = 300  # events that pass a quota for being slow
MAX_TAIL_BYTES = 8 << 20
MAX_PREDECESSORS = 50
# Seconds of silence before a quota's tail is sent. Only the first wait is short, or a trickle would never be thinned.
FIRST_WAIT, LATER_WAIT = 3, 60


class Sampler:
    def __init__(self, keep_per_minute: int, pipeline: Pipeline, ledger: Ledger) -> None:
        self._keep, self._pipeline, self._ledger = keep_per_minute, pipeline, ledger
        self._quotas: OrderedDict[tuple[str, str, int], Quota] = OrderedDict()
        self._usuals: OrderedDict[tuple[str, str], Usual] = OrderedDict()
        self._values_under = lru_cache(1)(EventValues)
        self._holding: dict[Quota, int] = {}  # the most bytes that each one's tail may have
        self._held_bytes = 0
        # The miner dates a template by the clock, and the state corrects that only at a checkpoint.
        self._first_times: OrderedDict[str, float] = OrderedDict()
        self._history_start = math.inf
        self._caught_up = ledger.baseline if ledger.baseline is not None and self._has_counted() else math.inf

    @property
    def is_crowded(self) -> bool:
        return self._held_bytes > MAX_TAIL_BYTES

    def follow_state(self, now: float) -> None:
        """Catching up with an empty topic teaches nothing about what is usual, so that does not count."""
        if self._caught_up == math.inf and self._ledger.baseline is not None and self._has_counted():
            self._caught_up = now

    def quota(self, template: Template, label: int, time: float) -> Quota:
        key = (template.id, self._pipeline.decoder.labels.names(label)[0], int(time // MINUTE))
        if key not in self._quotas:
            (usual := self._usual(template, label)).update(key[2])
            room = sys.maxsize if self._is_new(template, time) else self._keep
            self._quotas[key] = Quota(room, SLOW_PER_MINUTE, usual.stopwatch)
            if len(self._quotas) > MAX_QUOTAS:
                self._quotas.popitem(last=False)
        return self._quotas[key]

    def study(self, template: Template, label: int, time: float, event: EventBatch | None) -> None:
        """The kernel calls it ever more seldom for a series, and with the event if it read no duration there."""
        usual, rules = self._usual(template, label), self._pipeline.miner.rules
        if event is not None:
            usual.locate(self._values_under(rules).of(template, event, 0), event.texts(0))
        usual.update(int(time // MINUTE))

    def hold(self, quota: Quota, size: int) -> None:
        if size > (known := self._holding.get(quota, 0)):
            self._holding[quota] = size
            self._held_bytes += size - known

    def tails(self, now: float) -> Iterator[Outgoing]:
        """The held records that are due, by the monotonic clock; and the oldest ones if they take too much memory."""
        for quota, size in list(self._holding.items()):
            wait = LATER_WAIT if quota.has_waited else FIRST_WAIT
            if not quota.tail or now > quota.last_offered + wait or self._held_bytes > MAX_TAIL_BYTES // 2:
                del self._holding[quota]
                self._held_bytes -= size
                if quota.tail:
                    quota.has_waited = True
                    yield quota.take_tail()

    def _usual(self, template: Template, label: int) -> Usual:
        key = (template.id, self._pipeline.decoder.labels.names(label)[0])
        self._usuals[key] = usual = self._usuals.pop(key, None) or Usual()
        if len(self._usuals) > MAX_TIMED:
            self._usuals.popitem(last=False)
        return usual

    def _has_counted(self) -> bool:
        return self._ledger.snapshot.counters["events", ""] > 0

    def _is_new(self, template: Template, time: float) -> bool:
        if (pin := self._pipeline.miner.rules.pins.by_id.get(template.id)) and pin.mute:
            return False
        related = [template, *self._pipeline.miner.index.predecessors(template, MAX_PREDECESSORS)]
        first = min(time, template.first_seen, *(self._first_times.get(each.id, math.inf) for each in related))
        if first < template.first_seen:
            self._first_times[template.id] = first
            if len(self._first_times) > MAX_QUOTAS:
                self._first_times.popitem(last=False)
        coverage = self._ledger.snapshot.coverage
        self._history_start = min(self._history_start, time, coverage.start if coverage else math.inf)
        # At first every template is unknown. So none is new until logsim has caught up, or has some history.
        return time < first + NEW_FOR and first > min(self._caught_up, self._history_start + MIN_HISTORY)
