"""One statement gives one template, however its lines vary. The lines are made up and model-labelled."""

import random

import pytest

from logsim import Miner, MiningSettings
from logsim.mining.miner import MessageMiner
from tests.support.templates import NAMES, each, interleaved, made_up_word, sentences, templates_of

KEYS = "oven tray rack shift batch dough yeast flour salt crust".split()


def pairs(draw, keys, form="{}={}", separator=" "):
    return separator.join(form.format(key, draw.randrange(999)) for key in keys)


def some_keys(draw):
    return [key for key in KEYS if draw.random() < 0.7]


@pytest.mark.parametrize(
    ("text", "values", "template"),
    [
        ("[find][Find the mill][millName: @]", ["north", "south"], "[find][Find the mill][millName: <*>]"),
        ("loaded the mills, names: [@]", ["north, south", "east"], "loaded the mills, names: [<*>]"),
        ('"Tray moved" tray="@" n=4', ["shop/rye", "lab/error-pages"], '"Tray moved" tray="<*>" n=<NUM>'),
        ("Mixer fault: stopped run 4 (@).", NAMES, "Mixer fault: stopped run <NUM> (<*>)."),
        ("sync failed: @ is locked by another client", NAMES, "sync failed: <*> is locked by another client"),
        ("cannot load @: no table for @ here", NAMES[:2], "cannot load <*>: no table for <*> here"),
        ("dropping @", ["Bin(n=1)", "Bin(n=2),Bin(n=3)", "Bin(n=4), Bin(n=5), Bin(n=6)"], "dropping Bin(<DATA>)"),
        ("got @", ['{"a":[1,2', '{"a":[1]}'], "got <DATA>"),
        ("got [Bin(n=1, @", ["m=2)] from the mill", "m=[Tag(x=", "m="], "got [Bin(<DATA>)] from the mill"),
        ("got @ in 4ms", ['{"a":"bb...(truncated)', '{"a":"b"}'], "got <DATA> in <TIME>"),
        ("loads @", ["{4=north}", "{17=south, 9=east}"], "loads <DATA>"),
        ("{@}", ['"192.0.2.1":4', '"192.0.2.7":1,"192.0.2.9":2'], "<IP>=<DATA>"),
        ("{@}", ['"shelf_1":4', '"shelf_7":1,"shelf_22":2'], "shelf_<NUM>=<DATA>"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_one_statement_is_one_template(text, values, template, order):
    assert templates_of(each(text, values[::order])) == [template]


def test_a_payload_that_was_cut_does_not_join_a_failure():
    assert len(templates_of(['sending {"a":1} failed', 'sending {"a":'])) == 2


def test_a_structured_loggers_messages_stay_apart_although_their_pairs_are_alike():
    titles = ["Adding tray", "Updating tray", "Rack swept", "Lights dimmed"]
    lines = [f'"{title}" logger="bakery" tray="shop/{name}"' for name in NAMES for title in titles]
    assert templates_of(lines) == sorted(f'"{title}" logger="bakery" tray="<*>"' for title in titles)


@pytest.mark.parametrize(("form", "separator"), [("{}={}", " "), ("{}={}", ", "), ("{}: {}", ", "), ('{}="{}"', " ")])
@pytest.mark.parametrize("choose", [lambda draw: draw.sample(KEYS, 10), some_keys])
def test_pairs_in_any_order_or_with_optional_members_are_one_template(form, separator, choose):
    draw = random.Random(1)
    lines = [f"INFO bake over {pairs(draw, choose(draw), form, separator)}" for _ in range(30)]
    assert templates_of(lines) == ["bake over <PAIRS>"]


def test_pairs_fold_although_a_name_stands_before_them():
    draw = random.Random(7)
    lines = [f"INFO bake by {made_up_word(draw)} over {pairs(draw, draw.sample(KEYS, 10))}" for _ in range(30)]
    assert templates_of(lines) == ["bake by <*> over <PAIRS>"]


def test_folded_pairs_keep_their_outcome_and_kind():
    draw, extras = random.Random(2), ["", "status=failed", "status=ok", 'err="tray jammed"', "action=swap", "x=timeout"]
    lines = [
        "INFO bake over "
        + " ".join(draw.sample([*pairs(draw, KEYS).split(), *filter(None, [extra])], 10 + bool(extra)))
        for extra in extras * 4
    ]
    assert templates_of(lines) == sorted(f"bake over <PAIRS>{extra and f' {extra} <PAIRS>'}" for extra in extras)


def test_two_sets_of_keys_may_be_two_statements():
    assert len(templates_of(["INFO door refused tty=4 uid=0", "INFO door refused tty=4 uid=0 rack=7"])) == 2


def test_json_with_optional_keys_is_one_template_apart_from_other_records():
    draw = random.Random(3)
    lines = ["{" + pairs(draw, some_keys(draw), '"{}":{}', ",") + "}" for _ in range(60)]
    found = templates_of([*lines, '{"oven":1,"queue":2,"depth":3}'])
    assert len(found) == 2
    assert found[0].startswith("<PAIRS> of batch crust")


def test_json_keyed_by_words_is_capped():
    draw = random.Random(4)
    assert len(templates_of(f'{{"{made_up_word(draw, 4)}":1}}' for _ in range(200))) == 51


def test_sql_groups_by_verb_and_table():
    draw = random.Random(5)
    forms = ["SELECT {} FROM trays WHERE {} = 4", "SELECT {} FROM racks ORDER BY {}", "UPDATE trays SET {} = 1, {} = ?"]
    lines = [f'ran "{form.format(*draw.sample([*KEYS, "error"], 2))}" in 4ms' for form in forms * 20]
    assert templates_of(lines) == [
        'ran "SELECT <DATA> FROM racks <DATA>" in <TIME>',
        'ran "SELECT <DATA> FROM trays <DATA>" in <TIME>',
        'ran "UPDATE trays <DATA>" in <TIME>',
    ]


def test_a_statement_too_long_to_hold_keeps_its_table():
    columns = ", ".join(made_up_word(random.Random(n)) for n in range(300))
    assert templates_of([f"select {columns} from trays where n=4"]) == ["select <DATA> from trays <DATA>"]


def test_a_failure_after_a_statement_stays():
    lines = each("ran UPDATE trays SET @ = 1", KEYS) + each("ran UPDATE trays SET @ = 1 failed: deadlock", KEYS)
    assert templates_of(lines) == ["ran UPDATE trays <DATA>", "ran UPDATE trays <DATA> failed: deadlock"]


def chinese_sentences(count):
    draw, words = (
        random.Random(6),
        "今天 面包 蛋糕 咖啡 我们 觉得 好吃 周末 朋友 一起 公园 散步 音乐 电影 天气 晚上".split(),
    )
    return ["".join(draw.choices(words, k=draw.randint(4, 15))) for _ in range(count)]


@pytest.mark.parametrize(
    ("lines", "template"),
    [
        (each("passed on to the hall @", sentences(60)), "passed on to the hall <TEXT>"),
        (each("guest 4 wrote in the book: @", sentences(60)), "guest <NUM> wrote in the book: <TEXT>"),
        (
            [f"guest {name} whispered back {text}" for name, text in zip(NAMES * 5, sentences(60), strict=True)],
            "guest <*> whispered back <TEXT>",
        ),
        (each("转发到大厅@", chinese_sentences(60)), "转发到大厅<TEXT>"),
    ],
)
def test_free_text_after_a_steady_beginning_is_one_slot(lines, template):
    miner = Miner()
    assert templates_of(lines, miner) == [template]
    assert lines[0].endswith(miner.match(lines[0]).params[-1])


def test_free_text_does_not_hide_a_failure():
    miner = Miner()
    templates_of(each("passed on to the hall @", sentences(30)), miner)
    match = miner.learn("passed on to the hall but the link was refused twice")
    assert (match.change, match.template) == ("new", "passed on to the hall <TEXT> refused <TEXT>")
    assert miner.learn("passed on to the hall and raised ORA-00060").change == "new"
    assert miner.learn("passed on to the hall I do not know the way").change == "none"


@pytest.mark.parametrize(
    "lines", [each("Unable to @", sentences(60)), interleaved(*[each("the mill says @", sentences(40))] * 2)]
)
def test_many_statements_that_begin_alike_are_no_free_text(lines):
    assert len(templates_of(lines)) == len(set(lines))


def test_chinese_free_text_does_not_hide_a_failure():
    lines = each("转发到大厅@", [*chinese_sentences(40), "时连接超时"])
    assert templates_of(lines) == ["转发到大厅<TEXT>", "转发到大厅<TEXT> 超时 <TEXT>"]


def test_a_key_that_announced_a_persons_text_still_shows_its_sql():
    lines = ["ran search query: rye bread near me", "ran search query: SELECT id FROM trays"]
    assert templates_of(lines) == ["ran search query: <TEXT>", lines[1]]


def requests(service, routes, status=404):
    return [f'{{"service":"{service}","msg":"GET /{route} {status}"}}' for route in routes]


PROBES = sorted({made_up_word(random.Random(seed), 4) for seed in range(230)})


def test_a_scanner_on_one_service_leaves_the_others_their_routes():
    miner = Miner()
    assert "GET <PATH> 404" in templates_of(requests("gate", [*PROBES, "pricing"]), miner)
    assert miner.learn(requests("shop", ["pricing"])[0]).template == "GET /pricing 404"


def test_a_busy_route_displaces_one_that_was_seen_once():
    miner = Miner()
    templates_of(requests("gate", PROBES), miner)
    first = miner.match(requests("gate", PROBES)[0]).template_id
    found = [miner.learn(line).template for line in requests("gate", ["pricing"] * 3)]
    assert found == ["GET <PATH> 404", "GET <PATH> 404", "GET /pricing 404"]
    assert miner.get(first).text == "GET <PATH> 404"
    assert (len(miner.templates), sum(template.hits for template in miner.templates)) == (201, len(PROBES) + 3)


@pytest.mark.parametrize("start", ["bake failed | cause: TrayError:", "bake over | error:"])
def test_causes_past_the_cap_share_a_template_until_one_is_busy(start):
    miner = Miner()
    found = templates_of(each(f"{start} @", ["door ajar", "door ajar", *sentences(300)]), miner)
    assert len(found) == 51
    assert {f"{start} door ajar", f"{start} <CAUSE>"} <= set(found)
    busy = [miner.learn(f"{start} too many trays") for _ in range(3)]
    assert [match.template for match in busy] == [f"{start} <CAUSE>"] * 2 + [f"{start} too many trays"]
    assert busy[0].params == ["too many trays"]
    assert miner.learn("bake failed | cause: FanError: stuck").change == "new"


def test_causes_that_are_about_as_busy_do_not_keep_displacing_each_other():
    miner, causes = Miner(), sentences(300)
    lines = each("bake failed | cause: TrayError: @", random.Random(0).choices(causes, k=12_000))
    changes = [miner.learn(line).change for line in lines]
    assert changes[3000:].count("new") < 50


def test_causes_on_ever_new_routes_are_capped_too():
    causes = [" ".join(text.split()[:5]) for text in sentences(len(PROBES))]
    lines = [f"GET /{route} 500 | cause: TrayError: {cause}" for route, cause in zip(PROBES, causes, strict=True)]
    assert len(templates_of(lines)) == 201


@pytest.mark.parametrize("pair", ["allowed=false", "crashed=true"])
def test_folded_pairs_keep_one_that_the_judge_takes_for_a_failure(pair):
    lines = ["bake over rack=1 fan=2", "bake over fan=2 rack=1", f"bake over fan=2 {pair} rack=1"]
    assert [pair in text for text in templates_of(lines)].count(True) == 1


def test_one_services_flood_evicts_only_its_own_templates():
    miner, quiet = Miner(MiningSettings(capacity=30)), sentences(10, seed=1)
    templates_of(each('{"service":"mill","msg":"@"}', quiet), miner)
    templates_of(each('{"service":"gate","msg":"@"}', [text for text in sentences(200) for _ in range(3)]), miner)
    assert all(miner.match(text) for text in quiet)


def test_a_new_line_is_aligned_with_a_bounded_number_of_templates(monkeypatch):
    from logsim.mining import widening

    miner, aligned = MessageMiner(MiningSettings()), []
    for number in range(1000):
        miner.adopt(
            f"the long nightly export of the ledger failed: {made_up_word(random.Random(number), 5)}Error", 0, 0
        )
    differences = widening.differences
    monkeypatch.setattr(widening, "differences", lambda *shapes: aligned.append(1) or differences(*shapes))
    miner.learn_message("the long nightly export of the ledger failed: KeyError", 0)
    assert 100 < len(aligned) <= 200


def test_a_failing_phrase_in_free_text_stays():
    lines = each("relayed to the room @", [*sentences(60), "the upload timed out", "the till is down again"])
    assert templates_of(lines) == [
        f"relayed to the room <TEXT>{end}" for end in ("", " is down <TEXT>", " timed out <TEXT>")
    ]


def test_made_up_names_of_failures_in_free_text_are_capped():
    named = [f"{text} {text.split()[0].title()}Error again" for text in sentences(300, seed=1)]
    templates = templates_of(each("relayed to the room @", [*sentences(60), *named]))
    assert len(templates) == 32
    assert "relayed to the room <TEXT> error <TEXT>" in templates
