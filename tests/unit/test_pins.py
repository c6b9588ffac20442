"""What a pin's patterns take, and what becomes of the templates that it covers."""

import random
import re

import pytest
import yaml

from logsim import Miner
from logsim.config.load import load_config
from logsim.kernel.mining import PinMatcher
from logsim.mining.miner import MessageMiner
from logsim.mining.pin_syntax import Pin
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings, PinSettings
from logsim.mining.user_rules import UserRules
from logsim.query.pin_yaml import pin_yaml
from logsim.reading.settings import InputSettings
from tests.support.templates import NAMES, each, sentences


def pinning(*patterns: str) -> MiningSettings:
    return MiningSettings(pinned={"pin": PinSettings(match=patterns)})


@pytest.mark.parametrize(
    ("pattern", "message", "params"),
    [
        ("order <NUM> took <TIME:took>", "order 7  took\t250 ms", ["7", "250 ms"]),
        ("took <TIME> <SIZE>", "took 1 min 3 s 2 KB", ["1 min 3 s", "2 KB"]),
        ("took <TIME:took>", "took forever", ["forever"]),
        ("took <TIME>", "took forever", None),
        ("<*:_><TIME>", "took=250 ms", ["took=", "250 ms"]),
        ("订单<ID>耗时<TIME>", "订单ab7耗时3秒", ["ab7", "3秒"]),
        ("at <TIME> for <TIME>", "at Jan  4 08:15:02 for 3s", ["Jan  4 08:15:02", "3s"]),
        ("shards <NUM> took <TIME:took>", "shards 1, 2, 3 took 250 ms", ["1, 2, 3", "250 ms"]),
        ("commit 0badc0de7 by <*>", "commit 0badc0de7 by amy", ["amy"]),
        ("commit 0badc0de7 by <*>", "commit 0badc0de8 by amy", None),
        ("took <TIME>", "took 3s but failed", None),
        ("耗时<TIME>", "耗时3秒，失败", None),
        ("order <NUM> placed", "order seven placed", None),
        ("<*>NUM<*>", "order 7 placed", None),
    ],
)
def test_what_a_pattern_takes(pattern, message, params):
    match = Miner(pinning(pattern)).learn(message)
    assert (match.params if match.name else None) == params


@pytest.mark.parametrize(
    ("pattern", "taken", "left"),
    [
        (
            '"GET /cart HTTP/<NUM>" <NUM> <DATA>',
            '"GET /cart HTTP/1.1" 200 5 "-" "a"',
            '"GET /cart HTTP/1.1" 500 5 "-" "a"',
        ),
        (
            '"GET /cart HTTP/1.1" <NUM> <DATA>',
            '"GET /cart HTTP/1.1" 200 5 "-" "a"',
            '"GET /cart HTTP/1.1" 404 5 "-" "a"',
        ),
        ("GET /cart <NUM> in <TIME:took>", "GET /cart 200 in 3 ms", "GET /cart 503 in 3 ms"),
        ("GET <PATH> 404", "GET /wp-login 404", "GET /wp-login 500"),
        ("user <*> logged in", "user amy logged in", "user amy not logged in"),
        ("user <*> logged in", "user amy logged in", "user amy was told of it and logged in"),
        ("user <ID> left", "user a7 left", "user timeout left"),
        ("用户<*>登录，耗时<TIME:took>", "用户孙悦登录，耗时3秒", "用户孙悦未登录，耗时3秒"),
        ("job 7 gave <DATA>", 'job 7 gave {"id":4,"n":2}', 'job 7 gave {"id":4,"status":"failed"}'),
        ("job 7 said <TEXT>", "job 7 said that all is well", "job 7 said that all has failed"),
        ("job 7 over <PAIRS>", "job 7 over rack=4 fan=on", "job 7 over rack=4 status=failed"),
        ("job 7 password=<SECRET>", "job 7 password=rye", "job 8 password=rye"),
        ("write gave ret=<NUM>", "write gave ret=1001", "write gave ret=-1001"),
        ("ovens ready <NUM>/<NUM>", "ovens ready 3/3", "ovens ready 2/3"),
        ("ovens ready <SOME>/<NUM>", "ovens ready 2/3", "ovens ready 3/3"),
        ("worker-<*> left in <NUM> ms", "worker-amy left in 20 ms", "worker-failed left in 20 ms"),
    ],
)
def test_an_unnamed_slot_takes_only_what_a_learned_one_would(pattern, taken, left):
    miner = Miner(pinning(pattern))
    assert [miner.learn(line).name for line in (taken, left) * 3] == ["pin", None] * 3
    assert [miner.match(line).name for line in (taken, left)] == ["pin", None]


@pytest.mark.parametrize("pattern", ["GET /cart <NUM:status>", "GET /cart <NUM:_>", "<*:_> /cart <*:_>"])
def test_a_named_slot_takes_failures_too(pattern):
    miner = Miner(pinning(pattern))
    assert [miner.learn(f"GET /cart {status}").name for status in (200, 500)] == ["pin", "pin"]


def test_a_later_pattern_gets_what_an_unnamed_slot_has_left():
    miner = Miner(MiningSettings(pinned={"cart": "GET /cart <NUM>", "rest": "GET <*:_> <NUM:_>"}))
    assert [miner.learn(f"GET /cart {status}").name for status in (200, 500) * 2] == ["cart", "rest"] * 2


def as_regex(constants: list[str], slots: list[str]) -> re.Pattern:
    takes = {"<*>": ".*?", "<ID>": r"\S+?", "<NUM>": r"[-+]?\d(?:[\d.,]*\d)?(?!\d)"}
    groups = [f"({takes[slot]})" for slot in slots] + [""]
    spaced = (r"\s++".join(map(re.escape, constant.split(" "))) for constant in constants)
    return re.compile("".join(constant + group for constant, group in zip(spaced, groups, strict=True)), re.S)


def test_the_matcher_agrees_with_a_regex():
    draw, pieces, matches = random.Random(3), ["x", "a", " ", "  ", "1", "2", "12", ",", "-", "é", "="], 0
    for _ in range(1500):
        pattern = "".join(draw.choices([*pieces, "<*>", "<*>", "<ID>", "<NUM>", "<NUM>"], k=draw.randint(1, 6))).strip()
        if not pattern:
            continue
        (parsed,) = Pin.of("pin", [pattern], (), "", "", False).patterns
        patterns, regex = PinMatcher([("id", parsed)], lambda *_: True), as_regex(parsed.constants, parsed.slots)
        for _ in range(20):
            filled = re.sub(r"<[^>]+>|\d", lambda _: "".join(draw.choices(pieces, k=draw.randrange(3))), pattern)
            message = draw.choice([filled, pattern.replace("<NUM>", "21").replace("<ID>", "x").replace("<*>", "1 a")])
            if not re.search(r"[\da]{8}", message):  # a hex id is one word to logsim
                expected = bool(regex.fullmatch(message.strip()))
                assert (patterns.matching_message(message) == 0) == expected, (pattern, message)
                matches += expected
    assert matches > 5000


def test_lines_that_differ_only_in_digits_get_their_own_pins():
    pinned = {"51": "card <NUM> code 51", "any": "card <NUM> code <NUM>", "hex": "<*> 00ff00ff1 <*>"}
    pipeline, draw = Pipeline(InputSettings(), MiningSettings(pinned=pinned)), random.Random(1)
    lines = [f"INFO card {draw.randrange(10, 99)} code {draw.choice([51, 61, 15])}" for _ in range(200)]
    lines += [f"INFO at {draw.choice(['00ff00ff1', '00ff00ff2', 'f0f0f0f01'])} now" for _ in range(50)]
    batch = pipeline.decoder.decode_records([line.encode() for line in lines])
    expected = [
        "51" if line.endswith(" 51") else "hex" if "00ff1" in line else "any" if "card" in line else None
        for line in lines
    ]
    assert [template.name for template in pipeline.miner.learn(batch, 0)] == expected


@pytest.mark.parametrize("slots", ["<*>", "<ID>", "<NUM>,", "<TIME>", "<*> <ID>", "<*><NUM>"])
def test_a_long_line_that_nearly_matches_is_refused(slots):
    """It would never end if the matcher tried each way to divide the line."""
    assert Miner(pinning(slots * 40 + "!")).learn("1,1 " * 2000 + "1," * 3000).name is None


PASTED = [
    each("sent the weekly mail to @ at 2027-01-04 08:15:02", NAMES),
    each("loaded shards 1, 2, @ in 1.5e3 ms from 192.0.2.7:80", range(3)),
    each('192.0.2.1 - - [04/Jan/2027:08:15:02 +0000] "GET /a/@?q=1 HTTP/1.1" 200 5 "-" "curl"', range(3)),
    ['reply {"a": 1, "b": [2]} came', 'reply {"a": 1, "b": ['],
    ["bake over oven=a rack=b status=failed", "bake over status=failed rack=c oven=d"],
    ['{"oven":1,"rack":2,"tray":3}', '{"oven":1,"rack":2,"door":3}', '{"oven":1,"rack":2,"tray":4,"fan":3}'],
    ["SELECT a, b FROM trays WHERE id = 1", "SELECT c FROM trays"],
    each("passed on to the hall @", sentences(30)),
    each("订单@已创建，耗时3秒", range(3)),
    each("cost ${HOME} of 'it': #@ \"and\" [more]", range(2)),
    ["login with password=rye for amy@example.com"],
    ["word " * 300, "word " * 299 + "end"],
]


@pytest.mark.parametrize("lines", PASTED, ids=lambda lines: ascii(lines[0])[:30])
def test_a_pasted_template_takes_its_events_and_keeps_its_id(lines, tmp_path):
    plain = Miner()
    for line in lines:
        plain.learn(line)
    (template,) = plain.templates
    (tmp_path / "pin.yaml").write_text(pin_yaml(template.text), encoding="utf-8")
    (name,) = yaml.safe_load(pin_yaml(template.text))["mining"]["pinned"]
    pinned = Miner(load_config(tmp_path / "pin.yaml", {}, {}).mining)
    assert {(match.template_id, match.name) for match in map(pinned.learn, lines)} == {(template.id, name)}
    assert {pinned.match(line).name for line in lines} == {name}


def test_several_patterns_make_one_template_with_the_first_ones_id():
    miner = Miner(pinning("order <NUM:n> lost", "订单<NUM:n>丢失于<*>"))
    found = [miner.learn(line) for line in ("订单8丢失于上海", "order 7 lost")]
    assert {(match.template_id, match.template) for match in found} == {
        (Miner().learn("order 7 lost").template_id, "order <NUM> lost")
    }
    assert [match.params for match in found] == [["8", "上海"], ["7"]]


def test_a_pin_supersedes_what_it_covers_and_lets_go_of_it_again():
    miner = MessageMiner(MiningSettings())
    lines = ["order 7 lost", "parcel went missing", "order 7 lost at sea", "oven lit"]
    learned = [miner.learn_message(line, now) for now, line in enumerate(lines, 10)]
    miner.use(UserRules(pinning("order <ID:_> lost", "parcel <*:_>")), 100)
    (pinned,) = miner.pinned.values()
    assert [template.current for template in learned] == [pinned, pinned, *learned[2:]]
    assert (pinned.first_seen, pinned.hits) == (10, 2)
    assert miner.adopt("parcel <NUM> failed", 50, 50).current is pinned

    miner.use(UserRules(pinning("order <ID:_> lost")), 200)
    again = miner.learn_message(lines[1], 300).current
    assert (again.id, again.first_seen, miner.get(learned[0].id).current) == (learned[1].id, 11, pinned)

    miner.use(UserRules(MiningSettings()), 400)
    again = miner.learn_message(lines[0], 500).current
    assert (again.id, again.first_seen, pinned.name, pinned.removed) == (learned[0].id, 10, None, False)


def test_a_pin_that_takes_a_part_of_a_template_is_as_old_as_that():
    miner = MessageMiner(MiningSettings())
    wide = miner.learn_message("oven 4 went out after 20 ms", 10)
    miner.use(UserRules(pinning("<*> 7 went out after <NUM> ms")), 100)
    assert miner.learn_message("oven 4 went out after 30 ms", 150) is wide
    pinned = miner.learn_message("oven 7 went out after 20 ms", 200)
    assert (pinned.name, pinned.first_seen, wide.successor) == ("pin", 10, None)


def test_a_pin_wins_over_the_users_masks():
    miner = Miner(MiningSettings(masks={"SKU": "sku-[a-z]+"}, pinned={"a": "sku-kettle sold", "b": "<SKU> gone"}))
    lines = ["sku-kettle sold", "sku-tray sold", "sku-tray gone"] * 2
    assert [miner.learn(line).name for line in lines] == ["a", None, "b"] * 2
