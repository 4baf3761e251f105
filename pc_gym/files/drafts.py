"""A draft tree, fitted to a list of items."""

from collections.abc import Sequence
from typing import Any

from pc_gym.files.features import match
from pc_gym.files.text import note
from pc_gym.files.trees import read_tree
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree


def read_draft(source: Any, items: Sequence[str]) -> Tree:
    """A tree on those of the items that it holds, under their names in the list."""
    tree = read_tree(source)
    pairs = match(tree.items, items)
    if len(pairs) < 3:
        raise ValueError(
            f"the draft has fewer than 3 of the items; its own are {listed(tree.items)}"
        )
    if spare := [name for name in tree.items if name not in pairs]:
        note(f"the draft's {listed(spare)} are not in the list of items, and are left out")
    if new := sorted(set(items) - set(pairs.values())):
        note(f"the draft lacks {listed(new)}; questions will place them")
    parents, names = tree.nodes(single=True)
    groups = set(parents)
    kept = {v for v, name in enumerate(names) if v not in groups and name in pairs}
    for v in range(len(parents) - 1, 0, -1):
        if v in kept:
            kept.add(parents[v])
    place = {v: i for i, v in enumerate(sorted(kept))}
    return Tree(
        [place.get(parents[v], -1) for v in place],
        [names[v] if v in groups else pairs[str(names[v])] for v in place],
    )
