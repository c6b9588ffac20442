"""The sink for the sample: the values of the events that the kernel chooses, without their text."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from xxhash import xxh3_64_intdigest

from logsim.kernel.counting import Chooser, Name, Recurrence, Rows, RowWriter
from logsim.mining.event_values import EventValues, ValueType
from logsim.mining.pipeline import Pipeline
from logsim.mining.request_ids import RequestIds
from logsim.mining.slicing import Mined, Partition
from logsim.rules.levels import WARN
from logsim.state.labels import label_text, with_values_masked
from logsim.state.sample_rows import EVENT, VALUE, SampleRows
from logsim.state.sample_table import SampleTable
from logsim.state.sink import Confirmed
from logsim.state.store import Store

ROW_WEIGHT = 10  # with its values, a row takes as much memory as this many of another sink's


def _packed(rows: Rows) -> bytes:
    return SampleRows(list(rows.words), np.frombuffer(rows.events, EVENT), np.frombuffer(rows.values, VALUE)).packed()


class SampleSink:
    name = "sample"

    def __init__(
        self, pipeline: Pipeline, store: Store, on_confirmed: Callable[[SampleRows, float], None] | None = None
    ) -> None:
        """`on_confirmed` gets the rows that now count, and the time, in their transaction."""
        self._on_confirmed = on_confirmed
        self._pipeline, self._table = pipeline, SampleTable(store.connection, store.settings, self._cleaned)
        self._chooser = Chooser(RequestIds(pipeline.input_settings.request_field).marker_in, store.settings is None)
        self._gathered: dict[Partition, Rows] = {}
        self._recurrence = Recurrence()
        self.follow_rules()

    @property
    def size(self) -> int:
        return ROW_WEIGHT * sum(map(len, self._gathered.values()))

    def follow_rules(self) -> None:
        rules = self._pipeline.miner.rules
        origin_of = lru_cache(1 << 12)(self._origin_of)
        self._writer = RowWriter(EventValues(rules).reader, self._recurrence, self._series_of, origin_of)
        self._masked = lru_cache(1 << 14)(rules.leaks.masked)

    def follow_backlog(self, records: int) -> None:
        self._chooser.backlog = records

    def forget_secrets(self) -> None:
        """Call it inside a transaction."""
        self._gathered = {}
        self._table.distrust()

    def add(self, mined: Mined) -> None:
        (topic, partition), offsets = mined.records.partition, mined.records.offsets or None
        rows = self._gathered.get((topic, partition)) or Rows(topic, partition)
        seed = xxh3_64_intdigest(topic.encode(), partition)
        self._chooser.choose(mined.templates, mined.batch, offsets, seed, mined.read_at, self._writer, rows)
        if rows:
            self._gathered[topic, partition] = rows

    def take(self) -> dict[Partition, tuple[str, bytes]]:
        taken = {partition: (self._patterns, _packed(rows)) for partition, rows in self._gathered.items()}
        self._gathered = {}
        self._chooser.checkpoints += 1
        return taken

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        parts = [(patterns, SampleRows.unpacked(packed)) for _, _, (patterns, packed) in confirmed]
        rows = SampleRows.joined(
            [part if patterns == self._patterns else self._cleaned(part) for patterns, part in parts]
        )
        self._table.add([rows], now)
        if self._on_confirmed:
            self._on_confirmed(rows, now)

    @property
    def _patterns(self) -> str:
        """Tells the rows that were pending while the user's secrets changed."""
        return str(xxh3_64_intdigest(repr(self._pipeline.miner.rules.leaks.patterns).encode()))

    def _series_of(self, label: int) -> tuple[str, str, str, bool]:
        labels = self._pipeline.decoder.labels
        return *labels.names(label), label_text(labels.values(label).items()), labels.level(label) > WARN

    def _origin_of(self, source: bytes) -> dict[str, tuple[Name, str]]:
        return {key: (Name(key), word) for key, word in self._pipeline.decoder.labels.source(source).items()}

    def _cleaned(self, sample: SampleRows) -> SampleRows:
        """A pattern can need the text around a value, which is not kept. So only the durations stay."""
        masked = self._masked
        sample = sample.reworded("service", masked).reworded("labels", lambda text: with_values_masked(text, masked))
        is_safe = np.array([masked(word) == word for word in sample.words])[sample.values["name"]]
        return sample.where(np.ones(len(sample), bool), is_safe & (sample.values["type"] <= ValueType.DURATION))
