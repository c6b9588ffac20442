"""The metrics. A scrape reads the last checkpoint's snapshot, and takes no lock."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from operator import itemgetter

from prometheus_client.metrics_core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample
from prometheus_client.utils import floatToGoString

from logsim.detection.new_problems import Findings
from logsim.display import shortened
from logsim.kernel.mining import Template
from logsim.mining.pin_syntax import BY_VALUE, Pin
from logsim.reading.decoder import ALTER_REASONS, SKIP_REASONS
from logsim.state.ledger import Snapshot
from logsim.state.source import Series
from logsim.state.value_tally import BOUNDS
from logsim.state.values import SKIPPED, ExportedValue
from logsim.web.incident_alert import IncidentAlert
from logsim.web.incident_watcher import OpenAlerts

MAX_LABEL_LENGTH = 256

CATALOGUE = {
    "logsim_events_total": "Events counted.",
    "logsim_template_events_total": "Events by the template that they got on arrival, or `other` past the budget.",
    "logsim_template_duration_seconds": "The durations that a series' sampled events state.",
    "logsim_template_info": "A template's text, and a pin's owner and runbook.",
    "logsim_template_name_info": "A pinned template's name.",
    "logsim_template_first_seen_timestamp_seconds": "When a template, or one that it superseded, was first seen.",
    "logsim_template_superseded": "1 for a template that a wider one has replaced, while its series stay.",
    "logsim_template_muted": "1 for a pinned template that is muted.",
    "logsim_pinned_seconds": "The durations in a pin's named slot or field.",
    "logsim_pinned_bytes": "The sizes in a pin's named slot or field.",
    "logsim_pinned_number": "The numbers in a pin's named slot or field.",
    "logsim_pinned_values_total": "A pin's events by the value of a named slot or field, or `other` past the cap.",
    "logsim_pinned_skipped_total": "A pin's events that gave no value for a named slot or field.",
    "logsim_problem_first_seen_timestamp_seconds": "When a service first logged a problem at this level.",
    "logsim_new_problem_rate": "Events a second of a problem that `logsim changes` lists as new.",
    "logsim_incident_start_timestamp_seconds": "When an incident began, until 5 minutes after its end.",
    "logsim_incident_story_timestamp_seconds": "When an incident's title, suspect and reasons were last worked out.",
    "logsim_incident_covers": "1 for a template whose change is part of an incident, and needs no alert of its own.",
    "logsim_incidents_judged_timestamp_seconds": "When this replica last looked for incidents.",
    "logsim_label_info": "A label that `input.labels` adds.",
    "logsim_baseline_timestamp_seconds": "When this state first caught up. Templates seen before then were not new.",
    "logsim_held_events": "Events of new series that are still shown as 0.",
    "logsim_retired_events_total": "Events of series that have left.",
    "logsim_bytes_total": "Bytes read: the values of Kafka records.",
    "logsim_template_bytes_total": "The bytes of a series' events.",
    "logsim_held_bytes": "Bytes of new series that are still shown as 0.",
    "logsim_retired_bytes_total": "Bytes of series that have left.",
    "logsim_skipped_bytes_total": "Bytes of records that made no event.",
    "logsim_series": "Series within the budget.",
    "logsim_series_budget": "The most series that templates may have.",
    "logsim_records_total": "Kafka records read.",
    "logsim_skipped_total": "Input that did not become an event.",
    "logsim_altered_total": "Events that were counted after being cut or repaired.",
    "logsim_lost_records_total": "Records that Kafka deleted before they were counted.",
    "logsim_recounted_records_total": "Records that another replica counts again, since the group lost its offsets.",
    "logsim_consumer_lag_records": "Records not yet counted, in each partition that this replica owns.",
    "logsim_partition_stalled": "1 for a partition whose next records cannot be read, as behind an open transaction.",
    "logsim_output_records_total": "Records for the output topic, by what became of them.",
    "logsim_output_bytes_total": "The bytes of those records' values.",
    "logsim_output_delay_seconds": "How long the oldest record has waited for the output topic.",
    "logsim_index_templates": "Live templates.",
    "logsim_index_capacity": "The most live templates that the index holds.",
    "logsim_evictions_total": "Templates that left the index.",
    "logsim_checkpoint_timestamp_seconds": "When the last checkpoint was made.",
    "logsim_checkpoint_seconds_total": "Time spent on checkpoints since the process started.",
    "logsim_config_last_reload_successful": "0 while the configuration file is faulty, and the old rules hold.",
    "logsim_config_last_reload_success_timestamp_seconds": "When the configuration was last read without a fault.",
    "logsim_config_restart_needed": "1 for a setting whose change in the file takes effect only after a restart.",
}
OUTPUT_OUTCOMES = ("written", "sampled_out", "too_large", "failed")
_REASONS = {
    "skipped": (*SKIP_REASONS, "bad_shared_template"),
    "altered": (*ALTER_REASONS, "past_time", "header_lost"),
    "evictions": ("capacity", "idle"),
}


@dataclass(frozen=True)
class ReloadStatus:
    is_loaded: bool  # the configuration file, as it was last read
    loaded_at: float
    awaiting_restart: tuple[str, ...] = ()  # keys


@dataclass(frozen=True)
class Scrape:
    """All that one scrape shows."""

    snapshot: Snapshot
    lag: Mapping[tuple[str, int], int]
    checkpoint_seconds: float
    series_budget: int
    index_capacity: int
    label_names: Sequence[str]
    findings: Findings
    reload: ReloadStatus
    output_delay: float | None = None  # None with no output topic
    stalled: Collection[tuple[str, int]] = ()
    incidents: OpenAlerts = field(default_factory=OpenAlerts)


def _family(name: str, samples: Iterable[tuple[dict[str, str], float]]) -> Metric:
    family = Metric(name.removesuffix("_total"), CATALOGUE[name], "counter" if name.endswith("_total") else "gauge")
    family.samples = [Sample(name, labels, value) for labels, value in samples]
    return family


class TemplateCollector(Collector):
    def __init__(self, read: Callable[[], Scrape]) -> None:
        self._read = read

    def collect(self) -> Iterator[Metric]:
        scrape = self._read()
        snapshot, counters = scrape.snapshot, scrape.snapshot.counters
        for name, value in {
            "events_total": counters["events", ""],
            "records_total": counters["records", ""],
            "lost_records_total": counters["lost", ""],
            "recounted_records_total": counters["recounted", ""],
            "retired_events_total": counters["retired", ""],
            "held_events": snapshot.held_events,
            "bytes_total": counters["bytes", ""],
            "held_bytes": snapshot.held_bytes,
            "retired_bytes_total": counters["retired_bytes", ""],
            "skipped_bytes_total": counters["bytes", ""] - counters["event_bytes", ""],
            "series": snapshot.own_series,
            "series_budget": scrape.series_budget,
            "index_templates": snapshot.index_size,
            "index_capacity": scrape.index_capacity,
            "baseline_timestamp_seconds": snapshot.baseline,
            "incidents_judged_timestamp_seconds": scrape.incidents.judged_at,
            "checkpoint_timestamp_seconds": snapshot.time,
            "checkpoint_seconds_total": scrape.checkpoint_seconds,
            "config_last_reload_successful": int(scrape.reload.is_loaded),
            "config_last_reload_success_timestamp_seconds": scrape.reload.loaded_at,
        }.items():
            yield _family(f"logsim_{name}", [] if value is None else [({}, value)])
        for name, reasons in _REASONS.items():
            yield _family(f"logsim_{name}_total", (({"reason": reason}, counters[name, reason]) for reason in reasons))
        by_partition = {"consumer_lag_records": scrape.lag, "partition_stalled": dict.fromkeys(scrape.stalled, 1)}
        for name, values in by_partition.items():
            yield _family(f"logsim_{name}", (({"topic": p[0], "partition": str(p[1])}, n) for p, n in values.items()))
        series = [(_labels(key), events) for key, events in snapshot.series]
        yield _family("logsim_template_events_total", series)
        yield _family(
            "logsim_template_bytes_total", zip(map(itemgetter(0), series), snapshot.series_bytes, strict=True)
        )
        yield _duration_family(snapshot.durations)
        yield _family("logsim_label_info", (({"name": name}, 1) for name in scrape.label_names))
        yield from _output_families(counters, scrape.output_delay)
        yield _family("logsim_config_restart_needed", (({"key": key}, 1) for key in scrape.reload.awaiting_restart))
        yield from _template_families(snapshot.first_seen, snapshot.pins)
        yield from _incident_families(scrape.incidents.alerts)
        yield from _problem_families(scrape.findings, snapshot.pins)
        yield from _value_families(snapshot.values)


def _labels(series: Series) -> dict[str, str]:
    return {"template_id": series.template_id, "service": series.service, "level": series.level, **dict(series.labels)}


def _duration_family(durations: Iterable[tuple[Series, int, float]]) -> Metric:
    family = Metric(name := "logsim_template_duration_seconds", CATALOGUE[name], "summary")
    for key, count, seconds in durations:
        family.samples += [
            Sample(f"{name}_count", labels := _labels(key), count),
            Sample(f"{name}_sum", labels, seconds),
        ]
    return family


def _output_families(counters: Mapping[tuple[str, str], int], delay: float | None) -> Iterator[Metric]:
    outcomes = () if delay is None else OUTPUT_OUTCOMES
    for name in ("output_records", "output_bytes"):
        yield _family(f"logsim_{name}_total", (({"outcome": outcome}, counters[name, outcome]) for outcome in outcomes))
    yield _family("logsim_output_delay_seconds", [] if delay is None else [({}, delay)])


def _about(text: str, pin: Pin | None) -> dict[str, str]:
    """The labels that an alert about a template carries."""
    notes = {"owner": pin.owner, "runbook": pin.runbook} if pin else {}
    return {"template": shortened(text, MAX_LABEL_LENGTH)} | {name: note for name, note in notes.items() if note}


def _problem_families(findings: Findings, pins: Mapping[str, Pin]) -> Iterator[Metric]:
    yield _family(
        "logsim_problem_first_seen_timestamp_seconds",
        ((_labels(series), at) for series, at in findings.first_seen.items()),
    )
    yield _family(
        "logsim_new_problem_rate",
        (
            (_labels(series) | _about(text, pin), rate)
            for series, text, rate in findings.new
            if not ((pin := pins.get(series.template_id)) and pin.mute)
        ),
    )


def _incident_families(alerts: Sequence[IncidentAlert]) -> Iterator[Metric]:
    yield _family(
        "logsim_incident_start_timestamp_seconds",
        ((alert.labels | {"owner": alert.announced.owner}, alert.announced.start) for alert in alerts),
    )
    told = [(alert.labels, alert.story) for alert in alerts if alert.story]
    yield _family(
        "logsim_incident_story_timestamp_seconds", (({**own, **story.labels}, story.told_at) for own, story in told)
    )
    yield _family(
        "logsim_incident_covers", ((own | _labels(series), 1) for own, story in told for series in story.covered)
    )


def _template_families(first_seen: Mapping[Template, float], pins: Mapping[str, Pin]) -> Iterator[Metric]:
    yield _family(
        "logsim_template_info",
        (({"template_id": t.id} | _about(t.text, pins.get(t.id)), 1) for t in first_seen),
    )
    yield _family(
        "logsim_template_name_info",
        (
            ({"template_id": t.id, "name": shortened(pins[t.id].name, MAX_LABEL_LENGTH)}, 1)
            for t in first_seen
            if t.id in pins
        ),
    )
    yield _family(
        "logsim_template_first_seen_timestamp_seconds", (({"template_id": t.id}, at) for t, at in first_seen.items())
    )
    yield _family("logsim_template_superseded", (({"template_id": t.id}, 1) for t in first_seen if t.successor))
    yield _family("logsim_template_muted", (({"template_id": pin.id}, 1) for pin in pins.values() if pin.mute))


def _value_families(values: Iterable[ExportedValue]) -> Iterator[Metric]:
    samples = defaultdict(list)
    for (name, slot, kind, value), counts, total in values:
        samples[kind].append(({"name": shortened(name, MAX_LABEL_LENGTH), "slot": slot}, value, counts, total))
    for kind, label in ((BY_VALUE, "value"), (SKIPPED, "reason")):
        counted = ((labels | {label: value}, count) for labels, value, (count,), _ in samples[kind])
        yield _family(f"logsim_pinned_{kind}_total", counted)
    for kind, bounds in BOUNDS.items():
        name, ends = f"logsim_pinned_{kind}", [*map(floatToGoString, bounds), "+Inf"]
        family = HistogramMetricFamily(name, CATALOGUE[name])
        for labels, _, counts, total in samples[kind]:
            family.samples += [
                *(
                    Sample(f"{name}_bucket", labels | {"le": end}, n)
                    for end, n in zip(ends, accumulate(counts), strict=True)
                ),
                Sample(f"{name}_count", labels, sum(counts)),
                Sample(f"{name}_sum", labels, total),
            ]
        yield family
