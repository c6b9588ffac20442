"""The durations of sampled events, summed for `logsim_template_duration_seconds`."""

from collections.abc import Iterator

import numpy as np

from logsim.mining.event_values import ValueType
from logsim.state.sample_rows import SERIES_COLUMNS, SampleRows
from logsim.state.totals import CountsKey


def timings_of(sample: SampleRows) -> Iterator[tuple[CountsKey, int, float]]:
    """Each series' timed events and their seconds. Of an event's durations the longest counts: it holds the others."""
    values = sample.values[sample.values["type"] == ValueType.SECONDS]
    longest = np.full(len(sample), -1.0)
    np.maximum.at(longest, values["event"], values["number"])
    is_timed = longest >= 0
    keys, groups, counts = np.unique(
        sample.events[list(SERIES_COLUMNS)][is_timed], return_inverse=True, return_counts=True
    )
    sums = np.bincount(groups, longest[is_timed])
    for key, count, seconds in zip(keys.tolist(), counts.tolist(), sums.tolist(), strict=True):
        yield CountsKey._make(sample.words[place] for place in key), count, seconds
