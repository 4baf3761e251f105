"""`pc-gym inspect`"""

import json
import warnings
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pc_gym.files.columns import Column
    from pc_gym.trees.tree import Tree

SHOWN = 60  # lines of the drawing, and columns


@click.command()
@click.argument("file")
@click.option("--features", help="A table of the items' features.")
@click.option("--all", "whole", is_flag=True, help="Show every line and column of a large input.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
def inspect(file: str, features: str | None, whole: bool, as_json: bool) -> None:
    """Show how a tree, a list of items or a feature table is understood.

    FILE#2 is the second tree of a file that holds several.
    """
    from pc_agents.reporting.terminal import table_text
    from pc_gym.files.features import Features
    from pc_gym.files.items import read_items
    from pc_gym.files.text import NotATree
    from pc_gym.files.trees import read_tree
    from pc_gym.trees.drawing import outline
    from pc_gym.trees.names import printable

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            tree = read_tree(file)
            items, table = tree.items, None
        except NotATree as error:
            warnings.warn(f"{error}. Read as a list of items instead", stacklevel=1)
            tree, (items, table) = None, read_items(file)
        table = Features(features) if features else table
        columns = table.columns(items) if table else []
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    for note in notes:
        click.echo(f"Note: {printable(note)}", err=True)
    facts = {"items": list(items), **_shape(tree), "features": list(map(_describe, columns))}
    if as_json:
        click.echo(json.dumps({**facts, "notes": notes}))
        return
    click.echo(f"{len(items):,} items" + (_SHAPE.format(**facts) if tree else ", and no tree"))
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


def _shape(tree: "Tree | None") -> dict[str, Any]:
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


def _describe(column: "Column") -> dict[str, Any]:
    missing = int((column.values != column.values).sum())
    return {"name": column.name, "type": column.kind, "values": column.detail, "missing": missing}


def _echo_some(lines: list[str], whole: bool) -> None:
    click.echo("\n".join(lines if whole else lines[:SHOWN]))
    if len(lines) > SHOWN and not whole:
        click.echo(f"... and {len(lines) - SHOWN:,} more lines; --all shows them")
