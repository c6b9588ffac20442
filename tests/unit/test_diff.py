"""`logsim diff`"""

import csv
import json
from collections import Counter
from random import Random

import pytest
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.detection.cohorts import Cohort, compare
from logsim.state.source import Series
from tests.support.histories import history_of
from tests.support.state import NAMES

USUAL = [
    *["INFO Order 7 placed", "INFO Cache warmed", "INFO Disk checked", "INFO Mail queue drained"] * 200,
    *["WARN Pool exhausted after 3 tries"] * 50,
]


@pytest.fixture
def diff(tmp_path):
    def run(before, after, *options):
        for name, lines in (("before", before), ("after", after)):
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return CliRunner().invoke(main, ["diff", str(tmp_path / "before"), str(tmp_path / "after"), *options])

    return run


def changes(result):
    return [(change["change"], change["level"], change["template"]) for change in json.loads(result.stdout)["changes"]]


def test_a_longer_log_of_the_same_kind_has_no_changes(diff):
    result = diff(USUAL, USUAL * 5)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "no changes" in result.stderr


@pytest.mark.parametrize(
    ("added", "exit_code"),
    [
        (["GET /wp-login.php 404", "GET /.env 404"], 0),
        (["WARNING Not Found: /xmlrpc.php"] * 2, 0),
        (["GET /checkout 404"] * 40, 1),
        (["GET /checkout 500"], 1),
        (["WARN Settings file not found"], 1),
    ],
)
def test_a_few_requests_for_what_is_not_there_are_listed_but_do_not_fail(diff, added, exit_code):
    result = diff(USUAL, USUAL + added)
    assert (result.exit_code, "new" in result.stdout) == (exit_code, True)


def test_each_kind_of_change(diff):
    before = USUAL + ["INFO Old path taken"] + ["INFO Session renewed"] * 200
    after = USUAL + ["ERROR Ledger is locked", "INFO Session renewed"] + ["WARN Pool exhausted after 3 tries"] * 300
    result = diff(before, after, "-o", "json")
    assert result.exit_code == 1
    assert changes(result) == [
        ("new", "error", "Ledger is locked"),
        ("up", "warn", "Pool exhausted after <NUM> tries"),
        ("down", "info", "Session renewed"),
        ("gone", "info", "Old path taken"),
    ]
    rows = list(csv.DictReader(diff(before, after, "-o", "csv").stdout.splitlines()))
    assert [row["fails"] for row in rows] == ["true", "true", "false", "false"]
    assert diff(before, after).stdout.splitlines()[1].split()[:3] == ["new!", "0", "1"]


@pytest.mark.parametrize(
    ("before", "after", "options", "status"),
    [
        ([], ["INFO Feature enabled"], [], 0),
        ([], ["INFO Feature enabled"], ["--fail-level", "info"], 1),
        ([], ["Ledger is locked"], [], 1),
        ([], ["WARN Ledger is locked"], ["--fail-level", "error"], 0),
        ([], ["could not connect: connection refused"], ["--fail-level", "error"], 1),
        ([], ["could not connect: connection refused"], ["--fail-level", "fatal"], 0),
        ([], ["WARN could not connect: connection refused"], ["--fail-level", "error"], 0),
        ([], ["INFO could not connect: connection refused"], [], 0),
        ([], ["Audit finished with no errors"], ["--fail-level", "error"], 0),
        ([], ["write to journal: no space left on device"], ["--fail-level", "fatal"], 1),
        ([], ["ERROR write to journal: no space left on device"], ["--fail-level", "fatal"], 1),
        ([], ["ERROR Ledger is locked"], ["--fail-level", "fatal"], 0),
        ([], ["ERROR Ledger is locked"], ["--fail-on", "none"], 0),
        ([], ["ERROR Ledger is locked"], ["--min-count", "2"], 0),
        (["ERROR Ledger is locked"], [], [], 0),
        (["ERROR Ledger is locked"], [], ["--fail-on", "new,gone"], 1),
        (["ERROR Ledger is locked"], [], ["--fail-on", "any"], 1),
        ([], ["WARN Pool exhausted after 3 tries"] * 300, ["--factor", "10"], 0),
        ([], [], ["--fail-on", "everything"], 2),
    ],
)
def test_exit_status(diff, before, after, options, status):
    assert diff(USUAL + before, USUAL + after, *options).exit_code == status


@pytest.mark.parametrize(
    "settings", ["input: {drop: [refused]}", "mining: {pinned: {known: {match: 'connection refused', mute: true}}}"]
)
def test_a_known_failure_can_be_let_pass(diff, tmp_path, settings):
    (config := tmp_path / "logsim.yaml").write_text(settings)
    check = (USUAL, [*USUAL, "connection refused"], "--fail-level", "error")
    assert (diff(*check).exit_code, diff(*check, "--config", str(config)).exit_code) == (1, 0)


def timed(service, message, seconds):
    return [
        json.dumps({"time": 1_800_000_000 + t, "service": service, "level": "info", "msg": message}) for t in seconds
    ]


TILL, OVEN = timed("till", "Order 7 placed", range(600)), timed("oven", "Tray 7 baked", range(600))
ONE_START, STARTS = (timed("oven", "Starting gunicorn 21.2.0", seconds) for seconds in ([0], range(0, 120, 15)))


@pytest.mark.parametrize(
    ("before", "after", "options", "status"),
    [
        (OVEN, [], [], 1),
        (OVEN, OVEN[:3], ["--fail-level", "error"], 1),
        (OVEN, [], ["--fail-on", "any"], 1),
        (OVEN, [], ["--fail-on", "new,up"], 0),
        (OVEN, OVEN[::5], [], 0),
        (OVEN[::150], [], [], 0),
        (ONE_START + OVEN, STARTS + OVEN, [], 1),
        (OVEN, ONE_START + OVEN, [], 0),
        (STARTS + OVEN, STARTS + OVEN, [], 0),
    ],
)
def test_a_service_that_falls_silent_or_keeps_restarting_fails_the_check(diff, before, after, options, status):
    assert diff(TILL + before, TILL + after, *options).exit_code == status


def of_pod(pod, message, seconds):
    return [json.dumps(json.loads(line) | {"pod": pod}) for line in timed("oven", message, seconds)]


BAKED, STOP, LOOP = "Tray 7 baked", "Caught SIGTERM", range(100, 500, 50)
ONE_LEAVES = of_pod("oven-1", BAKED, range(300)) + of_pod("oven-1", STOP, [300])


@pytest.mark.parametrize(
    ("after", "told", "status"),
    [
        (OVEN + timed("oven", STOP, LOOP), [("restarted", 8)], 1),
        (OVEN + timed("oven", STOP, LOOP) + timed("oven", "HTTP server stopped", LOOP), [("restarted", 8)], 1),
        (of_pod("oven-0", BAKED, range(600)) + of_pod("oven-0", STOP, LOOP), [("restarted", 8)], 1),
        (OVEN + timed("oven", STOP, [300]), [("restarted", 1)], 0),
        (OVEN[:200] + OVEN[320:] + timed("oven", STOP, [200]), [("stopped", 1)], 0),
        (OVEN + timed("oven", STOP, [555]), [("stopped", 1)], 0),  # it finishes its trays
        (ONE_LEAVES + of_pod("oven-0", BAKED, range(600)), [("stopped", 1)], 0),
        (ONE_LEAVES + of_pod("oven-2", BAKED, range(305, 600)), [("restarted", 1)], 0),
    ],
)
def test_a_service_that_works_again_after_a_stop_has_started(diff, after, told, status):
    after = sorted(TILL + after, key=lambda line: json.loads(line)["time"])
    done = diff(TILL + OVEN, after, "--output", "json")
    rows = [(row["change"], row["after"]) for row in json.loads(done.stdout)["changes"]]
    assert ([row for row in rows if row[0] in ("stopped", "restarted")], done.exit_code) == (told, status)


def requests(slow, restarts, seed):
    """An hour of them. In the seconds that are `slow`, the step from the till to the oven is."""
    draw, lines = Random(seed), timed("oven", "Starting gunicorn 21.2.0", restarts)
    for second in range(3600):
        request = {"level": "info", "trace_id": f"{draw.getrandbits(128):032x}"}
        gap = draw.uniform(0.01, 0.02) + 0.8 * (second in slow)
        for service, message, time in (("till", "Order placed", second), ("oven", "Tray baked", second + gap)):
            lines.append(json.dumps(request | {"time": 1_800_000_000.137 + time, "service": service, "msg": message}))
    return sorted(lines, key=lambda line: json.loads(line)["time"])


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        ((range(900, 1020), [2000]), (range(1500, 1620), [2000]), []),
        (((), []), (range(1500, 1620), [3000]), ["restarted", "slower"]),
        ((range(900, 1020), [2000]), (range(600, 2400), [2000, 3000]), ["restarted", "slower"]),
    ],
)
def test_a_spell_like_one_in_the_first_file_or_the_very_same_restart_is_no_difference(diff, before, after, kinds):
    found = changes(diff(requests(*before, 1), requests(*after, 2), "--output", "json"))
    assert sorted(kind for kind, _, _ in found) == kinds


def orders(fields_at):
    start = {"level": "info", "service": "till", "msg": "Order stored"}
    return [json.dumps(start | {"time": 1_800_000_000 + n * 0.3} | fields_at(n)) for n in range(6000)]


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (lambda n: {"store": "redis"}, lambda n: {"store": "disk"}, "shifted"),
        (lambda n: {"cache": "hit" if n % 10 else "miss"}, lambda n: {"cache": "miss" if n % 10 else "hit"}, "shifted"),
        (
            lambda n: {"duration_ms": (9 + n % 3) * (4 if 2000 < n < 2300 else 1)},
            lambda n: {"duration_ms": (9 + n % 3) * (1000 if 3000 < n < 3300 else 1)},
            "slower",
        ),
    ],
)
def test_a_change_is_not_excused_by_its_reverse_or_by_a_milder_one(diff, before, after, kind):
    assert changes(diff(orders(before), orders(after), "--output", "json")) == [(kind, "info", "Order stored")]


def test_a_template_that_the_second_file_widens_is_neither_new_nor_gone(diff):
    before = USUAL + ["WARN Sent the weekly mail to amy"] * len(NAMES)
    assert changes(diff(before, USUAL + [f"WARN Sent the weekly mail to {name}" for name in NAMES], "-o", "json")) == []


def test_a_known_template_that_turns_to_errors(diff):
    result = diff(USUAL, USUAL + ["ERROR Order 7 placed"] * 40, "-o", "json")
    assert (result.exit_code, changes(result)) == (1, [("new", "error", "Order <NUM> placed")])


def test_a_404_that_turns_into_a_429_shows(diff):
    before, after = (USUAL + [f"INFO GET /trays took_ms=4 status={status}"] * 50 for status in (404, 429))
    found = changes(diff(before, after, "-o", "json"))
    assert [(kind, template[-3:]) for kind, _, template in found] == [("new", "429"), ("gone", "404")]


def test_a_flood_does_not_put_everything_else_down(diff):
    result = diff(USUAL, USUAL + ["ERROR Ledger is locked"] * 9000, "-o", "json")
    assert changes(result) == [("new", "error", "Ledger is locked")]


def test_chance_is_no_change():
    random, weights = Random(1), [1 / rank for rank in range(1, 501)]
    for size in (100, 1000, 20_000) * 10:
        before, after = (Counter(random.choices(range(500), weights, k=events)) for events in (size, 2 * size))
        tracks = ({Series(str(key), "", "info"): {0: side[key]} for key in before & after} for side in (before, after))
        assert compare(*(Cohort.whole(history_of(side)) for side in tracks), factor=1) == []


def logged(service, level, message, times):
    return [json.dumps({"service": service, "level": level, "msg": message})] * times


def shop(web=1, mail=1):
    return [
        *logged("web", "info", "Page served", 300 * web),
        *logged("web", "info", "Session opened", 100 * web),
        *logged("web", "warn", "Slow client", 50 * web),
        *logged("mail", "info", "Letter sent", 2000 * mail),
        *logged("mail", "info", "Queue drained", 1000 * mail),
        *logged("mail", "error", "Disk is read-only", 5 * mail),
    ]


def test_a_known_error_that_starts_in_another_service_is_new(diff):
    result = diff(shop(), shop() + logged("web", "error", "Disk is read-only", 3), "-o", "json")
    (found,) = json.loads(result.stdout)["changes"]
    assert (result.exit_code, found["change"], found["service"], found["onset"]) == (1, "new", "web", None)
    assert "web" in diff(shop(), shop() + logged("web", "error", "Disk is read-only", 3)).stdout.split()


def test_a_service_that_is_only_busier_is_one_change_and_passes(diff):
    result = diff(shop(), shop(web=6), "-o", "json")
    found = [(c["change"], c["template"], c["whole_service"]) for c in json.loads(result.stdout)["changes"]]
    assert (result.exit_code, [row for row in found if row[0] == "up"]) == (0, [("up", "Page served", True)])


def test_each_level_of_a_new_template_has_its_own_count(diff):
    after = USUAL + ["INFO Parcel 7 weighed"] * 60 + ["WARN Parcel 7 weighed"] * 20
    found = json.loads(diff(USUAL, after, "-o", "json").stdout)["changes"]
    assert [(change["level"], change["after"]) for change in found] == [("warn", 20), ("info", 60)]


def test_trouble_exits_with_2(diff, tmp_path):
    for result, problem in (
        (diff(USUAL, []), "holds no events"),
        (CliRunner().invoke(main, ["diff", str(tmp_path / "before"), str(tmp_path / "lost")]), "cannot read"),
        (CliRunner().invoke(main, ["diff", "-", "-"]), "only one"),
    ):
        assert result.exit_code == 2
        assert problem in result.stderr
