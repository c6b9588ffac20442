"""`logsim mine`"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, cast

import click

from logsim._event_lines import EventLines
from logsim.cli.file_mining import FileMining, Totals
from logsim.cli.files import LogFiles
from logsim.cli.options import config_option, encoding_option
from logsim.cli.output import print_csv, print_json, print_table, safe_json
from logsim.config.load import load_config
from logsim.config.schema import Config
from logsim.events.labels import Labels
from logsim.mining._shape import Template


@click.command()
@click.argument("names", metavar="FILE...", nargs=-1, required=True)
@config_option
@encoding_option
@click.option(
    "--output", "-o", type=click.Choice(["table", "json", "csv", "events"]), default="table", show_default=True
)
def mine(names: tuple[str, ...], config_path: Path | None, output: str, **flags: object) -> None:
    """Group the lines of files into templates. `-` is standard input.

    \b
    Examples:
      logsim mine app.log app.log.1.gz
      kubectl logs deploy/web | logsim mine -
      logsim mine app.log --output events | grep '"level":"error"'
    """
    config = load_config(config_path, flags)
    mining = FileMining(config)
    with LogFiles(names, config.input.encoding, rereadable=output == "events") as files:
        for name in names:
            for _ in mining.batches(files, name):
                pass
        totals = mining.take_totals()
        if output != "events":
            _print_templates(output, totals, mining, files)
        mining.report_input_trouble(files)
        if output == "events":
            _print_events(config, files, mining)


def _row(template: Template, totals: Totals) -> dict[str, Any]:
    return {
        "id": template.id,
        "template": template.text,
        "count": totals.count,
        "level": totals.level,
        "levels": dict(totals.by_level.most_common()),
        "services": dict(totals.by_service.most_common()),
        **({"name": template.name} if template.name else {}),
    }


def _print_templates(output: str, totals: dict[Template, Totals], mining: FileMining, files: LogFiles) -> None:
    rows = sorted((_row(*pair) for pair in totals.items()), key=lambda row: (-row["count"], row["id"]))
    events = sum(row["count"] for row in rows) + mining.evicted_events
    decoder = mining.pipeline.decoder
    if output == "json":
        altered = decoder.altered + Counter(undecodable=files.undecodable)
        print_json(
            {
                "events": events,
                "evicted": mining.evicted_events,
                "skipped": decoder.skipped,
                "altered": altered,
                "templates": rows,
            }
        )
    elif output == "csv":
        flat = ({"name": "", **row, "services": " ".join(filter(None, row["services"]))} for row in rows)
        print_csv(["id", "template", "count", "level", "services", "name"], flat)
    else:
        for row in rows:
            row["share"] = f"{row['count'] / events:.1%}"
            row["template"] = f"{row['name']}: {row['template']}" if "name" in row else row["template"]
        print_table(["count", "share", "level", "id", "template"], rows)
        if sys.stdout.isatty():
            click.secho(f"{events:,} events, {len(rows):,} templates", dim=True)


def _print_events(config: Config, files: LogFiles, first_pass: FileMining) -> None:
    """Mining again gives each event the same template on arrival; the first pass knows what became of that one."""
    final, replay = first_pass.pipeline.miner, FileMining(config)
    files.shows_progress &= not sys.stdout.isatty()  # the bar would be drawn over the events
    for name in files.names:
        file = {"file": click.format_filename(name)} if len(files.names) > 1 else {}
        fields_of = partial(_shared_fields, file, replay.pipeline.decoder.labels)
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
            sys.stdout.buffer.write(lines.of(batch, cast(list[Template], templates)))


def _shared_fields(file: dict[str, str], labels: Labels, template: Template, label: int) -> dict[str, object]:
    service, level = labels.names(label)
    return {
        **file,
        "template_id": template.id,
        "template": template.text,
        "level": level,
        "service": service,
        "labels": labels.values(label),
        **({"name": template.name} if template.name else {}),
    }
