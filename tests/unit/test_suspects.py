"""Whom `diff` and `changes` blame, and why."""

# ruff: noqa: E501
import json
import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.detection.names import NameMatch, ServiceNames
from tests.support.cluster import USUAL, Trouble, cinema

BEHIND_BOOKING = ("bookingservice", "tillservice", "mailservice")
REFUSED = 'rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial tcp 10.96.4.7:6060: connect: connection refused"'
SPRING = "ERROR Servlet.service() for servlet [dispatcherServlet] threw exception [Request processing failed; nested exception is {}] with root cause"
STARTS = [
    "INFO Starting BookingApplication v2 using Java 17.0.9 with PID 1",
    "INFO Started BookingApplication in 4.2 seconds (JVM running for 5.1)",
]
ALL_START = [(1 + place, service, f"INFO starting grpc server at :60{place}0") for place, service in enumerate(USUAL)]


def fault(start=600, **how):
    return Trouble(start, **how)


def go(error, level="error"):
    return json.dumps({"severity": level, "message": "request error", "error": error})


def run(tmp_path, *troubles, before=(), options=("--output", "json")):
    (tmp_path / "old").write_text(cinema(0, 60, *before))
    (tmp_path / "new").write_text(cinema(600, 780, *troubles))
    result = CliRunner().invoke(main, ["diff", str(tmp_path / "old"), str(tmp_path / "new"), *options])
    assert result.exit_code in (0, 1), result.output
    return json.loads(result.stdout) if "json" in options else result


CASES = {
    "a word for its name": (
        "seatservice",
        fault(silent=["seatservice", *BEHIND_BOOKING], says={"lobby": [go(f"could not load seats: {REFUSED}")]}),
    ),
    "a plural, of a service that is alive": (
        "currencyservice",
        fault(silent=BEHIND_BOOKING, says={"lobby": [go(f"could not list currencies: {REFUSED}")]}),
    ),
    "a part of its name": (
        "filmcatalogservice",
        fault(
            silent=["filmcatalogservice", "mailservice"],
            says={"lobby": [go(f"could not list titles in the filmcatalog: {REFUSED}")]},
        ),
    ),
    "a part of its name, among idle services": (
        "filmcatalogservice",
        fault(
            silent=["seatservice", *BEHIND_BOOKING],
            once=ALL_START,
            says={"lobby": [go(f"could not list the filmcat: {REFUSED}".replace("6060", "80"))]},
        ),
    ),
    "the words of a service that is alive": (
        "tillservice",
        fault(
            says={
                "lobby": [
                    go(
                        f"failed to finish: rpc error: code = Internal desc = failed to charge the card: could not charge the card that was given: {REFUSED}"
                    )
                ]
            }
        ),
    ),
    "not the collector of traces": (
        "currencyservice",
        fault(
            silent=["currencyservice"],
            says={
                name: ["ERROR failed to export spans: dial tcp collector:4317: connection refused"]
                for name in BEHIND_BOOKING
            },
        ),
    ),
    "a server that logs nothing": (
        "rabbitmq",
        fault(says={"seatservice": ["ERROR AmqpTimeoutException: connection timed out"]}),
    ),
    "a host, not a starved service with the same words": (
        "redis-main",
        fault(
            silent=["tillservice"],
            says={
                "seatservice": ["ERROR charge not held: Error 111 connecting to redis-main:6380. Connection refused."]
            },
        ),
    ),
    "a warning only": ("mailservice", fault(says={"bookingservice": [f"WARN failed to send mail: {REFUSED}"]})),
    "the words of its usual lines": (
        "tillservice",
        fault(
            silent=["tillservice", "mailservice"],
            says={
                "lobby": [
                    go(
                        f"failed to finish: rpc error: code = Internal desc = failed to charge the card: could not charge: {REFUSED}"
                    )
                ]
            },
        ),
    ),
    "a URL's host": (
        "seatservice",
        fault(
            says={
                "bookingservice": [
                    SPRING.format(
                        'org.springframework.web.client.ResourceAccessException: I/O error on GET request for "http://seatservice:8080/seats/#": Connection refused'
                    )
                ]
            }
        ),
    ),
    "a registry with no instance": (
        "tillservice",
        fault(
            says={
                "bookingservice": [
                    SPRING.format("java.lang.IllegalStateException: No instances available for tillservice")
                ]
            }
        ),
    ),
    "a name with its namespace": (
        "seatservice",
        fault(
            says={
                "lobby": [
                    "ERROR HTTPConnectionPool(host='seatservice.cinema.svc.cluster.local', port=80): Read timed out. (read timeout=5)"
                ]
            }
        ),
    ),
    "a field": (
        "tillservice",
        fault(
            says={
                "lobby": [
                    '{"level":"error","msg":"call failed","peer":"tillservice","err":"context deadline exceeded"}'
                ]
            }
        ),
    ),
    "a server's usual port": (
        "redis-seats",
        fault(says={"seatservice": ["ERROR Error: connect ECONNREFUSED 10.96.0.9:6379"]}),
    ),
    "a server's client": (
        "films-db",
        fault(
            says={"filmcatalogservice": ["ERROR psycopg2.OperationalError: server closed the connection unexpectedly"]}
        ),
    ),
    "a chain": (
        "redis-seats",
        fault(
            says={
                "seatservice": ["ERROR RedisConnectionException: UnableToConnect on redis-seats:6379/Interactive"],
                "bookingservice": ['ERROR Get "http://seatservice/holds": 503 Service Unavailable'],
                "lobby": ['ERROR Post "http://bookingservice/book": context deadline exceeded'],
            }
        ),
    ),
    "a quotation": (
        "films-db",
        fault(
            says={
                "filmcatalogservice": ["ERROR query failed with pq: sorry, too many clients are here already"],
                "films-db": ["ERROR sorry, too many clients are here already"],
            }
        ),
    ),
    "a host that logs nothing": (
        "cards.example.com",
        fault(
            silent=["mailservice"],
            says={
                "tillservice": [
                    'ERROR Post "https://cards.example.com/v1/debit": dial tcp 203.0.113.9:443: i/o timeout'
                ]
            },
        ),
    ),
    "a public host is no service": (
        "mail.example.com",
        fault(says={"lobby": ['ERROR Get "https://mail.example.com/list": connection refused']}),
    ),
    "silence alone": ("currencyservice", fault(silent=["currencyservice"])),
    "one error of its own": (
        "seatservice",
        fault(
            once=[(1, "seatservice", "ERROR the plan of hall 4 has no rows")],
            says={
                "lobby": ['ERROR Get "http://seatservice/plan": unexpected EOF'],
                "bookingservice": ["ERROR seatservice returned 500"],
            },
        ),
    ),
    "an own error that has another's word": (
        "bookingservice",
        fault(silent=["tillservice", "mailservice"], says={"bookingservice": ["ERROR KeyError: 'seat'"]}),
    ),
    "an own timeout": (
        "bookingservice",
        fault(says={"bookingservice": ["ERROR timed out while waiting for the lock on seat #"]}),
    ),
    "a wrong name": (
        "lobby",
        fault(
            silent=["seatservice"],
            says={
                "lobby": [go("could not load seats: dial tcp: lookup seatservice-old on 10.96.0.10:53: no such host")]
            },
        ),
    ),
    "no name server": (
        "bookingservice",
        fault(
            silent=["tillservice"],
            says={
                "bookingservice": [
                    "ERROR getaddrinfo EAI_AGAIN tillservice",
                    "WARN letter not sent: getaddrinfo EAI_AGAIN mailservice",
                ]
            },
        ),
    ),
    "a name that is gone": (
        "seatservice",
        fault(silent=["seatservice"], says={"lobby": ["ERROR java.net.UnknownHostException: seatservice"]}),
    ),
    "a new pod with a wrong port": (
        "lobby",
        fault(new_pods=["lobby"], silent=["seatservice"], says={"lobby": [go(f"could not load seats: {REFUSED}")]}),
    ),
    "a new pod with a wrong password": (
        "filmcatalogservice",
        fault(
            once=[(0, "filmcatalogservice", "INFO HTTP server started")],
            says={
                "films-db": ['FATAL password authentication failed for user "films"'],
                "filmcatalogservice": [
                    'ERROR connection failed: FATAL: password authentication failed for user "films"'
                ],
            },
        ),
    ),
    "a password that the server changed": (
        "films-db",
        fault(
            says={
                "films-db": ['FATAL password authentication failed for user "films"'],
                "filmcatalogservice": [
                    'ERROR connection failed: FATAL: password authentication failed for user "films"'
                ],
            }
        ),
    ),
    "a pod that cannot start": (
        "bookingservice",
        fault(
            silent=BEHIND_BOOKING,
            once=[
                (at + after, "bookingservice", line)
                for at in (0, 40, 100)
                for after, line in enumerate(
                    [
                        STARTS[0],
                        "ERROR java.sql.SQLException: Access denied for user 'booking'@'10.1.0.4' (using password: YES)",
                    ]
                )
            ],
        ),
    ),
    "a loop with no error": (
        "bookingservice",
        fault(
            silent=BEHIND_BOOKING,
            once=[(at + after, "bookingservice", line) for at in (0, 40, 100) for after, line in enumerate(STARTS)],
        ),
    ),
    "the one that did not start with the rest": (
        "tillservice",
        fault(
            silent=BEHIND_BOOKING,
            once=[line for line in ALL_START if line[1] != "tillservice"]
            + [
                (0, "lobby", "WARN an illegal reflective access has failed"),
                (0.5, "seatservice", "ERROR failed to connect to redis-seats:6379, will try again"),
            ],
        ),
    ),
    "not the front door, whose 502s are stamped in whole seconds": (
        "seatservice",
        fault(says={"lobby": ['ERROR "POST /seats HTTP/1.1" 502 #'], "seatservice": ["ERROR no hold: read timed out"]}),
    ),
    "the port that it listened on": (
        "mailservice",
        fault(silent=BEHIND_BOOKING, once=ALL_START, says={"lobby": [go(REFUSED)]}),
    ),
}


@pytest.mark.parametrize(("cause", "trouble"), CASES.values(), ids=CASES)
def test_the_cause_is_the_first_suspect(tmp_path, cause, trouble):
    suspects = run(tmp_path, trouble)["suspects"]
    assert suspects[0]["service"] == cause, suspects


@pytest.mark.parametrize("case", ["a word for its name", "a chain", "silence alone", "a pod that cannot start"])
def test_lines_need_no_times(tmp_path, case):
    cause, trouble = CASES[case]
    run(tmp_path, trouble)
    for path in tmp_path.iterdir():
        path.write_text(re.sub(r'"time": "[^"]*", ', "", path.read_text()))
    result = CliRunner().invoke(main, ["diff", str(tmp_path / "old"), str(tmp_path / "new"), "--output", "json"])
    assert json.loads(result.stdout)["suspects"][0]["service"] == cause


def test_a_service_that_logs_only_when_it_starts_is_not_silent(tmp_path):
    lines = [
        "INFO HTTP server started",
        *(f"INFO loaded the {a} {b}" + " again" * n for n, (a, b) in enumerate(["ab", "cd", "ef", "gh"])),
    ]
    found = run(tmp_path, before=[Trouble(once=[(1, "projector", line) for line in lines])])
    assert not any(change["whole_service"] for change in found["changes"])
    assert all(suspect["thin"] for suspect in found["suspects"])


def test_a_calm_log_has_no_suspect(tmp_path):
    assert run(tmp_path)["suspects"] == []


def test_a_silent_service_weighs_as_much_as_a_failure(tmp_path):
    found = run(tmp_path, fault(silent=["seatservice"], once=[(90, "lobby", "ERROR the poster is torn")]))["changes"]
    weights = {change["service"]: change["importance"] for change in found[::-1]}
    assert weights["seatservice"] >= weights["lobby"]


def test_the_reasons_can_be_checked(tmp_path):
    listened = Trouble(once=[(20, "films-db", 'LOG:  listening on IPv4 address "0.0.0.0", port 25432')])
    stop = fault(start=660, silent=["films-db"], once=[(0, "films-db", "LOG:  received fast shutdown request")])
    failing = fault(
        start=660, says={"lobby": ['ERROR connection to server at "10.1.0.4", port 25432 failed: Connection refused']}
    )
    first = run(tmp_path, stop, failing, before=[listened])["suspects"][0]
    assert (first["service"], first["thin"]) == ("films-db", False)
    assert "errors in lobby name port 25432, where it listened: “connection to server" in "".join(first["reasons"])
    assert "it logged its shutdown at 08:11:00, 2 s before the failures" in first["reasons"]
    link = {"source": "lobby", "target": "films-db", "text": "errors in lobby name port 25432, where it listened"}
    assert first["links"] == [link | {"is_guess": False}]


def test_a_status_in_whole_seconds_follows_the_error_of_that_second(tmp_path):
    says = {
        "lobby": ['ERROR "POST /x HTTP/1.1" 502 #'],
        "tillservice": ["ERROR dial tcp mailservice:25: connection refused"],
    }
    first = run(tmp_path, fault(silent=["mailservice"], says=says))["suspects"][0]
    assert "failures in lobby point to it through tillservice" in first["reasons"]


FRAMES = "\n\tat org.example.cinema.lobby.Handler.handle(Handler.java:41)" * 300
PYTHON_FRAMES = '  File "/app/lobby/handler.py", line 2, in handle\n    draw(page)\n' * 300
CHAINS = [
    f"a.PageException: no page{FRAMES}\nCaused by: a.CallException: I/O error on GET request for http://posters:8080/7"
    f"{FRAMES}\nCaused by: java.net.ConnectException: Connection refused{FRAMES}",
    'Traceback (most recent call last):\n  File "a.py", line 1, in b\nConnectionRefusedError: Connection refused\n\n'
    + "".join(
        "During handling of the above exception, another exception occurred:\n\nTraceback (most recent call last):\n"
        f"{PYTHON_FRAMES}{error}\n\n"
        for error in ("pool.MaxRetryError: Pool(host='posters', port=8080): gave up", "PageError: no page")
    ),
]


@pytest.mark.parametrize("trace", CHAINS, ids=["Java", "Python"])
@pytest.mark.parametrize("is_field", [False, True])
def test_a_host_in_the_middle_of_a_chain_of_causes_is_a_suspect(tmp_path, trace, is_field):
    line = (
        json.dumps({"level": "error", "msg": "not drawn", "stack_trace": trace})
        if is_field
        else f"ERROR not drawn\n{trace}"
    )
    assert [each["service"] for each in run(tmp_path, fault(says={"lobby": [line]}))["suspects"]] == [
        "posters",
        "lobby",
    ]


def test_thin_evidence_is_called_thin(tmp_path):
    first = run(tmp_path, fault(silent=["tillservice", "mailservice"]))["suspects"][0]
    assert first["thin"]
    assert first["reasons"][-1] == "the evidence is thin: about as much points to tillservice"


def test_a_limit_hides_rows_and_moves_neither_the_blame_nor_the_exit_status(tmp_path):
    trouble = CASES["a word for its name"][1]
    whole, cut = run(tmp_path, trouble), run(tmp_path, trouble, options=("--output", "json", "--limit", "1"))
    assert cut == whole | {"changes": whole["changes"][:1]}
    text = run(tmp_path, trouble, options=("--limit", "1"))
    assert (text.exit_code, len(text.stdout.splitlines())) == (1, 2)
    assert "suspect: seatservice\n  - errors in lobby mention 'seats'" in text.stderr


def test_a_filter_hides_rows_and_does_not_move_the_blame(tmp_path):
    (tmp_path / "log").write_text(cinema(0, 900, replace(CASES["a chain"][1], start=720)))
    arguments = ["changes", str(tmp_path / "log"), "--output", "json"]
    whole, some = (
        json.loads(CliRunner().invoke(main, [*arguments, *more]).stdout) for more in ([], ["--service", "lobby"])
    )
    assert {change["service"] for change in some["changes"]} == {"lobby"}
    assert some["suspects"] == whole["suspects"]
    assert whole["suspects"][0]["service"] == "redis-seats"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([(30, "INFO received SIGTERM"), (35, STARTS[0]), (39, STARTS[1])], [("restarted", 1)]),
        ([(30, STARTS[0]), (45, "INFO received SIGTERM")], [("restarted", 1)]),
        ([(30, "INFO received SIGTERM"), (130, STARTS[0])], [("stopped", 1)]),
        ([(30, STARTS[0]), (70, STARTS[0]), (150, STARTS[0])], [("restarted", 3)]),
    ],
)
def test_a_stop_or_a_start_is_a_change_though_it_has_happened_before(tmp_path, lines, expected):
    earlier = Trouble(once=[(20 + at / 10, "bookingservice", line) for at, line in lines])
    found = run(tmp_path, fault(once=[(at, "bookingservice", line) for at, line in lines]), before=[earlier])["changes"]
    assert [(change["change"], change["after"]) for change in found] == expected


def test_two_runs_that_begin_with_the_same_start_do_not_differ(tmp_path):
    assert run(tmp_path, fault(once=ALL_START), before=[Trouble(once=ALL_START)])["changes"] == []


@pytest.mark.parametrize(
    ("text", "service", "likeness"),
    [
        ("no answer from shop-order-other-svc", "shop-order-other-svc", NameMatch.NAME),
        ("POST /api/orderservice/new", "shop-order-svc", NameMatch.NAME),
        ("could not list Orders", "shop-order-svc", NameMatch.WORD),
        ("no such product", "shop-productcatalog-svc", NameMatch.PART),
        ("call to shop-rail2-svc", "shop-rail2-svc", NameMatch.NAME),
    ],
)
def test_names_are_found_less_the_affixes_that_services_share(text, service, likeness):
    names = ServiceNames([f"shop-{name}-svc" for name in ("order", "order-other", "productcatalog", "rail", "rail2")])
    assert max((found[1::-1] for found in names.in_text(text)), default=None) == (likeness, service)
