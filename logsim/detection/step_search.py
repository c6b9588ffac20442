"""What the searches for slow and for diverged steps share. A step is judged as a line's duration is: as a track."""

from collections.abc import Callable, Collection, Iterable, Sequence

from logsim.detection.change import Signal
from logsim.detection.precedents import SampleReader, without_precedents
from logsim.detection.requests import Requests, Signals
from logsim.detection.tracks import SpellChange
from logsim.detection.value_table import ValueTable
from logsim.state.sample_rows import Column, SampleRows
from logsim.state.source import TimeSpan

StepMeasure = Callable[[Requests, int], tuple[Column, Column]]  # for a step: a line of each request, and its number


class StepSearch:
    def __init__(self, before: SampleRows, after: SampleRows, past: SampleReader | None) -> None:
        """With a `past`, the samples follow one another, and the first may be empty. Otherwise they are cohorts."""
        self._numbers, self._past, self.is_timeline = Signals(), past, past is not None
        self.before, self.after = Requests(before, self._numbers), Requests(after, self._numbers)
        self.usual = self.after if self.is_timeline and not self.before.busiest_steps else self.before
        self.signals: Sequence[Signal] = self._numbers.listed()

    def table(self, steps: Collection[int], measure: StepMeasure) -> ValueTable:
        return ValueTable(_measured(self.before, steps, measure), _measured(self.after, steps, measure))

    def without_precedents(
        self, found: list[SpellChange], steps: Collection[int], measure: StepMeasure
    ) -> list[SpellChange]:
        if not (past := self._past):
            return found

        def read(span: TimeSpan, _: Iterable[str]) -> SampleRows:
            sample = past(span, (signal.template_id for signal in self.signals))  # a step needs its whole request
            return _measured(Requests(sample, self._numbers), steps, measure)

        return without_precedents(found, read)


def _measured(requests: Requests, steps: Collection[int], measure: StepMeasure) -> SampleRows:
    return requests.as_sample((step, *measure(requests, step)) for step in steps if len(requests))
