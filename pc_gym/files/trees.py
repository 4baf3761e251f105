"""Trees from whatever users have, and back to files."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

from pc_gym.files import hierarchies, newick, tables
from pc_gym.files.text import about, decode, locate, read_bytes
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree

NEWICK_SUFFIXES = {".nwk", ".newick", ".new", ".nw", ".tre", ".tree", ".trees", ".treefile"}
_STARTS_LIKE_NEWICK = re.compile(r"\s*(\[[^\]]*\]\s*)*\(")


def as_tree(source: Any, items: tuple[str, ...] | None = None) -> Tree:
    """Like `read_tree`. With `items`, it must be a tree on just those."""
    tree = read_tree(source)
    if items is not None and tree.items != items:
        odd = sorted(set(items) ^ set(tree.items))
        raise ValueError(f"the tree must have this episode's items, but differs in {listed(odd)}")
    return tree


def read_tree(source: Any) -> Tree:
    """From a file, Newick text, `"animals"`, a DataFrame or a `Tree`."""
    if isinstance(source, Tree):
        return source
    if hasattr(source, "reset_index"):
        return hierarchies.from_table(tables.read_table(source))
    if not isinstance(source, str | PathLike):
        raise ValueError(f"a tree must be a path, Newick text or a pc_gym.Tree, not {source!r}")
    if isinstance(source, str) and _STARTS_LIKE_NEWICK.match(source) and not is_file(source):
        return newick.read(source, None)
    with about(source):
        name, number = split_choice(source)
        path = locate(name, ".nwk")
        return _parse(read_bytes(path), path, number)


def is_file(text: Any) -> bool:
    try:
        return Path(text).is_file()
    except (OSError, ValueError):  # too long for a name
        return False


def split_choice(source: Any) -> tuple[Any, int | None]:
    """`FILE#2` as the file and the number."""
    chosen = re.fullmatch(r"(.+)#(\d+)", str(source))
    return (chosen[1], int(chosen[2])) if chosen and not is_file(source) else (source, None)


def _parse(content: bytes, path: Path, number: int | None) -> Tree:
    text = "" if tables.is_workbook(content) else decode(content)
    named_so = NEWICK_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}
    paths = hierarchies.looks_like_paths(text) and not text.rstrip().endswith(";")
    if newick.is_nexus(text) or named_so or (_STARTS_LIKE_NEWICK.match(text) and not paths):
        return newick.read(text, number)
    if number not in (None, 1):
        raise ValueError(f"there is no tree {number}; it holds 1")
    if text and paths and not {".csv", ".tsv"} & set(map(str.lower, path.suffixes)):
        return hierarchies.from_lines(text.split("\n"), hierarchies.SEPARATOR in text)
    rows = tables.text_rows(text) if text else tables.workbook_rows(content)
    return hierarchies.from_table(tables.tidy(rows))
