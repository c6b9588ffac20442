"""What a run says about the tests that it skipped."""

import subprocess
import sys

from tests.support import ROOT

NEEDY = """
import pytest
from tests.support import require_tool

@pytest.mark.parametrize("tool", ["kcat", "chromium"] * 20)
def test_with(tool):
    require_tool(tool)
"""


def test_missing_programs_share_one_line(tmp_path):
    (tmp_path / "test_needy.py").write_text(NEEDY)
    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "-p", "tests.conftest", tmp_path]
    printed = subprocess.check_output(command, cwd=ROOT, env={"PATH": str(tmp_path)}, text=True)
    assert [line for line in printed.splitlines() if "kcat" in line] == ["40 skipped: needs on PATH: chromium, kcat"]
