"""The `http` section of the configuration."""

import re

from msgspec.structs import force_setattr

from logsim.section import Section

_URL = re.compile(r"https?://(?:[\w.-]+|\[[\w:.]+\])(?::\d+)?(?:/[\w.~%/-]*)?", re.ASCII)
_PEER = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\]):\d+")


def is_loopback(host: str) -> bool:
    from ipaddress import ip_address  # `mine` reads this section too, and starts sooner without this

    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


def _has_port(address: str) -> bool:
    host, _, port = address.rpartition(":")
    return bool(host) and port.isascii() and port.isdigit() and int(port) < 65536


class HttpSettings(Section, frozen=True):
    listen: str = "127.0.0.1:9464"
    page: bool | None = None  # unset: served on loopback only
    examples: bool = False
    peers: tuple[str, ...] = ()
    token: str | None = None
    external_url: str | None = None  # of the page, for the links and commands in alerts

    def __post_init__(self) -> None:
        if self.token is not None:
            force_setattr(self, "token", self.token.strip())  # a secret made from a file ends with a line break
            if not re.fullmatch("[!-~]+", self.token):
                raise ValueError("token: must be ASCII with no spaces, such as `openssl rand -hex 32` prints")
        force_setattr(self, "peers", tuple(peer for entry in self.peers for peer in entry.replace(",", " ").split()))
        for place, peer in enumerate(self.peers, 1):
            if not (_PEER.fullmatch(peer) and _has_port(peer)):  # it is not quoted, since a URL may hold a password
                raise ValueError(f"peers: number {place} is not HOST:PORT, such as logsim:9464 or [fd00::5]:9464")
        force_setattr(self, "external_url", (self.external_url or "").rstrip("/") or None)
        if self.external_url and not _URL.fullmatch(self.external_url):
            raise ValueError("external_url: must be the page's address with no password, such as https://logs.example")
        if not _has_port(self.listen):
            raise ValueError(f"listen: {self.listen!r} is not HOST:PORT, such as 127.0.0.1:9464 or 0.0.0.0:9464")

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.listen.rpartition(":")
        return host.strip("[]"), int(port)

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.address[0])

    @property
    def serves_page(self) -> bool:
        return self.on_loopback if self.page is None else self.page
