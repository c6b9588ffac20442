"""The questions of `questions.toml`, and the templates among which they are asked."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.loghub import read_systems
from logsim import Miner
from logsim.mining.similarity import bare_words
from logsim.rules.words import SLOT_PATTERN


@dataclass(frozen=True)
class Question:
    text: str
    answers: frozenset[str]  # templates' texts
    languages: str  # of the question and of its answers
    part: str  # tuning or fresh


def mined(folder: Path) -> dict[str, set[str]]:
    """For each labelled event, as `System/E1`, the templates that logsim gives its lines."""
    templates = defaultdict(set)
    for system in read_systems(folder):
        miner = Miner()
        matches = [miner.learn(line, now=0) for line in system.lines]
        for event, match in zip(system.event_ids, matches, strict=True):
            if match and (template := miner.get(match.template_id)):
                templates[f"{system.name}/{event}"].add(template.text)
    return templates


def plain_words(template: str) -> list[str]:
    return bare_words(re.sub(SLOT_PATTERN, " ", template))


def read_questions(folder: Path) -> tuple[list[str], list[Question]]:
    """All templates, and the questions. Exits if a question shares a word with one of its answers."""
    events, questions = mined(folder), []
    texts = set().union(*events.values())
    parts = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for part, need in ((part, need) for part, needs in parts.items() for need in needs):
        answers = {need["template"]} if "template" in need else set().union(*map(events.get, need["answers"]))
        texts |= answers
        for language in ("english", "chinese"):
            languages = f"{language.title()} to {'Chinese' if 'template' in need else 'English'}"
            questions.append(Question(need[language], frozenset(answers), languages, part))
    faults = [
        f"{question.text!r} shares {shared} with {answer!r}"
        for question in questions
        for answer in question.answers
        if (shared := set(bare_words(question.text)) & set(plain_words(answer)))
    ]
    if faults:
        raise SystemExit("\n".join(faults))
    return sorted(texts), questions
