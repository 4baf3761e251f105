"""`pc-gym reproduce`"""

import json
from pathlib import Path
from typing import Any

import click

from pc_cli.options import FOLDER, announce_compiling, fresh_folder

LEAD = (
    "Each prediction comes from pc_gym.theory, and each measurement from the environments and"
    " agents that users run. ≈ allows 4.5 standard errors. ε′ is ε/2."
)


@click.command()
@click.option(
    "--out",
    type=FOLDER,
    help="Folder for the page.  [default: a new one under runs/, or none with --json]",
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Picks the episodes.")
@click.option("--json", "as_json", is_flag=True, help="Print only the claims, as JSON.")
def reproduce(out: Path | None, seed: int, as_json: bool) -> None:
    """Check the paper's claims on the real environment. Exits with 1 if one fails."""
    from pc_agents.claims import EXPERIMENTS
    from pc_agents.claims.lab import Lab
    from pc_agents.reporting.pages import page
    from pc_agents.reporting.terminal import progress_bar
    from pc_gym.files.outputs import Outputs

    announce_compiling()
    out = out or (None if as_json else fresh_folder("reproduce"))
    if out:
        out.mkdir(parents=True, exist_ok=True)
        path = out / (f"reproduce-{seed}.html" if seed else "reproduce.html")
        Outputs.in_folder(out).check(path)
    lab, findings = Lab(seed), []
    with progress_bar("experiments", len(EXPERIMENTS), True) as advance:
        for experiment in EXPERIMENTS:
            findings.append(experiment(lab))
            advance(1)
    claims: list[dict[str, Any]] = [
        {
            "name": f"{finding.heading}: {c.name}",
            "predicted": c.predicted,
            "measured": c.measured,
            "holds": c.holds,
        }
        for finding in findings
        for c in finding.claims
    ]
    failed = [claim for claim in claims if not claim["holds"]]
    summary = f"{len(claims) - len(failed)} of {len(claims)} checks hold."
    if as_json:
        click.echo(json.dumps({"claims": claims}))
    else:
        lines = [f"{'holds' if f.holds else 'FAILS'}  {f.heading}" for f in findings]
        details = [
            "{name}: predicted {predicted:.4g}, measured {measured:.4g}".format(**c) for c in failed
        ]
        click.echo("\n".join([*lines, *details, summary]))
    if out:
        title = "Learning from partial correction, reproduced"
        sections = [finding.section() for finding in findings]
        Outputs.in_folder(out).write(path, page(title, f"{summary} {LEAD}", sections))
        click.echo(f"Figures and verdicts: {path}", err=True)
    raise SystemExit(1 if failed else 0)
