"""The miner's promises: ids, supersession, the rolling index, and a cache that changes nothing."""

import json
import random
import re
from collections import Counter

import pytest
from xxhash import xxh3_64_hexdigest

from logsim import InputSettings, Miner, MiningSettings
from logsim.display import safe_json
from logsim.kernel.counting import EventLines, Tally
from logsim.mining import learner
from logsim.mining.folding import caps, free_text
from logsim.mining.miner import MessageMiner
from logsim.mining.pipeline import Pipeline
from logsim.mining.secrets import Redactor
from logsim.mining.user_rules import UserRules
from logsim.rules.words import SLOT_PATTERN
from logsim.section import Duration
from tests.support.templates import NAMES, made_up_word, sentences

SHAPES = [
    "mailed the invoice to {name} in {number} ms",
    "mailed the {thing} to {name} in {number} ms",
    "took the badge of {name} {name} at the gate",
    "took the badge of {name} at the gate",
    "took the badge of night porter {name} at the gate",
    "sync of {value} {outcome} tenant={name}",
    "export {number} failed: {thing}",
    '"GET /{thing}/{name} HTTP/1.1" {status} 5',
    "{name} {thing} {value}",
    "会员{number}下单{outcome}",
    "job {number} gave {payload} at last",
    "job {number} gave {payload}",
    "peers are {list}",
]
FOLDING_SHAPES = [
    "bake by {name} over {thing}={number} {thing}={name} {thing}={outcome}",
    "{thing}={number} {thing}={number} {thing}={number}",
    "ran SELECT {thing}, {thing} FROM {table} WHERE {thing} = {number}",
    "passed on to the hall {sentence} {outcome}",
    "guest {name} wrote {sentence}",
    "job {name} exited with code {code}",
    "GET /{thing}/{thing}/{thing} 404",
]


def random_messages(seed, count=1500, shapes=SHAPES):
    draw = random.Random(seed)
    values = {
        "name": NAMES,
        "number": ["4", "512", "0x1f"],
        "thing": "boat shed lamp rope tent kite drum vase".split(),
        "value": ["192.0.2.8", "db.example.org", "w1", "/a/b", "local"],
        "outcome": ["done", "failed", "ran"],
        "status": ["200", "503"],
        "payload": ["Run(n=1)", "Run(n=1, status=failed)", "Run(n=[1, "],
        "list": ["192.0.2.1:80", "192.0.2.1:80, 192.0.2.2:80"],
        "table": ["trays", "racks"],
        "sentence": sentences(400),
        "code": [str(code) for code in range(70)],
    }
    for _ in range(count):
        text = draw.choice(shapes)
        while "{" in text:
            key = text[text.index("{") + 1 : text.index("}")]
            text = text.replace(f"{{{key}}}", draw.choice(values[key]), 1)
        yield text


def learn(miner, message, now=0):
    return miner.learn_message(message, now).current


def junk(number):
    draw = random.Random(number)
    return " ".join(made_up_word(draw, 4) for _ in range(5))


def test_an_id_is_the_hash_of_the_text_with_single_spaces():
    match = Miner().learn("pump   4\tstarted")
    assert (match.template, match.template_id) == ("pump <NUM> started", xxh3_64_hexdigest(b"pump <NUM> started"))


def test_a_wider_template_inherits_first_seen_and_old_ids_resolve_to_it():
    miner = Miner()
    matches = [miner.learn(f"mailed the invoice to {name}", now=100 + second) for second, name in enumerate(NAMES)]
    assert [match.change for match in matches] == ["new"] * 3 + ["widened"] + ["none"] * 8
    [wide] = miner.templates
    assert (wide.first_seen, wide.last_seen, wide.hits) == (100, 111, 12)
    assert {miner.get(match.template_id) for match in matches} == {wide}


def test_match_learns_nothing():
    miner = Miner()
    miner.learn("pump 4 started")
    assert miner.match("pump 5 stopped") is None
    assert miner.match("WARN pump 6 started").params == ["6"]
    assert [template.hits for template in miner.templates] == [1]


def test_the_match_with_most_constants_wins_and_then_the_lowest_id():
    miner = MessageMiner(MiningSettings())
    tied = [miner.adopt(text, 0, 0) for text in ("<*> sold the <*> today", "amy sold the <*> <*>")]
    assert miner.match("amy sold the boat today") is min(tied, key=lambda template: template.id)
    narrower = miner.adopt("<*> sold <*> boat today", 0, 0), miner.adopt("amy <*> the boat today", 0, 0)
    assert miner.match("amy sold the boat today") is narrower[1]


@pytest.mark.parametrize(("hits", "junk_hits"), [(2, 1), (50, 2)])
def test_junk_does_not_push_out_established_templates(hits, junk_hits):
    miner = Miner(MiningSettings(capacity=20))
    for line in ["pump 1 started"] * hits + [junk(number) for number in range(500) for _ in range(junk_hits)]:
        miner.learn(line)
    assert len(miner.templates) == 20
    assert miner.match("pump 3 started")


def test_of_established_templates_the_one_not_seen_lately_leaves():
    miner = Miner(MiningSettings(capacity=3))
    for number in range(20):
        for line in (junk(number), junk(number), "pump 1 started"):
            miner.learn(line)
    assert max(template.hits for template in miner.templates) == 20


def test_idle_templates_leave_with_those_that_they_superseded():
    miner = Miner(MiningSettings(idle_time=Duration(60)))
    old = [miner.learn(f"mailed the invoice to {name}", now=0).template_id for name in NAMES]
    miner.learn("pump 1 started", now=30)
    miner.expire(now=61)
    assert [template.text for template in miner.templates] == ["pump <NUM> started"]
    assert not any(map(miner.get, old))
    assert miner.learn("mailed the invoice to lucia", now=62).change == "new"


@pytest.mark.parametrize("capacity", [8, 60, 50_000])
@pytest.mark.parametrize("seed", range(4))
def test_the_cache_changes_no_result(seed, capacity):
    settings = MiningSettings(capacity=capacity)
    cached, uncached = MessageMiner(settings), MessageMiner(settings, cached=False)
    for message in random_messages(seed, shapes=FOLDING_SHAPES if seed % 2 else SHAPES):
        assert learn(cached, message).id == learn(uncached, message).id, message
    assert len(cached.index.live) <= capacity
    assert len(cached.index.by_id) <= 2 * capacity


CHINESE_PIECES = "登录 支付 用户 张三 李四 3 192.0.2.1 ， a7 在".split()
ENGLISH_PIECES = "amy bob Cleo Dev night porter the 4 192.0.2.1 db.example.org , oven=a rack=b /x TrayError".split()


@pytest.mark.parametrize(
    "frame",
    [
        "@失败，耗时3秒，密码：abc123",
        "收到@，处理@完成",
        "转发到大厅@",
        "@ went out in 3s at the @",
        "passed on to the hall @",
        "bake over | cause: Halt: @",
        "@ left with rc=#",
    ],
)
def test_the_cache_changes_no_result_for_any_mix_of_words_and_repeats(frame, monkeypatch):
    """Few words make many overlapping templates, and low limits are reached often."""
    for module, limit in [(learner, "MAX_PHRASES"), (caps, "MAX_CODES"), (caps, "MAX_CAUSES"), (free_text, "CROWD")]:
        monkeypatch.setattr(module, limit, 6)
    draw = random.Random(frame)
    pieces, space = (ENGLISH_PIECES, " ") if frame.isascii() else (CHINESE_PIECES, "")
    for _ in range(40):
        settings, messages = MiningSettings(capacity=draw.choice([12, 50_000, 50_000])), []
        cached, uncached = MessageMiner(settings), MessageMiner(settings, cached=False)
        for _ in range(40):
            text = frame.replace("#", str(draw.randrange(12)))
            messages.append(re.sub("@", lambda _: space.join(draw.choices(pieces, k=draw.randint(1, 6))), text))
            for message in (messages[-1], messages[-1], draw.choice(messages)):
                assert learn(cached, message).id == learn(uncached, message).id, message


@pytest.mark.parametrize(
    ("harmless", "revealing"),
    [
        ('sent {"topping":"Marzipan"} and Marzipan is off', 'sent {"password":"Marzipan"} and Marzipan is off'),
        ("dial redis://cache:6379 gave ERR marzipan", "dial redis://:marzipan@cache:6379 gave ERR marzipan"),
        ("form user%5Bnickname%5D=Marzipan", "form user%5Bpassword%5D=Marzipan"),
        ("form pas%74word=Marzipan", "form pas%73word=Marzipan"),
        (
            "ran npm config set //hub.example/:_flavour Marzipan",
            "ran npm config set //hub.example/:_authToken Marzipan",
        ),
    ],
)
def test_a_secret_is_masked_although_a_harmless_message_has_the_same_masked_text(harmless, revealing):
    cached, uncached = MessageMiner(MiningSettings()), MessageMiner(MiningSettings(), cached=False)
    for message in [harmless] * 4 + [revealing] * 4 + [harmless]:
        template = learn(cached, message)
        assert template.id == learn(uncached, message).id, message
        assert message is harmless or "arzipan" not in template.text.lower()


def test_a_message_gets_a_template_that_covers_it_although_it_proves_a_wider_one():
    miner = MessageMiner(MiningSettings())
    for start in ("a7登录3", "支付", "李四", "张三登录，3", "支付", "李四"):
        message = f"{start}失败，耗时3秒，密码：abc123"
        assert learn(miner, message) is miner.match(message)


def test_a_known_layout_changes_no_result_whatever_the_digits():
    draw = random.Random(6)
    pieces = """0 12 345 6789 1.5 0x1f s3 ssh2 k8s x86_64 ssh_2 ipv6 eth0: w1 exit code errno=28 status returned
        HTTP/1.1 404 503 resp=200 ORA-00942 hr=0x80070005 failed: Run(code=0)
        Run(failed=2) with by signal failed errors rows GET /a/7 /v2 http://h/1 "GET
        08:15:02 2027-01-04 192.0.2.8 ms 状态码 退出码""".split()
    pipeline, uncached = Pipeline(InputSettings(), MiningSettings()), MessageMiner(MiningSettings(), cached=False)
    for _ in range(1000):
        line = "saw " + " ".join(draw.choices(pieces, k=draw.randint(1, 4)))
        lines = [re.sub("[0-9]", lambda digit: draw.choice([digit[0], *"0235"]), line).encode() for _ in range(10)]
        batch = pipeline.decoder.decode_records(lines)
        expected = uncached.learn(batch, 0)
        assert [t.current.id for t in pipeline.miner.learn(batch, 0)] == [t.current.id for t in expected], line


def test_the_draw_of_a_hex_id_changes_nothing_but_the_params():
    draw = random.Random(7)
    pieces = [*"%%%&& -_.:/=([", " ", " - ", "0x", "req", "my_", "INFO ", "2027-01-04 08:15:02 ", "GET /", "Bar", "é"]

    def hexes(count):
        return "".join(draw.sample([*draw.choices("0123456789abcdef", k=count - 3), "7", "d", "e"], count))

    def filled(form):
        form = re.sub("%", lambda _: hexes(8), form)
        return re.sub("&", lambda _: "-".join(map(hexes, (8, 4, 4, 4, 12))), form)

    pipeline, uncached = Pipeline(InputSettings(), MiningSettings()), MessageMiner(MiningSettings(), cached=False)
    for _ in range(1500):
        form = "".join(draw.choices(pieces, k=draw.randint(1, 8))) + " left"
        batch = pipeline.decoder.decode_records([filled(form).encode() for _ in range(6)])
        expected = [uncached.learn_message(message, 0) for message in batch.messages()]
        assert [t.current.id for t in pipeline.miner.learn(batch, 0)] == [t.current.id for t in expected], form
        if not re.search(r"\w[%&]|[%&][\w%&]", form.replace("_", "-")):  # each id is a word of its own
            assert len({uncached.rules.shape(message).text for message in batch.messages()}) == 1, form


@pytest.mark.parametrize("seed", range(4))
def test_each_message_gets_a_template_that_spells_it_out_with_its_params(seed):
    miner = Miner()
    for message in random_messages(seed):
        match = miner.learn(message)
        values = iter(match.params)
        pieces = [piece.partition(">") for piece in match.template.split("<")]
        rebuilt = pieces[0][0] + "".join(next(values) + rest for _, _, rest in pieces[1:])
        assert rebuilt.replace(" ", "") == message.replace(" ", "") or "[1, " in message  # cut short


@pytest.mark.parametrize("seed", range(4))
def test_miners_that_adopt_each_others_templates_agree_in_any_order(seed):
    messages = list(random_messages(seed))
    miners = [MessageMiner(MiningSettings()) for _ in range(2)]
    for number, message in enumerate(messages):
        learn(miners[number % 2], message)
    draw = random.Random(seed)
    texts = [template.text for miner in miners for template in miner.index]
    for miner in miners:
        for text in draw.sample(texts, len(texts)):
            miner.adopt(text, 0, 0)
    assert [miners[0].match(message).id for message in messages] == [
        miners[1].match(message).id for message in messages
    ]


def test_a_batchs_params_are_those_of_each_message_alone():
    settings = MiningSettings(masks={"BOAT": "boat"}, pinned={"out": "export <*> failed: kite"})
    pipeline, draw = Pipeline(InputSettings(), settings), random.Random(9)
    extras = ["paid with 4111111111111111", "paid with 4111111111111112", "login password=rye", "tab\there 4"]
    extras += ["paid to DE89370400440532013001", "paid to DE89370400440532013000", "paid to DE8937040044053201300A"]
    extras += ['2027-01-04T08:15:02.05Z said "é\\\u200b：" 4', '{"tray":"rye 4","rack":[1]}']
    messages = [*random_messages(0, 500, SHAPES + FOLDING_SHAPES), *extras, *draw.choices(extras, k=20)]
    batch = pipeline.decoder.decode_records([message.encode() for message in messages])
    templates = [template.current for template in pipeline.miner.learn(batch, 0)]
    lines = EventLines(pipeline.miner.rules, lambda template, label: {"id": template.id}, safe_json).of(
        batch, templates
    )
    events = list(map(json.loads, lines.splitlines()))
    shown = [(event["message"], event["params"]) for event in events]
    assert [event["time"] for event in events] == batch.times()
    alone = UserRules(settings)
    assert shown == [alone.shown(*event) for event in zip(templates, batch.messages(), strict=True)]
    assert [len(params) for _, params in shown] == [len(re.findall(SLOT_PATTERN, known.text)) for known in templates]
    assert ("paid with <SECRET>", ["<SECRET>"]) in shown


def test_new_rules_take_effect_at_once_and_keep_what_was_learned():
    miner = MessageMiner(MiningSettings(pinned={"lit": "oven <*> lit"}))
    known, pinned = learn(miner, "sku-kettle sold out", 100), learn(miner, "oven 4 lit", 100)
    miner.use(UserRules(MiningSettings(masks={"SKU": "sku-[a-z]+"}, pinned={"burning": "oven <*> lit"})), 200)
    masked = learn(miner, "sku-kettle sold out", 300)
    assert (masked.text, miner.get(known.id)) == ("<SKU> sold out", known)
    assert (learn(miner, "oven 5 lit", 300), pinned.name, pinned.hits) == (pinned, "burning", 2)


def test_a_line_that_no_rule_can_match_calls_no_pattern(monkeypatch):
    asked, ask = [], Redactor.own_secrets
    monkeypatch.setattr(Redactor, "own_secrets", lambda self, message: asked.append(message) or ask(self, message))
    miner = MessageMiner(
        MiningSettings(masks={"SKU": "sku-[a-z]+"}, pinned={"lit": "oven <*> lit"}, secrets=("VIP-.",))
    )
    for message in ("tray 4 loaded", "sku-kettle sold out", "rack 7 swept"):
        learn(miner, message)
    assert asked == ["sku-kettle sold out"]


def test_the_tally_agrees_with_a_counter():
    draw, pipeline, tally = random.Random(8), Pipeline(InputSettings(), MiningSettings()), Tally()
    lines = [f"{level} {junk(number)}".encode() for number in range(40) for level in ("INFO", "WARN")]
    for size in (3000, 0, 10, 6000):
        values = [b'{"service":"s%d","log":"%s"}' % (draw.randrange(30), line) for line in draw.choices(lines, k=size)]
        batch = pipeline.decoder.decode_records(values)
        tally.add(templates := pipeline.miner.learn(batch, 0), batch)
        keys, counts = list(zip(templates, batch.labels(), strict=True)), tally.take()
        assert [((count.template, count.label), count.events) for count in counts] == list(Counter(keys).items())


def test_a_layout_is_not_taken_for_the_masked_text_that_reads_the_same():
    pipeline, texts = Pipeline(InputSettings(), MiningSettings()), []
    for level, code in [("INFO", 7), ("INFO", 7), ("INFO", 0), ("DEBUG", 7)]:
        batch = pipeline.decoder.decode_records([f"{level} child left with exit code {code}".encode()])
        texts += [template.text for template in pipeline.miner.learn(batch, 0)]
    assert texts[3] == texts[0] != texts[2]
