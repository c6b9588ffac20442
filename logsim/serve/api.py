"""The JSON API under /api/. It reads the state file, and never the live miner."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest, Forbidden, NotFound, ServiceUnavailable

from logsim.analysis.marks import find_marks, say_where
from logsim.errors import LogsimError
from logsim.events.levels import LEVELS
from logsim.history.source import LabelPairs
from logsim.section import Duration
from logsim.state.marks import NEW_FOR, Marks
from logsim.state.query import Query
from logsim.state.reader import Reader, Summary, UnknownTemplate, opened

# Together fewer than the server's threads, so that some are always free for /metrics and the health checks.
MOST_QUERIES = 6
MOST_EXAMPLE_READS = 2
MOST_LABELS = 50  # in one request
MARKS_KEPT_PER_COST = 100
MARKS_KEPT_AT_MOST = 30  # seconds

ReadExamples = Callable[[str, Sequence[str]], Sequence[object]]  # takes a template's text and its pointers


class BoundedQuery(Query, frozen=True, kw_only=True, forbid_unknown_fields=True):
    search: Annotated[str, msgspec.Meta(max_length=500)] = ""
    level: tuple[Literal[LEVELS], ...] = ()  # type: ignore[valid-type]
    new_since: Duration | None = None
    limit: Annotated[int, msgspec.Meta(ge=0, le=500)] = 50
    offset: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, {"Cache-Control": "no-store"}, mimetype="application/json")


def _labels() -> LabelPairs:
    pairs = {text.partition("=")[::2] for text in request.args.getlist("label")}
    if len(pairs) > MOST_LABELS or not all(key and value for key, value in pairs):
        raise BadRequest(f"write each `label` as key=value, such as version=1.5.0, and give at most {MOST_LABELS}")
    return tuple(sorted(pairs))


def _query() -> Query:
    given = {name: values if name in ("service", "level") else values[-1] for name, values in request.args.lists()}
    given.pop("label", None)
    try:
        query = msgspec.convert(given, BoundedQuery, strict=False, dec_hook=lambda _, text: Duration.parse(text))
    except msgspec.ValidationError as error:
        raise BadRequest(str(error).replace("`$.", "`")) from None
    return msgspec.structs.replace(query, labels=_labels())


@contextmanager
def _one_of(places: threading.Semaphore) -> Iterator[None]:
    """Refuses rather than waits, since a waiting request would hold a thread too."""
    if not places.acquire(blocking=False):
        raise ServiceUnavailable("busy with other requests; try again", retry_after=1)
    try:
        yield
    except UnknownTemplate as error:
        raise NotFound(str(error)) from None
    except LogsimError as error:
        raise ServiceUnavailable(str(error)) from None
    finally:
        places.release()


def _times(reader: Reader) -> dict[str, Any]:
    return {"now": reader.now, "timeline": reader.last_hour.timeline}


def _shown(reader: Reader, summaries: Sequence[Summary]) -> list[dict[str, Any]]:
    say_where(reader.history, summaries, reader.now, _labels())
    activity = reader.last_hour.activity([summary.id for summary in summaries], _labels())
    return [vars(summary) | {"activity": activity[summary.id]} for summary in summaries]


class _RecentMarks:
    """Finding them reads days of history, so an answer is kept for a multiple of what it cost."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[tuple[LabelPairs, float], tuple[float, Marks]] = {}  # with the time at which each expires

    def of(self, reader: Reader, labels: LabelPairs, new_for: float) -> Marks:
        with self._lock:
            started = time.monotonic()
            self._kept = {asked: kept for asked, kept in self._kept.items() if kept[0] > started}
            if (labels, new_for) not in self._kept:
                marks = find_marks(reader.history, reader.now, labels, new_for)
                cost = time.monotonic() - started
                self._kept[labels, new_for] = (
                    started + cost + min(MARKS_KEPT_PER_COST * cost, MARKS_KEPT_AT_MOST),
                    marks,
                )
            return self._kept[labels, new_for][1]


def create_api(folder: Path, read_examples: ReadExamples | None) -> Blueprint:
    api = Blueprint("api", __name__, url_prefix="/api")
    queries, example_reads = threading.Semaphore(MOST_QUERIES), threading.Semaphore(MOST_EXAMPLE_READS)
    marks = _RecentMarks()

    @contextmanager
    def state(new_for: float | None = None) -> Iterator[Reader]:
        with _one_of(queries), opened(folder, time.time()) as reader:
            reader.marks = marks.of(reader, _labels(), NEW_FOR if new_for is None else new_for)
            yield reader

    @api.get("/overview")
    def overview() -> Response:
        with state() as reader:
            return json_response(reader.overview(_labels()) | {"examples": read_examples is not None})

    @api.get("/templates")
    def templates() -> Response:
        query = _query()
        with state(query.new_since) as reader:
            total, page = reader.find(query)
            return json_response(_times(reader) | {"total": total, "templates": _shown(reader, page)})

    @api.get("/templates/<prefix>")
    def template(prefix: str) -> Response:
        with state() as reader:
            (shown,) = _shown(reader, [reader.detail(reader.resolve(prefix)[0], _labels())])
            return json_response(_times(reader) | shown)

    @api.get("/templates/<prefix>/examples")
    def examples(prefix: str) -> Response:
        if read_examples is None:
            raise Forbidden("examples are off; set http.examples to true, or use `logsim show`")
        with state() as reader:
            template_id, text = reader.resolve(prefix)
            pointers = reader.pointers(template_id, _labels())
        with _one_of(example_reads):
            return json_response({"id": template_id, "examples": read_examples(text, pointers)})

    return api
