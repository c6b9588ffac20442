"""`logsim mine`"""

import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import compress
from math import isfinite
from pathlib import Path
from typing import Any, cast

import click

from logsim._event_lines import EventLines
from logsim.cli.file_mining import Totals, TotalsMining
from logsim.cli.files import LogFiles
from logsim.cli.labels import label_option, with_labels
from logsim.cli.options import config_option, encoding_option
from logsim.cli.output import print_csv, print_json, print_table
from logsim.config.load import load_config
from logsim.config.schema import Config
from logsim.display import safe_json
from logsim.event_fields import shared_fields
from logsim.history.source import LabelPairs
from logsim.mining._shape import Template


@click.command()
@click.argument("names", metavar="FILE...", nargs=-1, required=True)
@label_option
@config_option
@encoding_option
@click.option(
    "--output", "-o", type=click.Choice(["table", "json", "csv", "events"]), default="table", show_default=True
)
@click.option("--sort", type=click.Choice(["count", "bytes"]), default="count", show_default=True)
def mine(
    names: tuple[str, ...], labels: LabelPairs, config_path: Path | None, output: str, sort: str, **flags: object
) -> None:
    """Group the lines of files into templates. `-` is standard input.

    \b
    Examples:
      logsim mine app.log app.log.1.gz
      logsim mine app.log --sort bytes
      kubectl logs deploy/web | logsim mine -
      logsim mine app.log --output events | grep '"level":"error"'
    """
    config = with_labels(load_config(config_path, flags), labels)
    mining = TotalsMining(config, labels)
    with LogFiles(names, config.input.encoding, rereadable=output == "events") as files:
        mining.read(files, *names)
        if output != "events":
            _print_templates(output, sort, mining.totals(), mining, files)
        mining.report_input_trouble(files)
        if output == "events":
            _print_events(config, files, mining, labels)


def _row(template: Template, totals: Totals) -> dict[str, Any]:
    return {
        "id": template.id,
        "template": template.text,
        "count": totals.count,
        "level": totals.level,
        "levels": dict(totals.by_level.most_common()),
        "services": dict(totals.by_service().most_common()),
        "first_seen": totals.first if isfinite(totals.first) else None,
        "last_seen": totals.last if isfinite(totals.last) else None,
        "bytes": totals.bytes.total(),
        **({"name": template.name} if template.name else {}),
    }


def _print_templates(
    output: str, sort: str, totals: dict[Template, Totals], mining: TotalsMining, files: LogFiles
) -> None:
    rows = sorted((_row(*pair) for pair in totals.items()), key=lambda row: (-row[sort], row["id"]))
    events = sum(row["count"] for row in rows) + mining.evicted_events
    size = sum(row["bytes"] for row in rows) + mining.evicted_bytes
    decoder = mining.pipeline.decoder
    if output == "json":
        altered = decoder.altered + Counter(undecodable=files.undecodable)
        print_json(
            {
                "events": events,
                "bytes": size,
                "evicted": mining.evicted_events,
                "skipped": decoder.skipped,
                "altered": altered,
                "templates": rows,
            }
        )
    elif output == "csv":
        print_csv(["id", "template", "count", "level", "services", "name", "levels", "bytes"], map(_csv_row, rows))
    else:
        lines = sorted(_table_rows(totals), key=lambda row: (-row[sort], row["id"], row["level"]))
        for line in lines:
            line["share"] = f"{line[sort] / (size if sort == 'bytes' else events):.1%}"
        figures = ["count", "bytes"] if sort == "bytes" else ["count"]
        services = ["service"] if any(any(row["services"]) for row in rows) else []
        print_table([*figures, "share", "level", *services, "id", "template"], lines)
        if sys.stdout.isatty():
            click.secho(f"{events:,} events, {len(rows):,} templates", dim=True)


def _csv_row(row: dict[str, Any]) -> dict[str, Any]:
    levels = " ".join(f"{level}={count}" for level, count in row["levels"].items())
    return {"name": "", **row, "services": " ".join(filter(None, row["services"])), "levels": levels}


def _table_rows(totals: dict[Template, Totals]) -> Iterator[dict[str, Any]]:
    """A row for each level, so that a few failures do not give their level to all the successes."""
    for template, counts in totals.items():
        for level, count in counts.by_level.items():
            (busiest, _), *others = counts.by_service(level).most_common()
            yield {
                "count": count,
                "bytes": counts.bytes[level],
                "level": level,
                "service": (busiest or "-") + (f" +{len(others)}" if others else ""),
                "id": template.id,
                "template": f"{template.name}: {template.text}" if template.name else template.text,
            }


def _print_events(config: Config, files: LogFiles, first_pass: TotalsMining, labels: LabelPairs) -> None:
    """Mining again gives each event the same template on arrival; the first pass knows what became of that one."""
    final, replay = first_pass.pipeline.miner, TotalsMining(config, labels)
    files.shows_progress &= not sys.stdout.isatty()  # the bar would be drawn over the events
    for name in files.names:
        file = {"file": click.format_filename(name)} if len(files.names) > 1 else {}
        fields_of = partial(shared_fields, file, replay.pipeline.decoder.labels)
        lines = EventLines(final.rules, fields_of, safe_json)
        for batch, arrivals in replay.batches(files, name):
            settled = {
                arrival: known.current if (known := final.get(arrival.id)) else None for arrival in set(arrivals)
            }
            templates = list(map(settled.get, arrivals))
            if None in settled.values():  # evicted since
                templates = [
                    template or final.match(message) or arrival.current
                    for template, arrival, message in zip(templates, arrivals, batch.messages(), strict=True)
                ]
            text = lines.of(batch, cast(list[Template], templates))
            if labels:
                text = b"".join(compress(text.splitlines(keepends=True), map(replay.is_wanted, batch.labels())))
            sys.stdout.buffer.write(text)
