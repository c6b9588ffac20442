"""`logsim compare`"""

from pathlib import Path

import click

from logsim.cli.options import config_option
from logsim.config.load import load_config
from logsim.display import printable
from logsim.errors import LogsimError
from logsim.kernel.mining import hamming
from logsim.mining.explain import explain, tokens_of
from logsim.mining.pipeline import Pipeline


@click.command()
@click.argument("texts", metavar="TEXT TEXT", nargs=2)
@config_option
def compare(texts: tuple[str, str], config_path: Path | None) -> None:
    """Show two texts' tokens and fingerprints, and whether the miner would join them.

    \b
    Examples:
      logsim compare 'sent mail to amy' 'sent mail to bob'
      logsim compare 人工智能正在改变教育方式 人工智能正在改变教育模式
    """
    config = load_config(config_path, {})
    pipeline = Pipeline(config.input, config.mining)
    messages = []
    for text in texts:
        if not (batch := pipeline.decoder.decode_text(text)):
            raise LogsimError(f"{printable(text)[:40]!r} holds no event: it is empty, binary or dropped")
        messages.append(batch.messages()[0])
    shapes = [pipeline.miner.rules.shape(message) for message in messages]
    for name, shape in zip("AB", shapes, strict=True):
        click.echo(f"{name}  masked       {shape.text}")
        click.echo(f"   tokens       {' | '.join(tokens_of(shape))}")
        click.echo(f"   fingerprint  {shape.fingerprint:016x}")
    joined, reason = explain(pipeline.miner, *messages)
    click.echo(f"distance  {hamming(shapes[0].fingerprint, shapes[1].fingerprint)} of 64 bits")
    click.echo(f"joined    {'yes' if joined else 'no'}: {reason}")
