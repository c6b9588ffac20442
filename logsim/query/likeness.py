"""Search by words and meaning together, and a template's relatives in meaning."""

from collections.abc import Iterator

from logsim.meaning.ranking import Hit, rank
from logsim.meaning.source import Likeness
from logsim.query.answers import Related
from logsim.query.notices import Notice
from logsim.query.replica import Entry, Filter, Replica, Span
from logsim.query.search import is_exact

MAX_RELATED = 8
RELATED_COSINE = 0.55


def find_like(replica: Replica, search: str, wanted: Filter, span: Span | None) -> tuple[dict[str, Hit], list[Notice]]:
    by_words = replica.search(search)
    likeness = Likeness() if is_exact(search) else replica.like(search, wanted, span)
    cosines = likeness.cosines if likeness else {}
    hits = rank(search, replica.texts(list(by_words | cosines.keys())), by_words, cosines)
    return hits, list(_notices(likeness or Likeness(problem="meaning.enabled is not set")))


def related_to(replica: Replica, entry: Entry) -> tuple[list[Related], list[Notice]]:
    """Among all templates, whatever the view."""
    if not (likeness := replica.like(entry.text, Filter(), None)):
        return [], []
    near = [key for key, cosine in likeness.cosines.items() if cosine >= RELATED_COSINE and key != entry.id]
    texts = replica.texts(near[:MAX_RELATED])
    return [Related(key, text, likeness.cosines[key]) for key, text in texts.items()], list(_notices(likeness))


def _notices(likeness: Likeness) -> Iterator[Notice]:
    if likeness.problem:
        yield Notice("meaning", f"Templates are not compared by meaning: {likeness.problem}")
    if likeness.waiting:
        yield Notice("meaning", f"Templates not yet encoded, and so not compared by meaning: {likeness.waiting:,}")
