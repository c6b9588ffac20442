"""How many requests of each kind are served at once. Some threads stay free for /metrics and the health checks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.exceptions import ServiceUnavailable

from logsim.errors import LogsimError
from logsim.query.responses import UnknownTemplate

MAX_QUERIES = 6
MAX_EXAMPLE_READS = 2
MAX_FOR_COMMANDS = 4
MAX_FOR_PEERS = 12  # these wait for no other replica, so two replicas cannot block each other
THREADS = MAX_QUERIES + MAX_EXAMPLE_READS + MAX_FOR_COMMANDS + MAX_FOR_PEERS + 4


@contextmanager
def limited_by(semaphore: threading.Semaphore) -> Iterator[None]:
    """Refuses rather than waits, since a waiting request would hold a thread too."""
    if not semaphore.acquire(blocking=False):
        raise ServiceUnavailable("busy with other requests; try again", retry_after=1)
    try:
        yield
    except UnknownTemplate:
        raise
    except LogsimError as error:
        raise ServiceUnavailable(str(error)) from None
    finally:
        semaphore.release()
