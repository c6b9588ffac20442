"""An event's service, level and labels, packed in one number."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from logsim.events.cleaning import cleaned
from logsim.events.levels import LEVELS
from logsim.events.settings import KNOWN_LABELS, InputSettings

OTHER_SERVICE = OTHER_VALUE = "other"
LONGEST_VALUE = 64
LEVELS_PER_SET = 8
SETS_PER_SERVICE = 20  # on average; past that many combinations, the labels' values count as `other`
MAX_INNER_SERVICES = 50  # that the lines of one container or program can name


def _unpacked(packed: bytes) -> Iterator[bytes]:
    """Each name comes after a byte with its length."""
    while packed:
        yield packed[1 : 1 + packed[0]]
        packed = packed[1 + packed[0] :]


class Labels:
    """Values come from the input, so they are cleaned, and those past a cap become `other`."""

    def __init__(self, settings: InputSettings, redact: Callable[[str], str]) -> None:
        self.max_services = settings.max_services
        self.keys = tuple(settings.label_paths)
        self.generation = 0  # rises whenever the numbers given out so far lose their meaning
        self._max_values = settings.max_label_values
        self._redact = redact
        self._sets: list[tuple[str, ...]] = []  # a service and a value for each key
        self.keep_only(())

    @property
    def is_full(self) -> bool:
        has_no_room = len(self._sets) >= SETS_PER_SERVICE * self.max_services
        return has_no_room or any(len(taken) >= cap for taken, cap in zip(self._taken, self._caps, strict=True))

    def use(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._known.clear()

    def keep_only(self, services: Iterable[str], values: Iterable[Sequence[str]] = ()) -> None:
        """Frees the places of all other services, and of all values but those in `values`, each in the order of `keys`.

        Numbers given out before then mean nothing afterwards.
        """
        self._caps = [self.max_services, *[self._max_values] * len(self.keys)]
        rows = [row for row in values if len(row) == len(self.keys)]
        columns = [set(services), *({row[place] for row in rows} for place in range(len(self.keys)))]
        kept = zip(columns, self._caps, strict=True)
        taken = [set(sorted(column - {"", OTHER_VALUE})[:cap]) for column, cap in kept]
        if self._sets and taken == self._taken and len(self._sets) < SETS_PER_SERVICE * self.max_services:
            return
        self._taken: list[set[str]] = taken
        self._sets, self._numbers = [], dict[tuple[str, ...], int]()
        self._inner: defaultdict[str, set[str]] = defaultdict(set)
        self._known: dict[bytes, int] = {}
        self.generation += 1

    def number(self, packed: bytes) -> int:
        """The label at the level `unknown`; add a level's place in LEVELS for another.

        `packed` holds the service, the service of the envelope around it if there is one, and the values.
        """
        if (label := self._known.get(packed)) is not None:
            return label
        service, outer, *values = _unpacked(packed)
        names = [self._within(self._shown(outer), self._shown(service)), *map(self._value, self.keys, values)]
        named = tuple(self._admit(place, name) for place, name in enumerate(names))
        if named not in self._numbers and len(self._sets) >= SETS_PER_SERVICE * self.max_services:
            named = (named[0], *[OTHER_VALUE] * len(self.keys))
        if named not in self._numbers:
            self._numbers[named] = len(self._sets)
            self._sets.append(named)
        if len(self._known) > 2 * SETS_PER_SERVICE * self.max_services:
            self._known.clear()
        self._known[packed] = self._numbers[named] * LEVELS_PER_SET
        return self._known[packed]

    def names(self, label: int) -> tuple[str, str]:
        """(service, level)"""
        number, level = divmod(label, LEVELS_PER_SET)
        return self._sets[number][0], LEVELS[level]

    def values(self, label: int) -> dict[str, str]:
        """The labels that `input.labels` names and the event has."""
        pairs = zip(self.keys, self._sets[label // LEVELS_PER_SET][1:], strict=True)
        return {key: value for key, value in pairs if value}

    def source(self, packed: bytes) -> dict[str, str]:
        """What an event's record says of the known labels, whatever `input.labels` names. They have no cap."""
        pairs = zip(KNOWN_LABELS, _unpacked(packed), strict=False)
        return {key: shown for key, value in pairs if value and (shown := self._value(key, value))}

    def service_shown_as(self, service: str) -> str:
        """What a service would count under, without taking a place for it."""
        has_place = not service or service in self._taken[0] or len(self._taken[0]) < self.max_services
        return service if has_place else OTHER_SERVICE

    def _admit(self, place: int, name: str) -> str:
        taken = self._taken[place]
        if name in ("", OTHER_VALUE) or name in taken:
            return name
        if len(taken) >= self._caps[place]:
            return OTHER_VALUE
        taken.add(name)
        return name

    def _within(self, outer: str, service: str) -> str:
        """One container whose lines keep naming new services must not take every place."""
        if not outer or service in self._taken[0]:
            return service
        if len(self._taken[0]) >= self.max_services or len(self._inner[outer]) >= MAX_INNER_SERVICES:
            return outer
        self._inner[outer].add(service)
        return service

    def _value(self, key: str, value: bytes) -> str:
        if key == "version" and (b":" in value or b"/" in value):  # an image's name
            value = value.partition(b"@")[0].rpartition(b"/")[2].partition(b":")[2]
        return self._shown(value)

    def _shown(self, value: bytes) -> str:
        visible = "".join(filter(str.isprintable, cleaned(value.decode(errors="replace")))).strip("/ ")
        return visible and self._redact(visible)[:LONGEST_VALUE]
