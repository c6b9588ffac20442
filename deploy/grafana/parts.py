"""The variables, queries and kinds of panel that both dashboards are made of."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATASOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
NO_FIGURE = {"type": "special", "options": {"match": "null+nan", "result": {"text": "-"}}}  # in a hint's row

Properties = Mapping[str, object]  # Grafana's field options, by id


def board(uid: str, title: str, description: str) -> dashboard.Dashboard:
    siblings = dashboard.DashboardLink("logsim").type(models.DashboardLinkType.DASHBOARDS).tags(["logsim"])
    return (
        dashboard.Dashboard(title)
        .uid(uid)
        .description(description)
        .tags(["logsim"])
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(siblings.keep_time(True).include_vars(True))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(label_variable("job", "Deployment", "logsim_events_total"))
    )


def label_variable(label: str, title: str, selector: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .label(title)
        .datasource(DATASOURCE)
        .query(f"label_values({selector}, {label})")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
    )


def label_filter(label: str, title: str, selector: str) -> dashboard.QueryVariable:
    everything = models.VariableOption(text="All", value="$__all")
    # `.*` also matches series that lack the label, as those of an unknown service do.
    return label_variable(label, title, selector).multi(True).include_all(True).all_value(".*").current(everything)


def line(expr: str, legend: str = "__auto") -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(DATASOURCE).expr(expr).legend_format(legend).range()


def rows(expr: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(DATASOURCE).expr(expr).format(PromQueryFormat.TABLE).instant()


def step(name: str, **options: object) -> models.DataTransformerConfig:
    return models.DataTransformerConfig(id_val=name, options=options)


def values(properties: Properties) -> list[models.DynamicConfigValue]:
    return [models.DynamicConfigValue(id_val=name, value=value) for name, value in properties.items()]


def number(title: str, description: str, expr: str, unit: str = "short", alarm: float | None = None) -> stat.Panel:
    """One figure, which turns orange at `alarm`."""
    steps = [models.Threshold(color="text")]
    if alarm is not None:
        steps.append(models.Threshold(value=alarm, color="orange"))
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .with_target(prometheus.Dataquery().datasource(DATASOURCE).expr(expr).instant().ref_id("A"))
        .unit(unit)
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .color_mode(styles.BigValueColorMode.VALUE)
        .graph_mode(styles.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .span(4)
        .height(3)
    )


def graph(
    title: str, description: str, unit: str, *queries: prometheus.Dataquery, stacked: bool = False
) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(styles.LegendDisplayMode.LIST)
    return (
        timeseries.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .targets([*_lettered(queries)])
        .unit(unit)
        .min(0)
        .fill_opacity(40 if stacked else 8)
        .show_points(styles.VisibilityMode.NEVER)
        .stacking(common.StackingConfig().mode(styles.StackingMode.NORMAL if stacked else styles.StackingMode.NONE))
        .legend(legend.placement(styles.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI).sort(styles.SortOrder.DESCENDING))
        .span(8)
        .height(8)
    )


def listing(
    title: str,
    description: str,
    queries: Sequence[prometheus.Dataquery],
    columns: Mapping[str, Properties],
    sort_by: str,
    first_steps: Sequence[models.DataTransformerConfig] = (),
) -> table.Panel:
    """A table with one row for each set of labels. `columns` go by field name, and `sort_by` by heading."""
    columns = {"hint": {"displayName": "Note"}, **columns}
    order = {name: place for place, name in enumerate(columns)}
    panel = (
        table.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .targets([*_lettered(queries)])
        .transformations(
            [*first_steps, step("merge"), step("organize", excludeByName={"Time": True}, indexByName=order)]
        )
        .cell_height(styles.TableCellHeight.SM)
        .sort_by([common.TableSortByFieldState().display_name(sort_by).desc(True)])
        .span(24)
        .height(7)
    )
    for name, properties in columns.items():
        panel.override_by_name(name, values(properties))
    return panel


def _lettered(queries: Sequence[prometheus.Dataquery]) -> list[prometheus.Dataquery]:
    return [query.ref_id(chr(ord("A") + place)) for place, query in enumerate(queries)]
