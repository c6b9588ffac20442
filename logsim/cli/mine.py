"""`logsim mine`"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress
from math import isfinite
from pathlib import Path
from typing import Any, cast

import click
from msgspec.structs import replace

from logsim._event_lines import EventLines
from logsim.cli.file_mining import Totals, TotalsMining
from logsim.cli.files import LogFiles
from logsim.cli.labels import label_option, with_labels
from logsim.cli.options import config_option, encoding_option, like_option, output_option
from logsim.cli.output import one_line, print_csv, print_json, print_table
from logsim.config.load import load_config
from logsim.config.schema import Config
from logsim.display import safe_json
from logsim.errors import LogsimError
from logsim.event_fields import shared_fields
from logsim.history.source import LabelPairs
from logsim.meaning.local import LocalMeaning
from logsim.meaning.model_files import require_extra
from logsim.meaning.ranking import Hit, rank
from logsim.mining._shape import Template
from logsim.query.search import Search, is_exact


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
    mining = TotalsMining(config, labels)
    with LogFiles(names, config.input.encoding, rereadable=output == "events") as files:
        mining.read(files, *names)
        if output != "events":
            totals = mining.totals()
            _print_templates(output, sort, totals, _find(like, totals, config) if like else None, mining, files)
            if unused := sorted(config.mining.pinned.keys() - {each.name for each in totals if totals[each].count}):
                click.echo(f"logsim: these pins match no event: {one_line(', '.join(unused))}", err=True)
        mining.report_input_trouble(files)
        if output == "events":
            _print_events(config, files, mining, labels)


def _find(like: str, totals: dict[Template, Totals], config: Config) -> dict[str, Hit]:
    busiest = sorted(totals, key=lambda template: -totals[template].count)
    texts, names = {each.id: each.text for each in busiest}, {each.id: each.name for each in busiest if each.name}
    search = Search(texts, names, (), tuple)
    by_words = search.find(like, (config.input, config.mining), lambda start: {k for k in texts if k.startswith(start)})
    meaning = LocalMeaning(replace(config.meaning, enabled=True))
    likeness = (
        None if is_exact(like) else meaning.closest(like, list(texts), lambda ids: {k: texts[k] for k in ids}, {})
    )
    return rank(like, texts, by_words, likeness.cosines if likeness else {})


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
    output: str,
    sort: str | None,
    totals: dict[Template, Totals],
    hits: dict[str, Hit] | None,
    mining: TotalsMining,
    files: LogFiles,
) -> None:
    """`hits` are those of --like. The totals and shares stay those of all events."""
    figure = sort or "count"

    def listed(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        ordered = sorted(rows, key=lambda row: (-row[figure], row["id"], row["level"]))
        if hits is None:
            return ordered
        found = [row | {"match": hits[row["id"]].match} for row in ordered if row["id"] in hits]
        return found if sort else sorted(found, key=lambda row: -hits[row["id"]].relevance)

    rows = [_row(*pair) for pair in totals.items()]
    events = sum(row["count"] for row in rows) + mining.evicted_events
    size = sum(row["bytes"] for row in rows) + mining.evicted_bytes
    rows, decoder = listed(rows), mining.pipeline.decoder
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
        lines = listed(_table_rows(totals))
        for line in lines:
            line["share"] = f"{line[figure] / (size if sort == 'bytes' else events):.1%}"
        figures = ["count", "bytes"] if sort == "bytes" else ["count"]
        services = ["service"] if any(any(row["services"]) for row in rows) else []
        print_table([*["match"] * bool(hits), *figures, "share", "level", *services, "id", "template"], lines)
        if sys.stdout.isatty():
            shown = "" if hits is None else f"{len(rows):,} of "
            click.secho(f"{events:,} events, {shown}{len(totals):,} templates", dim=True)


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
    """Mines the files again, to print each event with its final template.

    Mining is deterministic, so an event gets the same template as in the first pass, which knows what superseded it.
    """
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
