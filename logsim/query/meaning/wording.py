"""Normalises a template or a search: for comparing words, and for a sentence encoder, which expects plain ones."""

import errno
import re
import unicodedata
from functools import cache
from importlib.resources import files

from logsim.rules.words import SLOT_PATTERN

MAX_TEXT_LENGTH = 1000  # characters; the model reads fewer still

_SLOT = re.compile(SLOT_PATTERN)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CHINESE = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_CHINESE}]+|[^\W_{_CHINESE}]+(?:'[a-z]+)?")


def folded(text: str) -> str:
    """In one case, and with full-width forms as ASCII."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def plain(text: str) -> str:
    """Without slots and punctuation, in lower case, and with `camelCase` and `snake_case` as separate words."""
    text = _SLOT.sub(" ", unicodedata.normalize("NFKC", text[:MAX_TEXT_LENGTH]))
    return " ".join(_WORD.findall(_HUMP.sub(" ", text))).lower()


def glossary() -> list[list[str]]:
    """Each concept's terms."""
    lines = files(__package__).joinpath("glossary.txt").read_text(encoding="utf-8").splitlines()
    return [line.split(", ") for line in lines if line and not line.startswith("#")]


def concepts_in(words: str) -> list[str]:
    """The names of the glossary's concepts that a plain text mentions."""
    names, pattern = _terms()
    return list(dict.fromkeys(names[term] for term in pattern.findall(words)))


def spelled_out(words: str) -> str:
    """With its concept in place of each errno name, which the model cannot read: `eacces` is `permission denied`."""
    names, _ = _terms()
    return " ".join(names.get(word, word) if hasattr(errno, word.upper()) else word for word in words.split())


@cache
def _terms() -> tuple[dict[str, str], re.Pattern[str]]:
    listed = {plain(term): terms[0] for terms in glossary() for term in terms}
    names = {form: name for term, name in listed.items() for form in _inflections(term)} | listed
    longest_first = sorted(names, key=len, reverse=True)
    english = "|".join(term for term in longest_first if term.isascii())
    chinese = "|".join(term for term in longest_first if not term.isascii())
    return names, re.compile(rf"\b(?:{english})\b|{chinese}")


def _inflections(term: str) -> list[str]:
    """More than are English, which does no harm. Abbreviations have none, or `ram` would take `ramming`."""
    if not term.isascii() or len(term) < 4:
        return [f"{term}s"]
    stems = (term.removesuffix("e"), term + term[-1])
    return [f"{term}s", *(stem + ending for stem in stems for ending in ("es", "ed", "ing"))]
