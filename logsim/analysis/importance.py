"""The order of changes: the likely culprit first."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from math import inf, log1p

from logsim.analysis.change import Change
from logsim.analysis.severity import DISASTER, FAILURE, WARNING, severity

KIND_WEIGHTS = {"new": 1.5, "up": 1.0, "down": 0.8, "gone": 1.0}
RECOVERY = 0.3  # the weight of a failure that has become rarer
HALF_SURE = 6  # the surprise at which a change gets half of its weight
CAUSES_WITHIN = 600  # seconds
SAME_ONSET = 30  # seconds; only a new line's onset is exact
FROM_FOLLOWERS, FROM_SERVICE = 0.75, 0.5


def ranked(changes: Iterable[Change]) -> list[Change]:
    """Sets each change's importance, and sorts by it.

    A change has its own weight. A severe one adds part of that of the worst failure that began soon after it, and part
    of that of the greatest fall in its own service's usual lines: work that fails there no longer gets done there.
    """
    weighed = [(change, _weight(change) * _certainty(change)) for change in changes]
    failures = sorted(
        (change.onset, own, change.change == "new")
        for change, own in weighed
        if change.onset is not None and change.change in ("new", "up") and _weight(change) >= WARNING
    )
    onsets = [onset for onset, _, _ in failures]
    falls: defaultdict[str, float] = defaultdict(float)
    for change, own in weighed:
        if change.change in ("down", "gone") and not change.whole_service:
            falls[change.service] = max(falls[change.service], own)
    for change, own in weighed:
        if _weight(change) >= WARNING:
            support = FROM_SERVICE * _weight(change) * falls[change.service]
            if change.onset is not None:
                later = failures[bisect_right(onsets, change.onset) : bisect_left(onsets, change.onset + CAUSES_WITHIN)]
                support += FROM_FOLLOWERS * max(
                    (
                        theirs
                        for onset, theirs, is_exact in later[:100]
                        if (is_exact and change.change == "new") or onset >= change.onset + SAME_ONSET
                    ),
                    default=0,
                )
            own += support * _certainty(change)
        change.importance = round(own + 0.01 * log1p(max(change.surprise, 0)), 3)
        change.surprise = round(change.surprise, 1)
    return sorted((change for change, _ in weighed), key=lambda change: (-change.importance, change.line))


def by_onset(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: inf if change.onset is None else change.onset)


def _weight(change: Change) -> float:
    weight = severity(change.level, change.template)
    if change.change in ("down", "gone"):
        weight = RECOVERY if weight >= WARNING else min(weight, 1)
        if change.whole_service:
            weight = FAILURE if change.change == "gone" else 2
    return weight * KIND_WEIGHTS[change.change]


def _certainty(change: Change) -> float:
    """A process dies only once, so one such line is as sure as a flood of others. One new error is half as sure."""
    surprise, new = max(change.surprise, 0.1), severity(change.level, change.template) * (change.change == "new")
    least = 1 if new >= DISASTER else 0.5 if new >= FAILURE and change.surprise > 0 else 0
    return max(surprise / (surprise + HALF_SURE), least)
