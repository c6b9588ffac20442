"""The API and the server's rules. Flask's test client stands in for a socket, so any address can be tried."""

import gc
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
from prometheus_client import Info

from logsim import InputSettings, MiningSettings
from logsim.detection.report import report_on_changes
from logsim.detection.store_queries import store_queries
from logsim.kernel.mining import template_id
from logsim.mining.excerpts import Excerpts
from logsim.mining.user_rules import UserRules
from logsim.query.deployment import Replicas
from logsim.query.remote import MEDIA_TYPE
from logsim.reading.labels import Labels
from logsim.state.sample_rows import SampleRows
from logsim.web.http import create_app, guard, serving
from logsim.web.limits import MAX_KAFKA_READS, THREADS
from logsim.web.page import add_page
from logsim.web.settings import HttpSettings
from tests.support.http import status_of
from tests.support.state import LEDGER, POOL, write_shop
from tests.support.waiting import wait_until

EXAMPLES = f"/api/templates/{template_id(LEDGER)}/examples"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_shop(folder := tmp_path_factory.mktemp("state"), time.time())
    return folder


def bare_app():
    return create_app(Info("test", "A collector.", registry=None), lambda: True, lambda: True)


@pytest.fixture
def client(folder):
    def start(**given):
        app, settings = bare_app(), HttpSettings(**given)
        add_page(
            app, settings, Replicas(folder), SimpleNamespace(examples_at=lambda row, pointers: [row.text, *pointers])
        )
        guard(app, settings)
        return app.test_client()

    return start


def test_a_page_of_templates(client):
    answer = client().get("/api/templates?sort=notable&limit=2&level=warn&level=error").json
    new, surging = answer["templates"]
    assert answer["total"] == 3
    assert (new["template"], new["new"], new["surge"]) == (LEDGER, True, None)
    assert (surging["template"], surging["new"]) == (POOL, False)
    assert surging["surge"]["per_minute"] > 4 * surging["surge"]["usual_per_minute"]
    assert (len(surging["activity"]), sum(surging["activity"])) == (60, surging["count"])


def test_pages_of_the_ids_hold_each_template_once(client):
    get = client().get
    ids = get("/api/ids?sort=last_seen").json["ids"]
    pages = [get("/api/templates", query_string={"id": [*ids[n : n + 3], "0" * 16]}).json for n in range(0, 12, 3)]
    assert [row["id"] for page in pages for row in page["templates"]] == ids
    assert [row["id"] for row in get("/api/templates?sort=last_seen&offset=2").json["templates"]] == ids[2:]


def test_a_level_in_capitals_and_a_peak_of_one(client):
    (row,) = client().get("/api/templates?level=ERROR&service=till").json["templates"]
    assert (row["count"], row["peak"]) == (1, 1)


@pytest.mark.parametrize("path", ["overview", "activity", "changes", "templates", f"templates/{template_id(POOL)}"])
@pytest.mark.parametrize("span", ["since=1s", "since=all", "since=9999w", "until=1970-01-01", "until=9999-01-01"])
def test_odd_ranges_are_answered(client, path, span):
    assert client().get(f"/api/{path}?{span}").status_code == 200


def test_a_slow_detector_holds_up_only_those_who_want_to_wait(client, monkeypatch):
    release, get = threading.Event(), client().get
    monkeypatch.setattr(
        "logsim.web.api.report_on_changes", lambda *arguments: release.wait(60) and report_on_changes(*arguments)
    )
    answer = get("/api/templates?hurry=true").json
    assert (answer["judging"], answer["tallies"]["new"], answer["total"] > 0) == (True, 0, True)
    release.set()
    assert get("/api/templates").json["tallies"]["new"] == 1


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/templates", EXAMPLES, "/api/replica/members"])
def test_the_token_guards_all_but_metrics_and_health(client, path):
    server = client(token="made-up\n", examples=True)
    ask = partial(server.open, path, method="POST" if "replica" in path else "GET", data=b"\x90", mimetype=MEDIA_TYPE)
    for header in ("", "Bearer", "Bearer made", "Bearer é", "Basic !", "Digest a=b"):
        assert ask(headers={"Authorization": header}).status_code == 401
    assert ask(auth=("made-up", "")).headers["WWW-Authenticate"].startswith("Basic")
    assert ask(auth=("anyone", "made-up")).status_code == 200
    assert ask(headers={"Authorization": "Bearer made-up"}).status_code == 200
    assert {server.get(path).status_code for path in ("/metrics", "/healthz", "/readyz")} == {200}


def test_a_brief_answer_only_leaves_things_out(client):
    get = client().get
    whole, brief = (get(f"/api/overview?brief={is_brief}").json for is_brief in ("false", "true"))
    assert "events" in whole.keys() - brief.keys()
    assert (brief["choices"], brief["history"]) == (whole["choices"], whole["history"])
    whole, brief = (get(f"/api/templates?brief={is_brief}").json for is_brief in ("false", "true"))
    assert (brief["templates"], brief["baseline"]) == (whole["templates"], get("/api/overview").json["baseline"])


def test_one_template_by_the_start_of_its_id(client):
    assert client().get(f"/api/templates/{template_id(LEDGER)[:6]}").json["template"] == LEDGER


@pytest.mark.parametrize(
    "query",
    [
        "limit=2001",
        "limit=x",
        "offset=-1",
        "sort=id",
        "level=loud",
        "new_since=soon",
        "colour=red",
        "since=soon",
        "until=all",
        "since=1h&until=2h",
        "label=x",
        "reverse=maybe",
        "since=2999-01-01",
        "&".join(["service=a"] * 51),
        "search=" + "a" * 4001,
    ],
)
def test_a_bad_parameter_is_named(client, query):
    answer = client().get(f"/api/templates?{query}")
    assert answer.status_code == 400
    assert query.partition("=")[0] in answer.json["error"]
    assert not any(term in answer.json["error"] for term in ("enum", "Expected", "$", "Object"))


@pytest.mark.parametrize("search", ["%00", "%ff%fe", "a+" * 250, "é[" * 250, "\\"])
def test_odd_searches_are_answered(client, search):
    assert client().get(f"/api/templates?search={search}").status_code == 200


@pytest.mark.parametrize("path", ["/api/templates/0000000000", "/api/templates/x", "/static/..%2fapi.py", "/other"])
def test_what_is_not_there(client, path):
    answer = client().get(path)
    assert (answer.status_code, bool(answer.json["error"])) == (404, True)


@pytest.mark.parametrize(
    ("question", "body", "kind", "status"),
    [
        ("members", b"\x90", "text/plain", 415),
        ("__class__", b"\x90", MEDIA_TYPE, 404),
        ("search", b"\x90", MEDIA_TYPE, 400),
        ("search", b"\xc1", MEDIA_TYPE, 400),
    ],
)
def test_a_bad_question_from_a_peer(client, question, body, kind, status):
    assert client().post(f"/api/replica/{question}", data=body, mimetype=kind).status_code == status


def test_nothing_can_be_changed(client):
    assert client().delete(f"/api/templates/{template_id(LEDGER)}").status_code == 405


def test_queries_need_no_access_to_kafka(client):
    answer = client().get(f"/api/templates/{template_id(POOL)[:6]}/queries").json
    assert answer == {"id": template_id(POOL), "queries": store_queries([POOL])}


def test_examples_are_off_unless_asked_for(client):
    assert client().get(EXAMPLES).status_code == 403
    assert client().get(EXAMPLES.replace("examples", "values")).json["events"] == 5
    text, pointer, *_ = client(examples=True).get(EXAMPLES).json["examples"]
    assert (text, pointer[:2]) == (LEDGER, ["shop", 0])


@pytest.mark.parametrize(
    ("listen", "page", "served"),
    [
        ("127.0.0.1:1", None, True),
        ("[::1]:1", None, True),
        ("localhost:1", None, True),
        ("127.0.0.1:1", False, False),
        ("0.0.0.0:1", None, False),
        ("[::]:1", None, False),
        ("logs.example:1", None, False),
        ("0.0.0.0:1", True, True),
    ],
)
def test_where_the_page_is_served(client, listen, page, served):
    server = client(listen=listen, page=page, examples=True)
    for path in ("/", "/static/main.js", "/api/overview", "/api/templates", EXAMPLES):
        assert server.get(path).status_code == (200 if served else 404)
    assert server.post("/api/replica/members", data=b"\x90", mimetype=MEDIA_TYPE).status_code == (
        200 if served else 404
    )
    assert {server.get(path).status_code for path in ("/metrics", "/healthz", "/readyz")} == {200}


@pytest.mark.parametrize("path", ["/", "/api/templates", "/metrics"])
def test_loopback_refuses_a_foreign_host(client, path):
    server = client()
    for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:9464", "[::1]:9464", "[::1]"):
        assert server.get(path, headers={"Host": host}).status_code == 200
    for host in ("site.example", "localhost.site.example:9464", "127.0.0.1.site.example"):
        assert server.get(path, headers={"Host": host}).status_code == 403
    assert client(listen="0.0.0.0:1", page=True).get(path, headers={"Host": "site.example"}).status_code == 200
    proxied = client(external_url="https://logs.example/logsim")
    assert [proxied.get(path, headers={"Host": h}).status_code for h in ("logs.example", "site.example")] == [200, 403]


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/templates", "/metrics", "/other"])
def test_every_answer_has_the_security_headers(client, path):
    headers = client().get(path).headers
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["Content-Security-Policy"]


def test_stuck_example_reads_leave_threads_for_the_rest(folder):
    release = threading.Event()
    app, settings = bare_app(), HttpSettings(listen="127.0.0.1:0", examples=True)
    add_page(app, settings, Replicas(folder), SimpleNamespace(examples_at=lambda *_: [release.wait(60)]))
    with serving(app, settings) as url, ThreadPoolExecutor(2 * THREADS) as threads:
        reads = [threads.submit(status_of, url + EXAMPLES) for _ in range(2 * THREADS)]
        try:
            wait_until(lambda: sum(not read.done() for read in reads) == MAX_KAFKA_READS)
            assert [status_of(url + path) for path in ("/metrics", "/healthz", "/api/overview")] == [200] * 3
        finally:
            release.set()
        assert sorted(read.result() for read in reads) == [200] * 2 + [503] * (2 * THREADS - 2)


def test_a_stop_with_pages_open_and_a_request_under_way_logs_nothing(folder, caplog, monkeypatch):
    monkeypatch.setattr("logsim.web.http.LAST_REQUESTS_WAIT", 0.01)
    entered, release, before = threading.Event(), threading.Event(), set(threading.enumerate())
    app, settings = bare_app(), HttpSettings(listen="127.0.0.1:0", examples=True)
    add_page(app, settings, Replicas(folder), SimpleNamespace(examples_at=lambda *_: [entered.set(), release.wait(60)]))
    with serving(app, settings) as url:
        idle, busy = (HTTPConnection(url.removeprefix("http://"), timeout=60) for _ in range(2))
        idle.request("GET", "/healthz")
        idle.getresponse().read()
        busy.request("GET", EXAMPLES)
        entered.wait(60)
    with closing(idle), closing(busy):
        assert idle.sock.recv(1) == b""
        release.set()
        wait_until(lambda: set(threading.enumerate()) <= before)
    assert not caplog.text


@pytest.mark.parametrize("has_ipv6", [True, False])
def test_the_address_of_the_image_serves_whichever_families_there_are(monkeypatch, has_ipv6):
    if has_ipv6 and not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")
    monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda: has_ipv6)
    with serving(bare_app(), HttpSettings(listen="[::]:0")) as url:
        for host in ["127.0.0.1", "[::1]"][: 1 + has_ipv6]:
            assert status_of(url.replace("[::]", host) + "/readyz") == 200


def test_what_a_request_mines_with_or_samples_is_freed_without_the_collector(client):
    def count_large_objects():
        return sum(isinstance(each, (UserRules, Labels, SampleRows)) for each in gc.get_objects())

    get, settings = client().get, (InputSettings(), MiningSettings())
    gc.collect()
    gc.disable()
    try:
        before = count_large_objects()
        assert get("/api/templates", query_string={"search": "Pool exhausted after 9 tries"}).json["total"] == 1
        assert get("/api/changes").json["suspects"]
        assert get("/api/incidents").status_code == 200
        assert Excerpts([POOL], *settings).of(b"Pool exhausted after 9 tries", POOL)
        assert count_large_objects() == before
    finally:
        gc.enable()
