"""Three ways of turning unit vectors into bits. Each is fitted to some vectors, and returns its hash function."""

from collections.abc import Callable

import numpy as np

from logsim.query.meaning.encoder import hyperplanes
from logsim.query.meaning.transformer import Floats

Hash = Callable[[Floats], np.ndarray]  # a row of booleans for each vector


def random_hyperplanes(training: Floats, bits: int, seed: int) -> Hash:
    normals = hyperplanes(training.shape[1], bits, seed)
    return lambda vectors: vectors @ normals > 0


def itq(training: Floats, bits: int, seed: int, rounds: int = 50) -> Hash:
    """Iterative quantisation: the principal components, rotated so that taking their signs loses least."""
    components = np.linalg.svd(training, full_matrices=False).Vh[:bits].T
    projected, rotation = training @ components, hyperplanes(bits, bits, seed)
    for _ in range(rounds):
        left, _, right = np.linalg.svd(projected.T @ np.sign(projected @ rotation))
        rotation = left @ right
    return lambda vectors: vectors @ components @ rotation > 0


def autoencoder(training: Floats, bits: int, seed: int, steps: int = 1000, batch: int = 128) -> Hash:
    """In the manner of NASH: a hidden layer, Bernoulli bits with a straight-through gradient, and a linear decoder.

    The loss is the squared error of the rebuilt vector, plus the bits' divergence from fair coins. Adam lowers it.
    """
    rng, width, hidden = np.random.default_rng(seed), training.shape[1], 512
    scale, divergence_weight, rate = np.float32(width**0.5), 0.01, 0.003
    shapes = [(width, hidden), (hidden, bits), (bits, width)]
    weights = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    first, second, decoder = weights
    for step in range(1, steps + 1):
        inputs = training[rng.integers(len(training), size=batch)] * scale
        logits = (states := np.tanh(inputs @ first)) @ second
        chances = 0.5 + 0.5 * np.tanh(logits / 2)
        signs = np.sign(chances - rng.random(chances.shape, np.float32))
        at_output = (signs @ decoder - inputs) / batch
        at_logits = (2 * at_output @ decoder.T + divergence_weight * logits / batch) * chances * (1 - chances)
        gradients = [inputs.T @ (at_logits @ second.T * (1 - states**2)), states.T @ at_logits, signs.T @ at_output]
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            size = rate * (1 - step / steps) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            weight -= size * mean / (np.sqrt(square) + 1e-8)
    return lambda vectors: np.tanh(vectors * scale @ first) @ second > 0


METHODS = {"random hyperplanes": random_hyperplanes, "ITQ": itq, "autoencoder": autoencoder}
