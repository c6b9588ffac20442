"""`python -m logsim.demo`: the demo's stream, for a broker of your own."""

import click

from logsim.daemon.signals import stop_on_signals
from logsim.demo.stream import ERROR_BEGINS, SURGE_BEGINS, DemoStream, feed
from logsim.errors import LogsimError
from logsim.section import Duration


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.argument("brokers")
@click.argument("topic")
@click.option("--rate", type=click.FloatRange(0, 100_000, min_open=True), default=100.0, help="Records a second.")
@click.option("--error-after", type=Duration.parse, default=ERROR_BEGINS, metavar="TIME", help="Such as 90s or 20m.")
@click.option("--surge-after", type=Duration.parse, default=SURGE_BEGINS, metavar="TIME", help="Such as 90s or 20m.")
@click.option("--seed", default=0, help="Chooses the values in the messages.")
def main(brokers: str, topic: str, rate: float, error_after: float, surge_after: float, seed: int) -> None:
    """Write a made-up shop's logs to TOPIC until interrupted, with a new error and a surge partway through."""
    stop = stop_on_signals()
    click.echo(f"Writing {rate:g} records a second to {topic} at {brokers}", err=True)
    try:
        delivered = feed(brokers, topic, stop, rate, DemoStream(seed, error_after, surge_after))
    except LogsimError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Wrote {delivered} records", err=True)


if __name__ == "__main__":
    main()
