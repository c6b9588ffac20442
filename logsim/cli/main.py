"""The `logsim` command."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from logsim.display import printable
from logsim.errors import LogsimError

COMMANDS = "demo run mine templates show lines incidents changes diff compare mcp check-config".split()
EXIT_TROUBLE = 2
EXIT_INTERRUPTED = 130  # these two are what a shell reports for SIGINT and SIGPIPE
EXIT_PIPE_CLOSED = 141


def _tune_interpreter() -> None:
    gc.set_threshold(100_000)  # a batch makes thousands of short-lived objects, and each 700 would start a collection
    sys.setswitchinterval(0.0005)  # a reader thread needs the GIL for moments, and would wait 5 ms for each
    atexit.register(gc.freeze)  # or Python would go through every object once more on its way out


def _set_up_streams() -> None:
    """Output is UTF-8 whatever the locale, and goes nowhere if its stream was closed from the start."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _exit(status: int, message: str = "") -> NoReturn:
    with suppress(OSError):
        if message:
            click.echo(f"logsim: {printable(message)}", err=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _describe_bug(error: Exception) -> str:
    import traceback

    from logsim.mining.secrets import Redactor

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"internal error: {type(error).__name__}: {Redactor().redact(str(error))} "
        f"({frame.filename}, line {frame.lineno}); LOGSIM_TRACEBACK=1 shows the traceback"
    )


@contextmanager
def _errors_as_exit_codes() -> Iterator[None]:
    """Click and Python would exit with 1 on each of these, but 1 means that `diff` found a change."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (click.ClickException, click.exceptions.Exit):
        raise
    except BrokenPipeError:
        _exit(EXIT_PIPE_CLOSED)
    except KeyboardInterrupt:
        _exit(EXIT_INTERRUPTED)
    except LogsimError as error:
        _exit(EXIT_TROUBLE, str(error))
    except OSError as error:  # such as a full disk under the output
        _exit(EXIT_TROUBLE, ": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except Exception as error:
        if os.environ.get("LOGSIM_TRACEBACK") == "1":
            sys.excepthook(type(error), error, error.__traceback__)
        _exit(EXIT_TROUBLE, _describe_bug(error))


class Commands(click.Group):
    """Imports only the command asked for, so that `mine` does not wait for Kafka's and Flask's imports."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"logsim.cli.{name}"), name)
        return command

    def make_context(self, *args: Any, **extra: Any) -> click.Context:
        _set_up_streams()
        _tune_interpreter()
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # logsim uses one; the others would spin as NumPy loads
        with _errors_as_exit_codes():
            return super().make_context(*args, **extra)

    def invoke(self, ctx: click.Context) -> object:
        with _errors_as_exit_codes():
            return super().invoke(ctx)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="logsim", message="logsim %(version)s")
def main() -> None:
    """Group logs into templates, and see what is new and what is surging.

    \b
    Examples:
      logsim demo
      logsim mine /var/log/syslog
      logsim run --brokers localhost:9092 --topic logs
      logsim incidents
      logsim templates --level error --new-since 1h
      logsim changes --since 03:00 --sort onset
      logsim diff before.log after.log
    """
