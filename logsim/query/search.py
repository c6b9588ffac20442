"""Finds templates by words, quoted phrases, services, levels, an id, or a pasted log line."""

import re
from heapq import nlargest

from logsim.mining.pipeline import ScratchPipeline
from logsim.mining.settings import MiningSettings
from logsim.query.meaning.wording import folded
from logsim.reading.settings import InputSettings
from logsim.rules.levels import LEVELS
from logsim.rules.words import SLOT_PATTERN
from logsim.state.source import Selection, Tables, TemplateSelection

MAX_SEARCH_LENGTH = 4000
MAX_TRIED = 50  # templates that a pasted line is aligned with
ID_PREFIX = re.compile("[0-9a-f]{1,16}")
MIN_ID_DIGITS = 6  # fewer digits are more likely a word or a number

# A phrase in quotes, or a word. Chinese has no spaces, so its punctuation separates words.
_TERM = re.compile(r'["“「]([^"”」]+)["”」]|((?:[^\s、。,;]|(?<=[ -~])[,;](?![^ -~]))+)')
_SLOT = re.compile(SLOT_PATTERN)
_WORD = re.compile(r"[^\W\d_]+")

Settings = tuple[InputSettings, MiningSettings]


def terms_of(search: str) -> list[str]:
    found = (" ".join((phrase or word).split()) for phrase, word in _TERM.findall(folded(search)))
    return list(dict.fromkeys(filter(None, found))) or folded(search).split()


def is_exact(search: str) -> bool:
    """Whether it asks for an id or a quoted phrase, and so for nothing that is merely alike."""
    text = folded(search).strip()
    is_id = len(text) >= MIN_ID_DIGITS and ID_PREFIX.fullmatch(text) and not text.isalpha()
    return bool(is_id or ((term := _TERM.fullmatch(text)) and term[1]))


class WordSearch:
    def __init__(self, tables: Tables) -> None:
        templates = tables.templates(TemplateSelection(), ("text", "name"))
        self._tables, self._texts = tables, {row.id: row.text for row in templates}
        self._folded = {key: folded(text) for key, text in self._texts.items()}
        self._named = {row.id: f"{self._folded[row.id]}\n{folded(row.name)}" for row in templates if row.name}
        self._services = {each.service: folded(each.service) for each in tables.counts(None, Selection(), ["service"])}

    def find(self, search: str, settings: Settings) -> set[str]:
        terms = terms_of(search)
        found = self._with_terms(terms)
        if found and len(terms) < 2:
            return found
        pipeline = ScratchPipeline(*settings)
        for message in pipeline.decoder.decode_text(search).messages()[:1]:
            masked = pipeline.miner.rules.masked(message)
            found |= self._matching_line(message, masked, pipeline)
            if not found and masked != message and words_of(masked):  # a piece of a line, with its values
                found = self._with_terms(terms_of(masked))
        return found

    def _with_terms(self, terms: list[str]) -> set[str]:
        """Each term must be in a template's text or name, or else name the service or level of one of its signals."""
        texts, of_signals = {**self._folded, **self._named}, []
        for term in terms:
            services = {service for service, name in self._services.items() if term in name}
            if services or term in LEVELS:
                of_signals.append((term, services))
            else:
                named = self._by_id(term) if len(term) >= MIN_ID_DIGITS and ID_PREFIX.fullmatch(term) else ()
                texts = {key: text for key, text in texts.items() if term in text or key in named}
        if not (of_signals and texts):
            return set(texts)
        rows = [row for row in self._tables.series(Selection(), None, ("service", "level")) if row.template_id in texts]
        for term, services in of_signals:
            rows = [
                row for row in rows if row.service in services or row.level == term or term in texts[row.template_id]
            ]
        return {row.template_id for row in rows}

    def _by_id(self, prefix: str) -> set[str]:
        return {
            row.successor or row.id
            for row in self._tables.templates(TemplateSelection(status="any", prefix=prefix), ())
        }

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
