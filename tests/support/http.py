"""Requests to servers on loopback."""

from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

TIMEOUT = 90  # seconds


def get(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT) as response:  # http_proxy must not apply
        return response.read().decode()


def status_of(url: str) -> int:
    try:
        get(url)
    except HTTPError as error:
        error.close()
        return error.code
    return 200
