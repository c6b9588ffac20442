"""An incident in a few words: its title, and its effects as lines."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from logsim.detection.blame import Situation
from logsim.detection.change import COUNTED_KINDS, Change
from logsim.detection.importance import is_failure, silences
from logsim.detection.links import Directory
from logsim.detection.lives import is_loop, last_words
from logsim.detection.severity import severity
from logsim.detection.suspects import RARE, Suspect, gist, is_vague
from logsim.detection.wording import what
from logsim.display import shortened
from logsim.rules.calls import answer_in, call_failure

LONGEST_TITLE, LONGEST_EFFECT = 100, 240

_AMOUNTS = {"new": "new", "up": "more", "down": "fewer", "gone": "no more"}
_NOUNS = {"warn": "warnings", "error": "errors", "fatal": "fatal errors"}


class Effect(NamedTuple):
    services: list[str]
    text: str
    template_id: str


def title_of(suspects: Sequence[Suspect], changes: Sequence[Change], directory: Directory) -> str:
    """What happened to the first suspect."""
    service = suspects[0].service if suspects else changes[0].service
    own, name = [change for change in changes if change.service == service], service or "the service"
    failures = [change for change in own if is_failure(change)]
    telling = [change for change in failures if not is_vague(change)]
    failure = max(
        telling, key=lambda change: (severity(change.level, change.template), change.after >= RARE), default=None
    )
    if any(map(is_loop, own)):
        return f"{name} keeps restarting"
    if any(change.change == "stopped" for change in own):
        return f"{name} stopped"
    if failure and failure.scattered:
        return f"{name} logs many different errors"
    if failure:
        return f"{name}: {gist(failure, LONGEST_TITLE)}"
    if service in silences(own):
        words = last_words(own, silences(own)[service])
        how = "fell silent" if service in Situation(changes, directory).dead else "stopped logging its usual lines"
        return f"{name} {how}" + (f" after {gist(words, LONGEST_TITLE)}" if words else "")
    if any(is_failure(change) and call_failure(change.template) for change in changes):
        return f"calls to {name} fail"
    if failures:
        return shortened(f"{name}: {_subject(failures[0])} fails", LONGEST_TITLE)
    slower = next((change for change in own if change.change == "slower" and answer_in(change.template)), None)
    if slower or any(change.change == "slower" for change in changes):
        return shortened(f"{name} is slower" + (f" at {_subject(slower)}" if slower else ""), LONGEST_TITLE)
    return f"failures point to {name}"


def effects_of(changes: Sequence[Change]) -> list[Effect]:
    """All that happened to a route is one line, and so is a line of several services. Rare failures come last."""
    silent, groups = silences(changes), defaultdict[tuple[str, ...], list[Change]](list)
    for change in sorted(changes, key=lambda change: is_failure(change) and change.after < RARE):
        if change.service in silent and change.change in ("down", "gone") and not answer_in(change.template):
            groups["silent", change.service].append(silent[change.service])
        elif change.scattered:
            groups["scattered", change.service].append(change)
        elif change.change in (*COUNTED_KINDS, "slower") and answer_in(change.template) and not change.step_to:
            groups["route", _subject(change)].append(change)
        else:
            groups[change.change, gist(change, LONGEST_EFFECT)].append(change)
    return [
        Effect(sorted({change.service for change in own}), _worded(key[0], own), own[0].id)
        for key, own in groups.items()
    ]


def _worded(kind: str, changes: Sequence[Change]) -> str:
    first = changes[0]
    if kind == "silent":
        return f"usual lines stopped, {_rates(first)}"
    if kind == "scattered":
        return f"many different errors, {_rates(first)}, such as: {gist(first, LONGEST_EFFECT)}"
    if kind == "route":
        return f"{_subject(first)}: {', '.join(_of_route(changes))}"
    if kind == "restarted":
        return f"started {first.after} times" if first.after > 1 else "started"
    if kind == "stopped":
        return f"stopped: {first.template}"
    if kind in COUNTED_KINDS:
        return f"{_AMOUNTS[kind]} {_NOUNS.get(first.level, 'lines')}, {_rates(first)}: {gist(first, LONGEST_EFFECT)}"
    return f"{what(first)}: {gist(first, LONGEST_EFFECT)}"


def _of_route(changes: Sequence[Change]) -> list[str]:
    """By status. A proxy and its server count the same requests, so only one of them is shown."""
    found: dict[str, str] = {}
    for change in changes:
        if change.change == "slower":
            found.setdefault("slower", what(change))
        else:
            answer = answer_in(change.template)
            status = f"{answer.status}s" if answer and answer.status.isdigit() else "successes"
            found.setdefault(status, f"{status} {_rates(change)}")
    return list(found.values())


def _subject(change: Change) -> str:
    answer = answer_in(change.template)
    return answer.route if answer else change.template


def _rates(change: Change) -> str:
    if change.after == 1 and change.change == "new":
        return "once"
    before, after = (
        "<1" if 0 < rate < 1 else f"{rate:,.0f}" for rate in (change.before_rate or 0, change.after_rate or 0)
    )
    return f"{before} → {after}/min"
