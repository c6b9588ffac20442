"""What a made-up web shop logs. Addresses come from the ranges kept for documentation and private use."""

import uuid
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from logsim.demo import formats


class MessageKind(NamedTuple):
    """A kind of message. Each `{name}` in its text is drawn from VALUES."""

    service: str
    weight: float
    level: str
    text: str
    trace: str = ""
    version: str = formats.STABLE
    fields: tuple[str, ...] = ()  # names in VALUES, which JSON logs beside the message


FORMATS = {
    "checkout": formats.zap_in_fluent_bit,
    "payments": formats.logback_in_filebeat,
    "inventory": formats.logfmt,
    "gateway": formats.nginx_access_in_fluent_bit,
    "postgres": formats.text_in_fluent_bit,
    "sshd": formats.syslog,
    "shipping": formats.text_in_fluent_bit,
}

_ACCOUNTS = ("deploy", "backup", "ansible", "monitor", "release", "oncall", "builder", "reports", "dba", "audit")
_CITIES = ("北京", "上海", "广州", "深圳", "杭州", "成都", "武汉", "西安", "南京", "重庆")
_CATEGORIES = ("books", "garden", "kitchen", "toys", "shoes", "audio", "camping", "lighting", "pets", "tools")

VALUES: dict[str, Callable[[Random], object]] = {
    "account": lambda random: random.choice(_ACCOUNTS),
    "amount": lambda random: f"{random.lognormvariate(3.6, 0.8):.2f}",
    "category": lambda random: random.choice(_CATEGORIES),
    "channel": lambda random: random.choice(("web", "web", "app")),
    "city": lambda random: random.choice(_CITIES),
    "duration_ms": lambda random: round(random.lognormvariate(4.8, 0.4)),
    "few": lambda random: random.randint(2, 9),
    "id": lambda random: random.randint(100_000, 999_999),
    "inside": lambda random: f"10.4.{random.randint(0, 7)}.{random.randint(2, 254)}",
    "many": lambda random: random.randint(120, 9000),
    "ms": lambda random: round(random.lognormvariate(3.4, 0.7)) + 1,
    "outside": lambda random: f"198.51.100.{random.randint(1, 254)}",
    "port": lambda random: random.randint(32768, 60999),
    "sku": lambda random: f"SKU-{random.randint(10_000, 99_999)}",
    "slow": lambda random: random.randint(1500, 9000),
    "uuid": lambda random: uuid.UUID(int=random.getrandbits(128), version=4),
}

_TIMEOUT_TRACE = """
java.net.SocketTimeoutException: Read timed out
\tat java.base/sun.nio.ch.NioSocketImpl.timedRead(NioSocketImpl.java:288)
\tat java.base/sun.nio.ch.NioSocketImpl.read(NioSocketImpl.java:355)
\tat com.example.payments.AcquirerClient.post(AcquirerClient.java:114)
\tat com.example.payments.PaymentService.capture(PaymentService.java:87)
\tat java.base/java.lang.Thread.run(Thread.java:840)"""

NEW_ERROR = MessageKind(
    "checkout", 50, "error", "Could not place order {id}: column discount_code does not exist", version=formats.CANARY
)
REJECTED_COUPON = MessageKind("checkout", 7, "warn", "Coupon rejected for order {id}: already redeemed")
SURGING_WARNING = MessageKind("inventory", 8, "warn", "Connection pool exhausted, waited {slow} ms for {inside}:5432")

# The incidents in the demo's past, which sets their rates itself.
AUTHORIZED = MessageKind("payments", 0, "info", "Authorized payment {uuid} of {amount} EUR in {ms} ms")
SLOWLY_AUTHORIZED = AUTHORIZED._replace(text=AUTHORIZED.text.replace("{ms}", "{slow}"))
NO_PICKUP = MessageKind(
    "inventory", 0, "error", "Could not book a pickup for order {id}: dial tcp shipping:8080: connection refused"
)
NO_TRACKING = MessageKind("gateway", 0, "error", '"GET /api/orders/{id}/tracking HTTP/1.1" 502 157')
DATABASE_PANIC = MessageKind("postgres", 0, "fatal", "could not write to the write-ahead log: No space left on device")
NO_CONNECTION = MessageKind("payments", 0, "error", "No database connection available after {slow} ms")
BAD_GATEWAY = MessageKind("gateway", 0, "error", '"POST /api/payments HTTP/1.1" 502 157')

RESERVED = MessageKind("inventory", 0, "info", "Reserved {few} units of {sku} for order {id}")
PLACED = MessageKind(
    "checkout", 120, "info", "Order {id} placed with {few} items, total {amount} EUR", fields=("duration_ms", "channel")
)
ADDED = MessageKind("checkout", 45, "info", "Added {sku} to cart {uuid}")
CACHE_HIT = MessageKind("inventory", 0, "debug", "Cache hit for {sku}")
ITEM_POSTED = MessageKind("gateway", 0, "info", '"POST /api/carts/{uuid}/items HTTP/1.1" 201 {many}')

# The lines that come before a kind in its request, and share its values.
EARLIER = {
    PLACED.text: (RESERVED, AUTHORIZED),
    ADDED.text: (ITEM_POSTED, CACHE_HIT),
    NEW_ERROR.text: (RESERVED,),
    NO_TRACKING.text: (NO_PICKUP,),
    NO_CONNECTION.text: (RESERVED,),
}

USUAL = (
    MessageKind("gateway", 150, "info", '"GET /api/products/{id} HTTP/1.1" 200 {many}'),
    MessageKind("gateway", 60, "info", '"GET /api/search?page={few} HTTP/1.1" 200 {many}'),
    MessageKind("gateway", 8, "info", '"GET /static/images/{id}.webp HTTP/1.1" 404 153'),
    ADDED,
    PLACED,
    MessageKind("checkout", 30, "debug", "Priced cart {uuid} in {ms} ms"),
    MessageKind("checkout", 14, "info", "Cart {uuid} expired after {many} seconds"),
    REJECTED_COUPON,
    MessageKind("checkout", 3, "error", "Failed to send the confirmation mail for order {id}: mailbox unavailable"),
    MessageKind("payments", 45, "info", "Captured payment {uuid} for order {id}"),
    MessageKind("payments", 9, "info", "Refunded {amount} EUR to customer {id}"),
    MessageKind("payments", 8, "warn", "Payment {uuid} declined: insufficient funds"),
    MessageKind("payments", 5, "warn", "Acquirer answered slowly, retrying in {slow} ms (attempt {few})"),
    MessageKind("payments", 3, "error", "Could not capture payment {uuid}", _TIMEOUT_TRACE),
    MessageKind("inventory", 18, "info", "Rebuilt the search index for {category} with {many} products"),
    MessageKind("inventory", 7, "warn", "Stock of {sku} is low, {few} units left"),
    SURGING_WARNING,
    MessageKind("postgres", 10, "info", "checkpoint complete: wrote {many} buffers in {ms} ms"),
    MessageKind("sshd", 14, "info", "Accepted publickey for {account} from {inside} port {port} ssh2"),
    MessageKind("sshd", 12, "info", "Received disconnect from {inside} port {port}:11: disconnected by user"),
    MessageKind("sshd", 6, "warn", "Failed password for root from {outside} port {port} ssh2"),
    MessageKind("shipping", 45, "info", "订单 {id} 已生成运单,共 {few} 件商品"),
    MessageKind("shipping", 40, "info", "包裹 {id} 已到达{city}转运中心"),
    MessageKind("shipping", 28, "info", "包裹 {id} 已签收,配送耗时 {many} 分钟"),
    MessageKind("shipping", 6, "warn", "查询物流轨迹超时,{slow} 毫秒后重试"),
    MessageKind("shipping", 3, "error", "订单 {id} 发货失败:收货地址不完整"),
)


def request_ending_in(kind: MessageKind) -> list[MessageKind]:
    return [*EARLIER.get(kind.text, ()), kind]


def with_canary() -> dict[MessageKind, float]:
    """The usual kinds' weights once a new version has a quarter of checkout's traffic. It rejects far more coupons."""
    weights = {kind: kind.weight for kind in USUAL}
    for kind in USUAL:
        if kind.service == "checkout":
            weights[kind] = kind.weight * 0.75
            weights[kind._replace(version=formats.CANARY)] = kind.weight * 0.25 * (30 if kind == REJECTED_COUPON else 1)
    return weights
