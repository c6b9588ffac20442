"""Requests through five services, whose lines carry an id and state no duration."""

import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

Line = tuple[float, str]


@dataclass(frozen=True)
class Fault:
    kind: str  # slow, unreachable, refuses, skipped or drifts
    service: str
    start: float
    end: float = float("inf")
    share: float = 1  # of the requests
    size: float = 4  # the factor for `slow`, and the seconds for `drifts`


@dataclass
class Bakery:
    """`gate` writes an access log in whole seconds, and `mailer` works from a queue."""

    faults: tuple[Fault, ...] = ()
    per_second: float = 2
    clocks: Mapping[str, float] = field(default_factory=lambda: {"oven": 0.004, "pantry": -0.003})  # seconds ahead
    seed: int = 0

    def lines(self, start: float, end: float) -> list[Line]:
        """Each with the time at which it was written. Requests are cut at both ends, as a window cuts them."""
        draw, at, lines = random.Random(f"{self.seed} {start}"), start - 5, []
        while (at := at + draw.expovariate(self.per_second)) < end:
            lines += _Request(self, draw, at).lines()
        return sorted(line for line in lines if start <= line[0] < end)


class _Request:
    def __init__(self, bakery: Bakery, draw: random.Random, at: float) -> None:
        self._clocks, self._draw, self._at, self._id = bakery.clocks, draw, at, f"{draw.getrandbits(128):032x}"
        active = (each for each in bakery.faults if each.start <= at < each.end and draw.random() < each.share)
        self._faults = {(each.kind, each.service): each.size for each in active}

    def lines(self) -> Iterator[Line]:
        if self._draw.random() < 0.3:
            yield self._line("till", 0.002, "Menu requested")
            yield self._line("till", 0.01, "Menu drawn from the cache" if self._draw.random() < 0.6 else "Menu rebuilt")
            yield self._access("GET /menu", 200)
            return
        yield self._line("till", 0.002, "Order taken")
        for service, began, done in (("pantry", "Weighing flour", "Flour set aside"), ("oven", "Tray in", "Tray out")):
            if ("skipped", service) in self._faults:
                pass
            elif ("unreachable", service) in self._faults:
                yield self._line("till", 0.002, "Gave up on the order", "error")
                yield self._access("POST /orders", 502)
                return
            else:
                yield self._line(service, 0.01, began)
                if ("refuses", service) in self._faults:
                    yield self._line(service, 0.03, "Nothing on the shelf for that")
                    yield self._line("till", 0.01, "Gave up on the order", "error")
                    yield self._access("POST /orders", 502)
                    return
                yield self._line(service, 0.04, done)
            yield self._line("till", 0.01, "Ingredients are ready" if service == "pantry" else "Order handed over")
        yield self._access("POST /orders", 201)
        yield self._line("mailer", 0.05, "Receipt mailed")

    def _line(self, service: str, seconds: float, message: str, level: str = "info") -> Line:
        self._at += seconds * self._draw.lognormvariate(0, 0.35) * self._faults.get(("slow", service), 1)
        stamp = self._at + self._clocks.get(service, 0) + self._faults.get(("drifts", service), 0)
        time = datetime.fromtimestamp(stamp, UTC).isoformat(timespec="microseconds")
        record = {"time": time, "service": service, "level": level, "message": message, "trace_id": self._id}
        return self._at, json.dumps(record)

    def _access(self, request: str, status: int) -> Line:
        time = datetime.fromtimestamp(self._at, UTC).isoformat(timespec="seconds")
        record = {"time": time, "service": "gate", "message": f"{request} {status}", "request_id": self._id}
        return self._at, json.dumps(record)
