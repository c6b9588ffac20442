"""Whether the detector of change finds the faulty service, how often it cries wolf, and what it costs.

FOLDER holds `baseline.jsonl.xz`, and `incidents/` with a file for each fault, named `TIME_SERVICE_KIND.jsonl.xz`.
"""

import json
import lzma
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean

import click
from msgspec.structs import astuple

from benchmarks.calm_week import START, calm_week, poisson
from logsim.detection.change import Change, Signal
from logsim.detection.detector import find_changes
from logsim.detection.window import Window
from logsim.state.source import DAY, HOUR, Coverage, Selection, Series, SeriesRow, TemplateRow


def diff(old: Path, new: Path) -> dict:
    done = subprocess.run([sys.executable, "-m", "logsim", "diff", old, new, "-o", "json"], capture_output=True)
    return json.loads(done.stdout)


def print_incidents(folder: Path) -> None:
    print("| fault | service | its place | its first change |\n|---|---|---|---|")
    places = []
    for path in sorted((folder / "incidents").iterdir()):
        found, (fault, service, _) = diff(folder / "baseline.jsonl.xz", path)["changes"], path.name.split("_")
        services = list(dict.fromkeys(change["service"] for change in found))
        places.append(services.index(service) + 1 if service in services else None)
        first = next((f"{c['change']} {c['level']}, {c['importance']}" for c in found if c["service"] == service), "")
        print(f"| {fault} | {service} | {places[-1]} | {first} |")
    print(
        f"\nfirst in {places.count(1)}, in the first three in {sum(p in (1, 2, 3) for p in places)}, of {len(places)}"
    )


def print_halves(folder: Path) -> None:
    lines = lzma.decompress((folder / "baseline.jsonl.xz").read_bytes()).splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as scratch:
        first, second = Path(scratch, "first"), Path(scratch, "second")
        first.write_bytes(b"".join(lines[: len(lines) // 2]))
        second.write_bytes(b"".join(lines[len(lines) // 2 :]))
        for old, new in ((first, second), (second, first)):
            failing = Counter(change["change"] for change in diff(old, new)["changes"] if change["fails"])
            print(f"failing changes from the baseline's {old.name} half to its {new.name}: {dict(failing)}")


def alarms_by_day(seed: int, length: int, has_rare: bool) -> list[list[Change]]:
    """Asks about each hour when it ends. A change that goes on from the hour before is the same alarm."""
    history, days, ongoing = calm_week(seed, length, has_rare), [[] for _ in range(length)], set[Signal]()
    for end in range(START + 2 * HOUR, START + length * DAY + 1, HOUR):
        found = find_changes(history, Window(end - HOUR, end, Coverage(START, end, START)))
        days[(end - START - 1) // DAY] += [change for change in found if change.signal not in ongoing]
        ongoing = {change.signal for change in found}
    return days


def print_calm_weeks(seeds: range) -> None:
    print("\nFalse alarms a day\n\n| logs | seed | day 1 | days 2 to 7 | days 8 to 14 |\n|---|---|---|---|---|")
    for name, length, has_rare in (("rhythms and jobs", 7, False), ("with rare lines", 14, True)):
        for seed in seeds:
            days = list(map(len, alarms_by_day(seed, length, has_rare)))
            means = (f"{mean(part):.1f}" if part else "" for part in (days[1:7], days[7:]))
            print(f"| {name} | {seed} | {days[0]} |", " | ".join(means), "|")


class Busy:
    """So many series, each busy in every minute of nine days. The time spent in making up counts is kept apart."""

    def __init__(self, series: int) -> None:
        self._series = [Series(str(number), f"service-{number % 100}", "info") for number in range(series)]
        self._random, self.seconds = Random(1), 0.0

    def coverage(self) -> Coverage:
        return Coverage(START, START + 9 * DAY - 1, START + 7 * DAY)

    def counts(self, edges, selection: Selection) -> dict[Series, list[int]]:
        """One series in a hundred has risen tenfold in the last half hour."""
        began, onset = time.process_time(), START + 9 * DAY - HOUR / 2
        spans = [(end - start, max(end - max(start, onset), 0)) for start, end in pairwise(edges)]
        rows = {
            s: [
                poisson(self._random, (length + 9 * late * (int(s.template_id) % 101 == 0)) / 6)
                for length, late in spans
            ]
            for s in self._selected(selection)
        }
        self.seconds += time.process_time() - began
        return rows

    def series(self, selection, span=None, fields=()) -> list[SeriesRow]:
        return [SeriesRow(*astuple(s), first_seen=START, last_seen=START + 9 * DAY) for s in self._selected(selection)]

    def templates(self, selection, fields) -> list[TemplateRow]:
        return [TemplateRow(key, text=key) for key in selection.template_ids]

    def _selected(self, selection) -> list[Series]:
        return [s for s in self._series if selection.template_ids is None or s.template_id in selection.template_ids]


def print_cost(series: int = 5000) -> None:
    print(f"\nThe detector's own processor time for {series:,} busy series")
    for hours in (1, 24):
        source, began = Busy(series), time.process_time()
        found = find_changes(source, Window.within(source.coverage(), START + 9 * DAY - hours * HOUR))
        print(f"a window of {hours} h: {time.process_time() - began - source.seconds:.2f} s, {len(found)} changes")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False)
@click.option("--seeds", type=(int, int), default=(11, 13), help="The first and the last made-up fortnight.")
def main(folder: Path | None, seeds: tuple[int, int]) -> None:
    if folder:
        print_incidents(folder)
        print_halves(folder)
    print_calm_weeks(range(seeds[0], seeds[1] + 1))
    print_cost()


if __name__ == "__main__":
    main()
