"""Sorts messages into templates: SimHash finds the candidates, and alignment decides."""

import math
from collections.abc import Iterable

from logsim.events._batch import EventBatch
from logsim.masking.secrets import SECRET
from logsim.mining import words
from logsim.mining._align import best_cover, covers, slot_places
from logsim.mining._cache import Cache
from logsim.mining._shape import Shape, Template, template_id
from logsim.mining.index import TemplateIndex, is_wide
from logsim.mining.masking import Masking, shape_of_masked
from logsim.mining.pins import Pins
from logsim.mining.routes import Routes
from logsim.mining.settings import MiningSettings
from logsim.mining.widening import proposals

RADIUS = 24  # bits; docs/benchmarks.md shows what each radius misses
MOST_PHRASES = 200  # kept for each template, as evidence that some of them are a message of their own


class MessageMiner:
    """Not safe to share between threads. Times are in seconds, and come from the caller."""

    def __init__(self, settings: MiningSettings, *, cached: bool = True, radius: int = RADIUS) -> None:
        self.index = TemplateIndex(settings.capacity, self._note_change)
        self.masking = Masking(settings)
        self.pins = Pins(settings.pinned)
        self._idle_time = settings.idle_time
        self._radius = radius
        self._cache = Cache(cached, shape_of_masked, self._template_for)
        self._routes = Routes()
        self._changes: dict[Template, None] = {}
        self._rules_changed = -math.inf

    def learn(self, batch: EventBatch, now: float) -> list[Template]:
        """A template for each event. Its `current` is where the event counts."""
        if self.masking.own_steps or self.pins.templates:
            return [self.learn_message(message, now) for message in batch.messages()]
        return self._cache.assign(batch, now)

    def learn_message(self, message: str, now: float) -> Template:
        if pinned := self.pins.find(message):
            pinned.first_seen, pinned.last_seen, pinned.hits = min(pinned.first_seen, now), now, pinned.hits + 1
            return pinned
        return self._cache.assign_one(self.masking.with_own_masks(message).encode(), now)

    def match(self, message: str) -> Template | None:
        """The template that covers a message. Changes nothing."""
        if pinned := self.pins.find(message):
            return pinned
        shape = self.masking.shape(message)
        return self._cover(shape) or ((capped := self._routes.capped(shape)) and self._cover(capped)) or None

    def params(self, template: Template, message: str) -> list[str]:
        """The values that `message` has in the template's slots, with secrets masked."""
        if template.name:
            return self.masking.values(message, self.pins.slot_spans(template, message))
        shape, origins = self.masking.traced_shape(message)
        places = slot_places(template.shape, shape)
        if places is None:  # a route past the cap: give the values of the message's own slots
            places = slot_places(shape, shape) or []
        spans = [shape.span(first, last) for first, last in places]
        values = self.masking.values(message, [(origins[start], origins[stop]) for start, stop in spans])
        return [
            SECRET if SECRET in shape.text[slice(*span)] else value for span, value in zip(spans, values, strict=True)
        ]

    def get(self, wanted_id: str) -> Template | None:
        return self.pins.templates.get(wanted_id) or self.index.by_id.get(wanted_id)

    def expire(self, now: float) -> None:
        self.index.expire(now - self._idle_time)

    def take_changes(self) -> list[Template]:
        """The templates added, superseded or removed since the last call."""
        changes, self._changes = self._changes, {}
        return list(changes)

    def restore(
        self, stored: Iterable[tuple[str, float, float, int, str | None]], rules_changed: float = -math.inf
    ) -> None:
        """Loads (text, first seen, last seen, hits, successor's id) rows, in which successors come first.

        Those last seen before `rules_changed` were made by another release or with other masks.
        """
        self._rules_changed = rules_changed
        for text, first_seen, last_seen, hits, successor_id in stored:
            template = self.pins.templates.get(template_id(text)) or Template(Shape(text), first_seen)
            template.first_seen, template.last_seen, template.hits = first_seen, last_seen, hits
            if template.name:
                continue
            if successor := self.index.by_id.get(successor_id or ""):
                self.index.supersede(template, successor.current)
            elif successor_id and successor_id not in self.pins.templates:  # the capacity has been lowered
                template.removed = True
                self._note_change(template)
            else:
                self.index.add(template)
        for pinned in self.pins.templates.values():
            self._inherit_first_seen(pinned, self._candidates(pinned.shape))
        self._changes = {template: None for template in self._changes if template.removed}

    def adopt(self, text: str, first_seen: float, last_seen: float) -> Template:
        """Takes in a template that another miner learned. The order does not change which end up live."""
        template = self.get(template_id(text)) or self._admit(Shape(text), first_seen)
        for known in {template, template.current}:
            if first_seen < known.first_seen:
                known.first_seen = first_seen
                self._note_change(known)
            known.last_seen = max(known.last_seen, last_seen)
        return template

    def _note_change(self, template: Template) -> None:
        self._changes[template] = None
        if self._routes.update(template):
            self._cache.doubt(0, True)
        if template.removed or is_wide(template.shape):
            takes_words = bool(template.shape.all_traits & words.WILDCARD) or "<PATH>" in template.text  # a route's
            self._cache.doubt(template.shape.signature, takes_words)

    def _candidates(self, shape: Shape) -> list[Template]:
        return self.index.live.related(shape.fingerprint, self._radius, shape.signature)

    def _cover(self, shape: Shape) -> Template | None:
        return best_cover(self._candidates(shape), shape) or self.index.widest_net(shape)

    def _template_for(self, shape: Shape, now: float) -> Template:
        candidates = self._candidates(shape)
        if template := best_cover(candidates, shape):
            return template
        # Fingerprints can miss, and a message is not called new on their word alone.
        if template := self.index.widest_net(shape):
            return template if covers(template.shape, shape) else self._take_phrase(template, shape, now)
        if capped := self._routes.capped(shape):
            return self._cover(capped) or self._admit(capped, now)
        template = self._admit(self._widened(shape, candidates), now)
        if self._rules_changed > -math.inf:
            self._inherit_first_seen(template, candidates)
        return template

    def _widened(self, shape: Shape, candidates: list[Template]) -> Shape:
        if is_wide(shape):  # those that its typed slots take are no reason to give up the types
            candidates = [candidate for candidate in candidates if not covers(shape, candidate.shape)]
        while candidates:
            neighbours = [candidate.shape for candidate in candidates]
            proposal = next((proposal for proposal in proposals(shape, neighbours) if proposal.holds), None)
            if not proposal:
                break
            shape = proposal.pattern
            candidates = self._candidates(shape)
        return shape

    def _take_phrase(self, wide: Template, shape: Shape, now: float) -> Template:
        """A slot takes several words, until the same words have come with enough values to be a message's own."""
        if known := self.get(template_id(shape.text)):
            return known
        phrases = [known for known in self.index.predecessors(wide) if not covers(wide.shape, known.shape)]
        if len(phrases) >= MOST_PHRASES:
            return wide
        for proposal in proposals(shape, [phrase.shape for phrase in phrases]):
            own_words = set(proposal.pattern.texts()) - set(wide.shape.texts())
            if (
                proposal.holds
                and not all(word.istitle() for word in own_words)
                and not covers(wide.shape, proposal.pattern)
            ):
                return self._admit(proposal.pattern, now)
        return self._admit(shape, now)

    def _admit(self, shape: Shape, now: float) -> Template:
        """Adds a template, and settles from the texts alone what it supersedes or is superseded by."""
        template = Template(shape, now)
        if known := self.get(template.id):
            return known
        shape = template.shape
        covered = self.index.covered_by(shape) if is_wide(shape) else []
        wider = self.index.widest_net(shape)
        if wider and (wider not in covered or wider.id < template.id):
            self.index.supersede(template, wider)
            return template
        if shape.all_traits & words.WILDCARD:
            covered += self._phrases_covered_by(shape)
        for narrow in covered:
            self.index.supersede(narrow, template)
        self.index.add(template)
        return template

    def _phrases_covered_by(self, shape: Shape) -> list[Template]:
        return [
            phrase
            for wide in self.index.live.held_by(shape.signature)
            if not covers(shape, wide.shape)
            for phrase in self.index.predecessors(wide)
            if covers(shape, phrase.shape) and not covers(wide.shape, phrase.shape)
        ]

    def _inherit_first_seen(self, template: Template, candidates: list[Template]) -> None:
        """After an upgrade or a change of masks, a stored message with other slots is not new."""
        for stored in (candidate for candidate in candidates if candidate.last_seen < self._rules_changed):
            if _same_but_for_masks(template.shape, stored.shape) or _same_but_for_masks(stored.shape, template.shape):
                template.first_seen = min(template.first_seen, stored.first_seen)


def _same_but_for_masks(masked: Shape, other: Shape) -> bool:
    tokens = zip(masked.texts(), masked.traits(), strict=True)
    return covers(Shape(" ".join("<*>" if traits & words.SLOT else text for text, traits in tokens)), other, True)
