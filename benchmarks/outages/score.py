"""Asks logsim about a recording, and compares its first suspects with the services that were broken."""

import json
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SHORT_BASELINE = 120
OUTAGE = 120  # less the mending, since a killed service's start-up lines would give it away
TOLERANCE = 90  # seconds between the start of a fault and that of its incident


def score(folder: Path) -> None:
    recording, faults = folder / "recording.jsonl", json.loads((folder / "faults.json").read_text())
    lines = [(_seconds(json.loads(line)["time"]), line) for line in recording.read_text().splitlines(keepends=True)]

    def between(start: float, end: float) -> str:
        return "".join(line for at, line in lines if start <= at < end)

    opening = between(0, _seconds(faults[0]["start"]))
    incidents, marks = _logsim("incidents", recording)["incidents"], []
    print("| fault | to blame | `diff`, long baseline | `diff`, short baseline | `incidents` |\n|---|---|---|---|---|")
    for fault in faults:
        start = _seconds(fault["start"])
        during = between(start, start + OUTAGE)
        reports = _diff(opening, during), _diff(between(start - SHORT_BASELINE, start), during), _take(incidents, start)
        firsts = [next((suspect["service"] for suspect in report["suspects"]), "nobody") for report in reports]
        marks.append([first in fault["blame"] for first in firsts])
        cells = [first if first in fault["blame"] else f"{first} (wrong)" for first in firsts]
        print(f"| {fault['fault']} | {' or '.join(fault['blame'])} | {' | '.join(cells)} |", flush=True)
    print(f"| right, of {len(faults)} | | {' | '.join(str(sum(column)) for column in zip(*marks, strict=True))} |")
    print(f"\n{len(incidents)} other incidents")


def _take(incidents: list[Json], start: float) -> Json:
    """Removes the incident that began nearest to `start`, so that none counts for two faults."""
    near = [incident for incident in incidents if abs(incident["start"] - start) <= TOLERANCE]
    if not near:
        return {"suspects": []}
    nearest = min(near, key=lambda incident: abs(incident["start"] - start))
    incidents.remove(nearest)
    return nearest


def _diff(baseline: str, fault: str) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        old, new = Path(scratch, "baseline.jsonl"), Path(scratch, "fault.jsonl")
        old.write_text(baseline)
        new.write_text(fault)
        return _logsim("diff", old, new)


def _logsim(*arguments: str | Path) -> Json:
    # `diff` exits with 1 when it finds a failure, so the status says nothing here.
    done = subprocess.run([sys.executable, "-m", "logsim", *arguments, "--output", "json"], capture_output=True)
    if not done.stdout:
        raise RuntimeError(done.stderr.decode())
    report: Json = json.loads(done.stdout)
    return report


def _seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
