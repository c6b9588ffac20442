"""The kernel's automaton, against Python's regexes."""

import random
import re

import pytest

from logsim.kernel.scan import MOST_STATES, Automaton
from logsim.rules.automata import START, States
from logsim.rules.traces import LINE_PATTERNS


def pattern_from(draw, depth=0):
    def piece():
        is_group = depth < 2 and draw.random() < 0.25
        atom = (
            f"({pattern_from(draw, depth + 1)})"
            if is_group
            else draw.choice(r"a b B 0 . \d \S \. [ab] [^a] (é)".split())
        )
        return atom + draw.choice(["", "", "", "?", "*", "+", "{2}", "{1,3}", "{2,}"][: 4 if is_group else 9])

    return "|".join("".join(piece() for _ in range(draw.randint(1, 3))) for _ in range(draw.randint(1, 2)))


def reference(patterns, text):
    for number, pattern in enumerate(patterns, 1):
        lengths = [len(text)] if pattern.endswith("$") else range(len(text), 0, -1)
        if length := next((n for n in lengths if re.fullmatch(pattern.encode(), text[:n])), 0):
            return number, length
    return 0, 0


@pytest.mark.parametrize("is_lazy", [False, True])
def test_the_first_pattern_wins_with_its_longest_match(is_lazy):
    draw, matches = random.Random(is_lazy), 0
    for _ in range(200):
        patterns = [draw.choice(["({})", "({})$", "(?i)({})"]).format(pattern_from(draw)) for _ in range(3)]
        automaton = Automaton(patterns, is_lazy)
        for _ in range(20):
            text = "".join(draw.choices("abB0. é", k=draw.randint(1, 7))).encode()
            assert automaton.first(text) == reference(patterns, text), (patterns, text)
            matches += automaton.first(text) != (0, 0)
    assert 1000 < matches < 3900


@pytest.mark.parametrize("pattern", ["(?=a)", "a*?", r"\ba", "^a", "a)", "(a"])
def test_what_it_cannot_match_is_refused(pattern):
    with pytest.raises(ValueError, match=r"automaton|brackets"):
        States([pattern])


def test_too_many_states_are_refused():
    with pytest.raises(ValueError, match="more than"):
        Automaton([".*a.{14}"])


def test_no_text_can_take_the_table_of_traces_past_that_limit():
    states, state = States([pattern for pattern, _ in LINE_PATTERNS]), START
    while state < min(len(states.matched), MOST_STATES):
        states.moves(state)
        state += 1
    assert len(states.matched) < MOST_STATES
