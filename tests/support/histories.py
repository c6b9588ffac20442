"""Sources of counts made without any logs."""

from logsim.history.in_memory import MemoryHistory, SeriesEvents


def history_of(counts, texts=None):
    """`counts` gives each series' events by the start of their minute. A template's text is by default its id."""
    counted = {}
    for series, minutes in counts.items():
        for start, events in minutes.items():
            if events:
                counted.setdefault(series, SeriesEvents()).add(events, start, start + 59, {})
    names = {series.template_id for series in counts}
    return MemoryHistory(counted, {key: ((texts or {}).get(key, key), None) for key in names})
