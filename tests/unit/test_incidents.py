"""`logsim incidents`: what belongs together, what is no incident, and how it is told."""

import json
import re
import time
from dataclasses import replace
from random import Random

import pytest
from click.testing import CliRunner
from flask import Flask

from benchmarks.calm_week import calm_week
from logsim.cli.main import main
from logsim.demo.past import past
from logsim.demo.stream import RATE, DemoStream
from logsim.detection.importance import by_onset
from logsim.detection.incidents import IncidentScope, find_incidents, outlines_in
from logsim.detection.marks import marks_of
from logsim.detection.report import changes_in
from logsim.detection.window import Window
from logsim.query.deployment import Replicas
from logsim.state.database import writing
from logsim.state.source import DAY, HOUR, MINUTE
from logsim.web.api import create_api
from tests.support.books import Books
from tests.support.cluster import START, USUAL, Trouble, cinema
from tests.support.histories import history_of
from tests.unit import test_detector as made

ACCESS = '{{"msg":"served","method":"GET","path":"/films/#","status":{}}}'
WITH_ACCESS = {**USUAL, "gate": [ACCESS.format(200)]}
DATABASE_STOPS = Trouble(
    610,
    790,
    silent=["films-db", "gate"],
    says={
        "filmcatalogservice": ['ERROR connection to server at "10.1.0.4", port 5432 failed: Connection refused'],
        "gate": [ACCESS.format(500)],
    },
    once=[
        (0, "films-db", "LOG:  received fast shutdown request"),
        (180, "films-db", "LOG:  database system is ready to accept connections"),
    ],
)
BUG = Trouble(700, says={"tillservice": ["ERROR KeyError: 'voucher'"]})


@pytest.fixture
def ask(tmp_path):
    def run(minutes, *troubles, options=("--output", "json"), usual=USUAL):
        (tmp_path / "log").write_text(cinema(0, minutes * MINUTE, *troubles, usual=usual))
        result = CliRunner().invoke(main, ["incidents", str(tmp_path / "log"), *options])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)["incidents"] if "json" in options else result.stdout

    return run


def blamed(incidents):
    return [incident["suspects"][0]["service"] for incident in incidents]


def test_an_outage_is_one_incident_with_its_times(ask):
    (found,) = ask(18, DATABASE_STOPS, usual=WITH_ACCESS)
    assert (found["title"], blamed([found])) == ("films-db stopped", ["films-db"])
    assert (found["start"] - START, found["end"] - START) == pytest.approx((610, 790), abs=15)
    assert {change["service"] for change in found["changes"]} == {"films-db", "filmcatalogservice", "gate"}


def test_unrelated_faults_at_the_same_time_stay_apart(ask):
    found = ask(18, DATABASE_STOPS, BUG, usual=WITH_ACCESS)
    assert blamed(found) == ["tillservice", "films-db"]
    assert [incident["end"] is None for incident in found] == [True, False]
    assert {change["service"] for change in found[0]["changes"]} == {"tillservice"}


def test_it_shows_within_two_minutes_and_keeps_its_id_while_it_grows_and_in_any_range(ask):
    spreads = Trouble(760, says={"lobby": ['ERROR Post "http://tillservice/pay": 503 Service Unavailable']})
    answers = [ask(minutes, BUG, spreads) for minutes in (13.4, 15, 25)]
    answers.append(ask(25, BUG, spreads, options=("--output", "json", "--since", "2m")))
    assert len({incident["id"] for found in answers for incident in found}) == 1
    assert [len(found) for found in answers] == [1, 1, 1, 1]
    assert "lobby" in {change["service"] for change in answers[-1][0]["changes"]}


def test_an_id_stays_with_its_incident_when_an_earlier_one_of_that_minute_shows_later(ask):
    sudden = Trouble(630, says={"tillservice": ["ERROR KeyError: 'voucher'"] * 8})
    slow = Trouble(603, says={"mailservice": ["ERROR the letter has no stamp"] * 2})
    ((alone,), both) = ask(10.75, sudden, slow), ask(14, sudden, slow)
    assert len({each["id"][:13] for each in both}) == 1
    assert blamed(each for each in both if each["id"] == alone["id"]) == ["tillservice"]
    for each in both:
        as_if_widened = each["id"][:-3] + "000"
        for given in (each["id"], as_if_widened):
            assert ask(14, sudden, slow, options=("--output", "json", "--id", given)) == [each]


@pytest.mark.parametrize(("minutes", "incidents"), [(19.3, 1), (23, 2)])
def test_a_later_failure_does_not_join_an_incident_only_for_being_in_its_service(ask, minutes, incidents):
    found = ask(minutes, BUG, Trouble(1140, says={"tillservice": ["ERROR the receipt printer is out of paper"]}))
    assert [len(each["changes"]) for each in found] == [1] * incidents


def test_an_incident_that_ended_after_the_range_is_not_told_as_going_on(ask):
    (found,) = ask(18, DATABASE_STOPS, replace(BUG, start=900), options=("--output", "json", "--until", "08:12"))
    assert found["end"] - START == pytest.approx(790, abs=15)


def test_the_last_words_of_a_silent_service_are_told(ask):
    (found,) = ask(14, Trouble(621, silent=["seatservice"], once=[(1, "seatservice", "INFO reloading the plan")]))
    assert found["title"] == "seatservice fell silent after reloading the plan"


def test_two_faults_behind_one_proxy_stay_apart_by_their_requests(ask):
    def fault(service, error, path, request):
        status = json.dumps({"msg": "served", "method": "GET", "path": path, "status": 500, "request_id": request})
        return Trouble(600, says={service: [f"ERROR {error} request_id={request}"], "lobby": [status]})

    found = ask(
        14,
        fault("tillservice", "KeyError: 'tip'", "/pay", "ab12cd34"),
        fault("seatservice", "no plan", "/seats", "ef56ab78"),
    )
    assert sorted(blamed(found)) == ["seatservice", "tillservice"]


def test_a_frozen_service_shows_within_two_minutes(ask):
    (found,) = ask(12.2, Trouble(620, silent=["seatservice"]))
    assert (found["title"], found["end"]) == ("seatservice fell silent", None)


def test_a_failure_that_comes_back_is_an_incident_each_time(ask):
    assert (
        blamed(ask(60, *(replace(BUG, start=at, end=at + 120) for at in (600, 1080, 1800, 2340, 3060))))
        == ["tillservice"] * 5
    )


def test_a_failure_that_flaps_is_one_incident(ask):
    assert len(ask(25, *(replace(BUG, start=at, end=at + 120) for at in (600, 840, 1080)))) == 1


def rollout(*starts):
    lines = ((0, "INFO HTTP server started"), (8, "INFO received SIGTERM"))
    return Trouble(600, once=[(at + after, "seatservice", line) for at in starts for after, line in lines])


def test_a_rolling_deploy_is_no_incident_but_a_loop_is(ask, tmp_path):
    assert ask(18, rollout(0, 90, 180, 270))[0]["title"] == "seatservice keeps restarting"
    records = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    for number, record in enumerate(record for record in records if "server started" in record["log"]):
        record["kubernetes"]["pod_name"] = f"seatservice-{number}"
    (tmp_path / "log").write_text("\n".join(map(json.dumps, records)))
    assert CliRunner().invoke(main, ["incidents", str(tmp_path / "log")]).stdout.endswith("no incidents\n")


def test_a_story_has_ten_lines_and_the_rest_on_request(ask):
    more = Trouble(
        612,
        790,
        says={
            "filmcatalogservice": [
                f"ERROR {word} \x1b[2J\x07"
                for word in ("no index", "bad cursor here", "lost my place again", "KeyError: 'reel'")
            ]
        },
    )
    text = ask(18, DATABASE_STOPS, more, options=(), usual=WITH_ACCESS)
    story = text.split("\n\n")[1].splitlines()
    assert (len(story), story[0], story[2]) == (10, "films-db stopped", "  suspect  films-db")
    whole = ask(18, DATABASE_STOPS, more, options=story[-1].split()[1:3], usual=WITH_ACCESS)
    assert "gate: GET /films/<ID>: 500s 0 → 20/min, successes 20 → " in whole
    assert "KeyError: 'reel'" in whole
    assert whole.replace("\n", "").isprintable()


@pytest.mark.parametrize("command", ["incidents", "changes"])
@pytest.mark.parametrize(("each_minute", "told"), [(60, [(START + 40 * MINUTE, "15 min")]), (2, [])])
def test_a_gap_in_all_logs_is_told_unless_they_are_too_few_to_miss(command, each_minute, told):
    times = (START + at for at in range(0, HOUR, MINUTE // each_minute) if not 40 * MINUTE <= at < 55 * MINUTE)
    lines = "\n".join(json.dumps({"time": at, "level": "info", "message": "Sold ticket 7"}) for at in times)
    notices = json.loads(CliRunner().invoke(main, [command, "-", "--output", "json"], input=lines).stdout)["notices"]
    assert [(each["since"], re.search(r"\d+ min", each["text"])[0]) for each in notices] == told


def test_a_state_whose_logs_have_stopped_is_not_called_calm_without_a_word(tmp_path):
    end = time.time() // MINUTE * MINUTE - 10 * MINUTE
    with writing(tmp_path) as connection:
        books = Books(connection, end)
        books.count(["INFO Sold ticket 7"] * 1200, end, times=[end - 1200 + second for second in range(1200)])
        books.checkpoint(end)
    told = json.loads(CliRunner().invoke(main, ["incidents", "--state", str(tmp_path), "--output", "json"]).stdout)
    assert [(each["kind"], each["since"]) for each in told["notices"]] == [("gap", end)]


def test_a_service_hides_incidents_and_does_not_move_the_blame(ask):
    options = ("--output", "json", "--service", "filmcatalogservice")
    assert blamed(ask(18, DATABASE_STOPS, BUG, options=options)) == ["films-db"]


@pytest.mark.parametrize(("given", "error"), [("20270115-0300", "there is no incident"), ("4", "looks like")])
def test_an_unknown_id_is_an_error(tmp_path, given, error):
    (tmp_path / "log").write_text(cinema(0, 60))
    result = CliRunner().invoke(main, ["incidents", str(tmp_path / "log"), "--id", given])
    assert (result.exit_code, error in result.stderr) == (2, True)


def test_the_api_tells_the_demos_faults_apart_as_the_command_does(tmp_path):
    now, stream = time.time() // MINUTE * MINUTE - 2 * MINUTE, DemoStream()
    with writing(tmp_path) as connection:
        books = Books(connection, now)
        times, records = zip(*((at, record) for at, own in past(now) for record in own), strict=True)
        books.count(records, now, times=times)
        for second in range(100):
            books.count(stream.records(second, now + second, int(RATE * stream.volume(second))), now + second)
        books.checkpoint(now + 100)
    app = Flask(__name__)
    app.register_blueprint(create_api(Replicas(tmp_path), None, {}))
    found = app.test_client().get("/api/incidents").json["incidents"]
    assert {"postgres", "checkout", "inventory"} <= set(blamed(found))
    counted = [{c["service"] for c in each["changes"] if c["change"] in ("new", "up")} for each in found[:2]]
    assert counted == [{"inventory"}, {"checkout"}]
    assert app.test_client().get(f"/api/incidents?incident={found[-1]['id']}").json["incidents"] == found[-1:]
    assert app.test_client().get("/api/incidents?incident=4").status_code == 400
    told = CliRunner().invoke(main, ["incidents", "--state", str(tmp_path), "--timezone", "UTC", "--output", "json"])
    assert json.loads(told.stdout)["incidents"] == found


def starts(lines, end):
    source = history_of(made.counted(made.shop() | lines, end))
    return [made.minute_of(outline.start) // 1 for outline in outlines_in(source, made.START, None)[::-1]]


@pytest.mark.parametrize(("every", "told"), [(7, 3), (60, 2), (1440, 2)])
def test_a_job_that_fails_on_schedule_is_excused_once_its_schedule_shows(every, told):
    job = {("db", "error", "Import failed"): lambda minute: 40 * (minute >= 30 and (minute - 30) % every < 3)}
    assert starts(job, max(4 * every, 90)) == [30 + run * every for run in range(told)]


def test_a_service_that_rests_every_night_is_silent_only_once():
    assert starts({("office", "info", "Letter sent"): lambda minute: 50 * (minute % 1440 < 600)}, 3 * 1440) == [600]


def test_calm_days_have_next_to_no_incidents():
    source = calm_week(seed=3, days=3, has_rare=True)
    assert len(outlines_in(source, made.START, None)) <= 2


def changes(lines, end=made.END):
    source = history_of(made.counted(made.shop() | lines, end))
    return changes_in(source, Window.within(source.coverage()), ())[1].changes


def test_changes_lists_a_failure_that_has_come_back_many_times():
    outages = {
        ("db", "error", "Request failed"): lambda minute: 80 if minute // 2 in (40, 55, 90, 101, 130, 165) else 1
    }
    assert made.brief(changes(outages)) == [("up", "db", "Request failed")]


def test_a_rate_before_counts_only_the_time_in_which_the_service_existed():
    born = made.END - HOUR // MINUTE - 20
    lines = {("new", "info", text): made.during(born, made.END, 50) for text in ("Request served", "Cache hit")}
    lines["new", "warn", "Slow client"] = lambda minute: (minute >= born) * (60 if minute >= made.ONSET else 10)
    (found,) = changes(lines)
    assert (found.before_rate, found.after_rate) == pytest.approx((10, 60), rel=0.2)


@pytest.mark.parametrize("rate", [0.05, 0.5, 5])
def test_steady_fatal_lines_do_not_surge_by_chance(rate):
    for end in range(made.END, DAY // MINUTE // 2, 90):
        assert changes({("db", "fatal", "Login refused"): lambda minute: rate}, end) == []


def test_a_surge_in_several_services_has_its_whole_size():
    surges = {
        (name, "warn", "Slow client"): made.during(made.ONSET, made.END, 100, 4) for name in ("web", "db", "mail")
    }
    surge = marks_of(changes(surges))["Slow client"].surge
    assert (surge.per_minute, surge.usual_per_minute, surge.services) == pytest.approx((300, 12, 3), rel=0.1)


def test_an_estimated_onset_does_not_come_before_an_exact_one_in_its_minute():
    (change,) = changes({("db", "fatal", "Disk lost"): {made.ONSET: 1}})
    times = [(0, False), (30, True), (61, True), (-1, False)]
    found = by_onset(replace(change, onset=START + at, exact=exact) for at, exact in times)
    assert [change.onset - START for change in found] == [-1, 30, 0, 61]


def test_a_limit_does_not_hide_that_older_incidents_go_on():
    faults = {"till": (3600, "Drawer is jammed"), "oven": (4800, "Thermostat reads nonsense")}
    events = [
        {"time": 1_799_064_000 + second, "service": service, "level": level, "message": text}
        for second in range(0, 5400, 5)
        for service, (start, fault) in faults.items()
        for level, text in [("info", "Tick"), *[("error", fault)] * (second >= start)]
    ]
    result = CliRunner().invoke(main, ["incidents", "-", "--limit", "1"], input="\n".join(map(json.dumps, events)))
    assert "2 incidents, 2 still going on; here are the newest 1" in result.stdout


def bursts(every, size=60):
    return lambda minute: size * (minute >= 30 and (minute - 30) % every == 0)


@pytest.mark.parametrize(("every", "excused"), [(25, True), (120, True), (135, False), (200, False)])
def test_where_a_range_starts_does_not_decide_whether_a_repeated_failure_is_told(every, excused):
    end = 22 * 60
    line = {("db", "error", "Import failed"): {minute: bursts(every)(minute) for minute in range(end)}}
    source = history_of(made.counted(made.shop() | line, end))
    told = [each.start for each in outlines_in(source, made.START, None)]
    assert len(told) == (3 if excused else len(range(30, end, every)))
    for since in range(made.START + 10 * MINUTE, made.START + end * MINUTE, 97 * MINUTE):
        assert [each.start for each in outlines_in(source, since, None)] == [at for at in told if at >= since]


def test_an_old_flood_does_not_crowd_out_a_small_new_failure(monkeypatch):
    monkeypatch.setattr("logsim.detection.spells.MAX_SIGNALS", 4)
    flood = {("db", "error", f"Table {name} is corrupt"): made.during(30, 33, 500) for name in "abcdef"}
    assert starts(flood | {("db", "error", "Import failed"): made.during(900, 903, 20)}, 920) == [30, 900]


def test_a_cap_drops_the_oldest_incidents_and_says_so(monkeypatch):
    failure = {("db", "error", "Import failed"): dict.fromkeys((30, 70, 170), 60)}
    source = history_of(made.counted(made.shop() | failure, 200))

    def found(**scope):
        report = find_incidents(source, IncidentScope(**scope), lambda outline: outline.told(source, ()))
        return [made.minute_of(each.start) // 1 for each in report.incidents], report.caveat

    assert found() == ([170, 70, 30], "")
    monkeypatch.setattr("logsim.detection.incidents.MAX_INCIDENTS", 2)
    assert "Only the newest 2" in found(services=("db",))[1]
    monkeypatch.setattr("logsim.detection.incidents.MAX_SPELLS", 2)
    assert found()[0] == [170, 70]
    assert "oldest incidents are left out" in found()[1]
    assert found(since=made.START + HOUR) == ([170, 70], "")


def told_of_a_kiln(line_at):
    """Its usual line comes every two seconds, unless `line_at` that second gives another."""
    events = [
        {"time": START + second, "service": service, "level": level, "message": text}
        for second in range(0, 30 * MINUTE, 2)
        for service, (level, text) in [("door", ("info", "Opened")), ("kiln", line_at(second) or ("info", "Fired"))]
    ]
    result = CliRunner().invoke(main, ["incidents", "-", "--output", "json"], input="\n".join(map(json.dumps, events)))
    return json.loads(result.stdout)["incidents"]


def babble(seed):
    random = Random(seed)
    return " ".join("".join(random.choice("bdklmt") + random.choice("aeiou") for _ in range(3)) for _ in range(5))


@pytest.mark.parametrize(("every", "rate"), [(2, 30), (4, 15)])
def test_errors_that_never_repeat_their_words_are_told_together(every, rate):
    (found,) = told_of_a_kiln(lambda second: second >= 1200 and second % every == 0 and ("error", babble(second)))
    assert found["title"] == "kiln logs many different errors"
    assert found["start"] - START == pytest.approx(1200, abs=2)
    assert any(each["text"].startswith(f"many different errors, 0 → {rate}/min, such as") for each in found["effects"])


def test_errors_in_many_wordings_are_no_incident_at_their_usual_rate():
    assert told_of_a_kiln(lambda second: second % 4 == 0 and ("error", babble(second))) == []


def test_a_service_that_logs_only_warnings_is_not_called_silent():
    (found,) = told_of_a_kiln(lambda second: (second >= 1200 or second % 6 > 0) and ("warn", "Running hot"))
    assert found["title"] == "kiln stopped logging its usual lines"


def test_an_id_opens_no_other_incident_and_says_what_it_did(tmp_path):
    paper = Trouble(1000, says={"tillservice": ["ERROR the receipt printer is out of paper"]})
    (tmp_path / "log").write_text(cinema(0, 22 * MINUTE, replace(BUG, end=800), paper))

    def run(*options):
        return CliRunner().invoke(main, ["incidents", str(tmp_path / "log"), "--output", "json", *options])

    later, earlier = (each["id"] for each in json.loads(run().stdout)["incidents"])
    for tag in (earlier[-6:], "000000"):
        assert "there is no incident" in run("--id", later[:-6] + tag).stderr
    assert json.loads(run("--id", later).stdout)["notices"] == []
    (notice,) = json.loads(run("--id", later[:-3] + "000").stdout)["notices"]
    assert notice["text"].endswith(f"the nearest match, {later}")
    assert "left out, since it does not touch lobby" in run("--id", earlier, "--service", "lobby").stderr
    assert "left out, since it is outside the range" in run("--id", earlier, "--since", "3m").stderr
    assert "left out, since it is outside the range" in run("--id", later, "--until", "08:14").stderr
