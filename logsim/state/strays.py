"""A few events that stand apart in time from all the others must not set where a history starts or ends."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

from logsim.state.source import DAY, MINUTE

MAX_STRAY_SLOTS = 3
SHORTEST_GAP = 5 * MINUTE
OUTNUMBERED = 20  # times, by the events beyond the gap, in a time as long as the gap
SLOTS_NEEDED = 200
STRAY_SHARE = 0.001  # of a file's events; so few, a day or more from the rest, have a wrong clock


def stray_slots(starts: Sequence[float], events_in: Callable[[int], int]) -> int:
    """Takes the minutes or hours that have events, from one end of a history inwards. How many of them are strays."""
    for strays in range(min(MAX_STRAY_SLOTS, len(starts) - 1), 0, -1):
        if (gap := abs(starts[strays] - starts[strays - 1])) >= SHORTEST_GAP:
            near = [place for place in range(strays, len(starts)) if abs(starts[place] - starts[strays]) < gap]
            needed = OUTNUMBERED * sum(map(events_in, range(strays)))
            if any(total >= needed for total in accumulate(map(events_in, near))):
                return strays
    return 0


def without_strays(minutes: Mapping[int, int]) -> list[int]:
    """Takes files' events by the minute, and gives the minutes that count, in order."""
    stretches: list[list[int]] = []
    for start in sorted(minutes):
        if not stretches or start // DAY > stretches[-1][-1] // DAY + 1:
            stretches.append([])
        stretches[-1].append(start)
    least = STRAY_SHARE * sum(minutes.values())
    starts = [start for each in stretches if sum(map(minutes.__getitem__, each)) > least for start in each]
    starts = starts or sorted(minutes)
    for _ in range(2):  # each end
        del starts[: stray_slots(starts[:SLOTS_NEEDED], lambda place: minutes[starts[place]])]
        starts.reverse()
    return starts
