"""Sources of counts made without any logs."""

from logsim.history.in_memory import MemoryHistory, Tracks


def history_of(counts, texts=None):
    """`counts` gives each series' events by the start of their minute. A template's text is by default its id."""
    tracks = {}
    for series, minutes in counts.items():
        for start, events in minutes.items():
            if events:
                tracks.setdefault(series, Tracks()).add(events, start, start + 59, {})
    names = {series.template_id for series in counts}
    return MemoryHistory(tracks, {key: ((texts or {}).get(key, key), None) for key in names})
