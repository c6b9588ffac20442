"""An event's service and level, packed in one number."""

from collections.abc import Callable, Iterable

from logsim.events.escapes import without_colours
from logsim.events.levels import LEVELS

OTHER_SERVICE = "other"
LONGEST_SERVICE = 64
LEVELS_PER_SERVICE = 8


class Labels:
    """Service names come from the input, so they are cleaned, and those past the cap become `other`."""

    def __init__(self, max_services: int, redact: Callable[[str], str]) -> None:
        self.max_services = max_services
        self._redact = redact
        self.known: dict[str, int] = {}  # names as they came, for the kernel to look up first
        self._services: list[str] = []
        self.keep_only(())

    @property
    def is_full(self) -> bool:
        return len(self._services) - 2 >= self.max_services

    def keep_only(self, services: Iterable[str]) -> None:
        """Frees the places of all other services. Labels given out before then mean nothing afterwards."""
        kept = ["", OTHER_SERVICE, *sorted(set(services) - {"", OTHER_SERVICE})[: self.max_services]]
        if kept != self._services:
            self._services, self._numbers = kept, {service: number for number, service in enumerate(kept)}
            self.known.clear()

    def number(self, service: str) -> int:
        """The label of the service at the level `unknown`; add a level's place in LEVELS for another."""
        visible = "".join(filter(str.isprintable, without_colours(service[:512]))).strip("/ ")
        name = self._redact(visible)[:LONGEST_SERVICE]
        if name not in self._numbers and not self.is_full:
            self._numbers[name] = len(self._services)
            self._services.append(name)
        label = self._numbers.get(name, 1) * LEVELS_PER_SERVICE
        if len(self.known) > 4 * self.max_services:
            self.known.clear()
        if len(service) <= 512:
            self.known[service] = label
        return label

    def names(self, label: int) -> tuple[str, str]:
        """(service, level)"""
        service, level = divmod(label, LEVELS_PER_SERVICE)
        return self._services[service], LEVELS[level]
