"""`--label KEY=VALUE`"""

import shlex

import click
from msgspec.structs import replace

from logsim.cli.options import Decorator
from logsim.config.schema import Config
from logsim.errors import LogsimError
from logsim.reading.settings import KNOWN_LABELS
from logsim.state.source import LabelPairs

MAX_VALUES = 10_000  # of one label; far more than the daemon's limit, since files make no Prometheus series


def parse_pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> LabelPairs:
    pairs = [text.partition("=")[::2] for text in given]
    if not all(key and value for key, value in pairs):
        raise click.BadParameter("write it as key=value, such as version=1.5.0")
    for key, value in pairs:
        if key in ("service", "level"):
            has_option = any(option.name == key for option in ctx.command.params)
            advice = "use" if has_option else "`logsim templates` and `logsim changes` take"
            raise click.BadParameter(f"the {key} is not a label; {advice} --{key} {shlex.quote(value)}")
    return tuple(sorted(set(pairs)))


label_option: Decorator = click.option(
    "--label",
    "labels",
    metavar="KEY=VALUE",
    multiple=True,
    callback=parse_pairs,
    help="Only the events with this label. Repeatable.",
)


def with_labels(config: Config, pairs: LabelPairs) -> Config:
    """Files are read afresh, so a key that `input.labels` lacks is taken as a known label or a field's name."""
    if not (missing := sorted({key for key, _ in pairs} - config.input.label_paths.keys())):
        return config
    added = [key if key in KNOWN_LABELS else {key: key} for key in missing]
    try:
        settings = replace(config.input, labels=(*config.input.labels, *added), max_label_values=MAX_VALUES)
    except ValueError as error:
        raise LogsimError(f"input.{error}") from None
    return replace(config, input=settings)
