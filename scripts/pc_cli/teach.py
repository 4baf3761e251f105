"""`pc-gym teach`"""

from pathlib import Path
from typing import Any

import click

from pc_cli.options import announce_compiling, reading_options

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("items")
@click.option(
    "--session",
    type=FILE,
    required=True,
    help="The log of replies. If it exists, the session resumes.",
)
@reading_options
@click.option("--start", metavar="TREE", help="A draft to repair.")
@click.option("--features", help="A table of the items' features, if ITEMS is only a list.")
@click.option(
    "--export",
    type=FILE,
    multiple=True,
    help="Write the tree here on leaving: .nwk, .txt (paths), .csv, .xlsx, .json, .md, .svg or"
    " .png. Repeatable.",
)
@click.option(
    "--overwrite",
    is_flag=True,
    help="Let --export replace files that this session did not write, or that were edited.",
)
@click.option(
    "--epsilon",
    type=float,
    help="The share of random questions that a certified tree may get wrong.  [default: 0.1]",
)
@click.option("--delta", type=float, help="The chance of a false certificate.  [default: 0.05]")
@click.option("--agent", default="designer", show_default=True, help="What chooses the questions.")
@click.option("--seed", type=int, help="Picks the questions of a new session.  [default: random]")
def teach(
    items: str, session: Path, export: tuple[Path, ...], overwrite: bool, **options: Any
) -> None:
    """Build a taxonomy of ITEMS, by correcting small trees.

    ITEMS is a list of names, a feature table, or a hierarchy, which is then the draft.
    """
    from pc_agents import Teaching
    from pc_cli.dialogue import Dialogue
    from pc_cli.exports import Exports

    announce_compiling()
    exports = Exports(export, session, [items, options["start"], options["features"]])
    if not session.exists():  # a refusal should not leave a new session behind
        exports.check(overwrite)
    with Teaching(items, session, **options) as teaching:
        exports.recognise(teaching)
        exports.check(overwrite)
        exported = Dialogue(teaching, session, exports).run()
    raise SystemExit(0 if exported else 1)
