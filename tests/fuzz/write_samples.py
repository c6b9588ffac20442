"""Writes each sample of layouts.toml into a folder, as a seed for the fuzzer."""

import sys
from pathlib import Path

from logsim.rules.layouts import LAYOUTS

for number, sample in enumerate(sample for layout in LAYOUTS.values() for sample in layout.samples):
    Path(sys.argv[1], f"sample-{number}").write_text(sample.line, encoding="utf-8")
