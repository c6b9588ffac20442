"""Which field of a structured record is its message, its level, and so on."""

from itertools import count
from typing import Any

from logsim.events._roles import Field
from logsim.events.json_schema import json_reader
from logsim.events.settings import InputSettings

# Each role's fields, best first. A dotted name is looked for both flat and nested.
_FIELDS = {
    "message": "msg message @mt @m short_message log MESSAGE Message @message MessageTemplate "
    "RenderedMessage textPayload event record.message text body Body",
    "level": "level log.level severity levelname lvl loglevel log_level logLevel level_name @l s Level LogLevel "
    "severity_text severityText @level level.name record.level.name PRIORITY at "
    "SeverityText log.syslog.severity.name syslog.severity_label",
    "service": "service.name service service_name serviceName app_name appname app application "
    "kubernetes.container_name kubernetes.container.name k8s.container.name container_name container.name "
    "_container_name SYSLOG_IDENTIFIER ident programname log.syslog.appname",
    "cause": "error err error.message err.message err.msg reason exception.message error_message errmsg attr.error "
    "error.code err.code",
    "trace": "stack_trace stacktrace error.stack_trace err.stack error.stack exception exception.stacktrace @x stack "
    "exc_info traceback full_message",
    "method": "method req.method request.method request_method http.method http.request.method http_method "
    "httpRequest.requestMethod RequestMethod verb",
    "route": "route http.route path url.path uri request_uri req.url req.path request.uri request.url request.path url "
    "http.target http.url http.path url.original httpRequest.requestUrl RequestPath request",
    "status": "status_code statusCode StatusCode res.statusCode res.status response.status response.status_code "
    "response.statusCode http.status_code http.status http.response.status_code http_status response_code "
    "httpRequest.status DownstreamStatus status",
    "success": "success succeeded ok",
    "exit_code": "exit_code exitCode exit_status process.exit_code returncode",
    "outcome": "outcome event.outcome result",
    "rpc_code": "grpc.code grpc_code grpc.status rpc.grpc.status_code",
    "clef": "@t",
}
# Where loggers and shippers nest an application's fields. A record without a message is searched under every key.
_CONTAINERS = ("fields", "data", "meta", "context", "attributes", "extra", "record", "payload", "json", "log_processed")
_PARSED_LINES = ("log_processed", "json", "message")  # where shippers put a line that they have parsed as JSON
_FIRST_VAGUE_MESSAGE = "event"  # from this one on, a name counts at the top level only

Roles = dict[str, Any]  # the message is text and the level one of LEVELS; the others are text or a whole number


def parsed_line(fields: dict[str, Any]) -> dict[str, Any] | None:
    return next((value for key in _PARSED_LINES if type(value := fields.get(key)) is dict and value), None)


class FieldReader:
    def __init__(self, settings: InputSettings) -> None:
        self._root = Field()
        self._ranks = count()  # no two are the same, so that the order of a record's keys does not matter
        for role, paths in _FIELDS.items():
            for path in paths.split():
                if path == _FIRST_VAGUE_MESSAGE:
                    self._vague_rank = next(self._ranks)
                self._insert(path, role)
        for key in ("level", "severity", "levelname", "service"):
            for container in _CONTAINERS:
                self._insert(f"{container}.{key}", "service" if key == "service" else "level")
        self._ranks = count(-1, -1)
        chosen = (settings.message_field, settings.level_field, settings.service_field)
        for role, chosen_path in zip(("message", "level", "own_service"), chosen, strict=True):
            if chosen_path:
                self._insert(chosen_path, role)
        self.json = json_reader(self._root)

    def roles(self, fields: dict[str, Any]) -> Roles:
        """The value for each role that a field plays."""
        roles, _ = self._root.roles_below(fields)
        if "message" in roles:
            return roles
        below: Roles = {}
        for nested in (value for value in fields.values() if type(value) is dict):
            inner, message_rank = self._root.roles_below(nested)
            if "message" not in below and message_rank < self._vague_rank:
                below |= inner
            elif "level" in inner:
                below.setdefault("level", inner["level"])
        return below | roles

    def _insert(self, path: str, role: str) -> None:
        parts = path.split(".")
        for nested in range(len(parts)):  # the last key may itself hold dots
            field = self._root
            for key in (*parts[:nested], ".".join(parts[nested:])):
                field = field.children.setdefault(key, Field())
            field.give_role(role, next(self._ranks))
