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

from logsim.errors import LogsimError
from logsim.events.levels import LEVELS
from logsim.section import Duration
from logsim.state.query import Query
from logsim.state.reader import Reader, Summary, UnknownTemplate, opened
from logsim.state.trends import Surge

# Together fewer than the server's threads, so that some are always free for /metrics and the health checks.
MOST_QUERIES = 6
MOST_EXAMPLE_READS = 2
SURGES_KEPT_PER_COST = 100
SURGES_KEPT_AT_MOST = 30  # seconds

ReadExamples = Callable[[str, Sequence[str]], Sequence[object]]  # takes a template's text and its pointers


class BoundedQuery(Query, frozen=True, kw_only=True, forbid_unknown_fields=True):
    search: Annotated[str, msgspec.Meta(max_length=500)] = ""
    level: tuple[Literal[LEVELS], ...] = ()  # type: ignore[valid-type]
    new_since: Duration | None = None
    limit: Annotated[int, msgspec.Meta(ge=0, le=500)] = 50
    offset: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, {"Cache-Control": "no-store"}, mimetype="application/json")


def _query() -> Query:
    given = {name: values if name in ("service", "level") else values[-1] for name, values in request.args.lists()}
    try:
        return msgspec.convert(given, BoundedQuery, strict=False, dec_hook=lambda _, text: Duration.parse(text))
    except msgspec.ValidationError as error:
        raise BadRequest(str(error).replace("`$.", "`")) from None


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


def _with_activity(reader: Reader, summaries: Sequence[Summary]) -> list[dict[str, Any]]:
    activity = reader.last_hour.activity([summary.id for summary in summaries])
    return [vars(summary) | {"activity": activity[summary.id]} for summary in summaries]


class _RecentSurges:
    """Finding them may read the whole last hour, so an answer is kept for a multiple of what it cost."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._surges: dict[str, Surge] = {}
        self._expires = 0.0

    def of(self, reader: Reader) -> dict[str, Surge]:
        with self._lock:
            if (started := time.monotonic()) >= self._expires:
                self._surges = reader.surges
                cost = time.monotonic() - started
                self._expires = started + min(SURGES_KEPT_PER_COST * cost, SURGES_KEPT_AT_MOST)
            return self._surges


def create_api(folder: Path, read_examples: ReadExamples | None) -> Blueprint:
    api = Blueprint("api", __name__, url_prefix="/api")
    queries, example_reads = threading.Semaphore(MOST_QUERIES), threading.Semaphore(MOST_EXAMPLE_READS)
    surges = _RecentSurges()

    @contextmanager
    def state() -> Iterator[Reader]:
        with _one_of(queries), opened(folder, time.time()) as reader:
            reader.surges = surges.of(reader)
            yield reader

    @api.get("/overview")
    def overview() -> Response:
        with state() as reader:
            return json_response(reader.overview() | {"examples": read_examples is not None})

    @api.get("/templates")
    def templates() -> Response:
        with state() as reader:
            total, page = reader.find(_query())
            return json_response(_times(reader) | {"total": total, "templates": _with_activity(reader, page)})

    @api.get("/templates/<prefix>")
    def template(prefix: str) -> Response:
        with state() as reader:
            (shown,) = _with_activity(reader, [reader.detail(reader.resolve(prefix)[0])])
            return json_response(_times(reader) | shown)

    @api.get("/templates/<prefix>/examples")
    def examples(prefix: str) -> Response:
        if read_examples is None:
            raise Forbidden("examples are off; set http.examples to true, or use `logsim show`")
        with state() as reader:
            template_id, text = reader.resolve(prefix)
            pointers = reader.pointers(template_id)
        with _one_of(example_reads):
            return json_response({"id": template_id, "examples": read_examples(text, pointers)})

    return api
