"""Keeps the detector's verdicts. It reads days of history, which in a large state takes longer than a page can wait."""

import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass

from werkzeug.exceptions import ServiceUnavailable

from logsim.query.deployment import Deployment
from logsim.query.replica import Replica
from logsim.query.threads import in_background
from logsim.query.verdicts import Case, Verdict, judge

# A verdict is kept for 100 times as long as it took, up to 30 seconds. A slow one is still kept for 10 times as long,
# since the detector shares a core with the consumer.
TTL_FACTOR, MAX_TTL, MIN_TTL_FACTOR = 100, 30, 10
MAX_STALE = 120  # seconds for which an expired verdict is still given while the next is being made
SHORT_WAIT = 0.15  # seconds
MAX_AT_ONCE, MAX_WAITING, MAX_KEPT = 2, 8, 32


@dataclass
class _Cached:
    renewal: Future[None] | None = None
    verdict: Verdict | None = None
    expires_at: float = 0
    cost: float = 0


def _sources_of(replica: Replica) -> str:
    """The replicas that answer, and their rules. A verdict from before a reload may show a secret or a muted pin."""
    answering = (member for member in replica.members() if not member.problem)
    return " ".join(sorted(f"{member.state_id}:{member.rules_changed}" for member in answering))


class VerdictCache:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._lock = threading.Lock()
        self._running, self._queue = threading.Semaphore(MAX_AT_ONCE), threading.Semaphore(MAX_WAITING)
        self._kept: dict[tuple[str, Case], _Cached] = {}  # the one that was last asked for comes last

    def verdict_on(self, replica: Replica, hurry: bool, case: Case) -> Verdict | None:
        """With `hurry`, a first verdict that takes long gives None."""
        members = _sources_of(replica)
        with self._lock:
            kept = self._kept[members, case] = self._kept.pop((members, case), _Cached())
            if len(self._kept) > MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            overdue = time.monotonic() - kept.expires_at
            if kept.verdict and overdue < 0:
                return kept.verdict
            if overdue > MAX_STALE:
                kept.verdict = None
            renewal = kept.renewal = kept.renewal or self._start(kept, members, case)
        if kept.verdict is None and not hurry:
            wait([renewal])
        elif kept.cost < SHORT_WAIT:
            wait([renewal], SHORT_WAIT)
        if renewal.done() and (error := renewal.exception()):
            kept.renewal = None  # a failed renewal stays until one request has reported its error
            raise error
        return kept.verdict

    def _start(self, kept: _Cached, members: str, case: Case) -> Future[None]:
        if not self._queue.acquire(blocking=False):
            raise ServiceUnavailable("busy looking for changes in other ranges; try again", retry_after=1)
        return in_background(self._renew, kept, members, case)

    def _renew(self, kept: _Cached, members: str, case: Case) -> None:
        try:
            with self._running:
                started = time.monotonic()
                verdict, judged = self._deployment.ask(
                    lambda replica: (judge(replica, case, time.time()), _sources_of(replica))
                )
        finally:
            self._queue.release()
        cost = time.monotonic() - started
        lifetime = max(min(TTL_FACTOR * cost, MAX_TTL), MIN_TTL_FACTOR * cost)
        with self._lock:
            kept.verdict, kept.cost, kept.renewal = verdict, cost, None
            kept.expires_at = time.monotonic() + (lifetime if judged == members else 0)
