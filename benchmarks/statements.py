"""TrainTicket's logs, from https://github.com/IntelligentDDS/Nezha, labelled by the statement that wrote each line."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from xopen import xopen

_SOURCE_LINE = re.compile(r"(?<=\S)#\d+(?= TraceID)")
_IDS = re.compile(r"TraceID: *\S* *SpanID: *\S* ")
_VALUE = re.compile(r"[0-9a-f-]*\d[0-9a-f-]*")


@dataclass(frozen=True)
class Statements:
    records: list[str]  # with the number of the source line hidden
    messages: list[str]
    services: list[str]
    labels: list[Hashable]


def _without_twins(labels: list[Hashable], messages: list[Hashable]) -> list[Hashable]:
    """Statements that ever log the same message cannot be told apart, so they get one label."""
    groups = {label: {label} for label in labels}
    first: dict[Hashable, Hashable] = {}
    for label, message in zip(labels, messages, strict=True):
        if (own := groups[label]) is not (twins := groups[first.setdefault(message, label)]):
            twins |= own
            groups.update(dict.fromkeys(own, twins))
    return [id(groups[label]) for label in labels]


def read_statements(path: Path) -> Statements:
    """Each line is a shipper's JSON, whose `log` reads `TIME LEVEL Class#line TraceID: ... SpanID: ... message`."""
    with xopen(path, encoding="utf-8") as file:
        records = list(map(json.loads, file))
    services = [record["kubernetes"]["container_name"] for record in records]
    fields = [record["log"].split(None, 3) for record in records]
    labels = _without_twins(
        [(service, parts[2]) for service, parts in zip(services, fields, strict=True)],
        [(service, _VALUE.sub("0", parts[3])) for service, parts in zip(services, fields, strict=True)],
    )
    hidden = [json.dumps({**record, "log": _SOURCE_LINE.sub("#1", record["log"])}) for record in records]
    return Statements(hidden, [_IDS.sub("", parts[3], 1).strip() for parts in fields], services, labels)
