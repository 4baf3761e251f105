"""Is-a pairs: a group and one of its members on each line, in either order."""

from collections import Counter

from pc_gym.files import headers
from pc_gym.files.choices import Choices
from pc_gym.files.forms.building import from_links
from pc_gym.files.tables import Table
from pc_gym.trees.tree import Tree


def read(lines: list[str]) -> Tree | None:
    """Two words a line. Names of two words seldom form a tree by chance."""
    pairs = [line.split() for line in lines]
    return _linked(pairs, 0.5) if all(len(pair) == 2 for pair in pairs) else None


def read_table(table: Table, choices: Choices) -> Tree | None:
    """Two columns that are not headed as levels, where some name is in both."""
    if len(table.header) != 2 or choices.name_columns or all(map(headers.is_level, table.header)):
        return None
    cells = {cell for row in table.rows for cell in row}
    has_header = choices.header is not None or not cells.intersection(table.header)
    return _linked(table.rows if has_header else [table.header, *table.rows], 0)


def _linked(pairs: list[list[str]], least_share: float) -> Tree | None:
    """The groups are on the side that repeats more. That share of them must be members too."""
    pairs = [pair for pair in pairs if pair[0] != pair[1]]
    sides = [Counter(pair[side] for pair in pairs) for side in range(2)]
    parent = int(len(sides[1]) < len(sides[0]))
    groups, members = sides[parent].keys() - {""}, sides[1 - parent].keys()
    if len(sides[0]) == len(sides[1]) or "" in members or not groups & members:
        return None
    if len(groups & members) < least_share * len(groups):
        return None
    return from_links((pair[1 - parent], pair[parent]) for pair in pairs)
