"""Queries that find a template's lines in the user's own log store. They err on the side of finding too much."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

from logsim.detection.line_regex import ANYTHING, regex_of
from logsim.detection.search_terms import Term, TermKind, terms_of
from logsim.display import safe_json
from logsim.rules.words import SLOT_PATTERN

MAX_PERMUTED = 3  # terms; a single regex has to spell out their every order

# A phrase is one clause for each of its fields that the index has, and OpenSearch refuses more than 1,024 clauses.
MAX_PHRASES = 20
LINE_FIELDS = "message *.message msg *.msg log body Body MESSAGE".split()
DETAIL_FIELDS = (  # where a shipper that parses JSON leaves what the reader adds to a message
    "error err reason exception error.type error.stack_trace exception.type stack_trace stacktrace stack exc_info "
    "method http.request.method path uri url url.path url.original status status_code http.response.status_code"
).split()

# Elasticsearch's standard analyzer makes one token of a word and a value that touch, or have one of . : ' _ between.
_SLOT_AND_ATTACHED = re.compile(rf"(?:[A-Za-z0-9_.:：'’]*{SLOT_PATTERN})+[A-Za-z0-9_.:：'’]*")
_PATH = re.compile(r"(?<![\w/>])/\S*")  # in the line, a query string may follow it

Alternatives = Sequence[list[Term]]  # a line must hold all the terms of any one


def _regex(patterns: Alternatives) -> str:
    orders = (order for terms in patterns for order in permutations(map(regex_of, terms[:MAX_PERMUTED])))
    return "(?s)" + "|".join(ANYTHING.join(order) for order in orders)


def _regexes(patterns: Alternatives) -> list[str]:
    """A line must match them all."""
    return [f"(?s){regex_of(term)}" for term in patterns[0]] if len(patterns) == 1 else [_regex(patterns)]


def _logql(patterns: Alternatives) -> str:
    return " |~ ".join(['{service_name=~".+"}', *(f"`{regex}`" for regex in _regexes(patterns))])


def _clickhouse(patterns: Alternatives) -> str:
    literals = (regex.replace("\\", "\\\\").replace("'", "\\'") for regex in _regexes(patterns))
    return "SELECT * FROM logs\nWHERE {}\nLIMIT 1000".format(
        "\n  AND ".join(f"match(message, '{s}')" for s in literals)
    )


def _any_of(clauses: list[object]) -> object:
    return clauses[0] if len(clauses) == 1 else {"bool": {"should": clauses, "minimum_should_match": 1}}


def _phrase(text: str, fields: list[str]) -> object:
    return {"multi_match": {"query": text, "fields": fields, "type": "phrase", "lenient": True}}


def _clauses(term: Term) -> Iterator[object]:
    if term.kind is TermKind.KEYS:
        keys = term.text.split()
        as_fields = [{"exists": {"field": key}} for key in keys if "*" not in key]
        yield _any_of([*as_fields, *(_phrase(key, LINE_FIELDS) for key in keys)])
        return
    text, fields = term.text, LINE_FIELDS if term.kind is TermKind.MESSAGE else LINE_FIELDS + DETAIL_FIELDS
    if term.kind is TermKind.PAIR:
        key, _, text = text.partition("=")
        fields = [*fields, key] if "*" not in key else fields
    pieces = (piece.strip() for piece in _SLOT_AND_ATTACHED.split(_PATH.sub(r"\g<0> <*> ", text)))
    yield from (_phrase(piece, fields) for piece in pieces if any(map(str.isalnum, piece)))


def _elasticsearch(patterns: Alternatives) -> str | None:
    """By phrases. A regexp query sees single words in a text field, and by default no long line in a keyword field."""
    share = max(MAX_PHRASES // len(patterns), 1)
    filters = [[clause for term in terms for clause in _clauses(term)][:share] for terms in patterns]
    query = _any_of([{"bool": {"filter": clauses}} for clauses in filters])
    return safe_json({"query": query}).decode() if all(filters) else None


LANGUAGES: dict[str, Callable[[Alternatives], str | None]] = {
    "regex": _regex,
    "logql": _logql,
    "elasticsearch": _elasticsearch,
    "clickhouse": _clickhouse,
}


def store_queries(texts: Sequence[str]) -> dict[str, str | None]:
    """By language. Takes a template's text, or the patterns of a pin.

    Elasticsearch has none for a template without words.
    """
    patterns = [terms_of(text) for text in texts]
    return {language: write(patterns) for language, write in LANGUAGES.items()}
