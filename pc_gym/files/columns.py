"""What a table's columns hold: numbers, categories or nothing of use."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from pc_gym.files.cells import MISSING, Number
from pc_gym.files.text import loosely
from pc_gym.protocol import Array

MOST_CATEGORIES = 64  # of one column that get a coordinate


def _style(decimal: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}'’ \u00a0\u202f]\d{{3}})+)"
    return re.compile(rf"[+\-−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+\-]?\d+)?")


STYLES = {".": _style(".", ","), ",": _style(",", ".")}  # by decimal mark


class Column(NamedTuple):
    name: str
    kind: str  # "numeric", "categorical", "coordinate" (needs no scaling) or "unused"
    values: Array  # numbers, or the numbers of categories; NaN where missing
    detail: str
    categories: tuple[str, ...] = ()


class _Readings(NamedTuple):
    """A column's different cells, and what each means under each decimal mark."""

    cells: list[str]
    present: list[str]
    numbers: dict[str, Array]  # NaN for a cell that is no number


def _parse(cells: list[str], mark: str) -> Array:
    bare = [cell.strip("$€£¥% \u00a0\u202f") for cell in cells]  # these only scale the column
    fits = np.array(list(map(bool, map(STYLES[mark].fullmatch, bare))), bool)
    text = "\n".join(compress(bare, fits)).replace("−", "-")
    text = re.sub(rf"[^\deE+\-{mark}\n]", "", text).replace(",", ".")
    numbers = np.full(len(cells), np.nan)
    numbers[fits] = list(map(float, text.split()))
    if Number in map(type, cells):  # beside real numbers, text such as "0,1" was meant as text
        for i, cell in enumerate(cells):
            if isinstance(cell, Number) or "," in cell:
                numbers[i] = getattr(cell, "value", np.nan)
    return np.where(np.abs(numbers) < 1e150, numbers, np.nan)


def _readings(cells: list[str]) -> _Readings:
    present = [cell for cell in dict.fromkeys(cells) if cell.casefold() not in MISSING]
    return _Readings(cells, present, {mark: _parse(present, mark) for mark in STYLES})


def read_columns(names: list[str], columns: Iterable[list[str]]) -> list[Column]:
    """One decimal mark serves the whole table, so a column may settle it for the others."""
    readings, marks = list(map(_readings, columns)), set[str]()
    for column in readings:
        point, comma = (~np.isnan(column.numbers[mark]) for mark in ".,")
        marks |= set(compress(".,", [(point & ~comma).any(), (comma & ~point).any()]))
    return [_read(name, column, marks) for name, column in zip(names, readings, strict=True)]


def _read(name: str, readings: _Readings, marks: set[str]) -> Column:
    cells, present, numbers = readings
    fitting = [mark for mark in STYLES if not np.isnan(numbers[mark]).any()]
    if not fitting:
        most = max((list(compress(present, ~np.isnan(n))) for n in numbers.values()), key=len)
        if len(most) > max(0.75 * len(present), 2):
            odd = min(set(present) - set(most))
            raise ValueError(
                f"column {name!r} holds numbers such as {min(most)!r}, but also {odd!r}"
            )
        return _categories(name, cells, {c: loosely(c) for c in present})
    if len(fitting) > 1 and len(marks) != 1 and (unclear := [c for c in present if "," in c]):
        raise ValueError(
            f"in column {name!r}, the comma of {min(unclear)!r} may mark decimals or thousands;"
            " write the numbers with a decimal point and no other mark"
        )
    mark = next((mark for mark in fitting if mark in marks), fitting[0])
    number = dict(zip(present, numbers[mark].tolist(), strict=True))
    return numeric_column(name, np.array([number.get(cell, np.nan) for cell in cells], float))


def numeric_column(name: str, values: Array) -> Column:
    if np.isnan(values).all():
        return Column(name, "unused", values, "empty")
    low, high = np.nanmin(values), np.nanmax(values)
    if low == high:
        return Column(name, "unused", values, "constant")
    return Column(name, "numeric", values, f"{low:g} to {high:g}")


def coordinate_columns(points: Array) -> list[Column]:
    """For [item, dimension] points whose distances already mean something."""
    return [Column(f"dimension {d}", "coordinate", x, "") for d, x in enumerate(points.T, 1)]


def _categories(name: str, cells: list[str], category: dict[str, str]) -> Column:
    counts = Counter(category[cell] for cell in cells if cell in category)
    number = {key: i for i, key in enumerate(sorted(counts))}
    values = np.array(
        [number[category[cell]] if cell in category else np.nan for cell in cells], float
    )
    if len(counts) == 1 or max(counts.values()) == 1:
        return Column(name, "unused", values, "constant" if len(counts) == 1 else "no two alike")
    return Column(name, "categorical", values, f"{len(counts)} values", tuple(number))


def indicators(column: Column) -> tuple[Array, Array]:
    """The commonest categories, and [row, category] 1 where a row has it, or NaN if missing."""
    values = column.values[:, None]
    present, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    common = present[np.argsort(-counts, stable=True)[:MOST_CATEGORIES]]
    return common, np.where(np.isnan(values), np.nan, values == common)
