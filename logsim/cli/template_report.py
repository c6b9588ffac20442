"""How `templates` and `show` word a stored template."""

from logsim.display import in_whole_units
from logsim.query.responses import Summary


def ago(time: float, now: float) -> str:
    amount, unit = in_whole_units(max(now - time, 0), {"d": 86400, "h": 3600, "m": 60, "s": 1})
    return f"{int(amount)}{unit} ago"


def note(template: Summary) -> str:
    marks = {"NEW": template.new, "SURGE": template.surge, "muted": template.muted}
    return " ".join(word for word, holds in marks.items() if holds)
