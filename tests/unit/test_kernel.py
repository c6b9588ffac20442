"""What the kernel may depend on. import-linter cannot see into compiled modules."""

import re
import subprocess
import sys
from pathlib import Path

import logsim

KERNEL = Path(logsim.__file__).with_name("kernel")


def test_the_kernel_imports_no_folder_but_the_rules():
    sources = "\n".join(file.read_text() for pattern in ("*.pyx", "*.px[di]") for file in KERNEL.rglob(pattern))
    assert set(re.findall(r"(?m)^ *(?:from|c?import) logsim\.?(\w*)", sources)) == {"kernel", "rules"}


def test_mine_loads_neither_the_kafka_client_nor_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "logsim", "mine", "-"]
    result = subprocess.run(command, input="oven 7 is warm\n", capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "logsim.kernel.mining" in loaded
    assert not {"confluent_kafka", "numpy"} & loaded
