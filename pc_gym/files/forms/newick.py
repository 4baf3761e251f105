"""Newick and NEXUS, read by DendroPy."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from pc_gym.files.forms.building import from_nodes
from pc_gym.files.text import note, unix_lines
from pc_gym.trees.names import MAX_ITEMS, listed
from pc_gym.trees.tree import Tree

COUNTED = 10**6  # in longer files, trees are not read merely to count them
_QUOTED_OR_COMMENT = re.compile(r"'[^']*'|\[[^\]]*\]")
_NEXUS = re.compile(r"\s*#nexus|(?:[^\n]*\n)*?[ \t]*begin\s+trees\s*;", re.I | re.S)
_STARTS = re.compile(r"\s*(\[[^\]]*\]\s*)*\(")
_SUPPORT = re.compile(r"(\d{1,3}|1000|\d*\.\d+)([eE][+\-]?\d+)?(/[\d.eE+\-]*)*")
SUFFIXES = {".nwk", ".newick", ".new", ".nw", ".tre", ".tree", ".trees", ".treefile"}

# DendroPy splits names at some characters and cannot say whether a name was quoted. So those
# characters are moved to a private plane of Unicode while it reads, and a quoted group is marked.
_PRIVATE = 0xF0000
_HIDE = {code: _PRIVATE + code for code in [*range(32), *b"()[]{},;:=\\'\""]}
_HIDE_BARE = {code: _HIDE[code] for code in b'{}=\\"'}
_QUOTED_GROUP = chr(_PRIVATE + 127)
_RESTORE = {hidden: code for code, hidden in _HIDE.items()} | {ord(_QUOTED_GROUP): None}
_COMMENT_OR_QUOTED = re.compile(
    r"(\[(?:[^\[\]]|\[[^\[\]]*\])*+\])|(?<![^\s(),;=\]])'((?:[^']|'')*+)'"
)


def starts_like_newick(text: str) -> bool:
    return bool(_STARTS.match(text))


def _prepared(text: str) -> str:
    """Without comments, and with awkward characters hidden."""

    def replace(match: re.Match[str]) -> str:
        if match[1]:
            return " " + "\n" * match[1].count("\n")
        mark = _QUOTED_GROUP * text[max(match.start() - 9, 0) : match.start()].rstrip().endswith(
            ")"
        )
        return "'" + mark + match[2].replace("''", "'").translate(_HIDE) + "'"

    prepared = unix_lines(_COMMENT_OR_QUOTED.sub(replace, text))
    if "[" in prepared:
        raise ValueError("a comment in square brackets is never closed; is the file cut short?")
    return prepared if is_nexus(prepared) else prepared.translate(_HIDE_BARE)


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
    whole = text if text.rstrip().endswith(";") else text + ";"
    taxa = dendropy.TaxonNamespace(is_case_sensitive=True)
    if is_nexus(text):
        options = {"schema": "nexus", "suppress_leaf_node_taxa": as_written}
        whole = whole if whole.lstrip()[:6].upper() == "#NEXUS" else "#NEXUS " + whole
        whole += " end;" * 3  # DendroPy waits for ever for the end of a block
    try:
        trees = dendropy.Tree.yield_from_files(
            [io.StringIO(whole)],
            taxon_namespace=taxa,
            case_sensitive_taxon_labels=True,
            preserve_underscores=True,
            extract_comment_metadata=False,
            suppress_edge_lengths=True,
            **options,
        )
        yield from (tree for tree in trees if not tree.seed_node.is_leaf())  # not a stray `end;`
    except (dendropy.utility.error.DataParseError, AttributeError, IndexError, TypeError) as error:
        if repeated := re.search("Duplicate taxon labels: (.*)", str(error)):
            _convert(next(_trees(text, as_written=True)), {})  # lists them all, where it can
            raise ValueError(
                f"this name occurs more than once: {repeated[1].translate(_RESTORE)}"
            ) from None
        where = f" at line {line}" if (line := getattr(error, "line_num", None)) else ""
        reason = " ".join(str(getattr(error, "message", "it ends too soon")).split())[:200]
        raise ValueError(
            f"bad {options['schema'].upper()}{where}: {_likely_cause(text)}({reason})"
        ) from None


def _likely_cause(text: str) -> str:
    bare = _QUOTED_OR_COMMENT.sub("", text)
    if "\\'" in text.translate(_RESTORE):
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
    text = _prepared(text)
    statements = _QUOTED_OR_COMMENT.sub("", text).split(";")
    most = max((s.count(",") + 1 for s in statements if "(" in s), default=0)
    if most > MAX_ITEMS:
        raise ValueError(f"{most:,} items are over the limit of {MAX_ITEMS:,}")
    with _deep_recursion():
        trees = list(islice(_trees(text), None if len(text) < COUNTED else (number or 1) + 1))
    if not 1 <= (1 if number is None else number) <= len(trees):
        raise ValueError(
            f"there is no tree {number}; it holds {len(trees)}"
            if trees
            else "it holds no tree; is it cut short?"
        )
    if number is None and len(trees) > 1:
        count = len(trees) if len(text) < COUNTED else "several"
        note(f"the file holds {count} trees; using the first. Write FILE#2 to choose the second")
    tree = trees[(number or 1) - 1]
    return _convert(tree, _check_taxa(tree, text) if is_nexus(text) else {})


def _check_taxa(tree: Any, text: str) -> dict[str, str]:
    """Note any leaf that is not declared. Returns the names that a matrix gives to numbers."""
    leaves = [leaf.taxon.label for leaf in tree.leaf_node_iter() if leaf.taxon]
    if declared := re.search(r"(?i)\btaxlabels\b([^;]*)", text):
        known = set(_words(declared[1]))
        if odd := sorted(leaf.translate(_RESTORE) for leaf in leaves if leaf not in known):
            note(f"the tree has {listed(odd)}, which the TAXA block does not declare")
    elif all(map(str.isdecimal, leaves)) and (matrix := re.search(r"(?i)\bmatrix\b([^;]*)", text)):
        rows = list(
            dict.fromkeys(words[0] for line in matrix[1].split("\n") if (words := _words(line)))
        )
        count = re.search(r"(?i)\bntax\s*=\s*(\d{1,9})", text)
        if not set(leaves) <= set(rows):
            if not count or len(rows) != int(count[1]):
                raise ValueError("the tree numbers its taxa, but has no TRANSLATE or TAXA block")
            return {str(number): name for number, name in enumerate(rows, 1)}
    return {}


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r"'([^']*)'|(\S+)", text)]


def _convert(tree: Any, numbered: dict[str, str]) -> Tree:
    place = {node: i for i, node in enumerate(tree.preorder_node_iter())}
    names = [_name(node, numbered) for node in place]
    return from_nodes([place.get(node.parent_node, -1) for node in place], names)


def _name(node: Any, numbered: dict[str, str]) -> str | None:
    name: str = (node.taxon.label if node.taxon else node.label) or ""
    if node.is_leaf():
        return numbered.get(name, name).translate(_RESTORE)
    return None if _SUPPORT.fullmatch(name) else name.translate(_RESTORE)
