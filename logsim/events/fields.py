"""Which field of a structured record is its message, its level, and so on."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count

from logsim.events import _found
from logsim.events._found import LABEL, LEVEL_NUMBER, VAGUE
from logsim.events._key_table import KeyTable
from logsim.events.levels import CHOSEN_FIELD_LEVELS, SCALES, Scale
from logsim.events.settings import KNOWN_LABELS, InputSettings


def _under(parents: str, keys: str) -> str:
    return " ".join(f"{parent}.{key}" for parent in parents.split() for key in keys.split())


def _pod_label(name: str) -> str:
    """Filebeat and Fluentd can write a label's dots as `_`."""
    spellings = " ".join(dict.fromkeys((name, name.replace(".", "_"))))
    return _under("kubernetes.labels kubernetes.pod_labels", spellings)


_EXCEPTIONS = "error err exception Exception thrown throwable exc ex ExceptionDetail"
_CHAINED = "cause previous InnerException innerException inner_exception"

# Each role's fields, best first. A dotted name is looked for both flat and nested. Those after a bar are vague: they
# count only at the top of a record, and a vague message gives way to one in a container.
FIELDS = {
    "message": "@mt msg message @m short_message log MESSAGE Message @message MessageTemplate RenderedMessage "
    "textPayload Msg M 消息 | event text body Body content contents.content event.line resultDescription "
    "properties.Log displayMessage 内容",
    "outcome": "status Status state result outcome event.outcome outcome.result result.status status.phase",
    "cause": f"error err errors {_under(_EXCEPTIONS, 'message Message msg errmsg exception_message exc_value value')} "
    "error_message errorMessage errmsg err_msg errMsg Error",
    "level": "level log.level severity levelname lvl loglevel log_level logLevel level_name levelName @l s Level "
    "LogLevel LEVEL Severity error_severity severity_text severityText SeverityText @level level.name "
    "level.levelStr _meta.logLevelName LevelDisplayName L 级别 at log.syslog.severity.name syslog.severity_label "
    "| status priority tags type",
    "time": "timestamp time ts @t t.$date Timestamp TimeStamp Time timeMillis instant.epochSecond asctime datetime "
    "datetime.date time.timestamp log_time time_local time_iso8601 eventTime EventTime event_time eventtime "
    "TimeCreated TimeGenerated _SOURCE_REALTIME_TIMESTAMP __REALTIME_TIMESTAMP _time unixTime StartUTC "
    "timestamp.seconds timestampSeconds __time__ EdgeStartTimestamp 时间 @timestamp "
    "| date start_time startTime started_at _meta.date created created_at createdAt published t T "
    "CreationTime stageTimestamp lastTimestamp",
    "date": "date Date",
    "clock": "time Time",
    "service": "service.name service service_name serviceName | app_name appname app application "
    f"{_pod_label('app.kubernetes.io/name')} {_pod_label('app')} {_pod_label('k8s-app')} labels.service_name "
    "labels.app kubernetes.container_name kubernetes.container.name k8s.container.name container_name "
    "container.name _container_name CONTAINER_NAME resource.labels.service_name resource.labels.container_name "
    "resource.labels.function_name tags._container_name_ tags.container.name labels.container SYSLOG_IDENTIFIER "
    "ident programname log.syslog.appname logGroup",
    "reason": "reason outcome.reason",
    "trace": f"stack_trace stacktrace stackTrace {_under(_EXCEPTIONS, 'stack_trace stacktrace stack StackTrace')} "
    "exception Exception throwable @x stack exc_info traceback full_message",
    "type": _under(_EXCEPTIONS, "type Type class name kind exception_class exc_type className ClassName")
    + " exc_type exception_class exception_type error_type errorType",
    "method": "method req.method request.method request_method http.method http.request.method http_method "
    "httpMethod httpRequest.requestMethod RequestMethod ClientRequestMethod Method verb",
    "route": "route http.route path url.path uri URI request_uri requestURI req.url req.path request.uri request.url "
    "request.path url http.target http.url http.path url.original httpRequest.requestUrl RequestPath "
    "ClientRequestURI Path request",
    "status": "status_code statusCode StatusCode res.statusCode res.status response.status response.status_code "
    "response.statusCode http.status_code http.status http.response.status_code http_status httpStatus http_code "
    "response_code httpRequest.status DownstreamStatus EdgeResponseStatus responseStatus.code resp status "
    "Status | code response",
    "exit_code": "exit_code exitCode exit_status process.exit_code returncode",
    "rpc_code": "grpc.code grpc_code grpc.status rpc.grpc.status_code",
    "error_code": f"{_under('error err', 'code')} error_code errorCode errcode err_code errno sqlstate state_code",
    "parsed": "log_processed json jsonPayload message",  # a line that the shipper has parsed
    "batch": "records Records logEvents streams resourceLogs",
}
LABEL_FIELDS = {
    "namespace": "kubernetes.namespace_name kubernetes.namespace kubernetes.pod_namespace k8s.namespace.name "
    "resource.labels.namespace_name tags._namespace_ labels.namespace namespace_name namespace",
    "cluster": "orchestrator.cluster.name k8s.cluster.name kubernetes.cluster_name resource.labels.cluster_name "
    "labels.cluster cluster_name cluster",
    "environment": "deployment.environment.name deployment.environment service.environment dd.env "
    f"{_pod_label('environment')} {_pod_label('env')} labels.env fields.env environment env",
    "version": f"service.version {_pod_label('app.kubernetes.io/version')} {_pod_label('version')} dd.version "
    "app_version service_version kubernetes.container_image container.image.name",
    "pod": "kubernetes.pod_name kubernetes.pod.name k8s.pod.name resource.labels.pod_name tags._pod_name_ labels.pod "
    "pod_name pod",
    "host": "kubernetes.host kubernetes.node.name kubernetes.pod_node_name k8s.node.name host.name tags.host.name "
    "_HOSTNAME hostname host MachineName Computer",
}
# Where loggers and shippers nest an application's fields.
CONTAINERS = (
    "fields data meta context attributes attr extra record payload properties Properties event contents json "
    "jsonPayload log_processed message log"
)
_LEAVES_OUT_INFO = "@t"  # Serilog does

_ROOT = 1


@dataclass(slots=True)
class Key:
    name: str
    parent: int
    scope: int = 0  # the `parent` of the keys below it
    ranks: dict[int, int] = field(default_factory=dict)  # by role
    markers: int = 0
    scales: int = 0
    is_container: bool = False
    is_cause: bool = False


class _Keys:
    def __init__(self) -> None:
        self.all: dict[tuple[int, str], Key] = {}
        self._scopes = count(_ROOT + 1)
        self._markers: dict[str, int] = {}

    def at(self, *names: str) -> Key:
        key = None
        for name in names:
            if key:
                key.scope = key.scope or next(self._scopes)
            parent = key.scope if key else _ROOT
            key = self.all.get((parent, name)) or self.all.setdefault((parent, name), Key(name, parent))
        assert key
        return key

    def spellings(self, path: str) -> list[Key]:
        parts = path.split(".")
        return [self.at(*parts[:nested], ".".join(parts[nested:])) for nested in range(len(parts))]

    def give(self, role: int, paths: list[str], rank: int = 0) -> None:
        """No two ranks are the same, so that the order of a record's keys does not matter."""
        for path in paths:
            if path == "|":
                rank = VAGUE
                continue
            for key in self.spellings(path):
                rank += 1
                key.ranks[role] = min(rank, key.ranks.get(role, rank))

    def markers(self, names: str) -> int:
        for name in names.split():
            self.at(name).markers = self._markers.setdefault(name, 1 << len(self._markers))
        return sum(self._markers[name] for name in names.split())


def keys_of(*roles: str, vague: bool = False) -> frozenset[str]:
    return frozenset(key for role in roles for keys in FIELDS[role].split("|")[: 1 + vague] for key in keys.split())


def key_table(settings: InputSettings) -> KeyTable:
    chosen = (settings.message_field, settings.level_field, settings.service_field, settings.time_field)
    return _key_table(chosen, tuple(settings.label_paths.items()))


@lru_cache(maxsize=8)
def _key_table(chosen: tuple[str | None, ...], labels: tuple[tuple[str, str], ...]) -> KeyTable:
    keys = _Keys()
    for role, paths in FIELDS.items():
        keys.give(getattr(_found, role.upper()), paths.split())
    for place, name in enumerate(KNOWN_LABELS):
        keys.give(LABEL + place, LABEL_FIELDS[name].split())
    for name in CONTAINERS.split():
        keys.at(name).is_container = True
    for exception in _EXCEPTIONS.split():
        for name in _CHAINED.split():
            keys.at(exception, name).scope, keys.at(exception, name).is_cause = keys.at(exception).scope, True
    for role, path in zip(("MESSAGE", "LEVEL", "OWN_SERVICE", "TIME"), chosen, strict=True):
        keys.give(getattr(_found, role), [path] if path else [], -VAGUE)
    for (name, path), place in zip(labels, label_places([name for name, _ in labels]), strict=True):
        # A bare `version` is as often a protocol's, so it counts only where the user has asked for versions.
        keys.give(LABEL + place, [path or name], -VAGUE if path else VAGUE)
    scales = [Scale("", ("",), CHOSEN_FIELD_LEVELS), *SCALES.values()]
    for place, scale in enumerate(scales):
        for path in scale.keys.split() or filter(None, [chosen[1]]):
            keys.give(LEVEL_NUMBER, [path], 20 * place if place else -VAGUE)
            for key in keys.spellings(path):
                key.scales |= 1 << place
    with_markers = [([keys.markers(names) for names in scale.markers], scale) for scale in scales]
    info_markers = keys.markers(_LEAVES_OUT_INFO)
    return KeyTable(list(keys.all.values()), with_markers, info_markers)


def label_places(names: list[str]) -> list[int]:
    """Where the reader keeps each label's value: the known ones first, and then the others."""
    others = count(len(KNOWN_LABELS))
    return [KNOWN_LABELS.index(name) if name in KNOWN_LABELS else next(others) for name in names]
