"""Grouping accuracy on Loghub, beside Drain3 and the textbook SimHash rule: python -m benchmarks.accuracy FOLDER"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import click

from benchmarks.loghub import System, read_systems
from benchmarks.peers import drain3_groups, textbook_groups, tuned_drain3_groups
from benchmarks.statements import read_statements
from logsim import InputSettings, Miner, MiningSettings, hamming
from logsim.kernel.mining import covers
from logsim.mining import evidence
from logsim.mining.learner import RADIUS
from logsim.mining.miner import MessageMiner
from logsim.reading.decoder import Decoder

TIERS = {"PLAIN": (3, 4, 6), "DOUBTFUL": (4, 10), "WORDING": (4, 10, 30)}
RADII = (3, 12, 16, 20, 24, 28, 32)


def scores(groups: list[Hashable], labels: list[Hashable]) -> tuple[float, float]:
    """(GA, FGA). A group is right when it holds all the lines of one label and no others."""
    members = defaultdict(list)
    for group, label in zip(groups, labels, strict=True):
        members[group].append(label)
    sizes = Counter(labels)
    right = [len(own) for own in members.values() if len(set(own)) == 1 and len(own) == sizes[own[0]]]
    return sum(right) / len(labels), 2 * len(right) / (len(members) + len(sizes))


def arrival_and_final_ids(lines: list[str]) -> list[tuple[str, str]]:
    miner = Miner()
    arrivals = [match.template_id if (match := miner.learn(line, now=0)) else "" for line in lines]
    return [(arrival, final.id if (final := miner.get(arrival)) else "") for arrival in arrivals]


def logsim_groups(lines: list[str]) -> list[Hashable]:
    return [final for _, final in arrival_and_final_ids(lines)]


MINERS: dict[str, Callable[[list[str]], list[Hashable]]] = {
    "logsim": logsim_groups,
    "Drain3": drain3_groups,
    "Hamming ≤ 3": textbook_groups,
}


def print_scores(title: str, systems: list[System]) -> None:
    print(f"\n{title}: GA / FGA\n")
    print("| system |", " | ".join(f"{miner}, {mode}" for mode in ("message", "raw") for miner in MINERS), "|")
    print("|---" * 7 + "|")
    rows = {
        system.name: [
            scores(group(lines), system.labels)
            for lines in (system.messages, system.lines)
            for group in MINERS.values()
        ]
        for system in systems
    }
    rows["mean"] = [
        (mean(ga for ga, _ in column), mean(fga for _, fga in column)) for column in zip(*rows.values(), strict=True)
    ]
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(f"{ga:.3f} / {fga:.3f}" for ga, fga in row), "|")


def shuffled(system: System) -> System:
    rows = list(zip(system.lines, system.messages, system.labels, system.event_ids, strict=True))
    random.Random(0).shuffle(rows)
    return System(system.name, *map(list, zip(*rows, strict=True)))


def join_distances(system: System) -> list[int]:
    """Mines with a full scan. For each distinct message that joined a template other than itself, how far that lay."""
    miner, distances = MessageMiner(MiningSettings(), radius=64), {}
    records = [line.encode() for line in system.lines]
    for message in Decoder(InputSettings(), str).decode_records(records).messages():
        shape, before = miner.rules.shape(message), set(miner.index)
        template = miner.learn_message(message, 0).current
        joined = [template] if template in before else before.intersection(miner.index.predecessors(template))
        if joined and not covers(shape, template.shape):
            distances.setdefault(
                shape.text, min(hamming(shape.fingerprint, known.shape.fingerprint) for known in joined)
            )
    return list(distances.values())


def print_misses(systems: list[System]) -> None:
    distances = [distance for system in systems for distance in join_distances(system)]
    print(
        f"\nOf {len(distances)} joins by a full scan, the share that SimHash candidates miss (logsim uses {RADIUS})\n"
    )
    print("| radius |", " | ".join(map(str, RADII)), "|\n" + "|---" * (len(RADII) + 1) + "|")
    print("| missed |", " | ".join(f"{mean(distance > radius for distance in distances):.1%}" for radius in RADII), "|")


def print_stability(systems: list[System]) -> None:
    print("\nRaw lines: templates at the end, and the lines that got their final id on arrival\n")
    print("| system | labels | templates | final id on arrival |\n|---|---|---|---|")
    for system in systems:
        ids = arrival_and_final_ids(system.lines)
        stable = mean(arrival == final for arrival, final in ids)
        print(f"| {system.name} | {len(set(system.labels))} | {len({final for _, final in ids})} | {stable:.2%} |")


def print_tiers(systems: list[System]) -> None:
    print("\nRaw lines, with one tier of evidence changed: GA / FGA\n\n| tier | values needed | mean |\n|---|---|---|")
    for tier, choices in TIERS.items():
        for needed in choices:
            with patch.object(evidence, tier, needed):
                ga, fga = map(
                    mean, zip(*(scores(logsim_groups(each.lines), each.labels) for each in systems), strict=True)
                )
            print(f"| {tier.lower()} | {needed} | {ga:.3f} / {fga:.3f} |")


def print_statements(path: Path) -> None:
    """Drain3 gets the bare messages, three masks, and the best of its settings. Services are never mixed."""
    found = read_statements(path)

    def scored(groups: list[Hashable]) -> tuple[float, float]:
        return scores(list(zip(found.services, groups, strict=True)), found.labels)

    settings = [(threshold / 10, depth) for threshold in range(3, 10) for depth in (3, 4, 5, 6)]
    best, (threshold, depth) = max((scored(tuned_drain3_groups(found.messages, *own)), own) for own in settings)
    print(f"\n{len(found.records):,} lines of {len(set(found.labels))} statements\n\n| miner | GA / FGA |\n|---|---|")
    print("| logsim, whole records | {:.3f} / {:.3f} |".format(*scored(logsim_groups(found.records))))
    print(f"| Drain3, threshold {threshold} and depth {depth} | {best[0]:.3f} / {best[1]:.3f} |")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--statements", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="TrainTicket's records."
)
def main(folder: Path, statements: Path | None) -> None:
    systems = read_systems(folder)
    print_scores("In order", systems)
    print_scores("Shuffled", [shuffled(system) for system in systems])
    print_misses(systems)
    print_stability(systems)
    print_tiers(systems)
    if statements:
        print_statements(statements)


if __name__ == "__main__":
    main()
