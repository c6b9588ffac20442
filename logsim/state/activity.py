"""Templates' events in the last hour, by the minute."""

import sqlite3
from collections.abc import Collection

from logsim.state.rows import fetch_rows
from logsim.state.store import ACTIVITY_MINUTES
from logsim.state.trends import FEWEST_EVENTS, RECENT, Timeline

MOST_CANDIDATES = 300  # for a surge; they are weighed in Python


class LastHour:
    def __init__(self, connection: sqlite3.Connection, now: float) -> None:
        self._connection = connection
        self.first_minute = int(now // 60) - ACTIVITY_MINUTES + 1
        self.timeline = Timeline(self.first_minute * 60, now)

    def activity(self, ids: Collection[str]) -> dict[str, list[int]]:
        activity = {key: [0] * ACTIVITY_MINUTES for key in ids}
        source = f"""activity WHERE template_id IN (SELECT value FROM json_each(:ids))
                     AND minute >= :first AND minute < :first + {ACTIVITY_MINUTES}"""
        for key, minute, events in fetch_rows(
            self._connection, "template_id, minute - :first, events", source, ids=list(ids), first=self.first_minute
        ):
            activity[key][minute] = events
        return activity

    def rising(self) -> list[str]:
        """The templates that may be surging, the likeliest first."""
        events_since = "(SELECT total(events) FROM activity WHERE template_id = id AND minute >= {})".format
        source = f"""(
            SELECT id FROM (
                SELECT template_id AS id FROM counts GROUP BY 1
                HAVING max(last_seen) >= 60 * :recent AND sum(events) >= {FEWEST_EVENTS} LIMIT -1
            ) WHERE {events_since(":recent")} >= {FEWEST_EVENTS}
            ORDER BY {events_since(":recent")} / {events_since(":first")} DESC LIMIT {MOST_CANDIDATES})"""
        rows = fetch_rows(self._connection, "id", source, first=self.first_minute, recent=self.first_minute + RECENT)
        return [key for (key,) in rows]
