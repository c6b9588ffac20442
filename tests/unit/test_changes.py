"""`logsim changes`, on files."""

import csv
import json
import re

import pytest
from click.testing import CliRunner

from logsim.cli.main import main
from tests.support.morning import MIDNIGHT, STORY, morning


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "night.log"
    path.write_text("".join(f"{record}\n" for _, record in morning()), encoding="utf-8")
    return path


def changes(*arguments):
    return CliRunner().invoke(main, ["changes", *map(str, arguments)])


def report(*arguments):
    result = changes(*arguments, "-o", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def saved(tmp_path, lines, name="app.log"):
    (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return tmp_path / name


def calm(minutes=30):
    return [f"2025-03-09 03:{m:02}:{s:02} INFO Tray {s} loaded" for m in range(minutes) for s in range(0, 60, 5)]


@pytest.mark.parametrize("window", [["--since", "03:00", "--until", "04:00"], ["--since", "3h"], ["--since", "6h"]])
def test_the_morning_after(night, window):
    story = report(night, *window, "--sort", "onset")["changes"]
    new = [change for change in story if change["change"] == "new"]
    assert story[0] == new[0]
    for change, (service, words, onset) in zip(new, STORY, strict=True):
        assert (change["service"], words in change["template"]) == (service, True)
        assert change["onset"] == pytest.approx(MIDNIGHT + onset, abs=10)
    assert {change["change"] for change in story} == {"new", "down"}
    assert report(night, *window)["changes"][:3] == new


@pytest.mark.parametrize("hour", [1, 2, 4, 5])
def test_a_calm_hour_has_no_changes(night, hour):
    assert report(night, "--since", f"{hour}:00", "--until", f"{hour + 1}:00")["changes"] == []


def test_the_default_window_is_the_last_hour_or_the_later_half(night, tmp_path):
    for path, start, end in ((night, 5 * 60, 6 * 60), (saved(tmp_path, calm()), 3 * 60 + 15, 3 * 60 + 30)):
        found = report(path)
        assert (found["since"], found["until"]) == (MIDNIGHT + 60 * start, MIDNIGHT + 60 * end)


def test_the_table_names_its_zone_and_says_where(night):
    heading, _, panic, pool, gateway, *_ = changes(
        night, "--since", "11:00", "--timezone", "Asia/Shanghai"
    ).stdout.splitlines()
    assert heading.startswith("2025-03-09 11:00 to 14:00 Asia/Shanghai (UTC+08:00), against")
    assert panic.split()[:2] == ["new", "11:10:07"]
    assert pool.endswith("(all from version 1.5.0, pod checkout-7d9f)")
    assert "from" not in gateway


def test_csv_has_times_with_their_offsets(night):
    rows = list(csv.DictReader(changes(night, "--since", "03:00", "-o", "csv").stdout.splitlines()))
    assert (rows[0]["onset"], rows[1]["where"]) == (
        "2025-03-09T03:10:07+00:00",
        "all from version 1.5.0, pod checkout-7d9f",
    )


def test_a_canary_is_compared_with_the_rest_of_its_service(night):
    (found,) = report(night, "--by", "version=1.5.0")["changes"]
    assert (found["change"], found["service"], found["before"]) == ("new", "checkout", 0)
    assert report(night, "--by", "version=1.5.0", "--since", "04:00")["changes"] == []


def test_a_service_that_runs_only_the_canarys_version_is_compared_with_its_past(tmp_path):
    def logged(service, version, level, message, seconds):
        fields = {"service": service, "version": version, "level": level, "msg": message}
        return [json.dumps({"time": MIDNIGHT + second, **fields}) for second in seconds]

    before, after = range(0, 3000, 5), range(3000, 3600, 5)
    lines = logged("till", "1", "info", "Order 7 placed", [*before, *after])
    lines += logged("till", "2", "info", "Order 7 placed", after)
    lines += logged("oven", "1", "error", "Door ajar", before) + logged("oven", "2", "error", "Door ajar", after)
    lines += logged("oven", "2", "error", "Gas valve unknown", after) + logged("mill", "1", "error", "Jam", after)
    found = report(saved(tmp_path, lines), "--by", "version=2", "--since", "00:50")["changes"]
    assert [(change["change"], change["template"]) for change in found] == [("new", "Gas valve unknown")]


def test_a_label_selects_events(night):
    found = report(night, "--since", "03:00", "--label", "pod=gateway-a41c", "--label", "pod=checkout-5b2c")["changes"]
    assert [change["service"] for change in found if change["change"] == "new"] == ["gateway"]


@pytest.mark.parametrize(("key", "values"), [("service", ["checkout", "gateway"]), ("level", ["error"])])
def test_a_filter_only_leaves_out_rows(night, key, values):
    everything = report(night, "--since", "03:00")["changes"]
    kept = report(night, "--since", "03:00", *(f"--{key}={value}" for value in values))["changes"]
    assert kept == [change for change in everything if change[key] in values]
    assert 0 < len(kept) < len(everything)


def test_a_mistyped_service_is_pointed_out(night):
    result = changes(night, "--since", "03:00", "--service", "chekout")
    assert (result.exit_code, result.stdout.endswith("no changes\n")) == (0, True)
    assert "no event has the service 'chekout'; known: 'checkout', " in result.stderr


def test_only_an_exact_onset_has_seconds(night):
    found = report(night, "--since", "03:00")["changes"]
    assert {(change["change"], change["exact"]) for change in found} == {("new", True), ("down", False)}
    rows = changes(night, "--since", "03:00").stdout.splitlines()[2:]
    for row, change in zip(rows, found, strict=True):
        assert re.fullmatch(r"\d\d:\d\d" + r":\d\d" * change["exact"], row.split()[1])


def test_the_table_of_a_canary_names_its_two_groups(night):
    _, header, row = map(str.split, changes(night, "--by", "version=1.5.0").stdout.splitlines())
    cells = dict(zip(header, row, strict=False))
    assert (cells["REST/MIN"], float(cells["CHOSEN/MIN"]) > 0, cells["ONSET"].count(":")) == ("0", True, 2)
    (begun_before,) = report(night, "--by", "version=1.5.0", "--since", "03:15", "--until", "03:30")["changes"]
    assert not begun_before["exact"]


def test_a_line_with_no_time_counts_at_that_of_the_line_above(tmp_path):
    lines = calm()
    lines.insert(20 * 12 + 1, "panic: runtime error: index out of range")
    (found,) = report(saved(tmp_path, lines))["changes"]
    assert found["onset"] == MIDNIGHT + 3 * 3600 + 20 * 60


def test_files_may_come_in_any_order(tmp_path):
    lines = [*calm(), "2025-03-09 03:29:58 FATAL Belt snapped"]
    older, newer = saved(tmp_path, lines[:100], "app.log.1"), saved(tmp_path, lines[100:])
    assert report(newer, older) == report(older, newer)
    assert len(report(newer, older)["changes"]) == 1


def test_a_wrong_clock_does_not_move_the_window(tmp_path):
    lines = [*calm(60) * 2, "2031-01-01 00:00:00 INFO Tray 1 loaded", "1999-01-01 00:00:00 INFO Tray 1 loaded"]
    result = changes(saved(tmp_path, lines))
    assert result.stdout.startswith("2025-03-09 03:30 to 04:00 UTC")
    assert "left out: 2" in result.stderr


@pytest.mark.parametrize("output", ["table", "json", "csv"])
def test_log_text_stays_text(tmp_path, output):
    record = {"time": "2025-03-09T03:29:00Z", "level": "fatal", "service": "=cmd", "msg": "Belt \u202esnapped\x07"}
    shown = changes(saved(tmp_path, [*calm(), json.dumps(record)]), "-o", output).stdout
    assert "Belt" in shown
    assert shown.replace("\n", "").isprintable()
    assert ",=cmd" not in shown


@pytest.mark.parametrize(
    ("lines", "options", "problem"),
    [
        ([], [], "there are no events"),
        (["INFO Tray loaded"], [], "logsim diff"),
        (calm(1), [], "too little time"),
        (calm(), ["--since", "teatime"], "is not a time such as"),
        (calm(), ["--since", "2026-01-01"], "the events run from 2025-03-09 03:00 to 03:29 UTC"),
        (calm(), ["--since", "03:20", "--until", "03:10"], "--until (2025-03-09 03:10 UTC) must be after --since"),
        (calm(), ["--until", "02:00"], "no events in that time"),
        (calm(), ["--timezone", "Mars/Olympus"], "is unknown"),
        (calm(), ["--by", "version"], "key=value"),
        (calm(), ["--by", "version=2"], "no event in that time has version=2"),
        (calm(), ["--label", "pod=web-1"], "with those labels"),
        (calm(), ["--label", "service=till"], "use --service till"),
        (calm(), ["--by", "level=error"], "use --level error"),
        (calm(), ["--label", "a b=c"], "input.labels"),
    ],
)
def test_trouble_exits_with_2(tmp_path, lines, options, problem):
    result = changes(saved(tmp_path, lines), *options)
    assert (result.exit_code, problem in result.stderr) == (2, True), result.stderr
