"""Looks for incidents in the whole group's counts, and gives each one alert whose labels never change."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from logsim.detection.incidents import AFTERMATH
from logsim.detection.open_incidents import MAX_OPEN, Open, covered_by, open_incidents, recognised
from logsim.query.deployment import Deployment
from logsim.query.group import Group
from logsim.query.notices import reads_all_partitions
from logsim.state.announced import Announced, store_announced
from logsim.state.ledger import Snapshot
from logsim.state.source import HOUR, LabelPairs
from logsim.web.incident_alert import IncidentAlert, Story, story_labels
from logsim.web.watcher import BUSY_SHARE, Watcher

STALE_AFTER = HOUR  # counts that end longer ago raise no alert
RETOLD_AFTER = 30  # seconds, or a quarter of the incident's age if that is more
NEW_AT_ONCE = 3  # so that the largest is announced without waiting for the stories of many small ones

Key = tuple[str, LabelPairs]


class Verdict(NamedTuple):
    alerts: tuple[IncidentAlert, ...] = ()
    judged_at: float | None = None


def _key(announced: Announced) -> Key:
    return announced.id, announced.scope


def _precedence(announced: Announced) -> tuple[str, float]:
    """Replicas that announce one at the same moment must all settle on the same."""
    return announced.owner, announced.last_open


class IncidentWatcher(Watcher):
    """Other threads may read `verdict`. Set `page` to the page's address, if it is served."""

    subject = "incidents"

    def __init__(self, folder: Path, deployment: Deployment, snapshot: Callable[[], Snapshot]) -> None:
        self.page: str | None = None
        self._folder, self._deployment, self._snapshot = folder, deployment, snapshot
        self._generation = 0
        self._latest = 0, Verdict()  # with the generation in which the look began
        self._telling = 0.0  # processor time
        self._retells_from = 0.0

    @property
    def verdict(self) -> Verdict:
        generation, verdict = self._latest
        if generation == self._generation:
            return verdict
        return verdict._replace(alerts=tuple(replace(alert, story=None) for alert in verdict.alerts))

    def invalidate(self) -> None:
        """Withdraws the stories, and those of a look that is under way. Their texts may show a new secret."""
        self._generation += 1

    def busy_time(self) -> float:
        """Telling puts off only the next retelling, or one incident would delay the alert of the next."""
        return time.thread_time() - self._telling

    def look(self, now: float) -> None:
        generation, before = self._generation, self.verdict.alerts
        if self._snapshot().baseline is None:  # the first backlog's incidents may be long over
            return
        stories = {_key(alert.announced): alert.story for alert in before}
        alerts = self._deployment.ask(lambda group: self._alerts(group, stories, now))
        self._latest = generation, Verdict(tuple(alerts), now)
        if alerts or before:
            store_announced(self._folder, [alert.announced for alert in alerts])

    def _alerts(self, group: Group, stories: dict[Key, Story | None], now: float) -> list[IncidentAlert]:
        if not (coverage := group.coverage()) or coverage.end < now - STALE_AFTER:
            return []
        every = sorted((each for member in group.members() for each in member.announced), key=_precedence)
        known = {_key(each): each for each in every if each.last_open > coverage.end - AFTERMATH}
        found = open_incidents(group, coverage.end, reads_all_partitions(group.members()))
        matches = recognised(found, list(known.values()))
        new = [each for each in found if each not in matches][:NEW_AT_ONCE]
        alerts: dict[Key, IncidentAlert] = {}
        for each in (*new, *matches):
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
        return Story(now, incident.end is not None, labels, covered)


def _unused_id(found: Open, taken: Collection[Key]) -> str:
    """Of two incidents in one minute, the one that is seen later may turn out to be the first."""
    own = found.outline.id
    ids = (own if number == 1 else f"{own}-{number}" for number in count(1))
    return next(each for each in ids if (each, found.scope) not in taken)
