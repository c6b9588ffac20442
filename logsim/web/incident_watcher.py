"""Looks for incidents in the whole group's counts, and gives each one alert whose labels never change."""

import time
from collections.abc import Callable, Collection
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from logsim.detection.incidents import AFTERMATH
from logsim.detection.open_incidents import (
    COVERS,
    MAX_OPEN,
    Open,
    Scopes,
    covered_by,
    open_incidents,
    recognised,
    scopes_in,
)
from logsim.query.deployment import Deployment
from logsim.query.group import Group
from logsim.query.notices import reads_all_partitions
from logsim.state.announced import Announced, announced_in, store_announced
from logsim.state.ledger import Snapshot
from logsim.state.source import HOUR, LabelPairs
from logsim.web.incident_alert import IncidentAlert, Story, story_labels
from logsim.web.watcher import BUSY_SHARE, Watcher

STALE_AFTER = HOUR  # counts that end longer ago raise no alert
LONGEST_PAUSE = 30  # seconds between two looks
RETOLD_AFTER = 30  # seconds, or a quarter of the incident's age if that is more
NEW_AT_ONCE = 3  # so that the largest is announced without waiting for the stories of many small ones

AlertKey = tuple[str, LabelPairs]


class OpenAlerts(NamedTuple):
    alerts: tuple[IncidentAlert, ...] = ()
    judged_at: float | None = None


def _key(announced: Announced) -> AlertKey:
    return announced.id, announced.scope


def _known_to(group: Group, scopes: Scopes, since: float) -> dict[AlertKey, Announced]:
    """What any replica has announced, but for the names that the state has since masked as secrets."""
    services = set[str]().union(*scopes.values())
    every = (each for member in group.members() for each in member.announced)
    # Sorted, so that replicas which announce one at the same moment all settle on the same.
    return {
        _key(each): replace(each, services=each.services & services)
        for each in sorted(every, key=lambda each: (each.owner, each.last_open))
        if each.last_open > since and each.scope in scopes
    }


class IncidentWatcher(Watcher[OpenAlerts]):
    """Set `page` to the page's address, if it is served."""

    subject = "incidents"

    def __init__(self, folder: Path, deployment: Deployment, snapshot: Callable[[], Snapshot]) -> None:
        super().__init__(OpenAlerts())
        self.page: str | None = None
        self._folder, self._deployment, self._snapshot = folder, deployment, snapshot
        self._telling = 0.0  # processor time
        self._retells_from = 0.0

    def busy_time(self) -> float:
        """Telling puts off only the next retelling, or one incident would delay the alert of the next."""
        return time.thread_time() - self._telling

    def pause_after(self, spent: float) -> float:
        """On a large state a timely alert is worth more than the usual share, up to a third of a core."""
        return max(min(super().pause_after(spent), LONGEST_PAUSE), 2 * spent)

    def _find(self, now: float) -> OpenAlerts:
        if self._snapshot().baseline is None:  # the first backlog's incidents may be long over
            return OpenAlerts()
        stories = {_key(alert.announced): alert.story for alert in self.findings.alerts}
        alerts = self._deployment.ask(lambda group: self._alerts(group, stories, now))
        if (announced := [alert.announced for alert in alerts]) != announced_in(self._folder):
            store_announced(self._folder, announced)
        return OpenAlerts(tuple(alerts), now)

    def _alerts(self, group: Group, stories: dict[AlertKey, Story | None], now: float) -> list[IncidentAlert]:
        if not (coverage := group.coverage()) or coverage.end < now - STALE_AFTER:
            return []
        scopes = scopes_in(group)
        known = _known_to(group, scopes, coverage.end - AFTERMATH)
        found = open_incidents(group, scopes, coverage.end, reads_all_partitions(group.members()))
        matches = recognised(found, list(known.values()))
        new = [each for each in found if each not in matches][:NEW_AT_ONCE]
        alerts: dict[AlertKey, IncidentAlert] = {}
        for each in (*new, *filter(matches.__contains__, found)):
            outline, first = each.outline, matches.get(each)
            story = stories.get(_key(first)) if first else None
            if not story or self._is_outdated(story, each, now):
                story = self._told(each, group, now)
            incident_id = first.id if first else _unused_id(each, known.keys() | alerts.keys())
            owner = first.owner if first else story.labels.get("owner", "")
            last_open = outline.end or coverage.end
            announced = Announced(incident_id, each.scope, owner, outline.start, last_open, each.services)
            alerts[_key(announced)] = IncidentAlert(announced, story)
        # One that has dropped out of sight may be back at the next look, and must not fire again then.
        unseen = [IncidentAlert(each, stories.get(key)) for key, each in known.items() if key not in alerts]
        return [*alerts.values(), *unseen[:MAX_OPEN]]

    def _is_outdated(self, story: Story, found: Open, now: float) -> bool:
        is_young = story.told_at < found.outline.start + COVERS
        if is_young and len(found.outline.changes) > story.spells:  # before what has joined it notifies by itself
            return now >= story.told_at + RETOLD_AFTER
        is_settled = story.is_over and found.outline.end is not None
        due = story.told_at + max(RETOLD_AFTER, (story.told_at - found.outline.start) / 4)
        return not is_settled and now >= max(due, self._retells_from)

    def _told(self, found: Open, group: Group, now: float) -> Story:
        began = time.thread_time()
        incident = found.outline.told(group, found.scope)
        labels = story_labels(incident, found.scope, self._snapshot().pins, self.page, self._folder)
        covered = frozenset(covered_by(incident, group, found.scope))
        spent = time.thread_time() - began
        self._telling += spent
        self._retells_from = max(self._retells_from, now) + spent / BUSY_SHARE
        return Story(now, incident.end is not None, len(found.outline.changes), labels, covered)


def _unused_id(found: Open, taken: Collection[AlertKey]) -> str:
    """Where an incident turns out to be two, its alert may have stayed with the one that has another id now."""
    own = found.outline.id
    ids = (own if number == 1 else f"{own}-{number}" for number in count(1))
    return next(each for each in ids if (each, found.scope) not in taken)
