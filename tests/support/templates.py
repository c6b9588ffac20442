"""Lines in, templates out."""

import itertools
import random

from logsim import Miner

NAMES = "asha bruno chen dara emil fiona goran hana ivo jana kofi lucia".split()


def each(text, values):
    return [text.replace("@", str(value)) for value in values]


def interleaved(*groups):
    return [line for row in itertools.zip_longest(*groups) for line in row if line]


def templates_of(lines, miner=None):
    miner = miner or Miner()
    for line in lines:
        miner.learn(line)
    return sorted(template.text for template in miner.templates)


def made_up_word(draw: random.Random, syllables=3):
    """It can be read aloud, so no mask takes it for an id."""
    return "".join(draw.choice("bdklmt") + draw.choice("aeiou") for _ in range(syllables))


def sentences(count, seed=0):
    draw = random.Random(seed)
    return [" ".join(made_up_word(draw) for _ in range(draw.randint(5, 12))) for _ in range(count)]
