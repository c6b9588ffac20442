"""A crash is an event of its own, with a level and its reason, whatever stands before each of its lines."""

import json
import random
import string
import subprocess
import sys

import pytest
from click.testing import CliRunner

from logsim import Miner
from logsim.cli.main import main
from tests.support.events import Reader

AT = "2027-03-09 11:20:45"
ROUTINE, NEXT = f"{AT} INFO till is open\n", f"{AT} INFO till reopened\n"
TRACEBACK = "Traceback (most recent call last):\n"
CAUGHT = f'{TRACEBACK}  File "till.py", line 8, in sell\n    pull()\nOSError: drawer is stuck\n'

PYTHON = {
    "{}['rye']": "KeyError: 'rye'",
    "try: int('x')\nexcept ValueError as error: raise RuntimeError('no price') from error": "ValueError: invalid",
    "class Jam(Exception): pass\nraise Jam('in the belt')": "Jam: in the belt",
    "raise ExceptionGroup('two', [OSError('no paper'), KeyError(1)])": "OSError: no paper",
    "import threading\nthreading.Thread(target=lambda: 1 / 0).start()": "ZeroDivisionError: division by zero",
    "def f(): f()\nf()": "RecursionError",
    "def f(:": "SyntaxError",
}
GO_FRAMES = "\ngoroutine 1 [running]:\nmain.sell(...)\n\t/app/till.go:8 +0x1d\nexit status 2\n"
OTHERS = {
    f"fatal error: all goroutines are asleep - deadlock!\n{GO_FRAMES}": "deadlock",
    f"panic: no change\n{GO_FRAMES}": "no change",
    "thread 'main' (41) panicked at till.rs:3:7:\nno change\nnote: run with `RUST_BACKTRACE=1`\n": "cause: no change",
    "terminate called after throwing an instance of 'Jam'\n  what():  no change\n": "cause: no change",
    "/a.js:4\nsell()\n^\n\nError: no change\n    at f (/a.js:4:1) {\n  code: 7\n}\n\nNode.js v22.1.0\n": "no change",
    "TypeError: no change\n    at f (/app/till.js:4:1)\n": "no change",
    'Exception in thread "main" a.Jam: x\n\tat a.B.c(B.java:1)\nCaused by: a.Empty: no change\n': "no change",
    "free(): double free detected in tcache 2\n": "double free",
}
PREFIXES = {
    "none": lambda number, line: line,
    "syslog": lambda number, line: f"Mar  9 11:20:{number % 60:02} gate till[41]: {line}",
    "RFC 5424": lambda number, line: f"<14>1 2027-03-09T11:20:45.{number * 117}Z gate till - - - {line}",
    "a time": lambda number, line: f"2027-03-09T11:20:45.{number * 117}Z {line}",
    "compose": lambda number, line: f"till  | {line}",
    "CRI": lambda number, line: f"2027-03-09T11:20:45.{number * 117}Z stderr F {line}",
    "Docker": lambda number, line: '{"log":' + json.dumps(f"{line}\n") + ',"stream":"stderr"}',
}


def events(text):
    return [event[:2] for event in Reader().file(text)]


@pytest.fixture(scope="module", params=[*PYTHON, *OTHERS])
def crash(request):
    """What the runtime prints, and the reason that its event must show."""
    if request.param in OTHERS:
        return request.param, OTHERS[request.param]
    done = subprocess.run([sys.executable, "-I", "-c", request.param], capture_output=True, text=True)
    return done.stderr, PYTHON[request.param]


@pytest.mark.parametrize("prefix", PREFIXES.values(), ids=PREFIXES)
@pytest.mark.parametrize("above", [ROUTINE, "listening\n", 'level=info msg="till is open"\n'])
def test_after_a_routine_line(crash, prefix, above):
    text, reason = crash
    lines = [prefix(number, line) for number, line in enumerate((above + text + NEXT).splitlines())]
    before, (message, level), after = events("\n".join(lines))
    assert before[0] in ("till is open", "listening")
    assert (reason in message, level in ("error", "fatal")) == (True, True)
    assert after == ("till reopened", "info")


def test_in_the_record_of_a_routine_line(crash):
    before, after = Reader().records(ROUTINE + crash[0])
    assert before[:2] == ("till is open", "info")
    assert (crash[1] in after.message, after.level in ("error", "fatal")) == (True, True)


def test_a_release_that_crashes_fails_diff(crash, tmp_path):
    (before := tmp_path / "before.log").write_text(ROUTINE * 50)
    (after := tmp_path / "after.log").write_text(ROUTINE * 50 + crash[0])
    assert CliRunner().invoke(main, ["diff", str(before), str(before)]).exit_code == 0
    assert CliRunner().invoke(main, ["diff", str(before), str(after)]).exit_code == 1


@pytest.mark.parametrize(("above", "level"), [("WARN till is slow", "warn"), ("INFO will retry", "info")])
def test_a_line_that_speaks_of_trouble_keeps_a_caught_exception_but_no_uncaught_one(above, level):
    message = above.partition(" ")[2]
    assert events(f"{AT} {above}\n{CAUGHT}") == [(f"{message} | cause: OSError: drawer is stuck", level)]
    uncaught = events(f"{AT} {above}\n{CAUGHT.replace('in sell', 'in <module>')}")
    assert [level for _, level in uncaught] == [level, "error"]


def test_a_message_in_a_field_is_not_split():
    assert len(Reader().records(json.dumps({"level": "info", "msg": f"sale ended\n{CAUGHT}"}))) == 1


def test_a_traceback_that_starts_on_its_messages_line():
    assert events(f"{AT} ERROR sale lost: {CAUGHT}{NEXT}")[0][0].endswith("cause: OSError: drawer is stuck")


@pytest.mark.parametrize("other", ["gate till[42]", "gate cron[41]", "yard till[41]"])
def test_another_process_does_not_continue_a_trace(other):
    assert len(events(f"Mar  9 11:20:45 gate till[41]: a.Jam: x\nMar  9 11:20:45 {other}: \tat a.B.c(B.java:1)")) == 2


def test_lines_that_a_logger_wrote_one_by_one_stay_events():
    lines = ["ERROR no change", "ERROR java.io.IOException: x\n\tat a.B.c(B.java:1)", "INFO [", "INFO   1", "INFO ]"]
    assert len(events("".join(f"{AT} {line}\n" for line in lines))) == len(lines)


@pytest.mark.parametrize(
    ("below", "cause"),
    [
        (":\nconnection refused", ": | cause: connection refused"),
        ("\nReason: no paper", " | cause: no paper"),
        ("\njava.lang.NullPointerException", " | cause: java.lang.NullPointerException"),
        ("\na.JamError: belt | roller", " | cause: a.JamError: belt / roller"),
        (" as the belt is torn\na.JamError: the belt is torn", " as the belt is torn | cause: a.JamError"),
        ("\na.JamError:" + " word" * 99, " | cause: a.JamError:" + " word" * 24),
        ("\na.JamError: key " + "k" * 2000, " | cause: a.JamError: key"),
        ("\n#0  0x00007f3a1c2b4d5e in raise () from /lib/libc.so.6\n#1  main () at till.c:3", ""),
        ("\n0   till   0x0000000104a2b3c4 main + 20\n1   dyld   0x000000018a2b3c4d start + 4", ""),
        (", stack:\n0. Till::sell(int) @ 0x0000000001a2b3c4\n1. main", ", stack:"),
        ("\n./till(+0x11d9)[0x55d1c2b4d5e0]\n/lib/libc.so.6(__libc_start_main+0x85)[0x7f3a1c2b4d5e]", ""),
        (" for (\n'rye',\n'oats'\n)", " for ("),
        (':\n{\n"a": "}",\n"b": [\n1\n]\n}', ":"),
        (" Array\n(\n    [a] => 1\n)", " Array"),
    ],
)
def test_what_belongs_to_an_error(below, cause):
    assert events(f"{AT} ERROR sale lost{below}\n{NEXT}") == [(f"sale lost{cause}", "error"), ("till reopened", "info")]


@pytest.mark.parametrize("first", ["bad password:", "bad password for amy:", "failed to send prompt to the model:"])
@pytest.mark.parametrize("indent", ["", "  "])
def test_what_a_key_announces_on_the_line_below_is_masked(first, indent):
    assert "marzipan" not in Miner().learn(f"{AT} ERROR {first}\n{indent}marzipan is my treat", now=0).template


def test_an_open_bracket_takes_no_lines_unless_it_closes():
    assert len(events(f"{AT} INFO sold (most of\nrye\noats\n{NEXT}")) == 4


@pytest.mark.parametrize("prefix", ["none", "syslog", "RFC 5424", "compose", "CRI", "Docker"])
def test_postgresqls_further_lines(prefix):
    lines = ["ERROR:  no stock", "DETAIL:  Key (id)=(7) is gone.", "HINT:  Bake.", "STATEMENT:  SELECT 1", "LOG:  done"]
    text = "\n".join(PREFIXES[prefix](n, f"{AT}.117 UTC [41] amy@shop {line}") for n, line in enumerate(lines))
    assert events(text) == [("no stock", "error"), ("done", "info")]
    if prefix != "Docker":  # in a record, each object of JSON is an event
        assert events(text) == [event[:2] for event in Reader().records(text)]


def test_they_join_no_other_service():
    text = f"Mar  9 11:20:45 gate till: sold\nMar  9 11:20:45 gate postgres: {AT} UTC [41] STATEMENT:  SELECT 1"
    assert len(events(text)) == 2


def test_a_flood_of_wordings_stays_a_few_templates_and_shows_no_secret():
    draw, miner, texts = random.Random(1), Miner(), set()
    for _ in range(3000):
        words = " ".join("".join(draw.choices(string.ascii_lowercase, k=6)) for _ in range(draw.randint(2, 6)))
        trace = CAUGHT.replace("drawer is stuck", f"{words} for amy@example.org with password=marzipan")
        texts.add(miner.learn(f"{AT} ERROR sale lost\n{trace}", now=0).template)
    assert len(texts) < 100
    assert [text for text in texts if "marzipan" in text or "amy@" in text or "OSError" not in text] == []
