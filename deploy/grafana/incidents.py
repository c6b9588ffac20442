"""The row of incidents, and their marks on the charts. An incident spans services, so no service filters it."""

from grafana_foundation_sdk.builders import dashboard, table

from deploy.grafana.parts import DATASOURCE, NO_FIGURE, listing, rows
from deploy.grafana.queries import or_hint

_KEY = "incident, cluster, environment"
_OWN = '{job="$job", cluster=~"$cluster|", environment=~"$environment|"}'
_STARTS = f"logsim_incident_start_timestamp_seconds{_OWN}"
_STORIES = f"last_over_time(logsim_incident_story_timestamp_seconds{_OWN}[$__range])"


def marks() -> dashboard.AnnotationQuery:
    """They show only the id, since Grafana renders a mark's text as HTML."""
    return (
        dashboard.AnnotationQuery()
        .name("Incidents")
        .datasource(DATASOURCE)
        .icon_color("red")
        .expr(f"1000 * min by (incident) (last_over_time({_STARTS}[$__range] @ end()))")
        .use_value_for_time(True)
        .title_format("Incident {{incident}}")
    )


def listed() -> table.Panel:
    latest = f"group by ({_KEY}, title, suspect, reasons, owner) (topk by ({_KEY}) (1, {_STORIES}))"
    began = f"1000 * {latest} * on ({_KEY}) group_left () min by ({_KEY}) (last_over_time({_STARTS}[$__range]))"
    return listing(
        "Incidents",
        "Those that raised an alert in the time range. For all of one, run: logsim incidents --id ID",
        [rows(or_hint(began, "No incidents"))],
        {
            "Value": {"displayName": "Began", "unit": "dateTimeAsIso", "custom.width": 170, "mappings": [NO_FIGURE]},
            "title": {"displayName": "What happened"},
            "suspect": {"displayName": "Suspect", "custom.width": 140, "custom.filterable": True},
            "reasons": {"displayName": "Why", "custom.inspect": True},
            "owner": {"displayName": "Owner", "custom.width": 140},
            "incident": {"displayName": "Id", "custom.width": 160},
        },
        sort_by="Began",
    )
