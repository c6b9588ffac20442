"""Notices when the wall clock is set, so that what is timed by it can be corrected."""

import time
from collections import deque

SMALLEST_STEP = 2  # seconds


class ClockSteps:
    def __init__(self, remembered_for: float) -> None:
        self._remembered_for = remembered_for
        self._offset = time.time() - time.monotonic()
        self._steps: deque[tuple[float, float]] = deque(maxlen=1000)  # when, on the monotonic clock, and how far

    def take(self) -> float:
        """How far the clock has been set forward since the last call. Negative if back, and usually 0."""
        before, wall, after = time.monotonic(), time.time(), time.monotonic()
        step = wall - after - self._offset
        if abs(step) < SMALLEST_STEP or after - before > 0.1:  # a pause between the readings looks like a step
            return 0
        self._offset += step
        self._steps.append((after, step))
        return step

    def cautious_now(self) -> float:
        """The time, less its recent steps forward. By it, nothing that was stamped before a step looks too old."""
        since = time.monotonic() - self._remembered_for
        return time.time() - sum(step for at, step in self._steps if at > since and step > 0)
