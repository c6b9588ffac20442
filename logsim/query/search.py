"""Finds templates by words, quoted phrases, services, levels, labels, an id, or a pasted log line."""

import re
from collections import defaultdict
from collections.abc import Mapping
from heapq import nlargest

import numpy as np

from logsim.detection.marks import SAMPLE_BYTES
from logsim.mining.pipeline import ScratchPipeline
from logsim.mining.settings import MiningSettings
from logsim.query.line_piece import with_piece
from logsim.query.meaning.wording import folded
from logsim.query.replica import SearchMatches
from logsim.query.threads import lazy
from logsim.reading.settings import KNOWN_LABELS, InputSettings
from logsim.rules.levels import LEVELS, level_named
from logsim.rules.words import SLOT_PATTERN
from logsim.state.sample_rows import SampleRows, sample_of
from logsim.state.source import Selection, Tables, TemplateSelection, TimeSpan

MAX_SEARCH_LENGTH = 4000
MAX_TRIED = 50  # templates that a pasted line is aligned with
MAX_NAMING = 12  # terms; in a longer search, which is a pasted line, none is taken for a label's value
ID_PREFIX = re.compile("[0-9a-f]{1,16}")
MIN_ID_DIGITS = 6  # fewer digits are more likely a word or a number

# A phrase in quotes, which may be still open, or a word.
_TERM = re.compile(r'["“「]([^"”」]+)["”」]?|([^\s、。,;]+)')
_AROUND_A_WORD = ".:!?()[]{}'\"`‘’“”「」【】《》"
_BESIDE_CHINESE = re.compile(r"(?<=[^ -~])[:!?()]|[:!?()](?=[^ -~])")  # it has no spaces
_SLOT = re.compile(SLOT_PATTERN)
_WORD = re.compile(r"[^\W\d_]+")

Settings = tuple[InputSettings, MiningSettings]
SignalKey = tuple[str, str, str]  # id, service and level; a named tuple is slow to make for very many


def typed_terms(search: str) -> list[str]:
    """Punctuation counts within a word or a phrase, and where there is nothing else."""
    found: list[str] = []
    for phrase, word in _TERM.findall(folded(search)):
        found += [" ".join(phrase.split()), *(part.strip(_AROUND_A_WORD) for part in _BESIDE_CHINESE.split(word))]
    terms = [term for term in found if term == "<*>" or any(map(str.isalnum, term))]
    return list(dict.fromkeys(terms)) or folded(search).split()


def is_exact(search: str) -> bool:
    """Whether it asks for an id or a quoted phrase, and so for nothing that is merely alike."""
    text = folded(search).strip()
    is_id = len(text) >= MIN_ID_DIGITS and ID_PREFIX.fullmatch(text) and not text.isalpha()
    return bool(is_id or ((term := _TERM.fullmatch(text)) and term[1]))


def _is_value(term: str, value: str) -> bool:
    """A word or a number must be the whole of it. `7d9f` or `1.5` may be a part."""
    return term == value or (len(term) > 2 and term in value and not term.isalpha() and not term.isdigit())


class WordSearch:
    def __init__(
        self, tables: Tables, settings: Settings, span: TimeSpan | None = None, remarks: Mapping[str, str] | None = None
    ) -> None:
        """Values such as a pod's name are looked for in the sample of `span`. `remarks` count as a template's text."""
        templates = tables.templates(TemplateSelection(), ("text", "name"))
        self._tables, self._settings, self._span = tables, settings, span
        self._texts = {row.id: row.text for row in templates}
        self._folded = {key: folded(text) for key, text in self._texts.items()}
        self._shown = dict(self._folded)
        for key, more in (*((row.id, row.name) for row in templates if row.name), *(remarks or {}).items()):
            if key in self._shown:
                self._shown[key] += f"\n{folded(more)}"
        self._groups = list(tables.counts(None, Selection(), ("service", "labels")))

    def find(self, search: str) -> SearchMatches:
        terms = typed_terms(search)
        found = self._with_terms(terms)
        if found and len(terms) < 2:
            return found
        pipeline = ScratchPipeline(*self._settings)
        for message in pipeline.decoder.decode_text(search).messages()[:1]:
            masked = pipeline.miner.rules.masked(message)
            found = {key: [] for key in self._matching_line(message, masked, pipeline)} | found
            if not found:  # a piece of a line, with its values
                found = {key: [] for key in with_piece(folded(message), folded(masked), self._folded)}
                if masked != message and fixed_words(masked):
                    found |= self._with_terms(typed_terms(masked))
        return found

    def _with_terms(self, terms: list[str]) -> SearchMatches:
        """Each term must be in a template's text, or else name something of one and the same signal."""
        texts, naming = self._shown, {}
        for term in self._without_keys(terms):
            if named := self._named_by(term, len(terms) <= MAX_NAMING):
                naming[term] = named
            else:
                ids = self._by_id(term) if len(term) >= MIN_ID_DIGITS and ID_PREFIX.fullmatch(term) else ()
                if not (texts := {key: text for key, text in texts.items() if term in text or key in ids}):
                    return {}
        signals: set[SignalKey] = set().union(*naming.values())
        whole = set(texts)  # those that have every term in their text
        for term, named in naming.items():
            having = {key for key, text in texts.items() if term in text}
            whole &= having
            signals = {signal for signal in signals if signal in named or signal[0] in having}
        found: SearchMatches = {key: [] for key in whole}
        for key, service, level in signals:
            if key in texts:
                found.setdefault(key, []).append((service, level))
        return found

    def _without_keys(self, terms: list[str]) -> list[str]:
        """`pod web-1` and `pod=web-1` ask for `web-1`."""
        keys = {*KNOWN_LABELS, *(folded(key) for group in self._groups for key, _ in group.labels)}
        kept: list[str] = []
        for term in terms:
            key, _, value = term.partition("=")
            if key in keys and value and self._with_value(value, True):
                term = value
            elif kept and kept[-1] in keys and self._with_value(term, True):
                kept.pop()
            kept.append(term)
        return kept

    def _named_by(self, term: str, with_values: bool) -> set[SignalKey]:
        """`trace` or `default` can be a level or a namespace, but is a mere word if a template has it."""
        is_word = term.isalpha() and self._has_word(term)
        own, spelling = self._settings[0].own_levels, term.removesuffix("s")
        level = LEVELS[level_named(term, own) or level_named(spelling, own)] if len(spelling) > 1 else "unknown"
        is_level = term == level or (level != "unknown" and (not is_word or term.startswith(level[:3])))
        services = tuple({group.service for group in self._groups if term in folded(group.service)})
        selections = [Selection(levels=(level,))] * is_level + [Selection(services=services)] * bool(services)
        return self._signals(selections) | (self._with_value(term, not is_word) if with_values else set())

    def _has_word(self, word: str) -> bool:
        edge = r"\b" * word.isascii()
        whole = re.compile(f"{edge}{word}{edge}")
        return any(whole.search(text) for text in self._folded.values() if word in text)

    def _with_value(self, term: str, asks_sample: bool) -> set[SignalKey]:
        values = defaultdict(list)
        for key, value in {pair for group in self._groups for pair in group.labels}:
            if _is_value(term, folded(value)):
                values[key].append((key, value))
        signals = self._signals([Selection(labels=tuple(pairs)) for pairs in values.values()])
        return signals | self._sampled_with(term) if asks_sample else signals

    def _signals(self, selections: list[Selection]) -> set[SignalKey]:
        rows = (row for each in selections for row in self._tables.series(each, None, ("service", "level")))
        return {(row.template_id, row.service, row.level) for row in rows}

    @lazy
    def _sample(self) -> SampleRows:
        return sample_of(self._tables, self._span, Selection(), SAMPLE_BYTES) if self._span else SampleRows()

    def _sampled_with(self, term: str) -> set[SignalKey]:
        words, values = self._sample.words, self._sample.values
        places = [place for place in np.unique(values["word"]).tolist() if _is_value(term, folded(words[place]))]
        events = self._sample.events[values["event"][np.isin(values["word"], places)]]
        signals = set(events[["template", "service", "level"]].tolist())
        return {(words[key], words[service], words[level]) for key, service, level in signals}

    def _by_id(self, prefix: str) -> set[str]:
        return {
            row.successor or row.id
            for row in self._tables.templates(TemplateSelection(status="any", prefix=prefix), ())
        }

    def _matching_line(self, message: str, masked: str, pipeline: ScratchPipeline) -> set[str]:
        """The template in which the message would count. The miner chooses among those that have only its words."""
        line = folded(f"{message} {masked}")
        likely = (key for key, text in self._folded.items() if text.partition(" ")[0].partition("<")[0] in line)
        words = ((key, fixed_words(self._texts[key])) for key in likely)
        sizes = {key: sum(map(len, own)) for key, own in words if all(map(line.__contains__, own))}
        for key in nlargest(MAX_TRIED, sizes, key=sizes.__getitem__):
            pipeline.miner.adopt(self._texts[key], 0, 0)
        template = pipeline.miner.match(message) if sizes or pipeline.miner.pinned else None
        return {template.id} & self._texts.keys() if template else set()


def fixed_words(text: str) -> list[str]:
    return _WORD.findall(folded(_SLOT.sub(" ", text)))
