"""What may be shown of a record, as an example of a template."""

import re
from contextlib import suppress

import msgspec
import webencodings

from logsim.display import printable, shortened
from logsim.mining.masking.edits import apply_edits, without_overlaps
from logsim.mining.pipeline import ScratchPipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.cleaning import without_colours
from logsim.reading.settings import InputSettings

LONGEST_EXAMPLE = 4000
LONGEST_WHOLE_RECORD = 32_000  # characters; masking a longer one would hold up the consumer's thread

_NOT_A_LINE = re.compile(r'[\x00-\x08\x0e-\x1a]|"resourceLogs"')  # binary, or OTLP's JSON
_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]++|\\.)*+")|\s+')  # the rest of JSON is shown as it was written

Known = list[tuple[re.Pattern[str], str]]  # what is masked in the message, and its slot


class Excerpts:
    """Finds a template's event in a record. It has a miner of its own, which knows that template alone."""

    def __init__(self, template_text: str, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._pipeline = ScratchPipeline(input_settings, mining)
        self._template = self._pipeline.miner.adopt(template_text, 0, 0)
        self._redactor = self._pipeline.miner.rules.redactor
        self._encoding = input_settings.encoding

    def of(self, value: bytes) -> tuple[str, str] | None:
        """The event's message and whole text, with secrets masked. None if the record has none of the template's."""
        messages = self._pipeline.decoder.decode_records([value], [""]).messages()
        place = next((n for n, text in enumerate(messages) if self._pipeline.miner.match(text) is self._template), None)
        if place is None:
            return None
        message = messages[place]
        record = without_colours(webencodings.decode(value, self._encoding)[0]).strip().replace("\r\n", "\n")
        parts = [line for line in record.split("\n") if line.strip()] if len(messages) > 1 else [record]
        is_readable = len(parts) == len(messages) and not _NOT_A_LINE.search(record)
        text = parts[place] if is_readable and len(parts[place]) <= LONGEST_WHOLE_RECORD else message
        secrets = self._redactor.secrets(message)
        known = [(pattern, slot) for start, stop, slot in secrets if (pattern := _loose_pattern(message[start:stop]))]
        return _displayable(apply_edits(message, secrets)), _displayable(self._masked(text, known))

    def _masked(self, text: str, known: Known) -> str:
        """Masks a record by its own look, and also wherever it repeats what is masked in its message.

        JSON's escapes can hide a secret from the patterns, so each string is also masked on its own.
        """
        head, brace, rest = text.partition("{")
        with suppress(ValueError, RecursionError):
            msgspec.json.decode(brace + rest, type=msgspec.Raw)
            text = head + _STRING_OR_SPACE.sub(lambda found: self._masked_string(found[1], known), brace + rest)
        repeats = [(*found.span(), slot) for pattern, slot in known for found in pattern.finditer(text)]
        return apply_edits(text, without_overlaps([*self._redactor.secrets(text), *repeats]))

    def _masked_string(self, written: str | None, known: Known) -> str:
        if not written:
            return ""
        return msgspec.json.encode(self._masked(without_colours(msgspec.json.decode(written)), known)).decode()


def _loose_pattern(secret: str) -> re.Pattern[str] | None:
    """Matches the secret's words, whatever spaces, quotes or escapes the record has between them."""
    words = re.findall(r"[^\W_]+", secret)
    if not words:
        return re.compile(re.escape(secret)) if secret.strip() else None
    pattern = r"(?:\\[nrt]|[\W_]){0,40}+".join(words)
    return re.compile(pattern if len(pattern) > 5 else rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])")


def _displayable(text: str) -> str:
    return shortened(printable(text), LONGEST_EXAMPLE)
