"""What changed in the steps of requests, as a few changes that each point to a service."""

from collections.abc import Iterator, Mapping, Sequence

from logsim.detection.change import Blame, Change, Signal
from logsim.detection.diverged_steps import Divergence, divergences
from logsim.detection.precedents import SampleReader
from logsim.detection.requests import END, ends_of
from logsim.detection.severity import WARNING, severity
from logsim.detection.slow_steps import Slowdown, slowdowns
from logsim.detection.step_search import StepSearch
from logsim.detection.tracks import Spell
from logsim.detection.wording import what
from logsim.display import shortened
from logsim.state.sample_rows import SampleRows

MAX_CHANGES = 20
HALF_SURE = 15  # the surprise at which a blame gets half of its weight
HALF_SLOW = 0.1  # and the seconds that a step must lose for that
HALF_LONG = 20  # and those that a spell must have lasted, if it is over
TAIL_WEIGHT, REWORDING_WEIGHT = 0.6, 0.4
LONGEST_QUOTE = 50


def step_changes(
    before: SampleRows, after: SampleRows, texts: Mapping[str, str], past: SampleReader | None = None
) -> list[Change]:
    """One change for each service and time, however many steps it affects. The samples must have all services.

    With a `past`, `after` follows `before`, which may be empty. Otherwise they are two cohorts.
    """
    if not after.events["request"].any() or not len((search := StepSearch(before, after, past)).after):
        return []
    found = [*(_slower(each, search.signals, texts) for each in slowdowns(search)), *_diverged(search, texts)]
    return sorted(found, key=lambda change: -change.blame.weight if change.blame else 0)[:MAX_CHANGES]


def _slower(slowdown: Slowdown, signals: Sequence[Signal], texts: Mapping[str, str]) -> Change:
    steps, first = slowdown.steps, slowdown.steps[0]
    change = _finished(first.change, first.spell, signals[ends_of(first.step)[1]], texts)
    reason = f"from {change.service or 'its line'}, {what(change)}"
    own = sum(slowdown.service in each.services for each in steps)
    if slowdown.at_that_time > 1:
        reason = f"{own} of {slowdown.at_that_time} slowed steps start or end in it; {reason}"
    lost = max(each.after - each.before for each in steps)
    weight = _certainty(sum(each.spell.surprise for each in steps), first.spell) * slowdown.share
    weight *= (1 + lost / (lost + HALF_SLOW)) / 2
    weight *= TAIL_WEIGHT if all(each.change.statistic == "tail" for each in steps) else 1
    change.blame = Blame(slowdown.service, round(weight, 3), reason)
    return change


def _diverged(search: StepSearch, texts: Mapping[str, str]) -> Iterator[Change]:
    signals = search.signals

    def is_failure(number: int) -> bool:
        return number != END and severity(signals[number].level, texts.get(signals[number].template_id, "")) >= WARNING

    def weight_of(each: Divergence) -> float:
        """A harmless line that is new, in place of another, may be no more than a release's new wording."""
        is_new = each.instead != END and not len(search.usual.by_signal[each.instead])
        harm = REWORDING_WEIGHT if is_new and not is_failure(each.instead) else 1
        spell = each.found.spell
        return harm * _certainty(spell.surprise, spell) * (1 - each.after_share / each.before_share / 2)

    told: list[Divergence] = []
    for each in sorted(divergences(search, is_failure), key=weight_of, reverse=True):
        if not any(other.service == each.service and other.found.spell.overlaps(each.found.spell) for other in told):
            told.append(each)
            change = _finished(*each.found, None if each.usual == END else signals[each.usual], texts)
            change.before_value, change.after_value = round(each.before_share, 3), round(each.after_share, 3)
            change.blame = Blame(each.service, round(weight_of(each), 3), _why_diverged(each, signals, texts))
            yield change


def _why_diverged(found: Divergence, signals: Sequence[Signal], texts: Mapping[str, str]) -> str:
    def line(number: int) -> str:
        key, service, _ = signals[number]
        text = f'"{shortened(texts[key], LONGEST_QUOTE)}"' if key in texts else f"template {key}"
        return f"{text} in {service}" if service else text

    usual = "ended" if found.usual == END else f"went on to {line(found.usual)}"
    instead = "end there" if found.instead == END else f"go to {line(found.instead)}"
    return (
        f"after {line(found.source)}, {found.before_share:.0%} of requests {usual}; "
        f"now {found.after_share:.0%} do, and most others {instead}"
    )


def _finished(change: Change, spell: Spell, target: Signal | None, texts: Mapping[str, str]) -> Change:
    """Its counts are of the requests that the sample has."""
    change.template, change.field, change.step_to = texts.get(change.id, ""), None, target
    change.before, change.after = spell.track.split, len(spell.track.code) - spell.track.split
    return change


def _certainty(surprise: float, spell: Spell) -> float:
    length = spell.span[1] - spell.span[0]
    return surprise / (surprise + HALF_SURE) * (1 if spell.end is None else length / (length + HALF_LONG))
