"""A source of counts that is filled from files and kept in memory."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from math import inf, isnan

from logsim.history.origins import Origins
from logsim.history.source import DAY, MINUTE, Counts, Coverage, Details, Seen, Selection, Series
from logsim.history.strays import SLOTS_NEEDED, stray_slots

NO_TIME = 0  # where events without a time are counted
STRAY_SHARE = 0.001  # of the events; a group this small, a day or more from the rest, has a wrong clock


class SeriesEvents:
    """One series' events, as they were added: by the minute and by where they came from."""

    def __init__(self) -> None:
        self.first, self.last = inf, -inf
        self.times, self.events = array("d"), array("q")  # a time is that of the first of its events
        self.sources: list[Mapping[str, str]] = []

    def add(self, events: int, first: float, last: float, source: Mapping[str, str]) -> None:
        """All in one minute. The times are NaN if the events have none."""
        if isnan(first) or first < MINUTE:
            first = last = NO_TIME
        self.first, self.last = min(self.first, first), max(self.last, last)
        self.times.append(first)
        self.events.append(events)
        self.sources.append(source)

    @property
    def count(self) -> int:
        return sum(self.events)

    def absorb(self, other: "SeriesEvents") -> None:
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.times += other.times
        self.events += other.events
        self.sources += other.sources

    @cached_property
    def _running(self) -> tuple["array[float]", "array[int]"]:
        order = sorted(range(len(self.times)), key=self.times.__getitem__)
        totals = accumulate(map(self.events.__getitem__, order), initial=0)
        return array("d", map(self.times.__getitem__, order)), array("q", totals)

    def between(self, edges: Sequence[int]) -> list[int]:
        times, totals = self._running
        return [later - earlier for earlier, later in pairwise([totals[bisect_left(times, edge)] for edge in edges])]

    @cached_property
    def origins(self) -> Origins:
        if not any(self.sources):
            return Origins()
        origins = Origins()
        for place in sorted(range(len(self.times)), key=self.times.__getitem__):
            origins.add(self.times[place], self.sources[place], self.events[place])
        return origins


class MemoryHistory:
    """`templates` gives each id's text and name. The series must not change afterwards."""

    def __init__(
        self,
        series: Mapping[Series, SeriesEvents],
        templates: Mapping[str, tuple[str, str | None]],
        muted: Collection[str] = (),
    ) -> None:
        self._series, self._templates, self._muted = series, templates, muted

    def coverage(self) -> Coverage | None:
        return self._coverage

    @cached_property
    def _coverage(self) -> Coverage | None:
        days, minutes = Counter[float](), Counter[float]()
        for one in self._series.values():
            for time, events in zip(one.times, one.events, strict=True):
                minutes[time // MINUTE * MINUTE] += events if time != NO_TIME else 0
        for start, events in minutes.items():
            days[start // DAY] += events
        if not (kept := _without_strays(+days)):
            return None
        starts = sorted(start for start in +minutes if kept[0] <= start // DAY <= kept[-1])
        for _ in range(2):  # each end
            del starts[: stray_slots(starts[:SLOTS_NEEDED], lambda place: minutes[starts[place]])]
            starts.reverse()
        low, high = starts[0], starts[-1] + MINUTE
        times = [t for one in self._series.values() for t in (*one.times, one.last) if low <= t < high]
        return Coverage(min(times), max(times), min(times))

    def counts(self, edges: Sequence[int], selection: Selection) -> list[Counts]:
        """A stray that is under a day too late counts in the last minute, since it may be a crash's last words."""
        if coverage := self._coverage:
            edges = [max(edge, int(coverage.end) + DAY) if edge > coverage.end else edge for edge in edges]
        rows = (Counts(series, one.between(edges)) for series, one in self._series.items() if selection.holds(series))
        return [row for row in rows if any(row.events)]

    def details(self, template_ids: Collection[str]) -> list[Details]:
        seen, wanted = defaultdict(list), set(template_ids)
        for series, one in self._series.items():
            if series.template_id in wanted:
                seen[series.template_id].append(Seen(series, one.first, one.last, one.origins))
        return [Details(key, *self._templates[key], series, key in self._muted) for key, series in seen.items()]


def _without_strays(days: Counter[float]) -> list[float]:
    """The days from the first to the last that count. One line dated 1970 or 2099 must not set the default window."""
    stretches: list[list[float]] = []
    for day in sorted(days):
        if not stretches or day > stretches[-1][-1] + 1:
            stretches.append([])
        stretches[-1].append(day)
    return [
        day for run in stretches if sum(days[day] for day in run) > STRAY_SHARE * days.total() for day in run
    ] or sorted(days)
