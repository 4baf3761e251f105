"""Lists of items: names, one a line, or a table of their features."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pc_gym.files import tables
from pc_gym.files.features import Features, match
from pc_gym.files.text import about, decode, locate, note, read_bytes
from pc_gym.files.trees import read_tree
from pc_gym.trees.names import check_names, listed
from pc_gym.trees.tree import Tree


def read_items(source: Any) -> tuple[tuple[str, ...], Features | None]:
    """The sorted names, and their features if the source has any."""
    is_file = isinstance(source, str | PathLike)
    if not is_file and not hasattr(source, "reset_index"):
        return check_names(list(map(str, source))), None
    with about(source):
        table = _read_file(locate(source, ".csv")) if is_file else tables.read_table(source)
        if len(table.header) == 1:
            return check_names(_names(table) if is_file else table.column(0)), None
    features = Features(source, table)
    return features.items(), features


def _read_file(path: Path) -> tables.Table:
    content = read_bytes(path)
    if tables.is_workbook(content):
        return tables.tidy(tables.workbook_rows(content))
    text = decode(content)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    suffixes = {suffix.lower() for suffix in path.suffixes}
    # In a plain list, a comma is part of a name. In a table nearly every line has a delimiter.
    share = max(sum(mark in line for line in lines) for mark in tables.DELIMITERS) / len(lines)
    if share < 0.7 and not suffixes & {".csv", ".tsv"}:
        return tables.Table(lines[:1], [[line] for line in lines[1:]])
    return tables.tidy(tables.text_rows(text))


def _names(table: tables.Table) -> list[str]:
    if table.find(*tables.NAME_HEADERS) is None:
        return [*table.header, *table.column(0)]
    note(f"the first line, {table.header[0]!r}, is taken as a header and not as an item")
    return table.column(0)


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
        tree = tree.restrict(pairs)
    if new := sorted(set(items) - set(pairs.values())):
        note(f"the draft lacks {listed(new)}; questions will place them")
    parents, names = tree.nodes()
    groups = set(parents)
    return Tree(
        parents, [name if v in groups else pairs[str(name)] for v, name in enumerate(names)]
    )
