"""Search by meaning: how often the right template is among the first ten, and what a search costs.

python -m benchmarks.meaning LOGHUB [--only questions|cost] [--model NAME]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.measure import peak_megabytes
from benchmarks.questions import Question, plain_words, read_questions
from logsim import InputSettings, MiningSettings, hamming, simhash
from logsim.kernel.mining import template_id
from logsim.query.meaning.cache import Cache
from logsim.query.meaning.encoder import Encoder, one_thread
from logsim.query.meaning.finder import Finder
from logsim.query.meaning.hashing import load_encoder
from logsim.query.meaning.ranking import rank
from logsim.query.meaning.settings import DEFAULT_MODEL
from logsim.query.meaning.transformer import Floats
from logsim.query.meaning.wording import plain
from logsim.query.search import WordSearch
from logsim.state.source import Series
from tests.support.histories import history_of

FIRST = 10
MANY = 50_000

Ranked = Sequence[Iterable[str]]  # for each question, templates' texts in order


def share(questions: Sequence[Question], ranked: Ranked, wanted: Callable[[Question], bool]) -> float:
    pairs = zip(questions, ranked, strict=True)
    return fmean(not question.answers.isdisjoint(list(found)[:FIRST]) for question, found in pairs if wanted(question))


def is_fresh(question: Question) -> bool:
    return question.part == "fresh"


def best_first(texts: Sequence[str], scores: np.ndarray) -> Ranked:
    return [[texts[at] for at in row] for row in np.argsort(-scores, kind="stable")[:, :FIRST]]


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def compare_searches(encoder: Encoder, texts: list[str], questions: list[Question], folder: Path) -> None:
    asked, by_id = [question.text for question in questions], {template_id(text): text for text in texts}
    search = WordSearch(history_of({Series(key): {0: 1} for key in by_id}, by_id), (InputSettings(), MiningSettings()))
    finder = Finder(encoder, Cache(folder / "questions.db"))
    finder.encode(by_id)
    by_words = [set(search.find(text)) for text in asked]

    def shipped(text: str, found: set[str]) -> list[str]:
        cosines = finder.closest(text, list(by_id))
        hits = rank(text, {key: by_id[key] for key in found | cosines.keys()}, found, cosines)
        return [by_id[key] for key in sorted(hits, key=lambda key: (-hits[key].relevance, key))]

    def by_vectors(encode: Callable[[Sequence[str]], Floats]) -> Ranked:
        return best_first(texts, encode(asked) @ encode(texts).T)

    fingerprints = [simhash(" ".join(plain_words(text))) for text in texts]
    distances = np.array([[hamming(own, other) for other in fingerprints] for own in map(simhash, asked)])
    searches = {
        "words": [[by_id[key] for key in sorted(found)] for found in by_words],
        "SimHash": best_first(texts, -distances),
        "the model's own embeddings": by_vectors(encoder.model_vectors),
        "plain words, centred": by_vectors(lambda some: encoder.vectors(some, with_concepts=False)),
        "with the glossary: the full embeddings": by_vectors(encoder.vectors),
        "**the shipped search**": list(map(shipped, asked, by_words)),
    }
    columns: dict[str, Callable[[Question], bool]] = {"tuning": lambda each: not is_fresh(each), "fresh": is_fresh}
    for pair in sorted({question.languages for question in questions}):
        columns[pair] = lambda question, pair=pair: is_fresh(question) and question.languages == pair
    row(f"among {len(texts)} templates", *(f"{name} ({sum(map(test, questions))})" for name, test in columns.items()))
    for name, ranked in searches.items():
        row(name, *(share(questions, ranked, test) for test in columns.values()))


def measure_cost(encoder: Encoder, texts: list[str], questions: list[Question], folder: Path) -> None:
    """The many are blends of two templates' vectors, since encoding as many texts would take minutes."""
    started = time.process_time()
    templates = encoder.vectors(texts)
    row("templates encoded in a second of one core", round(len(texts) / (time.process_time() - started)))
    row("peak memory, MB", round(peak_megabytes(os.getpid())))
    rng, ids = np.random.default_rng(0), [f"{number:016x}" for number in range(MANY)]
    many = sum(templates[rng.integers(len(texts), size=MANY)] for _ in range(2))
    many /= np.maximum(np.linalg.norm(many, axis=1, keepdims=True), 1e-9)
    Cache(path := folder / "many.db").add(ids, encoder.codes(many), many)
    row(f"cache of {MANY:,}, MB", round(path.stat().st_size / 1e6))
    finder, times, recalled = Finder(encoder, Cache(path)), [], []
    for text in {plain(question.text) for question in questions}:
        started, clock = time.process_time(), time.perf_counter()
        found = finder.closest(text, ids)
        times.append((time.process_time() - started, time.perf_counter() - clock))
        best = np.argsort(-(many @ encoder.vectors([text])[0]))[:FIRST]
        recalled.append(fmean(ids[at] in found for at in best))
    for name, seconds in zip(("processor", "wall"), zip(*times, strict=True), strict=True):
        row(f"a search, {name} ms: median, slowest", round(1000 * median(seconds)), round(1000 * max(seconds)))
    row("share of the true nearest ten that the shortlist holds", fmean(recalled))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("loghub", type=Path)
    parser.add_argument("--only", choices=["questions", "cost"])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    data = (load_encoder(arguments.model), *read_questions(arguments.loghub))
    with tempfile.TemporaryDirectory() as folder, one_thread():
        parts = {
            "cost": lambda: measure_cost(*data, Path(folder)),
            "questions": lambda: compare_searches(*data, Path(folder)),
        }
        for name in [arguments.only] if arguments.only else parts:
            parts[name]()
            print()


if __name__ == "__main__":
    main()
