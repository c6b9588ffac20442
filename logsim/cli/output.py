"""Tables, JSON and CSV on standard output."""

import csv
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from logsim.display import csv_cell, printable, safe_json
from logsim.mining.words import SLOT_PATTERN

if TYPE_CHECKING:
    from rich.table import Table

STYLES = {
    "NEW": "bold magenta",
    "SURGE": "bold yellow",
    "NEW SURGE": "bold magenta",
    "new": "magenta",
    "new!": "bold magenta",
    "up": "yellow",
    "up!": "bold yellow",
    "fatal": "bold red",
    "error": "red",
    "warn": "yellow",
    "debug": "dim",
    "unknown": "dim",
}
_STYLED = ("level", "note", "change")
_NUMERIC = re.compile(r"[-+×<\d,.% ]*")

Row = Mapping[str, object]


def print_json(value: object) -> None:
    sys.stdout.write(safe_json(value, indent=2).decode() + "\n")


def print_csv(columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        values = (row[column] for column in columns)
        writer.writerow(csv_cell(printable(value) if isinstance(value, str) else value) for value in values)


def one_line(value: object) -> str:
    return printable(str(value)).replace("\n", "\\n").replace("\t", " ")


def _cells(columns: Sequence[str], rows: Iterable[Row]) -> tuple[list[list[str]], list[bool]]:
    """The cells' texts, and which columns hold numbers."""
    cells = [[f"{row[name]:,}" if type(row[name]) is int else one_line(row[name]) for name in columns] for row in rows]
    return cells, [all(_NUMERIC.fullmatch(row[place]) for row in cells) for place in range(len(columns))]


def rich_table(columns: Sequence[str], rows: Iterable[Row], wrap: bool = True) -> "Table":
    """The last column holds a template, and takes the width that is left."""
    from rich.table import Table
    from rich.text import Text

    cells, numeric = _cells(columns, rows)
    table = Table(box=None, header_style="bold", pad_edge=False, expand=True)
    for name, is_number in zip(columns[:-1], numeric, strict=False):
        table.add_column(name.upper(), justify="right" if is_number else "left", no_wrap=True, max_width=24)
    table.add_column(columns[-1].upper(), ratio=1, overflow="fold" if wrap else "ellipsis", no_wrap=not wrap)
    for row in cells:
        texts = [
            Text(cell, STYLES.get(cell, "") if name in _STYLED else "dim" if name == "id" else "")
            for name, cell in zip(columns, row, strict=True)
        ]
        texts[-1].highlight_regex(SLOT_PATTERN, "cyan")
        table.add_row(*texts)
    return table


def print_table(columns: Sequence[str], rows: Iterable[Row]) -> None:
    """In a pipe, a row is one line, however long."""
    if sys.stdout.isatty():
        from rich.console import Console

        Console().print(rich_table(columns, rows))
        return
    cells, numeric = _cells(columns, rows)
    cells.insert(0, [name.upper() for name in columns])
    widths = [max(len(row[place]) for row in cells) for place in range(len(columns) - 1)]
    for row in cells:
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=False)
        )
        print(*padded, row[-1], sep="  ")
