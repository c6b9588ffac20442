"""Times as people type them: `03:10`, `2h`, `yesterday 23:00`, or ISO 8601."""

import re
from datetime import datetime, time, timedelta, tzinfo

from logsim.section import Duration

_AGO = re.compile(r"(?:now\s*)?-?\s*(\d[\d.\smshdw]*[smhdw])(?:\s+ago)?")
_CLOCK = re.compile(r"(?:(today|yesterday)\s*)?(?:(\d?\d)(:\d\d(?::\d\d)?.*))?", re.IGNORECASE)
_EPOCH = re.compile(r"@?(\d{9,10}(?:\.\d+)?)|@?(\d{13})")


def parse_time(text: str, now: float, zone: tzinfo | None = None, after: float = 0) -> float:
    """Seconds since 1970. Raises ValueError.

    A duration counts back from `now`, and a time of day is the latest one up to `now`. If that is not past `after`, it
    is the next one, provided that this comes by the end of today. A time that names no zone is in `zone`, which by
    default is this machine's.
    """
    text = text.strip()
    try:
        if text == "now":
            return now
        if ago := _AGO.fullmatch(text):
            return max(now - Duration.parse(ago[1]), 0)
        if epoch := _EPOCH.fullmatch(text):
            return float(epoch[1]) if epoch[1] else int(epoch[2]) / 1000
        if text and (clock := _CLOCK.fullmatch(text)):
            day, hour, rest = clock.groups("")
            return _on_a_day(time.fromisoformat(_iso(hour.zfill(2) + rest)), day.lower(), now, zone, after)
        moment = datetime.fromisoformat(_iso(text))
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{text!r} is not a time such as 03:10, 2h, 'yesterday 23:00' or 2027-03-09T03:10Z") from None


def _iso(text: str) -> str:
    return re.sub(r"\s*(UTC|GMT|Z)$", "Z", text.upper())


def _on_a_day(clock: time, day: str, now: float, zone: tzinfo | None, after: float) -> float:
    zone = clock.tzinfo or zone
    date = datetime.fromtimestamp(now, zone).date()
    yesterday, today, tomorrow = (datetime.combine(date + timedelta(n), clock, zone).timestamp() for n in (-1, 0, 1))
    if day:
        return yesterday if day == "yesterday" else today
    latest, following = (today, tomorrow) if today <= now else (yesterday, today)
    end_of_today = datetime.combine(date + timedelta(1), time(), zone).timestamp()
    return following if latest <= after and following <= end_of_today else latest
