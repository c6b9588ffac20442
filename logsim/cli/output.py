"""Tables, JSON and CSV on standard output."""

import csv
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from logsim.display import csv_cell, printable, safe_json
from logsim.rules.words import SLOT_PATTERN

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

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
WIDE_TERMINAL = 120  # columns
MAX_CELL_WIDTH = 24
SHORT_ID = 8  # digits
MIN_TEMPLATE_WIDTH = 24  # with less room, a template goes under its row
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


def is_narrow() -> bool:
    """Whether a table must save room for its templates."""
    return sys.stdout.isatty() and shutil.get_terminal_size().columns < WIDE_TERMINAL


def table_id(template_id: str) -> str:
    return template_id[:SHORT_ID] if is_narrow() else template_id


def _cells(columns: Sequence[str], rows: Iterable[Row]) -> tuple[list[list[str]], list[bool]]:
    """The cells' texts, and which columns hold numbers."""
    cells = [[f"{row[name]:,}" if type(row[name]) is int else one_line(row[name]) for name in columns] for row in rows]
    return cells, [all(_NUMERIC.fullmatch(row[place]) for row in cells) for place in range(len(columns))]


def _styled(columns: Sequence[str], row: Sequence[str]) -> list["Text"]:
    from rich.text import Text

    texts = [
        Text(cell, STYLES.get(cell, "") if name in _STYLED else "dim" if name == "id" else "")
        for name, cell in zip(columns, row, strict=True)
    ]
    texts[-1].highlight_regex(SLOT_PATTERN, "cyan")
    return texts


def rich_table(columns: Sequence[str], rows: Iterable[Row], wrap: bool = True) -> "Table":
    """The last column holds a template, and takes the width that is left."""
    from rich.table import Table

    cells, numeric = _cells(columns, rows)
    table = Table(box=None, header_style="bold", pad_edge=False, expand=True)
    for name, is_number in zip(columns[:-1], numeric, strict=False):
        table.add_column(name.upper(), justify="right" if is_number else "left", no_wrap=True, max_width=MAX_CELL_WIDTH)
    table.add_column(columns[-1].upper(), ratio=1, overflow="fold" if wrap else "ellipsis", no_wrap=not wrap)
    for row in cells:
        table.add_row(*_styled(columns, row))
    return table


def _print_on_terminal(columns: Sequence[str], rows: Sequence[Row]) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.segment import SegmentLines

    console, table = Console(), rich_table(columns, rows)
    cells, _ = _cells(columns, rows)
    widths = (min(max(map(len, column)), MAX_CELL_WIDTH) for column in zip(columns[:-1], *cells, strict=False))
    if console.width - sum(width + 2 for width in widths) >= MIN_TEMPLATE_WIDTH:
        return console.print(table)
    table.columns.pop()
    table.expand = False
    header, *lines = console.render_lines(table, pad=False)
    console.print(SegmentLines([header], new_lines=True))
    for line, row in zip(lines, cells, strict=True):
        console.print(SegmentLines([line], new_lines=True), Padding.indent(_styled(columns, row)[-1], 2))


def print_table(columns: Sequence[str], rows: Iterable[Row]) -> None:
    """In a pipe, a row is one line, however long."""
    if sys.stdout.isatty():
        return _print_on_terminal(columns, list(rows))
    cells, numeric = _cells(columns, rows)
    cells.insert(0, [name.upper() for name in columns])
    widths = [max(len(row[place]) for row in cells) for place in range(len(columns) - 1)]
    for row in cells:
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=False)
        )
        print(*padded, row[-1], sep="  ")
