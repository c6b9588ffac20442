"""Turns texts into unit vectors, and vectors into binary codes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from hashlib import file_digest
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from sentencepiece import SentencePieceProcessor
from threadpoolctl import ThreadpoolController
from xxhash import xxh3_64

from logsim.errors import LogsimError
from logsim.query.meaning.model_files import CONFIG, FILES, PIECES, POOLING, WEIGHTS
from logsim.query.meaning.transformer import Architecture, Floats, Transformer
from logsim.query.meaning.wording import concepts_in, glossary, plain, spelled_out

METHOD = 2  # raise it with any change that gives a text another vector or code
BITS = 256
MAX_TOKENS = 64  # of a text's own words; a template says what it is about early on
TOKENS_AT_ONCE = 512

# XLM-RoBERTa's vocabulary, which multilingual encoders share, is SentencePiece's moved up by one, after these.
_START, _END, _UNKNOWN = 0, 2, 3

# On a busy machine the threads of BLAS spin while they wait for each other, which is many times slower than one.
one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")


class _Pooling(msgspec.Struct):
    pooling_mode_cls_token: bool  # or else the mean of the tokens


class Encoder:
    """Vectors and codes can be compared only if their encoders have the same `space`."""

    def __init__(self, folder: Path) -> None:
        try:
            architecture = msgspec.json.decode((folder / CONFIG).read_bytes(), type=Architecture)
            self._pooling = msgspec.json.decode((folder / POOLING).read_bytes(), type=_Pooling)
            self._pieces = SentencePieceProcessor(str(folder / PIECES))
            self._transformer = Transformer(architecture, folder / WEIGHTS)
            # All of a model's vectors lean one way. Without that part, bits are balanced and unrelated texts score 0.
            self._centre = self.model_vectors([terms[0] for terms in glossary()]).mean(axis=0)
        except (OSError, RuntimeError, KeyError, ValueError, msgspec.DecodeError, SafetensorError) as error:
            raise LogsimError(f"cannot load the model in {folder}: {error}") from None
        self._hyperplanes = hyperplanes(architecture.hidden_size, BITS)
        self.space = _space_of(folder)

    def vectors(self, texts: Sequence[str], with_concepts: bool = True) -> Floats:
        """A row for each text. One with no words gets zeros, and so is near nothing."""
        words = [spelled_out(plain(text)) for text in texts]
        vectors = unit(self.model_vectors(words) - self._centre)
        # Half of the vector is of the words alone, or broad concepts would drown what is particular to the text.
        if with_concepts and (notes := {at: found for at, each in enumerate(words) if (found := concepts_in(each))}):
            noted = self.model_vectors([words[at] for at in notes], list(map(" ".join, notes.values())))
            vectors[list(notes)] += unit(noted - self._centre)
        vectors[[not any(map(str.isalpha, each)) for each in words]] = 0
        return unit(vectors)

    def codes(self, vectors: Floats) -> NDArray[np.uint8]:
        """The side of each hyperplane on which each vector lies, packed. A code's start is itself a shorter code."""
        with one_thread():
            return np.packbits(vectors @ self._hyperplanes > 0, axis=-1)

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        """A row for each of `texts`."""
        rows: list[list[float]] = np.einsum("id,jd->ij", self.vectors(texts), self.vectors(others)).tolist()
        return rows

    def model_vectors(self, texts: Sequence[str], notes: Sequence[str] | None = None) -> Floats:
        """As the model gives them. A note follows its text, even if that is cut."""
        by_length = defaultdict[int, list[tuple[int, list[int]]]](list)
        for place, text in enumerate(texts):
            tokens = [_START, *self._tokens(text), *self._tokens(notes[place] if notes else ""), _END]
            by_length[len(tokens)].append((place, tokens))
        vectors = np.empty((len(texts), self._transformer.width), np.float32)
        for length, group in by_length.items():
            for start in range(0, len(group), step := TOKENS_AT_ONCE // length):
                places, batch = zip(*group[start : start + step], strict=True)
                with one_thread():
                    states = self._transformer.run(np.array(batch))
                vectors[list(places)] = states[:, 0] if self._pooling.pooling_mode_cls_token else states.mean(axis=1)
        return unit(vectors)

    def _tokens(self, text: str) -> list[int]:
        return [piece + 1 if piece else _UNKNOWN for piece in self._pieces.encode(text)[:MAX_TOKENS]]


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


@cache
def hyperplanes(dimensions: int, count: int, seed: int = 0) -> Floats:
    """Random, at right angles to each other, and the same everywhere: NumPy never changes `RandomState`.

    At 256 bits, codes trained by ITQ or an autoencoder find hardly more.
    """
    with one_thread():
        normals, triangle = np.linalg.qr(np.random.RandomState(seed).standard_normal((count, dimensions)).T)
    signed: Floats = (normals * np.sign(np.diag(triangle))).astype(np.float32)
    return signed


def _space_of(folder: Path) -> str:
    digest = xxh3_64(f"{METHOD} {glossary()}".encode())
    for name in FILES:
        with (folder / name).open("rb") as file:
            file_digest(file, lambda: digest)
    return digest.hexdigest()[:12]
