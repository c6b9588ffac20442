"""The order of changes: the likely culprit first."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from math import inf, log1p

from logsim.detection.change import Change
from logsim.detection.severity import DISASTER, FAILURE, WARNING, severity
from logsim.rules.lives import life_event

KIND_WEIGHTS = {"new": 1.5, "up": 1.0, "down": 0.8, "gone": 1.0}
# These weigh the same whatever their line says.
FIXED_WEIGHTS = {"slower": 2.5, "faster": 0.3, "shifted": 0.6, "diverged": 2.0, "stopped": WARNING, "restarted": 2.0}
RECOVERY = 0.3  # the weight of a failure that has become rarer
SILENT = 0.1  # of a service's usual rate
HALF_SURE = 6  # the surprise at which a change gets half of its weight
CAUSES_WITHIN = 600  # seconds
MAX_FOLLOWERS = 100
SAME_ONSET = 30  # seconds; only a new signal's onset is exact
FROM_FOLLOWERS, FROM_SERVICE = 0.75, 0.5


def ranked(changes: Sequence[Change]) -> list[Change]:
    """Sets each change's importance, and sorts by it.

    A warning or worse gains from the failures that began soon after it, which it may have caused. It also gains if a
    usual signal of its service fell, since that shows that the service's work is not getting done.
    """
    falls: defaultdict[str, float] = defaultdict(float)
    for change in changes:
        if change.change in ("down", "gone") and not change.whole_service:
            falls[change.service] = max(falls[change.service], _weight(change) * certainty(change))
    later_failures: deque[Change] = deque(maxlen=MAX_FOLLOWERS)
    for change in sorted(changes, key=lambda change: inf if change.onset is None else change.onset)[::-1]:
        weight = _weight(change)
        if weight >= WARNING:
            followers = (later.importance for later in later_failures if _may_have_caused(change, later))
            weight += FROM_SERVICE * weight * falls[change.service] + FROM_FOLLOWERS * max(followers, default=0)
            if change.change in ("new", "up"):
                later_failures.appendleft(change)
        change.importance = round(weight * certainty(change) + 0.01 * log1p(max(change.surprise, 0)), 3)
        change.surprise = round(change.surprise, 1)
    return sorted(changes, key=lambda change: (-change.importance, change.signal))


def is_failure(change: Change) -> bool:
    """A warning or worse that is new or has risen."""
    if change.change not in ("new", "up") or change.whole_service:
        return False
    return severity(change.level, change.template) >= WARNING and life_event(change.template) != "start"


def silences(changes: Sequence[Change]) -> dict[str, Change]:
    """For each service that lost all of its usual lines, or next to all, the busiest of them."""
    falls = defaultdict(list)
    for change in changes:
        if change.is_service_fall:
            falls[change.service].append(change)
    return {
        service: max(own, key=lambda change: change.before)
        for service, own in falls.items()
        if sum(c.after_rate or 0 for c in own) <= SILENT * sum(c.before_rate or 0 for c in own)
    }


def _may_have_caused(cause: Change, effect: Change) -> bool:
    if cause.onset is None or effect.onset is None:
        return False
    if cause.change == "stopped":  # services stop all the time, so only what follows at once counts
        return -1 < effect.onset - cause.onset < SAME_ONSET
    are_exact = cause.change == effect.change == "new"
    return (0 if are_exact else SAME_ONSET) < effect.onset - cause.onset < CAUSES_WITHIN


def by_onset(changes: Iterable[Change]) -> list[Change]:
    """An estimated onset counts as the end of its minute, so that it never comes before an exact one in it."""

    def latest(change: Change) -> tuple[float, float]:
        if change.onset is None:
            return inf, inf
        return change.onset if change.exact else (change.onset // 60 + 1) * 60 - 1e-6, change.onset

    return sorted(changes, key=latest)


def _weight(change: Change) -> float:
    if change.change in FIXED_WEIGHTS:
        return FIXED_WEIGHTS[change.change]
    weight = severity(change.level, change.template)
    if change.change in ("down", "gone"):
        weight = RECOVERY if weight >= WARNING else min(weight, 1)
        if change.whole_service:
            weight = FAILURE if change.change == "gone" else 2
    return weight * KIND_WEIGHTS[change.change]


def certainty(change: Change) -> float:
    """A process dies only once, so one such event is as sure as a flood of others. One new error is half as sure."""
    surprise, new = max(change.surprise, 0.1), severity(change.level, change.template) * (change.change == "new")
    least = 1 if new >= DISASTER else 0.5 if new >= FAILURE and change.surprise > 0 else 0
    return max(surprise / (surprise + HALF_SURE), least)
