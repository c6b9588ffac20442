"""Levels, and the ways that loggers spell them. A level is its place in LEVELS."""

from typing import NamedTuple

LEVELS = ("unknown", "debug", "info", "warn", "error", "fatal")
UNKNOWN, DEBUG, INFO, WARN, ERROR, FATAL = range(6)

LEVEL_WORDS = {
    DEBUG: "debug dbg dbug debu ddebug trace trc trce trac verbose vrb verb fine finer finest silly 调试 調試 跟踪",
    INFO: "info inf information informational notice noti note log 信息 資訊 通知",
    WARN: "warn wrn warning warni 警告",
    ERROR: "error err eror erro severe dpanic 错误 錯誤",
    FATAL: "fatal ftl fata crit crt critical alert aler emerg emer emergency panic pani 致命 严重 嚴重",
}
LEVEL_LETTERS = {DEBUG: "d v t", INFO: "i n", WARN: "w", ERROR: "e", FATAL: "f c"}
# Too ordinary to be taken for a level in a line, but not in a field that is named so.
FIELD_LEVEL_WORDS = {INFO: "success config normal", ERROR: "fail"}

SYSLOG_LEVELS = (FATAL, FATAL, FATAL, ERROR, WARN, INFO, INFO, DEBUG)


class Scale(NamedTuple):
    """Levels as numbers. A record is on a scale if it has the number under one of `keys`, and shows it by `markers`."""

    keys: str
    markers: tuple[str, ...]  # each lists keys that the record must all have; one list is enough
    levels: dict[int, int]
    is_transport: bool = False  # whoever carried the line may have given it, whatever the line says


def _steps(first: int, step: int, *levels: int) -> dict[int, int]:
    return {first + number: levels[number // step] for number in range(step * len(levels))}


_SYSLOG = _steps(0, 1, *SYSLOG_LEVELS)
_PINO = _steps(10, 10, DEBUG, DEBUG, INFO, WARN, ERROR, FATAL)
_ALWAYS = ("",)

SCALES = {
    "OpenTelemetry": Scale(
        "severity_number severityNumber SeverityNumber", _ALWAYS, _steps(1, 4, DEBUG, DEBUG, INFO, WARN, ERROR, FATAL)
    ),
    "Python": Scale("levelno level_number", _ALWAYS, _steps(0, 10, DEBUG, DEBUG, INFO, WARN, ERROR, FATAL)),
    "Windows": Scale(
        "Level level",
        ("EventID", "EventId Channel", "ProviderName", "event_id provider_name"),
        _steps(0, 1, INFO, FATAL, ERROR, WARN, INFO, DEBUG),
    ),
    "Nextcloud": Scale("level", ("reqId remoteAddr",), _steps(0, 1, DEBUG, INFO, WARN, ERROR, FATAL)),
    "Monolog": Scale("level", ("channel",), _steps(100, 100, DEBUG, INFO, WARN, ERROR, FATAL, FATAL)),
    "pino and bunyan": Scale("level", ("msg", "pid", "hostname"), _PINO),
    "GELF": Scale("level", ("short_message", "facility"), _SYSLOG, True),
    "syslog's severity": Scale("severity", ("facility",), _SYSLOG, True),
    "syslog's priority": Scale(
        "PRIORITY pri log.syslog.priority log.syslog.severity.code syslog.priority syslog.severity syslogseverity",
        _ALWAYS,
        {priority: SYSLOG_LEVELS[priority % 8] for priority in range(192)},
        True,
    ),
}
CHOSEN_FIELD_LEVELS = _SYSLOG | _PINO  # the numbers in `input.level_field`
