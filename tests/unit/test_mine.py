"""`logsim mine` on files as people save them, and its four outputs."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import pty
import random
import string
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import pytest
from click.testing import CliRunner
from xopen import xopen

from logsim.cli import files
from logsim.cli.main import main

TEXT = """\
2027-03-09 11:20:45 INFO tray 4 loaded
2027-03-09 11:20:46 ERROR tray 4 fell
java.io.IOException: belt
\tat shop.Belt.run(Belt.java:3)
{"level":"warn","msg":"烤箱过热","service":"oven"}
2027-03-09 11:20:47 INFO tray 17 loaded
"""
COUNTS = {"tray <NUM> loaded": 2, "tray <NUM> fell | cause: java.io.IOException: belt": 1, "烤箱过热": 1}
MINE = [sys.executable, "-m", "logsim", "mine"]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="app.log"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return save


def mine(*args, code=0, **options):
    result = CliRunner().invoke(main, ["mine", *args], catch_exceptions=False, **options)
    assert result.exit_code == code, result.stderr
    return result


def report(*args, **options):
    return json.loads(mine(*args, "--output", "json", **options).stdout)


def counts(*args):
    return {row["template"]: row["count"] for row in report(*args)["templates"]}


def events(*args, **options):
    return [json.loads(line) for line in mine(*args, "--output", "events", **options).stdout.splitlines()]


SAVED = {
    "clean": TEXT.encode(),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "blank-rows": ("\n \n" + TEXT.replace("\n", "\n\t\n\n")).encode(),
    "no-final-newline": TEXT.rstrip().encode(),
    "byte-order-mark": TEXT.encode("utf-8-sig"),
    "two-marked-files-in-one": TEXT.replace("{", "\ufeff{").encode("utf-8-sig"),
    "utf-16-le": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + TEXT).encode("utf-16-be"),
    "gzip": gzip.compress(TEXT[:50].encode()) + gzip.compress(TEXT[50:].encode()),
    "gzip-utf-16": gzip.compress(TEXT.encode("utf-16")),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("chunk", [1, 1 << 18])
def test_files_as_people_save_them(saved, monkeypatch, way, chunk):
    monkeypatch.setattr(files, "CHUNK_BYTES", chunk)
    assert counts(saved(SAVED[way])) == COUNTS
    assert mine(saved(SAVED[way])).stderr == ""


def test_zstandard(tmp_path):
    with xopen(tmp_path / "app.log.zst", "wt", threads=0) as file:
        file.write(TEXT)
    assert counts(str(tmp_path / "app.log.zst")) == COUNTS


def test_another_encoding(saved):
    name = saved(TEXT.encode("gb18030"))
    assert counts(name, "--encoding", "gb18030") == COUNTS
    assert report(name)["events"] == 4
    assert "--encoding" in mine(name).stderr
    assert "--encoding" in mine(saved(TEXT.encode("utf-16-le"))).stderr
    assert "input.encoding: 'klingon' is unknown" in mine(name, "--encoding", "klingon", code=2).stderr


def test_undecodable_bytes_are_counted_and_the_files_own_replacement_characters_are_not(saved):
    assert report(saved(b"caf\xe9 and \xff\n" + "own \ufffd\n".encode()))["altered"] == {"undecodable": 2}
    assert report(saved("own \ufffd\n".encode("utf-16")))["altered"] == {}


def test_files_that_cannot_be_read(saved, tmp_path):
    assert "No such file" in mine(saved(TEXT), str(tmp_path / "gone"), code=2).stderr
    assert "Is a directory" in mine(str(tmp_path), code=2).stderr
    assert "damaged or cut short" in mine(saved(gzip.compress(TEXT.encode())[:-20]), code=2).stderr
    assert "damaged or cut short" in mine(saved(TEXT, "plain.gz"), code=2).stderr
    assert "only once" in mine("-", "-", code=2).stderr


@pytest.mark.parametrize(("output", "lines"), [("table", 1), ("csv", 1), ("events", 0)])
def test_an_empty_file(saved, output, lines):
    assert len(mine(saved(""), "--output", output).stdout.splitlines()) == lines
    assert report(saved(""))["events"] == 0


def test_bytes_add_up_to_the_file_and_can_set_the_order(saved):
    path, size = saved(TEXT), len(TEXT.encode())
    found = json.loads(mine(path, "--output", "json", "--sort", "bytes").stdout)
    assert [row["bytes"] for row in found["templates"]] == [95, 79, 55]
    assert found["bytes"] == size == 95 + 79 + 55
    assert mine(path, "--sort", "bytes").stdout.splitlines()[1].split()[:3] == ["1", "95", f"{95 / size:.1%}"]
    evicting = json.loads(mine(path, "--output", "json", env={"LOGSIM_MINING_CAPACITY": "1"}).stdout)
    assert (evicting["bytes"], len(evicting["templates"])) == (size, 1)


def test_the_table_json_and_csv_agree(saved):
    rows = report(saved(TEXT))["templates"]
    assert rows[0] | {"id": ""} == {
        "id": "",
        "template": "tray <NUM> loaded",
        "count": 2,
        "level": "info",
        "levels": {"info": 2},
        "services": {"": 2},
        "first_seen": 1804591245,
        "last_seen": 1804591247,
        "bytes": 79,
    }
    cells = csv.DictReader(io.StringIO(mine(saved(TEXT), "--output", "csv").stdout))
    assert [(row["id"], row["template"], int(row["count"])) for row in cells] == [
        (row["id"], row["template"], row["count"]) for row in rows
    ]
    table = [line.split(maxsplit=5) for line in mine(saved(TEXT)).stdout.splitlines()]
    assert table[:2] == [
        ["COUNT", "SHARE", "LEVEL", "SERVICE", "ID", "TEMPLATE"],
        ["2", "50.0%", "info", "-", rows[0]["id"], *list(COUNTS)[:1]],
    ]


def test_a_rows_level_is_that_of_its_events(saved):
    path = saved("INFO parcel 4 weighed\n" * 6 + "WARN parcel 5 weighed\n" * 2)
    assert [line.split()[:3] for line in mine(path).stdout.splitlines()[1:]] == [
        ["6", "75.0%", "info"],
        ["2", "25.0%", "warn"],
    ]
    (row,) = report(path)["templates"]
    assert (row["level"], row["count"], row["first_seen"]) == ("info", 8, None)
    (cells,) = csv.DictReader(io.StringIO(mine(path, "--output", "csv").stdout))
    assert (cells["level"], cells["levels"]) == ("info", "info=6 warn=2")


def test_a_label_selects_events(saved):
    places = [("shop", "a"), ("shop", "b"), ("lab", "a"), ("depot", "a")]
    records = [{"msg": "tray loaded", "team": team, "kubernetes": {"namespace_name": name}} for name, team in places]
    path = saved("".join(json.dumps(record) + "\n" for record in records))

    def lines(*labels):
        options = [part for label in labels for part in ("--label", label)]
        found = [json.loads(line)["line"] for line in mine(path, *options, "-o", "events").stdout.splitlines()]
        assert json.loads(mine(path, *options, "-o", "json").stdout)["events"] == len(found)
        return found

    assert lines("namespace=shop") == [1, 2]
    assert lines("namespace=shop", "namespace=lab", "team=a") == [1, 3]
    assert lines("namespace=none") == []


def test_events_have_their_lines_levels_services_and_values(saved):
    found = [(event["line"], event["level"], event["service"], event["params"]) for event in events(saved("\n" + TEXT))]
    assert found == [(2, "info", "", ["4"]), (3, "error", "", ["4"]), (6, "warn", "oven", []), (7, "info", "", ["17"])]


def test_several_files_share_templates_and_nothing_else(saved):
    one, two = saved("tray 1 loaded", "one.log"), saved("  tray 2 loaded\n".encode("utf-16"), "tw\udcffo.log")
    found = events(one, two)
    assert [(event["file"], event["line"]) for event in found] == [(one, 1), (two.replace("\udcff", "\ufffd"), 1)]
    assert counts(one, two) == {"tray <NUM> loaded": 2}


def random_word(draw):
    return "".join(draw.choice("bdfgklmnprstv") + draw.choice("aeiou") for _ in range(4))


def test_events_end_up_where_the_counts_are(saved):
    draw = random.Random(2)
    words = [random_word(draw) for _ in range(30)]
    forms = ["sent {} to the mill", "sent {} to the {}", "{} and {} were weighed at the gate", "GET /{}/{} 200"]
    name = saved("\n".join(draw.choice(forms).format(*draw.choices(words, k=2)) for _ in range(1500)))
    totals = counts(name)
    assert Counter(event["template"] for event in events(name)) == totals
    assert any("<*>" in template for template in totals)


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize(("output", "marker"), [("events", b'"line"'), ("json", b'"count"')])
def test_a_pipe(name, output, marker):
    done = subprocess.run([*MINE, name, "-o", output], input=SAVED["gzip"], capture_output=True, check=True)
    assert done.stdout.count(marker) == {"events": 4, "json": 3}[output]


def test_a_closed_pipe_ends_it_quietly(saved):
    command = [*MINE, saved("tray 4 loaded\n" * 5000), "-o", "events"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


HOSTILE = [
    "title \x1b]0;owned\x07 clear \x1bc bell \x07 back \x08 csi \x9b2J turn \u202e round and round it goes",
    '{"msg":"value \\"a\\u001bc\\u009bb\\u202e\\" /x\\u007f/y","service":"=cmd\\u001bc"}',
    '{"free\\u001bc":"\\u001bc\\u009b"}',
    "=SUM(A:A) cells",
    "+cmd or other",
    "@import this",
    '{"msg":"\\u200b-minus first"}',
]


@pytest.mark.parametrize("output", ["table", "json", "csv", "events"])
def test_no_control_code_is_printed(saved, output):
    assert mine(saved("\n".join(HOSTILE)), "--output", output).stdout.replace("\n", "").isprintable()


def test_no_csv_cell_starts_a_formula(saved):
    rows = list(csv.reader(io.StringIO(mine(saved("\n".join(HOSTILE)), "--output", "csv").stdout)))
    assert len(rows) == 1 + len(HOSTILE)
    assert [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))] == []


def on_a_terminal(*args, stdout=None):
    """What the terminal is sent. It is standard output too, unless that is given."""
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm", "COLUMNS": "120", "PYTHONUTF8": "1"}
    sent = b""
    with (
        subprocess.Popen([*MINE, *args], stdout=stdout or theirs, stderr=theirs, env=env),
        os.fdopen(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other side has closed
            while data := screen.read(1 << 16):
                sent += data
    return sent.decode()


def test_a_terminal_gets_a_progress_bar_and_a_table(saved):
    sent = on_a_terminal(saved(gzip.compress("\n".join([*HOSTILE, "[red]markup[/red] too"]).encode()), "[b]\x1bc.gz"))
    assert "100%" in sent
    assert "[red]markup[" in sent
    assert "8 events, 8 templates" in sent
    assert [code for code in ("\x1bc", "\x1b]", "\x07", "\x9b", "\u202e") if code in sent] == []


def test_the_progress_bar_leaves_redirected_output_alone(saved, tmp_path):
    with (tmp_path / "out").open("wb") as out:
        sent = on_a_terminal(saved(TEXT), "--output", "events", stdout=out)
    assert "100%" in sent
    assert "tray" not in sent
    assert len((tmp_path / "out").read_text().splitlines()) == 4


def test_a_flood_of_unique_lines_leaves_the_established_templates(saved):
    draw = random.Random(3)
    junk = (" ".join("".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(6)) for _ in range(14_000))
    config = saved("mining: {capacity: 200}", "logsim.yaml")
    found = report(saved(TEXT * 20 + "\n".join(junk)), "--config", config)
    totals = {row["template"]: row["count"] for row in found["templates"]}
    assert len(totals) <= 200
    assert totals.items() >= {template: 20 * count for template, count in COUNTS.items()}.items()
    assert found["events"] == 14_080 == found["evicted"] + sum(totals.values())


def test_pins_that_match_nothing_are_named(tmp_path):
    (config := tmp_path / "logsim.yaml").write_text("mining: {pinned: {good: 'took <TIME:t>', typo: 'in <TIEM:t>'}}")
    result = CliRunner().invoke(main, ["mine", "-", "--config", str(config)], input="took 5 ms\nin 5 ms\n")
    assert (result.exit_code, result.stderr) == (0, "logsim: these pins match no event: typo\n")
