"""The rolling index of templates: which there are, which supersede which, and which leave first."""

import math
from bisect import bisect_left
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator

from logsim.mining import words
from logsim.mining._align import best_cover, covers
from logsim.mining._fingerprints import FingerprintIndex
from logsim.mining._shape import Shape, Template

MOST_HITS_IN_QUEUE = (1, 10, math.inf)  # junk is seen once, or a few times where it is retried or logged twice


def is_wide(shape: Shape) -> bool:
    """Whether a shape covers any but itself."""
    return bool(shape.all_traits & words.WILDCARD) or "<HOST>" in shape.text or "<HEX>" in shape.text


class TemplateIndex:
    """Holds up to `capacity` live templates, and as many superseded ones so that their ids still resolve."""

    def __init__(self, capacity: int, on_change: Callable[[Template], None]) -> None:
        self.capacity = capacity
        self.evictions: Counter[str] = Counter()
        self.by_id: dict[str, Template] = {}
        self.live: FingerprintIndex[Template] = FingerprintIndex()
        self._wide: FingerprintIndex[Template] = FingerprintIndex()
        self._on_change = on_change
        self._predecessors: dict[Template, dict[Template, None]] = {}
        # Queues for eviction, oldest first. A value is the template's hits when it joined the queue.
        self._queues: list[OrderedDict[Template, int]] = [OrderedDict() for _ in MOST_HITS_IN_QUEUE]
        self._superseded: OrderedDict[Template, None] = OrderedDict()

    def __iter__(self) -> Iterator[Template]:
        return iter(self.live)

    def predecessors(self, template: Template) -> list[Template]:
        return list(self._predecessors.get(template, ()))

    def widest_net(self, shape: Shape) -> Template | None:
        """The best cover among all wide templates, however far their fingerprints lie."""
        if not (wide := self._wide.held_by(shape.signature)):
            return None
        return best_cover(wide, shape) or best_cover(wide, shape, not shape.all_traits & words.WILDCARD)

    def covered_by(self, shape: Shape) -> list[Template]:
        return [
            template
            for template in self.live.holding(shape.signature)
            if covers(shape, template.shape, not template.shape.all_traits & words.WILDCARD)
        ]

    def add(self, template: Template) -> None:
        if len(self.live) >= self.capacity:
            self.evictions["capacity"] += 1
            self.remove(self._least_needed())
        shape = template.shape
        self.by_id[template.id] = template
        self.live.add(template, shape.fingerprint, shape.signature)
        if is_wide(shape):
            self._wide.add(template, shape.fingerprint, shape.signature)
        self._queues[0][template] = 1
        self._on_change(template)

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
        self._on_change(wide)
        while len(self._superseded) > self.capacity:
            self.remove(next(iter(self._superseded)))

    def remove(self, template: Template) -> None:
        self._detach(template)
        for leaving in (template, *self._predecessors.pop(template, ())):
            self._superseded.pop(leaving, None)
            del self.by_id[leaving.id]
            leaving.removed = True
            self._on_change(leaving)

    def expire(self, idle_since: float) -> None:
        for template in [template for template in self.live if template.last_seen < idle_since]:
            self.evictions["idle"] += 1
            self.remove(template)

    def _detach(self, template: Template) -> None:
        for fingerprints in (self.live, self._wide):
            if template in fingerprints:
                fingerprints.remove(template)
        for queue in self._queues:
            queue.pop(template, None)
        if template.successor:
            self._predecessors.get(template.successor, {}).pop(template, None)

    def _least_needed(self) -> Template:
        """From the least frequent kind there is, the oldest that has not been seen since it last came up here."""
        while True:
            template, hits = next(filter(None, self._queues)).popitem(last=False)
            if template.hits <= hits:
                return template
            self._queues[bisect_left(MOST_HITS_IN_QUEUE, template.hits)][template] = template.hits
