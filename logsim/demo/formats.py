"""The six formats that the demo's services log in, as their loggers and shippers write them."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from random import Random

import msgspec

# The hash of each version's replica set, and its pods.
_PODS = {"1.4.2": ("7d9c6b5f48", ("x2k9p", "m4qzt", "b8wvn")), "1.5.0": ("5f6d8c7b94", ("r7tjw",))}
STABLE, CANARY = _PODS


@lru_cache(maxsize=1)  # records are made many at a time
def _iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class LogEntry:
    service: str
    level: str
    text: str
    trace: str
    time: datetime  # in UTC
    version: str
    fields: dict[str, object]
    request: str  # its id

    @property
    def iso_time(self) -> str:
        return _iso(self.time)

    @property
    def plain_time(self) -> str:
        return self.iso_time.replace("T", " ").removesuffix("Z")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _fluent_bit(entry: LogEntry, line: str, random: Random) -> str:
    replica_set, pods = _PODS[entry.version]
    kubernetes = {
        "pod_name": f"{entry.service}-{replica_set}-{random.choice(pods)}",
        "namespace_name": "shop",
        "container_name": entry.service,
        "container_image": f"{entry.service}:{entry.version}",
    }
    return _json({"@timestamp": entry.time.timestamp(), "stream": "stdout", "log": line, "kubernetes": kubernetes})


def zap_in_fluent_bit(entry: LogEntry, random: Random) -> str:
    fields = {"level": entry.level, "ts": entry.iso_time, "msg": entry.text, "trace_id": entry.request}
    return _fluent_bit(entry, _json(fields | entry.fields), random)


def logback_in_filebeat(entry: LogEntry, random: Random) -> str:
    thread = f"http-nio-8080-exec-{random.randint(1, 16)}"
    line = f"{entry.plain_time} [{thread}] {entry.level.upper():5} c.e.payments.PaymentService - {entry.text}"
    return _json(
        {
            "@timestamp": entry.iso_time,
            "message": line + entry.trace,
            "service": {"name": entry.service},
            "trace": {"id": entry.request},
            "host": {"name": f"pay-{random.randint(1, 3)}"},
            "log": {"file": {"path": "/var/log/payments/app.log"}},
            "agent": {"type": "filebeat"},
        }
    )


def logfmt(entry: LogEntry, random: Random) -> str:
    header = f"ts={entry.iso_time} level={entry.level} service={entry.service}"
    return f"{header} msg={_json(entry.text)} trace_id={entry.request}"


def nginx_access_in_fluent_bit(entry: LogEntry, random: Random) -> str:
    client = f"203.0.113.{random.randint(1, 254)}"
    line = f'{client} - - [{entry.time:%d/%b/%Y:%H:%M:%S %z}] {entry.text} "-" "ShopApp/4.{random.randint(0, 9)}.1"'
    return _fluent_bit(entry, f"{line} trace_id={entry.request}", random)


def syslog(entry: LogEntry, random: Random) -> str:
    auth_facility = 4
    priority = auth_facility * 8 + {"info": 6, "warn": 4, "error": 3}[entry.level]
    stamp = f"{entry.time:%b} {entry.time.day:2} {entry.time:%H:%M:%S}"
    return f"<{priority}>{stamp} bastion-1 {entry.service}[{random.randint(1000, 32000)}]: {entry.text}"


def text_in_fluent_bit(entry: LogEntry, random: Random) -> str:
    return _fluent_bit(entry, f"{entry.plain_time} [{entry.level.upper()}] {entry.text}", random)
