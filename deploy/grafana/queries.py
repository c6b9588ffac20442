"""The PromQL of the Log templates dashboard. Replicas are summed, and a template's text is joined on last."""

from logsim.reading.settings import KNOWN_LABELS

FILTERED = ("service", "level", *KNOWN_LABELS)
_FILTER = ", ".join(['job="$job"', *(f'{name}=~"${name}"' for name in FILTERED), 'template_id=~"${template}.*"'])
# The user's own matchers come last, where PromQL allows nothing after a comma too.
EVENTS = f"logsim_template_events_total{{{_FILTER}, ${{matchers:raw}}}}"
BYTES = f"logsim_template_bytes_total{{{_FILTER}, ${{matchers:raw}}}}"
ERRORS = f'logsim_template_events_total{{{_FILTER}, level=~"error|fatal", ${{matchers:raw}}}}'
KEY = "template_id, service, level"

# Over the whole range, since a superseded template's series leave long before its events do.
_TEXTS = (
    'topk by (template_id) (1, last_over_time(logsim_template_info{job="$job"}[$__range] @ end())) or '
    'label_replace(label_replace(vector(1), "template_id", "other", "", ""), '
    '"template", "(past the series budget)", "", "")'
)

# An id has 16 digits, so the last matcher leaves nothing while the variable is empty.
SELECTED = 'job="$job", template_id=~"${template}.*", template_id!~"${template}.{16}"'


def with_text(expr: str) -> str:
    return f"({expr})\n* on (template_id) group_left (template) ({_TEXTS})"


def or_hint(expr: str, hint: str, value: str = "NaN") -> str:
    """One row that says why there are no others. Grafana 12.4 shows no `noValue` text in a table without rows."""
    return f'({expr})\nor on () label_replace(vector({value}), "hint", "{hint}", "", "")'


def with_service(expr: str) -> str:
    """Grafana puts a sparkline in the wrong row if only some series have a label."""
    return f'label_replace({expr}, "service", "(none)", "service", "")'


def rate(by: str, events: str = EVENTS) -> str:
    return f"sum by ({by}) (rate({events}[$__rate_interval]))"


def count(by: str, events: str = EVENTS) -> str:
    """The events in the dashboard's range. The same at each step of a graph, so that `topk` keeps to one choice."""
    return f"sum by ({by}) (increase({events}[$__range] @ end()))"


def first_seen(matchers: str = 'job="$job"') -> str:
    return (
        f"min by (template_id) (last_over_time(logsim_template_first_seen_timestamp_seconds{{{matchers}}}[$__range]))"
    )


_UNLESS_MUTED = 'unless on (template_id) logsim_template_muted{job="$job"}'

NEW = (
    f"({count(KEY)})\nand on (template_id) {first_seen()} > (time() - $__range_s)\n"
    '> scalar(min(last_over_time(logsim_baseline_timestamp_seconds{job="$job"}[$__range])))\n'
    f"{_UNLESS_MUTED}"
)

RECENT = f"sum by ({KEY}) (increase({EVENTS}[$window]))"
_EARLIER = f"({RECENT})[$baseline:$window] offset $window"
# The median, which neither a catch-up nor the start of the surge itself can move.
USUAL = f"quantile_over_time(0.5, {_EARLIER})"
SURGE = f"({RECENT} >= 20) / clamp_min({USUAL}, 1) >= 5\nand count_over_time({_EARLIER}) >= 3\n{_UNLESS_MUTED}"


def timed(part: str, span: str) -> str:
    """`part` is sum or count. `span` is a range, with its offset if it has one."""
    return f"sum by ({KEY}) (increase(logsim_template_duration_seconds_{part}{{{_FILTER}, ${{matchers:raw}}}}{span}))"


def mean_duration(span: str, least_events: int = 1) -> str:
    return f"({timed('sum', span)} / ({timed('count', span)} >= {least_events}))"


RECENT_MEAN = mean_duration("[$window]", 10)
USUAL_MEAN = f"quantile_over_time(0.5, {mean_duration('[$window]')}[$baseline:$window] offset $window)"
SLOWDOWN = f"({RECENT_MEAN} >= {USUAL_MEAN} + 0.005) / ({USUAL_MEAN} > 0) >= 2\n{_UNLESS_MUTED}"
