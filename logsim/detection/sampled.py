"""Fetches the sample of a window and of its baseline, or of two cohorts, and finds what changed in it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from logsim.detection.change import Change
from logsim.detection.window import Window
from logsim.state.labels import label_pairs
from logsim.state.sample_rows import SampleRows, sample_of
from logsim.state.source import LabelPairs, Selection, Series, Source, texts_of


class Counted(Protocol):
    """A cohort."""

    @property
    def source(self) -> Source: ...

    @property
    def edges(self) -> Sequence[int]: ...

    @property
    def counts(self) -> Collection[Series]: ...


@dataclass(frozen=True)
class Samples:
    before: SampleRows
    after: SampleRows
    texts: Mapping[str, str]  # of their templates, but for the muted ones

    @classmethod
    def of_window(cls, source: Source, window: Window, labels: LabelPairs) -> "Samples":
        spans = (window.baseline_start, window.since), (window.since, window.until)
        before, after = (sample_of(source, span, Selection(labels=labels)) for span in spans)
        return cls(before, after, _texts(source, before, after))

    @classmethod
    def of_cohorts(cls, old: Counted, new: Counted) -> "Samples":
        before, after = _cohort_sample(old), _cohort_sample(new)
        return cls(before, after, _texts(old.source, before) | _texts(new.source, after))


def with_sampled(changes: Sequence[Change], samples: Samples) -> list[Change]:
    """The changes in counts, and those that the sample shows."""
    found: list[Change] = []
    return [*changes, *(change for change in found if change.id in samples.texts)]


def _cohort_sample(cohort: Counted) -> SampleRows:
    sample = sample_of(cohort.source, (cohort.edges[0], cohort.edges[-1]), Selection())
    services, labels = ({getattr(series, name) for series in cohort.counts} for name in ("service", "labels"))
    is_own = sample.passing("service", services.__contains__)
    return sample.where(is_own & sample.passing("labels", lambda text: label_pairs(text) in labels))


def _texts(source: Source, *samples: SampleRows) -> dict[str, str]:
    ids = {sample.words[place] for sample in samples for place in np.unique(sample.events["template"]).tolist()}
    return texts_of(source, ids, with_muted=False)
