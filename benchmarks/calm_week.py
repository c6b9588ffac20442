"""A made-up week in which nothing goes wrong, as counts by the minute."""

from collections.abc import Callable
from math import exp, pi, sin, sqrt
from random import Random

from logsim.state.source import DAY, HOUR, MINUTE, Series, Source
from tests.support.histories import history_of

START = 20_000 * DAY  # a midnight
SERVICES = 8

Rate = Callable[[int], float]  # events in each minute of the week


def poisson(random: Random, mean: float) -> int:
    if mean > 30:
        return max(round(random.gauss(mean, sqrt(mean))), 0)
    events, product, floor = 0, random.random(), exp(-mean)
    while product > floor:
        events, product = events + 1, product * random.random()
    return events


def _traffic(random: Random, minutes: int) -> list[float]:
    """Up to nine times as busy by day as by night, quieter at the weekend, and wandering by a fifth or so."""
    depth, shift, drift, loads = random.uniform(0.4, 0.8), random.uniform(-0.08, 0.08), 0.0, []
    for minute in range(minutes):
        drift = 0.98 * drift + random.gauss(0, 0.04)
        weekend = 1 - 0.4 * min(max(minute - 5 * 1440, 0) / 240, 1)
        loads.append((1 - depth * sin(2 * pi * (minute / 1440 + 0.1 + shift))) * exp(drift) * weekend)
    return loads


def _job(random: Random, minutes: int, every: int, first: int, length: int, jitter: int) -> dict[int, float]:
    """Each run starts a little late, and has more or less to do."""
    runs = [
        (start + random.randint(0, jitter), random.lognormvariate(0, 0.2)) for start in range(first, minutes, every)
    ]
    return {start + minute: size for start, size in runs for minute in range(length)}


def _statements(random: Random, number: int, minutes: int, has_rare: bool) -> list[tuple[str, Rate]]:
    load, size = _traffic(random, minutes), 10 ** random.uniform(1, 3)

    def following(share: float) -> Rate:
        return lambda minute: size * share * load[minute]

    def scheduled(runs: dict[int, float], rate: float, share: float = 0) -> Rate:
        return lambda minute: rate * runs.get(minute, 0) + size * share * load[minute]

    def rare(a_day: float, clump: float = 1) -> Rate:
        return lambda minute: clump * random.expovariate(1) if random.random() < a_day / 1440 else 0

    statements = [("info", following(rank**-1.5)) for rank in range(1, 11)]
    statements += [("warn", following(0.02)), ("warn", following(0.002)), ("error", following(0.001))]
    statements.append(("info", lambda minute: 2))
    if has_rare:
        levels = ["info"] * 12 + ["warn"] * 3 + ["error"]
        statements += [("warn", rare(30, clump=8)), ("error", rare(12, clump=3))]
        statements += [(level, rare(10 ** random.uniform(-1, 0.5))) for level in levels]
    if number % 2:
        runs = _job(random, minutes, 60, random.randrange(60), 3, 1)
        statements += [
            ("info", scheduled(runs, 200)),
            ("warn", scheduled(runs, 10)),
            ("info", scheduled(runs, size, 0.1)),
        ]
    if number % 4 == 0:
        runs = _job(random, minutes, 1440, random.randrange(60, 300), 25, 10)
        statements += [("info", scheduled(runs, 500)), ("warn", scheduled(runs, 20, 0.01))]
    if number == 2:  # office hours
        statements.append(("info", lambda minute: 20 * (9 * 60 <= minute % 1440 < 18 * 60)))
    return statements


def calm_week(seed: int, days: int, has_rare: bool) -> Source:
    """With `has_rare`, each service also has lines that come seldom and in clumps, errors among them."""
    random, minutes = Random(seed), days * 24 * HOUR // MINUTE
    counted = {}
    for number in range(SERVICES):
        for place, (level, rate) in enumerate(_statements(random, number, minutes, has_rare)):
            series = Series(f"line {number}.{place}", f"service-{number}", level)
            counted[series] = {
                START + minute * MINUTE: poisson(random, mean) for minute in range(minutes) if (mean := rate(minute))
            }
    return history_of(counted)
