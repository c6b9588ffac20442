"""Caps on the templates that are kept apart on purpose, but that outsiders can make without end."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from logsim.kernel.mining import Shape, Template
from logsim.mining.folding.folds import PAIRS, fold_causes, fold_codes, fold_pairs, fold_route

MAX_ROUTES = 200  # above most services' own, below what a scanner tries
MAX_CODES = 50
MAX_CAUSES = 50  # above the values that a slot needs, so that causes of one word widen first
MAX_KEY_SETS = 50
HITS_TO_DISPLACE = 3
HITS_TO_EXCEED = 100  # a newcomer this busy gets a template even if all the others are busy too
MAX_EXCESS = 5  # times the cap
MAX_WAITING = 10_000


class Cap(NamedTuple):
    family: str  # the template that the messages past the cap share
    size: int
    is_by_service: bool  # each service has its own cap, and a busy message can displace a rare one


@lru_cache(maxsize=1)  # it is asked again when the shape becomes a template
def cap_for(shape: Shape) -> Cap | None:
    """A message with a cause may have a route or codes too. Its family keeps none of them."""
    without_causes = fold_causes(shape)
    rest = Shape(without_causes) if without_causes else shape
    if (text := fold_route(rest)) and text != rest.text:
        return Cap(" ".join(text.split()), MAX_ROUTES, True)
    if without_causes:
        return Cap(" ".join((fold_codes(rest) or without_causes).split()), MAX_CAUSES, True)
    if text := fold_codes(shape):
        return Cap(" ".join(text.split()), MAX_CODES, False)
    has_only_pairs = "=" in shape.text.partition(" ")[0] and (folded := fold_pairs(shape.text)) and folded.text == PAIRS
    return Cap(PAIRS, MAX_KEY_SETS, True) if has_only_pairs else None


class Caps:
    """Past a cap the known templates stay, and further messages share one."""

    def __init__(self) -> None:
        self._members: dict[tuple[str, str], dict[Template, int]] = {}  # each with the hits that it had while it waited
        self._places: dict[Template, tuple[tuple[str, str], Cap]] = {}
        self._waiting: Counter[tuple[str, str]] = Counter()

    def add(self, template: Template, service: str) -> None:
        if cap := cap_for(template.shape):
            key = (service * cap.is_by_service, cap.family)
            self._places[template] = key, cap
            self._members.setdefault(key, {})[template] = self._waiting.pop((service, template.text), 0)

    def remove(self, template: Template) -> bool:
        """Returns whether that has made room under a cap."""
        if template not in self._places:
            return False
        key, cap = self._places.pop(template)
        members = self._members[key]
        del members[template]
        if not members:
            del self._members[key]
        return len(members) == cap.size - 1

    def is_waiting(self, shape: Shape, service: str) -> bool:
        return (service, shape.text) in self._waiting

    def apply(self, shape: Shape, service: str, cap: Cap) -> tuple[bool, Template | None]:
        """Counts an event that has no template. Returns whether it gets one, and the template that must give way."""
        members = self._members.get((service * cap.is_by_service, cap.family), {})
        if len(members) < cap.size or not cap.is_by_service:
            return len(members) < cap.size, None
        if len(self._waiting) >= MAX_WAITING:
            self._waiting = Counter(dict(self._waiting.most_common(MAX_WAITING // 10)))
        key = (service, shape.text)
        self._waiting[key] = hits = self._waiting[key] + 1
        if hits != HITS_TO_DISPLACE and hits % 10:
            return False, None
        weakest = min(members, key=lambda member: member.hits + members[member])
        if 2 * (weakest.hits + members[weakest]) < hits:
            return True, weakest
        return hits >= HITS_TO_EXCEED and len(members) < MAX_EXCESS * cap.size, None
