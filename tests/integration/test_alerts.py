"""The alert rules, played through `promtool test rules`: what must page, and what must not."""

import pytest
import yaml

from tests.support.grafana import DASHBOARDS, PANELS, filled
from tests.support.scenario import NEVER, RULES, Incident, Replica, Series, answers, check, firing, has_fired

NEW, SURGE, SILENT = "LogsimNewErrorTemplate", "LogsimTemplateSurge", "LogsimTemplateSilent"
FAILURE, WARNING, SHARE = "LogsimNewFailureTemplate", "LogsimNewWarningTemplate", "LogsimErrorShareRising"
BUSY = Series("served <PATH>", {0: 6000})


def about(text: str, level: str) -> dict[str, str]:
    labels = {"job": "logsim", "service": "shop", "severity": "warning"}
    return labels | {"template_id": text.split()[0], "template": text, "level": level}


def pair(*series: Series, **both) -> list[Replica]:
    return [Replica([BUSY, *series], name, **both) for name in "ab"]


def shop(rate: dict[float, float], **each) -> list[Series]:
    """An ordinary message and a known error, whose rates are multiples of `rate`."""
    return [
        Series("served <PATH>", {minute: 1000 * factor for minute, factor in rate.items()}, **each),
        Series("refused <ID>", {minute: 30 * factor for minute, factor in rate.items()}, "error", **each),
    ]


def test_the_rules_run_as_often_as_these_tests_run_them():
    groups = yaml.safe_load(RULES.read_text())["groups"]
    # The rules for incidents count no samples.
    assert {group["interval"] for group in groups if group["name"] != "logsim-incidents"} == {"30s"}


def test_an_incident_fires_once_through_a_new_suspect_a_second_replica_and_a_restart(tmp_path):
    error = Series("lost <NUM>", {20: 50, 40: 0}, "error", first_seen=20, is_new=True)
    replicas = pair(error, away=(30, 38))
    replicas[0].incident = Incident(20, (21, 45), {21: "till", 24: "db"}, error)
    replicas[1].incident = Incident(20, (22, 45), {22: "till", 25: "db"}, error)
    own = {"incident": "19700101-0020"}

    def names(minute, suspect):
        unset = dict.fromkeys(("description", "owner", "runbook_url", "link", "commands"), "")
        labels = own | {"job": "logsim", "severity": "warning"}
        return firing(minute, "LogsimIncident", labels, summary=f"{suspect} stopped", suspect=suspect, **unset)

    table = filled("templates", PANELS["templates", "Incidents"]["targets"][0]["expr"], {})
    marks = filled("templates", DASHBOARDS["templates"]["annotations"]["list"][0]["expr"], {})
    check(
        tmp_path,
        replicas,
        names(21, "till"),
        *(names(minute, "db") for minute in (24, 37, 38.5)),
        answers('sum(count_over_time(ALERTS{alertname="LogsimIncident"}[1d]))', 50, ({}, 2 * (45 - 21))),
        has_fired(50, "LogsimIncident", "LogsimCovered", NEW),
        # The new error is covered for as long as its own alert lasts, and no longer.
        answers(f'count(ALERTS{{alertname="{NEW}"}} unless on (template_id) ALERTS{{alertname="LogsimCovered"}})', 79),
        firing(85, "LogsimCovered"),
        answers(table, 60, (own | {"title": "db stopped", "suspect": "db"}, 20 * 60_000)),
        answers(marks, 60, (own, 20 * 60_000)),
    )


def test_a_new_error_pages_once_with_its_text_and_through_a_restart(tmp_path):
    error = Series("lost <b>order</b> <NUM>", {20: 2, 20.5: 0}, "error", first_seen=20, is_new=True)
    replicas = pair(error, Series("hello", {20: 5}, first_seen=20), baseline=0, away=(30, 38))
    for replica in replicas:
        replica.target_labels = {"node": replica.name}
    annotations = {
        "summary": "New error in shop: lost <b>order</b> <NUM>",
        "description": "For examples, run: logsim show lost",
    }
    check(
        tmp_path,
        replicas,
        *(firing(minute, NEW, about(error.text, "error"), **annotations) for minute in (21, 37, 38.5, 79)),
        firing(81, NEW),
        has_fired(81, NEW),
    )


def test_an_error_known_to_one_deployment_is_still_new_to_another(tmp_path):
    old, new = Series("lost <NUM>", {0: 1}, "error"), Series("lost <NUM>", {20: 1}, "error", first_seen=20, is_new=True)
    check(tmp_path, [Replica([BUSY, old], job="staging"), Replica([BUSY, new])], has_fired(25, NEW))


def test_a_new_error_that_widens_at_once_pages_once(tmp_path):
    narrow = [
        Series(f"{name} is locked", {20: 0}, "error", 20, superseded=20.5, leaves=35, is_new=True)
        for name in ("amy", "bob")
    ]
    check(tmp_path, pair(*narrow, Series("<*> is locked", {20.5: 9}, "error", 20, is_new=True)), has_fired(45, NEW))


def test_an_error_known_in_another_service_or_environment_is_new_and_carries_its_labels(tmp_path):
    labels = {"environment": "production", "team": "web", "version": "1.5.0"}
    series = [
        Series("lost <NUM>", {0: 1}, "error", service="mail", labels=labels),
        Series("lost <NUM>", {0: 1}, "error", labels={"environment": "staging"}),
        Series("lost <NUM>", {20: 1}, "error", first_seen=20, is_new=True, labels=labels),
    ]
    annotations = {"summary": "New error in shop: lost <NUM>", "description": "For examples, run: logsim show lost"}
    check(tmp_path, pair(*series), firing(22, NEW, about("lost <NUM>", "error") | labels, **annotations))


@pytest.mark.parametrize(("level", "rate", "alert"), [("warn", 20, WARNING), ("unknown", 1, FAILURE)])
def test_a_new_busy_warning_and_a_new_failure_without_a_level_page(tmp_path, level, rate, alert):
    check(tmp_path, pair(Series("disk full", {5: rate}, level, first_seen=5, is_new=True)), has_fired(7, alert))


def test_errors_that_each_rise_too_little_to_surge_raise_the_share_of_their_own_environment(tmp_path):
    series = [
        Series(text, rate, level, labels={"environment": environment})
        for environment, factor in (("staging", 5), ("production", 1))
        for text, rate, level in (
            ("served <PATH>", {0: 900}, "info"),
            *((f"{name} failed", {0: 10, 40: 10 * factor}, "error") for name in ("read", "write")),
        )
    ]
    labels = {"job": "logsim", "service": "shop", "environment": "staging", "severity": "warning"}
    annotations = {
        "summary": "Errors are rising in shop",
        "description": "10% of its events are errors, well over the usual share. To see which, run: logsim changes",
    }
    check(tmp_path, [Replica(series)], has_fired(43), firing(47, SHARE, labels, **annotations), has_fired(60, SHARE))


@pytest.mark.parametrize(("alert", "rate"), [(SURGE, 600), (SILENT, 0)])
def test_a_surge_or_a_silence_in_staging_is_not_hidden_by_production_and_does_not_page_it(tmp_path, alert, rate):
    staging = {"environment": "staging", "team": "web"}
    series = [
        Series("polled", {0: 10, 40: rate}, labels=staging | {"pod": "a"}),
        Series("polled", {0: 6000}, labels={"environment": "production", "team": "web"}),
    ]
    fired = 'count by (alertname, environment, team, pod) (ALERTS{alertstate="firing"})'
    check(tmp_path, pair(*series), answers(fired, 55, ({"alertname": alert, **staging}, 1)))


def test_a_surge_pages_within_minutes_and_is_not_soon_taken_for_normal(tmp_path):
    """As in the Compose stack: a first start, and a 40-fold surge after 40 minutes."""
    warning = Series("pool exhausted", {0: 18, 40: 720}, "warn", first_seen=0)
    annotations = {
        "summary": "Surge in shop: pool exhausted",
        "description": "24.0 events a second, over 10 times the usual rate. For examples, run: logsim show pool",
    }
    check(
        tmp_path,
        pair(warning, baseline=0),
        has_fired(42),
        *(firing(minute, SURGE, about(warning.text, "warn"), **annotations) for minute in (44, 85)),
        firing(110, SURGE),
        has_fired(110, SURGE),
    )


def test_a_rare_warning_can_surge_on_one_replica_after_a_first_backlog(tmp_path):
    backlog = Series("pool exhausted", {0: 1_000_000, 0.5: 1, 30: 40}, "warn", first_seen=0)
    check(tmp_path, [Replica([BUSY, backlog], baseline=0.5), Replica([BUSY], "b")], has_fired(35, SURGE))


def test_a_steady_template_that_stops_pages(tmp_path):
    beat = Series("heartbeat sent", {0: 10, 40: 0})
    annotations = {
        "summary": "Gone silent in shop: heartbeat sent",
        "description": "For its last examples, run: logsim show heartbeat",
    }
    check(
        tmp_path,
        [*pair(beat), Replica([BUSY, Series(beat.text, {0: 10})], job="staging")],
        has_fired(50),
        *(firing(minute, SILENT, about(beat.text, "info"), **annotations) for minute in (53, 90)),
        has_fired(90, SILENT),
    )


TROUBLE = {
    "LogsimLagGrowing": [Replica([BUSY]), Replica([BUSY], "b", lag={m: 3000 * (m - 10) for m in range(10, 50)})],
    "LogsimStalled": [Replica([BUSY]), Replica(shop({0: 1, 10: 0}), "b", stalls=10)],
    "LogsimDown": [*pair(away=(10, NEVER)), Replica([BUSY], job="staging")],
    "LogsimNoInput": [Replica(shop({0: 1, 10: 0}))],
    "LogsimSeriesBudgetExhausted": pair(Series("other", {10: 2000}), budget=1),
}


@pytest.mark.parametrize("alert", TROUBLE)
def test_trouble_with_logsim_raises_its_own_alert_and_no_other(tmp_path, alert):
    check(tmp_path, TROUBLE[alert], has_fired(13), has_fired(48, alert))


@pytest.mark.parametrize("minute", [-1, 0.5])
def test_a_replica_that_cannot_look_for_incidents_pages(tmp_path, minute):
    check(tmp_path, [Replica([BUSY], judges_until=minute)], has_fired(2), has_fired(7, "LogsimIncidentsNotJudged"))


def test_every_alert_is_seen_to_fire():
    rules = [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]
    assert {rule["alert"] for rule in rules if "alert" in rule} == {
        "LogsimConfigFaulty",
        "LogsimIncident",
        "LogsimCovered",
        "LogsimIncidentsNotJudged",
        NEW,
        FAILURE,
        WARNING,
        SHARE,
        SURGE,
        SILENT,
        *TROUBLE,
    }


def test_an_outage_of_kafka_does_not_page_for_each_template_during_or_after(tmp_path):
    replica = Replica(shop({0: 1, 40: 0, 110: 140, 110.5: 1}))
    check(tmp_path, [replica], has_fired(130, "LogsimNoInput"))


def test_a_long_catch_up_adds_nothing_to_the_alert_for_the_downtime(tmp_path):
    lag = {minute: 20_600 * (128 - minute) for minute in range(110, 129)}
    replica = Replica(shop({0: 1, 40: 0, 110: 21, 128: 1}), away=(40, 110), lag=lag)
    check(tmp_path, [replica], has_fired(150, "LogsimDown"))


HARMLESS = {
    "a first start with a backlog": [
        Replica(
            [*shop({0: 100, 25: 1}, first_seen=0), Series("rare failure", {22: 2, 23: 0}, "error", first_seen=22)],
            baseline=25,
            lag={minute: 100_000 * (25 - minute) for minute in range(26)},
        )
    ],
    "a first start with an empty topic": [Replica(shop({40: 1}, first_seen=40), baseline=0)],
    "a restart": [Replica(shop({0: 1, 40: 0, 42: 5, 42.5: 1}), away=(40, 42))],
    "a catch-up too quick to show as lag": [Replica(shop({0: 1, 40: 0, 49: 19, 49.5: 1}), away=(40, 49))],
    "a slow catch-up after a short downtime": [
        Replica(
            shop({0: 1, 40: 0, 49: 1.3, 79: 1}),
            away=(40, 49),
            lag={minute: 309 * (79 - minute) for minute in range(49, 80)},
        )
    ],
    "one replica's catch-up after an operator rewound its offsets": [
        Replica([BUSY]),
        Replica(shop({0: 1, 40: 21, 50: 1}), "b", lag={minute: 20_600 * (50 - minute) for minute in range(40, 51)}),
    ],
    "a replica that joins and takes partitions": [
        Replica([BUSY, *shop({0: 1, 40: 0})[1:]]),
        Replica(shop({40: 1}), "b", baseline=40, away=(0, 40)),
    ],
    "a replica that joins with no sharing topic": [
        Replica([BUSY, Series("rare failure", {0: 1}, "error")]),
        Replica(
            [
                Series("unseen failure", {42: 1}, "error", first_seen=42),
                Series("rare failure", {60: 1}, "error", first_seen=60, is_new=True),
            ],
            "b",
            baseline=40,
            away=(0, 40),
        ),
    ],
    "a replica that dies, and whose partitions move": [
        Replica([BUSY, Series("refused <ID>", {41: 90, 41.5: 30}, "error", first_seen=41, is_new=True)]),
        Replica(shop({0: 1, 40: 0}), "b", away=(40, NEVER)),
    ],
    "a widened template": pair(
        Series("amy is locked", {0: 60, 40: 0}, "error", superseded=40, leaves=55),
        Series("<*> is locked", {40: 60}, "error"),
    ),
    "a template widened into one that another replica had": [
        Replica([BUSY, Series("<*> is locked", {0: 2})]),
        Replica(
            [Series("amy is locked", {0: 600, 40: 0}, superseded=40, leaves=55), Series("<*> is locked", {40: 600})],
            "b",
        ),
    ],
    "a series promoted from other": pair(
        Series("other", {0: 100, 40: 0}, "error"), Series("refused <ID>", {40: 100}, "error"), budget=1
    ),
    "a series promoted on the replica that reads most of it": [
        Replica([BUSY, Series("refused <ID>", {0: 2}, "error")]),
        Replica([BUSY, Series("other", {0: 200, 40: 0}, "error"), Series("refused <ID>", {40: 200}, "error")], "b"),
    ],
    "a series demoted to other": pair(
        Series("cached <KEY>", {0: 60, 40: 0}, leaves=40), Series("other", {0: 1, 40: 61}), budget=1
    ),
    "a series demoted while another replica keeps an idle one": [
        Replica([BUSY, Series("cached <KEY>", {0: 0})]),
        Replica([BUSY, Series("cached <KEY>", {0: 60, 40: 0}, leaves=40), Series("other", {40: 60})], "b", budget=1),
    ],
    "a template that comes and goes": pair(Series("batch row <NUM>", {0: 100, 10: 0, 30: 100, 40: 0})),
    "a new warning that is rare": pair(Series("slow query", {40: 5}, "warn", first_seen=40, is_new=True)),
    "a fall in traffic that leaves the errors as they were": [
        Replica([Series("served <PATH>", {0: 6000, 40: 60}), Series("refused <ID>", {0: 60}, "error")])
    ],
    "errors that rise with the traffic": [Replica(shop({0: 1, 40: 5}))],
    "a rollout": pair(
        Series("refused <ID>", {0: 60, 40: 0}, "error", labels={"pod": "old", "version": "1"}),
        Series("refused <ID>", {0: 1, 40: 60}, "error", labels={"pod": "new", "version": "2"}),
    ),
    "a rise that stays small": pair(Series("slow query", {0: 0.1, 40: 5}, "warn")),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_nobody_is_paged_for(tmp_path, case):
    check(tmp_path, HARMLESS[case], has_fired(100))


def troubles(**each) -> list[Series]:
    return [
        Series("lost <NUM>", {40: 2}, "error", first_seen=40, is_new=True, **each),
        Series("refused <ID>", {0: 10, 40: 900}, "error", **each),
        Series("heartbeat sent", {0: 60, 45: 0}, **each),
    ]


def test_alerts_carry_a_pins_owner_and_runbook(tmp_path):
    notes = {"owner": "payments", "runbook": "https://wiki.example/lost"}
    carried = 'group by (alertname, owner, runbook) (ALERTS{alertstate="firing", template_id!=""})'
    annotations = {
        "summary": "New error in shop: lost <NUM>",
        "description": "For examples, run: logsim show lost",
    }
    check(
        tmp_path,
        pair(*troubles(notes=notes)),
        firing(60, NEW, about("lost <NUM>", "error") | notes, **annotations),
        answers(carried, 60, *(({"alertname": alert} | notes, 1) for alert in (NEW, SURGE, SILENT))),
    )


def test_a_muted_template_raises_nothing_and_muting_ends_its_alerts(tmp_path):
    check(tmp_path, pair(*troubles(muted=0)), has_fired(60))
    now_firing = 'group by (alertname) (ALERTS{alertstate="firing"})'
    check(
        tmp_path,
        pair(*troubles(muted=59)),
        answers(now_firing, 58.5, *(({"alertname": alert}, 1) for alert in (NEW, SURGE, SILENT, SHARE))),
        answers(now_firing, 60),
    )


def test_a_faulty_configuration_pages(tmp_path):
    check(tmp_path, [Replica([BUSY], has_bad_file=5)], has_fired(9), has_fired(11, "LogsimConfigFaulty"))
