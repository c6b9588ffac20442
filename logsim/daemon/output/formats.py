"""What goes into the output topic for a mined batch: its records, or the JSON of its events."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from logsim.config.output import OutputSettings
from logsim.daemon.output.sampler import Sampler
from logsim.detection.severity import WARNING, severity
from logsim.display import safe_json
from logsim.kernel.counting import EventLines
from logsim.kernel.kafka import Composer, Origin, Receipt, SendQueue
from logsim.kernel.mining import Template
from logsim.mining.event_fields import shared_fields
from logsim.mining.pipeline import Pipeline
from logsim.mining.slicing import Mined
from logsim.rules.levels import LEVELS

EVENTS_PER_STEP = 128  # one record can hold a million
KEYS_KEPT = 256


class Formatter:
    def __init__(
        self,
        settings: OutputSettings,
        pipeline: Pipeline,
        queue: SendQueue,
        sampler: Sampler,
        spreads_topics: bool,
        warn: Callable[[str, str], None],
    ) -> None:
        """With `spreads_topics`, the partitions 0 of different topics go to different partitions."""
        self._settings, self._pipeline, self._spreads_topics, self._warn = settings, pipeline, spreads_topics, warn
        self._queue, self._sampler = queue, sampler
        self._built_for: object = None

    def steps(self, mined: Mined, receipt: Receipt, clock: Callable[[], float]) -> Iterator[bool]:
        """Adds the batch's outgoing records to the queue, and yields True between steps of bounded size."""
        topic, number = mined.records.partition
        origin = Origin(mined.records.partition, number + (zlib.crc32(topic.encode()) >> 1) * self._spreads_topics)
        if self._settings.format == "record":
            self._follow_pipeline()
            self._composer.add_records(mined, origin, receipt, clock())
            mined.records.messages = []  # freed now, while they are in the processor's cache
            if unreadable := self._composer.unreadable_headers:
                self._composer.unreadable_headers = 0
                mined.counters["altered", "header_lost"] = unreadable
                self._warn("a record goes on without one of its headers", f"its name is not UTF-8, in {topic}")
            return
        for first in range(0, len(mined.batch), EVENTS_PER_STEP):
            if first:
                yield True
            self._follow_pipeline()
            lines = self._json(mined, first, min(first + EVENTS_PER_STEP, len(mined.batch)))
            self._composer.add_events(mined, first, lines, self._masked_key, origin, receipt, clock())

    def _follow_pipeline(self) -> None:
        """Rebuilds the caches after a reload, or once the labels have been renumbered."""
        self._rules, self._labels = self._pipeline.miner.rules, self._pipeline.decoder.labels
        if self._built_for != (current := (self._rules, self._labels, self._labels.generation)):
            self._built_for = current
            self._composer = Composer(self._queue, self._describe, self._sampler)
            self._lines = EventLines(self._rules, partial(shared_fields, {}, self._labels), safe_json)
            self._masked_key = lru_cache(KEYS_KEPT)(self._without_secrets)

    def _json(self, mined: Mined, start: int, stop: int) -> list[bytes | None]:
        """None for an event that trips a bug: to stop would only mean reading it again after the restart."""
        try:
            templates = [template.current for template in mined.templates[start:stop]]
            return [*self._lines.of(mined.batch.part(start, stop), templates, mined.records.offsets).splitlines()]
        except Exception as error:
            if stop - start > 1:
                return self._json(mined, start, middle := (start + stop) // 2) + self._json(mined, middle, stop)
            mined.counters = Counter(mined.counters) + Counter({("output_records", "failed"): 1})
            offset = mined.records.offsets[mined.batch.part(start, stop).origins()[0]]
            cause = f"left an event out of the output because of a bug in logsim ({type(error).__name__})"
            self._warn(cause, "topic, partition and offset {} {} {}".format(*mined.records.partition, offset))
            return [None]

    def _describe(self, template: Template, label: int) -> tuple[tuple[tuple[str, bytes], ...], float, bool]:
        service, level = self._labels.names(label)
        headers = {"logsim.template_id": template.id, "logsim.level": level, "logsim.service": service}
        weight = severity(level, template.text)  # with no level, words of failure make a line as grave as a warning
        is_thinned = self._settings.keep_per_minute is not None and weight < WARNING
        # Of a record's events, the highest level wins, so that whoever routes by it misses no error.
        rank = LEVELS.index(level) + weight / 100
        return tuple((name, value.encode()) for name, value in headers.items()), rank, is_thinned

    def _without_secrets(self, key: bytes) -> bytes:
        text = key.decode(errors="replace")
        return key if (masked := self._rules.redactor.redact(text)) == text else masked.encode()
