"""Turns the patterns of layouts.toml into the trie that `LayoutTable` walks."""

import re
from collections.abc import Iterator
from functools import cache

import msgspec

from logsim.kernel.reading import Headers, LayoutTable, Part, Step, Trait
from logsim.reading.settings import InputSettings
from logsim.rules.layouts import FORMS, LAYOUTS
from logsim.rules.levels import LEVELS

_TOKEN = re.compile(r"\{(\w+)(?::(\w+))?\}|\\(.)|(\)\?|.)", re.DOTALL)
_OWN_PARTS = {
    **dict.fromkeys(("time", "named_time", "short_time", "epoch"), "time"),
    **dict.fromkeys(("priority", "severity"), "priority"),
    **dict.fromkeys(("program", "system_program", "replica"), "service"),
    **{name: name for name in ("method", "route", "status")},
}
_NO_PART = int(Part.PARTS)
_LITERAL, _BLANKS, _WORD = int(Step.LITERAL_STEP), int(Step.BLANKS_STEP), int(Step["WORD_STEP"])
_BLANK = (_BLANKS, 0, _NO_PART, 0)

_Step = tuple[int, int, int, int]  # kind; a literal's byte, a form, or the byte that ends a field; part; level
_Steps = tuple[_Step, ...]


class _Node(msgspec.Struct):
    step: _Step
    children: dict[_Step, "_Node"] = {}
    pattern: int = 0  # this and the next two are set where a pattern ends
    layout: int = 0
    traits: int = 0


def _literal(text: str, level: int = 0) -> _Steps:
    return tuple((_LITERAL, byte, _NO_PART, level) for byte in text.encode())


def _sign(word: str, level: str) -> _Steps:
    """Only the last byte has the level, so that words that start alike share their nodes."""
    return _literal(word[:-1]) + _literal(word[-1], LEVELS.index(level))


def _spellings(tokens: Iterator[re.Match[str]], levels: dict[str, str]) -> list[_Steps]:
    """Every sequence of steps that a pattern, or a group in it, stands for."""
    done: list[_Steps] = []
    current: list[_Steps] = [()]
    for token in tokens:
        field, part, escaped, other = token.groups()
        if other in (")", ")?"):
            return done + current + [()] * (other == ")?")
        if other == "|":
            done, current = done + current, [()]
            continue
        if other == "(":
            options = _spellings(tokens, levels)
        elif field == "sign":
            options = [_sign(word, level) for word, level in levels.items()]
        elif field:
            part = part or _OWN_PARTS.get(field, "skip")
            kind, form = (
                (Step.FORM_STEP, list(FORMS).index(field)) if field in FORMS else (Step[f"{field.upper()}_STEP"], 0)
            )
            options = [((kind, form, _NO_PART if part == "skip" else Part[f"{part.upper()}_PART"], 0),)]
        else:
            options = [(_BLANK,) if other == " " else _literal(escaped or other)]
        current = [steps + option for steps in current for option in options]
    return done + current


def _in_context(steps: _Steps) -> Iterator[_Step]:
    """A field ends at the literal after it; a blank before another takes one space, and so does the last."""
    for step, following in zip(steps, (*steps[1:], None), strict=True):
        if step is _BLANK:
            yield _literal(" ")[0] if following is _BLANK else step if following else (Step.LAST_BLANK_STEP, *step[1:])
        elif step[0] >= _WORD and following and following[0] == _LITERAL:
            yield (step[0], following[1], *step[2:])
        else:
            yield step


@cache
def layout_table(with_containers: bool = True) -> LayoutTable:
    root, patterns = _Node((0, 0, 0, 0)), 0
    for number, layout in enumerate(LAYOUTS.values(), 1):
        traits = sum(Trait[name.upper()] for name in layout.traits)
        if traits & Trait.CONTAINER and not with_containers:
            continue
        for pattern in layout.patterns:
            for steps in _spellings(_TOKEN.finditer(pattern), layout.levels):
                node, patterns = root, patterns + 1
                for step in _in_context(steps):
                    node = node.children.get(step) or node.children.setdefault(step, _Node(step))
                if not node.pattern:
                    node.pattern, node.layout, node.traits = patterns, number, traits
    nodes, rows = [root], []
    for node in nodes:  # breadth first, which puts siblings side by side
        rows.append([len(nodes), len(node.children), node.pattern, *node.step, node.layout, node.traits])
        nodes += reversed(node.children.values())
    return LayoutTable(rows)


def headers_for(settings: InputSettings, cached: bool) -> Headers:
    return Headers(layout_table(with_containers=settings.format != "plain"), cached, settings.own_levels)
