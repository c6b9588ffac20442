"""Counts the incidents in made-up calm fortnights, each of which is a false alarm."""

from benchmarks.calm_sample import CalmSample
from benchmarks.calm_week import START, calm_week
from logsim.detection.incidents import outlines_in
from logsim.state.source import DAY

DAYS, SEEDS = 14, (4, 5, 6)


def main() -> None:
    print("| seed | day 1 | days 2 to 14 |\n|---|---|---|")
    for seed in SEEDS:
        source = CalmSample(calm_week(seed, DAYS, has_rare=True), seed, DAYS)
        days = range(START, START + DAYS * DAY, DAY)
        first, *rest = (sum(each.start >= day for each in outlines_in(source, day, day + DAY)) for day in days)
        print(f"| {seed} | {first} | {sum(rest)} |", flush=True)


if __name__ == "__main__":
    main()
