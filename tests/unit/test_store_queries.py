"""The queries for a user's own store find the lines that a template took."""

import json
import random
import re
import time
from collections import defaultdict
from importlib import import_module
from importlib.util import find_spec

import pytest
import re2
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.detection.store_queries import store_queries
from logsim.kernel.mining import template_id
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.settings import InputSettings
from tests.support import require
from tests.support.state import state_in

WORDS = "oven tray roll dough flour shelf rack till baked sent moved to from for failed not 订单 支付 café".split()
MARKS = [*".,:;!?*+^$#@%&|~=-/\\'\"`()[]{}<>，", "...", "${x}", "\\E", "') OR 1=1 --", ".*", "\t", "  "]
NAMES = "amy bob carla dmitri elena farid gwen hiro ines jonas".split()
VALUES = [
    lambda c: str(c.choice([7, -12, 3.5, 1e-9, 123456789, "4.12.0", "3rd"])),
    lambda c: ", ".join(str(c.randrange(99)) for _ in range(c.randint(1, 4))),
    lambda c: c.choice(["250 ms", "1.5s", "1m3s", "3秒", "<1ms", "2027-01-04T08:15:02Z", "Mon Jan  4 08:15:02 2027"]),
    lambda c: c.choice(["1.5 KB", "2048 bytes (2 KB)", "7MiB"]),
    lambda c: c.randbytes(c.choice([4, 16])).hex(),
    lambda c: " ".join(f"192.0.2.{c.randrange(99)}:{c.randrange(1024, 9999)}" for _ in range(c.randint(1, 3))),
    lambda c: f"https://shop.example.com/{c.choice(NAMES)}?a=1&b=2",
    lambda c: c.choice(["/var/{}/a.log", "C:\\data\\{}\\a.log"]).format(c.choice(NAMES)),
    lambda c: json.dumps({name: [c.random()] for name in c.sample(NAMES, 2)}),
    lambda c: f"{c.choice(NAMES)}@example.com",
    lambda c: f"password={c.randbytes(6).hex()}",
    lambda c: f"user={c.choice(NAMES)}",
    lambda c: '"{}"'.format(" ".join(c.sample(NAMES, c.randint(1, 3)))),
    lambda c: " ".join(f"{key}={c.randrange(9)}" for key in c.sample(NAMES[:5], c.randint(3, 5))),
    lambda c: f"SELECT {c.choice(NAMES)} FROM trays WHERE {c.choice(NAMES)} = 'x'",
]


def as_go_json(record: object) -> str:
    return re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(record, ensure_ascii=False))


def shuffled_json(chance: random.Random, **fields: object) -> str:
    return json.dumps(dict(chance.sample(list(fields.items()), len(fields))))


FORMS = [
    lambda c, text: text,
    lambda c, text: f"2027-01-04 08:15:02,117 WARN [main] c.s.Oven - {text}",
    lambda c, text: f"2027-01-04T08:15:02Z \x1b[32mINFO \x1b[0m{text}\r\n",
    lambda c, text: json.dumps({"msg": text, "level": "info"}),
    lambda c, text: as_go_json({"log": f"2027-01-04T08:15:02Z\tINFO\t{text}\n", "stream": "stdout"}),
    lambda c, text: as_go_json({"log": json.dumps({"message": text}), "stream": "stdout"}),
    lambda c, text: f"level=info msg={json.dumps(text, ensure_ascii=False)} tray=7",
    lambda c, text: shuffled_json(c, msg=text, err=f"no gas in oven {c.randrange(9)}", phase="Failed"),
    lambda c, text: shuffled_json(c, msg=text, method="get", path=f"/rolls/{c.randrange(9)}/top?x=1", status=503),
    lambda c, text: f"ERROR {text}\njava.lang.IllegalStateException: closed\n\tat a.B.c(B.java:10)",
    lambda c, text: shuffled_json(c, **dict.fromkeys(c.sample(NAMES[:6], 4), 1)),
    lambda c, text: shuffled_json(c, error="no gas", tray=c.randrange(9)),
    lambda c, text: f'192.0.2.8 - - [04/Jan/2027:08:15:02 +0000] "GET /cart?q={c.random()} HTTP/1.1" 404 7 "-" "curl"',
    lambda c, text: c.choice(["\tat a.B.c(B.java:10)", '  File "a.py", line 3, in b', "main.run(0x1)"]),
]


def records(seed: int) -> list[str]:
    chance, made = random.Random(seed), []
    for _ in range(40):
        parts = [chance.choice(WORDS), *(chance.choice(chance.choice([WORDS, WORDS, MARKS, VALUES])) for _ in range(7))]
        gaps = [chance.choice([" ", " ", ""]) if part in MARKS else " " for part in parts]
        form = chance.choice(FORMS)
        for _ in range(8):
            pieces = (gap + (part(chance) if callable(part) else part) for gap, part in zip(gaps, parts, strict=True))
            made.append(form(chance, "".join(pieces).strip()))
    return made


def taken(lines: list[str]) -> dict[str, list[str]]:
    """By the text of each template that a line got, on arrival or in the end."""
    pipeline, found = Pipeline(InputSettings(), MiningSettings()), defaultdict(list)
    arrivals = [(line, pipeline.miner.learn(pipeline.decoder.decode_text(line), 0)) for line in lines]
    for line, templates in arrivals:
        for text in {each.text for template in templates for each in (template, template.current)}:
            found[text].append(line)
    return found


@pytest.mark.parametrize("seed", range(5))
def test_the_regex_matches_every_line_that_the_template_took(seed):
    for text, lines in taken(records(seed)).items():
        regex = store_queries([text])["regex"]
        assert regex.isprintable() and not re.search("['`]", regex)
        for search in (re2.compile(regex).search, re.compile(regex).search):
            assert (text, [line for line in lines if not search(line)]) == (text, [])


def test_the_sql_finds_on_clickhouse_what_logqls_filters_find_on_re2():
    lines = records(10)
    rows = ", ".join(f"unhex('{line.encode().hex()}')" for line in lines)
    require(find_spec("chdb"), "needs chdb, which does not run on this Python")
    with import_module("chdb").connect(":memory:") as clickhouse:
        clickhouse.query(f"CREATE TABLE logs ENGINE = Memory AS SELECT arrayJoin([{rows}]) AS message")
        for text, own in taken(lines).items():
            queries = store_queries([text])
            answer = clickhouse.query(queries["clickhouse"], "JSONCompactEachRow").bytes().splitlines()
            found = {json.loads(row)[0] for row in answer}
            assert re.fullmatch(r'\{service_name=~"\.\+"\}( \|~ `[^`]*`)+', queries["logql"])
            filters = [re2.compile(regex) for regex in queries["logql"].split("`")[1::2]]
            assert found == {line for line in lines if all(each.search(line) for each in filters)} >= set(own), text


@pytest.mark.parametrize(
    ("template", "others"),
    [
        (
            "order <NUM> shipped",
            ["order 5 not shipped", "order abc shipped", "reorder 5 shipped", "order 5 shipped late"],
        ),
        ("took <TIME> to bake", ["took ages to bake", "took 5 ms and failed to bake"]),
        ("connected to <IP>", ["disconnected to 192.0.2.1"]),
        ("订单<NUM>支付成功", ["订单5支付失败", "订单5未支付成功"]),
        ("a.b* (c|d) [e]", ["axb (c|d) [e]", "a.bb c e", "d) [e]"]),
        ("GET /cart 404", ["GET /cart 200", "GET /cart 4040", "POST /cart 404", "GET /carts 404"]),
        ("bake failed | error: no gas", ['{"msg": "bake failed", "err": "no flour"}', "no gas"]),
        ("bake over <PAIRS> status=failed <PAIRS>", ["bake over a=1 status=ok"]),
    ],
)
def test_the_regex_leaves_out_other_lines(template, others):
    regex = store_queries([template])["regex"]
    assert [line for line in others if re.search(regex, line) or re2.search(regex, line)] == []


@pytest.mark.parametrize("line", ["roll\u00a0baked", "roll\u202e baked", "面包\u3000烤好了", "roll\nbaked"])
def test_the_regex_takes_any_kind_of_space(line):
    ((text, _),) = taken([line]).items()
    assert re2.search(store_queries([text])["regex"], line)


def test_a_pin_finds_the_lines_of_each_of_its_patterns():
    queries = store_queries(["card <NUM> declined", "payment <*> refused"])
    lines = ["card 7 declined", "payment by amy refused", "card 7 refused"]
    for regex in (queries["regex"], queries["logql"].split("`")[1]):
        assert [bool(re2.search(regex, line)) for line in lines] == [True, True, False]
    assert len(json.loads(queries["elasticsearch"])["query"]["bool"]["should"]) == 2


def test_elasticsearch_gets_the_phrases_between_the_slots_as_text():
    query = store_queries(['say "a" OR b* to user_<NUM> in <TIME> | error: no gas'])["elasticsearch"]
    clauses = json.loads(query)["query"]["bool"]["filter"]
    assert [clause["multi_match"]["query"] for clause in clauses] == ['say "a" OR b* to', "in", "no gas"]
    assert {clause["multi_match"]["type"] for clause in clauses} == {"phrase"}
    assert store_queries(["<NUM> <IP>"])["elasticsearch"] is None


def test_an_elasticsearch_phrase_ends_where_a_query_string_may_stand():
    query = store_queries(['"GET /cart/top HTTP/<NUM>" 404 <DATA>'])["elasticsearch"]
    clauses = json.loads(query)["query"]["bool"]["filter"]
    assert [clause["multi_match"]["query"] for clause in clauses] == ['"GET /cart/top', "HTTP/", '" 404']


def test_elasticsearch_looks_for_each_part_in_the_fields_that_can_hold_it():
    query = store_queries(["bake failed | error: no gas | phase=Failed"])["elasticsearch"]
    message, cause, pair = (each["multi_match"]["fields"] for each in json.loads(query)["query"]["bool"]["filter"])
    assert {"message", "log"} <= set(message) and {"message", "error"} <= set(cause)
    assert {"message", "phase"} <= set(pair)


@pytest.mark.parametrize("patterns", [1, 7])
def test_elasticsearch_gets_no_more_clauses_than_opensearch_takes(patterns):
    text = " <NUM> ".join(f"word{letter}" for letter in "abcdefghij" * 10) + " | error: no gas"
    query = store_queries([text] * patterns)["elasticsearch"]
    named = [json.loads(fields) for fields in re.findall(r'"fields": ?(\[.*?\])', query)]
    assert len(named) == query.count("multi_match") >= patterns
    assert sum(map(len, named)) <= 1024


def test_show_prints_only_the_query(tmp_path):
    pins = {"declined": {"match": ["card <NUM> declined", "payment refused"]}}
    with state_in(tmp_path, mining__pinned=pins) as state:
        state.count(["card 7 declined", "192.0.2.1"], time.time())

    def show(template, *options):
        return CliRunner().invoke(main, ["show", template_id(template), "--state", str(tmp_path), *options])

    for language, query in store_queries(pins["declined"]["match"]).items():
        assert show("card <NUM> declined", "--query", language).stdout == query + "\n"
    shown = json.loads(show("card <NUM> declined", "--query", language, "--no-examples", "-o", "json").stdout)
    assert (shown["name"], shown["query"]) == ("declined", query)
    refused = show("<IP>", "--query", "elasticsearch")
    assert (refused.exit_code, "has no words of its own" in refused.stderr) == (2, True)
