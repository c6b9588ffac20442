"""From log lines to notifications, through a real Prometheus and a real Alertmanager."""

import json
import re
from collections import Counter
from random import Random
from urllib.request import ProxyHandler, Request, build_opener

from tests.support import outage, require_tool
from tests.support.alertmanager import alertmanager
from tests.support.replay import PAGE, play, record
from tests.support.waiting import wait_until

SPEED = 60
ZERO = 1_772_625_600


def test_each_trouble_and_the_outage_make_one_notification(tmp_path):
    require_tool("prometheus"), require_tool("prometheus-alertmanager")
    random = Random(0)

    def lines_in(since, until):
        return outage.records((since - ZERO) / 60, (until - since) / 60, ZERO, random)

    times = (ZERO + 60 * outage.BACKLOG, ZERO, ZERO + 60 * outage.END)
    recording = record(tmp_path, lines_in, times, 30, input__labels=["environment", "pod"])
    alerts, notifications = play(tmp_path, recording.scrapes, SPEED)
    print(Counter(alert["alertname"] for alert in alerts))
    troubles = [
        ("production", "search: Shard <NUM> is not assigned"),
        ("production", "billing: Mail <NUM> bounced"),
        ("staging", "auth: Cannot verify token"),
        ("production", "cache: Evicting entry"),
        ("production", "backup: write of block <NUM>: no space left on device"),
        ("production", "auth: Cannot verify token"),
        ("production", "images"),
        ("production", "Suspect: postgres"),
    ]
    assert len(notifications) == len(troubles), [each["fallback"] for each in notifications]
    for (environment, text), told in zip(troubles, notifications, strict=True):
        assert f"({environment})" in told["title"]
        assert text in told["fallback"]
        assert "<" not in told["text"]
    # The outage's own alerts did fire, and the routes have held them back.
    assert {"LogsimNewErrorTemplate", "LogsimTemplateSurge", "LogsimTemplateSilent"} <= {
        alert["alertname"] for alert in alerts if alert.get("service") == "checkout"
    }


def test_an_error_a_frozen_worker_and_a_slowdown_each_notify_once_with_their_story(tmp_path):
    require_tool("prometheus"), require_tool("prometheus-alertmanager")
    random, starts = Random(0), {"till": 20, "worker": 170, "search": 320}

    def events_at(second):
        took = round(random.lognormvariate(3, 0.3) * (20 if second >= starts["search"] else 1))
        yield "search", "info", f"Answered query {second} in {took} ms"
        yield "till", "info", f"Sold basket {second}"
        if second >= starts["till"]:
            yield "till", "error", f"Lost basket {second}: ``` <!channel> {{{{ .Labels }}}} & more"
        if second < starts["worker"]:
            yield "worker", "info", f"Finished job {second}"

    def lines_in(since, until):
        return [
            json.dumps({"time": at, "service": service, "level": level, "message": text})
            for at in range(since, until)
            for service, level, text in events_at(at - ZERO)
        ]

    lost = "Lost basket <NUM>: ``` <!channel> {{ .Labels }} & more"
    pins = {"lost": {"match": lost, "owner": "tills", "runbook": "https://wiki.example/a"}}
    recording = record(tmp_path, lines_in, (ZERO - 1800, ZERO, ZERO + 540), 15, mining__pinned=pins)
    for service, start in starts.items():
        assert next(at for at, scrape in recording.scrapes if f'suspect="{service}"' in scrape) <= ZERO + start + 120
    alerts, notifications = play(tmp_path, recording.scrapes, SPEED)
    assert "LogsimNewErrorTemplate" in {alert["alertname"] for alert in alerts}
    assert [each["title"].rpartition(": ")[2] for each in notifications] == [f"look at {name}" for name in starts]
    first = notifications[0]
    incident = re.search(r"20260304-1200-\w+", first["fallback"])[0]
    assert first["fallback"].startswith(f"till: {lost}\nSuspect: till\n- it logged a new error")
    assert (
        f"Owner: tills\nRunbook: https://wiki.example/a\n{PAGE}/#tab=incident&incident={incident}\n"
        f"logsim incidents --id {incident} --url {PAGE}\n"
    ) in first["fallback"]
    assert (first["text"].count("```"), "<" in first["text"]) == (4, False)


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
