"""What the page, `templates` and `show` say of a template: whether it is new or surging, and where it is confined."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf

from logsim.analysis.change import Line
from logsim.analysis.comparison import by_line
from logsim.analysis.confinement import PEERS, describe, places, seen_by_line
from logsim.analysis.detector import find_changes
from logsim.analysis.window import NothingToCompare, Window, floor_to
from logsim.history.origins import STEP
from logsim.history.source import HOUR, MINUTE, LabelPairs, Selection, Source
from logsim.state.marks import NEW_FOR, Marks, Surge
from logsim.state.reader import Summary

STALE_AFTER = 5 * MINUTE  # with no event at all; a surge that was going on by then is over


def find_marks(source: Source, now: float, labels: LabelPairs = (), new_for: float = NEW_FOR) -> Marks:
    """What `logsim changes` lists as new or as still up. A longer `new_for` widens its window."""
    if not (coverage := source.coverage()):
        return Marks()
    since = now - new_for
    try:
        window = Window.within(coverage, min(since, coverage.end) if new_for > NEW_FOR else None).with_history()
        changes = find_changes(source, window, labels)
    except NothingToCompare:  # a past that is too short, or a long silence
        return Marks(coverage.start if coverage.end - coverage.start > HOUR else None)
    new = [change for change in changes if change.change == "new" and (change.onset or 0) >= since]
    is_current = coverage.end > now - STALE_AFTER
    up = [change for change in changes if change.change == "up" and change.end is None and is_current]
    return Marks(
        baseline=window.since if window.since < coverage.start + HOUR + MINUTE else coverage.start,
        new=frozenset(change.line for change in new),
        surges={c.line: Surge(c.onset or window.since, c.after_rate or 0, c.before_rate or 0) for c in up},
        where={change.line: describe(change.confined) for change in (*new, *up) if change.confined},
    )


def say_where(source: Source, summaries: Sequence[Summary], now: float, labels: LabelPairs = ()) -> None:
    """Fills in `where` from the last hour's events, for the templates that have no change to speak for them."""
    start = floor_to(now - HOUR, STEP)
    wanted = {each.id: each for each in summaries if not each.where and each.last_seen >= start}
    details = source.details(wanted)
    if not any(seen.origins.periods or seen.series.labels for found in details for seen in found.seen):
        return
    selection = Selection(labels=labels)
    recent = by_line(source.counts([start, floor_to(now, HOUR) + 2 * HOUR], selection))
    busiest_first = sorted(recent, key=lambda line: (-recent[line][0], line))
    of_service, of_template = defaultdict[str, list[Line]](list), defaultdict[str, list[Line]](list)
    for line in busiest_first:
        of_service[line.service].append(line)
        if (one := wanted.get(line.template_id)) and line.service in one.services and line.level in one.levels:
            of_template[one.id].append(line)
    peers = {lines[0].service: of_service[lines[0].service][:PEERS] for lines in of_template.values()}
    details += source.details({line.template_id for lines in peers.values() for line in lines} - wanted.keys())
    seen = {line: [s for s in series if selection.holds(s.series)] for line, series in seen_by_line(details).items()}
    for key, (line, *others) in of_template.items():
        one, (events,) = wanted[key], recent[line]
        if found := places(line, one.template, events, (start, inf), seen, peers[line.service]):
            one.where = f"{line.level} in {line.service}: " * bool(others) + describe(found)
