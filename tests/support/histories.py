"""States made without any logs."""

import sqlite3

from logsim.state.file_state import FileSource
from logsim.state.labels import label_text
from logsim.state.migrations import migrate
from logsim.state.store import Store
from logsim.state.totals import CountsKey, SeriesCount


def history_of(counts, texts=None):
    """`counts` gives each series' events by the start of their minute. A template's text is by default its id."""
    migrate(connection := sqlite3.connect(":memory:"))
    store, totals, minutes = Store(connection), {}, []
    for series, own in counts.items():
        if busy := {start: events for start, events in own.items() if events}:
            key = CountsKey(series.template_id, series.service, series.level, label_text(series.labels))
            totals[key] = SeriesCount(sum(busy.values()), 0, min(busy), max(busy) + 59)
            minutes.append(busy)
    numbered = zip(store.totals.add(totals, 0, {}, False), minutes, strict=True)
    store.history.add(((number, at, at, events) for number, busy in numbered for at, events in busy.items()), 0)
    rows = {(key.template_id, (texts or {}).get(key.template_id, key.template_id)) for key in totals}
    connection.executemany("INSERT INTO templates VALUES (?, ?, NULL, '0', 0, 0, NULL)", rows)
    return FileSource(connection)
