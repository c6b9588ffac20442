"""What may be shown of a record, as an example of a template."""

import re
from contextlib import suppress

import msgspec
import webencodings

from logsim.display import printable, shortened
from logsim.events.escapes import without_colours
from logsim.events.settings import InputSettings
from logsim.masking.secrets import SECRET
from logsim.mining.settings import MiningSettings
from logsim.pipeline import Pipeline

LONGEST_EXAMPLE = 4000
LONGEST_WHOLE_RECORD = 32_000  # characters; masking a longer one would hold up the consumer's thread

_NOT_A_LINE = re.compile(r'[\x00-\x08\x0e-\x1a]|"resourceLogs"')  # binary, or OTLP's JSON


class Excerpts:
    """Finds a template's event in a record. It has a miner of its own, which knows that template alone."""

    def __init__(self, template_text: str, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._pipeline = Pipeline(input_settings, mining)
        self._template = self._pipeline.miner.adopt(template_text, 0, 0)
        self._redactor = self._pipeline.miner.masking.redactor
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
        return self._fit_to_show(message, message), self._fit_to_show(text, message)

    def _fit_to_show(self, text: str, message: str) -> str:
        text = self._masked(text)
        # The user's patterns are written for the message, and an anchored one misses it inside a line.
        for start, stop, _ in self._redactor.own_secrets(message):
            text = text.replace(message[start:stop], SECRET)
        return shortened(printable(text), LONGEST_EXAMPLE)

    def _masked(self, text: str) -> str:
        """JSON's escapes can hide a secret from the patterns, so each string is also masked on its own."""
        head, brace, rest = text.partition("{")
        with suppress(ValueError, RecursionError):
            text = head + msgspec.json.encode(self._masked_tree(msgspec.json.decode(brace + rest))).decode()
        return self._redactor.redact(text)

    def _masked_tree(self, tree: object) -> object:
        if isinstance(tree, dict):
            return {key: self._masked_tree(value) for key, value in tree.items()}
        if isinstance(tree, list):
            return [self._masked_tree(value) for value in tree]
        return self._masked(without_colours(tree)) if isinstance(tree, str) else tree
