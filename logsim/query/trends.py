"""What a chart of each change shows: its events in each bin, and the duration or the share that moved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from logsim.detection.change import SIGNAL, Change, Signal
from logsim.detection.comparison import by_signal
from logsim.detection.requests import END, Requests, Signals, step_between
from logsim.detection.value_table import ABSENT, ValueTable, numbers_of
from logsim.state.sample_rows import Column, SampleRows, sample_of
from logsim.state.source import LabelPairs, Selection, Series, Tables

SAMPLE_BYTES = 8 << 20
TAIL = 0.95

Curve = list[float | None]  # None for a bin of which the sample has nothing


@dataclass(frozen=True)
class Trend:
    activity: list[int]  # for a silence, the whole service's
    measure: Literal["median", "tail", "share"] | None = None  # for a change that counts do not show
    values: Curve | None = None


def curve(edges: Sequence[int], times: Column, numbers: Column, summary: Callable[[Column], object]) -> Curve:
    """A summary of the numbers in each bin."""
    order = np.argsort(times, kind="stable")
    parts = np.split(numbers[order], np.searchsorted(times[order], edges))[1:-1]
    return [float(f"{summary(part):.4g}") if len(part) else None for part in parts]


def quantile(share: float) -> Callable[[Column], object]:
    return partial(np.quantile, q=share, method="inverted_cdf")


def trends_of(tables: Tables, changes: Sequence[Change], labels: LabelPairs, edges: Sequence[int]) -> list[Trend]:
    everything = Selection(labels=labels)
    counts = by_signal(tables.counts(edges, everything.among(change.id for change in changes), SIGNAL, "latest"))
    silent = tuple({change.service for change in changes if change.is_service_fall})
    of_services = (
        tables.counts(edges, Selection(services=silent, labels=labels), ["service"], "latest") if silent else {}
    )
    measurer = _Measurer(partial(sample_of, tables, (edges[0], edges[-1])), everything, changes)

    def trend(change: Change) -> Trend:
        own = of_services.get(Series(service=change.service)) if change.is_service_fall else counts.get(change.signal)
        activity = own or [0] * (len(edges) - 1)
        if not (change.statistic or change.change in ("shifted", "diverged")):
            return Trend(activity)
        measured = measurer.of_field(change, change.field) if change.field else measurer.of_step(change)
        summary = quantile(TAIL if change.statistic == "tail" else 0.5) if change.statistic else np.mean
        return Trend(activity, change.statistic or "share", curve(edges, *measured, summary))

    return list(map(trend, changes))


class _Measurer:
    """Gives the times of a change's sampled events, and for each a duration, or whether it counts towards a share."""

    def __init__(self, read: Callable[..., SampleRows], everything: Selection, changes: Sequence[Change]) -> None:
        self._read, self._everything, self._changes = read, everything, changes

    @cached_property
    def _table(self) -> ValueTable:
        own = self._everything.among(change.id for change in self._changes if change.field)
        return ValueTable(SampleRows(), self._read(own, SAMPLE_BYTES))

    @cached_property
    def _requests(self) -> tuple[Requests, dict[Signal | None, int]]:
        requests = Requests(self._read(self._everything, SAMPLE_BYTES), signals := Signals())
        return requests, {None: END, **{signal: number for number, signal in enumerate(signals.listed())}}

    def of_field(self, change: Change, field: str) -> tuple[Column, Column]:
        table = self._table
        events = table.events_of(change.service)
        events = events[table.are_of(change.signal, events)]
        codes = table.codes(table.places.get(field, ABSENT), events)
        times, codes = table.time[events][codes != ABSENT], codes[codes != ABSENT]
        if change.shares:
            wanted = [code for code in np.unique(codes).tolist() if table.shown(code) == (change.shares[0].value or "")]
            return times, np.isin(codes, wanted)
        numbers = numbers_of(codes)
        return times[~np.isnan(numbers)], numbers[~np.isnan(numbers)]

    def of_step(self, change: Change) -> tuple[Column, Column]:
        requests, numbers = self._requests
        source, target = (numbers.get(signal, len(numbers)) for signal in (change.signal, change.step_to))
        taken = requests.by_step[step_between(source, target)]
        if change.statistic:
            return requests.time[taken], requests.gap[taken]
        reached = requests.firsts(requests.by_signal[source])
        return requests.time[reached], requests.counts(taken, reached) > 0
