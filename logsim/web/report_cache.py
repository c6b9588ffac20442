"""Keeps reports of changes and of incidents. They read days of history, which can take longer than a page can wait."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar, cast

from werkzeug.exceptions import ServiceUnavailable

from logsim.query.deployment import Deployment
from logsim.query.group import Group
from logsim.query.threads import in_background

# A report is kept for 100 times as long as it took, up to 30 seconds. A slow one is still kept for 10 times as long,
# since the detector shares a core with the consumer.
TTL_FACTOR, MAX_TTL, MIN_TTL_FACTOR = 100, 30, 10
MAX_STALE = 120  # seconds for which an expired report is still given while the next is being made
SHORT_WAIT = 0.15  # seconds
MAX_WAITING, MAX_KEPT = 8, 32

Scope = TypeVar("Scope", bound=Hashable)
Result = TypeVar("Result")
Maker = Callable[[Group, Scope, float], Result]  # it is also given the time


class _NotReady(Exception):
    """Carries the renewal to wait for."""


@dataclass
class _Cached:
    renewal: Future[None] | None = None
    report: object = None
    expires_at: float = 0
    cost: float = 0


def answering_replicas(group: Group) -> str:
    """The replicas that answer, and their rules. A report from before a reload may show a secret or a muted pin."""
    answering = (member for member in group.members() if not member.problem)
    return " ".join(sorted(f"{member.state_id}:{member.rules_changed}" for member in answering))


class ReportCache:
    """Makes one report at a time, in the background."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._lock = threading.Lock()
        self._running, self._queue = threading.Lock(), threading.Semaphore(MAX_WAITING)
        self._kept: dict[Hashable, _Cached] = {}  # the one that was last asked for comes last

    def ask(self, work: Callable[[Group], Result]) -> Result:
        """For work that calls `get`. It waits with the state closed, since an open query keeps its log growing."""
        while True:
            try:
                return self._deployment.ask(work)
            except _NotReady as error:
                renewal = error.args[0]
            wait([renewal])

    def get(self, group: Group, hurry: bool, make: Maker[Scope, Result], scope: Scope) -> Result | None:
        """With `hurry`, a first report that takes long gives None."""
        key = (members := answering_replicas(group), make, scope)
        with self._lock:
            kept = self._kept[key] = self._kept.pop(key, _Cached())
            if len(self._kept) > MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            overdue = time.monotonic() - kept.expires_at
            if kept.report and overdue < 0:
                return cast(Result, kept.report)
            if overdue > MAX_STALE:
                kept.report = None
            if not (kept.renewal or self._queue.acquire(blocking=False)):
                raise ServiceUnavailable("busy looking for changes in other ranges; try again", retry_after=1)
            renewal = kept.renewal = kept.renewal or in_background(self._renew, kept, members, make, scope)
        if hurry and kept.report is None:  # a request that is slow already has a large state, and so a slow report
            wait([renewal], max(group.opened_at + SHORT_WAIT - time.monotonic(), 0))
        elif kept.cost < SHORT_WAIT:
            wait([renewal], SHORT_WAIT)
        if renewal.done() and (error := renewal.exception()):
            kept.renewal = None  # a failed renewal stays until one request has reported its error
            raise error
        if kept.report is None and not hurry:
            raise _NotReady(renewal)
        return cast(Result | None, kept.report)

    def _renew(self, kept: _Cached, members: str, make: Maker[Scope, Result], scope: Scope) -> None:
        try:
            with self._running:
                started = time.monotonic()
                report, judged = self._deployment.ask(
                    lambda group: (make(group, scope, time.time()), answering_replicas(group))
                )
        finally:
            self._queue.release()
        cost = time.monotonic() - started
        lifetime = max(min(TTL_FACTOR * cost, MAX_TTL), MIN_TTL_FACTOR * cost)
        with self._lock:
            kept.report, kept.cost, kept.renewal = report, cost, None
            kept.expires_at = time.monotonic() + (lifetime if judged == members else 0)
