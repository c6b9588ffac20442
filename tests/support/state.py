"""A state folder made from lines of text, through the daemon's own pipeline and ledger, with no broker."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from logsim.analysis.marks import find_marks
from logsim.state.database import writing
from logsim.state.marks import NEW_FOR
from logsim.state.reader import Reader, opened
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
def marked(folder: Path, now: float, new_for: float = NEW_FOR) -> Iterator[Reader]:
    """A reader that knows what is new and surging."""
    with opened(folder, now) as reader:
        reader.marks = find_marks(reader.history, now, new_for=new_for)
        yield reader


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
