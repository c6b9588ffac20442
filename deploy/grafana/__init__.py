"""The source of the Grafana dashboards. `make dashboards` writes them to dashboards/."""

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana import health, templates

FOLDER = Path(__file__).parent / "dashboards"


def generate() -> dict[str, str]:
    """Each dashboard's JSON, by file name."""
    files = {}
    for builder in (templates.build(), health.build()):
        dashboard = builder.build()
        for number, panel in enumerate(dashboard.panels or (), 1):
            panel.id_val = number  # links to a single panel need one
        for control in (*(dashboard.links or ()), *(dashboard.annotations.list_val or ())):
            control.placement = None  # type: ignore[assignment]  # the SDK's default would hide it in a menu
        files[f"{dashboard.uid}.json"] = JSONEncoder(sort_keys=True, indent=2).encode(dashboard) + "\n"
    return files
