"""A shop's logs with some small troubles and one outage. Times are minutes after logsim starts, and rates a minute."""

import json
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

BACKLOG, ROLLOUT, OUTAGE, END = -120, 20, 32, 52


class Message(NamedTuple):
    service: str
    level: str
    text: str
    rates: Mapping[float, float]  # from each of these minutes on
    environment: str = "production"


def usual(rate: float, in_outage: float | None = None, after: float = 0) -> dict[float, float]:
    return {BACKLOG: rate} if in_outage is None else {BACKLOG: rate, OUTAGE + after: in_outage}


MAILBOX, TOKEN = "Mail {} bounced: mailbox unavailable", "Cannot verify token {}: <!channel> & key unknown"
MESSAGES = [
    *(
        Message(service, "info", f"Handled {service} request {{}}", usual(40), environment)
        for service, environment in [
            *((name, "production") for name in ("search", "billing", "cache", "auth", "images")),
            ("auth", "staging"),
        ]
    ),
    Message("backup", "", "copied {} files", usual(20)),
    # Nobody should hear of these.
    Message("checkout", "error", MAILBOX, usual(2)),
    Message("billing", "error", "Invoice {} has no address", usual(0.3)),
    Message("billing", "info", "Switched to tax table {}", {ROLLOUT: 30}),
    Message("images", "warn", "Format of upload {} is deprecated", {ROLLOUT: 2}),
    Message("backup", "", "rotated journal {}", {ROLLOUT: 10}),
    # Each of these is one trouble.
    Message("search", "error", "Shard {} is not assigned", {1: 20}),
    Message("billing", "error", MAILBOX, {6: 20}),
    Message("auth", "error", TOKEN, {8: 20}, "staging"),
    Message("cache", "warn", "Evicting entry {} before its time", {12: 300}),
    Message("backup", "", "write of block {}: no space left on device", {16: 10}),
    Message("auth", "error", TOKEN, {ROLLOUT: 20}),
    Message("images", "error", "Thumbnail {} timed out", {BACKLOG: 6, 24: 30}),
    Message("images", "error", "Upload {} is truncated", {BACKLOG: 4, 24: 20}),
    # The outage.
    Message("postgres", "info", "Committed transaction {}", usual(60, 0)),
    Message("postgres", "info", "Checkpoint wrote {} buffers", usual(20, 0)),
    Message("postgres", "fatal", "Could not locate a valid checkpoint record at {}", {OUTAGE: 20}),
    Message("postgres", "error", "Refusing client {}: the system is in recovery", {OUTAGE + 0.25: 60}),
    Message("checkout", "info", "Added item {} to a cart", usual(60)),
    Message("checkout", "info", "Placed order {}", usual(30, 0, 1)),
    Message("checkout", "info", "Reserved stock for order {}", usual(30, 0, 1)),
    Message("checkout", "warn", "Waited {} ms for a connection", usual(2, 120, 1)),
    Message("checkout", "error", "Pool exhausted after {} ms", {OUTAGE + 1: 60}),
    Message("checkout", "error", "Rolled back order {}", {OUTAGE + 1.25: 30}),
    Message("checkout", "warn", "Circuit {} is open", {OUTAGE + 2: 60}),
    Message("payments", "info", "Authorized payment {}", usual(40)),
    Message("payments", "info", "Captured payment {}", usual(30, 0, 1)),
    Message("payments", "error", "Ledger write {} timed out", usual(1, 60, 1)),
    Message("payments", "info", "Scheduled retry {}", usual(2, 90, 1)),
    Message("gateway", "info", "Served page {}", usual(90)),
    Message("gateway", "error", "Upstream reset stream {}", usual(1, 40, 3)),
    Message("gateway", "error", "Bad gateway for request {}", {OUTAGE + 3: 90}),
]


def records(minute: float, length: float, zero: float, random: Random) -> list[str]:
    """Those of the `length` minutes from this one on. `zero` is the Unix time of minute 0."""
    events = []
    for message in MESSAGES:
        rate = next((rate for begins, rate in reversed(message.rates.items()) if begins <= minute), 0)
        at = minute
        while rate and (at := at + random.expovariate(rate)) < minute + length:
            event = {
                "time": round(zero + 60 * at, 3),
                "message": message.text.format(random.randint(1000, 9999)),
                "service": message.service,
                "environment": message.environment,
                "pod": f"{message.service}-{'old' if at < ROLLOUT else 'new'}-{random.choice('ab')}",
            }
            events.append((at, json.dumps(event | ({"level": message.level} if message.level else {}))))
    return [record for _, record in sorted(events)]
