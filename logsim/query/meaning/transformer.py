"""The forward pass of a BERT or XLM-RoBERTa encoder, in NumPy, from safetensors weights.

sentence-transformers would do the same, but installs 6 GB with PyTorch.
"""

from pathlib import Path
from typing import Any, Literal

import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16, in which some weights are stored)
import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Floats = NDArray[np.float32]

_WORDS = "embeddings.word_embeddings.weight"


class Architecture(msgspec.Struct):
    """What is read of `config.json`. A model that needs another forward pass fails to decode."""

    model_type: Literal["bert", "xlm-roberta"]
    hidden_act: Literal["gelu"]
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float
    pad_token_id: int
    position_embedding_type: Literal["absolute"] = "absolute"


class Transformer:
    def __init__(self, architecture: Architecture, weights: Path) -> None:
        self._architecture, self.width = architecture, architecture.hidden_size
        file: Any = safe_open(weights, "numpy")
        self._words = file.get_slice(_WORDS)  # nine tenths of the weights, and few of its rows are ever read
        names = [name for name in file.offset_keys() if name != _WORDS]
        self._weights: dict[str, Floats] = {name: file.get_tensor(name).astype(np.float32) for name in names}

    def run(self, tokens: NDArray[np.int64]) -> Floats:
        """Each token's state, by text, place and dimension. The texts have one length, so none is padded."""
        texts, length = tokens.shape
        first = self._architecture.pad_token_id + 1 if self._architecture.model_type == "xlm-roberta" else 0
        rows = [self._words[token : token + 1] for token in tokens.ravel().tolist()]
        states = np.concatenate(rows).astype(np.float32).reshape(texts, length, -1)
        states += self._weights["embeddings.position_embeddings.weight"][first : first + length]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalise("embeddings", states.reshape(texts * length, -1))
        for number in range(self._architecture.num_hidden_layers):
            layer = f"encoder.layer.{number}"
            states += self._linear(f"{layer}.attention.output.dense", self._attend(layer, states, texts))
            states = self._normalise(f"{layer}.attention.output", states)
            states += self._linear(f"{layer}.output.dense", _gelu(self._linear(f"{layer}.intermediate.dense", states)))
            states = self._normalise(f"{layer}.output", states)
        return states.reshape(texts, length, -1)

    def _attend(self, layer: str, states: Floats, texts: int) -> Floats:
        shape = (texts, len(states) // texts, self._architecture.num_attention_heads, -1)
        queries, keys, values = (
            self._linear(f"{layer}.attention.self.{name}", states).reshape(shape).swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        scores = queries @ keys.swapaxes(2, 3) * queries.shape[-1] ** -0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        attended: Floats = shares / shares.sum(axis=-1, keepdims=True) @ values
        return attended.swapaxes(1, 2).reshape(states.shape)

    def _linear(self, name: str, states: Floats) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalise(self, name: str, states: Floats) -> Floats:
        centred: Floats = states - states.mean(axis=-1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + self._architecture.layer_norm_eps)
        return centred * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(values: Floats) -> Floats:
    """The usual approximation by tanh, since NumPy has no erf. It is off by less than 0.001."""
    result: Floats = 0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values)))
    return result
