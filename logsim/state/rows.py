"""Runs a query from a thread that shares the GIL with the consumer."""

import sqlite3
from typing import Any

import msgspec


def fetch_columns(connection: sqlite3.Connection, columns: list[str], source: str, **values: object) -> list[list[Any]]:
    """Fetches all the rows as one: each fetch gives up the GIL, and waits 5 ms for a busy consumer to hand it back.

    A list in `values` is bound as JSON, for `json_each`.
    """
    query = f"SELECT {', '.join(f'json_group_array({column})' for column in columns)} FROM {source}"
    lists = {name: msgspec.json.encode(value).decode() for name, value in values.items() if isinstance(value, list)}
    return list(map(msgspec.json.decode, connection.execute(query, values | lists).fetchone()))
