"""Every entry of layouts.toml, by its own samples."""

import re

import pytest

from logsim.events._headers import Headers
from logsim.events.layouts import layout_table, layouts
from tests.support.events import Event, Reader, seconds

SAMPLES = [pytest.param(sample, id=name) for name, layout in layouts().items() for sample in layout.samples]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_is_one_event_in_a_file_and_in_a_record(sample):
    reader, expected = Reader(), Event(sample.message, sample.level, sample.service)
    assert reader.file(f"{sample.line}\n" * 2) == [expected] * 2
    assert [time and time // 1 for time in reader.times] == [seconds(sample.time) if sample.time else None] * 2
    assert reader.records(sample.line)[0][:2] == expected[:2]


@pytest.mark.parametrize(("number", "name"), list(enumerate(layouts(), 1)))
def test_an_entry_has_a_sample_that_it_matches(number, name):
    layout, headers, matched = layouts()[name], Headers(layout_table()), set()
    for line in (line for sample in layout.samples for line in sample.line.splitlines()):
        while True:
            header = headers.of(line)
            matched.add(header.layout)
            if not (header.message and (line := line[header.message :].strip())):
                break
    assert number in matched if layout.patterns else matched == {0}


def test_no_pattern_holds_a_digit():
    """The table reads a line with its digits made 0."""
    texts = [text for layout in layouts().values() for text in (*layout.patterns, *layout.levels)]
    assert [text for text in texts if re.search(r"\d", text)] == []
