"""A table with one column for each level of groups."""

import re
from collections import Counter
from itertools import pairwise

from pc_gym.files import headers
from pc_gym.files.cells import MISSING, Rows, holds_numbers, is_unique, quote, unquote
from pc_gym.files.choices import Choices
from pc_gym.files.forms.building import from_paths, to_paths
from pc_gym.files.tables import Table
from pc_gym.trees.tree import Tree

CROSSING_SHARE = 0.25  # of a level's names may lie in several groups, as "Other" does
_NO_GROUP = MISSING - {"na"}  # which may be North America, or an item on a short row
_NUMBERED_LEVEL = re.compile(r"(?i)(level|tier) ?\d+")


def is_headed_so(table: Table) -> bool:
    """Whether the header is like the one that `write` gives."""
    *levels, last = table.header
    return (
        bool(levels) and all(map(_NUMBERED_LEVEL.fullmatch, levels)) and last.casefold() == "item"
    )


def read(table: Table, choices: Choices) -> Tree | None:
    named = None if choices.name is None else table.choose(choices.name)
    columns: list[int] | None = list(map(table.choose, choices.level_list))
    if is_headed_so(table) and not columns and named is None:
        columns = list(range(len(table.header)))
    elif columns:
        named = _items_beside(table, columns) if named is None else named
        columns = [*(j for j in columns if j != named), *([] if named is None else [named])]
    else:
        columns = _find_levels(table, named)
    if not columns:
        return None
    table.note_unused(*columns)
    rows = [[row[j] for j in columns] for row in table.rows]
    _refuse_gaps(rows)
    is_exact = is_headed_so(table)
    if not is_exact:
        _refuse_names_given_once(rows)
    return from_paths(
        [
            unquote(cell)
            for i, cell in enumerate(row, 1)
            if cell and (is_exact or i == len(row) or cell.casefold() not in _NO_GROUP)
        ]
        for row in rows
    )


def _items_beside(table: Table, levels: list[int]) -> int | None:
    """The column of the items, if the levels that a user gave do not end in them."""
    others = [j for j in _texts(table) if j not in levels and is_unique(table.column(j))]
    named = [j for j in others if headers.is_name(table.header[j])]
    return next(iter(named if _are_distinct(table, levels) else named + others), None)


def _texts(table: Table) -> list[int]:
    """The columns that could be levels or names: no counts, measurements, ids or notes."""
    return [
        j
        for j, name in enumerate(table.header)
        if any(table.column(j))
        and not (headers.is_id(name) or headers.is_note(name))
        and (_NUMBERED_LEVEL.fullmatch(name) or not holds_numbers(table.column(j)))
    ]


def _are_distinct(table: Table, columns: list[int]) -> bool:
    return len({tuple(row[j] for j in columns) for row in table.rows}) == len(table.rows)


def _find_levels(table: Table, named: int | None) -> list[int] | None:
    """The columns from the outermost level to the items, or None if they make no hierarchy."""
    texts = sorted({*_texts(table), *([] if named is None else [named])})
    if len(texts) < 2:
        return None
    if texts[0] == named or (named is None and is_unique(table.column(texts[0]))):
        return _after_the_items(table, texts)
    if named is None:
        exact = (j for j in texts[1:] if table.header[j].casefold() in headers.NAMES)
        named = next((j for j in exact if _are_distinct(table, texts[: texts.index(j) + 1])), None)
    count = len(texts) if named is None else texts.index(named) + 1
    while named is None and count > 2 and _are_distinct(table, texts[: count - 1]):
        if headers.is_level(table.header[texts[count - 1]]):
            break
        count -= 1
    columns = texts[:count]
    is_clear = all(headers.is_level(table.header[j]) for j in columns[:-1])
    if is_clear and (named is not None or headers.is_level(table.header[columns[-1]])):
        return columns
    return columns if _nests(table, columns) else None


def _after_the_items(table: Table, texts: list[int]) -> list[int] | None:
    """A table that starts with its items is one of features, unless all the rest are levels."""
    levels = sorted(texts[1:], key=lambda j: len(set(table.column(j))))
    others = [name for j, name in enumerate(table.header) if j > texts[0] and j not in texts]
    if not all(headers.is_id(name) or headers.is_note(name) for name in others):
        return None
    is_headed = all(headers.is_level(table.header[j]) for j in levels)
    is_grouping = len(set(table.column(levels[0]))) < len(table.rows)
    return [*levels, texts[0]] if is_headed and is_grouping and _nests(table, levels) else None


def _nests(table: Table, columns: list[int]) -> bool:
    """Whether each level's names mostly lie in one group. Crossed traits do not."""
    for outer, inner in pairwise(columns):
        pairs = {(row[inner], row[outer]) for row in table.rows if row[inner]}
        groups = Counter(name for name, _ in pairs)
        crossing = sum(
            count > 1 for name, count in groups.items() if not re.match(r"(?i)other|misc", name)
        )
        if crossing > CROSSING_SHARE * len(groups):
            return False
    return True


def _refuse_gaps(rows: Rows) -> None:
    """A row with no first level is clear only if no row above it has one."""
    for above, row in pairwise([[""], *rows]):
        if not any(row) or (above[0] and not row[0]):
            name = next(filter(None, row[::-1]), "")
            raise ValueError(
                f"the row of {name!r} has an empty first level, which may mean none or the one"
                " above; repeat the group's name on each of its rows"
            )


def _refuse_names_given_once(rows: Rows) -> None:
    """If no name in a level repeats, an empty cell beneath one may well stand for it."""
    for j in range(1, len(rows[0]) - 1):
        named = [tuple(row[: j + 1]) for row in rows if row[j]]
        for above, row in pairwise(rows if len(set(named)) == len(named) else []):
            if above[j] and not row[j] and any(row[j:]) and above[:j] == row[:j]:
                raise ValueError(
                    f"the row of {next(filter(None, row[::-1]))!r} has an empty level, which may"
                    f" mean none or {above[j]!r}; repeat each group's name on each of its rows"
                )


def write(tree: Tree) -> Rows:
    """The items that are in no group come first, where their empty levels are clear."""
    paths = sorted(to_paths(tree), key=lambda path: len(path) > 1)
    depth = max(map(len, paths)) - 1
    rows = [[*groups, *[""] * (depth - len(groups)), item] for *groups, item in paths]
    header = [*(f"level {level + 1}" for level in range(depth)), "item"]
    return [header, *([quote(cell) for cell in row] for row in rows)]
