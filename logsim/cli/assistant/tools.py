"""The five tools. Their docstrings and parameters are what an assistant reads."""

from importlib.metadata import version
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BeforeValidator, Field

from logsim.cli.assistant.answers import ABOUT, JsonObject, answer, left_out, picked
from logsim.cli.assistant.commands import CommandRunner
from logsim.rules.levels import LEVELS

INSTRUCTIONS = f"""logsim groups a system's logs into templates, and finds what changed. To explain an outage, call
`incidents`; then `lines` with a template's id and the incident's start as `since`; then `lines` with one line's
`request`, to follow it through every service. Secrets are masked, and times are in UTC. {ABOUT}"""
FEW, MANY = 4, 30  # of an incident's suspects, reasons and effects: in a list, and alone

Time = Annotated[str | None, Field(description="2027-01-04T08:15:00Z, or a duration before now, such as 30m or 2h")]
_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
ServiceFilter = Annotated[list[str] | None, _ONE_OR_MORE, Field(description="Only these services")]
LevelFilter = Annotated[list[Literal[LEVELS]] | None, _ONE_OR_MORE, Field(description="Only these levels")]  # type: ignore[valid-type]
LabelFilter = Annotated[list[str] | None, _ONE_OR_MORE, Field(description="Only events with these key=value labels")]
Limit = Annotated[int, Field(ge=1, le=200)]


class _StrictServer(MCPServer):
    """The SDK ignores an unknown argument, so a misnamed filter would give other lines as if they matched."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}.get(name, arguments)
        if unknown := [key for key in arguments if key not in known]:
            raise ToolError(f"`{name}` has no argument `{unknown[0]}`; it takes {', '.join(known)}")
        return await super().call_tool(name, arguments, context)


def _incident(found: JsonObject, most: int) -> dict[str, Any]:
    suspects = [picked(own, "service thin") | {"reasons": own["reasons"][:most]} for own in found["suspects"][:most]]
    shown = {"going_on": found["end"] is None, "suspects": suspects, "effects": found["effects"][:most]}
    return picked(found, "id title start end") | shown


def _is_cut(found: JsonObject, most: int) -> bool:
    reasons = (suspect["reasons"] for suspect in found["suspects"])
    return any(len(each) > most for each in (found["effects"], found["suspects"], *reasons))


def _change(found: JsonObject) -> dict[str, Any]:
    rates = {"per_minute_before": found["before_rate"], "per_minute": found["after_rate"]}
    return picked(found, "change service level id template what onset end confined whole_service") | rates


def _held(found: JsonObject) -> dict[str, Any]:
    """A count of 0 would read as if the commonest values were all, or as if the slot were empty."""
    counts = {"distinct": found["distinct"] or None, "rare_and_not_kept": found["others"] or None}
    return picked(found, "name slot unit quantiles") | counts | {"commonest": found["values"]}


def server_for(commands: CommandRunner) -> MCPServer:
    server = _StrictServer("logsim", instructions=INSTRUCTIONS, version=version("logsim"), log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False), structured_output=False)

    @tool
    async def incidents(
        id: str | None = None,
        since: Time = None,
        until: Time = None,
        service: ServiceFilter = None,
        label: LabelFilter = None,
        limit: Annotated[int, Field(ge=1, le=50)] = 5,
    ) -> str:
        """Start here. What went wrong in the last day, the newest first: when, which service is to blame (the first
        suspect), why, and the effects. With an incident's `id`, more of that one."""
        scope = {"since": since, "until": until, "service": service, "label": label, "limit": limit}
        found, notes = await commands.run("incidents", id=id, timezone="UTC", **scope)
        listed, most = found["incidents"], MANY if id else FEW
        notes += left_out(len(listed), found["total"], "incidents", "raise `limit`, or give `until`")
        if cut := [each["id"] for each in listed if _is_cut(each, most)]:
            remedy = "`changes` from its start lists all" if id else "give an `id` for more"
            notes.append(f"lesser suspects, reasons or effects of {', '.join(cut)} are left out; {remedy}")
        notes += ["there is no incident in this range; `changes` lists lesser changes"] * (not listed)
        return answer(picked(found, "since until") | {"incidents": [_incident(each, most) for each in listed]}, notes)

    @tool
    async def changes(
        since: Time = None,
        until: Time = None,
        service: ServiceFilter = None,
        level: LevelFilter = None,
        label: LabelFilter = None,
        by: Annotated[str | None, Field(description="Compare events with this key=value to the rest")] = None,
        limit: Limit = 15,
    ) -> str:
        """What is new, up, down, gone, slower or shifted in a window (by default the last hour) against the time
        before it, the most important first, with the suspects."""
        scope = {"since": since, "until": until, "service": service, "level": level, "label": label, "limit": limit}
        found, notes = await commands.run("changes", by=by, timezone="UTC", **scope)
        suspects = [picked(each, "service thin reasons") for each in found["suspects"][:FEW]]
        notes += left_out(len(suspects), len(found["suspects"]), "suspects", "a shorter window has fewer")
        notes += left_out(len(found["changes"]), found["total"], "changes", "raise `limit`, or name a `service`")
        listed = {"suspects": suspects, "changes": list(map(_change, found["changes"]))}
        return answer(picked(found, "since until total") | listed, notes)

    @tool
    async def templates(
        search: Annotated[str | None, Field(description="Words, or a whole log line")] = None,
        since: Time = None,
        until: Time = None,
        service: ServiceFilter = None,
        level: LevelFilter = None,
        label: LabelFilter = None,
        limit: Limit = 30,
    ) -> str:
        """The kinds of line that are logged, with exact counts: the new and surging first, then the commonest.
        Slots such as <NUM> and <*> stand for what varies."""
        scope = {"since": since, "until": until, "service": service, "level": level, "label": label, "limit": limit}
        found, notes = await commands.run("templates", search, sort="notable", **scope)
        listed = [
            picked(each, "id template name count level new where last_seen")
            | {"surging": bool(each["surge"]), "services": ", ".join(each["services"])}
            for each in found["templates"]
        ]
        notes += left_out(len(listed), found["total"], "templates", "raise `limit`, or give `search` or a filter")
        return answer({"total": found["total"], "templates": listed}, notes)

    @tool
    async def show(id: str, since: Time = None, until: Time = None, label: LabelFilter = None) -> str:
        """One template, by its id: its counts, real examples, and what its slots and fields hold, durations too."""
        found, notes = await commands.run("show", id, values=True, since=since, until=until, label=label)
        facts = picked(found, "id template name owner runbook count levels first_seen last_seen surge where")
        facts["services"] = [{"service": name, "count": count} for name, count in found["services"].items()]
        examples = [picked(each, "time text problem") for each in found["examples"]]
        held = {name: list(map(_held, found["values"][name])) for name in ("slots", "fields")}
        held |= picked(found["values"], "problem")
        return answer(facts | {"examples": examples} | held, notes, 4000, "`logsim show` prints them whole")

    @tool
    async def lines(
        id: Annotated[str | None, Field(description="A template's id")] = None,
        request: Annotated[str | None, Field(description="A request's id, for its lines in all services")] = None,
        since: Time = None,
        until: Time = None,
        service: ServiceFilter = None,
        level: LevelFilter = None,
        label: LabelFilter = None,
        limit: Limit = 20,
    ) -> str:
        """Real log lines from Kafka, in order of time: a template's, a service's around a moment, or one request's.
        With `since` they are the first ones from then, and without it the latest."""
        scope = {"since": since, "until": until, "service": service, "level": level, "label": label, "limit": limit}
        found, notes = await commands.run("lines", id or None, request=request or None, **scope)
        listed = [picked(each, "time service level template_id request message") for each in found["lines"]]
        data = {"complete": found["complete"], "lines": listed}
        longest, remedy = max(12_000 // limit, 300), "a lower `limit` leaves more of each"
        return answer(data, notes, longest, remedy, keeps_last=not (since or request))

    return server
