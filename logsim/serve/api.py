"""The JSON API under /api/. It reads the state file and asks the peers, and never touches the live miner."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

import msgspec
from flask import Blueprint, Response
from werkzeug.exceptions import Forbidden

from logsim.analysis.slot_values import Values, Wanted
from logsim.analysis.store_queries import store_queries
from logsim.query import reports
from logsim.query.answers import Summary, UnknownTemplate
from logsim.query.deployment import Deployment
from logsim.query.reader import Reader, pointers_of
from logsim.query.replica import Entry, Replica
from logsim.serve.limits import MAX_EXAMPLE_READS, MAX_QUERIES, limited_by
from logsim.serve.parameters import ChangeParameters, ListParameters, ViewParameters, parsed
from logsim.serve.verdict_cache import VerdictCache

Fields = dict[str, Any]
Answer = TypeVar("Answer")


class Records(Protocol):
    """Reads a template's records from Kafka."""

    def read(self, template_text: str, pointers: Sequence[str]) -> Sequence[object]: ...

    def values(
        self, template_text: str, rivals: Mapping[str, str], pointers: Sequence[str], wanted: Wanted
    ) -> Values: ...


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, {"Cache-Control": "no-store"}, mimetype="application/json")


def _in_every_answer(reader: Reader) -> Fields:
    replicas = [
        {"name": m.name, "address": m.address, "answers": not m.problem, "problem": m.problem, "since": m.last_answer}
        for m in reader.replica.members()
    ]
    times = {"now": reader.now, "timeline": reader.bins.timeline}
    return times | {"judging": reader.is_judging, "notices": reader.notices, "replicas": replicas}


def _with_activity(reader: Reader, summaries: Sequence[Summary]) -> list[Fields]:
    activity = reader.activity([summary.id for summary in summaries])
    return [vars(each) | {"activity": activity[each.id], "peak": max(activity[each.id])} for each in summaries]


def _listed(asked: ListParameters, reader: Reader) -> Fields:
    ids, tallies = reader.find(asked.listing)
    page = reader.summaries(asked.id or ids[asked.offset : asked.offset + asked.limit])
    return {"total": len(ids), "tallies": tallies, "templates": _with_activity(reader, page)}


def create_api(deployment: Deployment, records: Records | None, facts: Fields) -> Blueprint:
    """`facts` are added to the overview."""
    api = Blueprint("api", __name__, url_prefix="/api")
    queries, example_reads = threading.Semaphore(MAX_QUERIES), threading.Semaphore(MAX_EXAMPLE_READS)
    verdicts = VerdictCache(deployment)

    def read(asked: ViewParameters, work: Callable[[Reader], Answer]) -> Answer:
        view = asked.view(now := time.time())

        def with_reader(replica: Replica) -> Answer:
            verdict_on = partial(verdicts.verdict_on, replica, asked.hurry)
            return work(Reader(replica, view, now, verdict_on))

        with limited_by(queries):
            return deployment.ask(with_reader)

    def answer(asked: ViewParameters, work: Callable[[Reader], Fields]) -> Response:
        return json_response(read(asked, lambda reader: work(reader) | _in_every_answer(reader)))

    def resolved(prefix: str) -> Entry:
        return read(parsed(ViewParameters), lambda reader: reader.resolve(prefix)[0])

    @api.errorhandler(UnknownTemplate)
    def unknown(error: UnknownTemplate) -> Response:
        return json_response({"error": str(error), "candidates": error.candidates, "notices": error.notices}, 404)

    @api.get("/overview")
    def overview() -> Response:
        settings = facts | {"examples": records is not None}
        return answer(parsed(ViewParameters), lambda reader: reports.overview(reader) | settings)

    @api.get("/activity")
    def activity() -> Response:
        return answer(parsed(ViewParameters), reports.all_events)

    @api.get("/changes")
    def changes() -> Response:
        asked = parsed(ChangeParameters)
        return answer(asked, lambda reader: reports.changes(reader, asked.sort == "onset", asked.limit))

    @api.get("/templates")
    def templates() -> Response:
        asked = parsed(ListParameters)
        return answer(asked, partial(_listed, asked))

    @api.get("/ids")
    def ids() -> Response:
        asked = parsed(ListParameters)
        return answer(asked, lambda reader: {"ids": reader.find(asked.listing)[0]})

    @api.get("/templates/<prefix>")
    def template(prefix: str) -> Response:
        return answer(parsed(ViewParameters), lambda reader: _with_activity(reader, [reader.detail(prefix)])[0])

    @api.get("/templates/<prefix>/examples")
    def examples(prefix: str) -> Response:
        if records is None:
            raise Forbidden("examples are off; set http.examples to true, or use `logsim show`")
        entry = resolved(prefix)
        with limited_by(example_reads):
            return json_response({"id": entry.id, "examples": records.read(entry.text, pointers_of(entry))})

    @api.get("/templates/<prefix>/values")
    def values(prefix: str) -> Response:
        if records is None:
            raise Forbidden(
                "values are off, with the examples; set http.examples to true, or use `logsim show --values`"
            )

        def with_rivals(reader: Reader) -> tuple[Entry, dict[str, str], Wanted]:
            entry = reader.resolve(prefix)[0]
            return entry, reader.rivals(entry.id, entry.text), reader.view.filter.holds_event

        entry, rivals, wanted = read(parsed(ViewParameters), with_rivals)
        with limited_by(example_reads):
            found = records.values(entry.text, rivals, pointers_of(entry), wanted)
        return json_response({"id": entry.id} | vars(found))

    @api.get("/templates/<prefix>/queries")
    def store_query(prefix: str) -> Response:
        entry = resolved(prefix)
        return json_response({"id": entry.id, "queries": store_queries(entry.patterns or [entry.text])})

    return api
