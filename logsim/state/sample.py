"""The sink for the sample: the values of the events that the kernel chooses, without their text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count

import numpy as np
from xxhash import xxh3_64_intdigest

from logsim.kernel.counting import Chooser
from logsim.kernel.mining import Template
from logsim.mining.event_values import EventValues, Value, ValueType
from logsim.mining.pipeline import Pipeline
from logsim.mining.request_ids import RequestIds
from logsim.mining.slicing import Mined, Partition
from logsim.rules.addresses import may_name_hosts
from logsim.rules.fields import Tier, roles_of
from logsim.rules.levels import WARN
from logsim.rules.lives import life_event
from logsim.state.labels import label_text, with_values_masked
from logsim.state.recurrence import Recurrence
from logsim.state.sample_rows import EVENT, SOME_OTHER_VALUE, VALUE, SampleRows
from logsim.state.sample_screen import SampleScreen
from logsim.state.sample_table import SampleTable
from logsim.state.sink import Confirmed
from logsim.state.store import Store

ROW_WEIGHT = 10  # with its values, a row takes as much memory as this many of another sink's
SEARCHED_RARITY = 3  # after a series' first few rows, one in eight is searched for addresses, which is slow
_WORD = ValueType.WORD  # an enum's member is slow to look up


@lru_cache(maxsize=4096)
def has_role(key: str) -> bool:
    """Whether the event's template, time or series already tells the field's value."""
    roles = roles_of(key, Tier.LISTED)
    return any(role in ("message", "time", "level", "service", "method", "route") for role in roles)


class _Rows:
    def __init__(self) -> None:
        self.events: list[tuple[object, ...]] = []
        self.values: list[tuple[int, int, int, float, int]] = []
        self.words: defaultdict[str, int] = defaultdict(count(1).__next__, {"": SOME_OTHER_VALUE})

    def sample(self) -> SampleRows:
        return SampleRows(list(self.words), np.array(self.events, EVENT), np.array(self.values, VALUE))


class SampleSink:
    name = "sample"

    def __init__(
        self, pipeline: Pipeline, store: Store, on_confirmed: Callable[[SampleRows, float], None] | None = None
    ) -> None:
        """`on_confirmed` gets the rows that now count, and the time, in their transaction."""
        self._on_confirmed = on_confirmed
        self._pipeline, self._table = pipeline, SampleTable(store.connection, store.settings, self._cleaned)
        self._chooser = Chooser(RequestIds(pipeline.input_settings.request_field).marker_in, store.settings is None)
        self._gathered: dict[Partition, _Rows] = defaultdict(_Rows)
        self._recurrence = Recurrence()
        self.follow_rules()

    @property
    def size(self) -> int:
        return ROW_WEIGHT * sum(len(rows.events) for rows in self._gathered.values())

    def follow_rules(self) -> None:
        labels = self._pipeline.decoder.labels
        self._values = EventValues(self._pipeline.miner.rules, has_role)
        self._screen = SampleScreen(self._pipeline.miner.rules, self._values.may_keep)
        self._masked = lru_cache(1 << 14)(self._pipeline.miner.rules.leaks.masked)
        self._source = lru_cache(1 << 12)(labels.source)

    def follow_backlog(self, records: int) -> None:
        self._chooser.backlog = records

    def forget_secrets(self) -> None:
        """Call it inside a transaction."""
        self._gathered = defaultdict(_Rows)
        self._table.distrust()

    def add(self, mined: Mined) -> None:
        (topic, partition), offsets = mined.records.partition, mined.records.offsets or None
        seed, finder = xxh3_64_intdigest(topic.encode(), partition), self._pipeline.miner.rules.values
        if not (chosen := self._chooser.choose(mined.templates, mined.batch, offsets, seed, finder, mined.read_at)):
            return
        rows, labels = self._gathered[topic, partition], self._pipeline.decoder.labels
        words, series = rows.words, {}
        for place, label, offset, source, time, request, rarity, needed, is_first, slots in chosen:
            template = mined.templates[place]
            if label not in series:
                names = (*labels.names(label), label_text(labels.values(label).items()), topic)
                series[label] = [words[name] for name in names]
            values = self._values.of(self._text_of(template, texts := mined.batch.texts(place)), slots, texts)
            is_searched = is_first or rarity >= needed + SEARCHED_RARITY or life_event(template.text) == "listen"
            if is_searched and (labels.level(label) > WARN or may_name_hosts(template.text)):
                values += self._values.addresses(texts)
            origin, occasion = self._source(source), request or offset
            values = [self._if_steady(each, (template.id, label), occasion) for each in values if each[0] not in origin]
            # A pod's name recurs in any series, and however many other pods there are.
            values += [self._if_steady((key, _WORD, word), word, occasion) for key, word in origin.items()]
            event = len(rows.events)
            rows.events.append((time, request, offset, partition, words[template.id], *series[label], rarity, needed))
            rows.values += [
                (event, words[name], kind, given, SOME_OTHER_VALUE)
                if kind < _WORD
                else (event, words[name], kind, 0, words[given])
                for name, kind, given in self._screen.passed(template.id, values, texts)
            ]

    def take(self) -> dict[Partition, tuple[str, bytes]]:
        taken = {partition: (self._patterns, rows.sample().packed()) for partition, rows in self._gathered.items()}
        self._gathered = defaultdict(_Rows)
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

    def _text_of(self, template: Template, texts: Sequence[bytes]) -> str:
        """The slots of a pin's event are those of the pattern that it matched."""
        rules = self._pipeline.miner.rules
        if template.name and (pin := rules.pins.by_id.get(template.id)) and len(pin.patterns) > 1:
            place, _ = rules.values.spans(template, texts[0].decode(errors="replace"))
            return pin.patterns[rules.pins.order[place][1]].text if place >= 0 else template.text
        return template.text

    def _if_steady(self, value: Value, series: object, occasion: int) -> Value:
        """A word that has not recurred becomes some other value."""
        name, kind, given = value
        if kind < _WORD:
            return value
        recurs = self._recurrence.recurs((series, name), given, occasion, kind is ValueType.ADDRESS)
        return value if recurs and self._values.may_keep(name, given) else (name, kind, "")

    def _cleaned(self, sample: SampleRows) -> SampleRows:
        """A pattern can need the text around a value, which is not kept. So only the durations stay."""
        masked = self._masked
        sample = sample.reworded("service", masked).reworded("labels", lambda text: with_values_masked(text, masked))
        is_safe = np.array([masked(word) == word for word in sample.words])[sample.values["name"]]
        return sample.where(np.ones(len(sample), bool), is_safe & (sample.values["type"] <= ValueType.DURATION))
