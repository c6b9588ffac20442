"""Lines as a container's runtime stores them, or a tool prints them: each in an envelope of its own."""

import re
from typing import NamedTuple

import msgspec

from logsim.events._headers import Headers
from logsim.events._syntax import members

DOCKER_START = '{"log":"'
DOCKER_FRAGMENT = 16000  # bytes; Docker splits a line at 16 KiB

_CRI_STREAM = re.compile(r" (stdout|stderr) ([FP]) ?$")


class Wrapped(NamedTuple):
    text: str
    source: object  # only lines from one source can belong together
    is_fragment: bool  # the next line goes on where it stops


def unwrapped(line: str, headers: Headers) -> Wrapped | None:
    if line.startswith(DOCKER_START):
        fields = members(line.encode())
        if "stream" not in fields or not line.endswith("}"):
            return None
        data = fields.pop("log")[1]
        fields.pop("time", None)
        is_fragment = len(data) >= DOCKER_FRAGMENT and not data.endswith(b"\n")
        return Wrapped(data.decode(errors="replace").removesuffix("\n"), fields, is_fragment)
    if not (header := headers.of(line[:512])).is_container:
        return None
    prefix, text = line[: header.message], line[header.message :]
    if cri := _CRI_STREAM.search(prefix):
        return Wrapped(text, cri[1], cri[2] == "P")
    return Wrapped(text, prefix.rstrip(), False)


def rewrapped(lines: list[str], headers: Headers) -> str:
    """The texts of wrapped lines together, in the first one's envelope."""
    parts = [part for line in lines if (part := unwrapped(line.rstrip("\r"), headers))]
    text = "".join(part.text + "\n" * (not part.is_fragment) for part in parts)
    if lines[0].startswith(DOCKER_START):  # of two members with one key, the later counts
        return f'{lines[0].rstrip()[:-1]},"log":{msgspec.json.encode(text).decode()}}}'
    return f"{lines[0][: headers.of(lines[0][:512]).message].removesuffix(' ')} {text}"
