"""What a table's columns hold: numbers, categories or nothing of use."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from pc_gym.files.text import loosely
from pc_gym.protocol import Array

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—"])


def _style(decimal: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}'’ \u00a0\u202f]\d{{3}})+)"
    return re.compile(rf"[+\-−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+\-]?\d+)?")


STYLES = {".": _style(".", ","), ",": _style(",", ".")}  # by decimal mark


class Column(NamedTuple):
    name: str
    kind: str  # "numeric", "categorical" or "unused"
    values: Array  # numbers, or the numbers of categories; NaN where missing
    detail: str


def _bare(cell: str) -> str:
    """Without a currency or percent sign, which only scales the column."""
    return cell.strip("$€£¥% \u00a0\u202f")


def _parse(cell: str, mark: str) -> float | None:
    if not STYLES[mark].fullmatch(cell := _bare(cell)):
        return None
    value = float(re.sub(rf"[^\deE+\-{mark}]", "", cell.replace("−", "-")).replace(",", "."))
    return value if abs(value) < 1e150 else None


def read_columns(names: list[str], columns: list[list[str]]) -> list[Column]:
    """One decimal mark serves the whole table, so a column may settle it for the others."""
    cells = {cell for column in columns for cell in column if cell.casefold() not in MISSING}
    readings = {cell: {mark: _parse(cell, mark) for mark in STYLES} for cell in cells}
    marks = {
        next(m for m in r if r[m] is not None)
        for r in readings.values()
        if list(r.values()).count(None) == 1
    }
    return [
        _read(name, column, readings, marks) for name, column in zip(names, columns, strict=True)
    ]


def _read(
    name: str, cells: list[str], readings: dict[str, dict[str, float | None]], marks: set[str]
) -> Column:
    present = sorted(cell for cell in set(cells) if cell in readings)
    fitting = [mark for mark in STYLES if all(readings[c][mark] is not None for c in present)]
    if not present:
        return Column(name, "unused", np.full(len(cells), np.nan), "empty")
    if not fitting:
        numbers = {mark: [c for c in present if readings[c][mark] is not None] for mark in STYLES}
        most = max(numbers.values(), key=len)
        if len(most) > max(0.75 * len(present), 2):
            odd = min(set(present) - set(most))
            raise ValueError(f"column {name!r} holds numbers such as {most[0]!r}, but also {odd!r}")
        return _categories(name, cells, {c: loosely(c) for c in present})
    if len(fitting) > 1 and len(marks) != 1 and (unclear := [c for c in present if "," in c]):
        raise ValueError(
            f"in column {name!r}, the comma of {unclear[0]!r} may mark decimals or thousands;"
            " write the numbers with a decimal point and no other mark"
        )
    mark = next((mark for mark in fitting if mark in marks), fitting[0])
    number = {cell: readings[cell][mark] for cell in present}
    values = np.array([number.get(cell, np.nan) for cell in cells], float)
    low, high = np.nanmin(values), np.nanmax(values)
    if low == high:
        return Column(name, "unused", values, "constant")
    return Column(name, "numeric", values, f"{low:g} to {high:g}")


def _categories(name: str, cells: list[str], category: dict[str, str]) -> Column:
    counts = Counter(category[cell] for cell in cells if cell in category)
    number = {key: i for i, key in enumerate(sorted(counts))}
    values = np.array(
        [number[category[cell]] if cell in category else np.nan for cell in cells], float
    )
    if len(counts) == 1 or max(counts.values()) == 1:
        return Column(name, "unused", values, "constant" if len(counts) == 1 else "no two alike")
    return Column(name, "categorical", values, f"{len(counts)} values")
