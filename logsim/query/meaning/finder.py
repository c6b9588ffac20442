"""The nearest templates to a text: codes choose a shortlist, and vectors put it in order."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from logsim.query.meaning.cache import Cache
from logsim.query.meaning.encoder import Encoder

SHORTLIST = 1000  # codes alone find far less than vectors; among 50,000, this holds 93% of the nearest ten
MAX_ANSWERS = 200


class Finder:
    def __init__(self, encoder: Encoder, cache: Cache) -> None:
        self._encoder, self.cache, self.space = encoder, cache, encoder.space
        self._vector = lru_cache(64)(lambda text: encoder.vectors([text])[0])  # the page repeats its search

    def missing(self, ids: Sequence[str]) -> list[str]:
        return [key for key in ids if key not in self.cache]

    def encode(self, texts: Mapping[str, str]) -> None:
        """`texts` are by id."""
        if ids := self.missing(list(texts)):
            vectors = self._encoder.vectors([texts[key] for key in ids])
            self.cache.add(ids, self._encoder.codes(vectors), vectors)

    def closest(self, text: str, ids: Sequence[str]) -> dict[str, float]:
        """The cosines of the nearest of those that have been encoded, the highest first."""
        vector, known = self._vector(text), [key for key in ids if key in self.cache]
        differing = self.cache.codes(known) ^ self._encoder.codes(vector).view(np.uint64)
        nearest = np.argsort(np.bitwise_count(differing).sum(axis=1, dtype=np.uint16), kind="stable")[:SHORTLIST]
        shortlist, vectors = self.cache.vectors([known[place] for place in nearest])
        if not shortlist:
            return {}
        cosines = (vectors * vector).sum(axis=1)
        return {shortlist[at]: round(float(cosines[at]), 3) for at in np.argsort(-cosines, kind="stable")[:MAX_ANSWERS]}
