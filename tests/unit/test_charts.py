"""What the API adds to incidents and templates for their charts."""

import json
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest
from flask import Flask

from logsim.kernel.mining import template_id
from logsim.query.deployment import Replicas
from logsim.web.page import add_page
from logsim.web.settings import HttpSettings
from tests.support.bakery import Bakery, Fault
from tests.support.state import state_in

MINUTES = 30
START = time.time() // 60 * 60 - 60 * MINUTES
ONSET, END = 18, 24  # minutes


def api_on(folder, lines_in):
    with state_in(folder) as state:
        for minute in range(MINUTES):
            state.count(lines_in(minute), START + 60 * minute + 59)
    add_page(app := Flask("logsim", static_folder=None), HttpSettings(), Replicas(folder), None)
    return lambda path, **query: app.test_client().get(f"/api/{path}", query_string=query).json


def only_incident(get, **query):
    (listed,) = get("incidents")["incidents"]
    return get("incidents", incident=listed["id"], charts="true", **query)["incidents"][0]


def at(minute, values, timeline):
    return values[int(START + 60 * minute - timeline["start"]) // timeline["step"]]


def kiln(minute):
    """For six minutes firing takes ten times as long, in another oven."""
    is_bad = ONSET <= minute < END
    for second in range(60):
        event = {"time": START + 60 * minute + second, "service": "kiln", "oven": "south" if is_bad else "north"}
        yield json.dumps(event | {"msg": f"Fired a pot in {(20 + second % 5) * (10 if is_bad else 1)} ms"})


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    return api_on(tmp_path_factory.mktemp("kiln"), kiln)


def test_a_slowdown_and_a_shift_are_charted_before_during_and_after(get):
    incident = only_incident(get)
    changes = {change["change"]: change for change in incident["changes"]}

    def around(values):
        return [at(minute, values, incident["timeline"]) for minute in (ONSET - 1, ONSET + 1, END - 1, END)]

    assert (changes["slower"]["measure"], changes["shifted"]["measure"]) == ("median", "share")
    assert around(changes["slower"]["values"]) == [0.022, 0.22, 0.22, 0.022]
    assert around(changes["slower"]["activity"]) == [60] * 4
    assert around(changes["shifted"]["values"]) == [0, 1, 1, 0]


def test_a_template_has_its_ended_changes_and_its_values_over_time(get):
    path = f"templates/{template_id('Fired a pot in <TIME>')}"
    changes = get(path, since="1h")["changes"]
    assert {(change["change"], round((change["end"] - START) / 60)) for change in changes} == {
        ("slower", END),
        ("shifted", END),
    }
    assert get(path, since="1h", service="another")["changes"] == []
    values = get(f"{path}/values", since="1h", charts="true")
    took, oven = values["slots"][0]["curves"], values["fields"][0]["curves"]
    assert [at(minute, took["p50"], values["timeline"]) for minute in (-1, 0, ONSET)] == [None, 0.022, 0.22]
    assert [at(ONSET + 1, oven[name], values["timeline"]) for name in ("north", "south")] == [0, 1]
    assert get(f"{path}/values", since="1h")["slots"][0]["curves"] is None


def test_an_answer_can_be_short_and_bad_parameters_are_refused(get):
    (incident,) = get("incidents", changes=1)["incidents"]
    assert (len(incident["changes"]), incident["total_changes"]) == (1, 2)
    assert "needs `incident`" in get("incidents", charts="true")["error"]
    assert "Europe/Paris" in get("incidents", timezone="Nowhere/Special")["error"]


def test_a_template_has_each_spell_of_its_incidents_once(tmp_path):
    def lines_in(minute):
        return ["INFO Fired a pot"] * 60 + ["ERROR The door is stuck"] * 90 * (minute in (10, 11, 17, 18, 25, 26))

    get = api_on(tmp_path, lines_in)
    changes = get(f"templates/{template_id('The door is stuck')}", since="1h", incidents="true")["changes"]
    assert [(change["onset"] - START) // 60 for change in changes] == [10, 17, 25]
    assert [change["incident"] for change in changes] == [each["id"] for each in get("incidents")["incidents"][::-1]]


def test_a_silence_is_charted_for_its_service_and_told_once_in_each_of_its_templates(tmp_path):
    own = {"Fired a pot": 60, "Swept the floor": 30}

    def lines_in(minute):
        texts = [] if ONSET <= minute < END else [text for text, count in own.items() for _ in range(count)]
        return [json.dumps({"service": "kiln", "level": "info", "msg": text}) for text in texts] + ["INFO Sold"] * 60

    get = api_on(tmp_path, lines_in)
    incident = only_incident(get)
    assert [at(minute, incident["changes"][0]["activity"], incident["timeline"]) for minute in (10, 20)] == [90, 0]
    for text, count in {**dict.fromkeys(own, 1), "Sold": 0}.items():
        changes = get(f"templates/{template_id(text)}", since="1h", incidents="true")["changes"]
        assert [change["incident"] for change in changes] == [incident["id"]] * count


def bakery_with(fault):
    bakery = Bakery((fault,), per_second=1)
    return lambda minute: [line for _, line in bakery.lines(START + 60 * minute, START + 60 * minute + 60)]


def test_a_slow_step_is_charted(tmp_path):
    incident = only_incident(api_on(tmp_path, bakery_with(Fault("slow", "oven", START + 60 * ONSET, size=20))))
    step = next(change for change in incident["changes"] if change["step_to"])
    before, after = (at(minute, step["values"], incident["timeline"]) for minute in (ONSET - 2, ONSET + 2))
    assert (before, after) == pytest.approx((step["before_value"], step["after_value"]), rel=0.3)
    assert incident["suspects"][0]["service"] == "oven"


def test_a_diverged_step_is_charted_and_reasons_are_in_the_readers_zone(tmp_path):
    get = api_on(tmp_path, bakery_with(Fault("unreachable", "oven", START + 60 * ONSET)))
    incident = only_incident(get, timezone="+05:45")
    step = next(change for change in incident["changes"] if change["change"] == "diverged")
    before, after = (at(minute, step["values"], incident["timeline"]) for minute in (ONSET - 2, ONSET + 2))
    assert (before > 0.9, after) == (True, 0)
    error = next(change for change in incident["changes"] if change["template"] == "Gave up on the order")
    there = datetime.fromtimestamp(error["onset"], UTC).astimezone(timezone(timedelta(hours=5, minutes=45)))
    assert f"from {there:%H:%M:%S}" in str([suspect["reasons"] for suspect in incident["suspects"]])
