"""Several replicas as one. Each counted other events, so their answers add up."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from operator import add
from typing import TypeVar

from msgspec.structs import replace

from logsim.errors import LogsimError
from logsim.history.source import Counts, Coverage, Details, Selection, Series
from logsim.meaning.source import MAX_COMPARED, Likeness, Meaning
from logsim.query.replica import (
    COMBINE,
    Choices,
    Column,
    Entry,
    Filter,
    Key,
    Member,
    Ranking,
    Replica,
    Span,
    secrets_of,
)
from logsim.query.threads import in_background, lazy

IDS_AT_ONCE = 10_000  # so that a question fits in a request

Answer = TypeVar("Answer")
Name = TypeVar("Name")


class Group:
    """It serves one request. The first replica is asked in the caller's thread, so that it may be a state."""

    def __init__(self, replicas: Sequence[Replica], members: Sequence[Member], meaning: Meaning | None = None) -> None:
        self._replicas, self._members, self._meaning = replicas, list(members), meaning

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

    def counts(self, edges: Sequence[int], selection: Selection) -> list[Counts]:
        selection = self._with_former_ids(selection)
        return self._by_series(self._ask(lambda replica: replica.counts(edges, selection)))

    def seconds(self, span: Span, selection: Selection) -> list[Counts]:
        selection = self._with_former_ids(selection)
        return self._by_series(self._ask(lambda replica: replica.seconds(span, selection)))

    def details(self, template_ids: Collection[str]) -> list[Details]:
        """A series that several replicas know is listed once for each."""
        merged: dict[str, Details] = {}
        renamed = set()
        for answer in self._ask_about(template_ids, lambda ids, replica: replica.details(ids)):
            for found in answer:
                if (key := self._moves.get(found.id, found.id)) != found.id:
                    renamed.add(key)
                    found.seen = [replace(seen, series=self._renamed(seen.series)) for seen in found.seen]
                known = merged.setdefault(key, Details(key, found.text, found.name, []))
                known.seen += found.seen
                known.muted |= found.muted
        for entry in self.entries(renamed, Filter(), None):
            merged[entry.id].text, merged[entry.id].name = entry.text, entry.name
            merged[entry.id].muted |= entry.muted
        return list(merged.values())

    def choices(self) -> Choices:
        each = self._ask(lambda replica: replica.choices())
        return Choices.of(
            [service for one in each for service in one.services],
            [level for one in each for level in one.levels],
            [(key, value) for one in each for key, values in one.labels.items() for value in values],
        )

    def ranking(self, wanted: Filter, span: Span | None, key: Key | None) -> Ranking:
        each = self._ask(lambda replica: replica.ranking(wanted, span, key))
        merged = Ranking(_merged([one.events for one in each], add), {})
        _move(merged.events, self._moves, add)
        if key:
            merged.keys = _merged([one.keys for one in each], COMBINE[key])
            _move(merged.keys, self._moves, COMBINE[key])
        return merged

    def sums(
        self, wanted: Filter, edges: Sequence[int] | None, by: Sequence[Column], ids: Collection[str] | None
    ) -> dict[tuple[str, ...], list[int]]:
        def question(some: Collection[str] | None, replica: Replica) -> dict[tuple[str, ...], list[int]]:
            return replica.sums(wanted, edges, by, some)

        each = self._ask(partial(question, None)) if ids is None else self._ask_about(ids, question)
        merged = _merged(each, _added)
        if self._moves and "template_id" in by:
            at = by.index("template_id")
            moved = (name for name in merged if name[at] in self._moves)
            _move(merged, {name: (*name[:at], self._moves[name[at]], *name[at + 1 :]) for name in moved}, _added)
        return merged

    def entries(self, ids: Collection[str], wanted: Filter, span: Span | None) -> list[Entry]:
        each = self._ask_about(ids, lambda some, replica: replica.entries(some, wanted, span))
        merged: dict[str, Entry] = {}
        # A successor's own entry comes first, and gives the text.
        for entry in sorted((entry for one in each for entry in one), key=lambda entry: entry.id in self._moves):
            key = self._moves.get(entry.id, entry.id)
            if known := merged.get(key):
                known.first_seen = min(known.first_seen, entry.first_seen)
                known.parts += entry.parts
            elif key == entry.id:
                merged[key] = entry
        return list(merged.values())

    def search(self, text: str) -> set[str]:
        return {self._moves.get(key, key) for ids in self._ask(lambda replica: replica.search(text)) for key in ids}

    def texts(self, ids: Sequence[str]) -> dict[str, str]:
        found = _merged(self._ask_about(ids, lambda some, replica: replica.texts(some)), min)
        return {key: found[key] for key in ids if key in found}

    def like(self, text: str, wanted: Filter, span: Span | None) -> Likeness | None:
        """One model ranks all the replicas' templates: that of the daemon at --url if it has one, or else ours."""
        if (theirs := self._replicas[0].like(text, wanted, span)) or not self._meaning:
            return theirs
        busiest = self.ranking(wanted, span, None).busiest_first()
        return self._meaning.closest(text, busiest, self.texts, secrets_of(self._members))

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]] | None:
        if max(len(texts), len(others)) > MAX_COMPARED:
            raise LogsimError(f"at most {MAX_COMPARED} texts are compared by meaning at once")
        theirs = self._replicas[0].cosines(texts, others)
        return theirs if theirs or not self._meaning else self._meaning.cosines(texts, others)

    def starting_with(self, prefix: str) -> list[Entry]:
        return self._distinct(self._ask(lambda replica: replica.starting_with(prefix)))

    def superseded_by(self, ids: Collection[str]) -> list[Entry]:
        return self._distinct(self._ask_about(ids, lambda some, replica: replica.superseded_by(some)))

    def near(self, fingerprint: int) -> list[Entry]:
        found = self._distinct(self._ask(lambda replica: replica.near(fingerprint)))
        return [entry for entry in found if not entry.successor]

    def successors(self) -> dict[str, str]:
        known = _merged(self._ask(lambda replica: replica.successors()), min)
        return {key: self._moves.get(successor, successor) for key, successor in known.items()}

    @lazy
    def _moves(self) -> dict[str, str]:
        """The successors of templates that some replicas have superseded, and others may still count under."""
        if len(self._replicas) < 2:
            return {}
        each = self._ask(lambda replica: replica.successors())
        disputed = {key for one in each[1:] for key in one.keys() ^ each[0].keys()}
        steps = {key: min(one[key] for one in each if key in one) for key in disputed}
        ends = {key: _end_of_chain(key, steps) for key in steps}
        return {key: end for key, end in ends.items() if end != key}

    def _ask(self, question: Callable[[Replica], Answer]) -> list[Answer]:
        others = [in_background(question, replica) for replica in self._replicas[1:]]
        return [question(self._replicas[0]), *(answer.result() for answer in others)]

    def _ask_about(self, ids: Collection[str], question: Callable[[list[str], Replica], Answer]) -> list[Answer]:
        known_as = sorted(self._known_as(ids))
        batches = (known_as[start : start + IDS_AT_ONCE] for start in range(0, len(known_as), IDS_AT_ONCE))
        return [answer for batch in batches for answer in self._ask(partial(question, batch))]

    def _known_as(self, ids: Collection[str]) -> frozenset[str]:
        wanted = frozenset(ids).difference(self._moves)
        return wanted.union(key for key, successor in self._moves.items() if successor in wanted)

    def _with_former_ids(self, selection: Selection) -> Selection:
        ids = selection.template_ids
        return selection if ids is None else replace(selection, template_ids=self._known_as(ids))

    def _renamed(self, series: Series) -> Series:
        return replace(series, template_id=self._moves[series.template_id])

    def _by_series(self, each: list[list[Counts]]) -> list[Counts]:
        if len(each) == 1:
            return each[0]
        merged = _merged([{row.series: row.events for row in rows} for rows in each], _added)
        _move(merged, {series: self._renamed(series) for series in merged if series.template_id in self._moves}, _added)
        return [Counts(series, events) for series, events in merged.items()]

    def _distinct(self, each: Iterable[list[Entry]]) -> list[Entry]:
        found = {entry.id: entry for one in each for entry in one}
        for entry in found.values():
            entry.successor = self._moves.get(entry.successor or entry.id, entry.successor)
        return list(found.values())


def _added(ours: list[int], theirs: list[int]) -> list[int]:
    return list(map(add, ours, theirs))


def _merged(each: Sequence[dict[Name, Answer]], combine: Callable[[Answer, Answer], Answer]) -> dict[Name, Answer]:
    merged = each[0] if each else {}
    for other in each[1:]:
        for name, value in other.items():
            merged[name] = combine(merged[name], value) if name in merged else value
    return merged


def _move(values: dict[Name, Answer], moves: dict[Name, Name], combine: Callable[[Answer, Answer], Answer]) -> None:
    for name in moves.keys() & values.keys():
        value, target = values.pop(name), moves[name]
        values[target] = combine(values[target], value) if target in values else value


def _end_of_chain(key: str, steps: dict[str, str]) -> str:
    """If replicas disagree in a circle, its least id is the end."""
    chain = [key]
    while (following := steps.get(chain[-1])) and following not in chain:
        chain.append(following)
    return min(chain[chain.index(following) :]) if following else chain[-1]
