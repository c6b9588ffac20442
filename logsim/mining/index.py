"""The rolling index of templates: which there are, which supersede which, and which leave first."""

import math
from bisect import bisect_left
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter

from logsim.kernel.mining import FingerprintIndex, Shape, Template, best_cover, covers, template_id
from logsim.mining.secrets import TEXT
from logsim.mining.slot_names import has_slot_for_someone
from logsim.rules import words
from logsim.rules.secrets import WORDS

MAX_WHOLE = 1000  # templates that a message which was cut short is compared with
MAX_HITS_IN_QUEUE = (1, 10, math.inf)  # junk is seen once, or a few times where it is retried or logged twice


def is_wide(shape: Shape) -> bool:
    """Whether a shape covers any but itself."""
    return bool(shape.all_traits & words.WILDCARD) or "<HOST>" in shape.text or "<HEX>" in shape.text


def _shows_someone(narrow: Template, wide: Template) -> bool:
    """Whether a superseded text has a person's words, or a name where its successor has a slot."""
    if wide.text.endswith(TEXT) and not narrow.text.endswith(TEXT):
        return True
    if wide.name or not wide.shape.all_traits & words.WILDCARD:  # a pin that is removed gives its templates back
        return False
    own = set(narrow.shape.texts()) - set(wide.shape.texts())
    if not (has_slot_for_someone(wide.text) or any(word.lower() in WORDS["given_names"] for word in own)):
        return False
    # Other phrases, such as `invalid user amy`, are the evidence for a template of their own.
    return bool(own) and (all(map(str.istitle, own)) or covers(wide.shape, narrow.shape))


class _Queues:
    """One service's templates, in the order in which they would be evicted."""

    def __init__(self) -> None:
        # Oldest first. A value is the template's hits when it joined the queue.
        self._queues: list[OrderedDict[Template, int]] = [OrderedDict() for _ in MAX_HITS_IN_QUEUE]
        self.size = 0

    def add(self, template: Template) -> None:
        self._queues[0][template] = 1
        self.size += 1

    def remove(self, template: Template) -> None:
        for queue in self._queues:
            queue.pop(template, None)
        self.size -= 1

    def least_needed(self) -> Template:
        """From the least frequent kind there is, the oldest that has not been seen since it last came up here."""
        while True:
            template, hits = next(filter(None, self._queues)).popitem(last=False)
            if template.hits <= hits:
                return template
            self._queues[bisect_left(MAX_HITS_IN_QUEUE, template.hits)][template] = template.hits


class TemplateIndex:
    """Holds up to `capacity` live templates, and as many superseded ones so that their ids still resolve."""

    def __init__(self, capacity: int, on_change: Callable[[Template], None]) -> None:
        self.capacity = capacity
        self.evictions: Counter[str] = Counter()
        self.by_id: dict[str, Template] = {}
        self.live: FingerprintIndex[Template] = FingerprintIndex()
        self._wide: FingerprintIndex[Template] = FingerprintIndex()
        self._cut: FingerprintIndex[Template] = FingerprintIndex()
        self._on_change = on_change
        self._predecessors: dict[Template, dict[Template, None]] = {}
        self._queues: dict[str | None, _Queues] = {}  # by the service that first logged a template, if that is known
        self._superseded: OrderedDict[Template, None] = OrderedDict()

    def __iter__(self) -> Iterator[Template]:
        return iter(self.live)

    def predecessors(self, template: Template, most: int | None = None) -> list[Template]:
        return list(islice(self._predecessors.get(template, ()), most))

    def wide_within(self, shape: Shape) -> list[Template]:
        """The wide templates that have no words but the shape's."""
        return self._wide.held_by(shape.signature)

    def best_covering(self, shape: Shape, phrases: bool = True) -> Template | None:
        """The live template that is the shape, or else covers it best.

        It goes by words, not by fingerprints, which can miss: a known message must never be called new.
        """
        if (same := self.by_id.get(template_id(shape.text))) and not same.successor:
            return same
        wide = self._wide.held_by(shape.signature)
        known = wide + self.live.holding(shape.signature)[-MAX_WHOLE:] if shape.is_cut else wide
        if best := best_cover(known, shape):
            return best
        return best_cover(wide, shape, True) if phrases and not shape.all_traits & words.WILDCARD else None

    def covered_by(self, shape: Shape) -> list[Template]:
        related = self.live.holding(shape.signature) if is_wide(shape) else []
        if shape.all_traits & words.FOLDED and len(self._cut):
            related += self._cut.held_by(shape.signature)
        return [known for known in related if covers(shape, known.shape, not known.shape.all_traits & words.WILDCARD)]

    def add(self, template: Template) -> None:
        """When the index is full, the service with most templates gives one up, so a flood evicts only its own."""
        if len(self.live) >= self.capacity:
            self.evictions["capacity"] += 1
            self.remove(max(self._queues.values(), key=attrgetter("size")).least_needed())
        shape = template.shape
        self.by_id[template.id] = template
        self.live.add(template, shape.fingerprint, shape.signature)
        if is_wide(shape):
            self._wide.add(template, shape.fingerprint, shape.signature)
        if shape.is_cut:
            self._cut.add(template, shape.fingerprint, shape.signature)
        self._enqueue(template)
        self._on_change(template)

    def assign(self, template: Template, service: str) -> None:
        """Counts a live template towards a service's share of the index."""
        self._dequeue(template)
        template.service = service
        self._enqueue(template)

    def supersede(self, narrow: Template, wide: Template) -> None:
        """`narrow` may be live, superseded by another, or not yet in the index."""
        if narrow in self.live:
            wide.hits += narrow.hits
            wide.last_seen = max(wide.last_seen, narrow.last_seen)
        wide.first_seen = min(wide.first_seen, narrow.first_seen)
        self._detach(narrow)
        for template in (narrow, *self._predecessors.pop(narrow, ())):
            template.successor = wide
            self.by_id[template.id] = template
            self._predecessors.setdefault(wide, {})[template] = self._superseded[template] = None
            self._on_change(template)
            if _shows_someone(template, wide):
                template.forget_text(wide, template.id)
        while len(self._superseded) > self.capacity:
            self.remove(next(iter(self._superseded)))

    def remove(self, template: Template) -> None:
        self._detach(template)
        for leaving in (template, *self._predecessors.pop(template, ())):
            self._superseded.pop(leaving, None)
            del self.by_id[leaving.id]
            leaving.removed = True
            self._on_change(leaving)

    def forget(self, superseded: Template) -> None:
        """Its id still resolves, but its text is gone."""
        superseded.forget_text(superseded.current, superseded.id)
        self._on_change(superseded)

    def release_to_pin(self, template: Template) -> None:
        """A live template becomes a pin, which lives outside the index. What it superseded stays so."""
        self._detach(template)
        del self.by_id[template.id]

    def expire(self, idle_since: float) -> None:
        for template in [template for template in self.live if template.last_seen < idle_since]:
            self.evictions["idle"] += 1
            self.remove(template)

    def _detach(self, template: Template) -> None:
        if template in self.live:
            self._dequeue(template)
        for fingerprints in (self.live, self._wide, self._cut):
            if template in fingerprints:
                fingerprints.remove(template)
        if template.successor:
            self._predecessors.get(template.successor, {}).pop(template, None)

    def _enqueue(self, template: Template) -> None:
        if template.service not in self._queues:
            self._queues[template.service] = _Queues()
        self._queues[template.service].add(template)

    def _dequeue(self, template: Template) -> None:
        queues = self._queues[template.service]
        queues.remove(template)
        if not queues.size:
            del self._queues[template.service]
