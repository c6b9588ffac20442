"""Reads a folder of Loghub-2.0 systems: for each, a `.log` and a CSV whose row N labels line N."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class System:
    name: str
    lines: list[str]
    messages: list[str]
    labels: list[str]
    event_ids: list[str]


def read_systems(folder: Path) -> list[System]:
    systems = []
    for log in sorted(folder.rglob("*.log")):
        table = max(log.parent.glob(f"{log.name}_structured*.csv"), key=lambda path: len(path.name))
        with table.open(encoding="utf-8", errors="replace", newline="") as file:
            rows = list(csv.DictReader(file))
        lines = [line.rstrip("\r") for line in log.read_bytes().decode(errors="replace").split("\n")[: len(rows)]]
        columns = ([row[name] for row in rows] for name in ("Content", "EventTemplate", "EventId"))
        systems.append(System(log.parent.name, lines, *columns))
    if not systems:
        raise SystemExit(f"there is no Loghub system under {folder}")
    return systems


def lines_of(systems: list[System]) -> list[str]:
    return [line for system in systems for line in system.lines]
