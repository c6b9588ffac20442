"""A made-up cinema on Kubernetes, whose services log in several languages' styles, and can be broken."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from random import Random

START = 1_800_000_000 // 86400 * 86400 + 8 * 3600  # eight in the morning

# `#` stands for a number.
USUAL = {
    "lobby": [
        '{"severity":"debug","message":"request started"}',
        '{"severity":"debug","message":"page drawn","bytes":#}',
    ],
    "seatservice": ["INFO GetSeats called for hall #", "INFO seat # is held"],
    "filmcatalogservice": ["INFO listed # titles"],
    "currencyservice": ['{"level":30,"msg":"conversion done"}'],
    "bookingservice": ["INFO [PlaceBooking] # places", "INFO transaction # went through"],
    "tillservice": ['{"level":30,"msg":"Charge invoked for # cents"}'],
    "mailservice": ["INFO a confirmation letter has been queued, number #"],
    "redis-seats": ["INFO DB saved on disk"],
    "films-db": ["INFO checkpoint complete: wrote # buffers"],
}


@dataclass(frozen=True)
class Trouble:
    """From `start` to `end`, in seconds after START."""

    start: float = 0
    end: float = float("inf")
    silent: Sequence[str] = ()
    says: Mapping[str, Sequence[str]] = field(default_factory=dict)  # every three seconds
    once: Sequence[tuple[float, str, str]] = ()  # a time after `start`, a service and a line
    new_pods: Sequence[str] = ()


def cinema(start: float, end: float, *troubles: Trouble, usual: Mapping[str, Sequence[str]] = USUAL) -> str:
    """The records of that time, as a shipper sends them."""
    random = Random(start)
    lines = [
        (at, service, line.replace("#", str(random.randrange(10, 900))))
        for at, service, line in sorted(_lines(start, end, troubles, usual, random))
        if start <= at < end
    ]
    return "".join(_record(*line, troubles) for line in lines)


def _lines(start, end, troubles, usual, random) -> Iterator[tuple[float, str, str]]:
    for tick in range(int(start), int(end), 3):
        active = [trouble for trouble in troubles if trouble.start <= tick < trouble.end]
        for service, lines in usual.items():
            if not any(service in trouble.silent for trouble in active):
                yield from ((tick + 3 * random.random(), service, line) for line in lines)
        for trouble in active:
            for place, (service, lines) in enumerate(trouble.says.items()):
                yield from ((tick + 2 + place / 100, service, line) for line in lines)
    for trouble in troubles:
        yield from ((trouble.start + after, service, line) for after, service, line in trouble.once)


def _record(at: float, service: str, line: str, troubles: Sequence[Trouble]) -> str:
    is_new = any(service in trouble.new_pods and at >= trouble.start for trouble in troubles)
    pod = f"{service}-{'7c9d8b6f54-x2k4p' if is_new else '5c66d57d58-zxw8n'}"
    time = datetime.fromtimestamp(START + at, UTC).isoformat()
    return (
        json.dumps({"log": f"{line}\n", "time": time, "kubernetes": {"container_name": service, "pod_name": pod}})
        + "\n"
    )
