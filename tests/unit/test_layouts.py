"""What test_rules.py does not check of layouts.toml."""

import re

import pytest

from logsim.kernel.reading import Headers
from logsim.reading.layouts import layout_table
from logsim.rules.layouts import LAYOUTS
from tests.support.events import Reader

STARTS = {name: layout for name, layout in LAYOUTS.items() if "continues" not in layout.traits}
SAMPLES = [pytest.param(sample.line, id=name) for name, layout in STARTS.items() for sample in layout.samples]


@pytest.mark.parametrize("line", SAMPLES)
def test_a_sample_is_read_alike_after_itself_and_in_a_record(line):
    [alone] = Reader().file(line)
    assert Reader().file(f"{line}\n" * 2) == [alone] * 2
    assert [event[:2] for event in Reader().records(line)] == [alone[:2]]


@pytest.mark.parametrize(("number", "name"), list(enumerate(LAYOUTS, 1)))
def test_an_entry_has_a_sample_that_it_matches(number, name):
    layout, headers, matched = LAYOUTS[name], Headers(layout_table()), set()
    for line in (line for sample in layout.samples for line in sample.line.splitlines()):
        while True:
            header = headers.of(line)
            matched.add(header.layout)
            if not (header.message and (line := line[header.message :].strip())):
                break
    assert number in matched if layout.patterns else matched == {0}


def test_no_pattern_holds_a_digit():
    """The table reads a line with its digits made 0."""
    texts = [text for layout in LAYOUTS.values() for text in (*layout.patterns, *layout.levels)]
    assert [text for text in texts if re.search(r"\d", text)] == []
