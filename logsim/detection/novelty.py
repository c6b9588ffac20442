"""Which signals are new, and whether their absence before was a surprise."""

import re
from collections import Counter
from collections.abc import Iterable
from math import log

from logsim.detection.change import Change, Signal
from logsim.detection.comparison import Comparison
from logsim.detection.severity import FAILING_LEVELS, Thresholds, thresholds_for
from logsim.rules.outcomes import PHRASES

ROUTINE_LEVELS = ("debug", "info")  # never a problem
RARE = 12  # events in all of the history
_REFUSED_REQUEST = re.compile(PHRASES["refused_requests"])


def is_known(signal: Signal, earlier_levels: Iterable[str]) -> bool:
    """Takes the levels at which the signal's service had logged its template. A failing level must itself be known."""
    return any(level == signal.level or signal.level not in FAILING_LEVELS for level in earlier_levels)


class Novelty:
    """A service with many rare signals shows unseen ones all the time, so there a new one is less of a surprise."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._rare = Counter(
            (signal.service, signal.level)
            for signal, counts in comparison.counts.items()
            if 0 < sum(counts[comparison.history]) <= RARE
        )

    def surprise(self, signal: Signal, share: float, thresholds: Thresholds) -> float:
        """How unlikely it is that all the signal's events fall in the window, which is `share` of time or traffic."""
        counts, rare = (
            self._comparison.counts[signal][self._comparison.window],
            self._rare[signal.service, signal.level],
        )
        occasions = max(sum(map(bool, counts)), sum(counts) / thresholds.clump) if rare else sum(counts)
        return -occasions * log(share) - log(1 + rare)


def is_significant(surprise: float, thresholds: Thresholds) -> bool:
    return -surprise <= log(thresholds.new_by_chance)


def is_stray(change: Change) -> bool:
    """A few requests for what is not there, as a scanner makes, say nothing of the program that refused them."""
    is_few = not is_significant(change.surprise, thresholds_for("warn", ""))
    return change.change == "new" and is_few and bool(_REFUSED_REQUEST.search(change.template))
