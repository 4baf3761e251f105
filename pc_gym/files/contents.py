"""The one reader: finds a source's form, and gives its items with their tree or their features."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pc_gym.files import first_row, tables
from pc_gym.files.cells import Rows
from pc_gym.files.choices import WHOLE_LINE, Choices
from pc_gym.files.features import Features
from pc_gym.files.forms import (
    codes,
    delimited,
    levels,
    lineages,
    listing,
    nested,
    newick,
    outline,
    pairs,
    parents,
    paths,
    refused,
)
from pc_gym.files.tables import Table
from pc_gym.files.text import (
    about,
    decode_exactly,
    is_comment,
    locate,
    read_bytes,
    unix_lines,
    without_fences,
)
from pc_gym.files.workbooks import is_workbook, workbook_rows
from pc_gym.trees.names import check_names
from pc_gym.trees.tree import Tree


class Contents(NamedTuple):
    form: str  # in words
    items: tuple[str, ...]  # sorted
    tree: Tree | None = None
    features: Features | None = None


def _of_tree(form: str, tree: Tree) -> Contents:
    return Contents(form, tree.items, tree)


def is_file(text: Any) -> bool:
    try:
        return Path(text).is_file()
    except OSError, ValueError:  # too long for a name
        return False


def split_choice(source: Any) -> tuple[Any, int | None]:
    """`FILE#2` as the file and the number."""
    chosen = re.fullmatch(r"(.+)#(\d+)", str(source))
    return (chosen[1], int(chosen[2])) if chosen and not is_file(source) else (source, None)


def read_contents(source: Any, choices: Choices, bundled_suffix: str = ".nwk") -> Contents:
    """From a file, Newick text, `"animals"`, a DataFrame, a `Tree` or a list of names."""
    if isinstance(source, Tree):
        return _of_tree("a tree", source)
    if hasattr(source, "reset_index"):
        return _from_table(source, tables.read_table(source), choices._replace(header=True))
    if not isinstance(source, str | PathLike):
        return Contents("a list of names", check_names(list(map(str, source))))
    if isinstance(source, str) and newick.starts_like_newick(source) and not is_file(source):
        return _of_tree("Newick", newick.read(source, None))
    with about(source):
        name, number = split_choice(source)
        return _from_file(locate(name, bundled_suffix), number, choices)


def _from_file(path: Path, number: int | None, choices: Choices) -> Contents:
    content, suffixes = read_bytes(path), {suffix.lower() for suffix in path.suffixes[-2:]}
    refused.check_bytes(content)
    text = "" if is_workbook(content) else decode_exactly(content)
    if choices.name == WHOLE_LINE and text:
        return Contents("a list of names", listing.read(_lines(unix_lines(text)), choices.header))
    is_newick = newick.starts_like_newick(text) and (
        text.rstrip().endswith(";") or not _is_list_of_names(text)
    )
    if suffixes & newick.SUFFIXES or is_newick or newick.is_nexus(text[:1_000_000]):
        _refuse_columns(choices, "Newick")
        return _of_tree("NEXUS" if newick.is_nexus(text) else "Newick", newick.read(text, number))
    if number not in (None, 1):
        raise ValueError(f"there is no tree {number}; it holds 1")
    if not text:
        return _from_rows(path, workbook_rows(content), choices)
    return _from_text(path, without_fences(unix_lines(text)), suffixes, choices)


def _is_list_of_names(text: str) -> bool:
    """For text whose first name begins with a parenthesis: that one closes, and others follow."""
    first, _, rest = text.strip().partition("\n")
    return bool(rest) and first.count("(") == first.count(")")


def _lines(text: str) -> list[str]:
    if text.count("\n") > 2 * tables.MAX_ROWS:
        raise ValueError(f"there are over {tables.MAX_ROWS:,} lines, which is the limit")
    if not text.strip():
        raise ValueError("the file is empty")
    return [line for line in text.split("\n") if line.strip()]


def _refuse_columns(choices: Choices, form: str) -> None:
    if choices.name_columns:
        raise ValueError(
            f"--name, --levels and --parent choose a table's columns, but this is {form}"
        )


def _from_text(path: Path, text: str, suffixes: set[str], choices: Choices) -> Contents:
    refused.check_text(text, suffixes)
    if ".json" in suffixes or re.match(r"""\s*(\{\s*"|\[\s*[\[{"])""", text):
        value = nested.parse(text)
        if table := nested.as_table(value):
            return _from_table(path, table, choices._replace(header=True))
        _refuse_columns(choices, "nested JSON")
        return _of_tree("nested JSON", nested.read(value))
    lines = _lines(text)
    if delimited.is_table(lines, suffixes) or choices.name_columns:
        return _from_rows(path, tables.text_rows(re.sub(r"\A(# .*\n+)+", "", text)), choices)
    return _from_lines(lines, bool(suffixes & {".md", ".markdown"}), choices.header)


def _from_lines(lines: list[str], is_markdown: bool, header: bool | None) -> Contents:
    plain = [line for line in lines if not is_comment(line)]
    if plain and not is_markdown and not outline.has_bullets(plain):
        lines = plain  # elsewhere those are headings
        if tree := paths.read(lines, header):
            return _of_tree("lines of paths", tree)
    if tree := outline.read(lines, is_markdown):
        is_flat = max(tree.nodes(single=True)[0]) == 0 and not tree.labels
        return Contents("a list of names", tree.items) if is_flat else _of_tree("an outline", tree)
    if tree := codes.read(lines):
        return _of_tree("codes", tree)
    if tree := pairs.read(lines):
        return _of_tree("is-a pairs", tree)
    return Contents("a list of names", listing.read(lines, header))


def _from_rows(source: Path, rows: Rows, choices: Choices) -> Contents:
    filled = [row for row in rows if any(row)]
    if len({j for row in filled for j, cell in enumerate(row) if cell}) == 1:
        lines = list(map(max, filled))
        is_named = str(choices.name).casefold() == lines[0].casefold()
        return _from_lines(lines, False, is_named or choices.header)
    if tree := outline.read_rows(filled):
        return _of_tree("an outline", tree)
    table = tables.tidy(rows, may_be_ragged=True)
    if choices.header is False:
        table = table.without_header()
    return _from_table(source, table, choices)


def _from_table(source: Any, table: Table, choices: Choices) -> Contents:
    """Each form's test is tried in turn, from the most particular.

    If `choices.header` is set, the table already has the header that it asks for.
    """
    refused.check_table(table)
    if choices.levels is not None and choices.parent is not None:
        raise ValueError("give --levels or --parent, not both")
    is_free = choices.levels is None
    if is_free and (tree := parents.read(table, choices)):
        return _of_tree("a table of parents", tree)
    if not levels.is_headed_so(table):
        if tree := lineages.read(table, choices):
            return _of_tree("a column of lineages", tree)
        if is_free and (tree := codes.read_table(table, choices)):
            return _of_tree("codes", tree)
        if tree := pairs.read_table(table, choices):
            return _of_tree("is-a pairs", tree)
        if choices.header is None and not first_row.is_header(table, choices):
            table = table.without_header()
    if tree := levels.read(table, choices):
        return _of_tree("a table of levels", tree)
    items, features = listing.read_table(source, table, choices)
    return Contents("a table of features", items, None, features if len(table.header) > 1 else None)
