"""Finds the templates that a piece of a line comes from, such as a path, or some Chinese with a name in it."""

import re
from collections.abc import Mapping, Sequence
from heapq import nlargest

from logsim.rules.words import SLOT_PATTERN

MAX_TOKENS = 40  # of the piece
MAX_TRIED = 200  # templates
ANY = "<*>"

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese, where each character is a token
_TOKEN = re.compile(rf"(?i:{SLOT_PATTERN})|[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_AFTER_A_HYPHEN = re.compile("-[a-z]+")  # `how-to-bake` is one value


def with_piece(piece: str, masked: str, texts: Mapping[str, str]) -> set[str]:
    """The ids of the texts that have most of the piece's words in a row, with slots for the rest. All are case-folded.

    Punctuation is passed over. `masked` is the piece with its values masked.
    """
    tokens = _TOKEN.findall(piece)[:MAX_TOKENS]
    words = [token for token in tokens if token.isalpha()]
    plain = set(words).intersection(_TOKEN.findall(masked))
    whole_words = sum(word in plain for word in _TOKEN.findall(_AFTER_A_HYPHEN.sub("", piece))[:MAX_TOKENS])
    needed = max(whole_words / 2, 1 if "/" in piece or len(words) < 2 else 2)  # a path may have one word of its own
    shared = {key: count for key, text in texts.items() if (count := sum(map(text.__contains__, words))) >= needed}
    likely = nlargest(MAX_TRIED, shared, key=shared.__getitem__)
    scores = {key: _words_in_place(tokens, plain, _TOKEN.findall(texts[key])) for key in likely}
    best = max([needed, *scores.values()])
    return {key for key, score in scores.items() if score == best}


def _words_in_place(tokens: Sequence[str], plain: set[str], template: Sequence[str]) -> int:
    """In the best alignment with a stretch of the template. Only `<*>` can stand for a plain word."""
    scores = dict.fromkeys(range(len(template)), 0)  # by the place in the template that comes next
    for token in tokens:
        steps = []
        for place, score in scores.items():
            own = template[place] if place < len(template) else ""
            if own == token:
                steps.append((score + 1, place + 1))
            elif own == ANY or (own.startswith("<") and token not in plain):
                steps += [(score, place), (score, place + 1)]
        scores = {place: score for score, place in sorted(steps)}
    return max(scores.values(), default=0)
