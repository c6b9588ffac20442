"""Several replicas as one. Each counted other events, so their responses add up."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import chain
from operator import add
from typing import TypeVar

from msgspec.structs import replace

from logsim.errors import LogsimError
from logsim.query.meaning.source import MAX_COMPARED, Likeness, Meaning
from logsim.query.replica import Member, ModelRequests, Replica, SearchMatches, secrets_of
from logsim.query.threads import in_background, lazy
from logsim.state.sample_rows import SampleRows
from logsim.state.source import (
    COLUMNS,
    SERIES_FIELDS,
    TEMPLATE_FIELDS,
    Counting,
    Coverage,
    Selection,
    Series,
    SeriesColumn,
    SeriesField,
    SeriesRow,
    TemplateField,
    TemplateRow,
    TemplateSelection,
    TimeSpan,
    busiest_first,
    texts_of,
)
from logsim.state.wrong_clocks import WrongClock

IDS_AT_ONCE = 10_000  # so that a request stays under the server's limit

Result = TypeVar("Result")
Selecting = TypeVar("Selecting", Selection, TemplateSelection)


class Group:
    """It serves one command or one call of the API."""

    def __init__(
        self,
        replicas: Sequence[Replica],
        members: Sequence[Member],
        meaning: Meaning | None = None,
        remote_model: ModelRequests | None = None,
    ) -> None:
        """The first replica is asked in the caller's thread, so it may be a state. `remote_model` goes before ours."""
        self.opened_at = time.monotonic()
        self._replicas, self._members = replicas, list(members)
        self._meaning, self._remote_model = meaning, remote_model

    def members(self) -> list[Member]:
        return self._members

    def coverage(self) -> Coverage | None:
        """It ends where the slowest backlog does. A replica that has caught up may only have had nothing to read."""
        if not (known := [(member.coverage, member.health.is_behind) for member in self._members if member.coverage]):
            return None
        start = min(each.start for each, _ in known)
        backlogs = [each.end for each, is_behind in known if is_behind]
        hours_until = [each.minutes_from for each, _ in known if each.minutes_from > each.start]
        end = min(backlogs) if backlogs else max(each.end for each, _ in known)
        return Coverage(start, end, max(hours_until, default=start))

    def wrong_clocks(self) -> list[WrongClock]:
        return [clock for member in self._members for clock in member.wrong_clocks]

    def counts(
        self,
        edges: Sequence[int] | None,
        selection: Selection,
        by: Collection[SeriesColumn] = COLUMNS,
        counting: Counting = "complete",
    ) -> dict[Series, list[int]]:
        responses = self._ask_about(selection, lambda some, replica: replica.counts(edges, some, by, counting))
        merged, *others = responses or [{}]
        more = [pair for other in others for pair in other.items()]
        if self._moves:
            more += [(series, merged.pop(series)) for series in list(merged) if series.template_id in self._moves]
        for series, events in more:
            if series.template_id in self._moves:
                series = replace(series, template_id=self._moves[series.template_id])
            merged[series] = list(map(add, known, events)) if (known := merged.get(series)) else events
        return merged

    def series(
        self, selection: Selection, span: TimeSpan | None = None, fields: Collection[SeriesField] = SERIES_FIELDS
    ) -> list[SeriesRow]:
        """A series that several replicas know is listed once for each."""
        rows = list(chain(*self._ask_about(selection, lambda some, replica: replica.series(some, span, fields))))
        for row in rows if self._moves else ():
            row.template_id = self._moves.get(row.template_id, row.template_id)
        return rows

    def templates(
        self, selection: TemplateSelection, fields: Collection[TemplateField] = TEMPLATE_FIELDS
    ) -> list[TemplateRow]:
        rows = list(chain(*self._ask_about(selection, lambda some, replica: replica.templates(some, fields))))
        if len(self._replicas) < 2:
            return rows
        merged: dict[str, TemplateRow] = {}
        for row in sorted(rows, key=lambda row: row.id in self._moves):  # a successor's own row gives the text
            row.successor = self._moves.get(row.successor or row.id, row.successor)
            key = row.successor if row.successor and selection.status == "live" else row.id
            if known := merged.get(key):
                known.first_seen, known.muted = min(known.first_seen, row.first_seen), known.muted or row.muted
            elif key == row.id:
                merged[key] = row
        return list(merged.values())

    def sample(self, span: TimeSpan, selection: Selection, most_bytes: int) -> list[bytes]:
        share = most_bytes // len(self._replicas)
        parts = list(chain(*self._ask_about(selection, lambda some, replica: replica.sample(span, some, share))))
        if not self._moves:
            return parts
        return [SampleRows.unpacked(part).with_successors(self._moves).packed() for part in parts]

    def search(self, text: str, span: TimeSpan | None, remarks: Mapping[str, str]) -> SearchMatches:
        merged: SearchMatches = {}
        for found in self._ask(lambda replica: replica.search(text, span, remarks)):
            for key, signals in found.items():
                merged.setdefault(self._moves.get(key, key), []).extend(signals)
        return merged

    def like(self, text: str, selection: Selection, span: TimeSpan | None) -> Likeness | None:
        theirs = self._remote_model.like(text, selection, span) if self._remote_model else None
        if theirs or not self._meaning:
            return theirs
        busiest = busiest_first(self.series(selection, span, ()))
        return self._meaning.closest(text, busiest, partial(texts_of, self), secrets_of(self._members))

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]] | None:
        if max(len(texts), len(others)) > MAX_COMPARED:
            raise LogsimError(f"at most {MAX_COMPARED} texts are compared by meaning at once")
        theirs = self._remote_model.cosines(texts, others) if self._remote_model else None
        return theirs if theirs or not self._meaning else self._meaning.cosines(texts, others)

    @lazy
    def _moves(self) -> dict[str, str]:
        """The successors of templates that some replicas have superseded, and others may still count under."""
        if len(self._replicas) < 2:
            return {}
        superseded = self._ask(lambda replica: replica.templates(TemplateSelection(status="superseded"), ()))
        each = [{row.id: row.successor or "" for row in rows} for rows in superseded]
        disputed = {key for one in each[1:] for key in one.keys() ^ each[0].keys()}
        steps = {key: min(one[key] for one in each if key in one) for key in disputed}
        ends = {key: _end_of_chain(key, steps) for key in steps}
        return {key: end for key, end in ends.items() if end != key}

    def _ask(self, request: Callable[[Replica], Result]) -> list[Result]:
        others = [in_background(request, replica) for replica in self._replicas[1:]]
        return [request(self._replicas[0]), *(response.result() for response in others)]

    def _ask_about(self, selection: Selecting, request: Callable[[Selecting, Replica], Result]) -> list[Result]:
        """Also asks about the ids under which some replica still knows the selected templates."""
        if selection.template_ids is None:
            return self._ask(partial(request, selection))
        wanted = selection.template_ids.difference(self._moves)
        ids = sorted(wanted.union(key for key, successor in self._moves.items() if successor in wanted))
        batches = (frozenset(ids[start : start + IDS_AT_ONCE]) for start in range(0, len(ids), IDS_AT_ONCE))
        requests = (partial(request, replace(selection, template_ids=batch)) for batch in batches)
        return [response for each in requests for response in self._ask(each)]


def _end_of_chain(key: str, steps: dict[str, str]) -> str:
    """If replicas disagree in a circle, its least id is the end."""
    chain = [key]
    while (following := steps.get(chain[-1])) and following not in chain:
        chain.append(following)
    return min(chain[chain.index(following) :]) if following else chain[-1]
