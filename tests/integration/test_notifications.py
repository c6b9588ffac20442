"""From log lines to notifications: logsim's metrics, replayed to a real Prometheus and a real Alertmanager.

They run SPEED times faster than life. The rules' durations are divided by that, and so are counters, which keeps rates.
"""

import json
import time
from collections import Counter
from random import Random
from urllib.request import ProxyHandler, Request, build_opener

from logsim.state.database import writing
from logsim.web.problem_watcher import ProblemWatcher
from tests.support import outage, require_tool
from tests.support.alertmanager import alertmanager, answering, faster
from tests.support.books import Books
from tests.support.prometheus import Prometheus
from tests.support.scenario import RULES
from tests.support.waiting import wait_until

SPEED, STEP = 60, 0.25  # STEP is in minutes
ZERO = 1_772_625_600


def scrapes(folder):
    random = Random(0)
    with writing(folder) as connection:
        books = Books(connection, ZERO, input__labels=["environment", "pod"])
        watcher = ProblemWatcher(folder, lambda: books.ledger.snapshot)
        books.count(outage.records(outage.BACKLOG, -outage.BACKLOG, ZERO, random), ZERO)
        books.ledger.set_baseline(ZERO)
        for step in range(int(outage.END / STEP)):
            now = ZERO + 60 * STEP * (step + 1)
            books.count(outage.records(step * STEP, STEP, ZERO, random), now)
            books.checkpoint(now)
            watcher.look(now)
            yield now, books.exposition(watcher.findings)


def shifted(exposition, then):
    """As if it had been scraped now, with each time as old as it was then."""
    lines = []
    for name, _, value in (line.rpartition(" ") for line in exposition.splitlines() if not line.startswith("#")):
        metric = name.partition("{")[0]
        shift = time.time() - then if metric.endswith("_timestamp_seconds") else 0
        lines.append(f"{name} {float(value) / (SPEED if metric.endswith('_total') else 1) + shift}\n")
    return "".join(lines)


def play(folder, rules):
    """The alerts that fired, and the notifications that were sent."""
    require_tool("prometheus"), require_tool("prometheus-alertmanager")
    recorded, began, reached = list(scrapes(folder)), [], []

    def scrape(_):
        began.append(time.monotonic())
        then, exposition = recorded[min(int((began[-1] - began[0]) * SPEED / 60 / STEP), len(recorded) - 1)]
        reached.append(then)
        return shifted(exposition, then)

    (folder / "rules.yaml").write_text(faster(rules, SPEED))
    with (
        alertmanager(folder, SPEED) as (address, notifications),
        answering(scrape) as target,
        Prometheus(folder, [target], [folder / "rules.yaml"], [address], f"{15_000 // SPEED}ms") as prometheus,
    ):
        wait_until(lambda: recorded[-1][0] in reached, 180, "the last scrape")
        return [
            labels for labels, _ in prometheus.query('last_over_time(ALERTS{alertstate="firing"}[1h])')
        ], notifications


def test_each_trouble_and_the_outage_make_one_notification_for_each_service(tmp_path):
    alerts, notifications = play(tmp_path, RULES.read_text())
    print(f"{len(alerts)} alerts, {len(notifications)} notifications:", Counter(alert["service"] for alert in alerts))
    told = {notification["title"].partition(":")[0]: notification for notification in notifications}
    expected = {
        "search (production)": ["New error in search: Shard <NUM> is not assigned"],
        "billing (production)": ["New error in billing: Mail <NUM> bounced"],
        "auth (staging)": ["New error in auth: Cannot verify token"],
        "auth (production)": ["New error in auth: Cannot verify token"],
        "cache (production)": ["New warning in cache: Evicting entry"],
        "backup (production)": ["New failure in backup: write of block <NUM>: no space left on device"],
        "images (production)": ["Errors are rising in images"],
        "postgres (production)": ["New fatal in postgres: Could not locate", "New error in postgres: Refusing"],
        "checkout (production)": ["New error in checkout: Pool exhausted", "New error in checkout: Rolled back"],
        "payments (production)": ["Surge in payments: Ledger write"],
        "gateway (production)": ["New error in gateway: Bad gateway"],
    }
    assert Counter(each["title"].partition(":")[0] for each in notifications) == dict.fromkeys(expected, 1)
    for place, summaries in expected.items():
        assert [summary for summary in summaries if summary not in told[place]["fallback"]] == []
    in_outage = ("postgres", "checkout", "payments", "gateway")
    others = [alert for alert in alerts if alert["service"] not in in_outage]
    assert len([alert for alert in others if "template" in alert]) == 6
    # A new error can raise its service's share too.
    assert {alert["service"] for alert in others if "template" not in alert} <= {"images", "billing", "auth"}
    # The route has held back the outage's surges and silences.
    assert {"LogsimTemplateSurge", "LogsimTemplateSilent"} <= {
        a["alertname"] for a in alerts if a["service"] == "checkout"
    }
    assert told["postgres (production)"]["title"] == "postgres (production): 2 alerts from the logs"
    assert "<" not in told["auth (staging)"]["text"]
    assert "&lt;NUM&gt;" in told["auth (staging)"]["text"]


def test_health_alerts_have_their_own_notification_and_a_long_list_is_cut(tmp_path):
    def alert(name, summary, **labels):
        return {"labels": {"alertname": name, "job": "logsim", **labels}, "annotations": {"summary": summary}}

    silent = [alert("LogsimTemplateSilent", f"Gone silent: {n}", template_id=str(n), level="info") for n in range(12)]
    for each in silent:
        each["labels"] |= {"owner": "payments", "runbook": "https://wiki.example/a"}
    body = json.dumps([alert("LogsimDown", "logsim is down"), *silent]).encode()
    with alertmanager(tmp_path, SPEED) as (address, notifications):
        request = Request(f"http://{address}/api/v2/alerts", body, {"Content-Type": "application/json"})
        build_opener(ProxyHandler({})).open(request).close()
        wait_until(lambda: len(notifications) == 2, 60, "two notifications")
    told = {notification["title"]: notification["fallback"] for notification in notifications}
    assert told.keys() == {"logsim is down", "Unknown service: 12 alerts from the logs"}
    assert "logsim changes" not in told["logsim is down"]
    listed = told["Unknown service: 12 alerts from the logs"]
    assert listed.count("Gone silent") == 10
    assert listed.count("| Owner: payments | Runbook: https://wiki.example/a\n") == 10
    assert "Owner" not in told["logsim is down"]
    assert "These are 10 of 12." in listed
