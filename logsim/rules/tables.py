"""Reads a table, and says what a sample in one can claim."""

import pkgutil
from typing import TypeVar

import msgspec
import tomli  # tomllib, compiled: every command reads the tables as it starts

Form = TypeVar("Form")


class Sample(msgspec.Struct, forbid_unknown_fields=True):
    """Made-up text, and what must come of it in a file that is read on 5 January 2027. It must give one event."""

    line: str
    message: str | None = None  # as the reader hands it to the miner
    level: str | None = None
    counts_as: str = ""  # the level that its words and its own level give it
    service: str | None = None
    time: str | None = None  # in UTC; empty for none
    labels: dict[str, str] | None = None  # the known ones that its record gives
    shows: str = ""  # in the template
    hides: str = ""  # not in the template
    secret: str = ""  # neither in the template, nor in its values, nor in an example
    keeps: str = ""  # in an example
    apart_from: str = ""  # a line that must get another template, however many like both are seen
    same_as: str = ""  # a line that must get the same template
    request: str | None = None  # its request's id; empty for none
    values: dict[str, str] = {}  # some that the sample takes, by their names: "0.025 seconds"
    withholds: list[str] = []  # names whose values the sample does not take
    stores: dict[str, bool] = {}  # by their names, whether its words are stored once they recur
    addresses: list[str] | None = None  # all the hosts and ports that the sample takes
    says: str | None = None  # of a service's life, or of a call; empty for nothing
    calls: str = ""  # a server whose client logs it


class Entry(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    samples: list[Sample]


def read_table(name: str, form: type[Form]) -> Form:
    text = pkgutil.get_data(__package__, f"{name}.toml") or b""
    return msgspec.convert(tomli.loads(text.decode()), form)
