"""No recognisable secret reaches a template, a value, a label or an example line."""

import json
import random
import re
import string

import pytest

from logsim import Miner
from logsim.mining.miner import MessageMiner
from logsim.mining.secrets import Redactor
from logsim.mining.settings import MiningSettings
from tests.support.secret_lines import FORMS, HARMLESS, NAMES, NUMBER_SAMPLES, NUMBERS, SECRETS

redact = Redactor().redact


def shown(record):
    """All that a line seen once can put before a user."""
    return repr(Miner().learn(record))


def wrappings(line):
    once = json.dumps({"msg": line})
    as_gson_does = once.replace("=", "\\u003d").replace("/", "\\/")
    return [line, once, as_gson_does, json.dumps({"log": once}), json.dumps({"message": json.dumps({"log": once})})]


@pytest.mark.parametrize("form", FORMS)
def test_a_named_secret_in_any_spelling(form):
    for name in NAMES:
        line = form.format(name)
        assert "marzipan" not in shown(line), line
        for record in wrappings(line):
            assert "marzipan" not in redact(record), record


@pytest.mark.parametrize("sample", SECRETS, ids=lambda sample: sample.line)
def test_a_sample_in_other_formats(sample):
    line, hidden = sample.line, re.compile(f"(?i)marzipan|4242|杏仁|\\\\u674f|{re.escape(sample.secret)}")
    in_fields = [json.dumps({"msg": "failed", "error": line}), json.dumps({"note": line})]
    for record in (*wrappings(line), f"2027-03-09 11:20:45 INFO {line}", *in_fields):
        assert not hidden.search(shown(record)), record
        assert not hidden.search(redact(record)), record


@pytest.mark.parametrize("sample", SECRETS, ids=lambda sample: sample.line)
def test_a_sample_with_more_after_it(sample):
    """As an exception's words, in a field that is not the last, and in a message that is given a detail."""
    trace = f"2027-03-09 11:20:45 ERROR door stuck\njava.lang.Error: {sample.line}\n\tat bakery.Oven.open(Oven.java:7)"
    fields = json.dumps({"note": sample.line, "shelf": "top left"})
    with_detail = json.dumps({"msg": sample.line, "error": "tray jammed"})
    assert sample.secret not in shown(trace) + shown(fields) + redact(fields) + shown(with_detail)


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("form", ["charged {}.", "user:{} 12 left", "in 2027 {} paid", "用户{}已付款", "first\t{}"])
def test_cards_and_phones(number, form):
    for record in wrappings(form.format(number)):
        assert number[-8:] not in shown(record)
        assert number[-8:] not in redact(record), record


@pytest.mark.parametrize("sample", NUMBER_SAMPLES, ids=lambda sample: sample.line)
def test_no_group_of_a_number_is_left(sample):
    assert redact(sample.line) == sample.line.replace(sample.secret, "<SECRET>")


@pytest.mark.parametrize(
    "iban",
    [
        *("GB82 WEST 1234 5698 7654 32", "GB 82 WEST 1234 5698 7654 32"),
        *("gb82 west 1234 5698 7654 32", "mt84 malt 0110 0001 2345 mtlc ast0 01s"),
    ],
)
def test_an_ibans_letters_do_not_stay_as_words(iban):
    assert redact(f"paid to {iban} with thanks") == "paid to <SECRET> with thanks"
    assert Miner().learn(f"paid to {iban} with thanks").template == "paid to <ID> with thanks"


def test_an_id_that_passes_an_ibans_check_by_chance_stays():
    """Among a hundred check digits, one always passes."""
    for form in (
        "de{}3704004405320130001234",
        "de{}37040a44053201300f",
        "zz{}370400440532013000",
        "ID {} 3704 0044 0532",
    ):
        lines = [f"saw {form.format(f'{check:02}')} today" for check in range(100)]
        assert [redact(line) for line in lines] == lines


@pytest.mark.parametrize("name", [*NAMES, "api key"])
def test_json_without_a_message(name):
    for fields in ({name: "rye marzipan"}, {name: ["rye", "marzipan"]}, {"login": {name: "rye marzipan"}}):
        assert "marzipan" not in shown(json.dumps(fields))


def test_a_value_cut_short_leaves_no_half_of_a_secret():
    for padding in range(170, 200):
        text = shown(json.dumps({"a": "." * padding + " marzipan@example.org", "b": "." * padding + NUMBERS[1]}))
        assert "marzi" not in text
        assert "4111" not in text


def test_a_service_label():
    for service in ("marzipan@example.org", "token=marzipan"):
        assert "marzipan" not in shown(json.dumps({"msg": "hello", "service": service}))


def test_a_value_in_a_widened_slot():
    miner = Miner()
    for word in ("oat", "rye", "wheat", "spelt", "barley", "millet", "maize", "rice", "teff", "emmer"):
        miner.learn(f"the mill sent {word} to the bakery today")
    match = miner.learn("the mill sent marzipan@example.org to the bakery today")
    assert (match.template, match.params) == ("the mill sent <*> to the bakery today", ["<EMAIL>"])


@pytest.mark.parametrize("line", HARMLESS)
def test_ordinary_text_stays(line):
    assert redact(line) == line
    assert not re.search("<SECRET>|<TEXT>", Miner().learn(line).template)


def test_only_the_secret_goes():
    assert redact('{"msg":"in token=abc","user":"rye"}') == '{"msg":"in token=<SECRET>","user":"rye"}'
    assert redact('{"a":"\\u5bc6\\u7801: abc \\u00e9"}') == '{"a":"\\u5bc6\\u7801: <SECRET> \\u00e9"}'
    assert Miner().learn("in password=abc from the till").template == "in password=<SECRET> from the till"


def test_a_users_own_patterns():
    miner = Miner(MiningSettings(secrets=(r"voucher (\w+)", "VIP-[a-z]+")))
    match = miner.learn('{"msg":"voucher marzipan used by VIP-rye","service":"VIP-rye"}')
    assert (match.template, match.service) == ("voucher <SECRET> used by <SECRET>", "<SECRET>")
    assert match.params == ["<SECRET>"] * 2


@pytest.mark.parametrize("name", NAMES)
def test_neither_a_header_nor_a_mask_takes_a_secrets_name(name):
    """The kernel knows the names apart from the patterns, and this holds the two together."""
    for line in (f"2027-01-04 08:15:02 INFO shop.{name}: marzipan", f"set DB2_14_{name}=marzipan"):
        assert "marzipan" not in repr(Miner().learn(line)), line


@pytest.mark.parametrize("cached", [True, False])
def test_a_secret_that_a_url_holds_is_hidden_where_the_message_repeats_it(cached):
    miner = MessageMiner(MiningSettings(), cached=cached)
    for password in ("Marzipan", "Nougatine") * 3:
        message = f'parse "amqp://app:{password}#x@mq": invalid port ":{password}" after 2 tries'
        template = miner.learn_message(message, 0)
        assert template.text == 'parse "<URL>": invalid port ":<SECRET>" after <NUM> tries'
        assert miner.match(message) is template
        assert miner.rules.shown(template, message)[1] == ["amqp://<SECRET>@mq", "<SECRET>", "2"]
    assert "Marzipan" in miner.learn_message('parse "amqp://mq": invalid port ":Marzipan" after 2 tries', 0).text


@pytest.mark.parametrize(
    ("key", "value", "is_private"),
    [
        *((key, "marzipan", True) for key in ("db.password", "apiKey", "last_name", "comment", "user", "user.name")),
        *(("to", value, True) for value in ("amy@example.org", "4111111111111111", "ghp_marzipanmarzipanmarzipan")),
        *((key, "north", False) for key in ("region", "name", "token_type", "upstream", "")),
        *((key, "Marzipan", True) for key in ("picker", "shift.cashier", "on_call_nurse", "assistant", "to")),
        ("courier", "rye.marzipan", True),
        ("to", "Shipped", False),
        *((key, "Marzipan", False) for key in ("region", "flavour", "payment_provider")),
        *(("driver", value, False) for value in ("Postgres", "overlay", "org.h2")),
        ("auth", "signin_failed", False),
        ("address", "10.0.0.7:80", False),
    ],
)
def test_whether_a_value_under_a_key_is_private(key, value, is_private):
    assert Redactor().is_private(key, value) == is_private


def test_announced_text_makes_one_template():
    miner = Miner()
    for text in ("rye", "oat cakes", "why is my loaf not rising", "error handling in bakeries", "Crème brûlée", "燕麦"):
        for value in (text, json.dumps(text, ensure_ascii=False)):
            match = miner.learn(f"shop search query: {value}")
            assert (match.template, match.params) == ("shop search query: <TEXT>", ["<TEXT>"])


@pytest.mark.parametrize("prefix", ["", "qx_", "acme_prod_", "v2.", "Tok-"])
@pytest.mark.parametrize("others", ["", string.digits, string.digits + "-_"])
def test_long_random_tokens(prefix, others):
    draw, miner, missed = random.Random(7), Miner(), 0
    for _ in range(100):
        token = "".join(draw.choices(string.ascii_letters + others, k=draw.randint(32, 64)))
        line = f"made a client with {prefix}{token} today"
        missed += token[8:20] in repr(miner.learn(line)) + redact(line)
    assert missed <= 1  # a few random strings do read as words


def test_a_clause_after_a_bare_auth_is_no_secret():
    assert Miner().learn("auth: server unreachable").template == "auth: server unreachable"
