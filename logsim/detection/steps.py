"""What changed in the steps of requests, as a few changes that each point to a service."""

from collections.abc import Iterator, Mapping, Sequence

from logsim.detection.change import Blame, Change, ChangeKind, Signal
from logsim.detection.diverged_steps import Divergence, divergences
from logsim.detection.requests import END, Requests, Signals
from logsim.detection.severity import WARNING, severity
from logsim.detection.slow_steps import Slowdown, slowdowns
from logsim.detection.step_spells import Spell
from logsim.display import shortened
from logsim.state.sample_rows import SampleRows

MAX_CHANGES = 20
HALF_SURE = 15  # the surprise at which a blame gets half of its weight
HALF_SLOW = 0.1  # and the seconds that a step must lose for that
HALF_LONG = 20  # and those that a spell must have lasted, if it is over
TAIL_WEIGHT, REWORDING_WEIGHT = 0.6, 0.4
LONGEST_QUOTE = 70


def step_changes(before: SampleRows, after: SampleRows, texts: Mapping[str, str]) -> list[Change]:
    """One change for each service and time, however many steps it affects. The samples must have all services."""
    if not (before.events["request"].any() and after.events["request"].any()):
        return []
    numbers = Signals()
    old, new = Requests(before, numbers), Requests(after, numbers)
    if not (len(old) and len(new)):
        return []
    signals = numbers.listed()
    slower = [_slower(each, texts) for each in slowdowns(old, new, signals)]
    diverged = list(_diverged(old, new, signals, texts))
    return sorted(slower + diverged, key=lambda change: -change.blame.weight if change.blame else 0)[:MAX_CHANGES]


def _slower(slowdown: Slowdown, texts: Mapping[str, str]) -> Change:
    step, service = slowdown.steps[0], slowdown.service
    change = _change("slower", step.source, step.spell, step.before, step.after, texts)
    change.step_to, change.before_value, change.after_value = step.target, step.before_value, step.after_value
    change.unit, change.statistic = "seconds", "tail" if step.is_tail else "median"
    source, target = step.source.service or "it", step.target.service or "it"
    place = f"within {source}" if source == target else f"from {source} to {target}"
    which = "the slowest tenth of " if step.is_tail else ""
    reason = f"{which}a step {place} takes {_duration(step.after_value)}, up from {_duration(step.before_value)}"
    if slowdown.at_that_time > 1:
        reason = f"{len(slowdown.steps)} of {slowdown.at_that_time} slowed steps start or end in it; {reason}"
    lost = max(each.after_value - each.before_value for each in slowdown.steps)
    weight = _certainty(sum(each.spell.surprise for each in slowdown.steps), step.spell) * slowdown.share
    weight *= (1 + lost / (lost + HALF_SLOW)) / 2 * (TAIL_WEIGHT if all(each.is_tail for each in slowdown.steps) else 1)
    change.blame = Blame(service, round(weight, 3), reason)
    return change


def _diverged(old: Requests, new: Requests, signals: Sequence[Signal], texts: Mapping[str, str]) -> Iterator[Change]:
    def is_failure(number: int) -> bool:
        return number != END and severity(signals[number].level, texts.get(signals[number].template_id, "")) >= WARNING

    def weight_of(found: Divergence) -> float:
        """A harmless line that is new, in place of another, may be no more than a release's new wording."""
        is_new = found.instead != END and not len(old.by_signal[found.instead])
        harm = REWORDING_WEIGHT if is_new and not is_failure(found.instead) else 1
        return harm * _certainty(found.spell.surprise, found.spell) * (1 - found.after_share / found.before_share / 2)

    told: list[Divergence] = []
    for found in sorted(divergences(old, new, signals, is_failure), key=weight_of, reverse=True):
        if not any(each.service == found.service and each.spell.overlaps(found.spell) for each in told):
            told.append(found)
            change = _change("diverged", signals[found.source], found.spell, found.before, found.after, texts)
            change.step_to = None if found.usual == END else signals[found.usual]
            change.before_value, change.after_value = round(found.before_share, 3), round(found.after_share, 3)
            change.blame = Blame(found.service, round(weight_of(found), 3), _why_diverged(found, signals, texts))
            yield change


def _why_diverged(found: Divergence, signals: Sequence[Signal], texts: Mapping[str, str]) -> str:
    def line(number: int) -> str:
        key, service, _ = signals[number]
        text = f'"{shortened(texts[key], LONGEST_QUOTE)}"' if key in texts else f"template {key}"
        return f"{text} in {service}" if service else text

    usual = "ended" if found.usual == END else f"went on to {line(found.usual)}"
    instead = "end there" if found.instead == END else f"go to {line(found.instead)}"
    return (
        f"requests first leave their usual way after {line(found.source)}: {found.before_share:.0%} {usual}, "
        f"and now {found.after_share:.0%} do; most others {instead}"
    )


def _change(
    kind: ChangeKind, source: Signal, spell: Spell, before: int, after: int, texts: Mapping[str, str]
) -> Change:
    change = Change.of(kind, source, texts.get(source.template_id, ""), before, after, spell.surprise)
    change.onset, change.end = spell.onset, spell.last if spell.has_ended else None
    return change


def _certainty(surprise: float, spell: Spell) -> float:
    return surprise / (surprise + HALF_SURE) * (spell.length / (spell.length + HALF_LONG) if spell.has_ended else 1)


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
