"""Made-up histories of logsim's metrics, for `promtool test rules`. Times are in minutes, and rates a minute."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from logsim.web.collector import CATALOGUE
from tests.support import ROOT, require_tool

RULES = ROOT / "deploy/prometheus/alerts.yaml"
STEP = 0.5  # between scrapes, between evaluations, and also how long a new series is held at 0
LONG_AGO = -100_000
NEVER = float("inf")

Steps = Mapping[float, float]  # a value from each of these minutes on; 0 before the first


def _at(steps: Steps, minute: float) -> float:
    return steps[max(begun)] if (begun := [start for start in steps if start <= minute]) else 0


@dataclass
class Series:
    """A template on one replica. Its id is the first word of its text."""

    text: str
    rate: Steps
    level: str = "info"
    first_seen: float = LONG_AGO
    superseded: float = NEVER
    leaves: float = NEVER
    service: str = "shop"
    labels: Mapping[str, str] = field(default_factory=dict)  # from `input.labels`
    is_new: bool = False  # to this replica, for the hour after it was first seen
    notes: Mapping[str, str] = field(default_factory=dict)  # a pin's owner and runbook
    muted: float = NEVER


@dataclass
class Incident:
    start: float
    shown: tuple[float, float]
    suspects: Mapping[float, str]  # from each of these minutes on
    covers: Series


@dataclass
class Replica:
    series: list[Series]
    name: str = "a"
    job: str = "logsim"
    baseline: float = LONG_AGO
    away: tuple[float, float] = (NEVER, NEVER)
    stalls: float = NEVER
    has_bad_file: float = NEVER
    lag: Steps = field(default_factory=dict)
    budget: int = 5000
    target_labels: Mapping[str, str] = field(default_factory=dict)
    incident: Incident | None = None
    judges_until: float = NEVER  # if negative, it has never looked for incidents

    def scrape(self, minute: float) -> dict[str, float]:
        samples, total = {}, 0

        def show(name: str, value: float, /, **labels: str) -> None:
            assert f"logsim_{name}" in CATALOGUE
            labels |= {"job": self.job, "instance": self.name, **self.target_labels}
            samples[f"logsim_{name}{_braced(labels)}"] = value

        for series in self.series:
            id_, born = series.text.split()[0], min(series.rate)
            ends = [*sorted(series.rate)[1:], NEVER]
            spans = zip(sorted(series.rate.items()), ends, strict=True)
            total += (events := sum(rate * max(min(end, minute) - start, 0) for (start, rate), end in spans))
            key = {"template_id": id_, "service": series.service, "level": series.level, **series.labels}
            if born <= minute < series.leaves:
                show("template_events_total", events, **key)
                if id_ != "other":
                    show("template_info", 1, template_id=id_, template=series.text, **series.notes)
                    show("template_first_seen_timestamp_seconds", series.first_seen * 60, template_id=id_)
                if id_ != "other" and series.level != "info":
                    show("problem_first_seen_timestamp_seconds", series.first_seen * 60, **key)
                if series.is_new and minute < min(series.first_seen + 60, series.superseded, series.muted):
                    show(
                        "new_problem_rate", max(series.rate.values()) / 60, **key, template=series.text, **series.notes
                    )
                for name in series.labels:
                    show("label_info", 1, name=name)
                if minute >= series.muted:
                    show("template_muted", 1, template_id=id_)
                if minute >= series.superseded:
                    show("template_superseded", 1, template_id=id_)
        if self.judges_until >= 0:
            show("incidents_judged_timestamp_seconds", min(minute, self.judges_until) * 60)
        if (incident := self.incident) and incident.shown[0] <= minute < incident.shown[1]:
            told, own = max(at for at in incident.suspects if at <= minute), {"incident": "19700101-0020"}
            story = {"title": f"{incident.suspects[told]} stopped", "suspect": incident.suspects[told]}
            covered = {"template_id": incident.covers.text.split()[0], "service": "shop", "level": "error"}
            show("incident_start_timestamp_seconds", incident.start * 60, **own)
            show("incident_story_timestamp_seconds", told * 60, **own, **story)
            show("incident_covers", 1, **own, **covered)
        show("series", sum(name.startswith("logsim_template_info") for name in samples))
        show("config_last_reload_successful", minute < self.has_bad_file)
        show("series_budget", self.budget)
        show("events_total", total)
        show("records_total", total)
        show("consumer_lag_records", _at(self.lag, minute), topic="logs", partition=self.name)
        show("checkpoint_timestamp_seconds", min(minute, self.stalls) * 60)
        if minute >= self.baseline:
            show("baseline_timestamp_seconds", self.baseline * 60)
        return {} if self.away[0] <= minute < self.away[1] else samples


def _braced(labels: Mapping[str, str]) -> str:
    return "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "}"


def answers(expr: str, minute: float, *samples: tuple[Mapping[str, str], float]) -> dict:
    """Expects exactly these labels and values."""
    expected = [{"labels": _braced(labels), "value": value} for labels, value in samples]
    return {"expr": expr, "eval_time": f"{minute * 60:.0f}s", "exp_samples": expected}


def has_fired(minute: float, *alerts: str) -> dict:
    """Expects that just these alerts have fired by then, each for one set of labels."""
    expr = 'count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1d]))'
    return answers(expr, minute, *(({"alertname": alert}, 1) for alert in alerts))


def firing(minute: float, alert: str, labels: Mapping[str, str] | None = None, **annotations: str) -> dict:
    """Expects this one alert of its name to be firing then, or, without labels, none."""
    expected = [{"exp_labels": dict(labels), "exp_annotations": annotations}] if labels else []
    return {"alertname": alert, "eval_time": f"{minute * 60:.0f}s", "exp_alerts": expected}


def check(folder: Path, replicas: list[Replica], *expectations: dict) -> None:
    """Plays the replicas' history to promtool, from minute 0 to the last expectation."""
    __tracebackhide__ = True
    last = max(float(expectation["eval_time"][:-1]) for expectation in expectations) / 60
    values: dict[str, list[str]] = defaultdict(list)
    for step in range(int(last / STEP) + 1):
        scraped = {name: value for replica in replicas for name, value in replica.scrape(step * STEP).items()}
        for name in scraped.keys() | values.keys():
            values[name] += ["_"] * (step - len(values[name]))
            values[name].append(f"{scraped[name]:f}" if name in scraped else "stale")
    test = {
        "interval": "30s",
        "input_series": [{"series": name, "values": " ".join(points)} for name, points in values.items()],
        "promql_expr_test": [expectation for expectation in expectations if "expr" in expectation],
        "alert_rule_test": [expectation for expectation in expectations if "alertname" in expectation],
    }
    file = folder / "test.yaml"
    file.write_text(yaml.safe_dump({"rule_files": [str(RULES)], "evaluation_interval": "30s", "tests": [test]}))
    command = [require_tool("promtool"), "test", "rules", file]
    frugal = os.environ | {"GOGC": "400", "GOMAXPROCS": "1"}  # or it collects garbage for a quarter of its time
    done = subprocess.run(command, capture_output=True, text=True, env=frugal)
    assert done.returncode == 0, done.stdout + done.stderr
