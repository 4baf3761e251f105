"""A table of items' features, matched to a tree's leaves by name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pc_gym.files import headers
from pc_gym.files.columns import Column, read_columns
from pc_gym.files.sentences import NameFeatures
from pc_gym.files.tables import Table, read_table
from pc_gym.files.text import about, loosely, note
from pc_gym.trees.names import listed, refuse_repeats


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
    return cells[-1] in (str(len(cells) - 1), str(len(cells))) and cells in (
        [str(i + first) for i in range(len(cells))] for first in (0, 1)
    )


class Features:
    """Reads the table once. `columns` gives its values for some items."""

    def __init__(self, source: Any, table: Table | None = None, named: int | None = None) -> None:
        """`named` is the column of the items' names, if that is known."""
        self.source, self.named = source, named
        with about(source):
            self.table = table or read_table(source)

    def _name_column(self, leaves: Iterable[str]) -> int:
        """The column that matches most leaves, else one headed "name", else the first of text."""
        table, wanted = self.table, set(map(loosely, leaves))
        headed, merit = table.find(*headers.NAMES), []
        for j in range(len(table.header)):
            cells = set(table.column(j))
            text = not all(cell.replace(".", "").isdigit() for cell in cells)
            matches = len(wanted & set(map(loosely, cells)))
            merit.append((matches, j == headed, text and len(cells) > len(table.rows) / 2, -j))
        return merit.index(max(merit))

    def cells(self, header: Sequence[str], items: Sequence[str]) -> dict[str, str]:
        """Each item's cell, if it has one, in the column with one of those headers."""
        if (j := self.table.find(*header)) is None:
            return {}
        names = self.table.column(self._name_column(items))
        cell = dict(zip(names, self.table.column(j), strict=True))
        return {item: cell[name] for item, name in match(items, names).items() if cell[name]}

    def columns(self, items: Sequence[str]) -> list[Column]:
        """Each feature, in the order of `items`. An item with no row has missing values."""
        with about(self.source):
            named = self._name_column(items) if self.named is None else self.named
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
            header, row = self.table.header, dict(zip(names, self.table.rows, strict=True))
            rows = [row[pairs[item]] if item in pairs else [""] * len(header) for item in items]
            # Row numbers would pass on the file's order, which may give the tree away.
            used = [
                j
                for j in range(len(header))
                if j not in (named, self.table.find(*headers.IMAGES))
                and not _is_row_numbers(self.table.column(j))
            ]
            return read_columns([header[j] for j in used], [[row[j] for row in rows] for j in used])


def read_features(source: Any) -> Features | NameFeatures:
    """From a table, or from the word "names" unless a file is called so."""
    means_names = isinstance(source, str) and source == "names" and not Path(source).is_file()
    return NameFeatures() if means_names else Features(source)
