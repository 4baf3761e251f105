"""A table of items' features, matched to a tree's leaves by name."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pc_gym.domains.taxonomy.tree import check_names, listed, refuse_repeats
from pc_gym.files.columns import Column, read_columns
from pc_gym.files.tables import NAME_HEADERS, Table, read_table
from pc_gym.files.text import about, note


def loosely(name: str) -> str:
    """A name without the differences that do not matter: case, and spaces against underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def match(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Pair names that are equal, and then those that are loosely equal to just one other."""
    pairs = {name: name for name in set(names) & set(others)}
    alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, given in enumerate([names, others]):
        for name in set(given) - pairs.keys():
            alike[loosely(name)][side].append(name)
    return pairs | {
        mine[0]: theirs[0] for mine, theirs in alike.values() if len(mine) == len(theirs) == 1
    }


def _is_row_numbers(cells: list[str]) -> bool:
    return cells in ([str(i + first) for i in range(len(cells))] for first in (0, 1))


class Features:
    """Reads the table once. `columns` gives its values for some items."""

    def __init__(self, source: Any, table: Table | None = None) -> None:
        self.source = source
        with about(source):
            self.table = table or read_table(source)

    def _name_column(self, leaves: Iterable[str] = ()) -> int:
        """The column that matches most leaves, else one headed "name", else the first of text."""
        table, wanted = self.table, set(map(loosely, leaves))
        headed, merit = table.find(*NAME_HEADERS), []
        for j in range(len(table.header)):
            cells = set(table.column(j))
            text = not all(cell.replace(".", "").isdigit() for cell in cells)
            matches = len(wanted & set(map(loosely, cells))) if wanted else 0
            merit.append((matches, j == headed, text and len(cells) > len(table.rows) / 2, -j))
        return merit.index(max(merit))

    def items(self) -> tuple[str, ...]:
        """The sorted names, when the table itself is the list of items."""
        with about(self.source):
            return check_names(self.table.column(self._name_column()))

    def columns(self, items: Sequence[str]) -> list[Column]:
        """Each feature, in the order of `items`. An item with no row has missing values."""
        with about(self.source):
            named = self._name_column(items)
            names = self.table.column(named)
            refuse_repeats([name for name in names if name])
            pairs = match(items, names)
            lacking = [item for item in items if item not in pairs]
            spare = sorted(set(names) - set(pairs.values()))
            unmatched = [f"no row for the items {listed(lacking)}"] * bool(lacking)
            unmatched += [f"no item for the rows {listed(spare)}"] * bool(spare)
            if len(lacking) > len(items) / 2:
                raise ValueError(f"most items match no row: {'; '.join(unmatched)}")
            if unmatched:
                note(f"in the features there is {'; and '.join(unmatched)}")
            row = {name: i for i, name in enumerate(names)}
            rows = np.array([row[pairs[item]] if item in pairs else -1 for item in items])
            # Row numbers would pass on the file's order, which may give the tree away.
            cells = {j: self.table.column(j) for j in range(len(self.table.header)) if j != named}
            cells = {j: column for j, column in cells.items() if not _is_row_numbers(column)}
            columns = read_columns([self.table.header[j] for j in cells], list(cells.values()))
        return [c._replace(values=np.append(c.values, np.nan)[rows]) for c in columns]
