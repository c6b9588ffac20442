"""Learns templates from shapes: SimHash finds the candidates, and alignment decides."""

import math
from collections import Counter

from logsim.kernel.mining import Shape, Template, covers, template_id
from logsim.mining.folding.caps import Cap, Caps, cap_for
from logsim.mining.folding.families import fold
from logsim.mining.folding.folds import PAIRS, Fold
from logsim.mining.folding.free_text import beginning_in
from logsim.mining.forerunners import gaps_if_near
from logsim.mining.index import is_wide
from logsim.mining.lookup import Lookup
from logsim.mining.settings import MiningSettings
from logsim.mining.user_rules import UserRules
from logsim.mining.widening import first_proven, proposals
from logsim.rules import words

RADIUS = 24  # bits; on Loghub a radius of 16 misses 4% of a full scan's joins, 20 misses 0.4%, and 24 none
MAX_CANDIDATES = 200  # the nearest ones; or a crowd of templates that never widen would cost ever more
MAX_PHRASES = 200  # kept for each template, as evidence that some of them are a message of their own


class Learner:
    """The part of `MessageMiner` that decides what joins, widens, folds or is new."""

    rules: UserRules

    def __init__(self, settings: MiningSettings, radius: int) -> None:
        self._lookup = lookup = Lookup(settings.capacity, self._note_change)
        self.index = lookup.index
        self.pinned: dict[str, Template] = {}
        self._idle_time, self._radius = settings.idle_time, radius
        self._families, self._free_text, self._caps = lookup.families, lookup.free_text, Caps()
        self._changes: dict[Template, None] = {}
        self._revision = 0  # counts the changes to the index
        self._phrases_taken: Counter[Template] = Counter()
        self.rules_changed = -math.inf

    def pin_covering(self, shape: Shape) -> Template | None:
        return self.pinned[pin.id] if self.pinned and (pin := self.rules.pins.covering(shape)) else None

    def get(self, wanted_id: str) -> Template | None:
        return self.pinned.get(wanted_id) or self.index.by_id.get(wanted_id)

    def take_changes(self) -> list[Template]:
        """The templates added, superseded or removed since the last call."""
        changes, self._changes = self._changes, {}
        return list(changes)

    def _assign(self, template: Template, service: str) -> None:
        self.index.assign(template, service)
        self._caps.add(template, service)

    def _known(self, shape: Shape, now: float) -> Template | None:
        if not (template := self.index.best_covering(shape)):
            return None
        return template if covers(template.shape, shape) else self._take_phrase(template, shape, now)

    def _learn(self, shape: Shape, service: str, now: float) -> tuple[Template, bool]:
        """The template for a shape that none covers, and whether the cache may keep that answer."""
        if text := self._free_text.fold(shape):
            return self._find_or_admit(text, now), True
        folded = fold(shape.text)
        if template := self._lookup.family_template(shape, folded):
            return template, True
        if (cap := cap_for(shape)) and not cap.is_by_service and not self._fits_under_cap(shape, service, cap, now):
            return self._find_or_admit(Shape(cap.family), now), True
        # Each event past a cap comes here, so only a message's first is weighed as evidence for a family.
        if folded and not self._caps.is_waiting(shape, service) and (family := self._proven_family(folded, shape)):
            return self._admit(family, now), True
        if cap and cap.is_by_service and not self._fits_under_cap(shape, service, cap, now):
            return self._find_or_admit(Shape(cap.family), now), False
        template = self._admit_widened(shape, self._widened(shape, self._candidates(shape)), now)
        if text := self._free_text.proven(template):
            self._admit(self._widened(text, self._candidates(text)), now)
        return template, True

    def _proven_family(self, folded: Fold, shape: Shape) -> Shape | None:
        if family := self._families.proven(folded):
            return family if folded.text == PAIRS else self._widened(family, self._candidates(family))
        if folded.text == PAIRS or not (neighbours := self._families.neighbours(folded, self._candidates(shape))):
            return None
        return first_proven(Shape(folded.text), neighbours)

    def _find_or_admit(self, shape: Shape, now: float) -> Template:
        return self.index.best_covering(shape) or self._admit(shape, now)

    def _fits_under_cap(self, shape: Shape, service: str, cap: Cap, now: float) -> bool:
        gets_template, displaced = self._caps.apply(shape, service, cap)
        if (
            displaced
            and (shared := self._find_or_admit(Shape(cap.family), now).current) is not displaced
            and not displaced.removed
        ):
            self.index.supersede(displaced, shared)
            self.rules.cache.invalidate(displaced.shape.signature, True)
        if gets_template and (known := self.index.by_id.get(template_id(shape.text))) and known.successor:
            self.index.remove(known)  # it was displaced once
        return gets_template

    def _note_change(self, template: Template) -> None:
        self._changes[template] = None
        if template.successor:  # which has taken over its hits and times, but covers no more than before
            self._changes[template.successor] = None
        self._revision += 1
        shape = template.shape
        has_made_room = bool(template.removed or template.successor) and self._unregister(template)
        if (has_made_room and shape.all_traits & words.CODE) or template.text.startswith(PAIRS):
            self.rules.cache.invalidate(0, True)
        elif template.removed or is_wide(shape) or shape.all_traits & words.FOLDED:
            self.rules.cache.invalidate(shape.signature, bool(shape.all_traits & (words.WILDCARD | words.FOLDED)))

    def _unregister(self, template: Template) -> bool:
        """For a template that is no longer live. Returns whether that has made room under a cap."""
        self._phrases_taken.pop(template, None)
        self._families.remove(template)
        self._free_text.remove(template)
        return self._caps.remove(template)

    def _candidates(self, shape: Shape) -> list[Template]:
        return self.index.live.related(shape.fingerprint, self._radius, shape.signature, MAX_CANDIDATES)

    def _widened(self, shape: Shape, candidates: list[Template]) -> Shape:
        if is_wide(shape) or shape.all_traits & words.FOLDED:  # its own instances must not widen a typed slot
            candidates = [known for known in candidates if not covers(shape, known.shape)]
        if self.rules_changed > -math.inf:
            candidates = [known for known in candidates if not self._is_outdated(known, shape)]
        while candidates and (wider := first_proven(shape, [known.shape for known in candidates])):
            shape, candidates = wider, self._candidates(wider)
        return shape

    def _take_phrase(self, wide: Template, shape: Shape, now: float) -> Template:
        """`wide` takes the shape only if a <*> holds several words. Words that keep recurring there get a template.

        `night porter amy` and `night porter bob` thus leave `<*>` for `night porter <*>`.
        """
        if known := self.get(template_id(shape.text)):
            return known
        if self._phrases_taken[wide] == MAX_PHRASES:
            return wide
        self._phrases_taken[wide] += 1
        superseded = (known.shape for known in self.index.predecessors(wide, 2 * MAX_PHRASES))
        for proposal in proposals(shape, [phrase for phrase in superseded if not covers(wide.shape, phrase)]):
            own_words = set(proposal.pattern.texts()) - set(wide.shape.texts())
            if (
                proposal.holds
                and not all(word.istitle() for word in own_words)
                and not covers(wide.shape, proposal.pattern)
            ):
                wider = self._widened(proposal.pattern, self._candidates(proposal.pattern))
                return self._admit_widened(shape, wider, now)
        return self._admit(shape, now)

    def _admit_widened(self, shape: Shape, wider: Shape, now: float) -> Template:
        """Each step of widening covers the one before, but the last need not cover the message that began them."""
        template = self._admit(wider, now)
        return template if wider is shape or covers(template.current.shape, shape, True) else self._admit(shape, now)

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
            wider = self._find_or_admit(text, now).current
        if wider and (wider not in covered or wider.id < template.id):
            self.index.supersede(template, wider)
            return template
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
                wide = self._find_or_admit(text, now).current
                if narrow in self.index.live and wide is not narrow:
                    self.index.supersede(narrow, wide)

    def _phrases_covered_by(self, shape: Shape) -> list[Template]:
        return [
            phrase
            for wide in self.index.wide_within(shape)[-MAX_CANDIDATES:]
            if not covers(shape, wide.shape)
            for phrase in self.index.predecessors(wide, 2 * MAX_PHRASES)
            if covers(shape, phrase.shape) and not covers(wide.shape, phrase.shape)
        ]

    def _is_outdated(self, stored: Template, shape: Shape) -> bool:
        """What the earlier rules made of a message is no evidence that it varies."""
        return stored.last_seen < self.rules_changed and gaps_if_near(shape, stored.shape) is not None
