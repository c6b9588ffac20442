import random
import re

import pytest

from logsim import Miner, MiningSettings
from logsim.kernel.masking import Masker
from logsim.mining.masking.edits import apply_edits
from logsim.mining.user_rules import UserRules


def masked(message):
    return UserRules(MiningSettings()).shape(message).text


@pytest.mark.parametrize(
    ("slot", "values"),
    [
        ("<NUM>", ["7", "-12", "3.25", "1.5e-07", "1,204,117", "4.12.0", "1st", "９８７", "2, 3, 5"]),
        ("<HEX>", ["0x1F", "9f8e7d6c", "deadbeefcafebabe", "0a1b 44 ff01"]),
        ("<ID>", ["blk_-4410", "worker-3", "a1b2z9", "web-bcdfghjk-zqxwv", "kQzTxWmPvRbN", "pkg~31bf~~6.1", "w1 w2"]),
        ("<UUID>", ["0a1b2c3d-1111-4222-8333-444455556666", "ABCDEFAB-ABCD-ABCD-ABCD-ABCDEFABCDEF"]),
        ("<IP>", ["192.0.2.8", "2001:db8::8", "::1", "fe80:0:0:0:c6b3:1ff:fecd:467f", "::ffff:192.0.2.8"]),
        ("<MAC>", ["00:11:43:e3:ba:c3", "00:11:22:33:44:55"]),
        ("<HOST>", ["db.example.org", "xn--bcher-kva.example", "r6---cache.example.net"]),
        ("<EMAIL>", ["amy@example.org", "amy.lee+shop@mail.example.co.uk", "4410@example.cn", "zoë@example.org"]),
        ("<URL>", ["https://example.org/a?b=c,d", "s3://bucket/key", "amqp://app:p@ss)wörd@mq/vhost"]),
        ("<PATH>", ["/var/log/a.log", "./run.sh", "C:\\data\\a.tmp", "logs/app/today", "/data/报表/三月.xlsx"]),
        ("<TIME>", ["12ms", "950 ms", "2m3s", "5 seconds", "<1 sec", "00:17", "08:15:02.117", "3分钟", "1.2µs"]),
        ("<TIME>", ["2027-01-04", "2027-01-04T08:15:02+01:00", "Mon Jan  4 08:15:02 UTC 2027", "4 Jan 2027"]),
        ("<TIME>", ["Mon, 04 Jan 2027 08:15:02 GMT", "1/4/2027 8:15:02 AM", "2027年1月4日8时30分"]),
        ("<SIZE>", ["512 B", "1.5 KB", "20MB", "3 GiB", "310 bytes", "2048 bytes (2.0 KB)", "512M"]),
        (
            "<DATA>",
            ['{"a":[1,{"b":"}"}]}', "{'名': '杯'}", "{}", '["a", "b"]', "{size=3, owner=amy}", "<a><b>x</b></a>"],
        ),
    ],
)
def test_values_become_typed_slots(slot, values):
    assert {value: masked(f"saw {value} there") for value in values} == dict.fromkeys(values, f"saw {slot} there")


@pytest.mark.parametrize(
    "message",
    [
        "read/write failed on org.shop.Cart",
        "AmazonS3Exception over ipv6 with sha256",
        "it may decade a bad facade",
        "Loaded {Count} rules, and/or more.",
        "exit code 137",
        "exited with status 0",
        "returned HTTP 503",
        "statusCode=502",
        "退出码：2",
    ],
)
def test_words_and_outcome_codes_stay(message):
    assert masked(message) == message


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("returned 512 rows", "returned <NUM> rows"),
        ("worker exited 4051, with 512/1000 rows", "worker exited <NUM>, with <NUM>/<NUM> rows"),
        ("status 200", "status <NUM>"),
        ("to 192.0.2.8:5432.", "to <IP>:<NUM>."),
        ("读取/etc/shop.conf失败，重试3次", "读取<PATH>失败，重试<NUM>次"),
        ("kept Box(id=4, tags=[Tag(name=red)]) aside", "kept Box(<DATA>) aside"),
        ('body {"cut": "short', "body <CUT>"),
        ("批次 7 分配失败，入库5木箱，3秒后重试", "批次 <NUM> 分配失败，入库<NUM>木箱，<TIME>后重试"),
        ("8时30分开始，共3天气预报", "<TIME>开始，共<NUM>天气预报"),
        ("ran /usr/bin/mysql -h db", "ran <PATH>/mysql -h db"),
        ("literal <*> text", "literal <ID> text"),
        (
            '"GET /v2/items/7/big-red-steel-kettle?q=a HTTP/2.0" 200 5 "-" "x"',
            '"GET /v2/items/<ID>/<ID> HTTP/<NUM>" <NUM> <DATA>',
        ),
        ("POST /pay 503 12ms", "POST /pay 503 <TIME>"),
        (
            "UPDATE a SET b = 'it''s', c = 4 WHERE d IN (1, 'x')",
            "UPDATE a SET b = <DATA>, c = <NUM> WHERE d IN (<DATA>)",
        ),
    ],
)
def test_masks_in_context(message, expected):
    assert masked(message) == expected


@pytest.mark.parametrize(
    "line",
    [
        "run --s3-secret marzipan",
        "login s3_secret：marzipan",
        "<s3_secret>marzipan</s3_secret>",
        "2027-01-04 08:15:02 INFO aws.secretkey: marzipan",
        "2027-01-04 08:15:02 INFO auth.jwt: marzipan",
        "2027-01-04 08:15:02 INFO web.session_id: marzipan",
        "PG15_2_PGPASSWORD=marzipan",
        "mailed marzipan'o%x@example.org",
        "a1b2_psk=marzipan",
        "DB2_PASSWORD_V2: marzipan",
        "user_4410_token = marzipan",
        'GET /login?password="big marzipan"',
    ],
)
def test_a_mask_does_not_hide_that_a_name_is_a_secrets(line):
    assert "marzipan" not in repr(Miner().learn(line))


def test_an_id_that_only_holds_such_a_name_keeps_its_message():
    assert masked("auth-7c9d8f: started, shipping-2207: stopped") == "<ID>: started, <ID>: stopped"


def test_a_very_long_message_ends_in_one_slot_that_holds_the_rest():
    match = Miner().learn("begin " + "word " * 1000 + "end")
    assert match.template.endswith("word <MORE>")
    assert match.template.count("word") + match.params[0].count("word") == 1000


def test_a_users_mask_runs_before_the_built_in_ones():
    miner = Miner(MiningSettings(masks={"ORDER": "ord-[a-z0-9]+", "CITY": r"bound for (\pL+)"}))
    match = miner.learn("ord-kettle7 is bound for Åre in 3 days")
    assert (match.template, match.params) == ("<ORDER> is bound for <CITY> in <TIME>", ["ord-kettle7", "Åre", "3 days"])


def test_a_users_mask_that_would_backtrack_for_ever_finishes():
    assert Miner(MiningSettings(masks={"X": "(z+)+$"})).learn("z " + "z" * 100 + "! ok").template.endswith("! ok")


# A plain reference for the values that can be stated in a line each. It holds for values set apart by a word.
REFERENCE = [
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<UUID>"),
    (r"\d{1,3}(\.\d{1,3}){3}", "<IP>"),
    (r"\d+(\.\d+)?(ms|s)", "<TIME>"),
    (r"\d+(\.\d+)?(KB|MB)", "<SIZE>"),
    (r"-?\d+(\.\d+)?", "<NUM>"),
    (r"0x[0-9a-f]+|[0-9a-f]{8,}", "<HEX>"),
    (r"[w-z]+[-_]?\d+", "<ID>"),
    (r"(/\w+)+", "<PATH>"),
]


def random_value(draw):
    def run(alphabet, fewest, most):
        return "".join(draw.choices(alphabet, k=draw.randint(fewest, most)))

    digits, hexes = "0123456789", "0123456789abcdef"
    return draw.choice(
        [
            "-".join(run(hexes, length, length) for length in (8, 4, 4, 4, 12)),
            ".".join(run(digits, 1, 3) for _ in range(4)),
            run(digits, 1, 20) + draw.choice(["", "." + run(digits, 1, 9)]) + draw.choice(["", "ms", "s", "KB", "MB"]),
            "-" + run(digits, 1, 20),
            "0x" + run(hexes, 1, 20),
            "f" + run(hexes, 7, 40),
            run("wxyz", 2, 20) + draw.choice(["", "-", "_"]) + run(digits, 1, 12),
            "".join("/" + run("wxyz012", 1, 12) for _ in range(draw.randint(1, 5))),
            run("aeiouxyz", 1, 11),
        ]
    )


def test_the_kernel_agrees_with_a_plain_reference():
    draw = random.Random(1)
    for _ in range(3000):
        values = [random_value(draw) for _ in range(draw.randint(1, 6))]
        slots = [next((slot for pattern, slot in REFERENCE if re.fullmatch(pattern, value)), value) for value in values]
        assert masked(" then ".join(["saw", *values])) == " then ".join(["saw", *slots])


@pytest.mark.parametrize(
    ("text", "slot"),
    [
        *((text, "<HEX>") for text in ("123456789012345d", "1d2d3d4d", "ABCDEF12", "0x1234567d")),
        *((text, "<NUM>") for text in ("1.2345678e-05", "-3.0517578125e+05", "1.2345678901234567e-05")),
        ("1234567e-1234-4234-8234-123456789012", "<UUID>"),
        ("1048576B", "<SIZE>"),
        ("07 aa 3f 00 be 1d 10", "<HEX>"),
        ("10 11 12 13 14 15", "<NUM>"),
    ],
)
def test_hex_ids_and_long_numbers_are_told_apart(text, slot):
    assert masked(f"saw {text} there") == f"saw {slot} there"


def test_edits_on_arbitrary_text_are_ordered_and_inside_it():
    draw = random.Random(2)
    pieces = [
        *"0159afzAZ.:-_/\\@{}[]()<>\"'= ,\t\x00\x02é中９",
        "GET /",
        ' HTTP/1.1" 503 ',
        "://",
        "ms",
        "Jan ",
        "exit ",
        *'"error": status=failed Run( code=404 ... 0xC0000005 1a2b3c4d GET\thttp://h a_1_failed 分 \x03'.split(" "),
    ]
    for _ in range(20_000):
        text = "".join(draw.choices(pieces, k=draw.randint(0, 24)))
        edits = Masker().edits_for(text)
        bounds = [0, *(bound for start, stop, _ in edits for bound in (start, stop)), len(text)]
        assert bounds == sorted(bounds), text
        assert all(re.fullmatch("(<[A-Z]+>)?", slot) for *_, slot in edits)
        assert len(apply_edits(text, edits)) <= 7 * len(text)


@pytest.mark.parametrize("hex_id", ["faded123", "e" * 70 + "9", "deadbeef-face-cafe-9a0c-abcdefabcde1"])
def test_a_hex_id_is_found_wherever_it_stands(hex_id):
    """The kernel looks for ids in 64 bytes at a time."""
    masker = Masker()
    for before in range(140):
        for after in ("", " left", " left" * 20):
            line = f"{'.' * before} {hex_id}{after}"
            assert [edit[:2] for edit in masker.edits_for(line)] == [(before + 1, len(line) - len(after))], line


@pytest.mark.parametrize(
    ("text", "full", "empty"),
    [
        ("firing [@] #%", "=", " "),
        ("firing [#%] [@]", "#", "."),
        ("firing: #%|@| 4/9", "█", " "),
        ("firing |@| 4MB/9MB", "#", "-"),
        ("firing pots [@]", "#", " "),
        ("烧制进度 @ #%", "█", "░"),
        ("firing @ please wait", "▓", "░"),
    ],
)
def test_a_progress_bar_of_any_length_is_one_slot(text, full, empty):
    lines = [text.replace("#", f"{10 * done:3}").replace("@", full * done + empty * (10 - done)) for done in range(11)]
    [template] = {" ".join(masked(line).split()) for line in lines}
    assert "<DATA>" in template


@pytest.mark.parametrize("message", ["heat <NUM>% -> <NUM>% => high", "wait... <NUM>% done", "● kiln is <NUM>% up"])
def test_marks_near_an_amount_are_no_bar(message):
    assert masked(message.replace("<NUM>", "40")) == message
