"""A replica's requests over HTTP, as MessagePack.

The client follows no redirect and uses no proxy, so the token goes to the address that the user gave and to no other.
"""

import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple, Protocol, cast, get_type_hints
from urllib.parse import quote, urlsplit

import msgspec
from xxhash import xxh3_64_hexdigest

from logsim.display import shortened
from logsim.errors import LogsimError
from logsim.query.replica import Member, ModelRequests, Replica

REQUESTS = {name: getattr(kind, name) for kind in (Replica, ModelRequests) for name in dir(kind) if name[0] != "_"}
MEDIA_TYPE = "application/msgpack"
MEMBERS_HEADER = "Logsim-Members"
MAX_REQUEST_BYTES = 512 << 10
RETRY_BUSY_AFTER = 0.1  # seconds

encode = msgspec.msgpack.Encoder(enc_hook=list).encode  # the hook takes a range, or a dict's keys


class NoResponse(LogsimError):
    def __init__(self, address: str, problem: str, status: int | None = None) -> None:
        super().__init__(f"{address} does not answer: {problem}")
        self.address, self.problem, self.status = address, problem, status


class Regrouped(LogsimError):
    """Other replicas have answered than before, so the responses cannot be compared."""

    def __init__(self, address: str) -> None:
        super().__init__(f"different replicas keep answering at {address}; give each the others in http.peers")
        self.address = address


class Signature(NamedTuple):
    arguments: msgspec.msgpack.Decoder[Any]
    response: msgspec.msgpack.Decoder[Any]


@cache
def signature(name: str) -> Signature:
    *arguments, response = get_type_hints(REQUESTS[name]).values()
    return Signature(
        msgspec.msgpack.Decoder(tuple.__class_getitem__(tuple(arguments))), msgspec.msgpack.Decoder(response)
    )


def digest_of(members: list[Member]) -> str:
    return xxh3_64_hexdigest(" ".join(sorted(member.state_id for member in members if not member.problem)).encode())


class Server:
    """A daemon's HTTP server. Raises NoResponse."""

    def __init__(self, url: str, token: str | None, address: str | None = None) -> None:
        """`address` names it in messages."""
        self.address = address or url
        self._url = urlsplit(url)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def get(self, path: str, timeout: float) -> Any:
        return self._decoded(msgspec.json.decode, self._request(path, None, timeout)[0])

    def ask(self, scope: str, name: str, arguments: tuple[object, ...], timeout: float) -> tuple[Any, str | None]:
        """The response, and the digest of the members that gave it."""
        body, digest = self._request(f"{scope}/{name}", encode(arguments), timeout)
        return self._decoded(signature(name).response.decode, body), digest

    def _decoded(self, decode: Callable[[bytes], Any], body: bytes) -> Any:
        try:
            return decode(body)
        except msgspec.DecodeError:
            raise NoResponse(self.address, "its answer is not that of this release of logsim") from None

    def _request(self, path: str, body: bytes | None, timeout: float) -> tuple[bytes, str | None]:
        deadline = time.monotonic() + timeout
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        target = f"{quote(self._url.path.rstrip('/'), safe='/%:')}/api/{path}"
        while True:
            try:
                with closing(kind(self._url.netloc, timeout=timeout)) as connection:
                    headers = self._headers | ({"Content-Type": MEDIA_TYPE} if body else {})
                    connection.request("POST" if body else "GET", target, body, headers)
                    response = connection.getresponse()
                    content = response.read()
            except OSError as error:
                raise NoResponse(self.address, _cause(error, timeout)) from None
            except (HTTPException, UnicodeError):
                raise NoResponse(self.address, "it does not speak HTTP, or broke off") from None
            if response.status == HTTPStatus.OK:
                return content, response.getheader(MEMBERS_HEADER)
            if not response.getheader("Retry-After") or time.monotonic() > deadline:
                raise NoResponse(self.address, self._refusal(response.status, content), response.status)
            time.sleep(RETRY_BUSY_AFTER)

    def _refusal(self, status: int, body: bytes) -> str:
        if status == HTTPStatus.UNAUTHORIZED:
            fault = "it refuses the token" if self._headers else "it needs a token"
            return f"{fault}; set http.token, or LOGSIM_HTTP_TOKEN, to the daemon's"
        with suppress(msgspec.DecodeError):
            said = msgspec.json.decode(body, type=dict[str, str]).get("error", "")
            for header in self._headers.values():  # something other than logsim might quote the request
                said = said.replace(header.removeprefix("Bearer "), "<hidden>")
            return f"{shortened(said, 300)} (HTTP {status})".lstrip()
        return f"HTTP {status}" + ", a redirect, which logsim does not follow" * (300 <= status < 400)


def _cause(error: OSError, timeout: float) -> str:
    """A plain HTTP server either ignores a TLS handshake, as logsim's does, or answers it with text."""
    if re.search("handshake operation timed out|WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE", str(error)):
        return "it completes no TLS handshake; if the port speaks plain HTTP, as logsim's own does, use http://"
    if isinstance(error, TimeoutError):
        return f"timed out after {timeout:g} s"
    return (error.strerror or str(error)).lower()


class RemoteReplica(Replica, ModelRequests, Protocol): ...


class _Remote:
    def __init__(self, server: Server, scope: str, members: list[Member], timeout: float) -> None:
        self._server, self._scope, self._digest, self._timeout = server, scope, digest_of(members), timeout

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self._ask, name)

    def _ask(self, name: str, *arguments: object) -> Any:
        response, digest = self._server.ask(self._scope, name, arguments, self._timeout)
        if digest != self._digest:
            raise Regrouped(self._server.address)
        return response


def remote_replica(server: Server, scope: str, members: list[Member], timeout: float) -> RemoteReplica:
    """`scope` is `replica` for the server's own state, or `group`. `members` are those that it last named."""
    return cast(RemoteReplica, _Remote(server, scope, members, timeout))
