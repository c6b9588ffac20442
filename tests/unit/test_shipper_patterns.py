"""The pattern in docs/inputs.md, for the shippers that the tests cannot run."""

import re

import pytest
import re2
import yaml

from tests.support import ROOT
from tests.support.trace_log import EVENTS, LOG

PLACES = {
    "Filebeat": lambda config: config["filebeat.inputs"][0]["parsers"][0]["multiline"]["pattern"],
    "Fluent Bit": lambda config: config["multiline_parsers"][0]["rules"][1]["regex"][1:-1],
    "Vector": lambda config: config["transforms"]["traces"]["starts_when"].split("'")[1],
}


@pytest.fixture(params=PLACES)
def continues(request):
    page = (ROOT / "docs" / "inputs.md").read_text()
    snippet = re.search(rf"\n### {request.param}\n.*?```yaml\n(.*?)```", page, re.DOTALL)[1]
    return re2.compile(PLACES[request.param](yaml.safe_load(snippet))).search


def test_each_trace_is_joined_to_its_message(continues):
    events = []
    for line in LOG.splitlines():
        events.append(f"{events.pop()}\n{line}" if continues(line) else line)
    assert events == list(EVENTS)


def test_lines_with_no_header_stay_apart(continues):
    lines = ["Listening on :8080", "Error: no such user", "Warning: low disk", "config.yaml: loaded", "The oven is hot"]
    assert list(filter(continues, lines)) == []
