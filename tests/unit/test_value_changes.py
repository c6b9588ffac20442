"""`slower`, `faster`, `shifted` and `confined`, from files to the commands' output."""

import csv
import json
from datetime import UTC, datetime
from random import Random

import pytest
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.detection import sampled
from logsim.state.sample_rows import sample_of

START = 20_000 * 86400
FAULT = range(42, 46)  # minutes


@pytest.fixture
def log(tmp_path):
    def write(event, minutes=range(60), a_minute=30, name="log"):
        """`event(random, minute)` gives a message, or a record's fields."""
        random, lines = Random(name), []
        for minute in minutes:
            for number in range(a_minute):
                given = event(random, minute)
                time = datetime.fromtimestamp(START + 60 * (minute + number / a_minute), UTC).isoformat()
                record = {"time": time, "level": "info", "service": "oven", "msg": "tray baked"}
                lines.append(
                    json.dumps(record | ({"msg": given} if isinstance(given, str) else given), ensure_ascii=False)
                )
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return str(tmp_path / name)

    return write


def logsim(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def changes(path, *options):
    return json.loads(logsim("changes", path, *options, "-o", "json").stdout)["changes"]


def took(random, factor=1):
    return round(random.lognormvariate(0, 0.3) * 24 * factor, 1)


def slow_in(minutes, factor=8):
    return lambda random, minute: {"took_ms": took(random, factor if minute in minutes else 1)}


def spans(found):
    return sorted(
        (round((each["onset"] - START) / 60), each["end"] and round((each["end"] - START) / 60)) for each in found
    )


@pytest.mark.parametrize(
    ("event", "unit"),
    [
        (lambda ms: f"tray baked in {ms}ms", "seconds"),
        (lambda ms: f"烤好了，耗时{ms}毫秒", "seconds"),
        (lambda ms: {"timing": {"durationMs": ms}}, "seconds"),
        (lambda ms: {"elapsed": f"{ms}ms"}, "seconds"),
        (lambda ms: {"duration_ns": int(ms * 1e6)}, "seconds"),
        (lambda ms: f'"GET /rolls HTTP/1.1" 200 54 "-" "curl/8.5" rt={ms / 1000:.3f} urt={ms / 1001:.3f}', "seconds"),
        (lambda ms: {"latency": ms}, None),
        (lambda ms: {"duration": int(ms * 1e6)}, None),
        (lambda ms: f"烤好了，耗时 {ms}", None),
    ],
)
def test_a_short_slowdown_is_one_change_however_the_duration_is_written(log, event, unit):
    (found,) = changes(log(lambda random, minute: event(took(random, 8 if minute in FAULT else 1))))
    assert (found["change"], found["statistic"], found["unit"], spans([found])) == (
        "slower",
        "median",
        unit,
        [(42, 46)],
    )
    assert found["after_value"] / found["before_value"] == pytest.approx(8, rel=0.15)
    assert (found["before"], found["after"], " ms" in found["what"]) == (900, 900, bool(unit))
    assert not unit or found["before_value"] == pytest.approx(0.024, rel=0.1)


def test_each_episode_is_told_and_the_last_goes_on(log):
    assert spans(changes(log(slow_in({*range(33, 36), *range(41, 44), *range(57, 60)})))) == [
        (33, 36),
        (41, 44),
        (57, None),
    ]


def test_a_spell_has_ended_though_a_longer_one_follows(log):
    assert spans(changes(log(slow_in({*range(40, 43), *range(45, 60)})))) == [(40, 43), (45, None)]


def test_a_few_slow_minutes_are_found_in_a_window_whose_sample_is_thin(log, monkeypatch):
    monkeypatch.setattr(sampled, "PIECE", 600)
    monkeypatch.setattr(sampled, "sample_of", lambda *asked: sample_of(*asked).thinned(6000))
    assert spans(changes(log(slow_in(range(92, 94)), range(120)), "--since", "00:30")) == [(92, 94)]


def test_a_few_very_slow_events_move_the_tail_and_are_placed(log):
    def event(random, minute):
        tenant = random.choice("abcdefgh")
        slow = 20 if tenant == "c" and minute >= 40 else 1
        return {
            "took_ms": took(random, slow),
            "tenant": f"t-{tenant}",
            "plan": f"p-{tenant}",
            "zone": random.choice("xy"),
        }

    (found,) = changes(log(event))
    assert (found["statistic"], [place["value"][2:] for place in found["confined"]]) == ("tail", ["c"])


def test_faster_is_told_but_not_as_a_recovery(log):
    assert [each["change"] for each in changes(log(slow_in(range(40, 60), 0.25)))] == ["faster"]
    assert changes(log(slow_in(range(10, 20)))) == []


@pytest.mark.parametrize(
    "event",
    [
        lambda random, minute: {"took_ms": took(random, 1 + minute / 50)},  # the day's load
        lambda random, minute: {"took_ms": took(random, 0.05 if minute in FAULT else 0.01)},
        lambda random, minute: {"took_ms": took(random, 30 if random.random() < 0.5 else 1)},  # a cache
        lambda random, minute: {
            "timeout_ms": 500,
            "order": minute * 30 + random.randrange(30),
            "generation": minute // 12,
        },
        lambda random, minute: {"day": 17 + (minute >= 45), "index": f"logs-2024.10.0{4 + (minute >= 45)}"},
        lambda random, minute: {"pod": f"oven-{random.randrange(3) + 3 * (minute >= 45)}"},
        lambda random, minute: {"peer": f"10.0.{int(minute >= 45)}.{random.randrange(3)}"},
        lambda random, minute: {"waiting": max(round(random.gauss(3 + minute / 20, 1)), 0)},
        slow_in({minute for minute in range(60) if minute % 10 > 7}),  # a job
    ],
)
def test_what_always_wanders_is_no_news(log, event):
    assert changes(log(event), "--since", "00:35") == []


def test_a_slowdown_at_the_same_time_as_the_day_before_is_excused(log):
    minutes = [*range(60), *range(1440, 1500)]
    for yesterday, expected in ((range(38, 43), []), ((), ["slower"])):
        path = log(slow_in({*yesterday, *range(1482, 1487)}), minutes)
        assert [each["change"] for each in changes(path, "--since", "30m")] == expected


@pytest.mark.parametrize(
    ("usual", "then", "field", "value"),
    [
        (lambda random: f"proofing phase {random.choice([1, 2, 3])}", "proofing phase 7", "phase", "7"),
        (lambda random: {"upstream": random.choice(["east", "west"])}, {"upstream": "spare"}, "upstream", "spare"),
        (lambda random: {"cache": "warm" if random.random() < 0.95 else "cold"}, {"cache": "cold"}, "cache", "cold"),
        (lambda random: f"wrote {random.randrange(900, 5000)} rolls", "wrote 0 rolls", "wrote", "0"),
        (lambda random: "tray routed upstream=east", "tray routed upstream=spare", "upstream", "spare"),
        (lambda random: {"price": "list"}, {"price": None}, "price", "null"),
        (lambda random: {"mode": 1, "oven": "a"}, {"mode": "safe", "oven": "b"}, "mode", "safe"),
    ],
)
def test_a_shift_in_a_third_of_the_events(log, usual, then, field, value):
    (found,) = changes(log(lambda random, minute: then if minute >= 45 and random.random() < 0.3 else usual(random)))
    assert (found["change"], found["field"], found["after_value"], found["end"]) == ("shifted", field, value, None)
    assert found["onset"] == pytest.approx(START + 45 * 60, abs=60)
    assert found["shares"][0]["after"] == pytest.approx(0.3, abs=0.08)


def test_a_new_version_is_one_change(log):
    def event(random, minute):
        return {
            "msg": random.choice(["tray baked", "door opened wide", "fan has stopped"]),
            "version": f"1.{int(minute >= 45)}.0",
        }

    (found,) = changes(log(event))
    assert (found["what"], found["whole_service"]) == ("version 1.0.0 → 1.1.0", True)


def test_an_error_is_confined_by_fields_but_not_by_those_that_tell_its_line(log):
    def event(random, minute):
        fields = {"region": random.choice(["north", "south"]), "shelf": random.randrange(4), "kind": "routine"}
        if minute >= 50 and fields["region"] == "south" and fields["shelf"] == 2:
            return fields | {"msg": "tray dropped", "level": "error", "kind": "mishap"}
        return fields

    (found,) = changes(log(event))
    assert [tuple(place.values()) for place in found["confined"]] == [("region", "south", 1), ("shelf", "2", 1)]


def test_a_service_with_one_pod_at_a_time_has_nothing_confined_to_it(log):
    def event(random, minute):
        return {"pod": f"oven-{int(minute >= 40)}", "took_ms": took(random, 8 if minute >= 50 else 1)}

    assert [(each["change"], each["confined"]) for each in changes(log(event))] == [("slower", [])]


def test_a_muted_pin_reports_nothing(log, tmp_path):
    (config := tmp_path / "logsim.yaml").write_text("mining: {pinned: {baked: {match: tray baked, mute: true}}}")
    assert changes(log(slow_in(FAULT)), "--config", str(config)) == []


def test_diff_words_a_slowdown_and_fails_on_it_only_if_asked(log):
    old, new = log(slow_in(()), range(5), name="old"), log(slow_in(range(5)), range(5), name="new")
    result = logsim("diff", old, new)
    assert (result.exit_code, "8 times slower: took_ms 2" in result.stdout) == (0, True)
    result = logsim("diff", old, new, "--fail-on", "slower", "-o", "csv")
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert (result.exit_code, row["field"], row["fails"]) == (1, "took_ms", "true")


def test_diff_needs_no_times(tmp_path):
    random = Random(1)
    for name, factor in (("old", 1), ("new", 4)):
        (tmp_path / name).write_text("".join(f"INFO baked in {took(random, factor)}ms\n" for _ in range(100)))
    (found,) = json.loads(logsim("diff", str(tmp_path / "old"), str(tmp_path / "new"), "-o", "json").stdout)["changes"]
    assert (found["change"], found["onset"]) == ("slower", None)


def test_a_canary_is_slower_only_if_the_rest_was_not_slow_with_it(log):
    for slow_versions, expected in (("2", ["slower"]), ("12", [])):

        def event(random, minute, slow_versions=slow_versions):
            version = random.choice("12")
            return {
                "version": version,
                "took_ms": took(random, 8 if version in slow_versions and minute in FAULT else 1),
            }

        assert [each["change"] for each in changes(log(event), "--by", "version=2")] == expected


@pytest.mark.parametrize("seed", range(40))
def test_ragged_values_give_sound_answers(log, seed):
    draw = Random(seed)
    pool = [0, 0, 1, 7, -3, 0.004, 250, 1e6, 1e30, "a", "b", "", None, True, "9ms", "0 KB"]
    phases = [
        {key: draw.sample(pool, draw.randint(1, 3)) for key in draw.sample(["took", "rt", "size", "mode", "pod"], 3)}
        for _ in range(3)
    ]
    length = draw.choice([1, 2, 10])

    def event(random, minute):
        return {key: random.choice(values) for key, values in phases[minute // length % 3].items()}

    rate = draw.choice([1, 7, 25])
    path, other = log(event, range(3 * length + 2), rate), log(event, range(length, 2 * length), rate, "other")
    for found in (changes(path), json.loads(logsim("diff", other, path, "-o", "json").stdout)["changes"]):
        for change in (each for each in found if each["field"]):
            assert change["what"] and change["before_value"] != change["after_value"]
            assert change["end"] is None or change["end"] >= change["onset"]
