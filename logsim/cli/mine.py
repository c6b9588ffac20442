"""`logsim mine`"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, compress, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
from msgspec.structs import replace

from logsim.cli.file_mining import FileMining
from logsim.cli.files import LogFiles
from logsim.cli.labels import label_option, with_labels
from logsim.cli.options import config_option, encoding_option, like_option, output_option
from logsim.cli.output import one_line, print_csv, print_json, print_table
from logsim.config.load import load_config
from logsim.config.schema import Config
from logsim.display import safe_json
from logsim.errors import LogsimError
from logsim.kernel.counting import EventLines
from logsim.kernel.mining import Template
from logsim.mining.event_fields import shared_fields
from logsim.query.meaning.model_files import require_extra
from logsim.reading.labels import Labels
from logsim.rules.levels import LEVELS
from logsim.state.file_state import FileState
from logsim.state.source import (
    LabelPairs,
    Selection,
    SeriesRow,
    TemplateRow,
    TemplateSelection,
    events_by,
    rows_by_template,
)
from logsim.state.stored import StoredSource

if TYPE_CHECKING:
    from logsim.query.meaning.ranking import Hit


@click.command()
@click.argument("names", metavar="FILE...", nargs=-1, required=True)
@like_option
@label_option
@config_option
@encoding_option
@output_option("csv", "events")
@click.option(
    "--sort", type=click.Choice(["count", "bytes"]), help="[default: count, or the nearest first with --like]"
)
def mine(
    names: tuple[str, ...],
    like: str | None,
    labels: LabelPairs,
    config_path: Path | None,
    output: str,
    sort: str | None,
    **flags: object,
) -> None:
    """Group the lines of files into templates. `-` is standard input.

    \b
    Examples:
      logsim mine app.log app.log.1.gz
      logsim mine app.log --sort bytes
      logsim mine app.log --like "disk is full"
      kubectl logs deploy/web | logsim mine -
      logsim mine app.log --output events | grep '"level":"error"'
    """
    config = with_labels(load_config(config_path, flags), labels)
    if like and output == "events":
        raise LogsimError("--like chooses among templates, so it does not go with --output events")
    if like:
        require_extra()
    with LogFiles(names, config.input.encoding, rereadable=output == "events") as files:
        mining = FileMining(config, files, labels)
        state = mining.read(names, has_history=False)
        if output != "events":
            _print_templates(output, sort, state, _find(like, state, config) if like else None, mining, files)
            seen = {pin.name for pin, _ in _counted(state, Selection().among(mining.pipeline.miner.pinned))}
            if unused := sorted(config.mining.pinned.keys() - seen):
                click.echo(f"logsim: these pins match no event: {one_line(', '.join(unused))}", err=True)
        mining.report_input_trouble()
        if output == "events":
            _print_events(config, files, mining, labels)


def _find(like: str, state: FileState, config: Config) -> "dict[str, Hit]":
    # Without --like, `mine` starts sooner without these.
    from logsim.query.group import Group
    from logsim.query.likeness import find_like
    from logsim.query.meaning.local import LocalMeaning
    from logsim.query.stored import StoredReplica

    replica = StoredReplica(state.connection, (config.input, config.mining))
    return find_like(
        Group([replica], [], LocalMeaning(replace(config.meaning, enabled=True))), like, Selection(), None
    )[0]


def _row(template: TemplateRow, series: list[SeriesRow]) -> dict[str, Any]:
    levels = events_by("level", series)
    first, last = min(row.first_seen for row in series), max(row.last_seen for row in series)
    return {
        "id": template.id,
        "template": template.text,
        "count": sum(levels.values()),
        "level": max(levels, key=lambda level: (levels[level], LEVELS.index(level))),
        "levels": levels,
        "services": events_by("service", series),
        "first_seen": first if first <= last else None,
        "last_seen": last if first <= last else None,
        "bytes": sum(row.bytes for row in series),
        **({"name": template.name} if template.name else {}),
    }


def _print_templates(
    output: str, sort: str | None, state: FileState, hits: "dict[str, Hit] | None", mining: FileMining, files: LogFiles
) -> None:
    """`hits` are those of --like. The totals and shares stay those of all events."""
    figure = sort or "count"

    def listed(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        ordered = sorted(rows, key=lambda row: (-row[figure], row["id"], row["level"]))
        if hits is None:
            return ordered
        found = [row | {"match": hits[row["id"]].match} for row in ordered if row["id"] in hits]
        return found if sort else sorted(found, key=lambda row: -hits[row["id"]].relevance)

    counted = _counted(state, Selection())
    events, size = state.totals["events", ""], state.totals["event_bytes", ""]
    if output == "json":
        decoder = mining.pipeline.decoder
        altered = Counter(tail_masked=state.totals["altered", "tail_masked"], undecodable=files.undecodable)
        print_json(
            {
                "events": events,
                "bytes": size,
                "evicted": state.evicted_events,
                "skipped": decoder.skipped,
                "altered": decoder.altered + altered,
                "templates": listed(starmap(_row, counted)),
            }
        )
    elif output == "csv":
        columns = ["id", "template", "count", "level", "services", "name", "levels", "bytes"]
        print_csv(columns, map(_csv_row, listed(starmap(_row, counted))))
    else:
        rows = listed(chain.from_iterable(starmap(_table_rows, counted)))
        for row in rows:
            row["share"] = f"{row[figure] / (size if sort == 'bytes' else events):.1%}"
        figures = ["count", "bytes"] if sort == "bytes" else ["count"]
        services = ["service"] if any(row["service"] != "-" for row in rows) else []
        print_table([*["match"] * bool(hits), *figures, "share", "level", *services, "id", "template"], rows)
        if sys.stdout.isatty():
            shown = "" if hits is None else f"{len({row['id'] for row in rows}):,} of "
            click.secho(f"{events:,} events, {shown}{len(counted):,} templates", dim=True)


def _counted(state: FileState, selection: Selection) -> list[tuple[TemplateRow, list[SeriesRow]]]:
    """The templates that have events, with their series."""
    source = StoredSource(state.connection)
    series = rows_by_template(source.series(selection, None, ("service", "level", "bytes", "first_seen", "last_seen")))
    templates = source.templates(TemplateSelection(template_ids=selection.template_ids), ("text", "name"))
    return [(template, series[template.id]) for template in templates if template.id in series]


def _csv_row(row: dict[str, Any]) -> dict[str, Any]:
    levels = " ".join(f"{level}={count}" for level, count in row["levels"].items())
    return {"name": "", **row, "services": " ".join(filter(None, row["services"])), "levels": levels}


def _table_rows(template: TemplateRow, series: list[SeriesRow]) -> Iterator[dict[str, Any]]:
    """A row for each level, so that a few failures do not give their level to all the successes."""
    for level in {row.level for row in series}:
        own = [row for row in series if row.level == level]
        busiest, *others = services = events_by("service", own)
        yield {
            "count": sum(services.values()),
            "bytes": sum(row.bytes for row in own),
            "level": level,
            "service": (busiest or "-") + (f" +{len(others)}" if others else ""),
            "id": template.id,
            "template": f"{template.name}: {template.text}" if template.name else template.text,
        }


def _fields_of(file: dict[str, str], service: str, names: Labels, template: Template, label: int) -> dict[str, object]:
    fields = shared_fields(file, names, template, label)
    return fields | {"service": fields["service"] or service}


def _print_events(config: Config, files: LogFiles, first_pass: FileMining, labels: LabelPairs) -> None:
    """Mines the files again, to print each event with its final template.

    Mining is deterministic, so an event gets the same template as in the first pass, which knows what superseded it.
    """
    final, replay = first_pass.pipeline.miner, FileMining(config, files)
    names = replay.pipeline.decoder.labels
    is_wanted = cache(lambda label: Selection(labels=labels).holds_labels(tuple(names.values(label).items())))
    files.shows_progress &= not sys.stdout.isatty()  # the bar would be drawn over the events
    for name in files.names:
        file = {"file": click.format_filename(name)} if len(files.names) > 1 else {}
        fields_of = partial(_fields_of, file, first_pass.services.get(name, ""), names)
        lines = EventLines(final.rules, fields_of, safe_json)
        for batch, arrivals in replay.batches(name):
            replay.pipeline.miner.take_changes()  # or they would keep every evicted template alive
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
                text = b"".join(compress(text.splitlines(keepends=True), map(is_wanted, batch.labels())))
            sys.stdout.buffer.write(text)
