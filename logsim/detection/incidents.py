"""Puts together the changes that belong together, by time and by what links them, and names their suspects."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from math import inf
from operator import attrgetter
from statistics import median_low
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from logsim.detection.change import Change, Signal
from logsim.detection.importance import by_onset, is_failure, ranked
from logsim.detection.links import NAMED, SPOKEN_OF, Directory, quotes_failure
from logsim.detection.lives import is_loop, life_changes
from logsim.detection.onsets import MIN_USUAL_RATE, change_point
from logsim.detection.report import changes_in, is_made_by
from logsim.detection.sampled import past_of, slow_spells
from logsim.detection.severity import DISASTER, severity
from logsim.detection.spells import LONGEST, Trigger, spells_in
from logsim.detection.steps import step_changes
from logsim.detection.story import effects_of, title_of
from logsim.detection.suspects import Suspect, is_vague, suspects_of
from logsim.detection.window import NothingToCompare, Window, floor_to
from logsim.detection.wording import fields
from logsim.errors import LogsimError
from logsim.rules.calls import answer_in, call_failure
from logsim.state.sample_rows import SampleRows, sample_of
from logsim.state.source import DAY, HOUR, MINUTE, Coverage, LabelPairs, Selection, Source, texts_of

ID_FORMAT, TAG_PART = "%Y%m%d-%H%M", 3
MAX_INCIDENTS = 50
MAX_SPELLS, MAX_OF_A_SERVICE = 600, 6  # the second is for one minute
SAMPLE_BYTES = 4 << 20
SURE_STEP = 0.6  # the weight of its blame, from which a change in a step is an incident
FIRST_DAY_FACTOR = 4
WANING = 0.15  # of an incident's events a minute
# In seconds.
AT_ONCE, NEAR, BEFORE = 3, 75, 120  # between two onsets; the last is how long before its effects a cause is sought
OVERLAP, RELAPSE = 30, 150
SPREADS_WITHIN = 10 * MINUTE
IN_ONE_SERVICE = 3 * MINUTE  # for two of its failures that each say why, and have nothing else in common
AFTERMATH = 5 * MINUTE  # for which a disaster counts as going on, though it is logged once


@dataclass(frozen=True)
class Incident:
    id: str  # the minute, in UTC, in which it first showed, and a tag for what showed
    start: float
    end: float | None  # None while it goes on
    title: str
    suspects: list[Suspect]  # the likeliest first
    changes: list[Change]  # the most important first

    def touches(self, services: Iterable[str]) -> bool:
        own = {change.service for change in self.changes} | {suspect.service for suspect in self.suspects[:1]}
        return not own.isdisjoint(services)

    def fields(self) -> dict[str, object]:
        """For JSON."""
        effects = [effect._asdict() for effect in effects_of(self.changes)]
        return vars(self) | {"effects": effects, "changes": list(map(fields, self.changes))}


class IncidentScope(NamedTuple):
    """About the incidents that went on at some time in a range, by default the last day."""

    since: float | None = None
    until: float | None = None
    labels: LabelPairs = ()  # the events that are judged
    services: tuple[str, ...] = ()  # it hides the incidents that touch none of them
    id: str | None = None  # with no range, that is taken from the id
    most: int = MAX_INCIDENTS
    last: float | None = None  # seconds before `until` or now, in place of `since`

    def at(self, now: float) -> "IncidentScope":
        return self._replace(since=(self.until or now) - self.last, last=None) if self.last else self


class IncidentReport(NamedTuple):
    since: float = 0
    until: float = 0
    total: int = 0
    ongoing: int = 0  # of those
    incidents: Sequence[Incident] = ()  # the newest first
    caveat: str = ""  # how the answer differs from what was asked for

    def fields(self) -> dict[str, object]:
        """For JSON."""
        return self._asdict() | {"incidents": [incident.fields() for incident in self.incidents]}


def find_incidents(source: Source, scope: IncidentScope, tell: Callable[["Outline"], Incident]) -> IncidentReport:
    """Finding incidents is cheap. Telling each costs about as much as `logsim changes`."""
    since, until, labels, services, wanted, most, _ = scope
    if not (coverage := source.coverage()):
        return IncidentReport()
    if wanted:
        return _find_by_id(source, coverage, wanted, scope, tell)
    end = min(until or inf, coverage.end)
    start = min(max(end - DAY if since is None else since, coverage.minutes_from), end)
    outlines, is_cut = _begun_by(source, coverage, start, end, labels) if (since or 0) <= end else ([], False)
    told = [tell(outline) for outline in outlines[: MAX_INCIDENTS if services else most]]
    caveat = "The range has too much to judge, so its oldest incidents are left out; end it earlier for them" * is_cut
    if services:
        told = [incident for incident in told if incident.touches(services)]
        if len(outlines) > MAX_INCIDENTS:
            caveat = f"Only the newest {MAX_INCIDENTS} incidents were searched for the service; end the range earlier"
    ends = [each.end for each in told] if services else [each.end for each in outlines]
    return IncidentReport(start, end, len(ends), ends.count(None), told[:most], caveat)


def _find_by_id(
    source: Source, coverage: Coverage, wanted: str, scope: IncidentScope, tell: Callable[["Outline"], Incident]
) -> IncidentReport:
    """The range and the services may hide the incident, but have no say in which one is meant."""
    end = min(_time_of(wanted) + HOUR, coverage.end)
    start = min(max(_time_of(wanted) - HOUR, coverage.minutes_from), end)
    outlines, _ = _begun_by(source, coverage, start, end, scope.labels)
    if not (outline := _with_id(outlines, wanted)):
        return IncidentReport(start, end)
    if outline.start > (scope.until or inf) or (outline.end or inf) <= (scope.since or 0):
        return IncidentReport(start, end, caveat=f"Incident {outline.id} is left out, since it is outside the range")
    incident = tell(outline)
    if scope.services and not incident.touches(scope.services):
        caveat = f"Incident {outline.id} is left out, since it does not touch {' or '.join(scope.services)}"
        return IncidentReport(start, end, caveat=caveat)
    caveat = f"No incident has the id {wanted}; this is the nearest match, {outline.id}" * (outline.id != wanted)
    return IncidentReport(start, end, 1, int(incident.end is None), [incident][: scope.most], caveat)


def _begun_by(
    source: Source, coverage: Coverage, start: float, end: float, labels: LabelPairs
) -> tuple[list["Outline"], bool]:
    later = end + LONGEST * MINUTE  # to see how those ended that still went on
    outlines, is_cut = _search(source, start, later if later < coverage.end else None, labels)
    return [outline for outline in outlines if outline.start <= end], is_cut


def outlines_in(source: Source, since: float, until: float | None, labels: LabelPairs = ()) -> list["Outline"]:
    """Of the incidents that went on at some time in a range, the newest first."""
    return _search(source, since, until, labels)[0]


def _search(source: Source, since: float, until: float | None, labels: LabelPairs) -> tuple[list["Outline"], bool]:
    """Also says whether the range's oldest spells were cut."""
    if not (coverage := source.coverage()):
        return [], False
    try:
        window = Window.within(coverage, since, until)
    except NothingToCompare:
        return [], False
    spells = [*spells_in(source, window, labels), *_sampled_spells(source, window, labels)]
    clocks = source.wrong_clocks()
    spells = [spell for spell in spells if not is_made_by(clocks, spell.change)]
    spells = _chief(spells)
    is_cut = any((spell.change.end or inf) > since for spell in spells[:-MAX_SPELLS])
    spells = spells[-MAX_SPELLS:]
    sample = _sample_at_onsets(source, spells, labels)
    for spell in spells:
        _date(spell.change, sample)
    outlines = _grouped(spells, Directory(SampleRows(), sample, [source]))
    for outline in outlines:
        outline.others = [other for other in outlines if other is not outline]
    return sorted((each for each in outlines if (each.end or inf) > since), key=lambda each: -each.start), is_cut


def _with_id(outlines: Sequence["Outline"], wanted: str) -> "Outline | None":
    """An id from an incident's first minutes may be gone, as when two turn out to be one. It still leads to it."""
    if same := next((each for each in outlines if each.id == wanted), None):
        return same
    at, tag = _time_of(wanted), "".join(wanted.split("-")[2:3])
    # Incidents share lines, such as a proxy's 500, so a tag that names one leads to no other.
    named = [each for each in outlines if each.id.endswith(f"-{tag}")]

    def tags(outline: Outline) -> list[str]:
        return [own for change in outline.changes if (own := _tag_of(change)).startswith(tag[:TAG_PART])]

    then = (each for each in named or outlines if each.start - AFTERMATH <= at <= (each.end or inf) + MINUTE)
    return min(filter(tags, then), key=lambda each: (tag not in tags(each), abs(each.noticed - at)), default=None)


def _tag_of(change: Change) -> str:
    """Its service and its template. The first part still holds once the template has widened."""
    return xxh3_64_hexdigest(change.service.encode())[:TAG_PART] + change.id[:TAG_PART]


def _time_of(incident_id: str) -> float:
    try:
        return datetime.strptime("-".join(incident_id.split("-")[:2]), ID_FORMAT).replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise LogsimError("an incident's id looks like 20270104-0815-c4e06a") from None


class Outline:
    """The spells of one incident, before its effects and its suspects are worked out."""

    def __init__(self, spells: list[Trigger]) -> None:
        self.spells = spells
        self.others: list[Outline] = []

    @property
    def id(self) -> str:
        """From what showed first, and not from its place among other incidents, which changes as more is read."""

        def precedence(spell: Trigger) -> tuple[int, float, float, Signal]:
            change = spell.change
            weight = severity(change.level, change.template) * is_failure(change)
            return spell.noticed, -weight, -spell.first_events, change.signal

        first = min(self.spells, key=precedence)
        return f"{datetime.fromtimestamp(first.noticed, UTC):{ID_FORMAT}}-{_tag_of(first.change)}"

    @property
    def changes(self) -> list[Change]:
        return [spell.change for spell in self.spells]

    @property
    def noticed(self) -> int:
        return min(spell.noticed for spell in self.spells)

    @property
    def start(self) -> float:
        return by_onset(self.changes)[0].start

    @property
    def end(self) -> float | None:
        """Counts say more exactly than durations when it was over."""
        counted = [change for change in self.changes if change.change != "slower"]
        end = max(c.end or inf for c in counted) if counted else median_low(c.end or inf for c in self.changes)
        return end if end < inf else None

    def is_open_at(self, time: float) -> bool:
        """A rare failure's spell bridges gaps, and must not tie one outage to the next."""
        rates = [(change.after_rate or 0, _lasts_until(change)) for change in self.changes]
        going_on = sum(rate for rate, end in rates if end > time)
        is_waning = going_on < WANING * sum(rate for rate, _ in rates)
        return time - self.start <= NEAR or (any(end > time for _, end in rates) and not is_waning)

    def told(self, source: Source, labels: LabelPairs, zone: tzinfo | None = UTC) -> Incident:
        """Adds what `logsim changes` finds around its start and belongs to it."""
        coverage = source.coverage()
        assert coverage
        until = min(self.end or inf, self.start + HOUR, coverage.end) + 1
        try:
            _, evidence = changes_in(source, Window.within(coverage, self.start - BEFORE, until), labels)
            found, directory = evidence.changes, evidence.directory
        except NothingToCompare:
            found, directory = [], Directory(SampleRows(), SampleRows(), [source])
        own = {(change.signal, change.family): change for change in reversed(self.changes)}
        changes = list(self.changes)
        for change in found:
            if same := own.get((change.signal, change.family)):
                same.confined = same.confined or change.confined
                same.change = "up" if same.change == "new" and change.change == "up" else same.change
            elif self._takes(change, directory):
                changes.append(change)
        changes = ranked(changes)
        suspects = suspects_of(changes, directory, zone)
        return Incident(self.id, self.start, self.end, title_of(suspects, changes, directory), suspects, changes)

    def _takes(self, change: Change, directory: Directory) -> bool:
        is_life = change.change in ("stopped", "restarted")
        if not self.start - (BEFORE if is_life or is_failure(change) else NEAR) <= change.start < (self.end or inf):
            return False
        if change.change in ("down", "gone") and severity(change.level, change.template) > 2:
            return False  # an earlier incident's end
        rivals = [other for other in self.others if other.start - NEAR <= change.start < (other.end or inf)]
        if any(change.signal == own.signal for other in rivals for own in other.changes):
            return False
        if any(_are_linked(change, own, directory) for own in self.changes):
            return True
        services = {own.service for own in self.changes}
        named = {target for own in self.changes for target in _named(own, directory, SPOKEN_OF)}
        if _says_why(change, directory):
            services = {own.service for own in self.changes if change.start - own.start <= IN_ONE_SERVICE}
        if change.service in services | named or (change.blame and change.blame.service in services | named):
            return True
        is_telling = is_failure(change) or change.change in ("stopped", "slower", "diverged") or change.whole_service
        return is_telling and not rivals and abs(change.start - self.start) <= NEAR


def _sampled_spells(source: Source, window: Window, labels: LabelPairs) -> list[Trigger]:
    """Restart loops and slowdowns, which counts do not show."""
    span = (floor_to(window.since - 2 * HOUR, MINUTE), window.until)
    sample = sample_of(source, span, Selection(labels=labels), SAMPLE_BYTES * (1 + (span[1] - span[0]) // (6 * HOUR)))
    texts = texts_of(source, {sample.words[key] for key in sample.places_in("template")}, False)
    past = past_of(source, labels)
    steps = step_changes(SampleRows(), sample, texts, past)
    found = [
        *filter(is_loop, life_changes(SampleRows(), sample, texts)),
        *slow_spells(sample, texts, span[0], past),
        *(c for c in steps if c.change == "slower" and c.id in texts and c.blame and c.blame.weight >= SURE_STEP),
    ]
    return [Trigger(c, floor_to(c.onset, MINUTE)) for c in found if c.onset and _is_severe(c, window.coverage.start)]


def _is_severe(change: Change, history_start: float) -> bool:
    """On the first day nothing can excuse a nightly job, so a slowdown must be worse."""
    if change.change != "slower":
        return True
    least = FIRST_DAY_FACTOR if change.start - history_start < DAY else 1
    return change.statistic != "tail" and float(change.after_value or 0) >= least * float(change.before_value or 0)


def _chief(spells: Iterable[Trigger]) -> list[Trigger]:
    """Each is compared with every other, so a flood is cut. The rest of it comes back when its incident is told."""
    taken, kept = Counter[tuple[int, str]](), []
    for spell in sorted(spells, key=lambda spell: (spell.noticed, is_failure(spell.change), -spell.change.after)):
        taken[key := (spell.noticed, spell.change.service)] += 1
        if taken[key] <= MAX_OF_A_SERVICE:
            kept.append(spell)
    return kept


def _sample_at_onsets(source: Source, spells: Iterable[Trigger], labels: LabelPairs) -> SampleRows:
    spans: list[list[int]] = []
    for minute in sorted({floor_to(spell.change.start, MINUTE) for spell in spells}):
        if not spans or minute - MINUTE > spans[-1][1]:
            spans.append([minute - MINUTE, 0])
        spans[-1][1] = minute + 2 * MINUTE
    wanted = Selection(labels=labels, services=tuple(sorted({spell.change.service for spell in spells})))
    return SampleRows.joined([sample_of(source, (a, b), wanted, SAMPLE_BYTES) for a, b in spans[-2 * MAX_INCIDENTS :]])


def _date(change: Change, sample: SampleRows) -> None:
    """Gives a spell the time of its first event, or a silence that of the last one before it."""
    first = floor_to(change.start, MINUTE)
    is_own = sample.passing("service", change.service.__eq__)
    if change.whole_service:
        times = np.sort(sample.events["time"][is_own & sample.passing("template", change.id.__eq__)])
        times = times[(times >= first - MINUTE) & (times < first + MINUTE)]
        if len(times):
            change.onset = float(times[np.argmax(np.diff(times, append=first + 2 * MINUTE))])
            change.exact = not sample.events["needed"].any()
    elif change.change in ("new", "up") and not (change.scattered and change.level == "unknown"):
        is_own &= sample.passing("level", change.level.__eq__)
        if not change.scattered:
            is_own &= sample.passing("template", change.id.__eq__)
        start = first - MINUTE * bool(change.before_rate)
        times = np.sort(sample.events["time"][is_own])
        if len(times := times[(times >= start) & (times < first + 2 * MINUTE)]):
            usual = max(change.before_rate or 0, MIN_USUAL_RATE)
            second = change_point(
                np.bincount((times - start).astype(int)).tolist(), usual, max(change.after_rate or 0, 2 * usual)
            )
            change.onset, change.exact = float(times[times >= start + second][0]), True
            change.end = change.onset if change.after == 1 and change.end else change.end


def _grouped(spells: Sequence[Trigger], directory: Directory) -> list[Outline]:
    outlines: list[Outline] = []
    # The failures come first. Most silences and slowdowns are effects, and must not tie two causes together.
    for spell in sorted(spells, key=lambda s: (not is_failure(s.change), s.change.start, s.change.signal)):
        change = spell.change
        open_ = [each for each in outlines if each.is_open_at(change.start)]
        found = [each for each in open_ if any(_are_linked(own, change, directory) for own in each.changes)]
        likely = [each for each in open_ if _may_join(each.changes, change, directory)]
        found = found or likely[-1:]
        outlines = [each for each in outlines if each not in found]
        outlines.append(Outline([*(own for each in found for own in each.spells), spell]))
        outlines.sort(key=lambda each: each.start)
    return _with_relapses(outlines)


def _with_relapses(outlines: Sequence[Outline]) -> list[Outline]:
    """The same failures, back within minutes and with nothing new among them, are the same incident."""
    kept: list[Outline] = []
    for outline in outlines:
        signals = {change.signal for change in outline.changes}
        earlier = (each for each in kept if outline.start - (each.end or inf) < RELAPSE)
        if same := next((each for each in earlier if signals <= {change.signal for change in each.changes}), None):
            same.spells += outline.spells
        else:
            kept.append(outline)
    return kept


def _lasts_until(change: Change) -> float:
    if change.change == "slower":  # a long slowdown must not take in the outages that happen during it
        return min(change.end or inf, change.start + AFTERMATH)
    is_crash = is_failure(change) and severity(change.level, change.template) >= DISASTER and change.after < 5
    return max(change.end or inf, change.start + AFTERMATH * is_crash)


def _are_together(one: Change, other: Change) -> bool:
    first, second = sorted((one, other), key=attrgetter("start"))
    return second.start + OVERLAP < _lasts_until(first) or second.start - first.start <= NEAR / 2


def _are_linked(one: Change, other: Change, directory: Directory) -> bool:
    if not _are_together(one, other):
        return False
    gap = abs(one.start - other.start)
    # A proxy answers 500 for every fault behind it, so that ties none of them to another.
    if one.service == other.service and not (_is_status(one) or _is_status(other)):
        first, second = sorted((one, other), key=attrgetter("start"))
        is_disaster = severity(first.level, first.template) >= DISASTER
        may_be_unrelated = is_failure(first) and not is_disaster and _says_why(second, directory)
        if gap <= (IN_ONE_SERVICE if may_be_unrelated else SPREADS_WITHIN):
            return True
    if one.id == other.id or (_route(one) and _route(one) == _route(other)):
        return True
    for effect, cause in ((one, other), (other, one)):
        if is_failure(effect) and is_failure(cause) and quotes_failure(effect, cause):
            return True
        if (
            is_failure(effect)
            and call_failure(effect.template)
            and cause.service in _named(effect, directory, SPOKEN_OF)
        ):
            return True
    if not (is_failure(one) and is_failure(other)):
        return False
    targets = [_named(each, directory, NAMED) for each in (one, other)]
    within = SPREADS_WITHIN if one.service == other.service else NEAR
    return bool(targets[0] & targets[1] and gap <= within) or directory.share_a_request(one.signal, other.signal)


def _may_join(members: Sequence[Change], change: Change, directory: Directory) -> bool:
    """Bare failures that already have their cause take in no second one."""
    if _says_why(change, directory):
        members = [own for own in members if _says_why(own, directory)] or members
    return any(_may_follow(own, change, directory) for own in members)


def _may_follow(one: Change, other: Change, directory: Directory) -> bool:
    """With no link, only time speaks: for a failure that gives no one reason, for a silence and for a slowdown."""
    if not _are_together(one, other):
        return False
    earlier, later = sorted((one, other), key=attrgetter("start"))
    gap, are_failures = later.start - earlier.start, is_failure(earlier) and is_failure(later)
    if are_failures and not _is_status(later) and all(directory.has_requests(c.signal) for c in (one, other)):
        return False  # they share none, or they would be linked
    if _is_bare(later, directory):
        return gap <= SPREADS_WITHIN
    if _is_bare(earlier, directory) or not are_failures or (one.scattered and other.scattered):
        return gap <= NEAR
    # One that names what it could not reach has its own explanation. A disaster takes a while to be felt.
    within = NEAR if severity(earlier.level, earlier.template) >= DISASTER else AT_ONCE
    return gap <= within and all(c.exact and not _named(c, directory, NAMED) for c in (one, other))


def _is_bare(change: Change, directory: Directory) -> bool:
    """A 500, or a failed call that names nobody."""
    if not is_failure(change):
        return False
    return bool(answer_in(change.template) or (call_failure(change.template) and not _named(change, directory, NAMED)))


def _says_why(change: Change, directory: Directory) -> bool:
    return is_failure(change) and not _is_bare(change, directory)


def _named(change: Change, directory: Directory, least_strength: float) -> set[str]:
    return {link.target for link in directory.links(change) if link.strength >= least_strength}


def _is_status(change: Change) -> bool:
    return is_failure(change) and is_vague(change)


def _route(change: Change) -> str | None:
    answer = answer_in(change.template)
    return answer and answer.route
