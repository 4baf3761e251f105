"""The `pc-gym` command. Subcommands import their libraries only when they run."""

import os
import sys
import warnings
from typing import Any

import click

import pc_gym
from pc_cli.compare import compare
from pc_cli.inspect import inspect
from pc_cli.reproduce import reproduce
from pc_cli.teach import teach
from pc_cli.train import train
from pc_cli.watch import watch
from pc_gym.trees.names import printable


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Show bad input as one line. PC_GYM_TRACEBACK=1 shows where it was raised instead."""
        try:
            return super().invoke(ctx)
        except (ValueError, OSError, ImportError) as error:
            if os.environ.get("PC_GYM_TRACEBACK") or isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(printable(" ".join(str(error).split("\n")))) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(pc_gym.__version__)
def main() -> None:
    """Learning from partial correction: compare and train agents, check the paper, build a tree."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a Windows pipe has no characters for drawing trees
            stream.reconfigure(errors="replace")
    warnings.showwarning = lambda message, *_: click.echo(f"Note: {printable(message)}", err=True)


for command in (compare, train, watch, reproduce, inspect, teach):
    main.add_command(command)
