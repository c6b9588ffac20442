"""Finds templates by words, quoted phrases, services, levels, an id, or a pasted log line."""

import re
from collections.abc import Callable, Iterable, Mapping
from heapq import nlargest

from logsim.events.levels import LEVELS
from logsim.events.settings import InputSettings
from logsim.meaning.wording import folded
from logsim.mining.settings import MiningSettings
from logsim.mining.words import SLOT_PATTERN
from logsim.pipeline import ScratchPipeline

MAX_SEARCH_LENGTH = 4000
MAX_TRIED = 50  # templates that a pasted line is aligned with
ID_PREFIX = re.compile("[0-9a-f]{1,16}")
MIN_ID_DIGITS = 6  # fewer digits are more likely a word or a number

# A phrase in quotes, or a word. Chinese has no spaces, so its punctuation separates words.
_TERM = re.compile(r'["“「]([^"”」]+)["”」]|((?:[^\s、。,;]|(?<=[ -~])[,;](?![^ -~]))+)')
_SLOT = re.compile(SLOT_PATTERN)
_WORD = re.compile(r"[^\W\d_]+")

Settings = tuple[InputSettings, MiningSettings]
Lines = Callable[[], Iterable[Iterable[str]]]  # gives each template's id with each of its services and levels


def terms_of(search: str) -> list[str]:
    found = (" ".join((phrase or word).split()) for phrase, word in _TERM.findall(folded(search)))
    return list(dict.fromkeys(filter(None, found))) or folded(search).split()


def is_exact(search: str) -> bool:
    """Whether it asks for an id or a quoted phrase, and so for nothing that is merely alike."""
    text = folded(search).strip()
    is_id = len(text) >= MIN_ID_DIGITS and ID_PREFIX.fullmatch(text) and not text.isalpha()
    return bool(is_id or ((term := _TERM.fullmatch(text)) and term[1]))


class Search:
    def __init__(self, texts: Mapping[str, str], names: Mapping[str, str], services: Iterable[str], lines: Lines):
        """`texts` and `names` are by id."""
        self._texts, self._lines = texts, lines
        self._folded = {key: folded(text) for key, text in texts.items()}
        self._named = {key: f"{self._folded[key]}\n{folded(name)}" for key, name in names.items()}
        self._services = {service: folded(service) for service in services}

    def find(self, search: str, settings: Settings, by_id: Callable[[str], set[str]]) -> set[str]:
        terms = terms_of(search)
        found = self._with_terms(terms, by_id)
        if found and len(terms) < 2:
            return found
        pipeline = ScratchPipeline(*settings)
        for message in pipeline.decoder.decode_text(search).messages()[:1]:
            masked = pipeline.miner.rules.masked(message)
            found |= self._matching_line(message, masked, pipeline)
            if not found and masked != message and words_of(masked):  # a piece of a line, with its values
                found = self._with_terms(terms_of(masked), by_id)
        return found

    def _with_terms(self, terms: list[str], by_id: Callable[[str], set[str]]) -> set[str]:
        """Each term must be in a template's text or name, or else name the service or level of one of its lines."""
        texts, of_lines = {**self._folded, **self._named}, []
        for term in terms:
            services = {service for service, name in self._services.items() if term in name}
            if services or term in LEVELS:
                of_lines.append((term, services))
            else:
                named = by_id(term) if len(term) >= MIN_ID_DIGITS and ID_PREFIX.fullmatch(term) else ()
                texts = {key: text for key, text in texts.items() if term in text or key in named}
        if not (of_lines and texts):
            return set(texts)
        lines = [(key, service, level) for key, service, level in self._lines() if key in texts]
        for term, services in of_lines:
            lines = [line for line in lines if line[1] in services or line[2] == term or term in texts[line[0]]]
        return {line[0] for line in lines}

    def _matching_line(self, message: str, masked: str, pipeline: ScratchPipeline) -> set[str]:
        """The template in which the message would count. The miner chooses among those that have only its words."""
        line = folded(f"{message} {masked}")
        likely = (key for key, text in self._folded.items() if text.partition(" ")[0].partition("<")[0] in line)
        words = ((key, words_of(self._texts[key])) for key in likely)
        sizes = {key: sum(map(len, own)) for key, own in words if all(map(line.__contains__, own))}
        for key in nlargest(MAX_TRIED, sizes, key=sizes.__getitem__):
            pipeline.miner.adopt(self._texts[key], 0, 0)
        template = pipeline.miner.match(message) if sizes or pipeline.miner.pinned else None
        return {template.id} & self._texts.keys() if template else set()


def words_of(text: str) -> list[str]:
    return _WORD.findall(folded(_SLOT.sub(" ", text)))
