"""Writes each sample of layouts.toml into a folder, as a seed for the fuzzer."""

import sys
from pathlib import Path

from logsim.events.layouts import layouts

for number, sample in enumerate(sample for layout in layouts().values() for sample in layout.samples):
    Path(sys.argv[1], f"sample-{number}").write_text(sample.line, encoding="utf-8")
