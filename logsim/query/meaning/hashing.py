"""Semantic hashes: binary codes whose Hamming distance follows meaning."""

from functools import cache
from typing import TYPE_CHECKING, Literal, Self

from logsim.query.meaning.settings import DEFAULT_MODEL

if TYPE_CHECKING:
    from logsim.query.meaning.encoder import Encoder


class SemanticCode(int):
    """A code, with the `space` that names the model and the settings that made it."""

    space: str

    def __new__(cls, value: int, space: str) -> Self:
        code = super().__new__(cls, value)
        code.space = space
        return code

    def __reduce__(self) -> tuple[type[Self], tuple[int, str]]:
        return type(self), (int(self), self.space)


def semantic_hash(text: str, bits: Literal[64, 128, 256] = 256, model: str = DEFAULT_MODEL) -> SemanticCode:
    """A code for English or Chinese text; texts of like meaning differ in few bits. It needs `logsim[semantic]`.

    `model` is a folder, or a name on the Hugging Face hub, which the first call downloads.
    """
    if bits not in (64, 128, 256):
        raise ValueError(f"bits must be 64, 128 or 256, not {bits!r}")
    encoder = load_encoder(str(model))
    (code,) = encoder.codes(encoder.vectors([text]))
    return SemanticCode(int.from_bytes(code[: bits // 8].tobytes()), f"{encoder.space}-{bits}")


@cache
def load_encoder(model: str) -> "Encoder":
    from logsim.query.meaning.model_files import fetch_model

    folder = fetch_model(model)  # first, since it says what to install

    from logsim.query.meaning.encoder import Encoder

    return Encoder(folder)
