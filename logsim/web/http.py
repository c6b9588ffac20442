"""The HTTP server: metrics and health checks. It runs in threads of its own."""

import hmac
import logging
import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, request
from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.registry import Collector
from waitress import wasyncore
from waitress.server import TcpWSGIServer
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from logsim.errors import LogsimError
from logsim.query.remote import MAX_REQUEST_BYTES
from logsim.web.limits import THREADS
from logsim.web.settings import HttpSettings, is_loopback

# A busy consumer lets go of the GIL for an instant at each batch. That restarts a waiting thread's timer, so with
# Python's 5 ms a request seldom gets its turn.
SWITCH_INTERVAL = 0.0005  # seconds
MAX_CONNECTIONS = 500  # which leaves half of the usual 1,024 open files for Kafka and the state
LAST_REQUESTS_WAIT = 2  # seconds
OPEN_TO_ALL = ("metrics", "healthz", "readyz")
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _Server(TcpWSGIServer):
    """At its limit waitress would accept no more. This closes the connection that has been idle for longest."""

    _map: dict[int, Any]  # the loop's sockets

    def handle_accept(self) -> None:
        super().handle_accept()
        every = self.active_channels.values()  # type: ignore[attr-defined]
        channels = [channel for channel in every if not channel.will_close]
        if len(channels) > MAX_CONNECTIONS and (idle := [channel for channel in channels if not channel.requests]):
            min(idle, key=attrgetter("last_activity")).will_close = True

    def stop(self) -> None:
        """Hangs up on everyone, once the requests under way have had a moment. Call it from another thread."""
        self.accepting = False
        self.task_dispatcher.shutdown(timeout=LAST_REQUESTS_WAIT)
        trigger: Any = self.trigger  # its stub says int
        with trigger.lock:  # or a busy server could close the trigger's pipe before it is pulled
            trigger.thunks.append(partial(wasyncore.close_all, self._map))
            trigger.pull_trigger()

    def pull_trigger(self) -> None:
        """A request that outlasts `stop` has no loop left to wake."""
        trigger: Any = self.trigger
        with trigger.lock:
            if self._map:
                trigger.pull_trigger()


def _health_response(good: bool, otherwise: str) -> Response:
    return Response("ok\n" if good else f"{otherwise}\n", 200 if good else 503, mimetype="text/plain")


def create_app(collector: Collector, is_responsive: Callable[[], bool], has_joined: Callable[[], bool]) -> Flask:
    registry = CollectorRegistry()
    registry.register(collector)
    ProcessCollector(registry=registry)
    exposition = make_wsgi_app(registry)
    app = Flask("logsim", static_folder=None)
    app.add_url_rule("/metrics", "metrics", lambda: exposition)
    app.add_url_rule("/healthz", "healthz", lambda: _health_response(is_responsive(), "the loop has stalled"))
    app.add_url_rule("/readyz", "readyz", lambda: _health_response(has_joined(), "not in its consumer group"))
    return app


def _refuse_foreign_host(external_host: str | None) -> None:
    """A web site can point its own name at 127.0.0.1, and so read this server through a visitor's browser."""
    host = request.headers.get("Host", "localhost")  # only HTTP/1.0 probes send none
    name = re.sub(r":\d*$", "", host).strip("[]")
    if not is_loopback(name) and name.lower() != external_host:
        raise Forbidden("this server listens on loopback, and answers only to localhost or a loopback address")


def _require_token(token: str) -> None:
    """As a bearer token, or as the password that a browser asks for."""
    given = request.authorization
    offered = (given.password if given.type == "basic" else given.token) if given else None
    if request.endpoint not in OPEN_TO_ALL and not hmac.compare_digest((offered or "").encode(), token.encode()):
        raise Unauthorized(
            "give http.token as a bearer token, or as the password for any user name",
            www_authenticate=WWWAuthenticate("basic", {"realm": "logsim: the password is http.token"}),
        )


def _with_security_headers(response: Response) -> Response:
    response.headers.update(SECURITY_HEADERS)
    return response


def guard(app: Flask, settings: HttpSettings) -> None:
    app.after_request(_with_security_headers)
    if settings.on_loopback:
        app.before_request(partial(_refuse_foreign_host, urlsplit(settings.external_url or "").hostname))
    if settings.token and settings.serves_page:
        app.before_request(partial(_require_token, settings.token))


def _listen(host: str, port: int) -> socket.socket:
    """`::` means every address: those of IPv4 too, and those alone where the system has no IPv6."""
    if host != "::":
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    if socket.has_dualstack_ipv6():
        return socket.create_server((host, port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(("", port))


def page_address(settings: HttpSettings, url: str) -> str | None:
    """Where a person finds the page that is served at this URL. None if it is off."""
    if not settings.serves_page:
        return None
    if settings.address[0] in ("0.0.0.0", "::"):
        url = f"http://{socket.gethostname()}:{url.rpartition(':')[2]}"
    return settings.external_url or url


@contextmanager
def serving(app: Flask, settings: HttpSettings) -> Iterator[str]:
    """Yields the server's URL."""
    guard(app, settings)
    sys.setswitchinterval(SWITCH_INTERVAL)
    host, port = settings.address
    try:
        listener = _listen(host, port)
    except OSError as error:
        raise LogsimError(
            f"cannot listen on {settings.listen}: {error.strerror}; choose another with --listen"
        ) from None
    logging.getLogger("waitress").setLevel(logging.ERROR)  # it warns of each wait in its queue, and of a stop
    server = _Server(
        app,
        _sock=listener,
        bind_socket=False,
        sockinfo=(listener.family, listener.type, listener.proto, listener.getsockname()),
        threads=THREADS,
        ident="logsim",
        max_request_body_size=MAX_REQUEST_BYTES if settings.serves_page else 1024,
        connection_limit=MAX_CONNECTIONS + 50,
        asyncore_use_poll=True,  # select() fails on a file number past 1,023
    )
    threading.Thread(target=server.run, name="http", daemon=True).start()
    try:
        yield f"http://{settings.listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
    finally:
        server.stop()
