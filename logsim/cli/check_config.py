"""`logsim check-config`"""

import re
from pathlib import Path

import click
import msgspec
import yaml

from logsim.cli.options import daemon_options
from logsim.config.load import load_config
from logsim.daemon.kafka.clients import Clients
from logsim.mining.secrets import Redactor

HIDDEN = "<hidden>"
_CREDENTIAL = re.compile(r"password|passphrase|secret|username|jaas|\.pem$|\.key$|oauthbearer\.(config|extensions)")


@click.command("check-config")
@daemon_options
def check_config(config_path: Path | None, **flags: object) -> None:
    """Print the settings that `run` would use, with credentials hidden.

    \b
    Example:
      logsim check-config --config config/logsim.yaml --topic logs
    """
    config = load_config(config_path, flags)
    Clients(config.kafka).check_properties()
    shown = msgspec.to_builtins(config, enc_hook=str)
    redact = Redactor().redact
    shown["kafka"]["brokers"] = redact(config.kafka.brokers)
    shown["kafka"]["properties"] = {
        name: HIDDEN if _CREDENTIAL.search(name) else redact(value) for name, value in config.kafka.properties.items()
    }
    shown["mining"]["secrets"] = [HIDDEN] * len(config.mining.secrets)  # a pattern may be the secret itself
    shown["http"]["token"] = config.http.token and HIDDEN
    shown["state"]["directory"] = str(config.state.folder(config.kafka.group))
    click.echo(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True), nl=False)
