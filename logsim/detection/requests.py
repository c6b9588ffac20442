"""Puts the sample's requests together, and finds their steps. A step is two successive lines of one request."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logsim.detection.change import Signal
from logsim.detection.tracks import MIN_USUAL
from logsim.kernel.counting import LINES_OF_A_REQUEST
from logsim.mining.event_values import ValueType
from logsim.state.labels import NO_LABELS
from logsim.state.sample_rows import VALUE, Column, SampleRows
from logsim.state.source import MINUTE

END = 0  # the number that stands for a signal where a request has no next line
LONGEST_WAIT = 5 * MINUTE  # for a request's next line
LONGEST_LAG = 2 * MINUTE  # of one partition behind the others; after that it is silent
MAX_JUDGED = 400  # steps
USUAL = 0.8  # the share of the requests at a line that take its usual step
UNUSUAL_PAUSE = 10  # times the usual one
_TARGET_BITS, _OFFSET_BITS = 32, 48


class Signals:
    """Numbers the signals of two samples alike."""

    def __init__(self) -> None:
        self._numbers = {Signal("", "", ""): END}

    def of(self, sample: SampleRows) -> Column:
        series = sample.series()
        examples = np.zeros(series.max(initial=-1) + 1, int)
        examples[series] = np.arange(len(series))
        places = sample.events[examples][["template", "service", "level"]].tolist()
        signals = (Signal(*(sample.words[place] for place in each)) for each in places)
        return np.array([self._numbers.setdefault(signal, len(self._numbers)) for signal in signals], int)[series]

    def listed(self) -> list[Signal]:
        return list(self._numbers)


def step_between(source: int, target: int) -> int:
    return source << _TARGET_BITS | target


def ends_of(step: int) -> tuple[int, int]:
    """The signals that a step leads from and to."""
    return divmod(step, 1 << _TARGET_BITS)


def name_of(step: int) -> str:
    return f"step {step}"


def step_of(name: str) -> int:
    return int(name.removeprefix("step "))


@dataclass(frozen=True)
class Groups:
    """Lines, by a key of each. Within a key they are in the order of their requests."""

    keys: Column  # sorted
    lines: Column

    @classmethod
    def of(cls, keys: Column, lines: Column) -> "Groups":
        order = np.argsort(keys[lines], kind="stable")
        return cls(keys[lines][order], lines[order])

    def __getitem__(self, key: int) -> Column:
        return self.lines[np.searchsorted(self.keys, key) : np.searchsorted(self.keys, key, "right")]


def starts_of(values: Column) -> Column:
    """Whether each differs from the one before it."""
    return np.concatenate([np.ones(min(len(values), 1), bool), values[1:] != values[:-1]])


class Requests:
    """The lines of a sample's whole requests, in columns: one request after another, each in the order of time."""

    def __init__(self, sample: SampleRows, signals: Signals) -> None:
        self._words, self._events = sample.words, (events := sample.events)
        signal = signals.of(sample)
        time = ordering_time(events["time"], is_coarse := are_coarse(signal, events["time"]))
        lines = np.flatnonzero(events["request"])
        # Lines of the same time stay in the order in which they were written, if one partition has them.
        keys = events["partition"].astype(int) << _OFFSET_BITS | events["offset"], time, events["request"]
        lines = lines[np.lexsort([key[lines] for key in keys])]
        is_copy = ~(starts_of(events["request"][lines]) | starts_of(time[lines]) | starts_of(signal[lines]))
        is_copy &= _has_fine_stamp(events["time"][lines])
        lines = lines[~is_copy]
        self._places = lines = lines[_are_whole(events, lines)]
        self.service = events["service"][lines]
        self.request = np.cumsum(starts_of(events["request"][lines])) - 1
        self.signal, self.time, self.is_coarse = signal[lines], time[lines], is_coarse[lines]
        self.is_last = np.roll(starts_of(self.request), -1)
        self.target = np.where(self.is_last, END, np.roll(self.signal, -1))
        self.gap = np.where(self.is_last, 0, np.roll(self.time, -1) - self.time)

    def __len__(self) -> int:
        return len(self.request)

    @cached_property
    def by_signal(self) -> Groups:
        return Groups.of(self.signal, np.arange(len(self)))

    @cached_property
    def by_step(self) -> Groups:
        """The line that each step starts from."""
        return Groups.of(self.signal << _TARGET_BITS | self.target, np.arange(len(self)))

    @cached_property
    def busiest_steps(self) -> list[int]:
        keys, requests = self.by_step.keys, self.request[self.by_step.lines]
        steps, sizes = np.unique(keys[starts_of(keys) | starts_of(requests)], return_counts=True)
        return [int(steps[place]) for place in np.argsort(-sizes)[:MAX_JUDGED] if sizes[place] >= MIN_USUAL]

    @cached_property
    def next_in_service(self) -> Column:
        """For each line, the next one of its request in its own service, or -1. One clock stamps them both."""
        keys = self.request << _TARGET_BITS | self.service
        order, found = np.argsort(keys, kind="stable"), np.full(len(self), -1)
        goes_on = ~starts_of(keys[order])[1:]
        found[order[:-1][goes_on]] = order[1:][goes_on]
        return found

    def as_sample(self, measured: Iterable[tuple[int, Column, Column]]) -> SampleRows:
        """Takes steps, each with lines and their numbers. Gives those lines, with a value that is named by the step."""
        if not (parts := list(measured)):
            return SampleRows()
        steps, lines, numbers = zip(*parts, strict=True)
        values = np.zeros(sum(map(len, lines)), VALUE)
        values["event"], values["type"] = np.arange(len(values)), ValueType.SECONDS
        values["name"] = len(self._words) + np.repeat(np.arange(len(steps)), list(map(len, lines)))
        values["number"] = np.concatenate(numbers)
        events = self._events.take(self._places[np.concatenate(lines)])
        events["labels"] = len(self._words) + len(steps)
        return SampleRows([*self._words, *map(name_of, steps), NO_LABELS], events, values)

    def returns(self, lines: Column) -> bool:
        """Whether the steps from these lines go back to a caller: a service that the request was in earlier."""
        votes = []
        for line in lines[~self.is_last[lines]][:MIN_USUAL].tolist():
            services = self.service[np.searchsorted(self.request, self.request[line]) : line + 2].tolist()
            votes.append(services.index(services[-1]) < services.index(services[-2]))
        return 2 * sum(votes) > len(votes)

    def between(self, lines: Column, span: tuple[float, float]) -> Column:
        times = self._events["time"][self._places[lines]]
        return lines[(times >= span[0]) & (times <= span[1])]

    def firsts(self, lines: Column) -> Column:
        """Each request's first among these, which must be in order."""
        return lines[starts_of(self.request[lines])]

    def counts(self, counted: Column, lines: Column) -> Column:
        """How many of the `counted` lines are in the request of each of these."""
        own, asked = self.request[counted], self.request[lines]
        return np.asarray(np.searchsorted(own, asked, "right") - np.searchsorted(own, asked))

    def mean_count(self, signal: int, lines: Column) -> float:
        return float(self.counts(self.by_signal[signal], lines).mean())

    @cached_property
    def time_left(self) -> Column:
        """For each line, how long the sample goes on after it: until its end, a hole in it, or a partition's lag."""
        seconds = np.unique(np.floor(self._events["time"]))
        pauses = np.diff(seconds, append=np.inf)
        usual = np.quantile(pauses[:-1], 0.9) if len(pauses) > 1 else 0
        ends = seconds[pauses >= max(MINUTE, UNUSUAL_PAUSE * usual)] + 1
        run_ends: Column = ends[np.searchsorted(ends, self.time).clip(max=len(ends) - 1)]
        return np.asarray(np.minimum(run_ends, _read_until(self._events)) - self.time)


def ordering_time(time: Any, is_coarse: Any) -> Any:
    """A stamp in whole seconds goes to the end of its second. It is most often an access log's, written last."""
    return time + is_coarse * (1 - 1e-6)


def are_coarse(signal: Column, times: Column) -> Column:
    """Whether each line is of a signal that is stamped in whole seconds."""
    is_whole = times % 1 == 0
    return np.asarray(is_whole & (2 * np.bincount(signal, is_whole) > np.bincount(signal))[signal])


def _has_fine_stamp(times: Column) -> Column:
    """A shipper can send a line twice. But only a stamp finer than milliseconds tells that from a quick loop."""
    return np.asarray(np.abs(times * 1000 - np.round(times * 1000)) > 0.002)


def _are_whole(events: Column, lines: Column) -> Column:
    """For lines in the order of their requests. One that is rare enough for its own minute may not be for the next."""
    minutes, minute = np.unique(events["time"] // MINUTE * MINUTE, return_inverse=True)
    needed = np.zeros(len(minutes), int)
    np.maximum.at(needed, minute, events["needed"].astype(int))
    firsts, stops = np.searchsorted(minutes, [minutes - MINUTE, minutes + LONGEST_WAIT + MINUTE]).tolist()
    around = np.array([needed[first:stop].max() for first, stop in zip(firsts, stops, strict=True)], int)
    request = np.cumsum(starts_of(events["request"][lines])) - 1
    is_short_of_it = events["rarity"][lines] < around[minute[lines]]
    is_whole = (np.bincount(request, is_short_of_it) == 0) & (np.bincount(request) < LINES_OF_A_REQUEST)
    return np.asarray(is_whole[request])


def _read_until(events: Column) -> float:
    """The time up to which every busy partition has been read."""
    _, partition = np.unique(events["topic"].astype(int) << 32 | events["partition"], return_inverse=True)
    sizes, times = np.bincount(partition), events["time"]
    firsts, lasts = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
    np.minimum.at(firsts, partition, times)
    np.maximum.at(lasts, partition, times)
    lags = times.max() - lasts
    is_behind = (lags > UNUSUAL_PAUSE * (lasts - firsts) / sizes) & (lags <= LONGEST_LAG) & (sizes >= UNUSUAL_PAUSE)
    return float(lasts[is_behind].min(initial=np.inf))
