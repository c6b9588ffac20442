"""TLS, SCRAM and OIDC, and the mistakes that are made with them."""

import base64
import json
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import require
from tests.support.brokers import NEEDS_JARS
from tests.support.daemon import DaemonProcess
from tests.support.secure import KEY_PASSWORD, PASSWORD, USER, SecureKafka

TLS = {"security.protocol": "SSL", "ssl.ca.location": "{folder}/ca.pem"}
SCRAM = TLS | {
    "security.protocol": "SASL_SSL",
    "sasl.mechanism": "SCRAM-SHA-512",
    "sasl.username": USER,
    "sasl.password": PASSWORD,
}
MUTUAL = TLS | {
    "ssl.certificate.location": "{folder}/client.pem",
    "ssl.key.location": "{folder}/client.key",
    "ssl.key.password": KEY_PASSWORD,
}
OAUTH = TLS | {"security.protocol": "SASL_SSL", "sasl.mechanism": "OAUTHBEARER"}

# The listener, the properties, and what the line about it must name.
KEEPS_TRYING = {
    "no protocol": ("sasl_tls", {}, "security.protocol may have to be SASL_SSL"),
    "TLS without SASL": ("sasl_tls", TLS, "security.protocol may have to be SASL_SSL"),
    "SASL without TLS": ("sasl_tls", SCRAM | {"security.protocol": "SASL_PLAINTEXT"}, "may have to be SASL_SSL"),
    "TLS where there is none": ("plain", TLS, "security.protocol must be PLAINTEXT"),
    "SASL where there is none": ("mutual", MUTUAL | SCRAM, "set security.protocol to SSL"),
    "another mechanism": ("sasl_tls", SCRAM | {"sasl.mechanism": "PLAIN"}, "sasl.mechanism"),
    "a wrong password": ("sasl_tls", SCRAM | {"sasl.password": "not-the-one-5"}, "sasl.password"),
    "another CA": ("sasl_tls", SCRAM | {"ssl.ca.location": "{folder}/stranger.pem"}, "check ssl.ca.location"),
    "no client certificate": ("mutual", TLS, "check ssl.certificate.location"),
}
REFUSED = {
    "no token source": (OAUTH, "set sasl.oauthbearer.method to oidc"),
    "no mechanism": (TLS | {"security.protocol": "SASL_SSL"}, "set sasl.mechanism"),
    "no CA file": (SCRAM | {"ssl.ca.location": "{folder}/none.pem"}, "ssl.ca.location must name a readable"),
    "no key file": (MUTUAL | {"ssl.key.location": "{folder}/none.key"}, "ssl.key.location must name a readable"),
    "a wrong key password": (MUTUAL | {"ssl.key.password": "not-the-one-5"}, "check ssl.key.password"),
    "another's key": (MUTUAL | {"ssl.key.location": "{folder}/stranger.key"}, "does not hold the key"),
}


class TokenEndpoint(BaseHTTPRequestHandler):
    """Gives out unsigned tokens, which is what a broker with no validator of its own takes."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        parts = ({"alg": "none"}, {"sub": USER, "iat": int(time.time()) - 5, "exp": int(time.time()) + 3600})
        encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": ".".join([*encoded, ""])}).encode())


def daemon_with(kafka: SecureKafka, listener: str, properties: dict[str, str], folder) -> DaemonProcess:
    filled = {name: value.format(folder=kafka.folder) for name, value in properties.items()}
    return DaemonProcess(kafka.addresses[listener], "logs", folder, config={"kafka": {"properties": filled}})


@pytest.fixture(scope="module")
def kafka(tmp_path_factory) -> Iterator[SecureKafka]:
    require(SecureKafka.available(), NEEDS_JARS)
    with SecureKafka(tmp_path_factory.mktemp("secure-kafka")) as kafka:
        kafka.add_user()
        kafka.produce(kafka.create_topic(name="logs"), ["cache warmed"] * 25)
        yield kafka


def test_scram_mutual_tls_and_oidc_work(kafka, tmp_path):
    with HTTPServer(("127.0.0.1", 0), TokenEndpoint) as endpoint, ExitStack() as running:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        running.callback(endpoint.shutdown)
        oidc = OAUTH | {
            "sasl.oauthbearer.method": "oidc",
            "sasl.oauthbearer.token.endpoint.url": f"http://127.0.0.1:{endpoint.server_port}/token",
            "sasl.oauthbearer.client.id": "logsim",
            "sasl.oauthbearer.client.secret": PASSWORD,
        }
        logins = {"scram": ("sasl_tls", SCRAM), "mutual": ("mutual", MUTUAL), "oidc": ("sasl_tls", oidc)}
        daemons = [running.enter_context(daemon_with(kafka, *login, tmp_path / name)) for name, login in logins.items()]
        for daemon in daemons:
            daemon.wait_for_events(25)
            assert "WARN" not in daemon.log


def test_each_mistake_gets_a_line_that_names_the_broker_and_the_setting(kafka, tmp_path):
    for case, (listener, properties, named) in KEEPS_TRYING.items():
        with daemon_with(kafka, listener, properties, tmp_path / case) as daemon:
            daemon.wait_for_log(named)
        (line,) = (line for line in daemon.log.splitlines() if named in line)
        assert kafka.addresses[listener] in line
        assert not any(secret in daemon.log for secret in (PASSWORD, KEY_PASSWORD, "not-the-one-5")), case


def test_settings_that_can_never_work_are_refused_at_the_start(kafka, tmp_path):
    for case, (properties, named) in REFUSED.items():
        daemon = daemon_with(kafka, "sasl_tls", properties, tmp_path / case)
        assert (daemon.start(wait=False).wait_for_exit(), named in daemon.log) == (2, True), daemon.log
