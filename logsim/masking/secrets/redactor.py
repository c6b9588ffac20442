"""Masks secrets in templates, and in the raw text that is shown beside them."""

from collections.abc import Iterable, Iterator

from logsim.masking._masks import Masker
from logsim.masking.edits import Edit, apply_edits, edits_by_pattern, without_overlaps
from logsim.masking.secrets._escapes import escapes
from logsim.masking.secrets._screen import is_suspect
from logsim.masking.secrets.catalogue import in_masked_text, in_raw_text
from logsim.masking.secrets.readings import Search, search_any_spacing, search_edited
from logsim.masking.secrets.rules import SECRET
from logsim.patterns import compile_pattern


def _in_any_reading(text: str, search: Search) -> Iterator[Edit]:
    yield from search_any_spacing(text, search)
    if edits := escapes(text):
        yield from search_edited(edits, text, lambda plain: search_any_spacing(plain, search))


def _merged(edits: Iterable[Edit]) -> list[Edit]:
    """Where several matches start at one place, <SECRET> wins over the other slots."""
    found = list(edits)
    secrets = {start for start, _, slot in found if slot == SECRET}
    return without_overlaps((start, stop, SECRET if start in secrets else slot) for start, stop, slot in found)


def secrets_in_words(masked: str) -> list[Edit]:
    """The secrets that the masks have left in a message."""
    return _merged(_in_any_reading(masked, in_masked_text)) if is_suspect(masked) else []


def built_in_secrets(text: str) -> Iterator[Edit]:
    """Includes all that is masked in the text's template, by making that template and tracing its finds back."""
    yield from _in_any_reading(text, in_raw_text)
    if masks := Masker().edits_for(text if text.isascii() else text.encode(errors="replace").decode()):
        yield from (edit for edit in search_edited(masks, text, secrets_in_words) if edit[2] != "<ID>")


class Redactor:
    """Masks the secrets in raw text, and leaves the rest as it is."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = [compile_pattern(pattern) for pattern in patterns]

    def own_secrets(self, text: str) -> list[Edit]:
        """What the user's patterns find."""
        return without_overlaps(edit for pattern in self._patterns for edit in edits_by_pattern(pattern, SECRET, text))

    def secrets(self, text: str) -> list[Edit]:
        own = _in_any_reading(text, self.own_secrets) if self._patterns else ()
        found = [*self.own_secrets(text), *own, *(built_in_secrets(text) if is_suspect(text) else ())]
        return _merged(found) if found else []

    def redact(self, text: str) -> str:
        return apply_edits(text, self.secrets(text))
