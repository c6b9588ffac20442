"""Lists and details of templates, for the page and the commands."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from heapq import nlargest
from operator import attrgetter
from typing import Any

from logsim.analysis.window import USUAL_WINDOW
from logsim.events.levels import LEVELS
from logsim.history.source import HOUR, MINUTE
from logsim.meaning.ranking import Hit
from logsim.mining._fingerprints import hamming
from logsim.query.answers import Detail, Listing, Named, Relative, Sort, Summary, Tallies, UnknownTemplate, View
from logsim.query.likeness import find_like, related_to
from logsim.query.marks import NEW_FOR, Lead, Mark, confinements, marks_of
from logsim.query.notices import Notice, lacks_counts, notices_about
from logsim.query.pin_yaml import pin_yaml
from logsim.query.ranges import Range, bins_of
from logsim.query.replica import Entry, Filter, Key, Ranking, Replica
from logsim.query.search import ID_PREFIX, words_of
from logsim.query.stored import MAX_NEIGHBOURS
from logsim.query.threads import lazy
from logsim.query.verdicts import Case, Verdict, judge

MAX_SUPERSEDED = 100
MAX_POINTERS = 3
MAX_CANDIDATES = 5
MAX_RIVALS = 10_000
STALE_AFTER = 5 * MINUTE  # of reading with no event at all; a surge that was going on by then is over

_SORT_KEYS: dict[Sort, Key] = {
    "bytes": "bytes",
    "first_seen": "first_seen",
    "last_seen": "last_seen",
    "level": "level",
    "service": "services",
    "template": "text",
}


class Reader:
    """Answers for one view at one moment. A template's counts include those of the templates that it superseded."""

    def __init__(
        self, replica: Replica, view: View, now: float, verdict_on: Callable[[Case], Verdict | None] | None = None
    ) -> None:
        """`verdict_on` may keep verdicts for later, and give None for one that is not ready."""
        self.replica, self.view, self.now = replica, view, now
        self.is_judging = False
        self._verdict_on = verdict_on or (lambda case: judge(replica, case, now))
        self._verdicts: dict[Case, Verdict] = {}
        self._about_meaning: list[Notice] = []
        self._coverage = replica.coverage()
        healths = [member.health for member in replica.members() if not member.problem]
        is_stopped = all(health.trouble for health in healths)
        self._last_read = max(health.since or now for health in healths) if is_stopped else now
        is_late = is_stopped or any(health.is_behind for health in healths)
        known_until = min(self._coverage.end, now) if self._coverage and is_late else now
        self.bins = bins_of(view.range, self._coverage, now, known_until)
        self._until = view.range.until if view.range.until is not None and view.range.until <= now else None

    @property
    def notices(self) -> list[Notice]:
        return notices_about(self.replica.members(), self.now) + self._about_meaning

    @lazy
    def found(self) -> set[str] | None:
        """The ids that the search leaves, or None if there is no search."""
        if not self.view.search.strip():
            return None
        return set(self._hits) if self.view.by_meaning else self.replica.search(self.view.search)

    @lazy
    def _hits(self) -> dict[str, Hit]:
        if not (self.view.by_meaning and self.view.search.strip()):
            return {}
        hits, self._about_meaning = find_like(self.replica, self.view.search, self.view.filter, self.bins.span)
        return hits

    def verdict(self, asked: Range) -> Verdict:
        """Empty while the detector is still at work."""
        labels, coverage = self.view.filter.labels, self._coverage
        case = Case(labels, 0 if asked.is_whole else asked.since, asked.last, self._until)
        if self._until is not None and asked.last:
            case = Case(labels, self._until - asked.last, None, self._until)
        is_live = coverage and coverage.start < self.now - 2 * USUAL_WINDOW and coverage.end > self.now - MINUTE
        if is_live and case.last == USUAL_WINDOW:  # the same window, but for part of a minute
            case = Case(labels)
        if case not in self._verdicts:
            verdict = self._verdict_on(case)
            self.is_judging |= verdict is None
            self._verdicts[case] = verdict or Verdict()
        return self._verdicts[case]

    @property
    def _latest(self) -> Verdict:
        """On the end of the range. A long range has bins too coarse for what is going on now."""
        return self.verdict(Range() if self._until is None else self.view.range)

    @lazy
    def _new(self) -> tuple[Verdict, float]:
        """The verdict that says what is new, and since when a line must have appeared."""
        asked = Range(last=self.view.new_for) if self.view.new_for is not None else self.view.range
        if self._until is not None:
            return self._latest, 0 if self.view.new_for is None else self._until - self.view.new_for
        since = 0 if asked.is_whole else self.now - (asked.last or 0) if asked.since is None else asked.since
        if since < self.now - NEW_FOR:
            return self.verdict(asked), since
        return self._latest, self.now - NEW_FOR if self.view.new_for is None else since

    @lazy
    def marks(self) -> dict[str, Mark]:
        """What `logsim changes` lists as new or as still up."""
        verdict, since = self._new
        judged = (*verdict.changes, *self._latest.changes)  # the verdict on a long range is renewed less often
        changes = list({c.line: c for c in judged if c.change == "new" and (c.onset or 0) >= since}.values())
        if self._until is not None or (self._coverage and self._coverage.end > self._last_read - STALE_AFTER):
            changes += [change for change in self._latest.changes if change.change == "up" and change.end is None]
        return marks_of(change for change in changes if self.view.filter.holds(change.line))

    @property
    def baseline(self) -> float | None:
        """Nothing seen before then is new. None until there is a past to compare with."""
        if not (coverage := self._coverage):
            return None
        if not (window := self._new[0].window):  # a past that is too short, or a long silence
            return coverage.start if coverage.end - coverage.start > HOUR else None
        return window.since if window.since < coverage.start + HOUR + MINUTE else coverage.start

    def ranking(self, key: Key | None) -> Ranking:
        ranking = self.replica.ranking(self.view.filter, self.bins.span, key)
        if self.found is not None:
            ranking.events = {key: events for key, events in ranking.events.items() if key in self.found}
        return ranking

    def tallies(self, events: Mapping[str, int]) -> Tallies:
        marks = [mark for key, mark in self.marks.items() if key in events]
        new, surging = sum(mark.new_since is not None for mark in marks), sum(bool(mark.surge) for mark in marks)
        return Tallies(len(events), sum(events.values()), new, surging)

    def find(self, listing: Listing) -> tuple[list[str], Tallies]:
        """The ids in order, and the view's tallies. Ties go by count, and then by id."""
        ranking = self.ranking(_SORT_KEYS.get(listing.sort))
        ids = sorted(ranking.events)
        if listing.new:
            ids = [key for key in ids if key in self.marks and self.marks[key].new_since is not None]
        if listing.surging:
            ids = [key for key in ids if key in self.marks and self.marks[key].surge]
        if listing.sort != "count":
            ids.sort(key=ranking.events.__getitem__, reverse=True)
        is_descending = (listing.sort in ("service", "template")) == listing.reverse
        ids.sort(key=self._sort_key(listing.sort, ranking), reverse=is_descending)
        return ids, self.tallies(ranking.events)

    def _sort_key(self, sort: Sort, ranking: Ranking) -> Callable[[str], Any]:
        """Services and levels are sorted as their rows show them."""
        keys, marks = ranking.keys, self.marks
        match sort:
            case "count":
                return ranking.events.__getitem__
            case "relevance":
                return lambda key: self._hits[key].relevance if self._hits else 0
            case "notable":
                return lambda key: marks[key].urgency if key in marks else 0
            case "recent":
                hour = bins_of(Range(last=HOUR, until=self._until), self._coverage, self.now, self.now).span
                recent = self.replica.ranking(self.view.filter, hour, None).events
                return lambda key: recent.get(key, 0)
            case "level":
                return lambda key: LEVELS.index(marks[key].lead.level) if key in marks else keys[key]
            case "service":
                return lambda key: (marks[key].lead.service if key in marks else _busiest(keys[key])).casefold()
            case "template":
                return lambda key: keys[key].casefold()
        return keys.__getitem__

    def summaries(self, ids: Sequence[str]) -> list[Summary]:
        """In the same order. Those that have been superseded or evicted are left out."""
        entries = {entry.id: entry for entry in self.replica.entries(ids, self.view.filter, self.bins.span)}
        return self._summaries([entries[key] for key in dict.fromkeys(ids) if key in entries])

    def _summaries(self, entries: Sequence[Entry]) -> list[Summary]:
        unseen = self.replica.entries([entry.id for entry in entries if not entry.parts], Filter(), None)
        last_seen = {entry.id: _last_seen(entry) for entry in (*entries, *unseen)}
        summaries, end = [self._summary(entry, last_seen[entry.id]) for entry in entries], self._until or self.now
        unplaced = {each.id: each.template for each in summaries if not each.where and each.last_seen >= end - HOUR}
        where = confinements(self.replica, unplaced, self.view.filter, self._latest.busiest, end)
        for summary in summaries:
            summary.where = summary.where or where.get(summary.id)
        return summaries

    def _summary(self, entry: Entry, last_seen: float) -> Summary:
        services: Counter[str] = Counter()
        levels: Counter[str] = Counter()
        for part in entry.parts:
            services[part.service] += part.events
            levels[part.level] += part.events
        mark, level = self.marks.get(entry.id), max(levels, key=LEVELS.index, default="unknown")
        firsts = [part.first_seen for part in entry.parts] if self.view.filter else []
        return Summary(
            id=entry.id,
            template=entry.text,
            name=entry.name,
            owner=entry.owner,
            runbook=entry.runbook,
            muted=entry.muted,
            count=levels.total(),
            bytes=sum(part.bytes for part in entry.parts),
            level=level,
            lead=mark.lead if mark else Lead(_busiest(services), level),
            levels=most_first(levels),
            services=most_first(services),
            first_seen=min(firsts, default=entry.first_seen),
            last_seen=last_seen,
            new=bool(mark and mark.new_since is not None),
            new_since=mark.new_since if mark else None,
            surge=mark.surge if mark else None,
            where=mark.where if mark else None,
            match=hit.match if (hit := self._hits.get(entry.id)) else None,
        )

    def activity(self, ids: Collection[str]) -> dict[str, list[int]]:
        sums = self.replica.sums(self.view.filter, self.bins.edges, ["template_id"], ids)
        return {key: sums.get((key,)) or [0] * (len(self.bins.edges) - 1) for key in ids}

    def rivals(self, template_id: str, text: str) -> dict[str, str]:
        """The other live templates with all of its words. They take some lines that it covers, as `exit code 3` does
        from `exit code <CODE>`.
        """
        ids = self.replica.search(" ".join(words_of(text))) - {template_id}
        return self.replica.texts(sorted(ids)[:MAX_RIVALS])

    def resolve(self, prefix: str) -> tuple[Entry, Named | None]:
        """The live template that an id, or the start of one, stands for; and the superseded one that it names.

        The entry has the series that pass the filter, with their lifetime counts. Raises UnknownTemplate.
        """
        prefix = prefix.strip().lower()
        if not ID_PREFIX.fullmatch(prefix):
            raise UnknownTemplate(f"{prefix[:40]!r} is not a template id: that is up to 16 hex digits")
        named = sorted(self.replica.starting_with(prefix), key=lambda entry: (bool(entry.successor), entry.id))
        ids = {entry.successor or entry.id for entry in named}
        if not (live := sorted(self.replica.entries(ids, self.view.filter, None), key=attrgetter("id"))):
            cause = "it may be on another replica" if lacks_counts(self.notices) else "it may have left the index"
            raise UnknownTemplate(f"no template has the id {prefix}; {cause}, so search for its words", self.notices)
        if len(live) > 1:
            some = [Named(entry.id, entry.text) for entry in live[:MAX_CANDIDATES]]
            listed = ", ".join(each.id for each in some) + " and more" * (len(live) > len(some))
            raise UnknownTemplate(
                f"{prefix} could be several templates ({listed}); give more digits", self.notices, some
            )
        return live[0], Named(named[0].id, named[0].text) if named[0].successor else None

    def detail(self, prefix: str, with_related: bool = True) -> Detail:
        """Raises UnknownTemplate."""
        entry, asked = self.resolve(prefix)
        if self.bins.span:
            entry = next(iter(self.replica.entries([entry.id], self.view.filter, self.bins.span)), entry)
        own = int(entry.fingerprint, 16)

        def relatives(entries: list[Entry]) -> list[Relative]:
            return [Relative(e.id, e.text, hamming(own, int(e.fingerprint, 16))) for e in entries if e.id != entry.id]

        superseded = sorted(relatives(self.replica.superseded_by([entry.id])), key=attrgetter("template", "id"))
        related, self._about_meaning = related_to(self.replica, entry) if with_related else ([], [])
        return Detail(
            **vars(self._summaries([entry])[0]),
            asked=asked,
            fingerprint=entry.fingerprint,
            superseded=superseded[:MAX_SUPERSEDED],
            superseded_count=len(superseded),
            neighbours=sorted(relatives(self.replica.near(own)), key=attrgetter("distance", "id"))[:MAX_NEIGHBOURS],
            related=related,
            patterns=entry.patterns,
            pin_yaml=None if entry.name else pin_yaml(entry.text),
        )


def pointers_of(entry: Entry) -> list[str]:
    """Where a template's latest examples are, taking each service, level and replica in turn."""
    parts = nlargest(MAX_POINTERS, entry.parts, key=attrgetter("last_seen"))
    by_age = (pointer for age in range(MAX_POINTERS) for part in parts for pointer in part.pointers[age : age + 1])
    return list(dict.fromkeys(by_age))[:MAX_POINTERS]


def most_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def _last_seen(entry: Entry) -> float:
    return max((part.last_seen for part in entry.parts), default=entry.last_seen)


def _busiest(services: Mapping[str, int]) -> str:
    return next(iter(services if len(services) < 2 else most_first(services)), "")
