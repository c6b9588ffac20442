"""Lists and details of templates, for the page and the commands."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from math import inf
from operator import add, attrgetter
from typing import Any

from logsim.detection.change import SIGNAL, Change, Signal
from logsim.detection.marks import NEW_FOR, Lead, Mark, confinements, marks_of
from logsim.detection.report import Report, ReportScope, report_on_changes
from logsim.detection.window import USUAL_WINDOW, ceil_to
from logsim.detection.wording import describe
from logsim.kernel.mining import hamming
from logsim.mining.settings import MiningSettings
from logsim.query.group import Group
from logsim.query.likeness import find_like, related_to
from logsim.query.meaning.ranking import Hit
from logsim.query.notices import Notice, lacks_counts, notices_about
from logsim.query.pin_yaml import pin_yaml
from logsim.query.ranges import Range, bins_of
from logsim.query.replica import SearchMatches
from logsim.query.responses import (
    Detail,
    Listing,
    Named,
    Relative,
    Sort,
    Summary,
    Tallies,
    UnknownTemplate,
    Values,
    View,
)
from logsim.query.search import ID_PREFIX
from logsim.query.threads import lazy
from logsim.query.values import values_of
from logsim.rules.levels import LEVELS
from logsim.state.source import (
    HOUR,
    MINUTE,
    Selection,
    Series,
    SeriesField,
    SeriesRow,
    TemplateRow,
    TemplateSelection,
    events_by,
    events_by_template,
    rows_by_template,
)
from logsim.state.stored import MAX_NEIGHBOURS

MAX_SUPERSEDED = 100
MAX_CANDIDATES = 5
MAX_REMARKS = 500  # they go to each replica with a search
STALE_AFTER = 5 * MINUTE  # of reading with no event at all; a surge that was going on by then is over

_SORTED_BY: dict[Sort, tuple[SeriesField, ...]] = {
    "bytes": ("bytes",),
    "first_seen": ("first_seen",),
    "last_seen": ("last_seen",),
    "level": ("service", "level"),
    "service": ("service", "level"),
}
_SUMMARY_FIELDS: tuple[SeriesField, ...] = ("service", "level", "bytes", "first_seen", "last_seen")


class ViewReader:
    """Reads one view at one moment. A template's counts include those of the templates that it superseded."""

    def __init__(
        self, group: Group, view: View, now: float, report_on: Callable[[ReportScope], Report | None] | None = None
    ) -> None:
        """`report_on` may keep reports for later, and give None for one that is not ready."""
        self.group, self.view, self.now = group, view, now
        self.is_judging = False
        self._report_on = report_on or (lambda scope: report_on_changes(group, scope, now))
        self._reports: dict[ReportScope, Report] = {}
        self._about_meaning: list[Notice] = []
        self._coverage = group.coverage()
        healths = [member.health for member in group.members() if not member.problem]
        is_stopped = all(health.trouble for health in healths)
        self._last_read = max(health.since or now for health in healths) if is_stopped else now
        is_late = is_stopped or any(health.is_behind for health in healths)
        known_until = min(self._coverage.end, now) if self._coverage and is_late else now
        self.bins = bins_of(view.range, self._coverage, now, known_until)
        self._until = view.range.until if view.range.until is not None and view.range.until <= now else None

    @property
    def notices(self) -> list[Notice]:
        return notices_about(self.group.members(), self.now) + self._about_meaning

    @lazy
    def found(self) -> set[str] | None:
        """The ids that the search leaves, or None if there is no search."""
        if not self.view.search.strip():
            return None
        if self.view.by_meaning:
            return set(self._hits)
        return self._by_words

    @lazy
    def _named(self) -> SearchMatches:
        """A change's row says where it is confined, so those words find it too."""
        if not self.view.search.strip():
            return {}
        changes = [*self._marking, *(change for report in self._reports.values() for change in report.changes)]
        remarks: dict[str, str] = {}
        places = dict.fromkeys((change.id, describe(change.confined)) for change in changes if change.confined)
        for key, where in islice(places, MAX_REMARKS):
            remarks[key] = f"{remarks.get(key, '')} {where}"
        end = min(self.bins.edges[-1], ceil_to(self._coverage.end + 1 if self._coverage else self.now, MINUTE))
        return self.group.search(self.view.search, (end - HOUR - MINUTE, end), remarks)

    @lazy
    def _by_words(self) -> set[str]:
        """Where the search names a service or a level, the view must have events of that."""
        narrowed = {key for key, signals in self._named.items() if signals}
        rows = self.group.series(self.view.filter.among(narrowed), self.bins.span, SIGNAL) if narrowed else []
        return self._named.keys() - narrowed | {row.template_id for row in rows if self._is_named(row)}

    def _is_named(self, row: SeriesRow | Signal) -> bool:
        signals = self._named.get(row.template_id)
        return not signals or (row.service, row.level) in signals

    def holds(self, change: Change) -> bool:
        """Whether the filter and the search leave it."""
        is_found = self.found is None or (change.id in self.found and self._is_named(change.signal))
        return is_found and self.view.filter.holds_names(change.service, change.level)

    @lazy
    def _hits(self) -> dict[str, Hit]:
        view = self.view
        if not (view.by_meaning and view.search.strip()):
            return {}
        hits, self._about_meaning = find_like(self.group, view.search, view.filter, self.bins.span, self._by_words)
        return hits

    def report(self, asked: Range) -> Report:
        """Empty while the detector is still at work."""
        labels, coverage = self.view.filter.labels, self._coverage
        scope = ReportScope(labels, 0 if asked.is_whole else asked.since, asked.last, self._until)
        if self._until is not None and asked.last:
            scope = ReportScope(labels, self._until - asked.last, None, self._until)
        is_live = coverage and coverage.start < self.now - 2 * USUAL_WINDOW and coverage.end > self.now - MINUTE
        if is_live and scope.last == USUAL_WINDOW:  # the same window, but for part of a minute
            scope = ReportScope(labels)
        if scope not in self._reports:
            report = self._report_on(scope)
            self.is_judging |= report is None
            self._reports[scope] = report or Report()
        return self._reports[scope]

    @property
    def _latest(self) -> Report:
        """On the end of the range. A long range has bins too coarse for what is going on now."""
        return self.report(Range() if self._until is None else self.view.range)

    @lazy
    def _new(self) -> tuple[Report, float]:
        """The report that says what is new, and since when a signal must have appeared."""
        asked = Range(last=self.view.new_for) if self.view.new_for is not None else self.view.range
        if self._until is not None:
            return self._latest, 0 if self.view.new_for is None else self._until - self.view.new_for
        since = 0 if asked.is_whole else self.now - (asked.last or 0) if asked.since is None else asked.since
        if since < self.now - NEW_FOR:
            return self.report(asked), since
        return self._latest, self.now - NEW_FOR if self.view.new_for is None else since

    @lazy
    def _marking(self) -> list[Change]:
        """What `logsim changes` lists as new or as still up."""
        report, since = self._new
        judged = (*report.changes, *self._latest.changes)  # the report on a long range is renewed less often
        changes = list({c.signal: c for c in judged if c.change == "new" and c.start >= since}.values())
        if self._until is not None or (self._coverage and self._coverage.end > self._last_read - STALE_AFTER):
            changes += [change for change in self._latest.changes if change.change == "up" and change.end is None]
        return changes

    @lazy
    def marks(self) -> dict[str, Mark]:
        return marks_of(filter(self.holds, self._marking))

    @property
    def baseline(self) -> float | None:
        """Nothing seen before then is new. None until there is a past to compare with."""
        if not (coverage := self._coverage):
            return None
        if not (window := self._new[0].window):  # a past that is too short, or a long silence
            return coverage.start if coverage.end - coverage.start > HOUR else None
        return window.since if window.since < coverage.start + HOUR + MINUTE else coverage.start

    def series(self, *fields: SeriesField) -> list[SeriesRow]:
        """Those that have events in the view."""
        rows = self.group.series(self.view.filter, self.bins.span, fields)
        return rows if self.found is None else [row for row in rows if row.template_id in self.found]

    def tallies(self, events: Mapping[str, int]) -> Tallies:
        marks = [mark for key, mark in self.marks.items() if key in events]
        new, surging = sum(mark.new_since is not None for mark in marks), sum(bool(mark.surge) for mark in marks)
        return Tallies(len(events), sum(events.values()), new, surging)

    def find(self, listing: Listing) -> tuple[list[str], Tallies]:
        """The ids in order, and the view's tallies. Ties go by count, and then by id."""
        rows = self.series(*_SORTED_BY.get(listing.sort, ()))
        ids = sorted(events := events_by_template(rows))
        if listing.new:
            ids = [key for key in ids if key in self.marks and self.marks[key].new_since is not None]
        if listing.surging:
            ids = [key for key in ids if key in self.marks and self.marks[key].surge]
        if listing.sort != "count":
            ids.sort(key=events.__getitem__, reverse=True)
        is_descending = (listing.sort in ("service", "template")) == listing.reverse
        ids.sort(key=self._sort_key(listing.sort, rows, events), reverse=is_descending)
        return ids, self.tallies(events)

    def _sort_key(self, sort: Sort, rows: list[SeriesRow], events: Mapping[str, int]) -> Callable[[str], Any]:
        """Services and levels are sorted as their rows show them."""
        match sort:
            case "count":
                return events.__getitem__
            case "relevance":
                return lambda key: self._hits[key].relevance if self._hits else 0
            case "notable":
                return (dict.fromkeys(events, 0) | {key: mark.urgency for key, mark in self.marks.items()}).__getitem__
            case "recent":
                hour = bins_of(Range(last=HOUR, until=self._until), self._coverage, self.now, self.now).span
                recent = events_by_template(self.group.series(self.view.filter, hour, ()))
                return lambda key: recent.get(key, 0)
            case "template":
                every = self.group.templates(TemplateSelection(), ["text"])
                return {row.id: row.text.casefold() for row in every}.__getitem__
            case "first_seen" if not self.view.filter:  # a template may be older than its counts
                every = self.group.templates(TemplateSelection(), ["first_seen"])
                return {row.id: row.first_seen for row in every}.__getitem__
            case "level":
                own = rows_by_template(rows)
                return lambda key: LEVELS.index(self._lead(key, own[key]).level)
            case "service":
                own = rows_by_template(rows)
                return lambda key: self._lead(key, own[key]).service.casefold()
            case "first_seen":
                return _combined(rows, attrgetter(sort), min).__getitem__
            case "last_seen":  # what comes after a fixed range must not change its order
                return _combined(rows, lambda row: min(row.last_seen, self._until or inf), max).__getitem__
            case "bytes":
                return _combined(rows, attrgetter(sort), add).__getitem__

    def summaries(self, ids: Sequence[str]) -> list[Summary]:
        """In the same order. Those that have been superseded or evicted are left out."""
        live = {row.id: row for row in self.group.templates(TemplateSelection(template_ids=frozenset(ids)))}
        own = rows_by_template(self.group.series(self.view.filter.among(live), self.bins.span, _SUMMARY_FIELDS))
        unseen = rows_by_template(self.group.series(Selection().among(live.keys() - own), None, ["last_seen"]))
        summaries = [
            self._summary(live[key], own[key], own[key] or unseen[key]) for key in dict.fromkeys(ids) if key in live
        ]
        if self.view.is_brief:
            return summaries
        end = self._until or self.now
        unplaced = {each.id: each.template for each in summaries if not each.where and each.last_seen >= end - HOUR}
        where = confinements(self.group, unplaced, self.view.filter, end)
        for summary in summaries:
            summary.where = summary.where or where.get(summary.id)
        return summaries

    def _summary(self, template: TemplateRow, rows: list[SeriesRow], seen_in: list[SeriesRow]) -> Summary:
        """`seen_in` are the series that say when it was last seen, which may lie outside the view."""
        levels = events_by("level", rows)
        mark, level = self.marks.get(template.id), max(levels, key=LEVELS.index, default="unknown")
        firsts = [row.first_seen for row in rows] if self.view.filter else []
        return Summary(
            id=template.id,
            template=template.text,
            name=template.name,
            owner=template.owner,
            runbook=template.runbook,
            muted=template.muted,
            count=sum(levels.values()),
            bytes=sum(row.bytes for row in rows),
            level=level,
            lead=self._lead(template.id, rows),
            levels=levels,
            services=events_by("service", rows),
            first_seen=min(firsts, default=template.first_seen),
            last_seen=max((row.last_seen for row in seen_in), default=template.last_seen),
            new=bool(mark and mark.new_since is not None),
            new_since=mark.new_since if mark else None,
            surge=mark.surge if mark else None,
            where=mark.where if mark else None,
            match=hit.match if (hit := self._hits.get(template.id)) else None,
        )

    def _lead(self, key: str, rows: list[SeriesRow]) -> Lead:
        """Unless it is marked: the most severe level of those that the search names, and the busiest service at it."""
        if mark := self.marks.get(key):
            return mark.lead
        if len({(row.service, row.level) for row in rows}) == 1:  # as for most of very many templates
            return Lead(rows[0].service, rows[0].level)
        rows = list(filter(self._is_named, rows)) or rows
        level = max((row.level for row in rows), key=LEVELS.index, default="unknown")
        return Lead(next(iter(events_by("service", [row for row in rows if row.level == level])), ""), level)

    def activity(self, ids: Collection[str]) -> dict[str, list[int]]:
        sums = self.group.counts(self.bins.edges, self.view.filter.among(ids), ["template_id"], "latest")
        return {key: sums.get(Series(key)) or [0] * (len(self.bins.edges) - 1) for key in ids}

    def resolve(self, prefix: str) -> tuple[TemplateRow, Named | None]:
        """The live template that an id, or the start of one, stands for; and the superseded one that it names.

        Raises UnknownTemplate.
        """
        prefix = prefix.strip().lower()
        if not ID_PREFIX.fullmatch(prefix):
            raise UnknownTemplate(f"{prefix[:40]!r} is not a template id: that is up to 16 hex digits")
        named = self.group.templates(TemplateSelection(status="any", prefix=prefix))
        named.sort(key=lambda row: (bool(row.successor), row.id))
        ids = frozenset(row.successor or row.id for row in named)
        if not (live := sorted(self.group.templates(TemplateSelection(template_ids=ids)), key=attrgetter("id"))):
            cause = "it may be on another replica" if lacks_counts(self.notices) else "it may have left the index"
            raise UnknownTemplate(f"no template has the id {prefix}; {cause}, so search for its words", self.notices)
        if len(live) > 1:
            some = [Named(template.id, template.text) for template in live[:MAX_CANDIDATES]]
            listed = ", ".join(each.id for each in some) + " and more" * (len(live) > len(some))
            raise UnknownTemplate(
                f"{prefix} could be several templates ({listed}); give more digits", self.notices, some
            )
        return live[0], Named(named[0].id, named[0].text) if named[0].successor else None

    def detail(self, prefix: str, with_related: bool = True) -> Detail:
        """Raises UnknownTemplate."""
        template, asked = self.resolve(prefix)
        own = int(template.fingerprint, 16)

        def relatives(selection: TemplateSelection) -> list[Relative]:
            rows = (row for row in self.group.templates(selection) if row.id != template.id)
            return [Relative(row.id, row.text, hamming(own, int(row.fingerprint, 16))) for row in rows]

        superseded = relatives(TemplateSelection(status="superseded", template_ids=frozenset([template.id])))
        superseded.sort(key=attrgetter("template", "id"))
        related, self._about_meaning = related_to(self.group, template) if with_related else ([], [])
        return Detail(
            **vars(self.summaries([template.id])[0]),
            asked=asked,
            fingerprint=template.fingerprint,
            superseded=superseded[:MAX_SUPERSEDED],
            superseded_count=len(superseded),
            neighbours=sorted(relatives(TemplateSelection(near=own)), key=attrgetter("distance", "id"))[
                :MAX_NEIGHBOURS
            ],
            related=related,
            patterns=list(template.patterns),
            pin_yaml=None if template.name else pin_yaml(template.text),
        )

    def values(self, template: TemplateRow, mining: MiningSettings) -> Values:
        """For a range with no start, those of the last hour in which it had events."""
        asked, edges = self.view.range, self.bins.edges
        if asked.since is None and asked.last is None and not asked.is_whole:
            rows = self.group.series(self.view.filter.among([template.id]), None, ["last_seen"])
            until = min(edges[-1], max((row.last_seen for row in rows), default=self.now) // MINUTE * MINUTE + MINUTE)
            edges = bins_of(Range(last=HOUR, until=until), self._coverage, self.now, self.now).edges
        return values_of(self.group, template, self.view.filter, edges, mining)


def _combined(rows: list[SeriesRow], value: Callable[[SeriesRow], Any], combine: Callable[..., Any]) -> dict[str, Any]:
    """One value for each template, from those of its series."""
    values: dict[str, Any] = {}
    for row in rows:
        key = row.template_id
        values[key] = combine(values[key], value(row)) if key in values else value(row)
    return values
