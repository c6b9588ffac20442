"""Every query of both dashboards, put to a real Prometheus that scrapes two real replicas."""

import json
import re
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from logsim.reading.decoder import ALTER_REASONS
from tests.support import require, require_tool
from tests.support.brokers import NEEDS_FULL_BROKER, unique_name
from tests.support.daemon import DaemonProcess
from tests.support.grafana import PANELS, VARIABLES, filled
from tests.support.prometheus import Prometheus
from tests.support.scenario import RULES
from tests.support.waiting import wait_until

SERVED, POOL, DECLINED = "Served the front page", "Connection pool exhausted", "Card declined by the issuer"
BARE, BROKEN, CROWDED_OUT = "Heartbeat sent", "Cannot render <b> or **bold** text", "(past the series budget)"
# Text: service, level, events. Each count divides by four, so that every partition gets the same.
LOGS = {
    SERVED: ("gateway", "info", 8000),
    POOL: ("stock", "warn", 400),
    DECLINED: ("payments", "error", 1200),
    BARE: ("", "debug", 2000),
    BROKEN: ("payments", "fatal", 600),
    CROWDED_OUT: ("gateway", "info", 200),
}
OLD = [SERVED, POOL, DECLINED, BARE]  # each partition has one more of each before logsim starts
BURST, BLANKS = 4000, 40  # more of POOL, at the end; and records that make no event
EVENTS = {text: events + 4 * (text in OLD) + BURST * (text == POOL) for text, (*_, events) in LOGS.items()}
TOTAL = sum(EVENTS.values())
BUDGET, HOUR = 5, 3600
VALUES = {"took": "20ms", "body": "3 KB", "items": 7, "region": "eu"}
PINS = {"served": {"match": SERVED, "fields": [*VALUES, "absent"]}}


def near(expected):
    """Prometheus extrapolates from the last scrape to the end of a window."""
    return pytest.approx(expected, rel=0.1)


def records(text: str, count: int) -> list[bytes]:
    service, level, _ = LOGS[text]
    # A service whose name has nothing to show gets no label. With no name at all, it would take the topic's.
    record = json.dumps({"message": text, "level": level, "service": service or "\a", **VALUES}).encode()
    if text == CROWDED_OUT:  # these also serve as the events that need repair
        record = record.replace(b"budget", b"\xff")
    return [record] * count


def summed_by(place: int) -> dict[str, int]:
    sums = Counter()
    for text, labels in LOGS.items():
        sums[labels[place] or "(none)"] += EVENTS[text]
    return dict(sums)


@dataclass
class Stack:
    prometheus: Prometheus
    replicas: list[DaemonProcess]
    topic: str
    new_between: tuple[float, float]
    burst_seen: float
    end: float

    def each(self, name: str) -> dict[str, float]:
        return {replica.address: replica.value(name) for replica in self.replicas}

    def id_of(self, text: str) -> str:
        return self.replicas[0].templates()[text]


@pytest.fixture(scope="module")
def stack(broker, tmp_path_factory):
    require(broker.full, NEEDS_FULL_BROKER)
    require_tool("prometheus")
    topic, group = broker.create_topic(), unique_name()
    config = {
        "kafka": {"sharing_topic": broker.create_topic(1, {"cleanup.policy": "compact"})},
        "metrics": {"series_budget": BUDGET, "hold_new": "8s"},
        "mining": {"pinned": PINS},
    }
    replicas = [
        DaemonProcess(broker.address, topic, tmp_path_factory.mktemp("state"), group, config=config) for _ in "ab"
    ]
    broker.produce(topic, [record for text in OLD for record in records(text, 4)])
    with ExitStack() as servers:
        folder = tmp_path_factory.mktemp("prometheus")
        prometheus = servers.enter_context(Prometheus(folder, [replica.address for replica in replicas], [RULES]))
        for replica in replicas:
            servers.enter_context(replica)

        def wait(expr: str) -> float:
            return wait_until(lambda: prometheus.query(expr), 90, expr)[0][1]

        wait("count(count by (instance) (logsim_consumer_lag_records) == 2) == 2")
        wait("count(logsim_baseline_timestamp_seconds) == 2")
        before = time.time()
        for text in [*OLD, BROKEN]:
            broker.produce(topic, records(text, LOGS[text][2]))
        wait(f"sum(logsim_events_total) == {TOTAL - BURST - EVENTS[CROWDED_OUT]}")
        after = time.time()
        broker.produce(topic, records(CROWDED_OUT, EVENTS[CROWDED_OUT]) + [""] * BLANKS)
        wait(f"sum(logsim_template_events_total) == {TOTAL - BURST}")
        wait("count(logsim_template_events_total offset 25s) == count(logsim_template_events_total)")  # a calm past
        broker.produce(topic, [record.replace(b"20ms", b"0.2s") for record in records(POOL, BURST)])
        wait(f"sum(logsim_template_events_total) == {TOTAL}")
        burst_seen = time.time()
        # The end is a moment when both have just been scraped, which keeps extrapolation small on a busy machine.
        end = wait(f"max(timestamp(logsim_events_total)) < min(timestamp(logsim_events_total)) + 1 > {burst_seen}")
        yield Stack(prometheus, replicas, topic, (before, after), burst_seen, end + 0.01)


@dataclass
class Panel:
    stack: Stack
    dashboard: str
    title: str

    def __post_init__(self):
        self.unasked = {target["refId"]: target for target in PANELS[self.dashboard, self.title]["targets"]}
        self._targets = dict(self.unasked)

    def rows(self, ref: str = "A", **chosen: str) -> list[tuple[dict[str, str], float]]:
        """The answer at the end. A rate is taken over an hour, which holds all that was produced."""
        target = self._targets[ref]
        self.unasked.pop(ref, None)
        expr = filled(self.dashboard, target["expr"], {"__rate_interval": "1h"} | chosen)
        if target["instant"]:
            return self.stack.prometheus.query(expr, self.stack.end)
        lines = self.stack.prometheus.query_range(expr, self.stack.end - 10, self.stack.end, 5)
        return [(labels, points[-1][1]) for labels, points in lines]

    def figure(self, ref: str = "A", **chosen: str) -> float:
        ((_, value),) = self.rows(ref, **chosen)
        return value

    def by(self, label: str, ref: str = "A", times: float = 1, **chosen: str) -> dict[str, float]:
        rows = self.rows(ref, **chosen)
        values = {labels[label]: value * times for labels, value in rows}
        assert len(values) == len(rows)
        return values

    def lines(self, times: float = 1, **chosen: str) -> dict[str, float]:
        """By the label that the legend shows."""
        return self.by(self._targets["A"]["legendFormat"].strip("{}"), times=times, **chosen)

    def during_burst(self, ref: str = "A", window: str = "5s") -> list[tuple[dict[str, str], float]]:
        """The highest answers since a little before the burst was seen, with windows of seconds for minutes."""
        self.unasked.pop(ref, None)
        expr = filled(self.dashboard, self._targets[ref]["expr"], {"window": window})
        lines = self.stack.prometheus.query_range(expr, self.stack.burst_seen - 8, self.stack.end, 0.25)
        return [(labels, max(value for _, value in points)) for labels, points in lines if "hint" not in labels]


CHECKS = {}


def checks(dashboard: str, *titles: str):
    def register(check):
        CHECKS.update({(dashboard, title): check for title in titles})
        return check

    return register


@checks("templates", "Incidents")
def incidents(panel, stack):
    """These logs are too short for one. test_alerts.py fills the table."""
    assert [list(labels) for labels, _ in panel.rows()] == [["hint"]]


@checks("templates", "Events")
def events(panel, stack):
    assert panel.figure() == near(TOTAL)
    assert panel.figure(service="(payments|stock)", level="(warn|fatal)") == near(EVENTS[POOL] + EVENTS[BROKEN])
    assert panel.figure(template=stack.id_of(BARE)[:8]) == near(EVENTS[BARE])
    assert not panel.rows(job="staging")


@checks("templates", "Errors")
def errors(panel, stack):
    assert panel.figure() == near(EVENTS[DECLINED] + EVENTS[BROKEN])
    assert panel.figure(service="gateway") == 0


@checks("templates", "Templates")
def templates(panel, stack):
    assert panel.figure() == BUDGET


@checks("templates", "New")
def new(panel, stack):
    assert panel.figure() == 1
    assert panel.figure(service="gateway") == 0


@checks("templates", "Surging")
def surging(panel, stack):
    assert panel.during_burst() == [({}, 1)]


@checks("templates", "Lag")
@checks("health", "Lag", "Lost records")
def nothing_is_waiting_or_lost(panel, stack):
    assert panel.figure() == 0


@checks("templates", "Selected template")
def selected(panel, stack):
    assert len(panel.by("hint")) == 1
    first_seen = panel.by("template", template=stack.id_of(BROKEN))
    assert first_seen.keys() == {BROKEN}
    assert stack.new_between[0] <= first_seen[BROKEN] / 1000 <= stack.new_between[1]
    assert panel.by("template", "B", template=stack.id_of(BROKEN)) == {BROKEN: 0}


@checks("templates", "Events by level")
def by_level(panel, stack):
    assert panel.lines(HOUR) == near(summed_by(1))
    assert panel.lines(HOUR, template=stack.id_of(POOL)) == near({"warn": EVENTS[POOL]})


@checks("templates", "Events by service")
def by_service(panel, stack):
    assert panel.lines(HOUR) == near(summed_by(0))


@checks("templates", "New templates")
def new_templates(panel, stack):
    labels = {"template": BROKEN, "template_id": stack.id_of(BROKEN), "service": "payments", "level": "fatal"}
    assert panel.rows() == [(labels, near(EVENTS[BROKEN]))]
    ((same_labels, first_seen),) = panel.rows("B")
    assert same_labels == labels
    assert stack.new_between[0] <= first_seen / 1000 <= stack.new_between[1]


@checks("templates", "Surging templates")
def surging_templates(panel, stack):
    labels = {"template": POOL, "template_id": stack.id_of(POOL), "service": "stock", "level": "warn"}
    (factor,), (recent,), (usual,) = (panel.during_burst(ref) for ref in "ABC")
    assert factor[0] == recent[0] == usual[0] == labels
    assert factor[1] >= 5
    assert recent[1] >= BURST / 2  # the replicas' halves may fall in different windows
    assert usual[1] <= LOGS[POOL][2]


@checks("templates", "Slowed templates")
def slowed(panel, stack):
    """The one earlier step of a series can fall between two windows, but hardly with three lengths of them."""
    for ref, expected in zip("ABC", (10, 0.2, 0.02), strict=True):
        rows = [row for window in ("5s", "6s", "7s") for row in panel.during_burst(ref, window)]
        assert {labels["template"] for labels, _ in rows} == {POOL}
        assert max(value for _, value in rows) == near(expected)


@checks("templates", "Slowest templates")
def slowest(panel, stack):
    means, texts = panel.by("template"), LOGS.keys() - {CROWDED_OUT}
    assert 0.1 < means.pop(POOL) < 0.2
    assert means == near(dict.fromkeys(texts - {POOL}, 0.02))
    assert panel.by("template", "B") == near({text: EVENTS[text] for text in texts})


@checks("templates", "Top templates", "Error templates")
def ranking(panel, stack):
    texts = [DECLINED, BROKEN] if panel.title == "Error templates" else LOGS
    assert panel.by("template") == near({text: EVENTS[text] for text in texts})
    # Grafana gives a trend to the row that has the same labels.
    trends = {frozenset(labels.items()): rate * HOUR for labels, rate in panel.rows("B")}
    assert len(trends) == len(texts)
    for labels, events in panel.rows():
        service, level, _ = LOGS[labels.pop("template")]
        assert (labels["service"], labels["level"]) == (service or "(none)", level)
        assert trends[frozenset(labels.items())] == pytest.approx(events, abs=1)


@checks("templates", "Costliest templates")
def costliest(panel, stack):
    each = {text: len(records(text, 1)[0]) for text in LOGS}
    sizes = {text: each[text] * EVENTS[text] for text in LOGS}
    assert panel.by("template") == near(sizes)
    assert panel.by("template", "B", sum(sizes.values())) == near(sizes)
    assert panel.by("template", "C") == pytest.approx(each)


@checks("templates", "Durations", "Sizes", "Numbers")
def quantiles(panel, stack):
    """All the values lie in one bucket."""
    slot, low, high = {"Durations": ("took", 0.01, 0.025), "Sizes": ("body", 1024, 4096), "Numbers": ("items", 5, 10)}[
        panel.title
    ]
    for ref, share in zip("ABC", (0.5, 0.95, 0.99), strict=True):
        assert panel.rows(ref) == [({"name": "served", "slot": slot}, pytest.approx(low + share * (high - low)))]
    assert not panel.rows(pin="another")


@checks("templates", "Commonest values")
def commonest_values(panel, stack):
    assert panel.by("value", times=HOUR) == near({"eu": EVENTS[SERVED]})


@checks("templates", "Values not read")
def values_not_read(panel, stack):
    labels = {"name": "served", "slot": "absent", "reason": "missing"}
    assert panel.rows() == [(labels, near(EVENTS[SERVED] / HOUR))]


@checks("templates", "Busiest templates")
def busiest(panel, stack):
    assert panel.lines(HOUR) == near(EVENTS)


@checks("health", "Replicas up")
def replicas_up(panel, stack):
    assert panel.figure() == 2
    assert panel.figure(instance=stack.replicas[0].address) == 1


@checks("health", "Throughput")
def throughput(panel, stack):
    assert panel.figure() * HOUR == near(TOTAL)


@checks("health", "Oldest checkpoint", "Checkpoint age")
def checkpoint_age(panel, stack):
    ages = [age for _, age in panel.rows()]
    assert len(ages) == (1 if panel.title == "Oldest checkpoint" else 2)
    assert all(0 <= age < stack.end - stack.new_between[0] for age in ages)


@checks("health", "Under other")
def under_other(panel, stack):
    assert panel.figure() == near(EVENTS[CROWDED_OUT] / TOTAL)


@checks("health", "Share under other")
def share_under_other(panel, stack):
    assert panel.lines() == near(dict.fromkeys(stack.each("logsim_series"), EVENTS[CROWDED_OUT] / TOTAL))


@checks("health", "Events by replica")
def by_replica(panel, stack):
    assert panel.lines(HOUR) == near({replica.address: TOTAL / 2 for replica in stack.replicas})


@checks("health", "Lag by partition")
def lag_by_partition(panel, stack):
    assert panel.by("partition") == dict.fromkeys("0123", 0)
    assert {labels["topic"] for labels, _ in panel.rows()} == {stack.topic}


@checks("health", "Partitions by replica")
def partitions(panel, stack):
    assert panel.lines() == {replica.address: 2 for replica in stack.replicas}


@checks("health", "Time in checkpoints")
def time_in_checkpoints(panel, stack):
    spent, so_far = panel.lines(HOUR), stack.each("logsim_checkpoint_seconds_total")
    assert spent.keys() == so_far.keys()
    assert all(0 < spent[replica] <= 1.2 * so_far[replica] for replica in spent)


@checks("health", "Index size")
def index_size(panel, stack):
    assert panel.lines() == {replica.address: len(LOGS) - len(PINS) for replica in stack.replicas}
    assert panel.figure("B") == 50_000


@checks("health", "Series")
def series(panel, stack):
    assert panel.lines() == {replica.address: BUDGET for replica in stack.replicas}
    assert panel.figure("B") == BUDGET


@checks("health", "Skipped input")
def skipped(panel, stack):
    assert {reason: count for reason, count in panel.lines(HOUR).items() if count} == near({"empty": BLANKS})


@checks("health", "Altered events")
def altered(panel, stack):
    assert panel.lines(HOUR) == near(
        dict.fromkeys((*ALTER_REASONS, "past_time", "header_lost"), 0) | {"undecodable": EVENTS[CROWDED_OUT]}
    )


@checks("health", "Evictions")
def evictions(panel, stack):
    assert panel.lines() == {"capacity": 0, "idle": 0}


def check_variables(stack):
    expected = {
        "job": {"logsim"},
        "pin": set(PINS),
        "service": {service for service, *_ in LOGS.values() if service},
        "level": {level for _, level, _ in LOGS.values()},
        "instance": {replica.address for replica in stack.replicas},
    }
    for (dashboard, name), variable in VARIABLES.items():
        if variable["type"] == "query":
            selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
            found = stack.prometheus.api(f"label/{label}/values", **{"match[]": filled(dashboard, selector, {})})
            assert set(found) == expected.get(name, set())


def check_rules(stack):
    def evaluated():
        rules = [rule for group in stack.prometheus.api("rules")["groups"] for rule in group["rules"]]
        return all(rule["health"] != "unknown" for rule in rules) and rules

    assert {rule.get("lastError") for rule in wait_until(evaluated, 90, "the rules to run")} == {None}
    assert not stack.prometheus.query('ALERTS{alertname="LogsimNewErrorTemplate"}')


def test_no_panel_is_left_unchecked():
    assert CHECKS.keys() == PANELS.keys()


def test_every_query_shows_what_was_produced(stack, subtests):
    """One test, so that parallel runs start the stack once."""
    for (dashboard, title), check in CHECKS.items():
        with subtests.test(f"{dashboard}: {title}"):
            panel = Panel(stack, dashboard, title)
            check(panel, stack)
            assert not panel.unasked
    check_variables(stack)
    check_rules(stack)
