"""The one reader: finds a source's form, and gives its items with their tree or their features."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pc_gym.files import headers, tables
from pc_gym.files.cells import holds_numbers, looks_like_number
from pc_gym.files.choices import WHOLE_LINE, Choices
from pc_gym.files.features import Features
from pc_gym.files.forms import (
    codes,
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
from pc_gym.files.text import about, decode_exactly, locate, read_bytes, unix_lines
from pc_gym.files.workbooks import is_workbook, workbook_rows
from pc_gym.trees.names import check_names, listed
from pc_gym.trees.tree import Tree

DELIMITED_SHARE = 0.7  # of the lines of a table; in a plain list a comma is part of a name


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
    except (OSError, ValueError):  # too long for a name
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
    return _from_text(path, unix_lines(text), suffixes, choices)


def _is_list_of_names(text: str) -> bool:
    """For text whose first name begins with a parenthesis: that one closes, and others follow."""
    first, _, rest = text.strip().partition("\n")
    return bool(rest) and first.count("(") == first.count(")")


def _lines(text: str) -> list[str]:
    if text.count("\n") > 2 * tables.MAX_ROWS:
        raise ValueError(f"there are over {tables.MAX_ROWS:,} lines, which is the limit")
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
        return _unless_flat("nested JSON", nested.read(value))
    lines = _lines(text)
    is_table = _is_table(lines, suffixes) or choices.name_columns
    if is_table:
        return _from_rows(path, tables.text_rows(re.sub(r"\A(# .*\n+)+", "", text)), choices)
    return _from_lines(lines, bool(suffixes & {".md", ".markdown"}), choices)


def _is_table(lines: list[str], suffixes: set[str]) -> bool:
    sample = [line for line in lines[:2000] if not line.startswith("# ")] or lines
    inner = [line.strip() for line in sample]
    mark = max(
        tables.DELIMITERS, key=lambda mark: (sum(mark in line for line in inner), mark == "\t")
    )
    share = sum(mark in line for line in inner) / len(inner)
    # In running text a space follows each comma.
    is_prose = mark in ",;" and not any(re.search(mark + r"(\S|$)", line) for line in inner)
    if paths.has_paths(inner):
        is_quoted = suffixes & {".csv", ".tsv"} and any(line.startswith('"') for line in inner)
        return bool(is_quoted) or (
            share == 1 and (mark == "\t" or bool(suffixes & {".csv", ".tsv"})) and not is_prose
        )
    if suffixes & {".csv", ".tsv"}:
        return share > 0 or any(line.startswith('"') for line in inner)
    if share < DELIMITED_SHARE or outline.has_bullets(sample):
        return False
    cells = [[cell.strip() for cell in line.split(mark)] for line in inner]
    is_headed = any(map(headers.is_known, cells[0])) or holds_numbers(
        [row[-1] for row in cells[1:]]
    )
    return not is_prose or mark == ";" or is_headed


def _from_lines(lines: list[str], is_markdown: bool, choices: Choices) -> Contents:
    plain = [line for line in lines if not line.startswith("# ")]
    if plain and not is_markdown and not outline.has_bullets(plain):
        is_headed = choices.header or (
            choices.header is None and plain[0].strip().casefold() in ("path", "category")
        )
        if tree := paths.read(
            plain[is_headed and plain[0].strip() + " >" not in "\n".join(plain[:50]) :]
        ):
            return _of_tree("lines of paths", tree)
        lines = plain
    if tree := outline.read(lines, is_markdown):
        return _unless_flat("an outline", tree)
    if tree := codes.read(lines):
        return _of_tree("codes", tree)
    if tree := pairs.read(lines):
        return _of_tree("is-a pairs", tree)
    return Contents("a list of names", listing.read(lines, choices.header))


def _unless_flat(form: str, tree: Tree) -> Contents:
    is_list = len(tree.groups()) < 2 and not tree.labels and not tree.labels_above
    return (
        Contents("a list of names", tree.items)
        if is_list and form == "an outline"
        else _of_tree(form, tree)
    )


def _from_rows(source: Path, rows: list[list[str]], choices: Choices) -> Contents:
    filled = [row for row in rows if any(row)]
    if len({j for row in filled for j, cell in enumerate(row) if cell}) == 1:
        names = [max(row) for row in filled]
        header = choices.header or (True if choices.name_columns else choices.header)
        return _from_lines(names, False, choices._replace(header=header))
    if tree := outline.read_rows(filled):
        return _of_tree("an outline", tree)
    table = tables.tidy(rows, may_be_ragged=True)
    return _from_table(
        source, table.without_header() if choices.header is False else table, choices
    )


def _from_table(source: Any, table: Table, choices: Choices) -> Contents:
    """Each form's test is tried in turn, from the most particular."""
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
        is_levels = all(map(headers.is_level, table.header))
        if not (choices.name_columns or is_levels) and (
            tree := pairs.read_table(table, choices.header is not None or None)
        ):
            return _of_tree("is-a pairs", tree)
    if choices.header is None:
        table = _settle_header(table, choices)
    if tree := levels.read(table, choices):
        return _of_tree("a table of levels", tree)
    items, features = listing.read_table(source, table, choices)
    return Contents("a table of features", items, None, features if len(table.header) > 1 else None)


def _settle_header(table: Table, choices: Choices) -> Table:
    """The table with or without its first row as the header. If that is unclear, it asks."""
    given = {str(one).casefold() for one in [choices.name, *choices.level_list]}
    if levels.is_headed_so(table) or given & {
        name.casefold() for name in table.header if not name.isdecimal()
    }:
        return table
    columns = [(name, table.column(j)) for j, name in enumerate(table.header)]
    numeric = [name for name, cells in columns if holds_numbers(cells)]
    if (
        not all(map(looks_like_number, numeric))
        and all(numeric[1:])
        and not tables.first_row_recurs(table)
    ):
        return table
    if tables.first_row_recurs(table):
        return table.without_header()
    if any(
        headers.is_known(name) or not name or _stands_out(name, cells) for name, cells in columns
    ):
        return table
    raise ValueError(
        f"the first row, {listed(table.header, 4)}, may be a header or an item's row;"
        " say which with --header or --no-header"
    )


def _stands_out(name: str, cells: list[str]) -> bool:
    """Whether its capitals differ from those of every cell beneath it."""
    styles = {(cell[0].isupper(), cell.isupper()) for cell in cells if cell}
    return len(styles) == 1 and (name[0].isupper(), name.isupper()) not in styles
