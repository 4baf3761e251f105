"""`pc-gym watch`"""

import sys
import time
from pathlib import Path
from typing import Any

import click

from pc_cli.options import announce_compiling, read_task, task_options


@click.command()
@click.option("--agent", default="info-gain", show_default=True, help="Any that compare takes.")
@click.option("--seed", default=0, show_default=True, help="Picks the episode: compare's first.")
@click.option(
    "--gif",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this new file instead of printing.",
)
@click.option(
    "--delay",
    type=click.FloatRange(0, 60),
    help="Seconds between rounds.  [default: 1.5, or 0 in a pipe]",
)
@click.option(
    "--rounds",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    help="Show at most this many.",
)
@task_options
def watch(
    agent: str, seed: int, gif: Path | None, delay: float | None, rounds: int, **given: Any
) -> None:
    """Show one episode, round by round, with the hypothesis beside the target."""
    from pc_agents.watching import episode, frames, text

    announce_compiling()
    if gif:
        frames.check_path(gif, rounds)
    moments = episode.moments(agent, seed, rounds, **read_task(given))
    if gif:
        count = frames.write_gif(moments, gif, 1.5 if delay is None else delay)
        click.echo(f"Wrote {count} frames to {gif}.")
        return
    for moment in moments:
        click.echo(text.describe(moment))
        time.sleep(0 if moment.ending else 1.5 * sys.stdout.isatty() if delay is None else delay)
