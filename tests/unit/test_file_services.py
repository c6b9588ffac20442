"""Files that cover the same time are services of their own."""

import json
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from logsim.cli.file_services import service_of
from logsim.cli.main import main

START = 1_800_000_000


def lines(first, last, text="INFO request served", step=10):
    return [f"{datetime.fromtimestamp(START + at, UTC):%FT%TZ} {text}" for at in range(first, last + 1, step)]


@pytest.fixture
def logsim(tmp_path):
    def run(command, files, *options):
        for name, own in files.items():
            (tmp_path / name).write_text("\n".join(own))
        result = CliRunner().invoke(main, [command, *(str(tmp_path / name) for name in files), *map(str, options)])
        assert result.exit_code == 0, result.output
        return (
            [json.loads(line) for line in result.stdout.splitlines()]
            if "events" in options
            else json.loads(result.stdout)
        )

    return run


@pytest.mark.parametrize(
    "name",
    """till till.log till.log.3 till.log.12.gz till.2.log till.log-20270104.zst till-2027-01-04.log till_20270104.txt
    till.log.2027-01-04_08 till-2027-01-04-7.log.gz till-2027-01-04T08-15-02.123.log till.log.1800000000 till.log.old
    till/0.log till/2027-01-04.log""".split(),
)
def test_the_marks_of_rotation_are_no_part_of_the_name(tmp_path, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.touch()
    assert service_of(str(path)) == "till"


@pytest.mark.parametrize("name", ["s3", "worker-2", "node10", "shop.example", "nginx.error"])
def test_other_digits_and_dots_are(tmp_path, name):
    (path := tmp_path / f"{name}.log").touch()
    assert service_of(str(path)) == name


OWN = [json.dumps({"time": START + 5, "service": "mail", "level": "info", "msg": "request served"})]
FILES = {
    "at once": ({"web.log": lines(0, 90), "db.log": lines(5, 45)}, {"web": 10, "db": 5}),
    "partly at once": ({"web.log": lines(0, 990), "db.log": lines(800, 2790)}, {"web": 100, "db": 200}),
    "one line": ({"web.log": lines(0, 90), "db.log": lines(45, 45)}, {"web": 10, "db": 1}),
    "rotated": (
        {"web.log": lines(100, 190), "web.log.1": lines(0, 90), "db.log": lines(0, 50)},
        {"web": 20, "db": 6},
    ),
    "own service": ({"web.log": OWN + lines(10, 90), "db.log": lines(0, 90)}, {"db": 10, "web": 9, "mail": 1}),
    "in turn": ({"tuesday.log": lines(90, 180), "monday.log": lines(0, 90)}, {"": 20}),
    "a little overlap": ({"a.log": lines(0, 990), "b.log": lines(980, 1970)}, {"": 200}),
    "a stray": ({"a.log": lines(0, 90), "b.log": lines(100, 140) + lines(-9000, -9000) + lines(150, 180)}, {"": 20}),
    "no times": ({"a.log": ["INFO request served"], "b.log": ["INFO request served"]}, {"": 2}),
}


@pytest.mark.parametrize("spare_rows", [10_000, -(10**9)], ids=["one checkpoint", "many"])
@pytest.mark.parametrize("kind", FILES)
def test_only_files_that_cover_the_same_time_are_named(logsim, monkeypatch, kind, spare_rows):
    monkeypatch.setattr("logsim.state.file_state.SPARE_ROWS", spare_rows)
    files, expected = FILES[kind]
    assert [row["services"] for row in logsim("mine", files, "-o", "json")["templates"]] == [expected]
    services = [event["service"] for event in logsim("mine", files, "-o", "events")]
    assert {name: services.count(name) for name in services} == expected


def test_changes_names_the_file_that_went_silent(logsim):
    files = {"web.log": lines(0, 7200, step=2), "db.log": lines(0, 5398, step=2)}
    found = logsim("changes", files, "-o", "json")["changes"]
    assert [(change["change"], change["service"]) for change in found] == [("gone", "db")]


def test_diff_compares_its_files_though_they_cover_the_same_time(logsim):
    assert logsim("diff", {"stable.log": lines(0, 900), "canary.log": lines(0, 900)}, "-o", "json")["changes"] == []


def test_diff_keeps_the_counts_of_templates_that_its_second_file_has_evicted(logsim, tmp_path):
    (config := tmp_path / "logsim.yaml").write_text("mining: {capacity: 2}")
    later = ["INFO belt started", "INFO oven is hot now", "INFO a tray went to the rack"]
    files = {"old.log": ["INFO cache warmed"], "new.log": [line for line in later for _ in range(20)]}
    found = logsim("diff", files, "-o", "json", "--config", config)["changes"]
    assert [(c["template"], c["before"]) for c in found if c["change"] == "gone"] == [("cache warmed", 1)]
