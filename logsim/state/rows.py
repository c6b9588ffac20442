"""Runs a query from a thread that shares the GIL with the consumer."""

import sqlite3
from typing import Any

import msgspec


def fetch_rows(connection: sqlite3.Connection, columns: str, source: str, **values: object) -> list[list[Any]]:
    """Fetches all the rows as one: each fetch gives up the GIL, and waits 5 ms for a busy consumer to hand it back.

    A list in `values` is bound as JSON, for `json_each`.
    """
    query = f"SELECT json_group_array(json_array({columns})) FROM {source}"
    (packed,) = connection.execute(query, _bound(values)).fetchone()
    return msgspec.json.decode(packed, type=list[list[Any]])


def fetch_columns(connection: sqlite3.Connection, columns: list[str], source: str, **values: object) -> list[list[Any]]:
    """As `fetch_rows`, but a list for each column, which is quicker where there are very many rows."""
    query = f"SELECT {', '.join(f'json_group_array({column})' for column in columns)} FROM {source}"
    return list(map(msgspec.json.decode, connection.execute(query, _bound(values)).fetchone()))


def _bound(values: dict[str, object]) -> dict[str, object]:
    return {
        name: msgspec.json.encode(value).decode() if isinstance(value, list) else value
        for name, value in values.items()
    }
