"""The JSON API under /api/. It reads the state file and asks the peers, and never touches the live miner."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

import msgspec
from flask import Blueprint, Response
from werkzeug.exceptions import Forbidden

from logsim.detection.incidents import IncidentReport
from logsim.detection.report import report_on_changes
from logsim.detection.store_queries import store_queries
from logsim.query import overviews
from logsim.query.deployment import Replicas
from logsim.query.examples import LogReader, sources_of
from logsim.query.group import Group
from logsim.query.line_query import OVER_HTTP
from logsim.query.notices import Notice, about_gaps
from logsim.query.reader import ViewReader
from logsim.query.responses import Summary, UnknownTemplate
from logsim.query.template_changes import changes_of
from logsim.query.values import values_of
from logsim.state.source import HOUR
from logsim.web.incident_reports import IncidentReports
from logsim.web.limits import MAX_KAFKA_READS, MAX_QUERIES, giving_way, limited_by
from logsim.web.parameters import (
    ChangeParameters,
    DetailParameters,
    IncidentParameters,
    LineParameters,
    ListParameters,
    ValueParameters,
    ViewParameters,
    incidents_in,
    parsed,
)
from logsim.web.report_cache import ReportCache

INCIDENTS_OF_A_DETAIL = 20  # the newest, since each is costly to tell

JsonObject = dict[str, Any]
Result = TypeVar("Result")


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, {"Cache-Control": "no-store"}, mimetype="application/json")


def _in_every_response(reader: ViewReader) -> JsonObject:
    replicas = [
        {"name": m.name, "address": m.address, "answers": not m.problem, "problem": m.problem, "since": m.last_answer}
        for m in reader.group.members()
    ]
    times = {"now": reader.now, "timeline": reader.bins.timeline}
    return times | {"judging": reader.is_judging, "notices": reader.notices, "replicas": replicas}


def _with_activity(reader: ViewReader, summaries: Sequence[Summary]) -> list[JsonObject]:
    activity = reader.activity([summary.id for summary in summaries])
    return [vars(each) | {"activity": activity[each.id], "peak": max(activity[each.id])} for each in summaries]


def _listed(asked: ListParameters, reader: ViewReader) -> JsonObject:
    ids, tallies = reader.find(asked.listing)
    page = reader.summaries(asked.id or ids[asked.offset : asked.offset + asked.limit])
    templates = _with_activity(reader, page)
    return {"total": len(ids), "tallies": tallies, "baseline": reader.baseline, "templates": templates}


def create_api(deployment: Replicas, log_reader: LogReader | None, facts: JsonObject) -> Blueprint:
    """`facts` are added to the overview."""
    api = Blueprint("api", __name__, url_prefix="/api")
    queries, kafka_reads = threading.Semaphore(MAX_QUERIES), threading.Semaphore(MAX_KAFKA_READS)
    reports, stories, turn = ReportCache(deployment), IncidentReports(), threading.Lock()

    def read(asked: ViewParameters, work: Callable[[ViewReader], Result], in_turn: bool = False) -> Result:
        """Work on the sample can take 100 MB, so it goes `in_turn`. It waits before it opens the state."""
        view = asked.view(now := time.time())

        def with_reader(group: Group) -> Result:
            report_on = partial(reports.get, group, asked.hurry, report_on_changes)
            return work(ViewReader(group, view, now, report_on))

        with limited_by(queries), turn if in_turn else nullcontext():
            return reports.ask(with_reader)

    def respond(asked: ViewParameters, work: Callable[[ViewReader], JsonObject], in_turn: bool = False) -> Response:
        def whole(reader: ViewReader) -> JsonObject:
            own = work(reader)  # first, since it adds to the reader's notices
            return _in_every_response(reader) | own

        return json_response(read(asked, whole, in_turn))

    @api.errorhandler(UnknownTemplate)
    def unknown(error: UnknownTemplate) -> Response:
        return json_response({"error": str(error), "candidates": error.candidates, "notices": error.notices}, 404)

    @api.get("/overview")
    def overview() -> Response:
        settings = facts | {"examples": log_reader is not None}
        return respond(parsed(ViewParameters), lambda reader: overviews.overview(reader) | settings)

    @api.get("/activity")
    def activity() -> Response:
        return respond(parsed(ViewParameters), overviews.all_events)

    @api.get("/changes")
    def changes() -> Response:
        asked = parsed(ChangeParameters)
        return respond(asked, lambda reader: overviews.changes(reader, asked.sort == "onset", asked.limit))

    @api.get("/incidents")
    def incidents() -> Response:
        asked = parsed(IncidentParameters)

        def found(reader: ViewReader) -> JsonObject:
            report = reports.get(reader.group, asked.hurry, stories.find, asked.wanted(reader.view))
            reader.is_judging = report is None
            notices, view, now = reader.notices, reader.view, reader.now
            if not asked.incident and view.range.until is None:
                notices += about_gaps(reader.group, now - HOUR, now, view.filter.labels, notices)
            if report and report["caveat"]:
                notices = [*notices, Notice("inexact", report["caveat"])]
            return (report or IncidentReport().fields()) | {"notices": notices}

        return respond(asked, found)

    @api.get("/templates")
    def templates() -> Response:
        asked = parsed(ListParameters)
        return respond(asked, partial(_listed, asked))

    @api.get("/ids")
    def ids() -> Response:
        asked = parsed(ListParameters)
        return respond(asked, lambda reader: {"ids": reader.find(asked.listing)[0]})

    @api.get("/templates/<prefix>")
    def template(prefix: str) -> Response:
        asked = parsed(DetailParameters)

        def with_changes(reader: ViewReader) -> JsonObject:
            detail, scope = reader.detail(prefix), incidents_in(reader.view)._replace(most=INCIDENTS_OF_A_DETAIL)
            told = (
                reports.get(reader.group, asked.hurry, stories.report, scope) if asked.incidents else IncidentReport()
            )
            reader.is_judging |= told is None
            changes = changes_of(reader, detail.id, told.incidents if told else ())
            return _with_activity(reader, [detail])[0] | {"changes": changes}

        return respond(asked, with_changes)

    @api.get("/templates/<prefix>/examples")
    def examples(prefix: str) -> Response:
        if log_reader is None:
            raise Forbidden("examples are off; set http.examples to true, or use `logsim show`")
        sources = read(parsed(ViewParameters), lambda reader: sources_of(reader, prefix))
        with limited_by(kafka_reads):
            return json_response({"id": sources.template.id, "examples": sources.read(log_reader, deployment)})

    @api.get("/lines")
    def lines() -> Response:
        if log_reader is None:
            raise Forbidden("lines are off; set http.examples to true, or use `logsim lines`")
        query = parsed(LineParameters).query(time.time())
        with limited_by(kafka_reads):
            return json_response(log_reader.lines(deployment, query, OVER_HTTP, giving_way(deployment.health)))

    @api.get("/templates/<prefix>/values")
    def values(prefix: str) -> Response:
        asked = parsed(ValueParameters)

        def of_template(reader: ViewReader) -> JsonObject:
            row, mining = reader.resolve(prefix)[0], deployment.settings()[1]
            if asked.charts:
                found = values_of(reader.group, row, reader.view.filter, reader.bins.edges, mining, with_curves=True)
            else:
                found = reader.values(row, mining)
            return {"id": row.id} | vars(found)

        return respond(asked, of_template, in_turn=True)

    @api.get("/templates/<prefix>/queries")
    def store_query(prefix: str) -> Response:
        row = read(parsed(ViewParameters), lambda reader: reader.resolve(prefix)[0])
        return json_response({"id": row.id, "queries": store_queries(row.patterns or [row.text])})

    return api
