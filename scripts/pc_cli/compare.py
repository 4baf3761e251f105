"""`pc-gym compare`"""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from pc_cli.options import (
    FOLDER,
    announce_compiling,
    fresh_folder,
    read_sweep,
    read_task,
    task_options,
)
from pc_gym.trees.names import printable


@click.command()
@click.option(
    "--agents",
    help="Comma-separated: consistent, consistent-central, stick-with-it, sqbc, sqbc-beta,"
    " tree-variance, interleaved, least-confidence, margin, query-by-committee, info-gain,"
    " designer, ppo, dqn, a2c, ppo-designed, recurrent-ppo, sac,"
    " a saved policy's folder, or module:object."
    " NAME=runs/seed* counts several training seeds as one agent.",
)
@click.option("--episodes", type=int, help="Episodes for each agent.  [default: suits the task]")
@click.option("--seed", default=0, show_default=True, help="Picks the episodes.")
@click.option("--jobs", default=1, show_default=True, help="Processes to use.")
@click.option("--cluster", metavar="ADDRESS", help="Run on this Ray cluster.")
@click.option(
    "--out",
    type=FOLDER,
    help="Folder for tables, figures and the report."
    "  [default: a new one under runs/, or none with --json]",
)
@click.option(
    "--resume",
    is_flag=True,
    help="Continue the comparison in --out, or add agents or episodes to it.",
)
@click.option(
    "--train/--shipped",
    default=None,
    help="Train ppo, dqn and a2c now, or use shipped policies where they fit."
    "  [default: shipped, but a threshold comparison with no --agents trains]",
)
@click.option(
    "--sweep",
    multiple=True,
    metavar="NAME=a,b,c",
    help="Compare at each value of an option. Repeat it for a grid.",
)
@click.option("--suite", is_flag=True, help="Run the frozen set of tasks.")
@click.option("--json", "as_json", is_flag=True, help="Print only the results, as JSON.")
@task_options
def compare(
    agents: str | None,
    out: Path | None,
    as_json: bool,
    suite: bool,
    sweep: tuple[str, ...],
    **given: Any,
) -> None:
    """Play agents on the same episodes and count the expert's rounds."""
    import pc_agents

    announce_compiling()
    if out is None and not as_json and not given["resume"]:
        out = fresh_folder("compare")
    if suite and sweep:
        raise ValueError("the suite's tasks are frozen, so it takes no --sweep")
    run: Any = pc_agents.run_suite if suite else pc_agents.compare
    if sweep:
        run = partial(pc_agents.sweep, read_sweep(sweep))
    try:
        results = run(agents, out=out, progress=True, **read_task(given))
    except KeyboardInterrupt:
        if out:
            click.echo(
                f"\nFinished episodes are kept. Add --out {out} --resume to go on.", err=True
            )
        raise
    click.echo(json.dumps(results.to_json()) if as_json else f"\n{results}")
    for note in results.notes if as_json else []:
        click.echo(f"Note: {printable(note)}", err=True)
    if out:
        click.echo(f"Report and figures: {out / 'report.html'}", err=True)
