"""Trees from whatever users have."""

from os import PathLike
from typing import Any

from pc_gym.files.choices import Choices
from pc_gym.files.contents import read_contents
from pc_gym.files.text import about
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree


def read_tree(
    source: Any,
    *,
    name: str | int | None = None,
    levels: Any = None,
    parent: str | int | None = None,
    header: bool | None = None,
) -> Tree:
    """From a file, Newick text, `"animals"`, a DataFrame or a `Tree`.

    The other arguments choose a table's columns, by header or by number from 1, and say whether
    its first row is a header.
    """
    if not isinstance(source, Tree | str | PathLike) and not hasattr(source, "reset_index"):
        raise ValueError(f"a tree must be a path, Newick text or a pc_gym.Tree, not {source!r}")
    contents = read_contents(source, Choices(name, levels, parent, header))
    if contents.tree is None:
        hint = "; if some columns are levels or parents, choose them with --levels or --parent"
        with about(source):
            raise ValueError(
                f"it holds no tree, only {contents.form}{hint * bool(contents.features)}"
            )
    return contents.tree


def as_tree(source: Any, items: tuple[str, ...] | None = None) -> Tree:
    """Like `read_tree`. With `items`, it must be a tree on just those."""
    tree = read_tree(source)
    if items is not None and tree.items != items:
        odd = sorted(set(items) ^ set(tree.items))
        raise ValueError(f"the tree must have this episode's items, but differs in {listed(odd)}")
    return tree
