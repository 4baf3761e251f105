"""`pc-gym inspect`"""

import json
import warnings
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from pc_cli.options import reading_options

if TYPE_CHECKING:
    from pc_gym.files.columns import Column
    from pc_gym.trees.tree import Tree

SHOWN = 60  # lines of the drawing, and columns


@click.command()
@click.argument("file")
@reading_options
@click.option("--features", help="A table of the items' features.")
@click.option("--all", "whole", is_flag=True, help="Show every line and column of a large input.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
def inspect(file: str, features: str | None, whole: bool, as_json: bool, **choices: Any) -> None:
    """Show how a tree, a list of items or a feature table is understood.

    FILE#2 is the second tree of a file that holds several.
    """
    from pc_agents.reporting.terminal import table_text
    from pc_gym.files.choices import Choices
    from pc_gym.files.contents import read_contents
    from pc_gym.files.features import read_features
    from pc_gym.trees.drawing import outline
    from pc_gym.trees.names import printable

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        form, items, tree, table = read_contents(file, Choices(**choices))
        source = read_features(features) if features else table
        columns = source.columns(items) if source else []
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    for note in notes:
        click.echo(f"Note: {printable(note)}", err=True)
    facts = {
        "form": form,
        "items": list(items),
        **_shape(tree),
        "features": list(map(_describe, columns)),
    }
    if as_json:
        click.echo(json.dumps({**facts, "notes": notes}))
        return
    shape = _SHAPE.format(**facts) if tree else ", and no tree"
    click.echo(f"Read as {form}: {len(items):,} items{shape}")
    _echo_some(outline(tree) if tree else list(map(printable, items)), whole)
    if columns:
        rows = [[c["name"], c["type"], c["values"], f"{c['missing']:,}"] for c in facts["features"]]
        kinds = Counter(column.kind for column in columns)
        click.echo(f"\nFeatures: {', '.join(f'{n:,} {kind}' for kind, n in kinds.items())}")
        _echo_some(table_text(["column", "type", "values", "missing"], rows, 3).split("\n"), whole)


_SHAPE = (
    " in {internal_nodes:,} groups, {unresolved_nodes:,} of them unresolved;"
    " depth {max_depth:,}; up to {max_children:,} children"
)


def _shape(tree: Tree | None) -> dict[str, Any]:
    if tree is None:
        return {"internal_nodes": 0}
    parents, _ = tree.nodes()
    children, depth = Counter(parents[1:]), [0]
    for parent in parents[1:]:
        depth.append(depth[parent] + 1)
    return {
        "internal_nodes": len(children),
        "unresolved_nodes": sum(count > 2 for count in children.values()),
        "max_depth": max(depth),
        "max_children": max(children.values(), default=0),
        "root_children": children[0],
        "newick": tree.to_newick(),
    }


def _describe(column: Column) -> dict[str, Any]:
    missing = int((column.values != column.values).sum())
    return {"name": column.name, "type": column.kind, "values": column.detail, "missing": missing}


def _echo_some(lines: list[str], whole: bool) -> None:
    click.echo("\n".join(lines if whole else lines[:SHOWN]))
    if len(lines) > SHOWN and not whole:
        click.echo(f"... and {len(lines) - SHOWN:,} more lines; --all shows them")
