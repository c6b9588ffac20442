"""SimHash for any English or Chinese text."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from statistics import median
from typing import Literal

from xxhash import xxh3_64_intdigest

from logsim.kernel.mining import combine
from logsim.rules.chinese import jieba_idf, split_chinese

_WORDS = re.compile(r"([\u3400-\u9fff]+)|[^\W\u3400-\u9fff]+")


def bare_words(text: str) -> list[str]:
    """In lower case, without punctuation."""
    return [word for run in _WORDS.finditer(text.lower()) for word in (split_chinese(run[1]) if run[1] else [run[0]])]


@cache
def _jieba_median() -> float:
    return median(jieba_idf().values())


def simhash(text: str, weights: Literal["tf", "tfidf"] = "tf", idf: Mapping[str, float] | None = None) -> int:
    """A 64-bit fingerprint; similar texts differ in few bits.

    A word weighs its frequency in the text. With `weights="tfidf"` or an `idf` table, that is multiplied by its
    inverse document frequency from `idf`, or else from jieba's table; a word not in the table gets the median.
    """
    if weights not in ("tf", "tfidf"):
        raise ValueError(f"weights must be 'tf' or 'tfidf', not {weights!r}")
    counts = Counter(bare_words(text))
    table: Mapping[str, float] = {}
    unknown = 1.0
    if idf:
        table, unknown = idf, 1.0 if counts.keys() <= idf.keys() else median(idf.values())
    elif weights == "tfidf":
        table, unknown = jieba_idf(), _jieba_median()
    return combine(
        (xxh3_64_intdigest(word.encode()), count * table.get(word, unknown)) for word, count in counts.items()
    )
