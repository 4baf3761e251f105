"""A table in which one column holds each row's whole path, such as `Plants; Roses; Plum`."""

import re

from pc_gym.files import headers
from pc_gym.files.cells import holds_numbers, is_unique
from pc_gym.files.choices import Choices
from pc_gym.files.forms import paths
from pc_gym.files.forms.building import from_paths
from pc_gym.files.tables import Table
from pc_gym.trees.tree import Tree

SEPARATORS = paths.SEPARATOR, ";", "|", "/", ">"


def find(table: Table, among: list[int]) -> tuple[int, str] | None:
    """A column and its separator. Most cells have one, and the parts nest, as tags would not."""
    for j in among:
        cells = table.column(j)
        for separator in SEPARATORS:
            if 2 * sum(separator in cell for cell in cells) >= len(cells):
                split = [_split(cell, separator) for cell in cells[:2000] if cell]
                tops, lower = {p[0] for p in split if p}, {name for p in split for name in p[1:]}
                is_shared = len(tops) < len(split) and not any(cell.count("://") for cell in cells)
                nests = (
                    is_shared
                    and len(tops & lower) <= len(tops) / 3
                    and not holds_numbers(list(lower))
                )
                if separator == paths.SEPARATOR or (nests and lower):
                    return j, separator
    return None


def _split(cell: str, separator: str) -> list[str]:
    """Without empty ranks such as `g__`, and confidences such as `Plum(100)`."""
    if separator == paths.SEPARATOR:
        return paths.split([cell])[0] if cell and separator in cell else [cell] * bool(cell)
    parts = (re.sub(r"(?<=\S)\(\d+\)$", "", part.strip()) for part in cell.split(separator))
    return [part for part in parts if not re.fullmatch(r"([a-z]__)?", part)]


def read(table: Table, choices: Choices) -> Tree | None:
    given = list(map(table.choose, choices.level_list))
    found = find(table, given or list(range(len(table.header)))) if len(given) < 2 else None
    if found is None:
        return None
    j, separator = found
    first = table.header[j]
    is_data = separator in first or any(
        cell.startswith(first + separator) for cell in table.column(j)
    )
    if choices.header is None and is_data:
        table = table.without_header()
    lineages = [_split(cell, separator) for cell in table.column(j)]
    named = (
        _name_column(table, j, separator, lineages)
        if choices.name is None
        else table.choose(choices.name)
    )
    table.note_unused(j, named)
    names = [""] * len(lineages) if named in (None, j) else table.column(named or 0)
    # A name that repeats the end of its path says that the row is that node itself.
    rows = [
        path + [name] * (bool(name) and path[-1:] != [name])
        for path, name in zip(lineages, names, strict=True)
    ]
    if not all(rows):
        raise ValueError(f"a row has nothing in the column {table.header[j]!r}")
    return from_paths(rows)


def _name_column(table: Table, j: int, separator: str, lineages: list[list[str]]) -> int | None:
    """None if the paths themselves end in the items."""
    others = [k for k in range(len(table.header)) if k != j]
    if named := [k for k in others if headers.is_name(table.header[k]) and all(table.column(k))]:
        return min(named, key=lambda k: table.header[k].casefold() not in headers.NAMES)
    different = set(map(tuple, lineages))
    if len(different) == len(lineages) and (separator != ";" or not others):
        return None
    unique = [k for k in others if is_unique(table.column(k))]
    numbered = [k for k in unique if k == 0 and all(map(str.isdecimal, table.column(k)))]
    unique = [k for k in unique if not holds_numbers(table.column(k))] + numbered
    if not unique and len(different) < len(lineages):
        raise ValueError(
            f"several rows have the same {table.header[j]!r};"
            " give the column of their names with --name"
        )
    return unique[0] if unique else None
