"""Which notifications a recording of faults gives, and how soon, through a real Prometheus and Alertmanager.

python -m benchmarks.notifications FOLDER

The folder has `topic.log.xz`, whose lines each hold a time in ISO 8601, and `faults.json`, a list with each fault's
`start`, `end`, `service` and `fault`. The calm minutes before the first fault are repeated as a past.
"""

import json
import lzma
import re
import tempfile
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from operator import itemgetter
from pathlib import Path

import click

from tests.support.replay import play, record

PAST, WATCHED, AFTER = 2 * 3600, 15 * 60, 5 * 60  # seconds: all of the past, its part that is scraped, and the tail
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)")
MINUTES = {
    r"\d{4}-\d\d-\d\dT\d\d:\d\d": "%Y-%m-%dT%H:%M",
    r"\d{4}-\d\d-\d\d \d\d:\d\d": "%Y-%m-%d %H:%M",
    r"\d\d/\w{3}/\d{4}:\d\d:\d\d": "%d/%b/%Y:%H:%M",
}
ID = re.compile(r"\b[0-9a-f]{32}\b|\b[0-9a-f]{8}(?=-[0-9a-f]{4}-)")


def unix(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def earlier(line: str, seconds: int) -> str:
    """With other ids, so that it is no part of the same request."""
    for pattern, layout in MINUTES.items():
        for text in set(re.findall(pattern, line)):
            line = line.replace(text, (datetime.strptime(text, layout) - timedelta(seconds=seconds)).strftime(layout))
    return ID.sub(lambda found: sha256(f"{found[0]}{seconds}".encode()).hexdigest()[: len(found[0])], line)


def with_past(path: Path, first_fault: float) -> list[tuple[float, str]]:
    """The first, partial minute is left out, since a system that starts up is not calm."""
    with lzma.open(path, "rt") as file:
        lines = [(unix(found[0]), line.rstrip("\n")) for line in file if (found := ISO_TIME.search(line))]
    start, end = int(lines[0][0] // 60 + 1) * 60, int(first_fault // 60) * 60
    calm = [(at, line) for at, line in lines if start <= at < end]
    past = [(at - ago, earlier(line, ago)) for ago in range(end - start, PAST + 1, end - start) for at, line in calm]
    return sorted([*past, *(pair for pair in lines if pair[0] >= start)], key=itemgetter(0))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--speed", default=20.0, show_default=True, help="Of Prometheus and Alertmanager, against life.")
def main(folder: Path, speed: float) -> None:
    faults = json.loads((folder / "faults.json").read_text())
    starts = [unix(fault["start"]) for fault in faults]
    lines = with_past(folder / "topic.log.xz", starts[0])

    def lines_in(since: float, until: float) -> list[str]:
        return [line for _, line in lines[bisect_left(lines, (since,)) : bisect_left(lines, (until,))]]

    with tempfile.TemporaryDirectory() as scratch:
        times = (lines[0][0], int(starts[0]) - WATCHED, int(lines[-1][0]) + AFTER)
        recording = record(Path(scratch), lines_in, times)
        alerts, notifications = play(Path(scratch), recording.scrapes, speed)
    raised = [alert for alert in alerts if alert["severity"] != "none"]
    print(f"{len(faults)} faults, {len(raised)} alerts, {len(notifications)} notifications")
    print(f"The watcher of incidents took {recording.busy_share:.1%} of a core")
    rows = [(at, f"FAULT in {fault['service']}: {fault['fault']}") for at, fault in zip(starts, faults, strict=True)]
    for each in notifications:
        delay = each["at"] - max((at for at in starts if at <= each["at"]), default=each["at"])
        rows.append((each["at"], f"+{delay:.0f} s {each['title']}\n{each['fallback']}".replace("\n", "\n" + " " * 12)))
    for at, text in sorted(rows):
        print(f"{datetime.fromtimestamp(at, UTC):%H:%M:%S}  {text}")


if __name__ == "__main__":
    main()
