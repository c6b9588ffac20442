"""Sorts messages into templates: SimHash finds the candidates, and alignment decides."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from logsim.events._batch import EventBatch
from logsim.masking.secrets import TEXT
from logsim.mining import words
from logsim.mining._align import covers
from logsim.mining._shape import Shape, Template, template_id
from logsim.mining.folding.caps import Cap, Caps, cap_for
from logsim.mining.folding.families import fold
from logsim.mining.folding.folds import PAIRS, Fold
from logsim.mining.folding.free_text import beginning_in
from logsim.mining.index import is_wide
from logsim.mining.lookup import Lookup
from logsim.mining.pin_syntax import Pin
from logsim.mining.rule_changes import settle_pins
from logsim.mining.rules import Rules
from logsim.mining.settings import MiningSettings
from logsim.mining.shaping import cleaned, shape_of
from logsim.mining.upgrades import forerunners, is_same_but_for_masks
from logsim.mining.widening import first_proven, proposals

RADIUS = 24  # bits; docs/benchmarks.md shows what each radius misses
EVERY_WORD = 2**64 - 1  # as a signature
MOST_CANDIDATES = 200  # the nearest ones; or a crowd of templates that never widen would cost ever more
MOST_PHRASES = 200  # kept for each template, as evidence that some of them are a message of their own


class StoredTemplate(NamedTuple):
    id: str
    text: str
    first_seen: float
    last_seen: float
    hits: int
    successor: str | None = None
    service: str | None = None  # the one that logs it most
    name: str | None = None  # if it was a pin


class MessageMiner:
    """Not safe to share between threads. Times are in seconds, and come from the caller."""

    def __init__(self, settings: MiningSettings, *, cached: bool = True, radius: int = RADIUS) -> None:
        self._lookup = lookup = Lookup(settings.capacity, self._note_change)
        self.index = lookup.index
        self.pinned: dict[str, Template] = {}
        self.service_of: Callable[[int], str] = lambda label: ""  # names the service in an event's label
        self._idle_time = settings.idle_time
        self._radius = radius
        self._families, self._free_text, self._caps = lookup.families, lookup.free_text, Caps()
        self._changes: dict[Template, None] = {}
        self._upgraded = -math.inf
        self.use(Rules(settings, cached=cached), -math.inf)

    def use(self, rules: Rules, now: float) -> None:
        """Swaps the rules. What has been learned stays, and a pin that has gone stays as a learned template."""
        self.rules, self._rules_changed = rules, now
        former = self.pinned
        self.pinned = {key: former.get(key) or self._new_pin(pin) for key, pin in rules.pins.by_id.items()}
        rules.cache.pinned = [self.pinned[pin.id] for pin, _ in rules.pins.order]
        unpinned = [known for key, known in former.items() if key not in self.pinned and known.first_seen < math.inf]
        for template in unpinned:
            template.name = None
            self._lookup.add(template, fold(template.text))
        self._settle_pins(unpinned)

    def learn(self, batch: EventBatch, now: float) -> list[Template]:
        """A template for each event. Its `current` is where the event counts."""
        return self.rules.cache.assign(self, batch, now)

    def learn_message(self, message: str, now: float) -> Template:
        return self.rules.cache.assign_one(self, message.encode(), now)

    def match(self, message: str) -> Template | None:
        """The template that covers a message. Changes nothing."""
        if pin := self.rules.pins.matching(message):
            return self.pinned[pin.id]
        shape = self._shape(self.rules.masked(message))
        return self.pin_covering(shape) or self._learned_covering(shape)

    def pin_covering(self, shape: Shape) -> Template | None:
        return self.pinned[pin.id] if self.pinned and (pin := self.rules.pins.covering(shape)) else None

    def get(self, wanted_id: str) -> Template | None:
        return self.pinned.get(wanted_id) or self.index.by_id.get(wanted_id)

    def expire(self, now: float) -> None:
        self.index.expire(now - self._idle_time)

    def take_changes(self) -> list[Template]:
        """The templates added, superseded or removed since the last call."""
        changes, self._changes = self._changes, {}
        return list(changes)

    def restore(
        self, stored: Iterable[StoredTemplate], rules_changed: float = -math.inf, upgraded: float = -math.inf
    ) -> None:
        """Loads templates, of which successors must come first.

        Those last seen before `rules_changed` were made by another release or with other masks, and those first seen
        before `upgraded` by version 0.1.
        """
        self._rules_changed, self._upgraded = rules_changed, upgraded
        unpinned = []
        for row in stored:
            template = self.pinned.get(row.id) or Template(Shape(row.text), row.first_seen)
            template.first_seen, template.last_seen, template.hits = row.first_seen, row.last_seen, row.hits
            if template.name:
                continue
            if template.id != row.id:
                template.forget_text(template, row.id)
            if successor := self.get(row.successor or ""):
                self.index.supersede(template, successor.current)
            elif row.successor:  # the capacity has been lowered
                template.removed = True
                self._note_change(template)
            else:
                self._lookup.add(template, fold(template.text))
                if row.service is not None:
                    self._assign(template, row.service)
                if row.name:
                    unpinned.append(template)
        self._changes = {template: None for template in self._changes if template.removed} | dict.fromkeys(unpinned)
        self._settle_pins(unpinned)

    def adopt(self, text: str, first_seen: float, last_seen: float) -> Template:
        """Takes in a template that another miner learned. The order does not change which end up live."""
        template = self.get(template_id(text)) or self._admit(Shape(text), first_seen)
        for known in {template, template.current}:
            if first_seen < known.first_seen:
                known.first_seen = first_seen
                self._note_change(known)
            known.last_seen = max(known.last_seen, last_seen)
        return template

    def date_pin(self, pinned: Template, message: str, now: float) -> None:
        """For the cache, at a pin's first event. It is as old as the template that would have taken that."""
        self._date_pin(pinned, self._shape(self.rules.masked(message)), now)

    def template_for(self, masked: str, label: int, now: float) -> tuple[Template, int | None]:
        """For the cache: a masked message's template; and its signature, unless the answer is for this event alone."""
        shape = self._shape(cleaned(masked, []))
        if pinned := self.pin_covering(shape):
            self._date_pin(pinned, shape, now)
            return pinned, shape.signature
        template, is_lasting = self._known(shape, now), True
        # A template may take it that has words which the shape no longer shows.
        signature = EVERY_WORD if shape.is_cut or shape.text.endswith(TEXT) else shape.signature
        if template and template.current.service is not None:
            return template, signature
        service = self.service_of(label) if label >= 0 else ""
        if not template:
            template, is_lasting = self._learn(shape, service, now)
        if template.current.service is None and template.current in self.index.live:
            self._assign(template.current, service)
        return template, signature if is_lasting else None

    def _new_pin(self, pin: Pin) -> Template:
        """A live template with the pin's text becomes the pin."""
        known = self.index.by_id.get(pin.id)
        if known and not known.successor:
            self.index.hand_over(known)
            self._let_go(known)
            return known
        if known:
            self.index.remove(known)
        pinned = Template(Shape(pin.text), 0)
        pinned.first_seen = known.first_seen if known else math.inf  # until its first event
        return pinned

    def _settle_pins(self, unpinned: list[Template]) -> None:
        for pinned in self.pinned.values():
            pinned.name = self.rules.pins.by_id[pinned.id].name
            if not pinned.hits:
                self._inherit_first_seen(pinned)
        settle_pins(self, unpinned)
        self._changes |= dict.fromkeys(pinned for pinned in self.pinned.values() if pinned.hits)

    def _date_pin(self, pinned: Template, shape: Shape, now: float) -> None:
        if pinned.first_seen == math.inf:
            pinned.first_seen = min(now, learned.first_seen if (learned := self._learned_covering(shape)) else now)

    def _learned_covering(self, shape: Shape) -> Template | None:
        if template := self._lookup.covering(shape):
            return template
        return self.index.best_covering(Shape(cap.family)) if (cap := cap_for(shape)) else None

    def _shape(self, text: str) -> Shape:
        """Splitting Chinese into words is slow, so free text in it is folded first."""
        return (not text.isascii() and self._free_text.fold_literally(text)) or shape_of(text, [])

    def _assign(self, template: Template, service: str) -> None:
        self.index.assign(template, service)
        self._caps.add(template, service)

    def _known(self, shape: Shape, now: float) -> Template | None:
        if not (template := self.index.best_covering(shape)):
            return None
        return template if covers(template.shape, shape) else self._take_phrase(template, shape, now)

    def _learn(self, shape: Shape, service: str, now: float) -> tuple[Template, bool]:
        """The template for a shape that none covers, and whether it will be the next such event's too."""
        if text := self._free_text.fold(shape):
            return self._settled(text, now), True
        folded = fold(shape.text)
        if template := self._lookup.family_template(shape, folded):
            return template, True
        if (cap := cap_for(shape)) and not cap.is_by_service and not self._makes_room(shape, service, cap, now):
            return self._settled(Shape(cap.family), now), True
        candidates = self._candidates(shape)
        if folded and (family := self._proven_family(folded, candidates)):
            return self._admit(family, now), True
        if cap and cap.is_by_service and not self._makes_room(shape, service, cap, now):
            return self._settled(Shape(cap.family), now), False
        template = self._admit(self._widened(shape, candidates), now)
        if text := self._free_text.proven(template):
            self._admit(self._widened(text, self._candidates(text)), now)
        return template, True

    def _proven_family(self, folded: Fold, candidates: list[Template]) -> Shape | None:
        if family := self._families.proven(folded):
            return family if folded.text == PAIRS else self._widened(family, self._candidates(family))
        if folded.text == PAIRS or not (neighbours := self._families.neighbours(folded, candidates)):
            return None
        return first_proven(Shape(folded.text), neighbours)

    def _settled(self, shape: Shape, now: float) -> Template:
        return self.index.best_covering(shape) or self._admit(shape, now)

    def _makes_room(self, shape: Shape, service: str, cap: Cap, now: float) -> bool:
        gets_template, displaced = self._caps.apply(shape, service, cap)
        if (
            displaced
            and (shared := self._settled(Shape(cap.family), now).current) is not displaced
            and not displaced.removed
        ):
            self.index.supersede(displaced, shared)
            self.rules.cache.invalidate(displaced.shape.signature, True)
        if gets_template and (known := self.index.by_id.get(template_id(shape.text))) and known.successor:
            self.index.remove(known)  # it was displaced once
        return gets_template

    def _note_change(self, template: Template) -> None:
        self._changes[template] = None
        shape = template.shape
        has_made_room = bool(template.removed or template.successor) and self._let_go(template)
        if (has_made_room and shape.all_traits & words.CODE) or template.text.startswith(PAIRS):
            self.rules.cache.invalidate(0, True)
        elif template.removed or is_wide(shape) or shape.all_traits & words.FOLDED:
            self.rules.cache.invalidate(shape.signature, bool(shape.all_traits & (words.WILDCARD | words.FOLDED)))

    def _let_go(self, template: Template) -> bool:
        """It is no longer live. Returns whether that has made room under a cap."""
        self._families.remove(template)
        self._free_text.remove(template)
        return self._caps.remove(template)

    def _candidates(self, shape: Shape) -> list[Template]:
        return self.index.live.related(shape.fingerprint, self._radius, shape.signature, MOST_CANDIDATES)

    def _widened(self, shape: Shape, candidates: list[Template]) -> Shape:
        if is_wide(shape) or shape.all_traits & words.FOLDED:  # what its slots take is no reason to give up their types
            candidates = [known for known in candidates if not covers(shape, known.shape)]
        if self._rules_changed > -math.inf:
            candidates = [known for known in candidates if not self._is_outdated(known, shape)]
        while candidates and (wider := first_proven(shape, [known.shape for known in candidates])):
            shape, candidates = wider, self._candidates(wider)
        return shape

    def _take_phrase(self, wide: Template, shape: Shape, now: float) -> Template:
        """A slot takes several words, until the same words have come with enough values to be a message's own."""
        if known := self.get(template_id(shape.text)):
            return known
        if not (phrases := self.index.predecessors(wide, 2 * MOST_PHRASES)) or len(phrases) < 2 * MOST_PHRASES:
            phrases = [known for known in phrases if not covers(wide.shape, known.shape)]
        if len(phrases) >= MOST_PHRASES:
            return wide
        for proposal in proposals(shape, [phrase.shape for phrase in phrases]):
            own_words = set(proposal.pattern.texts()) - set(wide.shape.texts())
            if (
                proposal.holds
                and not all(word.istitle() for word in own_words)
                and not covers(wide.shape, proposal.pattern)
            ):
                return self._admit(self._widened(proposal.pattern, self._candidates(proposal.pattern)), now)
        return self._admit(shape, now)

    def _admit(self, shape: Shape, now: float) -> Template:
        """Adds a template, and settles from the texts alone what it supersedes or is superseded by."""
        template = Template(shape, now)
        if known := self.get(template.id):
            return known
        if pinned := self.pin_covering(template.shape):
            self.index.supersede(template, pinned)
            return template
        shape, folded = template.shape, fold(template.text)
        covered = self.index.covered_by(shape)
        wider = self.index.best_covering(shape) or self._lookup.family_template(shape, folded)
        if not wider and (text := self._free_text.fold(shape)):
            wider = self._settled(text, now).current
        if wider and (wider not in covered or wider.id < template.id):
            self.index.supersede(template, wider)
            return template
        self._inherit_first_seen(template)
        if shape.all_traits & words.WILDCARD:
            covered += self._phrases_covered_by(shape)
        related = self.index.live.holding(shape.signature) if shape.all_traits & words.FOLDED else []
        if shape.all_traits & words.FOLDED:
            covered += self._families.taken_by(template, related)
        for narrow in dict.fromkeys(covered):
            if not narrow.removed:
                self.index.supersede(narrow, template)
        self._lookup.add(template, folded)
        if related and beginning_in(template):
            self._fold_free_text(related, now)
        return template

    def _fold_free_text(self, templates: list[Template], now: float) -> None:
        for narrow in templates:
            if narrow in self.index.live and (text := self._free_text.fold(narrow.shape)):
                wide = self._settled(text, now).current
                if narrow in self.index.live and wide is not narrow:
                    self.index.supersede(narrow, wide)

    def _phrases_covered_by(self, shape: Shape) -> list[Template]:
        return [
            phrase
            for wide in self.index.wide_within(shape)[-MOST_CANDIDATES:]
            if not covers(shape, wide.shape)
            for phrase in self.index.predecessors(wide, 2 * MOST_PHRASES)
            if covers(shape, phrase.shape) and not covers(wide.shape, phrase.shape)
        ]

    def _is_outdated(self, stored: Template, shape: Shape) -> bool:
        return stored.last_seen < self._rules_changed and is_same_but_for_masks(shape, stored.shape)

    def _inherit_first_seen(self, template: Template) -> None:
        """After an upgrade or a change of masks, a stored message with other slots is not new."""
        if self._rules_changed == -math.inf:
            return
        for stored in self._candidates(template.shape):
            if self._is_outdated(stored, template.shape):
                template.first_seen = min(template.first_seen, stored.first_seen)
        if template.first_seen < self._upgraded + self._idle_time:
            former = [stored.first_seen for stored in forerunners(template, self.index, self._upgraded)]
            template.first_seen = min([template.first_seen, *former])
