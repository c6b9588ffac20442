"""How `templates` and `show` word a stored template."""

from datetime import UTC, datetime

from logsim.query.responses import Summary


def timestamp(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def ago(time: float, now: float) -> str:
    seconds = max(now - time, 0)
    size, unit = next((pair for pair in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= 2 * pair[0]), (1, "s"))
    return f"{seconds // size:.0f}{unit} ago"


def note(template: Summary) -> str:
    marks = {"NEW": template.new, "SURGE": template.surge, "muted": template.muted}
    return " ".join(word for word, holds in marks.items() if holds)
