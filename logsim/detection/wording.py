"""A change as the commands and the API give it."""

from collections import defaultdict
from collections.abc import Sequence

from logsim.detection.change import Change, Place
from logsim.mining.slot_names import is_positional

OTHER_VALUES = "other values"  # than those that recur


def fields(change: Change) -> dict[str, object]:
    """For JSON."""
    return {name: value for name, value in vars(change).items() if name != "surprise"} | {"what": what(change)}


def where(change: Change) -> str:
    found = describe(change.confined)
    if change.whole_service:
        return f"the whole service; {found}" if found and change.change == "shifted" else "the whole service"
    return "one of many different errors" if change.scattered else found


def describe(found: Sequence[Place]) -> str:
    """`all from version 1.5.0, pod checkout-7d9f`"""
    by_share = defaultdict(list)
    for place in found:
        by_share["all" if place.share == 1 else f"{place.share:.0%}"].append(f"{place.key} {place.value}")
    return "; ".join(f"{share} from {', '.join(names)}" for share, names in by_share.items())


def what(change: Change) -> str:
    """`8 times slower: rt 24 ms → 194 ms`. It is empty for a change in counts."""
    before, after = change.before_value, change.after_value
    if change.change == "shifted":
        value, was, now = change.shares[0].value, change.shares[0].before, change.shares[0].after
        if was < 0.01 and now > 0.95:
            return f"{change.field} {before or OTHER_VALUES} → {after or OTHER_VALUES}"
        return f"{change.field} {value or OTHER_VALUES} in {was:.0%} → {now:.0%} of events"
    if not isinstance(before, int | float) or not isinstance(after, int | float):
        return ""
    if change.change == "diverged":
        return change.blame.reason if change.blame else f"{before:.0%} → {after:.0%} of requests took this step"
    service = change.step_to and change.step_to.service
    subject = _named(change.field) if change.field else f"the step to {service} " if service else "the next step "
    low, high = sorted((before, after))
    factor = f"{_rounded(high / low)} times {change.change}" if low else change.change
    shown = (_duration(value) if change.unit else _rounded(value, 10) for value in (before, after))
    return f"{factor}{' in the slowest 5%' * (change.statistic == 'tail')}: {subject}{' → '.join(shown)}"


def _named(field: str) -> str:
    """A slot that is named by its place, or by a word such as `in`, is plain from the template."""
    return "" if is_positional(field) or field in ("in", "after", "for", "of") else f"{field} "


def _duration(seconds: float) -> str:
    size, unit = (60, "min") if seconds >= 120 else (1, "s") if seconds >= 1 else (0.001, "ms")
    return f"{_rounded(seconds / size, 10)} {unit}"


def _rounded(number: float, whole_from: float = 3) -> str:
    return f"{number:,.0f}" if number >= whole_from else f"{number:.2g}"
