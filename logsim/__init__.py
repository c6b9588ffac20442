"""Groups logs into templates. docs/library.md describes these names."""

from logsim.kernel.mining import FingerprintIndex, Template, hamming
from logsim.library import Match, Miner
from logsim.mining.settings import MiningSettings, PinSettings
from logsim.mining.similarity import simhash
from logsim.query.meaning.hashing import SemanticCode, semantic_hash
from logsim.reading.settings import InputSettings

__all__ = [
    "FingerprintIndex",
    "InputSettings",
    "Match",
    "Miner",
    "MiningSettings",
    "PinSettings",
    "SemanticCode",
    "Template",
    "hamming",
    "semantic_hash",
    "simhash",
]
