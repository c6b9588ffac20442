"""A request's parameters, checked."""

import re
from datetime import UTC
from typing import Annotated, Literal, TypeVar

import msgspec
from flask import request
from msgspec import inspect
from werkzeug.exceptions import BadRequest

from logsim.detection.incidents import MAX_INCIDENTS, IncidentScope
from logsim.query.line_query import USUAL_LIMIT, LineQuery
from logsim.query.ranges import Range, parse_moments, parse_range
from logsim.query.responses import Listing, Sort, View
from logsim.query.search import MAX_SEARCH_LENGTH
from logsim.rules.levels import LEVELS
from logsim.rules.zones import zone_named
from logsim.section import Duration
from logsim.state.source import Selection
from logsim.web.incident_reports import Wanted

MAX_ROWS, MAX_TEMPLATES = 500, 2000
MAX_VALUES = 50  # of one filter

_Values = Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_VALUES)]
_IncidentId = Annotated[
    str, msgspec.Meta(pattern=r"^\d{8}-\d{4}(-[\da-f]+){0,2}$", description="an id such as 20270309-0310-c4e06a")
]
_Limit = Annotated[int, msgspec.Meta(ge=0, le=MAX_ROWS)]


class ViewParameters(msgspec.Struct, kw_only=True):
    """Unknown parameters are passed over, but for a list, where a misspelt filter would mislead most."""

    since: str = ""
    until: str = ""
    service: _Values = ()
    level: tuple[Literal[LEVELS], ...] = ()  # type: ignore[valid-type]
    label: _Values = ()
    search: Annotated[str, msgspec.Meta(max_length=MAX_SEARCH_LENGTH)] = ""
    like: Annotated[str, msgspec.Meta(max_length=MAX_SEARCH_LENGTH)] = ""
    new_since: Duration | None = None
    hurry: bool = False
    brief: bool = False

    def view(self, now: float) -> View:
        labels = {text.partition("=")[::2] for text in self.label}
        if not all(key and value for key, value in labels):
            raise BadRequest("write each `label` as key=value, such as version=1.5.0")
        wanted = Selection(services=self.service, levels=self.level, labels=tuple(sorted(labels)))
        if self.search and self.like:
            raise BadRequest("give `search` or `like`, not both")
        search, by_meaning = self.like or self.search, bool(self.like)
        return View(
            filter=wanted,
            range=self._range(now),
            search=search,
            by_meaning=by_meaning,
            is_brief=self.brief,
            new_for=self.new_since,
        )

    def _range(self, now: float) -> Range:
        try:
            return parse_range(self.since, self.until, now, UTC, "`{}`")
        except ValueError as error:
            raise BadRequest(str(error)) from None


class ListParameters(ViewParameters, kw_only=True, forbid_unknown_fields=True):
    new: bool = False
    surging: bool = False
    sort: Sort | None = None
    reverse: bool = False
    limit: Annotated[int, msgspec.Meta(ge=0, le=MAX_TEMPLATES)] = 50
    offset: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0
    id: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_ROWS)] = ()

    @property
    def listing(self) -> Listing:
        is_new = self.new or self.new_since is not None
        sort = self.sort or ("relevance" if self.like else "count")
        return Listing(new=is_new, surging=self.surging, sort=sort, reverse=self.reverse)


class ChangeParameters(ViewParameters, kw_only=True, forbid_unknown_fields=True):
    sort: Literal["importance", "onset"] = "importance"
    limit: _Limit = 200


def incidents_in(view: View) -> IncidentScope:
    asked = view.range
    return IncidentScope(0 if asked.is_whole else asked.since, asked.until, view.filter.labels, last=asked.last)


class IncidentParameters(ViewParameters, kw_only=True, forbid_unknown_fields=True):
    incident: _IncidentId | None = None
    limit: Annotated[int, msgspec.Meta(ge=0, le=MAX_INCIDENTS)] = 10
    changes: _Limit | None = None
    charts: bool = False
    timezone: str = "UTC"

    def wanted(self, view: View) -> Wanted:
        if not (zone := zone_named(self.timezone)):
            raise BadRequest("write `timezone` as a name such as Europe/Paris, or an offset such as +02:00")
        if self.charts and not self.incident:
            raise BadRequest("`charts` needs `incident`")
        scope = incidents_in(view)._replace(services=view.filter.services, id=self.incident, most=self.limit)
        return Wanted(scope, zone, self.changes, self.charts)


class DetailParameters(ViewParameters, kw_only=True):
    incidents: bool = False  # its changes in those are looked for too


class ValueParameters(ViewParameters, kw_only=True):
    charts: bool = False


class LineParameters(ViewParameters, kw_only=True, forbid_unknown_fields=True):
    id: tuple[str, ...] = ()
    request: str = ""
    limit: Annotated[int, msgspec.Meta(ge=1)] = USUAL_LIMIT

    def query(self, now: float) -> LineQuery:
        if self.search or self.like or self.new_since:
            raise BadRequest("lines are not searched by their words; give the `id` of a template that a search finds")
        wanted = msgspec.structs.replace(self, since="", until="").view(now).filter
        try:
            since, until = parse_moments(self.since, self.until, now, UTC, "`{}`")
            ids = tuple(filter(None, self.id))
            return LineQuery(ids=ids, request=self.request, since=since, until=until, filter=wanted, limit=self.limit)
        except ValueError as error:
            raise BadRequest(str(error)) from None


Parameters = TypeVar("Parameters", bound=ViewParameters)
_REPEATABLE = ("service", "level", "label", "id")


def parsed(kind: type[Parameters]) -> Parameters:
    given = {name: values if name in _REPEATABLE else values[-1] for name, values in request.args.lists()}
    given["level"] = [level.lower() for level in request.args.getlist("level")]
    try:
        return msgspec.convert(given, kind, strict=False, dec_hook=lambda _, text: Duration.parse(text))
    except msgspec.ValidationError as error:
        raise BadRequest(_in_plain_words(str(error), kind)) from None


def _in_plain_words(error: str, kind: type[ViewParameters]) -> str:
    """Says what the parameter may be, in place of msgspec's terms."""
    fields = {field.name: field.type for field in msgspec.structs.fields(kind)}
    if not (found := re.search(r"at `\$\.(\w+)[^`]*`$", error)):
        return f"there is no parameter {error.partition('field ')[2][:60]}; there are {', '.join(fields)}"
    name, wanted = found[1], inspect.type_info(fields[found[1]])
    while isinstance(wanted, inspect.UnionType | inspect.VarTupleType):
        if isinstance(wanted, inspect.VarTupleType) and "length" in error:
            return f"give `{name}` at most {wanted.max_length} times"
        wanted = wanted.types[0] if isinstance(wanted, inspect.UnionType) else wanted.item_type
    match wanted:
        case inspect.LiteralType(values):
            return f"`{name}` must be one of {', '.join(map(str, values))}"
        case inspect.IntType(ge=int(least), le=int(most)):
            return f"`{name}` must be a whole number from {least} to {most:,}"
        case inspect.BoolType():
            return f"`{name}` must be true or false"
        case inspect.StrType(max_length=int(most)) if "length" in error:
            return f"`{name}` must have at most {most:,} characters"
        case inspect.Metadata(extra_json_schema={"description": description}):
            return f"`{name}` must be {description}"
    return f"`{name}`: {error.rpartition(' - at ')[0]}"
