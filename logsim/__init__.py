"""Groups logs into templates. docs/library.md describes these names."""

from logsim.events.settings import InputSettings
from logsim.library import Match, Miner
from logsim.mining._fingerprints import FingerprintIndex, hamming
from logsim.mining._shape import Template
from logsim.mining.settings import MiningSettings, PinSettings
from logsim.mining.similarity import simhash
from logsim.query.meaning.hashing import SemanticCode, semantic_hash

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
