"""The Log templates dashboard: what is being logged, what is new, and what is surging."""

from grafana_foundation_sdk.builders import common, dashboard, table, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models

from deploy.grafana import incidents
from deploy.grafana import values as pinned_values
from deploy.grafana.parts import (
    NO_FIGURE,
    Properties,
    board,
    graph,
    label_filter,
    line,
    listing,
    number,
    rows,
    step,
    values,
)
from deploy.grafana.queries import (
    BYTES,
    ERRORS,
    EVENTS,
    FILTERED,
    KEY,
    NEW,
    RECENT,
    RECENT_MEAN,
    SELECTED,
    SLOWDOWN,
    SURGE,
    USUAL,
    USUAL_MEAN,
    count,
    first_seen,
    mean_duration,
    or_hint,
    rate,
    with_service,
    with_text,
)

UID = "logsim-templates"
ROWS = 100
LEVEL_COLOURS = {
    "debug": "blue",
    "info": "green",
    "warn": "orange",
    "error": "red",
    "fatal": "purple",
    "unknown": "#8e8e8e",
}

# Only an id is ever added to this address, never log text.
_KEPT = "&".join(
    f"${{{name}:queryparam}}" for name in ("datasource", "job", *FILTERED, "matchers", "window", "baseline", "pin")
)
_NARROW_TO = f"/d/{UID}?${{__url_time_range}}&{_KEPT}&var-template="

_ID: Properties = {"displayName": "Id", "custom.width": 160}
_TEXT: Properties = {
    "displayName": "Template",
    "custom.filterable": True,
    "links": [{"title": "Show only this template", "url": _NARROW_TO + "${__data.fields.template_id}"}],
}
_LABELS: dict[str, Properties] = {
    "level": {
        "displayName": "Level",
        "custom.width": 90,
        "custom.cellOptions": {"type": "color-text"},
        "mappings": [{"type": "value", "options": {level: {"color": c} for level, c in LEVEL_COLOURS.items()}}],
    },
    "service": {"displayName": "Service", "custom.width": 140, "custom.filterable": True},
    "template": _TEXT,
}


def _figure(heading: str, unit: str = "locale", width: int = 110) -> dict[str, object]:
    return {"displayName": heading, "unit": unit, "decimals": 0, "custom.width": width, "mappings": [NO_FIGURE]}


def _window(name: str, title: str, choices: list[str], default: str) -> dashboard.IntervalVariable:
    options = {value: models.VariableOption(selected=value == default, text=value, value=value) for value in choices}
    variable = dashboard.IntervalVariable(name).label(title).values(",".join(choices))
    return variable.options(list(options.values())).current(options[default])


def _selected() -> table.Panel:
    seen = first_seen(SELECTED)
    superseded = f'max by (template_id) (last_over_time(logsim_template_superseded{{job="$job"}}[$__range])) and {seen}'
    status = [{"type": "value", "options": {"0": {"text": "live"}, "1": {"text": "superseded"}}}, NO_FIGURE]
    hint = "Click the text of a template to narrow every panel to it"
    return listing(
        "Selected template",
        "For real example lines, run `logsim show` with this id. The link All templates clears the selection.",
        [rows(or_hint(with_text(expr), hint)) for expr in (f"1000 * {seen}", f"{superseded} or 0 * {seen}")],
        {
            "template": {"displayName": "Template", "custom.inspect": True},
            "Value #A": _figure("First seen", "dateTimeAsIso", 180),
            "Value #B": {"displayName": "Status", "mappings": status, "custom.width": 120},
            "template_id": _ID,
        },
        sort_by="First seen",
    ).height(4)


def _by_level() -> timeseries.Panel:
    panel = graph("Events by level", "Events a second.", "cps", line(rate("level"), "{{level}}"), stacked=True)
    for level, colour in LEVEL_COLOURS.items():
        panel.override_by_name(level, values({"color": {"mode": "fixed", "fixedColor": colour}}))
    return panel.span(12)


def _new() -> table.Panel:
    return listing(
        "New templates",
        "First seen within the time range, and after logsim had read its first backlog. "
        "Start the range at a deploy to see what it brought. A template that only widened is not new.",
        [
            rows(or_hint(with_text(with_service(expr)), "Nothing new"))
            for expr in (f"round({NEW})", f"0 * ({NEW})\n+ on (template_id) group_left () 1000 * {first_seen()}")
        ],
        {
            **_LABELS,
            "Value #A": _figure("Events"),
            "Value #B": _figure("First seen", "dateTimeFromNow", 160),
            "template_id": _ID,
        },
        sort_by="First seen",
    )


def _surging() -> table.Panel:
    return listing(
        "Surging templates",
        "At least 20 events in the last $window of the range, and 5 times the median for $window over the $baseline "
        "before. A catch-up shows here too, as a surge of everything.",
        [
            rows(or_hint(with_text(with_service(expr)), "Nothing is surging"))
            for expr in (SURGE, f"round({RECENT}) and ({SURGE})", f"round({USUAL}) and ({SURGE})")
        ],
        {
            **_LABELS,
            "Value #A": _figure("Surge", "suffix:×"),
            "Value #B": _figure("Events"),
            "Value #C": _figure("Usually"),
            "template_id": _ID,
        },
        sort_by="Surge",
    )


def _slowed() -> table.Panel:
    return listing(
        "Slowed templates",
        "At least 10 timed events in the last $window of the range, with a mean duration of twice the median for "
        "$window over the $baseline before, and 5 ms more.",
        [
            rows(or_hint(with_text(with_service(expr)), "Nothing has slowed"))
            for expr in (SLOWDOWN, f"{RECENT_MEAN} and ({SLOWDOWN})", f"{USUAL_MEAN} and ({SLOWDOWN})")
        ],
        {
            **_LABELS,
            "Value #A": _figure("Slower", "suffix:×") | {"decimals": 1},
            "Value #B": _figure("Mean", "s") | {"decimals": 1},
            "Value #C": _figure("Usually", "s") | {"decimals": 1},
            "template_id": _ID,
        },
        sort_by="Slower",
    )


def _slowest() -> table.Panel:
    top = f"topk({ROWS}, {mean_duration('[$__range]')})"
    return listing(
        "Slowest templates",
        f"The {ROWS} whose lines state the longest mean duration in the time range.",
        [
            rows(or_hint(with_text(with_service(expr)), "No line states a duration"))
            for expr in (top, f"round({count(KEY)}) and {top}")
        ],
        {
            **_LABELS,
            "Value #A": _figure("Mean", "s") | {"decimals": 1},
            "Value #B": _figure("Events"),
            "template_id": _ID,
        },
        sort_by="Mean",
    ).height(10)


def _ranking(title: str, description: str, events: str, hint: str) -> table.Panel:
    counts = f"{count(KEY, events)} > 0"
    # A graph's range ends a little earlier than a table's, so it takes spare rows, and those left over are dropped.
    trends = f"{rate(KEY, events)}\nand topk({2 * ROWS}, {counts})"
    spare = {"fieldName": "Value", "config": {"id": "isNull", "options": {}}}
    # With its time, a table of one row would pass for a time series.
    timeless = step("filterFieldsByName", exclude={"names": ["Time"]})
    timeless.filter_val = models.MatcherConfig(id_val="byRefId", options="A")
    trend = {
        "displayName": "Trend",
        "custom.width": 240,
        "custom.cellOptions": {"type": "sparkline", "hideValue": True},
        "color": {"mode": "fixed", "fixedColor": "blue"},
        "min": 0,
        "noValue": "just began",  # the trend's range is rounded down to its step, and so can end before the first event
    }
    top = with_text(with_service(f"round(topk({ROWS}, {counts}))"))
    return (
        listing(
            title,
            description,
            [rows(or_hint(top, hint, "0")), line(with_service(trends))],
            {**_LABELS, "Value": _figure("Events"), "Trend #B": trend, "template_id": _ID},
            sort_by="Events",
            first_steps=[timeless, step("timeSeriesTable")],
        )
        .with_transformation(step("filterByValue", type="exclude", match="any", filters=[spare]))
        .max_data_points(60)
    )


def _costliest() -> table.Panel:
    top = f"topk({ROWS}, {count(KEY, BYTES)} > 0)"
    figures = (f"round({top})", f"{top} / scalar(sum({count(KEY, BYTES)}))", f"{top} / ({count(KEY)} > 0)")
    return listing(
        "Costliest templates",
        f"The {ROWS} with most bytes in the time range. A record's bytes include its envelope.",
        [rows(or_hint(with_text(with_service(expr)), "No events")) for expr in figures],
        {
            **_LABELS,
            "Value #A": _figure("Bytes", "decbytes") | {"decimals": 1},
            "Value #B": _figure("Share", "percentunit") | {"decimals": 1},
            "Value #C": _figure("Each event", "decbytes"),
            "template_id": _ID,
        },
        sort_by="Bytes",
    ).height(10)


def _busiest() -> timeseries.Panel:
    expr = with_text(f"{rate('template_id')} and topk(10, {count('template_id')})")
    legend = common.VizLegendOptions().show_legend(True).display_mode(styles.LegendDisplayMode.TABLE)
    link = dashboard.DashboardLink("Show only this template").url(_NARROW_TO + "${__field.labels.template_id}")
    return (
        graph(
            "Busiest templates", "Events a second, of the ten busiest in the range.", "cps", line(expr, "{{template}}")
        )
        .legend(legend.placement(styles.LegendPlacement.BOTTOM).calcs(["mean", "max"]))
        .data_links([link])
        .span(24)
        .height(12)
    )


def build() -> dashboard.Dashboard:
    known = 'logsim_template_events_total{job="$job"}'
    everything = dashboard.DashboardLink("All templates").type(models.DashboardLinkType.LINK).icon("dashboard")
    panels = [
        number("Events", "In the time range.", f"round(sum(increase({EVENTS}[$__range])))"),
        number("Errors", "Events at error or fatal.", f"round(sum(increase({ERRORS}[$__range]))) or vector(0)"),
        number(
            "Templates",
            "Those with an event in the time range.",
            f"count({count('template_id')} > 0 and on (template_id) {first_seen()}) or vector(0)",
        ),
        number("New", "As in New templates.", f"count(group by (template_id) ({NEW})) or vector(0)", alarm=1),
        number("Surging", "As in Surging templates.", f"count(group by (template_id) ({SURGE})) or vector(0)", alarm=1),
        number(
            "Lag",
            "Records that logsim has yet to count. While this is high, the other panels show the past.",
            'sum(max by (topic, partition) (logsim_consumer_lag_records{job="$job"}))',
            alarm=100_000,
        ),
        _selected(),
        _by_level(),
        graph(
            "Events by service",
            "Events a second.",
            "cps",
            line(with_service(rate("service")), "{{service}}"),
            stacked=True,
        ).span(12),
        _new(),
        _surging(),
        _slowed(),
        _ranking("Error templates", f"The {ROWS} busiest at error or fatal.", ERRORS, "No errors"),
        _ranking("Top templates", f"The {ROWS} busiest in the time range.", EVENTS, "No events").height(14),
        _busiest(),
        _slowest(),
        _costliest(),
    ]
    result = board(UID, "Log templates", "What is being logged, what is new, and what is surging.").link(
        everything.url(f"/d/{UID}?{_KEPT}&var-template=").keep_time(True)
    )
    for name in FILTERED:
        result.with_variable(label_filter(name, name.capitalize(), known))
    matchers = dashboard.TextBoxVariable("matchers").label("Other labels").description('Such as team="payments"')
    (
        result.with_variable(matchers.default_value(""))
        .with_variable(dashboard.TextBoxVariable("template").label("Template id").default_value(""))
        .with_variable(_window("window", "Surge window", ["1m", "5m", "15m"], "5m"))
        .with_variable(_window("baseline", "Surge baseline", ["1h", "6h", "1d"], "1h"))
        .with_variable(label_filter("name", "Pin", 'logsim_template_name_info{job="$job"}').name("pin"))
    )
    result.annotation(incidents.marks()).with_row(dashboard.Row("Incidents")).with_panel(incidents.listed())
    result.with_row(dashboard.Row("Templates"))
    for panel in panels:
        result.with_panel(panel)
    result.with_row(dashboard.Row("Values from pins"))
    for panel in pinned_values.panels():
        result.with_panel(panel)
    return result
