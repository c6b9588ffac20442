"""`templates` and `show` on a stored state, and how every command behaves as a process."""

import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from datetime import datetime

import pytest
import yaml
from click import unstyle
from click.testing import CliRunner

from logsim.cli.main import COMMANDS, main
from logsim.cli.output import print_csv, print_json, print_table
from logsim.kernel.mining import template_id
from tests.support import require
from tests.support.state import LEDGER, POOL, state_in, write_shop

LOGSIM = [sys.executable, "-m", "logsim"]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    write_shop(folder := tmp_path_factory.mktemp("state"), time.time())
    return ["--state", str(folder)]


def logsim(*arguments):
    return CliRunner().invoke(main, arguments)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--new-since", "1h"], [LEDGER]),
        (["--surging"], [POOL]),
        (["--level", "warn"], [POOL]),
        (["--level", "WARN"], [POOL]),
        (["--service", "mail"], ["Sent the weekly mail to <*>"]),
        (["ledger", "locked"], [LEDGER]),
        (["--sort", "notable", "--limit", "2"], [LEDGER, POOL]),
        (["--service", "nobody"], []),
        (["--since", "5m"], [POOL, "Order <NUM> placed", LEDGER]),
        (["--since", "5m", "--service", "mail"], []),
        (["--until", "5m", "--service", "mail"], ["Sent the weekly mail to <*>"]),
        (["--since", "1h", "--until", "5m", "ledger"], []),
    ],
)
def test_filters(state, options, expected):
    listed = json.loads(logsim("templates", *state, *options, "-o", "json").stdout)["templates"]
    assert [template["template"] for template in listed] == expected


def test_the_table(state):
    result = logsim("templates", *state, "--new-since", "1h")
    _, row = result.stdout.splitlines()
    assert row.split()[:3] == ["5", "error", "shop"]
    assert row.endswith(f"NEW   {template_id(LEDGER)}  {LEDGER}")
    assert "nothing seen before then is new" in result.stderr


def test_a_time_of_day_is_in_the_configured_zone(tmp_path, monkeypatch):
    at = datetime.fromisoformat("2025-03-09T03:00:30+08:00").timestamp()
    with state_in(tmp_path) as state:
        for minute in range(4):
            state.count([LEDGER] * 10**minute, at + 60 * minute)
    monkeypatch.setenv("LOGSIM_INPUT_TIMEZONE", "Asia/Shanghai")
    monkeypatch.setattr("time.time", lambda: at + 600)
    for until, count in (("03:03", 110), ("04:00", 1110)):  # the second has yet to come today
        result = logsim("templates", "--state", str(tmp_path), "--since", "03:01", "--until", until, "-o", "json")
        assert [template["count"] for template in json.loads(result.stdout)["templates"]] == [count]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--service", "shpo"], ["no template matches", "no event has the service 'shpo'; known: 'shop', "]),
        (["--service", "mail", "--level", "fatal"], ["no template matches"]),
        (["--service", "mail", "--since", "2m"], ["no template matches in that time"]),
    ],
)
def test_an_empty_list_is_explained_on_standard_error(state, options, said):
    result = logsim("templates", *state, *options)
    assert (result.exit_code, result.stdout) == (0, "COUNT  LEVEL  SERVICE  FIRST SEEN  NOTE  ID  TEMPLATE\n")
    for line, start in zip(result.stderr.splitlines(), said, strict=True):
        assert line.startswith(f"logsim: {start}")


@pytest.mark.parametrize("command", [["templates"], ["changes"], ["show", template_id(LEDGER), "--no-examples"]])
def test_an_unknown_value_of_a_label_gets_the_nearest_known_ones(tmp_path, command):
    records = [json.dumps({"msg": LEDGER, "team": team}) for team in ("books", *(f"t{n}" for n in range(24)))]
    with state_in(tmp_path, input__labels=["team"]) as state:
        for age in range(600, 0, -60):
            state.count(records, time.time() - age)
    result = logsim(*command, "--state", str(tmp_path), "--label", "team=boks", "--label", "team=t1")
    assert result.exit_code == 0
    assert re.fullmatch(r"logsim: no event has the team 'boks'; known: 'books', .* and 5 more\n", result.stderr)


@pytest.mark.parametrize(("width", "digits"), [(80, 8), (100, 8), (120, 16)])
def test_changes_on_a_terminal_gives_an_id_for_show(state, monkeypatch, capsys, width, digits):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    main(["changes", *state, "--level", "error"], standalone_mode=False)
    shown = unstyle(capsys.readouterr().out)
    (start,) = re.findall(rf" ([0-9a-f]{{{digits}}})\s+{LEDGER}", shown)
    assert LEDGER in logsim("show", start, *state, "--no-examples").stdout


def test_csv_holds_no_formula(state):
    (row,) = csv.DictReader(logsim("templates", *state, "calc", "-o", "csv").stdout.splitlines())
    assert (row["template"], row["new"], row["name"]) == ("'=cmd|calc ran", "false", "")


def test_no_control_code_is_printed(capsys):
    rows = [{"service": "a\nb", "template": "\x1b[2J \x9b \r \u202e"}]
    print_table(["service", "template"], rows)
    assert len(capsys.readouterr().out.splitlines()) == 2
    for printer in (print_table, print_csv, lambda _, value: print_json(value)):
        printer(["service", "template"], rows)
        assert capsys.readouterr().out.replace("\n", "").isprintable()


def test_show_follows_a_superseded_id(state):
    narrow = template_id("Sent the weekly mail to amy")
    shown = logsim("show", narrow[:8], *state, "--no-examples").stdout
    assert f"{template_id('Sent the weekly mail to <*>')}, which superseded {narrow[:8]}" in shown
    assert f"{narrow}  Sent the weekly mail to <*>" in shown  # without the name that it had


def test_show_prints_the_yaml_that_pins_a_template_and_then_what_the_pin_says(tmp_path):
    write_shop(tmp_path, time.time())
    show = ["show", template_id(LEDGER), "--state", str(tmp_path), "--no-examples"]
    shown = logsim(*show).stdout
    pins = yaml.safe_load(shown[shown.index("\nmining:") :])["mining"]["pinned"]
    assert (pins, "NEW" in shown) == ({"ledger_is_locked": {"match": [LEDGER]}}, True)

    pin = {"match": [LEDGER, "Pool exhausted <*:why>"], "owner": "pay", "runbook": "https://wiki.example", "mute": True}
    with state_in(tmp_path, mining__pinned={"stuck": pin}):
        lines = {" ".join(line.split()) for line in logsim(*show).stdout.splitlines()}
    assert lines >= {"name stuck", "owner pay", "runbook https://wiki.example", "note muted", "Pool exhausted <*>"}
    assert "mining:" not in lines
    for mark in ("--surging", "--new-since=1h"):
        assert json.loads(logsim("templates", *show[2:4], mark, "-o", "json").stdout)["templates"] == []


def test_show_needs_no_broker(state):
    with socket.socket() as closed:  # bound, so that nothing else answers there
        closed.bind(("127.0.0.1", 0))
        brokers = ["--brokers", f"127.0.0.1:{closed.getsockname()[1]}"]
        result = subprocess.run([*LOGSIM, "show", template_id(POOL), *state, *brokers], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert POOL in result.stdout and "SURGE" in result.stdout
    assert "cannot reach the broker" in result.stdout


def test_trouble_is_put_in_words(state, tmp_path):
    (tmp_path / "state.db").write_text("not a database, however it is read")
    for arguments, problem in (
        (["templates", "--state", str(tmp_path / "none")], "there is no state"),
        (["changes", "--state", str(tmp_path / "none")], "with --url"),
        (["templates", *state, "--since", "soon"], "--since: 'soon' is not a time"),
        (["templates", *state, "--since", "1h", "--until", "2h"], "--since must be before --until"),
        (["templates", *state, "--label", "service=shop"], "use --service shop"),
        (["show", "0", *state, "--label", "level=warn"], "`logsim changes` take --level warn"),
        (["templates", *state, "--label", "team=a"], "name it in the daemon's input.labels"),
        (["templates", *state, "--label", "job=a"], "the name 'job' is taken"),
        (["templates", "--state", str(tmp_path)], "damaged"),
        (["templates", *state, "--new-since", "soon"], "not a duration"),
        (["show", "0" * 16, *state, "--no-examples"], "no template has"),
        (["mine", str(tmp_path / "\x1b[2J")], r"\x1b[2J"),
    ):
        result = logsim(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert problem in result.stderr


@pytest.mark.parametrize("wanted", ["", "1"])
def test_a_bug_shows_its_traceback_only_on_request(monkeypatch, wanted):
    monkeypatch.setenv("LOGSIM_TRACEBACK", wanted)
    monkeypatch.setattr("logsim.cli.templates.load_config", lambda *_: 1 / 0)
    result = logsim("templates")
    assert result.exit_code == 2
    assert "internal error: ZeroDivisionError" in result.stderr
    assert ("Traceback" in result.stderr) == bool(wanted)


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_has_examples(command):
    assert " ".join(["  logsim", *command]) in logsim(*command, "--help").stdout.partition("Example")[2]


def test_output_is_utf8_in_an_ascii_locale(state):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "订单 <NUM> 已生成运单".encode() in subprocess.check_output([*LOGSIM, "templates", "运单", *state], env=env)


@pytest.mark.parametrize("arguments", [["--help"], ["mine", __file__], ["mine", __file__, "-o", "events"]])
def test_a_closed_pipe_ends_it_quietly(arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    result = subprocess.run([*LOGSIM, *arguments], stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert result.returncode == 141
    assert b"Error" not in result.stderr


@pytest.mark.parametrize(
    ("redirection", "status", "said"), [(">&-", 0, ""), (">/dev/full", 2, "logsim: No space left on device\n")]
)
def test_output_that_cannot_be_written(state, redirection, status, said):
    require(status == 0 or sys.platform == "linux", "needs /dev/full")
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *LOGSIM, "templates", *state]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (status, said)


def test_ctrl_c_ends_it_quietly():
    with subprocess.Popen(
        [*LOGSIM, "diff", "-", __file__],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        process.stdin.write(b"Order 7 placed\n" * 100_000)  # more than a pipe holds, so it is reading by now
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=60)
    assert (process.returncode, said) == (130, b"")
