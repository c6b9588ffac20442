"""A state folder made from lines of text, through the daemon's own pipeline and ledger, with no broker."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from logsim.mining.settings import MiningSettings
from logsim.query.group import Group
from logsim.query.reader import ViewReader
from logsim.query.responses import Listing, Summary, View
from logsim.query.stored import StoredReplica
from logsim.reading.settings import InputSettings
from logsim.state.database import querying, writing
from logsim.state.source import Selection
from tests.support.books import Books

# Enough values for a slot to widen.
NAMES = "amy bob carol dave erin frank grace heidi ivan judy karl lena mike nora omar pete".split()


class StateWriter:
    def __init__(self, books: Books) -> None:
        self._books = books

    def count(self, lines: Iterable[str], now: float, service: str = "shop") -> None:
        """Counts the lines as records of the topic `service`, and makes a checkpoint."""
        self._books.count(lines, now, service)
        self._books.checkpoint(now)


@contextmanager
def state_in(folder: Path, **settings: object) -> Iterator[StateWriter]:
    with writing(folder) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield StateWriter(Books(connection, 0, **settings))


@contextmanager
def opened(folder: Path, now: float) -> Iterator[Callable[..., ViewReader]]:
    """Gives readers of the state. Each takes the fields of a view, and those of its filter."""
    with querying(folder) as connection:
        own = StoredReplica(connection, (InputSettings(), MiningSettings()))

        def reader(services=(), levels=(), labels=(), **view) -> ViewReader:
            wanted = Selection(services=services, levels=levels, labels=labels)
            return ViewReader(Group([own], own.members()), View(filter=wanted, **view), now)

        yield reader


def listed(reader: ViewReader, **listing: object) -> list[Summary]:
    return reader.summaries(reader.find(Listing(**listing))[0])


MARKUP = "Cannot render <img src=x onerror=alert(document.title)> or <script src=x> &amp; more"
POOL = "Pool exhausted after <NUM> tries"
LEDGER = "Ledger is locked"


def write_shop(folder: Path, now: float) -> None:
    """Ten calm minutes, and then one new error and one surging warning."""
    with state_in(folder) as state:
        state.count([f"INFO Sent the weekly mail to {name}" for name in NAMES], now - 700, "mail")
        state.count(["INFO 订单 1001 已生成运单", "INFO Échec évité for 100% of rows", f"INFO {MARKUP}"], now - 700)
        state.count(["INFO =cmd|calc ran", "WARN Pool exhausted after 3 tries", "INFO Order 7 placed"], now - 700)
        state.count(["INFO Order 7 placed today", "ERROR Order 8 placed"], now - 700, "till")
        for age in range(660, -1, -20):
            pool = ["WARN Pool exhausted after 3 tries"] * (100 if age <= 120 else 2)
            state.count(["INFO Order 7 placed"] * 30 + pool, now - age)
        state.count([f"ERROR {LEDGER}"] * 5, now - 1)
