"""Several states behind real servers, asked as one."""

import json
import os
import re
import socket
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
from click.testing import CliRunner
from prometheus_client import Info

from logsim.cli.main import main
from logsim.kernel.mining import template_id
from logsim.query import peers as peers_module
from logsim.query.deployment import Replicas
from logsim.query.notices import notices_about
from logsim.query.peers import Peers
from logsim.query.remote import Server
from logsim.query.replica import Health, Member
from logsim.query.responses import Sort
from logsim.query.stored import StoredReplica
from logsim.state.database import writing
from logsim.state.membership import Membership
from logsim.state.source import texts_of
from logsim.web.http import create_app, serving
from logsim.web.page import add_page
from logsim.web.settings import HttpSettings
from tests.support.books import Books
from tests.support.state import LEDGER, NAMES, POOL, state_in
from tests.support.waiting import free_port, wait_until

TOKEN = "made-up-token-for-tests"
NOW = time.time()
ORDER, MAIL, AMY = "Order <NUM> placed", "Sent the weekly mail to <*>", "Sent the weekly mail to amy"


def share(replica, ago):
    """One replica's lines in one minute, by service. Payments move from replica 0 to 1, as after a rebalance."""
    return {
        "shop": ["INFO Order 7 placed"] * (10 + replica)
        + ["WARN Pool exhausted after 3 tries"] * (60 if ago < 9 else 2),
        "Till": ["INFO Order 8 placed"] * 3 * replica + [f"ERROR {LEDGER}"] * (replica == 2 and ago < 5),
        "pay": ["INFO Payment taken"] * 30 * (replica == (ago < 20)),
        "mail": [f"INFO Sent the weekly mail to {name}" for name in NAMES[: (1, 16, 0)[replica]]]
        * (ago == 90 - replica),
    }


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Three replicas' states, and then one that counted all of their events."""
    made = [tmp_path_factory.mktemp("state") for _ in range(4)]
    for folder, replicas in zip(made, ([0], [1], [2], [0, 1, 2]), strict=True):
        with state_in(folder) as state:
            for ago in range(125, -1, -1):
                for service in ("shop", "Till", "pay", "mail"):
                    if lines := [line for replica in replicas for line in share(replica, ago)[service]]:
                        state.count(lines, NOW - 60 * ago, service)
    return made


@dataclass
class Served:
    folder: Path
    address: str = field(default_factory=lambda: f"127.0.0.1:{free_port()}")
    health: Health = field(default_factory=Health)
    running: ExitStack = field(default_factory=ExitStack)

    def start(self, peers=(), token=TOKEN, **given):
        app = create_app(Info("test", "A collector.", registry=None), lambda: True, lambda: True)
        settings = HttpSettings(listen=self.address, token=token, **{"examples": True} | given)
        replicas = Replicas(self.folder, peers=Peers(peers, token), health=lambda: self.health)
        add_page(
            app, settings, replicas, SimpleNamespace(examples_at=lambda _, pointers: list(map(example_at, pointers)))
        )
        self.running.enter_context(serving(app, settings))

    def stop(self):
        self.running.close()
        wait_until(lambda: not accepts(self.address))

    def get(self, path):
        return Server(f"http://{self.address}", TOKEN).get(path, 30)


def example_at(pointer):
    return pointer._asdict() | {"text": f"a line of {pointer.topic}"}


def accepts(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0


@pytest.fixture
def servers(folders):
    made = [Served(folder) for folder in folders]
    yield made
    for server in made:
        server.running.close()


@pytest.fixture
def group(servers):
    for server in servers[:3]:
        server.start([each.address for each in servers[:3]])
    return servers[:3]


def logsim(*arguments, token=TOKEN):
    env = {name: None for name in os.environ if name.startswith("LOGSIM_")} | {"LOGSIM_HTTP_TOKEN": token}
    return CliRunner().invoke(main, list(map(str, arguments)), env=env)


def events_in(*folders):
    listings = (json.loads(logsim("templates", "--state", folder, "-o", "json").stdout) for folder in folders)
    return sum(row["count"] for listing in listings for row in listing["templates"])


def test_every_answer_is_that_of_one_state_with_all_the_events(group, servers):
    (whole := servers[3]).start()
    span = f"since={NOW - 1800}&until={NOW + 60}"
    paths = (
        *(f"templates?sort={sort}&{span}" for sort in get_args(Sort)),
        *(f"ids?sort={sort}&reverse=true" for sort in get_args(Sort)),
        f"templates?service=Till&search=order&{span}",
        f"templates/{template_id(POOL)}?{span}",
        f"activity?level=warn&{span}",
        f"changes?sort=onset&{span}",
        "overview",
    )
    for path, replica in zip(paths, cycle(group)):
        expected, answer = (server.get(path) | {"now": 0, "timeline": 0, "replicas": 0} for server in (whole, replica))
        assert answer == expected, path


def test_changes_are_judged_on_the_sum(group):
    alone = logsim("changes", "--state", group[0].folder, "-o", "json")
    assert ("gone", "Payment taken") in [(c["change"], c["template"]) for c in json.loads(alone.stdout)["changes"]]
    merged = logsim("changes", "--url", group[0].address, "-o", "json")
    found = {(change["change"], change["template"]) for change in json.loads(merged.stdout)["changes"]}
    assert found == {("new", LEDGER), ("up", POOL)}


def test_a_template_that_one_replica_has_superseded_is_merged(group):
    for server in group:
        mail = server.get(f"templates/{template_id(AMY)}?since=all")
        assert (mail["template"], mail["asked"]["id"]) == (MAIL, template_id(AMY))
        assert (mail["count"], sum(mail["activity"])) == (17, 17)
        assert mail["first_seen"] == pytest.approx(NOW - 60 * 90, abs=0.001)
        assert server.get("ids?search=amy")["ids"] == [template_id(MAIL)]


def test_show_takes_a_template_and_its_examples_from_whichever_replica_has_them(group):
    shown = logsim("show", template_id(LEDGER)[:6], "--url", f"http://{group[0].address}/#id=1")
    assert (shown.exit_code, shown.stderr) == (0, "")
    assert LEDGER in shown.stdout and shown.stdout.count("a line of Till") == 3


def test_show_says_how_to_get_examples_that_the_daemon_does_not_give(servers):
    servers[2].start(examples=False)
    shown = logsim("show", template_id(LEDGER), "--url", servers[2].address)
    assert (shown.exit_code, LEDGER in shown.stdout, "add --brokers" in shown.stderr) == (0, True, True)


def test_the_commands_ask_the_configured_peers(group, tmp_path):
    http, group[0].health = {"peers": [server.address for server in group]}, Health("it has no partitions")
    for own in (group[0].folder, tmp_path):
        (config := tmp_path / "logsim.yaml").write_text(json.dumps({"http": http, "state": {"directory": str(own)}}))
        listing = json.loads(logsim("templates", "--config", config, "-o", "json").stdout)
        assert sum(row["count"] for row in listing["templates"]) == events_in(*(server.folder for server in group))
        assert [notice["kind"] for notice in listing["notices"]] == ["not_reading"]


def test_a_stopped_replica_is_named_and_the_rest_is_shown(group):
    first, second, third = group
    assert first.get("overview")["notices"] == []
    third.stop()
    overview = first.get("overview")
    (notice,) = overview["notices"]
    assert (notice["kind"], third.address in notice["text"], notice["since"] > NOW) == ("missing", True, True)
    assert overview["events"] == events_in(first.folder, second.folder)
    for command, status in ((["templates"], 0), (["changes"], 0), (["show", template_id(LEDGER)], 2)):
        result = logsim(*command, "--url", first.address)
        assert (result.exit_code, third.address in result.stderr) == (status, True)
    third.start()
    wait_until(lambda: first.get("overview")["notices"] == [])


def test_a_count_that_only_a_stopped_replica_knows_is_not_shown_as_0(servers, tmp_path):
    with writing(tmp_path) as connection:
        books = Books(connection, NOW)
        books.pipeline.miner.adopt(LEDGER, NOW, NOW)  # as from the sharing topic
        books.count(["INFO Parcel sent"], NOW)
        books.checkpoint(NOW)
    servers[0].folder = tmp_path
    servers[0].start([servers[2].address])
    servers[2].start()

    def counts():
        shown = logsim("show", template_id(LEDGER), "--url", servers[0].address).stdout
        return re.findall(r"(?m)^(?:count|last hour) +(\w+)", shown)

    assert counts() == ["5", "5"]
    servers[2].stop()
    assert counts() == ["unknown", "unknown"]


def test_a_replica_that_hangs_is_not_waited_for(servers, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(peers_module, "PROBE_TIMEOUT", 0.3)
        servers[0].start([f"127.0.0.1:{silent.getsockname()[1]}"])
        for _ in range(2):
            overview = servers[0].get("overview")
            assert ("timed out" in overview["notices"][0]["text"], overview["events"] > 0) == (True, True)


def test_a_replica_that_fails_halfway_is_left_out_of_the_whole_answer(group, monkeypatch):
    series = StoredReplica.series

    def failing(self, *arguments):
        if arguments[0].template_ids and texts_of(self, [template_id(LEDGER)]):
            raise RuntimeError
        return series(self, *arguments)

    monkeypatch.setattr(StoredReplica, "series", failing)
    result = logsim("templates", "--url", group[1].address)
    assert (result.exit_code, group[2].address in result.stderr, LEDGER in result.stdout) == (0, True, False)
    listing = group[0].get("templates")
    assert group[2].address in listing["notices"][0]["text"]
    assert listing["tallies"]["events"] == events_in(group[0].folder, group[1].folder)


def test_a_name_stands_for_all_its_addresses_and_one_that_it_loses_is_missed(servers, monkeypatch):
    pods, lookup = [server.address for server in servers[:3]], peers_module._addresses_of
    monkeypatch.setattr(peers_module, "_addresses_of", lambda name: pods if name == "pods:9464" else lookup(name))
    for server in servers[:3]:
        server.start(["pods:9464", servers[1].address.replace("127.0.0.1", "localhost")])
    overview = servers[0].get("overview")
    assert (overview["events"], overview["notices"]) == (events_in(servers[3].folder), [])
    deleted = pods.pop()
    assert [deleted in notice["text"] for notice in servers[0].get("overview")["notices"]] == [True]


@pytest.mark.parametrize(
    ("given", "said"), [({"token": "another"}, "refuses the token"), ({"page": False}, "http.page")]
)
def test_a_peer_that_refuses_is_named_with_its_reason(servers, given, said):
    servers[0].start([servers[1].address])
    servers[1].start(**given)
    (notice,) = servers[0].get("overview")["notices"]
    assert said in notice["text"] and TOKEN not in notice["text"]


@pytest.mark.parametrize(("token", "said"), [(None, "needs a token"), ("mistaken-one", "refuses the token")])
def test_a_command_says_that_it_needs_the_token(group, token, said):
    result = logsim("templates", "--url", group[0].address, token=token)
    assert (result.exit_code, said in result.stderr, "mistaken-one" in result.output) == (2, True, False)


def test_the_address_that_the_daemon_logs_works_as_the_url(group):
    assert logsim("templates", "--url", f"http://{group[0].address}/metrics").exit_code == 0


def test_https_to_a_plain_port_names_the_cause(servers, monkeypatch):
    servers[0].start()
    monkeypatch.setattr("logsim.query.deployment.URL_TIMEOUT", 0.3)
    result = logsim("templates", "--url", f"https://{servers[0].address}")
    assert (result.exit_code, "use http://" in result.stderr) == (2, True)


@contextmanager
def other_server(status, headers=()):
    """Gives its URL, and the requests that it has had. It quotes each in its answer."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            requests.append(self.path)
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps({"error": self.headers["Authorization"]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_the_token_goes_to_no_proxy_and_follows_no_redirect(monkeypatch):
    with other_server(200) as (elsewhere, strays), other_server(307, [("Location", elsewhere)]) as (url, requests):
        monkeypatch.setenv("http_proxy", elsewhere)
        result = logsim("templates", "--url", f"{url}/logs/")
    assert (result.exit_code, requests, strays) == (2, ["/logs/api/group/members"], [])
    assert "307" in result.stderr and TOKEN not in result.output


def test_a_server_that_is_not_logsim():
    with other_server(200) as (url, _):
        assert "not that of this release" in logsim("templates", "--url", url).stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["templates", "--url", f"http://me:{TOKEN}@localhost"], "no password"),
        (["templates", "--url", "ftp://localhost"], "the page's address"),
        (["templates", "--url", "localhost:port"], "the page's address"),
        (["templates", "--url", "localhost", "--state", "here"], "not both"),
        (["changes", "--url", "localhost", "app.log"], "not both"),
    ],
)
def test_a_bad_url(arguments, said):
    result = logsim(*arguments)
    assert (result.exit_code, said in result.stderr, TOKEN in result.output) == (2, True, False)


@pytest.mark.parametrize(
    ("http", "status"),
    [
        (f"token: {TOKEN}", 0),
        (f"token: {TOKEN} and more", 2),
        (f"token: [{TOKEN}]", 2),
        (f"token: '{TOKEN}", 2),
        (f"peers: ['http://me:{TOKEN}@logsim:9464']", 2),
        ("peers: [logsim]", 2),
        ("token: ${EMPTY}", 2),
        ("token: ${EMPTY:-}", 0),
        ("peers: 'logsim:9464, [fd00::5]:9464'", 0),
    ],
)
def test_check_config_never_shows_the_token(tmp_path, monkeypatch, http, status):
    monkeypatch.setenv("EMPTY", "")
    (tmp_path / "logsim.yaml").write_text(f"http:\n  {http}\n")
    result = logsim("check-config", "--config", tmp_path / "logsim.yaml", token=None)
    assert (result.exit_code, TOKEN in result.output) == (status, False)


def test_a_backlog_on_one_replica_is_no_fall(servers, tmp_path):
    with state_in(tmp_path) as state:
        for ago in range(125, 29, -1):
            state.count(["INFO Parcel sent"] * 40, NOW - 60 * ago, "post")
    servers[1].folder, servers[1].health = tmp_path, Health(is_behind=True)
    servers[0].start([servers[1].address])
    servers[1].start()
    answer = servers[0].get("changes")
    assert (answer["changes"], [notice["kind"] for notice in answer["notices"]]) == ([], ["behind"])
    assert answer["timeline"]["known_until"] == pytest.approx(NOW - 60 * 30)


def test_a_surge_does_not_end_because_kafka_has_stopped(servers, monkeypatch):
    servers[0].start()
    monkeypatch.setattr(time, "time", lambda: NOW + 900)
    assert servers[0].get("overview")["surging"] == 0
    servers[0].health = Health("the cluster does not answer", NOW + 1)
    overview = servers[0].get("overview")
    assert (overview["surging"], overview["timeline"]["known_until"]) == (1, pytest.approx(NOW))
    assert [(notice["kind"], notice["since"]) for notice in overview["notices"]] == [("not_reading", NOW + 1)]


@pytest.mark.parametrize(
    ("memberships", "said"),
    [
        ([Membership(6, 6)], None),
        ([Membership(2, 6)], "one of several"),
        ([Membership(2, 6), Membership(2, 6)], "4 of 6"),
        ([Membership(2, 6, {"1": NOW}), Membership(4, 6)], None),
        ([Membership(6, 6, {"other": NOW})], "Another replica"),
        ([Membership(6, 6, {"other": NOW - 2 * 86400})], None),
    ],
)
def test_kafka_tells_of_replicas_that_nobody_named(memberships, said):
    members = [Member(name="host", state_id=str(n), membership=each) for n, each in enumerate(memberships)]
    assert [said in notice.text for notice in notices_about(members, NOW)] == [True] * bool(said)
