import random

import pytest

from logsim.kernel.scan import Prefilter
from logsim.rules.patterns import compile_any, compile_pattern

ATOMS = (
    r"a b k s K - 7 密 é É . \. \d \w \s \D \b ^ $ \x61 \x{62} \141 \pL \p{Han} \Qa.\E \Q\E (?i) (?-i) (?s)"
    r" { } {,2} {02} [ab] [^a] [a-c] []a] [a-] [--7] [\d.] [\--7] [[:alpha:]] [密a] [\]a] [\x61-c] [[-b] ] \\ \n"
).split()
REPEATS = ["", "", "", "", "", "*", "+", "?", "+?", "{2}", "{0,2}", "{1,}", "{2}?"]
LETTERS = [*"aaabbckKsSAB--77..密éÉ {},02][\\\n", "\u212a", "\u017f"]


def random_pattern(rng, depth=0):
    def atom():
        if depth < 2 and rng.random() < 0.15:
            return f"({rng.choice(['', '?:', '?i:', '?P<n>'])}{random_pattern(rng, depth + 1)})"
        return rng.choice(ATOMS)

    sizes = [rng.randint(1, 3) for _ in range(rng.choice([1, 1, 1, 2]))]
    return "|".join("".join(atom() + rng.choice(REPEATS) for _ in range(size)) for size in sizes)


def test_no_line_that_re2_matches_is_ruled_out():
    rng = random.Random(1)
    matched = ruled_out = 0
    for _ in range(1500):
        try:
            pattern = compile_pattern(random_pattern(rng))
        except ValueError:
            continue
        prefilter = Prefilter([pattern.pattern])
        for _ in range(25):
            text = "~" * rng.randrange(30) + "".join(rng.choices(LETTERS, k=6)) + "~" * rng.choice([0, 0, 20])
            found, passes = pattern.search(text), prefilter.passes(text.encode())
            assert passes or not found, (pattern.pattern, text)
            matched, ruled_out = matched + bool(found), ruled_out + (not passes)
    assert matched > 5000 and ruled_out > 5000


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("GET /healthz", "GET /healthz 200"),
        (r"(?i)^\s*(ping|heartbeat)\b", " HeartBeat sent"),
        (r"\b[A-Z]{3}-\d{6}\b", "case ABC-123456"),
        (r"\d{16}", "card 4111111111111111"),
        ("订单.*取消", "订单7已取消"),
    ],
)
def test_usual_patterns_pass_their_own_lines_and_rule_out_others(pattern, line):
    prefilter = Prefilter(["never-seen", pattern])
    assert prefilter.passes(line.encode())
    assert not prefilter.passes("2027-01-04 08:15:02 INFO GET /health-check 200 for AB-12 用户".encode())


def test_no_patterns_pass_nothing_and_a_vague_one_passes_everything():
    assert not Prefilter([]).passes(b"line") and not compile_any([]).search("line")
    assert Prefilter(["word", r"\S+"]).passes(b"line")


def test_patterns_in_a_set_keep_their_own_flags_and_quotes():
    any_of = compile_any([r"(?i)up", r"\Qa.b", "down"])
    assert [bool(any_of.search(text)) for text in ("UP", "a.b", "axb", "down", "DOWN")] == [1, 1, 0, 1, 0]
