"""`show --values` and examples for a range, from the sample of real states."""

import json

import click
import pytest
from flask import Flask

from logsim import MiningSettings
from logsim.cli.values import value_lines
from logsim.config.load import load_config
from logsim.kernel.mining import template_id
from logsim.query.deployment import Replicas
from logsim.query.examples import sources_of
from logsim.query.peers import Peers
from logsim.query.ranges import Range
from logsim.query.reader import ViewReader
from logsim.query.responses import CountedValue, View
from logsim.state.database import writing
from logsim.state.source import HOUR
from logsim.web.http import serving
from logsim.web.page import add_page
from logsim.web.settings import HttpSettings
from tests.support.state import opened, state_in

NOW = 1_800_000_030
BAKED = "baked in <TIME>"


def values_in(folder, text, settings=None, **view):
    with opened(folder, NOW) as reader:
        reader = reader(**view)
        return reader.values(reader.resolve(template_id(text))[0], load_config(None, settings or {}, environ={}).mining)


@pytest.fixture
def values_of(tmp_path):
    def count(text, lines, view=None, **settings):
        with state_in(tmp_path, **settings) as state:
            state.count(lines, NOW)
        return values_in(tmp_path, text, settings, **(view or {}))

    return count


def test_show_prints_quantiles_and_the_commonest_values(values_of):
    regions = ["east"] * 202 + ["west"] * 152 + [f"edge-{n}" for n in range(46)]
    lines = [json.dumps({"msg": f"served {n % 2 + 1} items in {n} ms", "region": r}) for n, r in enumerate(regions, 1)]
    printed = " ".join(click.unstyle(" ".join(value_lines(values_of("served <NUM> items in <TIME>", lines)))).split())
    assert "400 distinct min 1 ms p50 200 ms p90 360 ms p99 396 ms max 400 ms" in printed
    assert "region 2 distinct 200 50% east 150 38% west 50 12% (some other value)" in printed


@pytest.mark.parametrize(
    ("slot", "texts", "unit", "least", "median", "most"),
    [
        ("<TIME>", ["250 ms", "1m3s", "3秒"], "seconds", 0.25, 3, 63),
        ("<SIZE>", ["1 KiB", "7 bytes", "2MB"], "bytes", 7, 1024, 2e6),
        ("<NUM>", ["-1.1", "9", "10", "10"], "number", -1.1, 9, 10),
    ],
)
def test_amounts_have_quantiles_in_one_unit(values_of, slot, texts, unit, least, median, most):
    (found,) = values_of(f"got {slot} in all", [f"got {text} in all" for text in texts]).slots
    assert (found.unit, *map(found.quantiles.get, ("min", "p50", "max"))) == (unit, least, median, most)


def test_only_the_commonest_are_listed(values_of):
    (found,) = values_of("got <NUM> in all", [f"got {n} in all" for n in [*range(50), 7, 7, 30]]).slots
    assert (found.distinct, len(found.values), found.values[:2]) == (
        50,
        10,
        [CountedValue("7", 3), CountedValue("30", 2)],
    )


def test_what_the_sample_does_not_keep_is_not_shown(values_of):
    lines = [f"sent to amy@example.com from 10.0.0.{n} with password=hunter2222" for n in range(20)]
    found = values_of("sent to <EMAIL> from <IP> with password=<SECRET>", lines)
    assert [(slot.distinct, slot.values, slot.others) for slot in found.slots] == [(0, [], 0), (0, [], 20), (0, [], 0)]
    assert "20  100%  (some other value)" in "\n".join(value_lines(found))


def test_a_pins_patterns_share_a_named_slot(values_of):
    pins = {"bakes": {"match": ["tray <NUM> took <TIME:took>", "after <TIME:took> oven <NUM> was done"]}}
    found = values_of("tray <NUM> took <TIME>", ["tray 7 took 1s", "after 3s oven 2 was done"], mining__pinned=pins)
    assert [(slot.slot, slot.name, [each.value for each in slot.values]) for slot in found.slots] == [
        ("<NUM>", None, ["7"]),
        ("<TIME>", "took", ["1 s", "3 s"]),
        ("<NUM>", None, ["2"]),
    ]
    assert "1 distinct, in after <TIME> oven <NUM> was done" in "\n".join(value_lines(found))


@pytest.mark.parametrize(
    ("view", "trays"),
    [({"services": ("a",)}, "12"), ({"levels": ("warn",)}, "23"), ({"labels": (("version", "v3"),)}, "3")],
)
def test_values_follow_the_filter(values_of, view, trays):
    events = [
        json.dumps({"service": service, "level": level, "version": f"v{n}", "msg": f"tray {n} baked"})
        for n, (service, level) in enumerate([("a", "info"), ("a", "warn"), ("b", "warn")], 1)
    ]
    found = values_of("tray <NUM> baked", events, view, input__labels="version")
    assert [each.value for each in found.slots[0].values] == list(trays)


@pytest.fixture
def past(tmp_path):
    with state_in(tmp_path) as state:
        for hours, took in ((9, 20), (5, 900), (3, 50)):
            state.count([f"baked in {took} ms"] * 4, NOW - hours * HOUR)
    return tmp_path


@pytest.mark.parametrize(
    ("asked", "listed", "offsets"),
    [
        (Range(), ["50 ms"], {11, 10, 9}),
        (Range(since=NOW - 6 * HOUR, until=NOW - 4 * HOUR), ["900 ms"], {7, 6, 5}),
        (Range(last=4 * HOUR), ["50 ms"], {11, 10, 9}),
        (Range(is_whole=True), ["20 ms", "50 ms", "900 ms"], {11, 10, 9}),
        (Range(until=NOW - 8.5 * HOUR), ["20 ms"], {3, 2, 1}),
        (Range(last=HOUR), [], set()),
    ],
)
def test_values_and_examples_follow_the_range(past, asked, listed, offsets):
    assert [each.value for slot in values_in(past, BAKED, range=asked).slots for each in slot.values] == listed
    with opened(past, NOW) as reader:
        found = {pointer.offset for pointer in sources_of(reader(range=asked), template_id(BAKED)).pointers}
    assert [offset // 4 for offset in sorted(found)] == [offset // 4 for offset in sorted(offsets)]


def test_a_state_from_before_the_sample_says_so(past):
    with writing(past) as connection, connection:
        connection.execute("DELETE FROM sample")
    assert "none of its 4 events" in values_in(past, BAKED).problem


def test_a_thinly_sampled_minute_weighs_as_much_as_its_events(tmp_path):
    with state_in(tmp_path) as state:
        state.count(["baked in 5 ms"] * 3000, NOW - 300)
        state.count(["baked in 80 ms"] * 57_000, NOW)
    found = values_in(tmp_path, BAKED)
    assert found.records < 30_000
    assert (found.events, found.slots[0].values) == (
        60_000,
        [CountedValue("80 ms", 57_000), CountedValue("5 ms", 3000)],
    )


def test_replicas_add_up(tmp_path):
    for took in (10, 30):
        with state_in(tmp_path / str(took)) as state:
            state.count([f"baked in {took} ms"] * took, NOW)

    def ask(group):
        reader = ViewReader(group, View(), NOW)
        return reader.values(reader.resolve(template_id(BAKED))[0], MiningSettings())

    app, settings = Flask("peer", static_folder=None), HttpSettings(listen="127.0.0.1:0")
    add_page(app, settings, Replicas(tmp_path / "30"), None)
    with serving(app, settings) as url:
        found = Replicas(tmp_path / "10", peers=Peers([url.removeprefix("http://")], None)).ask(ask)
    assert found.slots[0].values == [CountedValue("30 ms", 30), CountedValue("10 ms", 10)]
