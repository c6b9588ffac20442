"""Runs a command for a tool. In a process of its own, it can be given up at any time, and leaves nothing behind."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import anyio
from mcp.server.mcpserver.exceptions import ToolError

TIMEOUT = 55  # seconds; assistants often give a tool a minute
MAX_AT_ONCE = 3
READ_KAFKA = ("show", "lines")
_FOR_PEOPLE = re.compile(r"|Usage: .*|Try '.*|logsim: [\d,]+ records read, .*")  # of the lines on standard error


class Output(NamedTuple):
    fields: dict[str, Any]  # its JSON
    notes: list[str]  # what it said on standard error


def _options(given: Mapping[str, object]) -> Iterator[str]:
    """Joined by `=`, so that no value is taken for an option."""
    for name, values in given.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not None and value is not False:
                yield f"--{name.replace('_', '-')}" + f"={value}" * (value is not True)


class CommandRunner:
    def __init__(self, where: Mapping[str, object], brokers: str | None, properties: Mapping[str, str]) -> None:
        """`where` holds the options that say which daemon or state to ask."""
        self._where = list(_options(where))
        self._kafka = [*_options({"brokers": brokers}), *(f"-X{key}={value}" for key, value in properties.items())]
        self._running = anyio.Semaphore(MAX_AT_ONCE)

    async def run(self, name: str, argument: str | None = None, /, **options: object) -> Output:
        command = [sys.executable, "-P", "-m", "logsim", name, "--output=json", *self._where, *_options(options)]
        command += self._kafka * (name in READ_KAFKA) + (["--", argument] if argument is not None else [])
        if "\0" in "".join(command):
            raise ToolError("an argument holds a zero byte; leave it out")
        with anyio.move_on_after(TIMEOUT) as waiting:
            async with self._running:
                done = await anyio.run_process(command, input=b"\n", check=False)  # its input is not the protocol's
        if waiting.cancelled_caught:
            raise ToolError(f"no answer within {TIMEOUT} s; try a shorter range, with since and until")
        said = done.stderr.decode(errors="replace").splitlines()
        notes = [_as_for_tools(line, options) for line in said if not _FOR_PEOPLE.fullmatch(line)]
        if done.returncode:
            raise ToolError("\n".join(notes) or f"logsim ended with status {done.returncode}")
        return Output(json.loads(done.stdout), notes)


def _as_for_tools(line: str, options: Mapping[str, object]) -> str:
    """Names the tool's parameters in place of the command's options."""
    names = {f"--{name.replace('_', '-')}": f"`{name}`" for name in options}
    return re.sub(r"--[a-z-]+", lambda found: names.get(found[0], found[0]), line.removeprefix("logsim: "))
