"""Gives each message its template: a pin, or a learned one. Takes in new rules, and stored and shared templates."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from logsim.kernel.mining import Shape, Template, template_id
from logsim.kernel.reading import EventBatch
from logsim.mining.folding.caps import cap_for
from logsim.mining.folding.families import fold
from logsim.mining.forerunners import SETTLING, has_only_keys, is_name
from logsim.mining.learner import MAX_CANDIDATES, RADIUS, Learner
from logsim.mining.pin_syntax import Pin
from logsim.mining.rule_changes import settle_pins
from logsim.mining.secrets import TEXT
from logsim.mining.settings import MiningSettings
from logsim.mining.shaping import shape_of, with_rewrites
from logsim.mining.user_rules import UserRules

EVERY_WORD = 2**64 - 1  # as a signature
EVERY_BIT = 64  # as a radius


class StoredTemplate(NamedTuple):
    id: str
    text: str
    first_seen: float
    last_seen: float
    hits: int
    successor: str | None = None
    service: str | None = None  # the one that logs it most
    name: str | None = None  # if it was a pin


class MessageMiner(Learner):
    """Not safe to share between threads. Times are in seconds, and come from the caller."""

    def __init__(self, settings: MiningSettings, *, cached: bool = True, radius: int = RADIUS) -> None:
        super().__init__(settings, radius)
        self.service_of: Callable[[int], str] = lambda label: ""  # names the service in an event's label
        self.use(UserRules(settings, cached=cached), -math.inf)

    def use(self, rules: UserRules, now: float) -> None:
        """Swaps the rules. What has been learned stays, and a pin that has gone stays as a learned template."""
        self.rules, self.rules_changed = rules, now
        former = self.pinned
        self.pinned = {key: former.get(key) or self._new_pin(pin) for key, pin in rules.pins.by_id.items()}
        rules.cache.pinned = [self.pinned[pin.id] for pin, _ in rules.pins.order]
        unpinned = [known for key, known in former.items() if key not in self.pinned and known.first_seen < math.inf]
        for template in unpinned:
            template.name = None
            self._lookup.add(template, fold(template.text))
        self._settle_pins(unpinned)
        self._note_only_keys()

    def learn(self, batch: EventBatch, now: float) -> list[Template]:
        """A template for each event. Its `current` is where the event counts."""
        return self.rules.cache.assign(self, batch, now)

    def learn_message(self, message: str, now: float) -> Template:
        return self.rules.cache.assign_one(self, message.encode(), now)

    def match(self, message: str) -> Template | None:
        """The template that covers a message. Changes nothing."""
        if pin := self.rules.pins.matching(message):
            return self.pinned[pin.id]
        return self.covering(self.rules.masked(message))

    def covering(self, masked: str) -> Template | None:
        """As `match`, for a message that has been masked and cleaned."""
        shape = self._shape(masked)
        return self.pin_covering(shape) or self._learned_covering(shape)

    def expire(self, now: float) -> None:
        self.index.expire(now - self._idle_time)

    def near_former(self, template: Template) -> list[Template]:
        """The templates that the earlier rules may have given to this one's messages. It can be among them."""
        shape, settled = template.shape, self.rules_changed + SETTLING
        related = self.index.live.related(shape.fingerprint, EVERY_BIT, shape.signature, MAX_CANDIDATES)
        if is_name(shape):
            related += self._only_keys
        return [
            known
            for known in (*related, *self.pinned.values())
            if known.first_seen < self.rules_changed and known.last_seen < settled
        ]

    def restore(self, stored: Iterable[StoredTemplate], rules_changed: float = -math.inf) -> None:
        """Loads templates, of which successors must come first. Other rules held before `rules_changed`."""
        self.rules_changed = rules_changed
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
        self._note_only_keys()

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
        """For the cache, at a pin's first event. The pin inherits the first-seen time of that event's old template."""
        self._set_first_seen(pinned, self._shape(self.rules.masked(message)), now)

    def template_for(self, masked: str, label: int, now: float) -> tuple[Template, int | None]:
        """For the cache: a masked message's template; and its signature, if asking again would give the same answer.

        That is not known of an answer that changed the index, unless it is a live template with the message's own text.
        """
        shape, revision = self._shape(with_rewrites(masked, [])), self._revision
        if pinned := self.pin_covering(shape):
            self._set_first_seen(pinned, shape, now)
            return pinned, shape.signature
        template, is_lasting = self._known(shape, now), True
        if not template:
            template, is_lasting = self._learn(shape, self._service(label), now)
        if template.current.service is None and template.current in self.index.live:
            self._assign(template.current, self._service(label))
        is_own = template.shape is shape and template in self.index.live and masked.isascii()  # see `_shape`
        if not is_lasting or (revision != self._revision and not is_own):
            return template, None
        # Part of such a message is hidden, so a new template with any words could change the answer.
        is_partial = shape.is_cut or shape.text.endswith(TEXT) or template.text.endswith(TEXT)
        return template, EVERY_WORD if is_partial else shape.signature

    def _note_only_keys(self) -> None:
        """They share no word with the messages that they hid, so no search by words finds them."""
        self._only_keys = [known for known in self.index if has_only_keys(known.shape)]

    def _service(self, label: int) -> str:
        return self.service_of(label) if label >= 0 else ""

    def _new_pin(self, pin: Pin) -> Template:
        """A live template with the pin's text becomes the pin."""
        known = self.index.by_id.get(pin.id)
        if known and not known.successor:
            self.index.release_to_pin(known)
            self._unregister(known)
            return known
        if known:
            self.index.remove(known)
        pinned = Template(Shape(pin.text), 0)
        pinned.first_seen = known.first_seen if known else math.inf  # until its first event
        return pinned

    def _settle_pins(self, unpinned: list[Template]) -> None:
        for pinned in self.pinned.values():
            pinned.name = self.rules.pins.by_id[pinned.id].name
        settle_pins(self, unpinned)
        self._changes |= dict.fromkeys(pinned for pinned in self.pinned.values() if pinned.first_seen < math.inf)

    def _set_first_seen(self, pinned: Template, shape: Shape, now: float) -> None:
        if pinned.first_seen == math.inf:
            pinned.first_seen = min(now, learned.first_seen if (learned := self._learned_covering(shape)) else now)
            self._changes[pinned] = None

    def _learned_covering(self, shape: Shape) -> Template | None:
        if template := self._lookup.covering(shape):
            return template
        return self.index.best_covering(Shape(cap.family)) if (cap := cap_for(shape)) else None

    def _shape(self, text: str) -> Shape:
        """Splitting Chinese into words is slow, so free text in it is folded first."""
        return (not text.isascii() and self._free_text.fold_literally(text)) or shape_of(text, [])
