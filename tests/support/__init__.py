"""What the tests and the benchmarks share: real servers, and ways to wait for them."""

import os
import shutil
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"

NEEDS_PROGRAM = "needs on PATH: "
NEEDS_MONITORING = (
    "needs Prometheus and Alertmanager: put them on PATH, or on Debian run `make prometheus alertmanager`"
)
MONITORING = ("prometheus", "promtool", "prometheus-alertmanager", "amtool")

T = TypeVar("T")


def services_required() -> bool:
    return os.environ.get("LOGSIM_TEST_REQUIRE_SERVICES") == "1"


def require(found: T | None, reason: str) -> T:
    """Returns `found` if it is true. Otherwise skips the test, or fails it under LOGSIM_TEST_REQUIRE_SERVICES=1."""
    __tracebackhide__ = True
    if found:
        return found
    import pytest  # here, because the benchmarks import this package without it

    if services_required():
        pytest.fail(f"{reason} (LOGSIM_TEST_REQUIRE_SERVICES=1 forbids skipping)", pytrace=False)
    pytest.skip(reason)


def require_tool(name: str) -> str:
    """The path of a program that make has unpacked into .tools/, or that is on PATH."""
    __tracebackhide__ = True
    folders = [str(TOOLS / "prometheus"), str(TOOLS / "alertmanager"), *os.get_exec_path()]
    reason = NEEDS_MONITORING if name in MONITORING else NEEDS_PROGRAM + name
    return require(shutil.which(name, path=os.pathsep.join(folders)), reason)
