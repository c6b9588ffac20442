"""Six made-up hours of a shop's logs. Its database panics at 03:10, pools run dry at 03:11, and 502s start at 03:13."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf, pi, sin
from random import Random

MIDNIGHT = datetime(2025, 3, 9, tzinfo=UTC).timestamp()
LENGTH = 6 * 3600
PANIC, POOL, GATEWAY, RECOVERY = (3 * 3600 + seconds for seconds in (10 * 60 + 7, 11 * 60 + 20, 13 * 60 + 5, 35 * 60))
# The service and some words of each step of the incident, with its onset in seconds after midnight.
STORY = (
    ("orders-db", "could not write to file", PANIC),
    ("checkout", "pool exhausted", POOL),
    ("gateway", "502", GATEWAY),
)

PODS = {
    "orders-db": [("orders-db-0", "16.2")],
    "checkout": [("checkout-7d9f", "1.5.0"), ("checkout-5b2c", "1.4.2"), ("checkout-5e81", "1.4.2")],
    "gateway": [("gateway-a41c", "2.0.1"), ("gateway-9be0", "2.0.1")],
    "search": [("search-66d1", "0.9.0")],
    "reports": [("reports-1f07", "3.1.0")],
}


@dataclass(frozen=True)
class Statement:
    service: str
    level: str
    text: str  # each {} is a number
    rate: Callable[[float], float]  # a minute, given the seconds after midnight
    pods: int | None = None  # only so many of its service's first pods log it


def traffic(per_minute: float, in_outage: float = 1, outage_from: float = PANIC) -> Callable[[float], float]:
    """Lowest at two, and twice that by six."""
    return lambda at: (
        per_minute * (1 - 0.5 * sin(pi * (at / 28800 + 0.25))) * (in_outage if outage_from <= at < RECOVERY else 1)
    )


def between(start: float, end: float, per_minute: float) -> Callable[[float], float]:
    return lambda at: per_minute * (start <= at < end)


def hourly(minute: int, per_minute: float) -> Callable[[float], float]:
    return lambda at: per_minute * (minute * 60 <= at % 3600 < (minute + 2) * 60)


STATEMENTS = (
    Statement("orders-db", "info", "connection authorized: user=shop database=orders pid={}", traffic(10, 0.1)),
    Statement("orders-db", "info", "checkpoint complete: wrote {} buffers", between(0, inf, 0.2)),
    Statement("orders-db", "warn", "duration: {} ms, above log_min_duration", traffic(0.3)),
    Statement("checkout", "info", "Cart {} priced in {}ms", traffic(24)),
    Statement("checkout", "info", "Coupon {} applied", traffic(6)),
    Statement("checkout", "info", "Order {} placed", traffic(14, 0.1, POOL)),
    Statement("checkout", "warn", "Card declined for order {}", traffic(0.8)),
    Statement("checkout", "error", "Connection pool exhausted after {}ms", between(POOL, RECOVERY, 30), pods=1),
    Statement("gateway", "info", "GET /products/{} 200 {}ms", traffic(50)),
    Statement("gateway", "info", "POST /orders 201 {}ms", traffic(14, 0.1, GATEWAY)),
    Statement("gateway", "warn", "GET /products/{} 404 {}ms", traffic(2)),
    Statement("gateway", "error", "POST /orders 502 {}ms", between(GATEWAY, RECOVERY, 60)),
    Statement("search", "info", "Query served with {} hits", traffic(16)),
    Statement("search", "info", "Heartbeat {} sent", between(0, inf, 2)),
    Statement("search", "error", "Shard {} timed out", between(0, inf, 0.03)),
    Statement("reports", "info", "Exported row {} of the sales report", hourly(5, 150)),
    Statement("reports", "warn", "Row {} has no price, skipped", hourly(5, 10)),
)
ONCE = (
    (PANIC, "orders-db", "fatal", 'PANIC: could not write to file "pg_wal/xlogtemp.{}": No space left on device'),
    (2400, "search", "info", "Synonyms reloaded from disk"),
    (8000, "search", "info", "Segment merge throttled by operator"),
    (12000, "search", "info", "Spelling dictionary compacted"),
    (19000, "search", "info", "Warm-up queries replayed"),
)


def morning(midnight: float = MIDNIGHT, seed: int = 1) -> Iterator[tuple[float, str]]:
    """Each record's time and its text, as a Kubernetes shipper sends it, in order."""
    random = Random(seed)
    events = [(at, service, level, text, None) for at, service, level, text in ONCE]
    for statement in STATEMENTS:
        most = max(map(statement.rate, range(0, LENGTH, 30)))
        at = 0.0
        while (at := at + random.expovariate(most / 60)) < LENGTH:
            if random.random() * most < statement.rate(at):
                events.append((at, statement.service, statement.level, statement.text, statement.pods))
    for at, service, level, text, pods in sorted(events, key=lambda event: event[0]):
        pod, version = random.choice(PODS[service][:pods])
        record = {
            "time": datetime.fromtimestamp(midnight + at, UTC).isoformat(timespec="milliseconds"),
            "level": level,
            "message": text.format(random.randrange(1000, 99999), random.randrange(3, 900)),
            "kubernetes": {
                "namespace_name": "shop",
                "container_name": service,
                "pod_name": pod,
                "container_image": f"registry.example/{service}:{version}",
            },
        }
        yield midnight + at, json.dumps(record)
