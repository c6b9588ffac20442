"""The protocol's own client, talking to `logsim mcp` over standard input and output."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Refused(Exception):
    """A tool's error."""


class Assistant:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client
        self.last = ""  # the text of the last answer

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def call(self, tool, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        (content,) = result.content
        self.last = content.text
        if result.is_error:
            raise Refused(content.text)
        return json.loads(content.text)


@contextmanager
def assistant(*options: str) -> Iterator[Assistant]:
    server = StdioServerParameters(command=sys.executable, args=["-m", "logsim", "mcp", *options], env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Assistant(portal, client)
