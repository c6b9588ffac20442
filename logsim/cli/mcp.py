"""`logsim mcp`"""

from importlib.util import find_spec
from pathlib import Path

import click

from logsim.cli.deployment import deployment_of, url_option
from logsim.cli.options import broker_options, config_option, state_options
from logsim.config.load import load_config
from logsim.errors import LogsimError


@click.command()
@url_option
@config_option
@state_options
@broker_options
def mcp(url: str | None, config_path: Path | None, kafka__properties: dict[str, str], **flags: str | None) -> None:
    """Serve an AI assistant over standard input and output, by the Model Context Protocol.

    Its tools only read, and run the commands of the same names: incidents, changes, templates, show and lines.

    \b
    Examples:
      logsim mcp --url http://logsim.example.com:9464
      logsim mcp --config /etc/logsim/logsim.yaml
    """
    if not find_spec("mcp"):
        raise LogsimError("this command needs an extra: pip install 'logsim[mcp]'")
    from logsim.cli.assistant.commands import CommandRunner
    from logsim.cli.assistant.tools import server_for

    deployment_of(load_config(config_path, flags), url, flags)  # a wrong set-up should fail now
    where = {"url": url, "config": config_path, "group": flags["kafka__group"], "state": flags["state__directory"]}
    server_for(CommandRunner(where, flags["kafka__brokers"], kafka__properties)).run()
