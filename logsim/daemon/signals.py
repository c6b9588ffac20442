"""How a long-running command is stopped, and told to reload."""

import signal
import threading
from collections.abc import Callable


def stop_on_signals() -> threading.Event:
    """An exception from a handler would drop the batch that the consumer has gathered, so it only sets a flag."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From another thread, since the interrupted one may hold the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def call_on_hangup(action: Callable[[], None]) -> None:
    signal.signal(signal.SIGHUP, lambda *_: action())
