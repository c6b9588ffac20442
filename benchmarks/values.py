"""How many made-up slowdowns and shifts are found and how soon, and how many false alarms the sample raises."""

from collections import Counter
from statistics import median

import click
import numpy as np

from benchmarks.calm_sample import CalmSample
from benchmarks.calm_week import START, calm_week
from logsim.detection.change import Change
from logsim.detection.durations import duration_changes
from logsim.detection.sampled import Samples, with_sampled
from logsim.detection.shifts import shift_changes
from logsim.detection.value_table import ValueTable
from logsim.detection.window import Window
from logsim.mining.event_values import ValueType
from logsim.state.labels import NO_LABELS
from logsim.state.sample_rows import EVENT, VALUE, SampleRows
from logsim.state.source import DAY, HOUR, MINUTE, Coverage

RATES = (2, 10, 60, 600)  # events a minute
ASKED_AFTER = (1, 2, 3, 5, 10, 20, 30)  # minutes
TRIALS = 20
ONSET = 90 * MINUTE
FAULTS = {
    "2 times slower": ("slower", 2),
    "4 times slower": ("slower", 4),
    "a new value in 10%": ("new value", 0.1),
    "a new value in 30%": ("new value", 0.3),
    "10% more of a value that had 5%": ("usual value", 0.1),
    "30% more of a value that had 5%": ("usual value", 0.3),
}


def trial(random: np.random.Generator, rate: int, fault: str, size: float) -> tuple[int, float] | None:
    """The minutes until it is first reported, and the error in its onset then, in seconds."""
    length = ONSET + ASKED_AFTER[-1] * MINUTE
    count = random.poisson(rate * length / MINUTE)
    events, values = np.zeros(count, EVENT), np.zeros(count, VALUE)
    events["time"], events["template"], events["labels"] = np.sort(random.uniform(0, length, count)), 1, 2
    values["event"], values["name"], is_late = np.arange(count), 3, events["time"] >= ONSET
    if fault == "slower":
        values["number"] = 0.05 * random.lognormal(0, random.uniform(0.3, 0.9), count) * np.where(is_late, size, 1)
    else:
        usual = random.choice([1, 2, 3], count, p=[0.6, 0.35, 0.05])
        values["number"] = np.where(is_late & (random.random(count) < size), 7 if fault == "new value" else 3, usual)
        values["type"] = ValueType.NUMBER
    sample = SampleRows(["", "line", NO_LABELS, "field"], events, values)
    for minutes in ASKED_AFTER:
        end = ONSET + minutes * MINUTE
        is_before = events["time"] < end - HOUR
        table = ValueTable(sample.where(is_before), sample.where(~is_before & (events["time"] < end)))
        found = duration_changes(table, True) if fault == "slower" else shift_changes(table, True, {"line"})
        for change, _ in found:
            if change.change != "faster" and (change.end or end) > ONSET:
                return minutes, abs(change.onset - ONSET)
    return None


def print_faults(seed: int) -> None:
    print(f"Found within {ASKED_AFTER[-1]} minutes; the median minutes until then; the median error in the onset\n")
    print("| events a minute |", " | ".join(map(str, RATES)), "|\n|---" + "|---" * len(RATES) + "|")
    random = np.random.default_rng(seed)
    for name, fault in FAULTS.items():
        cells = []
        for rate in RATES:
            found = [result for _ in range(TRIALS) if (result := trial(random, rate, *fault))]
            delay, error = map(median, zip(*found, strict=True)) if found else (0, 0)
            cells.append(f"{len(found) / TRIALS:.0%}" + f"; {delay:g} min; {error:.0f} s" * bool(found))
        print(f"| {name} |", " | ".join(cells), "|")


def alarms_by_day(seed: int, length: int) -> list[list[Change]]:
    """Asks about each hour when it ends. A change that goes on from the hour before is the same alarm."""
    source = CalmSample(calm_week(seed, length, has_rare=False), seed, length)
    days, ongoing = [[] for _ in range(length)], set()
    for end in range(START + 2 * HOUR, START + length * DAY + 1, HOUR):
        samples = Samples.of_window(source, Window(end - HOUR, end, Coverage(START, end, START)), ())
        found = {(each.change, each.signal, each.field, each.step_to): each for each in with_sampled([], samples)}
        days[(end - START - 1) // DAY] += [change for key, change in found.items() if key not in ongoing]
        ongoing = found.keys()
    return days


def print_false_alarms(seed: int, length: int) -> None:
    first, *later = alarms_by_day(seed, length)
    kinds = Counter(f"{change.change} {change.field or 'step'}" for day in later for change in day)
    print(f"\nFalse alarms: {len(first)} on day 1, then {kinds.total() / len(later):.2f} a day {dict(kinds)}")


@click.command(help=__doc__)
@click.option("--seed", default=11)
@click.option("--days", type=click.IntRange(2), default=14, help="Of the calm time.")
def main(seed: int, days: int) -> None:
    print_faults(seed)
    print_false_alarms(seed, days)


if __name__ == "__main__":
    main()
