"""Puts what words and meaning find in one order."""

import re
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from logsim.query.meaning.wording import folded, plain

MAX_BY_MEANING = 20
MIN_COSINE = 0.3  # unrelated texts seldom reach it
WORD_WEIGHT = 0.1  # added to the cosine of a template that has all of the search's words

MatchKind = Literal["phrase", "words", "meaning"]


class Hit(NamedTuple):
    match: MatchKind
    relevance: float  # the higher, the earlier


def rank(
    search: str, texts: Mapping[str, str], by_words: Collection[str], cosines: Mapping[str, float]
) -> dict[str, Hit]:
    """First the exact phrase, then all of its words, then the rest by meaning. All are by id.

    `by_words` are those that a word search finds, and all stay. But one that has the words only inside longer ones,
    as `program` has `ram`, takes its place by its meaning. `texts` holds those and the keys of `cosines`.
    """
    wanted, literal = plain(search).split(), " ".join(folded(search).split()).strip('"“”「」 ')
    phrase, words = _whole(" ".join(wanted) or literal), list(map(_whole, set(wanted)))
    hits, near = {}, {}
    for key, text in texts.items():
        folded_text, cosine = folded(text), cosines.get(key, 0)
        own = f"{plain(text)}\n{folded_text}"
        share = sum(bool(word.search(own)) for word in words) / max(len(words), 1)
        if literal and phrase.search(own):
            hits[key] = Hit("phrase", 6 + 2 * (literal in folded_text) + cosine)
        elif share == 1 or (key in by_words and not all(word in own for word in wanted)):  # or by its id or service
            hits[key] = Hit("words", 4 + cosine)
        elif key in by_words:
            hits[key] = Hit("words", cosine + WORD_WEIGHT)
        elif (relevance := cosine + WORD_WEIGHT * share) >= MIN_COSINE:
            near[key] = Hit("meaning", relevance)
    return hits | dict(sorted(near.items(), key=lambda pair: (-pair[1].relevance, pair[0]))[:MAX_BY_MEANING])


def _whole(words: str) -> re.Pattern[str]:
    """Chinese has no spaces, so there any place may be a word's edge."""
    return re.compile(rf"(?:(?<![a-z])|(?![a-z])){re.escape(words)}(?:(?<![a-z])|(?![a-z]))")
