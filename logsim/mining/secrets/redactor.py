"""Masks secrets in templates, and in the raw text that is shown beside them."""

from collections.abc import Iterable, Iterator

from logsim.kernel.masking import escapes, is_suspect, may_uncover
from logsim.kernel.scan import key_kind
from logsim.mining.masking.edits import Edit, apply_edits, edits_by_pattern, without_overlaps
from logsim.mining.secrets.readings import Search, search_any_spacing, search_edited
from logsim.mining.secrets.search import by_patterns, in_masked_text, in_raw_text, repeats
from logsim.mining.secrets.values import masks_of
from logsim.rules.outcomes import OUTCOME_WORDS
from logsim.rules.patterns import compile_pattern
from logsim.rules.secrets import SECRET, WORDS, Kind, part
from logsim.rules.vocabulary import words_of

_NO_NAMES = WORDS["states"] | WORDS["nouns"] | WORDS["products"] | OUTCOME_WORDS


def _in_any_reading(text: str, search: Search) -> Iterator[Edit]:
    yield from search_any_spacing(text, search)
    if edits := escapes(text):
        yield from search_edited(edits, text, lambda plain: search_any_spacing(plain, search))


def _merged(found: list[Edit]) -> list[Edit]:
    """Where several matches start at one place, <SECRET> wins over the other slots."""
    secrets = {start for start, _, slot in found if slot == SECRET}
    return without_overlaps((start, stop, SECRET if start in secrets else slot) for start, stop, slot in found)


def secrets_in_words(masked: str) -> list[Edit]:
    """The secrets that the masks have left in a message."""
    if not is_suspect(masked):
        return []
    found = list(_in_any_reading(masked, in_masked_text))
    if any(slot == SECRET for _, _, slot in found):
        return _merged([*found, *repeats(masked, found)])
    return without_overlaps(found)


def secrets_that_masks_uncover(message: str) -> list[Edit]:
    """The secrets that would stay as words in a template, because the masks take away what shows them to be secrets.

    That can be an escaped key, or the URL that holds a password which the message then repeats.
    """
    if not may_uncover(message) or not (found := list(_in_any_reading(message, by_patterns))):
        return []
    masks = masks_of(message)
    secrets = without_overlaps(edit for edit in (*found, *repeats(message, found)) if edit[2] == SECRET)
    if left := _left_as_words(message, secrets, masks):
        return _left_as_words(message, left, [*masks, *search_edited(masks, message, secrets_in_words)])
    return []


def _left_as_words(text: str, secrets: list[Edit], masks: list[Edit]) -> list[Edit]:
    blanked = apply_edits(text, [(start, stop, " " * (stop - start)) for start, stop, _ in without_overlaps(masks)])
    return [edit for edit in secrets if part("left_of_a_secret").regex.search(blanked, edit[0], edit[1])]


def _built_in_secrets(text: str) -> list[Edit]:
    """Includes all that is masked in the text's template, by making that template and tracing its finds back."""
    found = list(_in_any_reading(text, in_raw_text))
    if masks := masks_of(text):
        found += (edit for edit in search_edited(masks, text, secrets_in_words) if edit[2] != "<ID>")
    return [*found, *repeats(text, found)]


def _may_name_someone(key: str, value: str) -> bool:
    """`picker=Zebulon`, but neither `region=Europe` nor `driver=Postgres`."""
    if not (part("one_name").regex.fullmatch(value) and part("key_for_someone").regex.fullmatch(key)):
        return False
    return _NO_NAMES.isdisjoint(words_of(value))


class Redactor:
    """Masks the secrets in raw text, and leaves the rest as it is."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = [compile_pattern(pattern) for pattern in patterns]

    def own_secrets(self, text: str) -> list[Edit]:
        """What the user's patterns find."""
        return without_overlaps(edit for pattern in self._patterns for edit in edits_by_pattern(pattern, SECRET, text))

    def secrets(self, text: str) -> list[Edit]:
        own = _in_any_reading(text, self.own_secrets) if self._patterns else ()
        found = [*self.own_secrets(text), *own, *(_built_in_secrets(text) if is_suspect(text) else ())]
        return _merged(found) if found else []

    def redact(self, text: str) -> str:
        return apply_edits(text, self.secrets(text))

    def is_private(self, key: str, value: str) -> bool:
        """Whether a short value under a key is a secret or a person's, and so must not be stored.

        It is stricter than masking, which leaves `user=amy`, `city=Leeds` and `picker=Amy` readable.
        """
        if key_kind(key) in (Kind.NAME_IF_FULL, Kind.PLACE) and not part("any_name").regex.fullmatch(key):
            return True
        if not WORDS["given_names"].isdisjoint(words_of(value)) or part("name_alone").regex.fullmatch(value):
            return True
        if _may_name_someone(key, value):
            return True
        return bool(self.secrets(value) or self.secrets(f"{key}={value}"))
