"""No recognisable secret reaches a template, a value, a label or an example line."""

import json
import random
import re

import pytest

from logsim import Miner
from logsim.masking._gate import Gate
from logsim.masking.secrets import _IN_VALUES, _IN_WORDS, Redactor
from logsim.mining.masking import Masking
from logsim.mining.settings import MiningSettings

redact = Redactor().redact

NAMES = """
    password PASSWORD Passwd pwd pass passphrase pass_code db_password db.password dbPassword DBPASS rootpw pswd
    newPassword2 password_confirmation secret client_secret clientSecret SECRET_KEY_BASE aws_secret_access_key token
    access_token refreshToken X-Auth-Token TOKEN_CI api_key apiKey api-key APIKEY API_KEY_PROD x-api-key key masterkey
    AccountKey private_key credentials creds auth Authorization cookie sessionId JSESSIONID pin userPin otp cvv
    密码 登录密码 新密碼 口令 密钥 令牌 验证码
""".split()
FORMS = [
    "login {}=marzipan done",
    "login {}: marzipan",
    "Incorrect {} provided: marzipan",
    "set environ['{}'] = 'rye marzipan'",
    "2027-03-09 11:20:45 INFO [{}]: marzipan",
    "login {}           = marzipan",
    "login {}：marzipan，完成",
    'login {}="rye marzipan" done',
    "login '{}' => 'rye marzipan'",
    'login "{}":"a\\" marzipan", done',
    'login {{"{}": ["rye", "marzipan"]}}',
    'login {{"{}": {{"user": "rye", "value": "marzipan"}}}}',
    "login Form(user=rye, {}=marzipan)",
    "login <{0}>rye marzipan</{0}>",
    "login GET /in?user=rye&{}=marzipan&next=1",
    "login Server=db;{}=r,y&e!marzipan;Pool=1",
    'login {{"name":"{}","value":"rye marzipan"}}',
]
LINES = [
    "with s3_secret=marzipan and k8s2.oauth2_token: marzipan",
    "2027-03-09 11:20:45 INFO db.adminPassword: marzipan",
    "2027-03-09 11:20:45 INFO db.credentials : marzipan",
    "Mar  9 11:20:45 node-1 TOKEN: marzipan",
    "dial postgres://app:marzipan@db/shop",
    "dial redis://:p@ss/marzipan@10.0.0.1:6379",
    "clone https://marzipan@example.org/shop.git",
    "dial app:marzipan@tcp(db:3306)/shop",
    "dial app:marzipan@localhost:5432",
    "dial jdbc:oracle:thin:app/marzipan@db:1521",
    "sent Authorization: Basic marzipan",
    "sent Bearer marzipan upstream",
    "sent Cookie: theme=dark; sid=marzipan",
    "got eyJhbGciOiJub25lIn0.marzipan.c2ln back",
    "got ghp_marzipanmarzipanmarzipan and sk_live_marzipan",
    "got -----BEGIN RSA PRIVATE KEY----- rye marzipan -----END RSA PRIVATE KEY----- back",
    "run deploy --db-password marzipan --force",
    "run curl -s -u app:marzipan example.org",
    "run mysql -u app -pmarzipan shop",
    "run CREATE USER app IDENTIFIED BY 'marzipan'",
    'run setPassword(\'marzipan\') and put("token", "marzipan")',
    "the password is marzipan",
    "password changed to marzipan",
    "tried password [marzipan] twice",
    "tried password marzipan7 twice",
    "redirect to next%3Fpassword%3Dmarzipan",
    "密码是marzipan",
    "密码已重置为marzipan",
    "新密码「marzipan」已保存",
    "mail to marzipan@example.org bounced",
    "mail to <rye.marzipan+shop@mail.example.co.uk>",
    "发送到marzipan@example.cn失败",
]
SENTENCES = [
    "A first password is made for root@localhost: marzipan",
    "the password for user bob is marzipan",
    "headers [(b'x-api-key', b'marzipan'), ('Authorization', 'Token marzipan')]",
    "docker login -u bob -p marzipan registry",
    "ran redis-cli -h cache -a marzipan ping",
    "CONFIG SET requirepass marzipan",
    "EnvVar{Name:DB_PASSWORD,Value:marzipan,ValueFrom:nil}",
    "sent client_assertion=marzipan",
    r'"POST /in HTTP/1.1" 200 5 "{\x22password\x22:\x22marzipan\x22}"',
    '{"name":"DB_PASSWORD","value":"marzipan"}',
    "posted to https://hooks.slack.com/services/T1/B2/marzipan",
    "your verification code is 424242, cvc 4242",
]
NUMBERS = [
    "4111111111111111",
    "4111 1111 1111 1111",
    "5500-0000-0000-0004",
    "3782 822463 10005",
    "6205 5000 0000 0000 004",
    "+1 (415) 555-0132",
    "+44 20 7946 0958",
    "415-555-0132",
    "13800138000",
    "+86 138 0013 8000",
    "010-55550132",
]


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


@pytest.mark.parametrize("line", LINES)
def test_a_secret_known_by_its_form(line):
    for record in [*wrappings(line), json.dumps({"msg": "failed", "error": line}), json.dumps({"note": line})]:
        assert "marzipan" not in shown(record), record
        assert "marzipan" not in redact(record), record


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("form", ["charged {}.", "user:{} 12 left", "in 2027 {} paid", "用户{}已付款", "first\t{}"])
def test_cards_and_phones(number, form):
    for record in wrappings(form.format(number)):
        assert number[-8:] not in shown(record)
        assert number[-8:] not in redact(record), record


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


@pytest.mark.parametrize(
    "line",
    [
        "Failed password for root from 192.0.2.1 port 22",
        "Invalid token: expired",
        "cannot read secret: permission denied",
        "Access denied (using password: YES)",
        "password was changed, and the password is too short",
        "login with password authentication",
        "tokens=512 max_tokens=9 token_count=3 tokenizer=plain",
        "password_file=/run/db secretName=db token_type=bearer",
        "password=null auth=true",
        "monkey=seen bypass=on spin=up secretary: away",
        "auth::login was called",
        "Bearer token is missing",
        "discarded 20270309112045 rows at 11:20:45 +0800 200 512",
        "order 1234567890123456 at 1804591245120",
        "wrote chunk_4111111111111111 and chunk_-4111111111111111",
        "pulled shop:latest@sha256:ab12",
        "密码错误，请重试",
        "密码为空",
        "密码修改成功",
    ],
)
def test_ordinary_text_stays(line):
    assert redact(line) == line
    assert "<SECRET>" not in Miner().learn(line).template


def test_only_the_secret_goes():
    assert redact('{"msg":"in token=abc","user":"rye"}') == '{"msg":"in token=<SECRET>","user":"rye"}'
    assert redact('{"a":"\\u5bc6\\u7801: abc \\u00e9"}') == '{"a":"\\u5bc6\\u7801: <SECRET> \\u00e9"}'
    assert Miner().learn("in password=abc from the till").template == "in password=<SECRET> from the till"


def test_a_users_own_patterns():
    miner = Miner(MiningSettings(secrets=(r"voucher (\w+)", "VIP-[a-z]+")))
    match = miner.learn('{"msg":"voucher marzipan used by VIP-rye","service":"VIP-rye"}')
    assert (match.template, match.service) == ("voucher <SECRET> used by <SECRET>", "<SECRET>")
    assert match.params == ["<SECRET>"] * 2


def test_the_signs_never_hide_a_match():
    """A pattern runs only on a text that has its signs. Running every pattern everywhere must find no more."""
    masking, draw, rules = Masking(MiningSettings()), random.Random(4), _IN_WORDS + _IN_VALUES
    gate, matched = Gate([rule.signs for rule in rules]), set()
    whole = [
        *LINES,
        *SENTENCES,
        *(form.format(name) for form in FORMS for name in NAMES),
        "phone 13800138000",
        "/a?sig=b",
        "got <?xml version </ cut",
    ]
    pieces = [*NAMES, *" ".join(LINES + SENTENCES).split(), *"=: \"'-_./([\t\x7f", " ", " ", "x", "sk-" + "ab" * 12]
    for line in (*whole, *("".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(5000))):
        assert masking.shape(line).text == masking.traced_shape(line)[0].text, line
        matching = {number for number, rule in enumerate(rules) if rule.pattern.search(line)}
        assert matching <= set(gate.open_rules(line)), line
        matched |= matching
    assert len(matched) == len(rules)


@pytest.mark.parametrize("name", NAMES)
def test_neither_a_header_nor_a_mask_takes_a_secrets_name(name):
    """The kernel knows the names apart from the patterns, and this holds the two together."""
    for line in (f"2027-01-04 08:15:02 INFO shop.{name}: marzipan", f"set DB2_14_{name}=marzipan"):
        assert "marzipan" not in repr(Miner().learn(line)), line


@pytest.mark.parametrize("line", SENTENCES)
def test_secrets_in_sentences_commands_and_dumps(line):
    match = Miner().learn(line)
    assert not re.search("marzipan|4242", " ".join([match.template, *match.params]))


def test_a_clause_after_a_bare_auth_is_no_secret():
    assert Miner().learn("auth: server unreachable").template == "auth: server unreachable"
