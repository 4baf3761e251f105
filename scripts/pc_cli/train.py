"""`pc-gym train`"""

from pathlib import Path
from typing import Any

import click

from pc_cli.options import FOLDER, announce_compiling, fresh_folder, read_task, task_options


@click.command()
@click.option("--algo", default="ppo", show_default=True, help="ppo, dqn or a2c.")
@click.option("--steps", type=int, help="Rounds to train for, in all.  [default: suits the task]")
@click.option("--seed", default=0, show_default=True, help="Picks the training episodes.")
@click.option(
    "--out",
    type=FOLDER,
    help="Folder for the policy and TensorBoard logs.  [default: a new one under runs/]",
)
@click.option("--resume", is_flag=True, help="Continue the training in --out.")
@click.option(
    "--shaping/--no-shaping",
    default=True,
    show_default=True,
    help="Reward falls in the error, by a potential.",
)
@task_options
def train(algo: str, out: Path | None, **given: Any) -> None:
    """Train a policy that chooses queries and updates."""
    import pc_agents

    announce_compiling()
    if out is None and not given["resume"]:
        out = fresh_folder(algo)
    try:
        policy = pc_agents.train(algo, out=out, progress=True, **read_task(given))
    except KeyboardInterrupt:
        if out and (out / "policy.json").exists():
            click.echo(f"\nThe policy so far is kept. Add --out {out} --resume to go on.", err=True)
        raise
    click.echo(f"Saved {algo} after {policy.description['steps']:,} steps in {out}.")
    click.echo(f"Try it: pc-gym compare --agents consistent,{out} (with the same task options)")
