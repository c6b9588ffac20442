"""Search by words and meaning together, and a template's relatives in meaning."""

from collections.abc import Iterator

from logsim.query.group import Group
from logsim.query.meaning.ranking import Hit, rank
from logsim.query.meaning.source import Likeness
from logsim.query.notices import Notice
from logsim.query.responses import Related
from logsim.query.search import is_exact
from logsim.state.source import Selection, TemplateRow, TimeSpan, texts_of

MAX_RELATED = 8
RELATED_COSINE = 0.55


def find_like(
    group: Group, search: str, wanted: Selection, span: TimeSpan | None, by_words: set[str] | None = None
) -> tuple[dict[str, Hit], list[Notice]]:
    if by_words is None:
        by_words = set(group.search(search, None, {}))
    likeness = Likeness() if is_exact(search) else group.like(search, wanted, span)
    cosines = likeness.cosines if likeness else {}
    hits = rank(search, texts_of(group, list(by_words | cosines.keys())), by_words, cosines)
    return hits, list(_notices(likeness or Likeness(problem="meaning.enabled is not set")))


def related_to(group: Group, template: TemplateRow) -> tuple[list[Related], list[Notice]]:
    """Among all templates, whatever the view."""
    if not (likeness := group.like(template.text, Selection(), None)):
        return [], []
    near = [key for key, cosine in likeness.cosines.items() if cosine >= RELATED_COSINE and key != template.id]
    texts = texts_of(group, near[:MAX_RELATED])
    return [Related(key, text, likeness.cosines[key]) for key, text in texts.items()], list(_notices(likeness))


def _notices(likeness: Likeness) -> Iterator[Notice]:
    if likeness.problem:
        yield Notice("meaning", f"Templates are not compared by meaning: {likeness.problem}")
    if likeness.waiting:
        yield Notice("meaning", f"Templates not yet encoded, and so not compared by meaning: {likeness.waiting:,}")
