"""Groups logs into templates. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
_MODULES = "kernel.mining library mining.settings mining.similarity query.meaning.hashing reading.settings"


def __getattr__(name: str) -> object:
    """Imports on first use, so that a command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'logsim' has no attribute {name!r}")
    modules = (import_module(f"logsim.{module}") for module in _MODULES.split())
    globals()[name] = found = next(getattr(module, name) for module in modules if hasattr(module, name))
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
