"""Seeded workloads. Each line has its values drawn anew; none is a replay."""

import json
import os
import random
import re
from base64 import b32encode
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import count as counted
from itertools import cycle, islice
from pathlib import Path
from uuid import UUID

_HEX_ID = re.compile(
    r"\b(?:0x[0-9a-f]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:[0-9a-f]{2}:){5}[0-9a-f]{2}"
    r"|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,})\b",
    re.IGNORECASE,
)
_RECORDED_VALUE = re.compile(
    rb"(\b\d{4}-\d\d-\d\d|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{16,32}\b|\.\d{3,9}(?![\d.])"
    rb"|(?<![\w.+-])\d{5,15}\b)"
)
_EXCEPTIONS = [
    "java.lang.IllegalStateException: order %(number)d is already closed",
    "java.net.SocketTimeoutException: Read timed out after %(number)d ms",
    "java.lang.NullPointerException",
    "java.sql.SQLTransientConnectionException: pool is exhausted, request %(id)s waited %(number)d ms",
    "java.io.FileNotFoundException: /var/spool/exports/%(id)s.csv (No such file or directory)",
    "java.net.ConnectException: Connection refused",
]
_ALPHABETS = {1: b"0123456789", 2: b"0123456789abcdef"}  # by the byte that marks their places in a line
_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"

CHINESE = [
    f"2027-01-04 08:15:02,117 {level} [worker-12] com.example.shop.{logger} - {message}"
    for level, logger, message in (
        ("INFO", "Orders", "订单20270104000017已创建，共12件商品，金额1280.50元，用户编号4410923"),
        ("INFO", "Shipping", "包裹77120934已到达第14号转运中心，预计26小时后送达"),
        ("WARN", "Stock", "商品88123的库存只剩17件，低于警戒值40，已通知采购"),
        ("ERROR", "Payments", "支付请求90817263超时，已等待3000毫秒，第2次重试"),
        ("INFO", "Search", "索引分片23重建完成，写入184022条记录，耗时5120ms"),
        ("INFO", "Gateway", "来自10.20.13.104的请求处理成功，返回2048字节，耗时17ms"),
    )
]
RULES = """
input: {drop: ['GET /healthz']}
mining:
  masks: {ORDER: 'ord-[a-z]+'}
  pinned: {unknown_user: 'Invalid user <*> from <IP>'}
"""
AWKWARD_PIECES = [
    *(
        "a",
        "1 ",
        "\\",
        "key=[ ",
        "://:",
        "a:b",
        "#033]",
        "\x1b]",
        "a=1 b",
        "at a(",
        " at a.b(c)",
        "\n",
        "\n  at ",
        "[",
        '{"a":',
    ),
    " Traceback (most recent call last):\n",
]
WITH_A_WORD = [
    "2027-01-04 08:15:02,117 INFO [main] com.example.mail.Digest - sent the weekly digest to {} in 120 ms",
    "Jan  4 08:15:02 gate sshd[8110]: Failed password for {} from 192.0.2.18 port 50112 ssh2",
    "2027-01-04 08:15:02,117 WARN [pool-3] com.example.cache.Loader - entry {} was evicted after 3600 reads",
]


def _marked(line: str) -> bytes:
    line = _HEX_ID.sub(lambda found: re.sub("(?!0x)[0-9a-fA-F]", "\2", found[0]), line)
    return re.sub("(?!0x)[0-9]", "\1", line).encode()


def redrawn(lines: Sequence[str], count: int, seed: int = 0) -> Iterator[bytes]:
    """`count` lines drawn from `lines`, with every digit, UUID, hex id and MAC address drawn anew."""
    draw, marked = random.Random(seed), [_marked(line) for line in lines]
    while count > 0:
        block = b"\n".join(draw.choices(marked, k=min(count, 20_000)))
        text, noise = int.from_bytes(block), draw.randbytes(len(block))
        for mark, alphabet in _ALPHABETS.items():
            mask = int.from_bytes(block.translate(bytes(255 * (byte == mark) for byte in range(256))))
            text = text & ~mask | int.from_bytes(noise.translate((alphabet * 26)[:256])) & mask
        yield from text.to_bytes(len(block)).split(b"\n")
        count -= 20_000


def replayed(lines: Sequence[bytes], seed: int = 0) -> Iterator[bytes]:
    """A recording without end, a day later each time round, and with other ids, fractions and long numbers.

    Within a round, a value that was on several lines still is. Short numbers stay: many are statuses.
    """
    draw, pieces = random.Random(seed), _RECORDED_VALUE.split(b"\n".join(lines))
    values = pieces[1::2]

    def renewed(value: bytes, days: int) -> bytes:
        if len(value) == 10 and value.count(b"-") == 2:
            return str(date.fromisoformat(value.decode()) + timedelta(days)).encode()
        if len(value) == 36:
            return str(UUID(int=draw.getrandbits(128))).encode()
        if len(value) >= 16:
            return draw.randbytes(len(value)).hex()[: len(value)].encode()
        if value.startswith(b"."):
            return b".%0*d" % (len(value) - 1, draw.randrange(10 ** (len(value) - 1)))
        return b"%d" % draw.randrange(10 ** len(value))

    for days in counted(1):
        new = {value: renewed(value, days) for value in dict.fromkeys(values)}
        pieces[1::2] = map(new.__getitem__, values)
        yield from b"".join(pieces).split(b"\n")


def with_java_traces(lines: Iterator[bytes]) -> Iterator[bytes]:
    """After one line in twenty. There are 180 traces of 8 to 40 frames, half with a cause, and their values vary.

    As in a real log, a statement keeps to its own exception: the number of its words chooses that.
    """
    draw, words = random.Random(5), (word[:6] for word in made_up_words(5))
    frames = [
        f"\tat com.example.{next(words)}.{name}.{next(words)}{next(words).title()}({name}.java:{draw.randrange(900)})"
        for name in (next(words).title() + "Service" for _ in range(1000))
    ]

    def trace(root: str) -> bytes:
        own = [root, *draw.sample(frames, draw.randint(8, 32))]
        cause = [f"Caused by: {root}", *draw.sample(frames, 8), f"\t... {len(own)} more"]
        return "\n".join(draw.choice([own, [draw.choice(_EXCEPTIONS), *own[1:], *cause]])).encode()

    traces = [[trace(root) for _ in range(30)] for root in _EXCEPTIONS]
    for line in lines:
        yield line
        if draw.random() < 1 / 20:
            values = {b"number": draw.randrange(10 ** draw.randint(2, 7)), b"id": draw.randbytes(8).hex().encode()}
            yield draw.choice(traces[len(line.split()) % len(traces)]) % values


def with_a_request_id(lines: Iterator[bytes]) -> Iterator[bytes]:
    """In base 32, so that no line has the layout of an earlier one."""
    draw = random.Random(2)
    return (b"%s req=%s" % (line, b32encode(draw.randbytes(15))) for line in lines)


def dated(records: Sequence[bytes], count: int, start: float, seconds: float) -> Iterator[bytes]:
    """The records again and again, with their `time` fields spread evenly over `seconds` from `start`."""
    halves = [re.split(rb'(?<="time":")[^"]*', record, maxsplit=1) for record in records]
    for place, (before, after) in enumerate(islice(cycle(halves), count)):
        if not place % 100:
            stamp = datetime.fromtimestamp(start + seconds * place / count, UTC).isoformat().encode()
        yield before + stamp + after


def made_up_words(seed: int) -> Iterator[str]:
    """Words that can be read aloud, so that no mask takes them for ids. There are 10^11 of them."""
    draw, syllables = random.Random(seed), [consonant + vowel for consonant in _CONSONANTS for vowel in _VOWELS]
    while True:
        yield "".join(draw.choices(syllables, k=6))


def with_a_new_word(count: int) -> Iterator[bytes]:
    for line, word in zip(redrawn(WITH_A_WORD, count), made_up_words(1), strict=False):
        yield line.replace(b"{}", word.encode())


def never_seen(count: int, seed: int) -> Iterator[bytes]:
    words = made_up_words(seed)
    return (" ".join(islice(words, 8)).encode() for _ in range(count))


def _kubernetes_envelopes(app: str, draw: random.Random) -> list[bytes]:
    """One pod's, with %-fields for what changes from record to record."""
    replica_set, container = draw.randbytes(5).hex(), draw.randbytes(32).hex()
    pod, uid = f"{app}-{replica_set}-{''.join(draw.choices(_CONSONANTS, k=5))}", str(UUID(int=draw.getrandbits(128)))
    labels = {f"app.kubernetes.io/{key}": app for key in ("name", "instance", "component", "part-of")}
    labels["pod-template-hash"] = replica_set
    image = f"registry.example.org/shop/{app}:4.12.0"
    filebeat = {
        "@timestamp": "2027-01-04T08:15:02.%(fraction)03dZ",
        "@metadata": {"beat": "filebeat", "type": "_doc", "version": "8.17.0"},
        "message": "%(line)s",
        "stream": "stdout",
        "log": {"offset": "%(number)d", "file": {"path": f"/var/log/containers/{pod}_shop_{app}.log"}},
        "input": {"type": "container"},
        "container": {"id": container, "runtime": "containerd", "image": {"name": image}},
        "kubernetes": {
            "namespace": "shop",
            "pod": {"name": pod, "uid": uid},
            "container": {"name": app},
            "labels": labels,
        },
        "agent": {"type": "filebeat", "id": uid, "name": "node-14"},
    }
    fluent_bit = {
        "@timestamp": "%(number)d",
        "time": "2027-01-04T08:15:02.%(fraction)03d203941Z",
        "stream": "stdout",
        "_p": "F",
        "log": "%(line)s",
        "kubernetes": {
            "pod_name": pod,
            "namespace_name": "shop",
            "pod_id": uid,
            "labels": labels,
            "annotations": {"prometheus.io/scrape": "true", "prometheus.io/port": "9100", "checksum/config": container},
            "host": "node-14.example.org",
            "container_name": app,
            "docker_id": container,
            "container_hash": f"registry.example.org/shop/{app}@sha256:{container}",
            "container_image": image,
        },
    }
    texts = (json.dumps(envelope, separators=(",", ":")) for envelope in (filebeat, fluent_bit))
    return [re.sub(r'"(%\((?:line|number)\)[sd])"', r"\1", text).encode() for text in texts]


def in_kubernetes_json(lines: Iterator[bytes]) -> Iterator[bytes]:
    """About 1 KB each, as Filebeat and Fluent Bit send them from 200 pods of 20 applications."""
    draw, apps = random.Random(3), [word[:6] for word in islice(made_up_words(3), 20)]
    envelopes = [envelope for app in apps * 10 for envelope in _kubernetes_envelopes(app, draw)]
    for line in lines:
        quoted, number = json.dumps(line.decode()).encode(), draw.getrandbits(31)
        yield draw.choice(envelopes) % {b"line": quoted, b"number": number, b"fraction": number % 1000}


def _fields(count: int) -> Iterator[dict[str, object]]:
    """What a shop's services say of a request. The ids differ in width, and one event in eight has an error."""
    draw, words = random.Random(4), made_up_words(4)
    users, routes = (
        [word[:6] for word in islice(words, 500)],
        ["orders", "carts", "items", "users", "invoices", "rates"],
    )
    errors = ["context deadline exceeded", "dial tcp 10.0.{}.7:5432: connection refused", "row {} is locked"]
    for number in range(count):
        status = draw.choices([200, 201, 304, 404, 503], [80, 6, 6, 5, 3])[0]
        yield {
            "time": f"2027-01-04T08:{number // 60_000 % 60:02}:{number // 1000 % 60:02}.{number % 1000:03}Z",
            "trace": draw.randbytes(16).hex(),
            "request": UUID(int=draw.getrandbits(128)),
            "user": draw.choice(users),
            "number": int(10 ** draw.uniform(0, 7)),
            "took": round(draw.expovariate(0.02), 2),
            "address": ".".join(str(draw.randrange(1, 255)) for _ in range(4)),
            "method": draw.choices(["GET", "POST", "PUT"], [8, 2, 1])[0],
            "path": f"/api/v1/{draw.choice(routes)}/{draw.randrange(10 ** draw.randint(1, 6))}",
            "status": status,
            "error": draw.choice(errors).format(draw.randrange(255)) if draw.random() < 1 / 8 else "",
            "kind": draw.randrange(6),
        }


_SAID = ["order placed", "cart saved", "stock reserved", "payment captured", "invoice rendered", "cache refreshed"]
_AGENTS = [
    "curl/8.5.0",
    "Mozilla/5.0 (X11; Linux x86_64) Lantern/4.1",
    "Mozilla/5.0 (Slate OS 9; en-GB) Kite/2.0 Mobile",
]


def logfmt_lines(count: int) -> Iterator[bytes]:
    for f in _fields(count):
        level, cause = ("error", f' err="{f["error"]}"') if f["error"] else ("info", "")
        yield (
            f'ts={f["time"]} level={level} caller=shop/handler.go:{100 + f["kind"]} msg="{_SAID[f["kind"]]}" '
            f"trace_id={f['trace']} request_id={f['request']} user={f['user']} order={f['number']} "
            f"duration={f['took']}ms{cause}"
        ).encode()


def json_requests(count: int) -> Iterator[bytes]:
    for f in _fields(count):
        request = {"id": str(f["request"]), "method": f["method"], "url": f["path"], "remoteAddress": f["address"]}
        request["headers"] = {"host": "shop.example.org", "user-agent": _AGENTS[f["kind"] % 3]}
        record = {"level": 30, "time": f["time"], "pid": 1, "hostname": "web-7c9d8f6b5d-x2k4q", "req": request}
        record |= {"res": {"statusCode": f["status"]}, "responseTime": f["took"], "msg": "request completed"}
        yield json.dumps(record, separators=(",", ":")).encode()


def chinese_json(count: int) -> Iterator[bytes]:
    for f in _fields(count):
        _, _, level, _, logger, _, message = CHINESE[f["kind"]].split(" ", 6)
        message = re.sub(r"\d{5,}", str(f["number"]), message)
        record = {"@timestamp": f["time"], "level": level, "logger": logger, "traceId": f["trace"], "message": message}
        yield json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode()


def access_lines(count: int) -> Iterator[bytes]:
    for f in _fields(count):
        yield (
            f'{f["address"]} - - [04/Jan/2027:{f["time"][11:19]} +0000] "{f["method"]} {f["path"]} HTTP/1.1" '
            f'{f["status"]} {f["number"]} "https://shop.example.org/?u={f["user"]}" "{_AGENTS[f["kind"] % 3]}"'
        ).encode()


def write_lines(path: Path, lines: Iterator[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(line + b"\n" for line in lines)
        file.flush()
        os.fsync(file.fileno())  # so that the disk is not still being written while something is timed
    return path
