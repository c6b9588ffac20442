"""The `mining` section of the configuration."""

import re

import msgspec

from logsim.mining.pin_syntax import Pin
from logsim.rules.patterns import check_patterns
from logsim.section import Duration, Positive, Section

SLOT_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,31}")


class PinSettings(Section, frozen=True):
    match: tuple[str, ...] = ()
    fields: tuple[str | dict[str, str], ...] | dict[str, str] = ()
    owner: str = ""
    runbook: str = ""
    mute: bool = False


class MiningSettings(Section, frozen=True):
    capacity: Positive = 50_000
    idle_time: Duration = Duration(30 * 86400)
    masks: dict[str, str] = {}  # noqa: RUF012
    secrets: tuple[str, ...] = ()
    pinned: dict[str, str | PinSettings] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        for name in self.masks:
            if not SLOT_NAME.fullmatch(name):
                raise ValueError(f"masks.{name}: the name must be in capitals, such as ORDER_ID")
            check_patterns(f"masks.{name}", [self.masks[name]])
        for number, pattern in enumerate(self.secrets, 1):
            try:
                check_patterns("secrets", [pattern])
            except ValueError:  # its words quote the pattern, which may be the secret itself
                fault = f"must be RE2 patterns that do not match empty text, and entry {number} is not"
                raise ValueError(f"secrets: {fault}") from None
        names: dict[str, str] = {}
        for pin in self.pins():
            for text, *_ in pin.patterns:
                if names.setdefault(text, pin.name) != pin.name:
                    raise ValueError(f"pinned.{pin.name}: {names[text]} has the same pattern; keep one of them")
        if self.idle_time <= 0:
            raise ValueError("idle_time: must be above zero")

    def pins(self) -> list[Pin]:
        pins = []
        for name, given in self.pinned.items():
            try:
                whole = PinSettings(match=(given,)) if isinstance(given, str) else given
                pins.append(Pin.of(name, **msgspec.structs.asdict(whole)))
            except ValueError as error:
                raise ValueError(f"pinned.{name}: {error}") from None
        return pins
