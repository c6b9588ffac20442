"""An event's service, level and labels, packed in one number."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from logsim.reading.cleaning import cleaned
from logsim.reading.settings import KNOWN_LABELS, InputSettings
from logsim.rules.levels import LEVELS, LEVELS_PER_SET

OTHER_SERVICE = OTHER_VALUE = "other"
LONGEST_VALUE = 64
SETS_PER_SERVICE = 20  # on average; past that many combinations, the labels' values count as `other`
MAX_INNER_SERVICES = 50  # that the lines of one container or program can name
MAX_SET_NUMBER = 1 << 28  # a label has 32 bits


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
        self.generation = 0  # rises whenever a name may have come to need another number
        self._max_values = settings.max_label_values
        self._redact = redact
        self._caps = [self.max_services, *[self._max_values] * len(self.keys)]
        self._max_sets = SETS_PER_SERVICE * self.max_services
        self._sets: dict[int, tuple[str, ...]] = {}  # by number: a service and a value for each key
        self._numbers: dict[tuple[str, ...], int] = {}  # of the sets that have a place
        self._taken: list[set[str]] = []
        self.last_number = -1
        self.keep_only(())

    @property
    def is_full(self) -> bool:
        has_no_room = len(self._numbers) >= self._max_sets
        return has_no_room or any(len(taken) >= cap for taken, cap in zip(self._taken, self._caps, strict=True))

    def use(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._known.clear()

    def keep_only(self, in_use: Collection[tuple[str, ...]]) -> None:
        """Takes services, each with a value for each key, and frees the places of all others.

        Their numbers keep their names for a while, since events that bear them may be waiting to be counted.
        """
        columns = [{named[place] for named in in_use} - {"", OTHER_VALUE} for place in range(len(self._caps))]
        taken = [set(sorted(column)[:cap]) for column, cap in zip(columns, self._caps, strict=True)]
        numbers = {named: number for named, number in self._numbers.items() if named in in_use}
        if (taken, numbers) == (self._taken, self._numbers):
            return
        self._taken, self._numbers = taken, numbers
        former = [number for number, named in self._sets.items() if numbers.get(named) != number]
        for number in former[: -2 * self._max_sets]:
            del self._sets[number]
        self._inner: defaultdict[str, set[str]] = defaultdict(set)
        self._known: dict[bytes, int] = {}
        self.generation += 1

    def given_since(self, number: int) -> list[tuple[str, ...]]:
        """The services and values that have got their numbers since this one was `last_number`."""
        return [named for named, later in self._numbers.items() if later > number]

    def number(self, packed: bytes) -> int:
        """The label at the level `unknown`; add a level's place in LEVELS for another.

        `packed` holds the service, the service of the envelope around it if there is one, and the values.
        """
        if (label := self._known.get(packed)) is not None:
            return label
        service, outer, *values = _unpacked(packed)
        names = [self._within(self._shown(outer), self._shown(service)), *map(self._value, self.keys, values)]
        named = tuple(self._admit(place, name) for place, name in enumerate(names))
        if named not in self._numbers and len(self._numbers) >= self._max_sets:
            named = (named[0], *[OTHER_VALUE] * len(self.keys))
        if named not in self._numbers:
            self.last_number = self._numbers[named] = (self.last_number + 1) % MAX_SET_NUMBER
            self._sets[self.last_number] = named
        if len(self._known) > 2 * self._max_sets:
            self._known.clear()
        self._known[packed] = self._numbers[named] * LEVELS_PER_SET
        return self._known[packed]

    def names(self, label: int) -> tuple[str, str]:
        """(service, level)"""
        return self._set_of(label)[0], LEVELS[label % LEVELS_PER_SET]

    def level(self, label: int) -> int:
        return label % LEVELS_PER_SET

    def values(self, label: int) -> dict[str, str]:
        """The labels that `input.labels` names and the event has."""
        pairs = zip(self.keys, self._set_of(label)[1:], strict=True)
        return {key: value for key, value in pairs if value}

    def source(self, packed: bytes) -> dict[str, str]:
        """What an event's record says of the known labels, whatever `input.labels` names. They have no cap."""
        pairs = zip(KNOWN_LABELS, _unpacked(packed), strict=False)
        return {key: shown for key, value in pairs if value and (shown := self._value(key, value))}

    def service_shown_as(self, service: str) -> str:
        """What a service would count under, without taking a place for it."""
        has_place = not service or service in self._taken[0] or len(self._taken[0]) < self.max_services
        return service if has_place else OTHER_SERVICE

    def _set_of(self, label: int) -> tuple[str, ...]:
        return self._sets.get(label // LEVELS_PER_SET) or (OTHER_SERVICE, *[OTHER_VALUE] * len(self.keys))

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
