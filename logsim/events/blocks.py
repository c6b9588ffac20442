"""Events of several lines that are not stack traces: a slow query's report, and a row of CSV with line ends in it."""

import re

SLOW_QUERY_START = re.compile(r"# Time: (?:\d{4}-\d\d-|\d{6} )|# User@Host: ")

_PREAMBLE = re.compile(r"#|use [^\s;]++;$|SET (?:\w++=\d++,)*?timestamp=(\d++)", re.ASCII)
_CSV_START = re.compile(r'"?\d[\d:. TZ/+-]{13,40}+[A-Z]{0,5}+"?,')


def is_preamble(line: str) -> bool:
    """Whether a line of MySQL's slow log comes before the statement."""
    return _PREAMBLE.match(line) is not None


def opens_csv_field(line: str) -> bool:
    """Whether the line is a row that starts with a time, and ends inside a quoted field."""
    return line.count('"') % 2 == 1 and ',"' in line and _CSV_START.match(line) is not None


def as_one_line(text: str) -> str:
    """A block as a line that layouts.toml can read. Any other text stays as it is."""
    if SLOW_QUERY_START.match(text):
        lines = text.splitlines()
        if statement := " ".join(line.strip() for line in lines if not is_preamble(line)):
            times = [line.removeprefix("# Time: ") for line in lines[:1] if line.startswith("# Time: ")]
            times += [found[1] for found in map(_PREAMBLE.match, lines) if found and found[1]]
            return f"# Time: {times[0]} {statement}" if times else statement
    elif opens_csv_field(text.partition("\n")[0]):
        return " ".join(text.splitlines())
    return text
