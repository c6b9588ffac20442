"""Seeded properties of the search for secrets, on sample lines that are spliced, respaced and escaped."""

import json
import random
import re
from urllib.parse import quote

import pytest

from logsim import InputSettings, Miner, MiningSettings
from logsim.display import safe_json
from logsim.kernel.counting import EventLines
from logsim.kernel.masking import Gate, is_suspect, may_uncover, open_rules
from logsim.mining.excerpts import Excerpts
from logsim.mining.masking.edits import apply_edits
from logsim.mining.pipeline import Pipeline
from logsim.mining.secrets import Redactor, redactor, search
from logsim.mining.secrets.readings import search_edited
from logsim.rules.secret_keywords import keywords
from logsim.rules.secrets import RULES, TABLE, Rule, pattern
from logsim.state.value_tally import Probes, ValueTally
from tests.support import secret_lines as samples

HIDDEN = re.compile("(?i)marzipan|杏仁")
SECRET_LINES = [
    *(sample.line for sample in samples.SECRETS),
    *(form.format(name) for form, name in zip(samples.FORMS * 4, samples.NAMES, strict=False)),
]
ALL_LINES = [*SECRET_LINES, *samples.HARMLESS]
GAPS = ["\t", "  ", " \t ", "\u00a0", "\u3000", "\u2003", "\u200e ", " \u200f", "\u202a", "\u200b", "\x0b", " \ufeff"]


def respaced(line, draw):
    return re.sub(" ", lambda _: draw.choice(GAPS) if draw.random() < 0.5 else " ", line)


def mutated(draw):
    """The start of one line and the end of another, with a few pieces put in."""
    first, second = (re.findall(r"\w+|.", draw.choice(ALL_LINES)) for _ in range(2))
    pieces = first[: draw.randint(len(first) // 2, len(first))] + second[draw.randint(0, len(second)) :]
    for _ in range(draw.randint(0, 2)):
        pieces.insert(draw.randint(0, len(pieces)), draw.choice([*GAPS, *"=:\"'-_./([7", "marzipan", " 12 "]))
    line = "".join(pieces)
    return draw.choice([line, line, line, json.dumps(line), quote(line, safe=" ")])


@pytest.mark.parametrize("seed", range(3))
def test_no_white_space_or_invisible_mark_uncovers_a_secret(seed):
    draw, redact, miner = random.Random(seed), Redactor().redact, Miner()
    for line in (respaced(line, draw) for line in SECRET_LINES):
        assert not HIDDEN.search(redact(line)), ascii(line)
        assert not HIDDEN.search(repr(miner.learn(line))), ascii(line)


def test_a_mark_inside_a_name_hides_nothing():
    for mark in "\u200b\u200e\u00ad\u2060\ufe0f":
        line = f"login pass{mark}word{mark}={mark}marzipan"
        assert "marzipan" not in repr(Miner().learn(line)) + Redactor().redact(line), ascii(line)


def test_an_example_is_masked_wherever_its_template_is():
    draw, checked = random.Random(5), 0
    for line in (respaced(mutated(draw), draw) for _ in range(450)):
        if line.count("marzipan") != 1:
            continue
        match = Miner().learn(line)
        if not re.search("<SECRET>|<TEXT>", match.template):
            continue
        # With other words in the place of one that is masked, the template is the same.
        if Miner().learn(line.replace("marzipan", "nougat")).template == match.template:
            if re.search("<(?!SECRET|TEXT|NUM)[A-Z]+>", match.template):  # another slot may have taken it
                continue
            example = Excerpts([match.template], InputSettings(), MiningSettings()).of(line.encode(), match.template)
            assert "marzipan" not in repr([match.params, example]), ascii(line)
            checked += 1
    assert checked > 25


def test_the_quick_test_never_rules_out_a_find(monkeypatch):
    draw = random.Random(6)
    monkeypatch.setattr(redactor, "is_suspect", lambda text: True)
    cleared = [line for line in (*ALL_LINES, *(mutated(draw) for _ in range(8000))) if not is_suspect(line)]
    assert len(cleared) > 500
    for line in cleared:
        assert not Redactor().secrets(line), ascii(line)


def test_lines_that_differ_only_in_their_digits_are_each_judged():
    """`mine` remembers that a layout holds no secret, unless other digits could make one of it."""
    draw, pipeline = random.Random(9), Pipeline(InputSettings(), MiningSettings())
    lines = [*(f"paid with {number} today" for number in samples.NUMBERS), "sent password%3Dmarzipan", *ALL_LINES]
    decoys = [re.sub("[0-9]", lambda _: draw.choice("019"), line) for line in lines]
    batch = pipeline.decoder.decode_records([line.encode() for line in decoys + lines])
    templates, rules = pipeline.miner.learn(batch, 0), pipeline.miner.rules
    expected = [rules.shown(*pair)[0] for pair in zip(templates, batch.messages(), strict=True)]
    written = EventLines(rules, lambda template, label: {"id": template.id}, safe_json).of(batch, templates)
    assert [json.loads(line)["message"] for line in written.splitlines()] == expected


def test_the_keywords_of_a_pattern_hide_no_match():
    draw = random.Random(7)
    for line in (*ALL_LINES, *(mutated(draw) for _ in range(1000))):
        opened = {id(rule) for rule in open_rules(line)}
        for rule in RULES:
            if id(rule) not in opened:
                matches = pattern(rule.pattern).regex.finditer(line)
                found = [match[0] for match in matches if pattern(rule.preceded_by).before(line, match.start())]
                assert not found, (ascii(line), rule.pattern)


@pytest.mark.parametrize("seed", range(3))
def test_the_keywords_of_a_new_pattern_hide_no_match(seed):
    draw = random.Random(seed)

    def source(depth):
        atoms = ["a", "B", "ab", " ", "7", r"\d", r"\w", ".", r"\.", "[ab]", "[^a]", "[a-c]", r"[.\]]"]
        groups = [f"{draw.choice(['(', '(?:', '(?>'])}{source(depth - 1)}|{source(depth - 1)})"] * 4 if depth else []
        repeats = ["", "", "", "", "?", "*", "+", "+?", "{2}", "{,2}", "{0,1}"]
        items = [draw.choice(atoms + groups) + draw.choice(repeats) for _ in range(draw.randint(1, 3))]
        return draw.choice(["", "", "", "(?=a)", "(?!b)", "(?<=a)", r"\b"]).join(items)

    texts = ["".join(draw.choices("aab .7]c", k=draw.randint(1, 9))) for _ in range(60)]
    for rule in (Rule(source(2), samples=[]) for _ in range(100)):
        gate = Gate([keywords(rule)])
        for text in filter(pattern(rule.pattern).regex.search, texts):
            assert gate.open_rules(text), (rule.pattern, text)


@pytest.mark.parametrize("name", TABLE.patterns)
def test_a_pattern_is_needed_for_one_of_its_samples(name, monkeypatch):
    def masked():
        return [(Redactor().redact(sample.line), Miner().learn(sample.line).template) for sample in rule.samples]

    rule = TABLE.patterns[name]
    with_it = masked()
    monkeypatch.setattr(search, "open_rules", lambda text: [other for other in open_rules(text) if other is not rule])
    assert masked() != with_it


@pytest.mark.parametrize(
    "line",
    [
        "pam_unix(sshd:auth): authentication failure; rhost=192.0.2.1 user=root",
        "Receiving block blk_-1608999687919862906 src: /10.250.19.102:54106 dest: /10.250.19.102:50010",
        "GET /cart?item=7&view=a%20b 200 name=oven-0 address=10.0.0.7:80 seq=4 context: mapping",
        "订单 42 已发货：用时 3 秒",
    ],
)
def test_the_quick_test_clears_ordinary_lines(line):
    assert not is_suspect(line)


def test_finds_are_traced_back_through_edits():
    draw = random.Random(8)
    for _ in range(500):
        text = "".join(draw.choices("ab", k=12)) + "X" + "".join(draw.choices("ab", k=12))
        cuts = sorted(draw.sample([*range(13), *range(13, 26)], 8))
        edits = [
            (a, b, "c" * draw.randint(0, 4)) for a, b in zip(cuts[::2], cuts[1::2], strict=True) if not a <= 12 < b
        ]
        place = apply_edits(text, edits).index("X")
        assert list(search_edited(edits, text, lambda _, at=place: [(at, at + 1, "")])) == [(12, 13, "")]


def checked_verdicts(lines, words_before):
    """Whether a pin hid its value in each line that it matches, which must be just when the search finds a secret."""
    pipeline = Pipeline(InputSettings(), MiningSettings(pinned={"pin": "<*:_> " * words_before + "<*:value> <*:_>"}))
    rules = pipeline.miner.rules
    tally, verdicts = ValueTally(Probes(rules), 10, lambda *_: ()), set()
    for line in lines:
        batch = pipeline.decoder.decode_text(f"{line} end").part(0, 1)
        tally.add(templates := pipeline.miner.learn(batch, 0), batch)
        for _, _, kind, reason, _, _ in tally.take():
            (message,) = batch.messages()
            start, stop = rules.values.spans(templates[0], message)[1][words_before]
            expected = any(first < stop and last > start for first, last, _ in rules.redactor.secrets(message))
            assert ((kind, reason) == ("skipped", "secret")) == expected, ascii(message)
            verdicts.add(expected)
    return verdicts


@pytest.mark.parametrize("words_before", range(6))
def test_a_pins_value_is_hidden_just_when_the_search_finds_a_secret_there(words_before):
    """The tally keeps its verdicts for other lines, so each line comes with other digits and words."""
    draw = random.Random(words_before)
    lines = (
        re.sub(r"\d", lambda digit: draw.choice([digit[0]] * 9 + ["3"]), line.replace("marzipan", value))
        for line in [*ALL_LINES, *(mutated(draw) for _ in range(200))]
        for value in ("marzipan", "12", "123456", "a1b2c3d4e5", "x7", "/a/b", "https://a.example/b", "7ms")
    )
    assert checked_verdicts(lines, words_before) == {True, False}


def test_a_pins_value_is_hidden_when_only_the_digits_of_an_escape_announce_it():
    assert checked_verdicts([f"sent password&#{code}; Marzipan" for code in (33, 58)], 2) == {True, False}


@pytest.mark.parametrize("words_before", range(1, 8))
def test_no_group_of_a_number_is_a_pins_value_after_a_harmless_line_of_its_layout(words_before):
    lines = [sample.line for sample in samples.NUMBER_SAMPLES]
    pairs = [f"{varied} at the" for line in lines for varied in (re.sub("[0-9]", "7", line), line)]
    assert checked_verdicts(pairs, words_before) == {True, False}


@pytest.mark.parametrize(
    "message",
    [
        'payment made {"type":"payment","token":"Zx42Er7Ty6"}',
        "POST /oauth/token returned in 4 ms, password=Zx42Er7Ty6",
        "no orders at https://shop.example/orders?token=Zx42Er7Ty6 today",
        "no orders at postgres://app:Zx42Er7Ty6@db/orders today",
        "amy@till: read a=1&token=Zx42Er7Ty6 in Cart$Line@1b6d3586",
    ],
)
def test_a_secret_elsewhere_in_a_message_does_not_keep_it_from_the_cache(message):
    assert not may_uncover(message)
