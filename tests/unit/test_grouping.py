"""Logs in, templates out. The lines are made up and model-labelled."""

import itertools
import random

import pytest

from logsim import InputSettings, Miner, MiningSettings
from tests.support.templates import NAMES, each, interleaved, made_up_word, templates_of

CHINESE_NAMES = "孙悦 林峰 何丽 郭涛 马超 罗娟 高翔 梁雪 谢军 诸葛亮 韩梅 唐磊".split()
NUMBERS = [3, 48, 512, 7001]


@pytest.mark.parametrize(
    ("text", "values", "template"),
    [
        ("mailed the invoice to @ today", NAMES, "mailed the invoice to <*> today"),
        ("@ joined the call", NAMES, "<*> joined the call"),
        ("welcome @", NAMES, "welcome <*>"),
        ("locked out @ at the desk", [*NAMES, "ana maria", "jan van dijk"], "locked out <*> at the desk"),
        ("locked out @ at the desk", ["ana maria", *NAMES], "locked out <*> at the desk"),
        ("@ signed in", [f"{a.title()} {b.title()}" for a, b in itertools.pairwise(NAMES)], "<*> signed in"),
        ("paged these people: @", [*NAMES, "asha, bruno", "chen, dara, emil, fiona, goran"], "paged these people: <*>"),
        ("tags are [@]", ["red", "red, green", "blue, green, grey", "teal", ""], "tags are [<*>]"),
        ("freed @ from the pool", ["seg_1", "seg_2 seg_3", "seg_4, seg_5, seg_6"], "freed <ID> from the pool"),
        ("peers are @", ["192.0.2.1:80", "192.0.2.2:80,192.0.2.3:80"], "peers are <IP>:<NUM>"),
        ("cart,add,@,web", NAMES, "cart,add,<*>,web"),
        ("opened by @ again", ["192.0.2.8", "0a1b2c3d-1111-4222-8333-444455556666"], "opened by <*> again"),
        ("connected to @", ["db.example.org", "192.0.2.8"], "connected to <HOST>"),
        ("sync done tenant=@ rows=4", ["acme", "globex", ""], "sync done tenant=<*> rows=<NUM>"),
        ("renamed the list to '@'", ["gifts", "things to read later"], "renamed the list to '<*>'"),
        ("session closed for user @", NAMES[:2], "session closed for user <*>"),
        ("the panel is shown: @", ["true", "false"], "the panel is shown: <*>"),
        ("raised Pane{@}", ["4f u0 mail/.Inbox", "e1 u0 maps"], "raised Pane{<DATA>}"),
        ('sync err="failed to start \\"@\\" at once"', NAMES[:2], 'sync err="failed to start \\"<*>\\" at once"'),
        ("task raised an error: KeyError('@')", NAMES[:2], "task raised an error: KeyError('<*>')"),
        ("商品【@】库存即将售罄，剩余3", ["台灯", "不锈钢保温杯"], "商品【<*>】库存即将售罄，剩余<NUM>"),
        ('timed out on "GET @ HTTP/1.1" again', ["/", "/cart"], 'timed out on "GET <PATH> HTTP/<NUM>" again'),
        ("loading plugin @", ["audit_log", "rate_limit", "geo_block", "cors"], "loading plugin <*>"),
        ("会员@下单成功，用时8ms", CHINESE_NAMES, "会员<*>下单成功，用时<TIME>"),
        ("运单@已签收", ["SF1001", "20270104", "９８７"], "运单<*>已签收"),
        ('"GET /users/@/feed HTTP/1.1" 200 4', NAMES, '"GET /users/<*>/feed HTTP/<NUM>" <NUM> <DATA>'),
        ("Jan  4 08:15:02 @ ntpd[4]: clock stepped", NAMES[:2], "clock stepped"),
    ],
)
def test_a_variable_becomes_one_slot(text, values, template):
    assert templates_of(each(text, values)) == [template]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("pump 4 @", ["started", "paused", "resumed", "stopped", "drained", "primed", "flushed", "sealed"]),
        ("job 4 moved to @ by the planner", ["QUEUED", "RUNNING", "WAITING", "PARKED", "STAGING", "CLEANUP"]),
        ("oven 4 moved to @ by the planner", ["ACTIVE", "STANDBY", "IDLE", "MANUAL", "DRAIN"]),
        ("@ called with 4 trays in the rack", ["loadTray", "saveTray", "turnRack", "openDoor", "packBox"]),
        ("[bake][@][the tray of the day: 4]", ["Load Tray", "Turn Tray", "Cool Tray", "Pack Order", "Open Door"]),
        ("订单4已@", ["发货", "支付", "退款", "签收", "创建", "出库", "揽收", "评价"]),
        ("copy 4 ended status=@", ["ok", "partial", "stale", "warm", "cold", "torn", "idle", "void"]),
        ("copy 4 ended success=@", ["true", "false"]),
        ("shard 4 is @ ready", ["", "not"]),
        ("upload 4 failed: @", [*NAMES, "ENOSPC", "disk quota"]),
        ("上传失败：@", ["磁盘已满", "权限受限", "网络抖动", "文件过大", "格式有误", "配额用尽", "签名冲突"]),
        ("billing answered HTTP @", [200, 502, 503]),
        ('connect failed to server: "@"', ["quota reached", "handshake torn", "peer went away"]),
        ("job over, @ failed", [0, 17]),
        ("<-- @ https://example.org/a (5ms)", [200, 503]),
        ('{"msg": "call over", "grpc.code": "@"}', ["OK", "Unavailable", "Internal"]),
        ('{"msg": "request over", "res": {"statusCode": @}}', [200, 500]),
        ("helper ended by signal @", [9, 15]),
        ("write gave errno=@", [0, 28]),
        ('{"msg": "job over", @}', ['"success": true', '"success": false', '"exit_code": 137', '"status": "failed"']),
        ('{"job": "backup", "result": "@"}', ["ok", "failure"]),
        ("helper ended with exit code @", [0, 1, 137]),
        ("heap @: 512", ["used", "free", "peak", "limit", "young", "old", "meta"]),
        ("@Cache 12", ["load", "save", "trim", "warm", "scan", "sync", "swap", "dump", "sort", "pack", "fill"]),
        ("slow: SELECT id FROM @ WHERE a = 'b'", NAMES),
        ('"GET /@ HTTP/1.1" 200 4', ["", "4410", "app.js", "api/cart", "api/4", *NAMES]),
        ('"@ /cart HTTP/1.1" 200 4', ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]),
        ("@", [*NAMES, "4"]),
    ],
)
def test_different_messages_stay_apart(text, values):
    assert len(templates_of(each(text, values))) == len(values)


@pytest.mark.parametrize("outcome", ["failed", "not", "TimeoutError", "ECONNRESET", "auth_denied", "never ready"])
def test_an_outcome_shows_as_new_after_the_slot_has_widened(outcome):
    miner = Miner()
    templates_of(each("the restore was tagged @ by the robot", NAMES), miner)
    match = miner.learn(f"the restore was tagged {outcome} by the robot")
    assert (match.change, match.template) == ("new", f"the restore was tagged {outcome} by the robot")


@pytest.mark.parametrize(
    "line",
    [
        '[web] 2027/01/04 - 08:15:02 | @ | 1.2ms | 192.0.2.8 | GET     "/cart"',
        "2027-01-04 08:15:02 INFO [@] GET /cart",
        'front back/web1 0/0/1/2/3 @ 512 - - ---- 0/0 "GET /cart HTTP/1.1"',
        "2027-01-04 08:15:02 192.0.2.8 GET /cart - 443 - 192.0.2.9 - @ 0 0 15",
        "HTTP GET /cart responded @ in 500 ms",
    ],
)
def test_a_server_error_shows_in_whichever_column_it_stands(line):
    miner = Miner()
    good, bad = (miner.learn(text) for text in each(line, [200, 503]))
    assert (good.level, bad.level, bad.change) == ("info", "error", "new")
    assert "503" in bad.template


@pytest.mark.parametrize(
    ("text", "names", "qualified"),
    [("the backup of @ finished", NAMES, "asha partially"), ("用户@登录", CHINESE_NAMES, "孙悦退出")],
)
def test_a_slot_does_not_take_a_word_that_qualifies_the_verb(text, names, qualified):
    assert len(templates_of(each(text, [*names, qualified]))) == 2


def test_a_new_failure_takes_the_slot_that_its_success_has_earned():
    lines = [*each("会员@下单成功，用时8ms", CHINESE_NAMES), *each("会员@下单失败，用时9ms", CHINESE_NAMES[:2])]
    assert templates_of(lines) == ["会员<*>下单失败，用时<TIME>", "会员<*>下单成功，用时<TIME>"]


@pytest.mark.parametrize(
    "order", [interleaved, lambda first, second: first + second, lambda first, second: second + first]
)
def test_a_slot_does_not_swallow_another_messages_words(order):
    lines = order(
        each("took the badge of @ at the gate", NAMES), each("took the badge of night porter @ at the gate", NAMES)
    )
    assert templates_of(lines) == [
        "took the badge of <*> at the gate",
        "took the badge of night porter <*> at the gate",
    ]


def test_two_variables_widen_without_every_pair_being_seen():
    cities = "oslo lima pune kyiv cork nice bern riga graz faro baku doha".split()
    lines = [f"parcel for {name} has left the depot in {city}" for name, city in zip(NAMES, cities, strict=True)]
    assert templates_of(lines) == ["parcel for <*> has left the depot in <*>"]


def test_widening_does_not_snowball():
    groups = [each(f"{verb} the {thing} of @ today", NAMES) for verb in ("paint", "sell") for thing in ("boat", "shed")]
    assert len(templates_of(interleaved(*groups))) == 4


def test_causes_become_a_slot_past_a_generous_cap():
    causes = ["".join(letters) for letters in itertools.product("bdkmp", "aeiou", "lnrt")]
    assert templates_of(each("the nightly export failed: @", causes)) == ["the nightly export failed: <*>"]


def test_routes_past_the_cap_share_a_template_and_known_ones_keep_theirs():
    probes = ["".join(letters) for letters in itertools.product("bdkmp", "aeiou", "lnrt", "aeiou")]
    found = templates_of(each('"GET /@ HTTP/1.1" 404 9', ["pricing", *probes]))
    assert len(found) == 201
    assert {'"GET /pricing HTTP/<NUM>" 404 <DATA>', '"GET <PATH> HTTP/<NUM>" 404 <DATA>'} <= set(found)


@pytest.mark.parametrize(
    ("line", "params"),
    [
        ("2027-01-04 08:15:02 INFO sent  1.5 KB to 192.0.2.8:80 in 2m3s", ["1.5 KB", "192.0.2.8", "80", "2m3s"]),
        ("包裹SF1001已于2027年1月4日到达，重2.5公斤", ["SF1001", "2027年1月4日", "2.5"]),
        ('kept [1, 2, 3] and {"a": "é"}', ["1, 2, 3", '{"a": "é"}']),
        ("DELETE FROM a WHERE b IN ('x', 'y') AND c = 4", ["'x', 'y'", "4"]),
    ],
)
def test_params_are_the_values_as_written(line, params):
    assert Miner().learn(line).params == params


def test_params_of_a_widened_slot():
    miner = Miner()
    templates_of(each("locked out @ at desk 4", NAMES), miner)
    assert miner.match("locked out ana  maria at desk 12").params == ["ana  maria", "12"]


def test_a_pin_wins_over_outcomes_and_masks():
    pinned = {"any_card": "card <*> was <*:_>", "no_funds": "card <*> was declined with code 51"}
    miner = Miner(MiningSettings(pinned=pinned))
    matches = [
        miner.learn(line) for line in ("card 4 was declined with code 51", "INFO card 4 was declined with code 5")
    ]
    assert [(match.name, match.params) for match in matches] == [
        ("no_funds", ["4"]),
        ("any_card", ["4", "declined with code 5"]),
    ]
    assert miner.learn("no card at all").name is None


def test_log_lines_that_share_a_record_are_events_of_their_own():
    record = "2027-01-04 08:15:02 INFO oven lit\n  by hand\n2027-01-04 08:15:03 ERROR oven went out"
    assert templates_of([record]) == ["oven lit", "oven went out"]


def test_an_indented_sentence_is_no_stack_frame():
    assert templates_of(["\tthe oven went out"]) == ["the oven went out"]


def test_a_dropped_line_is_no_event():
    miner = Miner(input=InputSettings(drop=("healthz",)))
    assert miner.learn("GET /healthz 200") is None
    assert miner.templates == []


def test_the_final_templates_do_not_depend_on_the_order_of_these_lines():
    lines = (
        each("mailed the invoice to @ today", NAMES)
        + each("pump @ started", NUMBERS)
        + each("会员@下单成功", CHINESE_NAMES)
    )
    for seed in range(10):
        random.Random(seed).shuffle(lines)
        assert templates_of(lines) == ["mailed the invoice to <*> today", "pump <NUM> started", "会员<*>下单成功"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_hex_id_that_happens_to_have_no_letter_keeps_its_slot(order):
    miner = Miner()
    for queue_id in ("3AC055F57E", "3120553571")[::order]:
        miner.learn(f"removed mail {queue_id}")
    assert [(template.text, template.hits) for template in miner.templates] == [("removed mail <HEX>", 2)]


def _made_up_names(count):
    draw = random.Random(5)
    return [made_up_word(draw) for _ in range(count)]


def test_the_members_of_a_collection_with_a_singular_name_share_a_route():
    names = _made_up_names(80)
    assert templates_of(each("GET /api/user/@/orders 200", names)) == ["GET /api/user/<*>/orders <NUM>"]
    assert templates_of(each("GET /blog/@ 200", [47, *names])) == ["GET /blog/<*> <NUM>"]


@pytest.mark.parametrize("route", ["/api/@", "/shop/@", "/@", "/user/get@", "/orders/list@"])
def test_many_routes_of_an_api_stay_apart(route):
    names = [name.title() for name in _made_up_names(40)]
    assert len(templates_of(each(f"GET {route} 200", names))) == len(set(names))


def test_a_place_after_the_chinese_word_for_at_is_a_value():
    assert templates_of(each("面包在@出炉上架", "北京 上海 广州 杭州 成都".split())) == ["面包在<*>出炉上架"]
    assert len(templates_of(each("烤箱正在@面包", "预热 清洗 切割 包装 称重".split()))) == 5


def test_two_values_side_by_side_make_few_templates():
    draw, names = random.Random(1), _made_up_names(30)
    lines = [f"now running the command diff --stat {draw.choice(names)} {draw.choice(names)}" for _ in range(600)]
    assert len(templates_of(lines)) <= 2


def _slugs(count, lengths, joint="-"):
    draw = random.Random(2)
    return [joint.join(made_up_word(draw) for _ in range(draw.choice(lengths))) for _ in range(count)]


@pytest.mark.parametrize(
    ("route", "slugs", "widened"),
    [
        ("/journal/@", _slugs(14, [3]), "/journal/<*>"),
        ("/journal/@/comments", _slugs(24, [2, 3, 3, 5]), "/journal/<*>/comments"),
        ("/api/v2/recipe/@.html", _slugs(14, [3], "_"), "/api/v2/recipe/<*>"),
        ("/2027/01/@/", _slugs(14, [3]), "/<ID>/<ID>/<*>/"),
        ("/post/@", ["one-more-long-slug", *(f"how-to-{name}" for name in NAMES)], "/post/<*>"),
        ("/tag/@", _slugs(40, [2]), "/tag/<*>"),
        ("/shop/@", map("-".join, itertools.product(NAMES[:4], ["oak", "tin", "clay"], NAMES[4:7])), "/shop/<*>"),
    ],
)
def test_slugs_share_a_route(route, slugs, widened):
    assert templates_of(each(f"GET {route} 200", slugs)) == [f"GET {widened} <NUM>"]


@pytest.mark.parametrize(
    ("route", "names"),
    [
        *((route, _slugs(40, [2, 3])) for route in ("/api/@", "/v2/@", "/@", "/admin/@")),
        (
            "/store/@",
            list(map("-".join, itertools.product(NAMES[:7], ["items", "notes", "profile", "history", "log"]))),
        ),
        ("/report/@", [f"{name}-{kind}-summary" for name in NAMES for kind in ("sales", "stock")]),
    ],
)
def test_routes_with_names_of_several_words_stay_apart(route, names):
    assert len(templates_of(each(f"GET {route} 200", names))) == len(names)
