"""An application's log with stack traces in it, for the shippers to join."""

import subprocess
import traceback


class Jammed(Exception):
    pass


def _printed(error: BaseException, cause: BaseException | None = None, context: BaseException | None = None) -> str:
    """As this Python prints it."""
    try:
        raise error
    except BaseException:
        error.__cause__, error.__context__, error.__suppress_context__ = cause, context, False
        return "".join(traceback.format_exception(error)).rstrip()


def _raised(error: Exception) -> Exception:
    _printed(error)
    return error


_AT = "2027-03-09 11:20:45,120"
_FRAMES = "\n\tat shop.Till.ring(Till.java:3)" * 400  # more than rsyslog takes by default

# Each event, and the root cause that logsim adds to its template.
EVENTS = {
    f"{_AT} INFO oven lit": None,
    f"{_AT} ERROR bake failed\n{_printed(Jammed('tray 3'), cause=_raised(KeyError('rye')))}": "KeyError",
    f"{_AT} ERROR proof failed\n{_printed(Exception('flat'), context=_raised(OSError('cold')))}": "OSError",
    f"{_AT} ERROR mixer hung\n{_printed(subprocess.TimeoutExpired('mix', 5))}": "subprocess.TimeoutExpired",
    f"ERROR:root:shift cut short\n{_printed(KeyboardInterrupt())}": "KeyboardInterrupt",
    f"[{_AT}] ERROR sale lost\nshop.Till$Stuck: drawer{_FRAMES}\nCaused by: java.io.IOException: jam\n\t... 9 more": (
        "java.io.IOException"
    ),
    f"{_AT} ERROR cart lost\nTypeError: no price\n    at total (/app/cart.js:4:9)": "TypeError",
    "panic: no flour\n\ngoroutine 7 [running]:\nmain.(*Bin).Take(0xc000012345)\n\t/app/bin.go:8 +0x1d\n"
    "created by main.main in goroutine 1\n\t/app/main.go:3 +0x2f": None,
    "Mar  9 11:20:46 WARN door is open": None,
    'level=info msg="floor swept"': None,
    '{"level": "info", "msg": "shop shut"}': None,
}
LOG = "".join(f"{event}\n" for event in EVENTS)
