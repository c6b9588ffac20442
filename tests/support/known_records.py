"""What the topics `shop` and `mill` held when each release wrote its tests/fixtures/known-by-*.sql. Never edit it."""

from tests.support.templates import NAMES, each

_ACCESS = '192.0.2.8 - - [02/Jan/2027:08:15:02 +0000] "GET /cart HTTP/1.1" @ 512 "-" "probe/1.0"'
_PYTHON_TRACE = 'Traceback (most recent call last):\n  File "oven.py", line 7, in bake\n    tray.load()\n'
_JAVA_FRAME = "\n\tat shop.Till.ring(Till.java:40)"

KNOWN = [
    *each(_ACCESS, [200, 404]),
    *each("INFO mailed the invoice to @ today", NAMES),
    *each("INFO GET /journal/@ 200", ["rye-and-spelt", "oats-in-may"]),
    "INFO order 4 shipped",
    "ERROR payment 4 failed: card expired",
    "ERROR the label printer failed",
    "WARN GET /trays took_ms=4 status=429",
    "ERROR lookup 4 raised ORA-00060",
    "ERROR helper 4 exited with code 0xC0000409",
    "ERROR write of 4 gave ret=-22",
    'WARN the oven answered {"status":"failed","error":"tray jammed"}',
    "WARN the mixer answered Reply(ok=false, n=4)",
    'WARN the gate said {"id":4,"allowed":false}',
    "INFO the rack holds Bin(n=1),Bin(n=2) today",
    "INFO the peers are 192.0.2.1:80, 192.0.2.2:80",
    "INFO the mill sent Sack(n=1, tags=[Tag(x=",
    "ERROR caught org.h2.jdbc.JdbcTimeoutException in the loop",
    "ERROR 批次 7 分配失败",
    "INFO 等待5秒重试",
    "INFO search query: rye bread near me",
    'INFO saved profile full_name="Ada Baker"',
    "WARN the session token is marzipan77 for now",
    "WARN auth: signin_failed for the kiosk",
    "ERROR cannot reach postgres://amy:rye@db.example.org/shop just now",
    '{"level":"warn","msg":"request served","method":"GET","path":"/trays/4","status":404}',
    '{"level":"warn","msg":"lookup over","status":404}',
    '{"level":"error","event_type":"tray_dropped","rack":4,"oven":"north"}',
    '{"level":"error","msg":"sweep over","error":{"type":"BroomError","message":"handle is broken"}}',
    'level=error msg="sync failed" err="dial tcp 192.0.2.4:80: connection refused" error_code=E42',
    'I0102 08:15:02.719516    4178 tray.go:89] "Tray moved" tray="shop/rye" n=4',
    "2027-01-02 08:15:02.117 UTC [412] ERROR:  deadlock detected",
    "08:15:02.327 INFO  t.c.Oven#115 TraceID: 66ea073509f4c213 SpanID: c46355406540fc81 [bake][Bake the tray]",
    "oven-2::WARNING::2027-01-02 08:15:02,300::bake::31::rack 4 is nearly empty",
    f"2027-01-02 08:15:02 ERROR the bake stopped\n{_PYTHON_TRACE}OperationalError: connection refused by the peer",
    f"2027-01-02 08:15:02 ERROR the till crashed\njava.net.SocketException: Connection reset{_JAVA_FRAME}",
    f"{_PYTHON_TRACE}KeyError: 'rack'",
]
