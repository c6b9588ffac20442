"""The row of the Log templates dashboard for the values in pins' named slots and fields."""

from grafana_foundation_sdk.builders import timeseries

from deploy.grafana.parts import graph, line

PINS = 'job="$job", name=~"$pin"'
MAX_VALUES = 20


def _rate(metric: str, by: str) -> str:
    return f"sum by (name, slot, {by}) (rate(logsim_pinned_{metric}{{{PINS}}}[$__rate_interval]))"


def _quantiles(title: str, kind: str, slot: str, unit: str) -> timeseries.Panel:
    lines = (
        line(
            f"histogram_quantile({percent / 100}, {_rate(f'{kind}_bucket', 'le')})",
            f"{{{{name}}}} {{{{slot}}}} p{percent}",
        )
        for percent in (50, 95, 99)
    )
    return graph(title, f"Quantiles of each named slot such as `{slot}`, estimated from its buckets.", unit, *lines)


def panels() -> list[timeseries.Panel]:
    counts = f"sum by (name, slot, value) (increase(logsim_pinned_values_total{{{PINS}}}[$__range] @ end()))"
    commonest = f"{_rate('values_total', 'value')}\nand topk({MAX_VALUES}, {counts})"
    return [
        _quantiles("Durations", "seconds", "<TIME:took>", "s"),
        _quantiles("Sizes", "bytes", "<SIZE:body>", "bytes"),
        _quantiles("Numbers", "number", "<NUM:items>", "short"),
        graph(
            "Commonest values",
            f"Events a second, of the {MAX_VALUES} commonest values of named slots such as `<*:region>`.",
            "cps",
            line(commonest, "{{name}} {{slot}}={{value}}"),
        ).span(16),
        graph(
            "Values not read",
            "Events a second whose value was missing, unreadable or a secret.",
            "cps",
            line(_rate("skipped_total", "reason"), "{{name}} {{slot}}: {{reason}}"),
        ),
    ]
