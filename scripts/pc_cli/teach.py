"""`pc-gym teach`"""

from pathlib import Path
from typing import Any

import click

from pc_cli.options import announce_compiling, reading_options
from pc_gym.trees.names import printable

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
@click.option("--features", help="A table of the items' features, or `names` to use their meaning.")
@click.option(
    "--keep-groups/--change-groups",
    default=None,
    help="Check a draft and file new items, without changing its groups.  [default: as before]",
)
@click.option("--depth", type=click.IntRange(1), help="The most levels of groups in the result.")
@click.option("--web", is_flag=True, help="Teach in a browser.")
@click.option("--port", type=click.IntRange(0, 65535), help="For --web.  [default: a free one]")
@click.option("--no-browser", is_flag=True, help="With --web, only print the address.")
@click.option("--by", metavar="NAME", help="Who answers, for the log.  [default: your login name]")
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
    items: str,
    session: Path,
    export: tuple[Path, ...],
    overwrite: bool,
    depth: int | None,
    web: bool,
    port: int | None,
    no_browser: bool,
    **options: Any,
) -> None:
    """Build a taxonomy of ITEMS, by correcting small trees.

    ITEMS is a list of names, a feature table, or a hierarchy, which is then the draft.
    """
    from pc_agents import Teaching
    from pc_cli.dialogue.conversation import Conversation
    from pc_cli.exports import Exports

    if not web and (port is not None or no_browser):
        raise click.UsageError("--port and --no-browser go with --web")
    if web:
        from pc_cli.web.server import serve

    def tell(text: str) -> None:
        click.echo(printable(text), err=web)  # with --web, standard output has only the address

    announce_compiling()
    exports = Exports(export, session, [items, options["start"], options["features"]], depth)
    if not session.exists():  # a refusal should not leave a new session behind
        exports.check(overwrite)
    with Teaching(items, session, **options) as teaching:
        exports.recognise(teaching)
        exports.check(overwrite)
        if web:
            serve(teaching, exports, session, port, not no_browser)
        else:
            Conversation(teaching, exports).run()
        tell(f"Your replies are in {session}. Run the same command to go on.")
        if not exports.paths:
            tell(
                "Add --export tree.svg (or .csv, .xlsx, .md, .json, .nwk, .txt) to write the tree."
            )
        exported = exports.write_all(teaching, exports.paths, tell)
    raise SystemExit(0 if exported else 1)
