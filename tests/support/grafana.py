"""The committed dashboards, and Grafana's way of filling variables into their queries."""

import json
import re
from collections.abc import Mapping

from tests.support import ROOT

FOLDER = ROOT / "deploy/grafana/dashboards"
DASHBOARDS = {path.stem.removeprefix("logsim-"): json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
PANELS = {
    (name, panel["title"]): panel
    for name, dashboard in DASHBOARDS.items()
    for panel in dashboard["panels"]
    if panel["type"] != "row"
}
VARIABLES = {
    (name, variable["name"]): variable
    for name, dashboard in DASHBOARDS.items()
    for variable in dashboard["templating"]["list"]
}


def filled(dashboard: str, query: str, chosen: Mapping[str, str]) -> str:
    """The query as Grafana sends it over the last hour, with each variable at its default unless `chosen`."""
    values = {"job": "logsim", "__range": "3600s", "__range_s": "3600", "__rate_interval": "2m"}
    for (owner, name), variable in VARIABLES.items():
        if owner == dashboard and variable["type"] == "textbox":
            values[name] = variable["query"]
        elif owner == dashboard and "current" in variable:
            values[name] = variable.get("allValue", variable["current"]["value"])
    values |= chosen
    return re.sub(r"\$(?:\{(\w+)(?::raw)?\}|(\w+))", lambda match: values[match[1] or match[2]], query)
