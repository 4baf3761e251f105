"""Trees from files, Newick text and bundled names."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pc_gym.domains.taxonomy.tree import MAX_ITEMS, Tree, listed

BUNDLED = Path(__file__).parent.parent / "data"


def as_tree(source: Any, items: tuple[str, ...] | None = None) -> Tree:
    """A tree from whatever a user gave. With `items`, it must be a tree on just those."""
    tree = source if isinstance(source, Tree) else read_tree(source)
    if items is not None and tree.items != items:
        odd = sorted(set(items) ^ set(tree.items))
        raise ValueError(f"the tree must have this episode's items, but differs in {listed(odd)}")
    return tree


def read_tree(source: Any) -> Tree:
    import dendropy

    path = BUNDLED / "animals.nwk" if source == "animals" else Path(source)
    with _deep_recursion():
        tree = dendropy.Tree.get(
            data=path.read_text("utf-8-sig"),
            schema="newick",
            preserve_underscores=True,
            extract_comment_metadata=False,
            suppress_leaf_node_taxa=True,
        )
    number = {node: i for i, node in enumerate(tree.preorder_node_iter())}
    return Tree([number.get(node.parent_node, -1) for node in number], [n.label for n in number])


@contextmanager
def _deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 3 * MAX_ITEMS)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
