"""Notes that a new template may be the old one in other words. It changes no change's kind or rank."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from logsim.detection.change import Change, Reworded, Signal
from logsim.detection.severity import severity
from logsim.query.meaning.source import MAX_COMPARED
from logsim.query.meaning.wording import MAX_TEXT_LENGTH, concepts_in, plain
from logsim.rules.outcomes import WORDS
from logsim.state.source import MINUTE

MIN_COSINE = 0.65
SAME_TIME = 10 * MINUTE  # a rollout takes a while
SILENT_GAPS = 3  # a rare signal's silence is dated no better than to a few of its usual gaps

Cosines = Callable[[Sequence[str], Sequence[str]], list[list[float]] | None]

# Opposites lie as close as synonyms do. These are words, or the glossary's concepts.
_OPPOSITES = [
    pair.split("/")
    for pair in """
    start/stop, authentication/logout, enable/disable, create/delete, available/unreachable, connection/disconnected,
    allocate/release, pause/resume, send/receive, upload/download, sleep/wake, start/finished, transaction/rollback,
    opened/closed, added/removed, hit/miss, up/down, true/false, locked/unlocked, joined/left, 打开/关闭
    """.replace("\n   ", "")
    .strip()
    .split(", ")
]
_TROUBLES = {
    "cancel",
    "corrupt",
    "crash",
    "exhausted",
    "expired",
    "failure",
    "invalid",
    "not found",
    "not responding",
    "out of disk space",
    "out of memory",
    "permission denied",
    "refused",
    "timeout",
}
_NEGATION = re.compile(rf"^(?:no|not|never)$|n't$|{'|'.join(WORDS['negations'])}")


def with_rewordings(changes: Sequence[Change], cosines: Cosines) -> list[Change]:
    """The same, with `rewording_of`. The model is asked only if a signal came as another of its service went silent."""
    new, gone = ([change for change in changes if change.change == kind][:MAX_COMPARED] for kind in ("new", "gone"))
    if not (pairs := [(ours, old) for ours in new for old in gone if _may_replace(ours, old)]):
        return list(changes)
    texts, others = (list(dict.fromkeys(pair[side].template for pair in pairs)) for side in (0, 1))
    if not (rows := cosines(*([text[:MAX_TEXT_LENGTH] for text in side] for side in (texts, others)))):
        return list(changes)
    scores = [rows[texts.index(ours.template)][others.index(old.template)] for ours, old in pairs]
    found: dict[Signal, Reworded] = {}
    taken = set()
    for score, (ours, old) in sorted(zip(scores, pairs, strict=True), key=lambda scored: -scored[0]):
        if score >= MIN_COSINE and ours.signal not in found and old.signal not in taken:
            found[ours.signal] = Reworded(old.id, old.template)
            taken.add(old.signal)
    return [replace(change, rewording_of=found.get(change.signal)) for change in changes]


def _may_replace(new: Change, old: Change) -> bool:
    if new.service != old.service or new.id == old.id:
        return False
    slack = SAME_TIME + (SILENT_GAPS * MINUTE / old.before_rate if old.before_rate else 0)
    if new.onset is not None and old.onset is not None and abs(new.onset - old.onset) > slack:
        return False
    is_worse = severity(new.level, new.template) > severity(old.level, old.template)
    return not is_worse and not _are_opposed(new.template, old.template)


def _are_opposed(text: str, other: str) -> bool:
    ours, theirs = ({*words.split(), *concepts_in(words)} for words in (plain(text), plain(other)))
    if _is_negative(ours) != _is_negative(theirs):
        return True
    only_ours, only_theirs = ours - theirs, theirs - ours
    return any({a, b} & only_ours and {a, b} & only_theirs for a, b in _OPPOSITES)


def _is_negative(terms: set[str]) -> bool:
    return bool(terms & _TROUBLES) or any(map(_NEGATION.search, terms))
