"""The automaton that tells which costly patterns could match."""

import random

import pytest

from logsim.kernel.masking import Gate


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_a_search_for_each_piece(seed):
    draw = random.Random(seed)

    def text(alphabet, fewest, most):
        return "".join(draw.choices(alphabet, k=draw.randint(fewest, most)))

    rules = [
        [[text("ab密", 1, 5) for _ in range(2)], [text("ab:", 0, 3)], [text("a:", 0, 1)]]
        for _ in range(draw.randint(1, 128))
    ]
    gate = Gate(rules)
    for line in (text("abAB密码:\ud800", 0, 12) for _ in range(300)):
        expected = [
            number
            for number, lists in enumerate(rules)
            if all(any(piece in line.lower() for piece in pieces) for pieces in lists)
        ]
        assert list(gate.open_rules(line)) == expected, line


@pytest.mark.parametrize("rules", [[(["a"], ["b"])] * 129, [(["a" * 70_000], [""])]])
def test_more_than_fits_is_refused(rules):
    with pytest.raises(ValueError, match="too many"):
        Gate(rules)


def test_a_space_stands_for_any_run_of_white_space():
    gate = Gate([(["a b"], [""])])
    assert [bool(gate.open_rules(line)) for line in ("a b", "a \t\n b", "ab")] == [True, True, False]
