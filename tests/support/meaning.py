"""An encoder with no model, whose texts are near only if they share words or concepts."""

import zlib

import numpy as np

from logsim.query.meaning import local
from logsim.query.meaning.encoder import BITS, Encoder, hyperplanes, unit
from logsim.query.meaning.wording import concepts_in, plain

WIDTH = 384


class ConceptEncoder(Encoder):
    def __init__(self, space: str = "concepts") -> None:
        self.space, self._hyperplanes = space, hyperplanes(WIDTH, BITS)
        self.encoded: list[str] = []

    def vectors(self, texts, with_concepts=True):
        self.encoded += texts
        rows = np.zeros((len(texts), WIDTH), np.float32)
        for row, words in zip(rows, map(plain, texts), strict=True):
            for weight, features in ((1, words.split()), (5, [f"concept {name}" for name in concepts_in(words)])):
                for feature in features:
                    row += weight * np.random.default_rng(zlib.crc32(feature.encode())).standard_normal(WIDTH)
        return unit(rows)


def install_encoder(monkeypatch, folder) -> ConceptEncoder:
    """It then stands for a model that is on the machine."""
    encoder = ConceptEncoder()
    monkeypatch.setattr(local, "load_encoder", lambda _: encoder)
    monkeypatch.setattr(local, "find_model", lambda _: folder)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: folder / "cache")
    return encoder
