"""How many requests of each kind are served at once. Some threads stay free for /metrics and the health checks."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from werkzeug.exceptions import ServiceUnavailable

from logsim.errors import LogsimError
from logsim.query.replica import Health
from logsim.query.responses import UnknownTemplate

MAX_QUERIES = 6
MAX_KAFKA_READS = 2
MAX_FOR_COMMANDS = 4
MAX_FOR_PEERS = 12  # these wait for no other replica, so two replicas cannot block each other
THREADS = MAX_QUERIES + MAX_KAFKA_READS + MAX_FOR_COMMANDS + MAX_FOR_PEERS + 4
RESTS_FOR = 4  # times as long as it has worked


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


def giving_way(health: Callable[[], Health]) -> Callable[..., None]:
    """For long work to call between its steps. It rests while the daemon is behind, since they share one core."""
    worked_until = time.thread_time()

    def rest(*_: object) -> None:
        nonlocal worked_until
        if health().is_behind:
            time.sleep(RESTS_FOR * min(time.thread_time() - worked_until, 0.05))
        worked_until = time.thread_time()

    return rest
