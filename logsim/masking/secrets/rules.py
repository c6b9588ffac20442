"""A pattern that runs only on the texts that contain one of its keywords."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from logsim.masking._gate import Gate
from logsim.masking.edits import Edit

SECRET, TEXT, EMAIL = "<SECRET>", "<TEXT>", "<EMAIL>"

Judge = Callable[[re.Match[str]], Iterable[Edit]]


class Pattern:
    """Compiled on first use, to keep start-up short. It ignores ASCII case, and a space also matches a line end."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source.replace(" ", r"\s"), re.IGNORECASE | re.ASCII)


def as_secret(found: re.Match[str]) -> Iterable[Edit]:
    return [(*found.span("value"), SECRET)]


def as_text(found: re.Match[str]) -> Iterable[Edit]:
    return [(*found.span("value"), TEXT)]


def each_pair(firsts: str, lasts: str) -> str:
    """`a|b` and `c|d` give `ac|ad|bc|bd`."""
    return "|".join(first + last for first in firsts.split("|") for last in lasts.split("|"))


class Rule(Pattern):
    def __init__(self, hints: str, pattern: str, marks: str = "", judge: Judge = as_secret) -> None:
        """`hints` and `marks` are `|`-separated lists. The pattern runs only on a text that has one from each list.

        So every match must contain one of each, both in raw text and in masked text.

        `judge` turns a match into edits. By default the group `value` is a secret.
        """
        super().__init__(pattern)
        self.signs, self.judge = (hints.split("|"), marks.split("|")), judge

    def edits(self, text: str) -> Iterator[Edit]:
        return (edit for found in self.compiled.finditer(text) for edit in self.judge(found))


class RuleSet:
    def __init__(self, rules: list[Rule]) -> None:
        self.rules, self.gate = rules, Gate([rule.signs for rule in rules])

    def edits(self, text: str) -> Iterator[Edit]:
        for number in self.gate.open_rules(text):
            yield from self.rules[number].edits(text)
