"""Newick and NEXUS, read by DendroPy."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from pc_gym.files.text import note
from pc_gym.trees.names import MAX_ITEMS
from pc_gym.trees.tree import Tree

COUNTED = 10**6  # in longer files, trees are not read merely to count them
_QUOTED_OR_COMMENT = re.compile(r"'[^']*'|\[[^\]]*\]")
_NEXUS = re.compile(r"\s*#nexus|.*?^\s*begin\s+trees\s*;", re.I | re.M | re.S)


def is_nexus(text: str) -> bool:
    return bool(_NEXUS.match(text))


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """DendroPy recurses on depth."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 2 * MAX_ITEMS)
    try:
        yield
    except RecursionError:
        raise ValueError(f"the tree is over {2 * MAX_ITEMS:,} levels deep") from None
    finally:
        sys.setrecursionlimit(limit)


def _trees(text: str, as_written: bool = False) -> Iterator[Any]:
    """`as_written` takes NEXUS leaves without their TRANSLATE block, and lets them repeat."""
    import dendropy

    options: dict[str, Any] = {"schema": "newick", "suppress_leaf_node_taxa": True}
    if is_nexus(text):
        options = {"schema": "nexus", "suppress_leaf_node_taxa": as_written}
        text = text if text.lstrip()[:6].upper() == "#NEXUS" else "#NEXUS " + text
    try:
        trees = dendropy.Tree.yield_from_files(
            [io.StringIO(text if text.rstrip().endswith(";") else text + ";")],
            taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
            case_sensitive_taxon_labels=True,
            preserve_underscores=True,
            extract_comment_metadata=False,
            suppress_edge_lengths=True,
            **options,
        )
        yield from (tree for tree in trees if not tree.seed_node.is_leaf())  # not a stray `end;`
    except (dendropy.utility.error.DataParseError, AttributeError, IndexError) as error:
        if repeated := re.search("Duplicate taxon labels: (.*)", str(error)):
            _convert(next(_trees(text, as_written=True)))  # lists them all, where it can
            raise ValueError(f"this name occurs more than once: {repeated[1]}") from None
        where = f" at line {line}" if (line := getattr(error, "line_num", None)) else ""
        reason = " ".join(str(getattr(error, "message", "it ends too soon")).split())[:200]
        raise ValueError(
            f"bad {options['schema'].upper()}{where}: {_likely_cause(text)}({reason})"
        ) from None


def _likely_cause(text: str) -> str:
    bare = _QUOTED_OR_COMMENT.sub("", text)
    if "\\'" in text:
        return "an apostrophe in a name is written \\' where Newick doubles it, '' "
    if bare.count("(") > bare.count(")"):
        return "a parenthesis is never closed; is the file cut short? "
    if not is_nexus(text) and (stray := bare.split("(")[0].strip()):
        return f"{stray[:40]!r} stands before the first parenthesis "
    return (
        "a name with spaces or punctuation needs single quotes "
        if re.search(r"\w\s+\w", bare) and not is_nexus(text)
        else ""
    )


def read(text: str, number: int | None) -> Tree:
    """The tree with that number, counting from 1; by default the first."""
    statements = _QUOTED_OR_COMMENT.sub("", text).split(";")
    most = max((s.count(",") + 1 for s in statements if "(" in s), default=0)
    if most > MAX_ITEMS:
        raise ValueError(f"{most:,} items are over the limit of {MAX_ITEMS:,}")
    with _deep_recursion():
        trees = list(islice(_trees(text), None if len(text) < COUNTED else (number or 1) + 1))
    if not 1 <= (1 if number is None else number) <= len(trees):
        raise ValueError(
            f"there is no tree {number}; it holds {len(trees)}" if trees else "it holds no tree"
        )
    if number is None and len(trees) > 1:
        count = len(trees) if len(text) < COUNTED else "several"
        note(f"the file holds {count} trees; using the first. Write FILE#2 to choose the second")
    return _convert(trees[(number or 1) - 1])


def _convert(tree: Any) -> Tree:
    place = {node: i for i, node in enumerate(tree.preorder_node_iter())}
    return Tree([place.get(node.parent_node, -1) for node in place], list(map(_name, place)))


def _name(node: Any) -> str | None:
    name: str | None = node.taxon.label if node.taxon else node.label
    is_support = not node.is_leaf() and re.fullmatch(r"[\d./eE+\-]*\d", name or "")
    return None if is_support else name
