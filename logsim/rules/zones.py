"""Time zones, by name or as an offset."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.ASCII)
# ZoneInfo imports each part of a name as a package, so other texts can fail there in any way.
_NAME = re.compile(r"[A-Za-z][\w+-]{0,30}(?:/[A-Za-z][\w+-]{0,30}){0,3}", re.ASCII)


@lru_cache(maxsize=256)
def zone_named(name: str) -> tzinfo | None:
    """`Asia/Shanghai`, `UTC` or `+08:00`; None for a name that is unknown."""
    from zoneinfo import ZoneInfo

    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    try:
        return ZoneInfo(name) if _NAME.fullmatch(name) else None
    except (KeyError, ValueError, OSError):
        return None


def offsets_at(zone: tzinfo, local: int) -> list[int]:
    """Seconds east of UTC, the first and the second time that the zone's clocks show `local`."""
    shown = datetime(1970, 1, 1) + timedelta(seconds=local)
    return [(zone.utcoffset(shown.replace(fold=fold)) or timedelta()) // timedelta(seconds=1) for fold in (0, 1)]
