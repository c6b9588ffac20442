import json

import pytest

from logsim.cli.values import value_lines
from logsim.config.load import load_config
from logsim.detection.slot_values import SlotCounter, Value, Values
from logsim.state.source import Selection
from tests.support import ROOT

EVERYTHING = Selection()


def values_of(template, lines, wanted=EVERYTHING, **settings) -> Values:
    config = load_config(None, settings, environ={})
    counter = SlotCounter(template, {}, config.input, config.mining, wanted.holds_event)
    for line in lines:
        list(counter.add("logs", line and line.encode()))
    return counter.values()


def test_the_manuals_example():
    names = ["amy"] * 200 + ["bob"] * 150 + ["carla"] * 50
    lines = [f"INFO served user {name} in {n} ms" for n, name in enumerate(names, 1)] + ["cache warmed", None] * 400
    printed = "".join(f"  {line}\n" for line in value_lines(values_of("served user <*> in <TIME>", lines)))
    assert printed.replace("\x1b[36m", "").replace("\x1b[0m", "") in (ROOT / "docs/commands.md").read_text()


@pytest.mark.parametrize(
    ("slot", "texts", "unit", "least", "median", "most"),
    [
        ("<TIME>", ["250 ms", "1m3s", "3秒"], "seconds", 0.25, 3, 63),
        ("<SIZE>", ["1 KiB", "7 bytes", "2MB"], "bytes", 7, 1024, 2e6),
        ("<NUM>", ["-1.5", "9", "10", "10"], "number", -1.5, 9, 10),
    ],
)
def test_amounts_have_quantiles_in_one_unit(slot, texts, unit, least, median, most):
    (found,) = values_of(f"got {slot} in all", [f"got {text} in all" for text in texts]).slots
    assert (found.unit, *map(found.quantiles.get, ("min", "p50", "max"))) == (unit, least, median, most)


@pytest.mark.parametrize(("slot", "text"), [("<TIME>", "08:15:02"), ("<HEX>", "12345678"), ("<NUM>", "4.12.0")])
def test_other_values_have_none(slot, text):
    (found,) = values_of(f"got {slot} in all", [f"got {text} in all"]).slots
    assert (found.values, found.quantiles) == ([Value(text, 1)], None)


def test_only_the_commonest_are_listed():
    (found,) = values_of("from <IP>", [f"from 192.0.2.{n}" for n in [*range(50), 7, 7, 30]]).slots
    assert (found.distinct, len(found.values)) == (50, 10)
    assert found.values[:2] == [Value("192.0.2.7", 3), Value("192.0.2.30", 2)]


@pytest.mark.parametrize(
    ("hosts", "printed"),
    [
        (range(10, 60), ["all distinct, such as:", "192.0.2.10", "192.0.2.11"]),
        (range(3), ["all distinct:", "192.0.2.0", "192.0.2.1", "192.0.2.2"]),
        (
            [7] * 50 + [*range(10, 60)],
            ["50 50% 192.0.2.7", "the rest are all distinct, such as:", "192.0.2.10", "192.0.2.11"],
        ),
        ([7, 7, 7, 8], ["3 75% 192.0.2.7", "1 25% 192.0.2.8"]),
        ([7], ["1 100% 192.0.2.7"]),
    ],
)
def test_values_that_do_not_repeat_get_no_counts(hosts, printed):
    _, _, *lines = value_lines(values_of("from <IP>", [f"from 192.0.2.{n}" for n in hosts]))
    assert [" ".join(line.split()) for line in lines] == printed


def test_a_secret_is_never_a_value_and_text_stays_text():
    pins = {"any": "sent <*:_> to <EMAIL> saying <TEXT>"}
    sent = ["password=hunter2222", "V-77", "a\u202eb", "up and away " * 99]
    lines = [f"sent {text} to amy@example.com saying good morning" for text in sent]
    found = values_of(pins["any"].replace(":_", ""), lines, mining__pinned=pins, mining__secrets=r"V-\d+")
    first, *others = ([each.value for each in slot.values] for slot in found.slots)
    assert (first[:3], len(first[3])) == (["<SECRET>", "a\\u202eb", "password=<SECRET>"], 200)
    assert others == [["<EMAIL>"], ["<TEXT>"]]


def test_a_pins_patterns_share_a_named_slot():
    pins = {"bakes": {"match": ["tray <NUM> took <TIME:took>", "after <TIME:took> oven <*> was done"]}}
    found = values_of("tray <NUM> took <TIME>", ["tray 7 took 1s", "after 3s oven north was done"], mining__pinned=pins)
    assert [(slot.slot, slot.name, [each.value for each in slot.values]) for slot in found.slots] == [
        ("<NUM>", None, ["7"]),
        ("<TIME>", "took", ["1s", "3s"]),
        ("<*>", None, ["north"]),
    ]
    assert [slot.pattern for slot in found.slots] == [None, None, "after <TIME> oven <*> was done"]
    assert "1 distinct, in after <TIME> oven <*> was done" in "\n".join(value_lines(found))


@pytest.mark.parametrize(
    ("wanted", "trays"),
    [
        (Selection(services=("a",)), "12"),
        (Selection(levels=("warn",)), "23"),
        (Selection(labels=(("version", "v3"),)), "3"),
    ],
)
def test_values_follow_the_filter(wanted, trays):
    events = [
        {"service": service, "level": level, "version": f"v{n}", "msg": f"tray {n} baked"}
        for n, (service, level) in enumerate([("a", "info"), ("a", "warn"), ("b", "warn")], 1)
    ]
    found = values_of("tray <NUM> baked", [json.dumps(events)], wanted, input__labels="version")
    assert (found.records, [each.value for each in found.slots[0].values]) == (1, list(trays))
