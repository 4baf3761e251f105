"""`pc-gym train`"""

from pathlib import Path
from typing import Any

import click

from pc_cli.options import FOLDER, announce_compiling, fresh_folder, read_task, task_options
from pc_gym.trees.names import printable


@click.command()
@click.option(
    "--algo", help="ppo, dqn, a2c, recurrent-ppo or sac.  [default: ppo; sac for composed points]"
)
@click.option("--steps", type=int, help="Rounds to train for, in all.  [default: suits the task]")
@click.option(
    "--minutes",
    type=float,
    help="End within about this time.  [default: 8.5, or no limit with --steps]",
)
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
    help="Reward falls in the error and progress on the certificate, by a potential.",
)
@click.option(
    "--warm-start/--cold-start",
    default=True,
    show_default=True,
    help="Begin by imitating the best hand-written agent.",
)
@task_options
def train(algo: str | None, out: Path | None, **given: Any) -> None:
    """Train a policy that chooses queries and updates."""
    import pc_agents

    announce_compiling()
    if out is None and not given["resume"]:
        out = fresh_folder(algo or "train")
    try:
        policy = pc_agents.train(algo, out=out, progress=True, **read_task(given))
    except KeyboardInterrupt:
        if out and (out / "policy.json").exists():
            click.echo(f"\nThe policy so far is kept. Add --out {out} --resume to go on.", err=True)
        raise
    _report(policy.description, Path(out or "."))


def _report(description: dict[str, Any], out: Path) -> None:
    click.echo(f"Saved {description['algorithm']} after {description['steps']:,} steps in {out}.")
    if not (evaluation := description.get("evaluation")):
        return
    if description["warm_start"]:
        is_unchanged = description["validation"]["kept_steps"] == 0
        ending = ", and no later checkpoint clearly beat that start" * is_unchanged
        click.echo(printable(f"It began by imitating {evaluation['rival']}{ending}."))
    click.echo(f"The learning curve is {out / 'learning_curve.png'}.\n\nOn fresh seeds:")
    for line in [*evaluation["table"].split("\n"), evaluation["verdict"]]:
        click.echo(printable(line))
    if not evaluation["is_poor"]:
        click.echo(f"Try it: pc-gym compare --agents consistent,{out} (with the same task options)")
