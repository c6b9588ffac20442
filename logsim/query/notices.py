"""What a reader must know before trusting the counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from logsim.detection.gaps import gaps_in
from logsim.display import in_whole_units, printable
from logsim.query.replica import Member
from logsim.state.membership import REMEMBERED_FOR
from logsim.state.source import DAY, HOUR, MINUTE, LabelPairs, Source
from logsim.state.wrong_clocks import NAMED_FOR

MAX_LISTED, MAX_GAPS = 5, 3


@dataclass(frozen=True)
class Notice:
    kind: Literal["missing", "not_reading", "behind", "stalled", "gap", "clock", "partial", "meaning", "inexact"]
    text: str
    since: float | None = None


def lacks_counts(notices: Sequence[Notice]) -> bool:
    """Whether some replica's counts are left out, so that a count of 0 proves nothing."""
    return any(notice.kind in ("missing", "partial") for notice in notices)


def reads_all_partitions(members: Sequence[Member]) -> bool:
    """Whether the replicas that answer do, so that a service which they do not hear is silent."""
    reading = [member for member in members if not (member.problem or member.health.trouble or member.health.stalled)]
    return sum(member.membership.owned for member in reading) >= max(member.membership.partitions for member in members)


def label_of(member: Member) -> str:
    return member.name if member.address in (None, member.name) else f"{member.name} ({member.address})"


def notices_about(members: Sequence[Member], now: float) -> list[Notice]:
    answering = [member for member in members if not member.problem]
    missing = [
        Notice(
            "missing", f"Replica {label_of(m)} does not answer, so its counts are left out: {m.problem}", m.last_answer
        )
        for m in members
        if m.problem
    ]
    return [
        *_about_reading(answering, len(members) > 1),
        *_about_stalls(answering),
        *_about_clocks(answering, now),
        *(missing or _about_others(answering, now)),
    ]


def about_gaps(source: Source, since: float, until: float, labels: LabelPairs, known: Sequence[Notice]) -> list[Notice]:
    """Of the latest gaps in all logs. One that goes on is left out if a `known` notice explains it."""
    is_explained = any(notice.kind in ("not_reading", "behind") for notice in known)
    cause = "so everything was down, or its logs were not delivered"
    return [
        Notice("gap", f"No logs at all came for {(end - start) // MINUTE:,} min, {cause}", start)
        if end
        else Notice("gap", "No logs at all are being counted, so nothing can be judged", start)
        for start, end in gaps_in(source, since, until, labels)[-MAX_GAPS:]
        if end or not is_explained
    ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_LISTED]) + f" and {len(names) - MAX_LISTED} more" * (len(names) > MAX_LISTED)


def _about_stalls(members: Sequence[Member]) -> Iterator[Notice]:
    if names := [f"{topic}[{number}]" for member in members for topic, number in member.health.stalled]:
        text = f"The latest records of {_listed(names)} cannot be read, so their services may look silent"
        yield Notice("stalled", f"{text}; a producer's transaction may be open, or the partition has no leader")


def _about_clocks(members: Sequence[Member], now: float) -> Iterator[Notice]:
    clocks = {c.service: c.lateness for member in members for c in member.wrong_clocks if now - c.seen_at < NAMED_FOR}
    if names := [f"{printable(service) or '(none)'} ({_error_of(late)})" for service, late in sorted(clocks.items())]:
        yield Notice("clock", f"Some events have wrong times, and are counted when they arrived: {_listed(names)}")


def _error_of(lateness: float) -> str:
    units = {"years": 365 * DAY, "days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": 1}
    amount, unit = in_whole_units(abs(lateness), units)
    return f"{amount:.0f} {unit} {'behind' if lateness > 0 else 'ahead'}"


def _about_reading(members: Sequence[Member], are_several: bool) -> Iterator[Notice]:
    stopped = [member for member in members if member.health.trouble]
    if len(stopped) == len(members):
        since = max(member.health.since or 0 for member in stopped)
        yield Notice("not_reading", f"Nothing is being read from Kafka: {stopped[0].health.trouble}", since or None)
        return
    for member in members:
        who = f"Replica {label_of(member)}" if are_several else "logsim"
        if member.health.trouble:
            yield Notice("not_reading", f"{who} reads nothing from Kafka: {member.health.trouble}", member.health.since)
        elif member.health.is_behind:
            end = member.coverage.end if member.coverage else None
            yield Notice("behind", f"{who} is reading a backlog, so the latest counts are incomplete", end)


def _about_others(members: Sequence[Member], now: float) -> Iterator[Notice]:
    """Kafka tells of replicas that nobody has named: they hold partitions, or their commits were taken over."""
    owned = sum(member.membership.owned for member in members)
    partitions = max(member.membership.partitions for member in members)
    known = {member.state_id for member in members}
    handovers = [
        at
        for member in members
        for state_id, at in member.membership.former_owners.items()
        if state_id not in known and now - at < REMEMBERED_FOR
    ]
    if owned < partitions and len(members) == 1:
        text = f"This replica is one of several, and reads {owned:,} of {partitions:,} partitions"
        yield Notice("partial", f"{text}; for the whole group's counts, name the others in http.peers")
    elif owned < partitions:
        text = f"The replicas that answer read {owned:,} of {partitions:,} partitions"
        yield Notice("partial", f"{text}; the group is rebalancing, or http.peers lacks a replica")
    elif handovers:
        text = "Another replica counted some of the earlier events, which are left out; its partitions are read here"
        yield Notice("partial", text, max(handovers))
