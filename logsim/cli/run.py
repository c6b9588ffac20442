"""`logsim run`"""

import logging
from pathlib import Path

import click

from logsim.cli.log import start_logging
from logsim.cli.options import daemon_options
from logsim.config.load import load_config
from logsim.config.reloading import Reloader
from logsim.daemon.loop import started
from logsim.daemon.signals import call_on_hangup, stop_on_signals
from logsim.errors import LogsimError


@click.command()
@daemon_options
def run(config_path: Path | None, **flags: object) -> None:
    """Read logs from Kafka and serve their templates' counts to Prometheus.

    The rules in the configuration are reloaded when the file changes, and on SIGHUP.

    \b
    Examples:
      logsim run --brokers localhost:9092 --topic logs
      logsim run --brokers kafka:9093 --topic '^logs[.].*' -X security.protocol=SSL
      logsim run --config /etc/logsim/logsim.yaml
    """
    stop = stop_on_signals()
    reloader = Reloader(config_path, lambda: load_config(config_path, flags))
    call_on_hangup(reloader.request)
    config = reloader.config
    if not config.kafka.topics:
        raise LogsimError("there is no topic to read; give --topic, LOGSIM_TOPIC or kafka.topics")
    start_logging(config)
    with started(reloader, stop) as daemon:
        daemon.run()
    logging.getLogger("logsim").info("stopped after %d events in all", daemon.read().snapshot.counters["events", ""])
