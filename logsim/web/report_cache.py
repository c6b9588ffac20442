"""Keeps the detector's reports. It reads days of history, which in a large state takes longer than a page can wait."""

import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass

from werkzeug.exceptions import ServiceUnavailable

from logsim.detection.report import Report, ReportScope, judge
from logsim.query.deployment import Deployment
from logsim.query.group import Group
from logsim.query.threads import in_background

# A report is kept for 100 times as long as it took, up to 30 seconds. A slow one is still kept for 10 times as long,
# since the detector shares a core with the consumer.
TTL_FACTOR, MAX_TTL, MIN_TTL_FACTOR = 100, 30, 10
MAX_STALE = 120  # seconds for which an expired report is still given while the next is being made
SHORT_WAIT = 0.15  # seconds
MAX_AT_ONCE, MAX_WAITING, MAX_KEPT = 1, 8, 32


@dataclass
class _Cached:
    renewal: Future[None] | None = None
    report: Report | None = None
    expires_at: float = 0
    cost: float = 0


def _sources_of(group: Group) -> str:
    """The replicas that answer, and their rules. A report from before a reload may show a secret or a muted pin."""
    answering = (member for member in group.members() if not member.problem)
    return " ".join(sorted(f"{member.state_id}:{member.rules_changed}" for member in answering))


class ReportCache:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._lock = threading.Lock()
        self._running, self._queue = threading.Semaphore(MAX_AT_ONCE), threading.Semaphore(MAX_WAITING)
        self._kept: dict[tuple[str, ReportScope], _Cached] = {}  # the one that was last asked for comes last

    def report_on(self, group: Group, hurry: bool, scope: ReportScope) -> Report | None:
        """With `hurry`, a first report that takes long gives None."""
        members = _sources_of(group)
        with self._lock:
            kept = self._kept[members, scope] = self._kept.pop((members, scope), _Cached())
            if len(self._kept) > MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            overdue = time.monotonic() - kept.expires_at
            if kept.report and overdue < 0:
                return kept.report
            if overdue > MAX_STALE:
                kept.report = None
            renewal = kept.renewal = kept.renewal or self._start(kept, members, scope)
        if kept.report is None and not hurry:
            wait([renewal])
        elif kept.cost < SHORT_WAIT:
            wait([renewal], SHORT_WAIT)
        if renewal.done() and (error := renewal.exception()):
            kept.renewal = None  # a failed renewal stays until one request has reported its error
            raise error
        return kept.report

    def _start(self, kept: _Cached, members: str, scope: ReportScope) -> Future[None]:
        if not self._queue.acquire(blocking=False):
            raise ServiceUnavailable("busy looking for changes in other ranges; try again", retry_after=1)
        return in_background(self._renew, kept, members, scope)

    def _renew(self, kept: _Cached, members: str, scope: ReportScope) -> None:
        try:
            with self._running:
                started = time.monotonic()
                report, judged = self._deployment.ask(
                    lambda group: (judge(group, scope, time.time()), _sources_of(group))
                )
        finally:
            self._queue.release()
        cost = time.monotonic() - started
        lifetime = max(min(TTL_FACTOR * cost, MAX_TTL), MIN_TTL_FACTOR * cost)
        with self._lock:
            kept.report, kept.cost, kept.renewal = report, cost, None
            kept.expires_at = time.monotonic() + (lifetime if judged == members else 0)
