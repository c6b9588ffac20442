"""Keeps tests from affecting each other, and ends each run with its brokers and what its skipped tests need."""

import gc
import os
from collections import Counter
from collections.abc import Callable

import pytest

from logsim.state.database import writing
from tests.support import NEEDS_PROGRAM

# `show` and `changes` use a model that they find on the machine. Only the test of the real model may find one.
os.environ["HF_HUB_CACHE"] = os.devnull

# These take a minute or more. One that began late would keep the run waiting, with the other workers idle.
LONGEST_FILES = "packaging crash dead_member broker_restart notifications security rebalance alerts run guides".split()

_brokers: set[str] = set()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    places = {f"test_{name}": place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_collection_finish() -> None:
    gc.freeze()  # or every full collection would go through thousands of tests and their modules


@pytest.fixture(autouse=True)
def usual_garbage_collection():
    """The commands collect seldom. Left like that, the pipelines of thousands of tests pile up to gigabytes."""
    thresholds = gc.get_threshold()
    yield
    gc.set_threshold(*thresholds)


@pytest.fixture
def connection(tmp_path):
    """To a new state."""
    with writing(tmp_path) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield connection


@pytest.fixture(scope="session")
def report_broker() -> Callable[[str], None]:
    return _brokers.add


def pytest_sessionfinish(session: pytest.Session) -> None:
    # An xdist worker has no terminal, so it hands its list to the controller.
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["brokers"] = sorted(_brokers)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node) -> None:
    _brokers.update(getattr(node, "workeroutput", {}).get("brokers", ()))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    for kind in sorted(_brokers):
        terminalreporter.write_line(f"broker: {kind}")
    skipped = terminalreporter.stats.get("skipped", ())
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if programs := sorted(reason for reason in reasons if reason.startswith(NEEDS_PROGRAM)):
        names = ", ".join(reason.removeprefix(NEEDS_PROGRAM) for reason in programs)
        reasons[NEEDS_PROGRAM + names] = sum(map(reasons.pop, programs))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason}")
