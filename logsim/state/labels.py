"""Labels as the state stores them: one JSON text."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import msgspec

from logsim.state.source import LabelPairs

NO_LABELS = "{}"
OTHER = "other"  # in place of a template's id, or of a label's value
SCOPES = ("cluster", "environment", "namespace")  # an error that staging knows is still new to production


def label_text(pairs: Iterable[tuple[str, str]]) -> str:
    return msgspec.json.encode(dict(sorted(pairs))).decode()


def with_values_masked(text: str, masked: Callable[[str], str]) -> str:
    return label_text((name, masked(value)) for name, value in label_pairs(text))


@lru_cache(maxsize=1 << 14)
def label_pairs(text: str) -> LabelPairs:
    return tuple(msgspec.json.decode(text, type=dict[str, str]).items())
