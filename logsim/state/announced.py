"""The incidents that a daemon has raised an alert for. Its peers and its next start take the same labels from here."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from logsim.state.source import LabelPairs

FILE_NAME = "announced.json"  # not in the database, which only the consumer's thread writes


class Announced(msgspec.Struct, frozen=True):
    """`id`, `scope` and `owner` are the alert's labels, and never change. The rest follows the incident."""

    id: str
    scope: LabelPairs
    owner: str
    start: float
    last_open: float  # its end, or the latest time at which it was seen to go on
    services: frozenset[str]


def announced_in(folder: Path) -> list[Announced]:
    """A lost or damaged file can cost a second notification, and nothing more."""
    try:
        return msgspec.json.decode((folder / FILE_NAME).read_bytes(), type=list[Announced])
    except (FileNotFoundError, msgspec.DecodeError):
        return []


def store_announced(folder: Path, announced: Sequence[Announced]) -> None:
    draft = (folder / FILE_NAME).with_suffix(".new")
    draft.write_bytes(msgspec.json.encode(announced))
    draft.replace(folder / FILE_NAME)
