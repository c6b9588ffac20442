"""The dashboards' JSON, as far as it can be checked without a server."""

import json
import re
from collections import Counter

import pytest

from logsim.web.collector import CATALOGUE
from tests.support.grafana import DASHBOARDS, FOLDER, PANELS, VARIABLES
from tests.support.scenario import RULES


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")  # the first schema is the one that older Grafanas read
def test_the_committed_json_is_current():
    from deploy.grafana import generate

    assert {path.name: path.read_text() for path in FOLDER.iterdir()} == generate(), "run `make dashboards`"


def test_dashboards_and_rules_name_only_metrics_that_logsim_has():
    text = json.dumps(DASHBOARDS) + RULES.read_text()
    assert {
        re.sub("_(bucket|sum|count)$", "", name) for name in re.findall(r"(?<![:\w])logsim_\w+", text)
    } <= CATALOGUE.keys()


def test_every_variable_in_a_query_or_a_link_is_defined():
    for name, dashboard in DASHBOARDS.items():
        used = set(re.findall(r"\$\{?([a-zA-Z]\w*)", json.dumps(dashboard)))
        assert used == {variable for owner, variable in VARIABLES if owner == name}


def test_every_query_goes_to_the_chosen_data_source_and_deployment():
    for panel in PANELS.values():
        for target in panel["targets"]:
            assert panel["datasource"] == target["datasource"] == {"type": "prometheus", "uid": "${datasource}"}
            selectors = re.findall(r"\b(?:logsim_\w+|up)\b(.{0,11})", target["expr"])
            assert set(selectors) == {'{job="$job"'}


def test_log_text_stays_text():
    """Grafana renders Markdown and HTML only in these, and a link must hold nothing that a log line gave."""
    text = json.dumps(DASHBOARDS)
    assert {"text", "markdown", "image"}.isdisjoint(re.findall(r'"type": "([\w-]+)"', text))
    in_links = re.findall(r"\$\{__(?:data|field|value|series)[^}]*\}", text)
    assert {name.rpartition(".")[2] for name in in_links} == {"template_id}"}


def test_panels_neither_overlap_nor_leave_gaps():
    for dashboard in DASHBOARDS.values():
        cells = Counter(
            (place["x"] + x, place["y"] + y)
            for place in (panel["gridPos"] for panel in dashboard["panels"])
            for x in range(place["w"])
            for y in range(place["h"])
        )
        assert cells == {(x, y): 1 for x in range(24) for y in range(len(cells) // 24)}
