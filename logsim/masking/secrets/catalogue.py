"""Every built-in way of finding a secret, run on one reading of a text."""

from collections.abc import Iterator

from logsim.masking.edits import Edit
from logsim.masking.secrets import commands, databases, forms, keyed_numbers, people, sentences
from logsim.masking.secrets._keys import announced_values
from logsim.masking.secrets._numbers import private_numbers
from logsim.masking.secrets._tokens import random_tokens
from logsim.masking.secrets.announced import mask_announced
from logsim.masking.secrets.readings import with_narrow_numbers
from logsim.masking.secrets.rules import SECRET, Pattern, RuleSet

WORD_RULES = RuleSet([*forms.IN_WORDS, *sentences.IN_WORDS, *commands.RULES, *people.RULES, *databases.RULES])
ALL_RULES = RuleSet([*WORD_RULES.rules, *forms.IN_VALUES, *sentences.IN_VALUES, *keyed_numbers.IN_VALUES])

# A token that is announced as an id or a digest is no secret.
_NAMED_ID = Pattern(
    r"(?:(?:(?<![a-z])|(?-i:(?=I[dD]))|request|trace|span|message|[gu]u?)ids?(?:-\d)?|etag|digest|checksum|fingerprint"
    r"|sha-?\d++|md\d|integrity|cursor|revision|version)\W{1,5}$"
)


def in_masked_text(text: str) -> Iterator[Edit]:
    """A random word becomes `<ID>`, as the masks make of one with a digit, so that the two share a template."""
    yield from mask_announced(text, announced_values(text))
    yield from WORD_RULES.edits(text)
    yield from ((*span, "<ID>") for span in random_tokens(text))


def in_raw_text(text: str) -> Iterator[Edit]:
    text = with_narrow_numbers(text)
    yield from mask_announced(text, announced_values(text))
    yield from ALL_RULES.edits(text)
    yield from ((*span, SECRET) for span in private_numbers(text))
    for start, stop in random_tokens(text):
        if not _NAMED_ID.compiled.search(text, max(start - 20, 0), start):
            yield start, stop, SECRET
