"""A few events that stand apart in time from all the others must not set where a history starts or ends."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from logsim.history.source import MINUTE

MAX_STRAY_SLOTS = 3
SHORTEST_GAP = 5 * MINUTE
OUTNUMBERED = 20  # times, by the events beyond the gap, in a time as long as the gap
SLOTS_NEEDED = 200


def stray_slots(starts: Sequence[float], events_in: Callable[[int], int]) -> int:
    """Takes the minutes or hours that have events, from one end of a history inwards. How many of them are strays."""
    for strays in range(min(MAX_STRAY_SLOTS, len(starts) - 1), 0, -1):
        if (gap := abs(starts[strays] - starts[strays - 1])) >= SHORTEST_GAP:
            near = [place for place in range(strays, len(starts)) if abs(starts[place] - starts[strays]) < gap]
            needed = OUTNUMBERED * sum(map(events_in, range(strays)))
            if any(total >= needed for total in accumulate(map(events_in, near))):
                return strays
    return 0
