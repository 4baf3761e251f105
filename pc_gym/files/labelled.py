"""Rows of features with a true label for each, from a table or from arrays."""

import re
from typing import Any, NamedTuple

import numpy as np

from pc_gym.files.cells import MISSING
from pc_gym.files.columns import Column, indicators, numeric_column, read_columns
from pc_gym.files.tables import MAX_ROWS, Table, read_table
from pc_gym.files.text import loosely, note
from pc_gym.protocol import Array
from pc_gym.trees.names import listed

MAX_POOL_ROWS = 5 * MAX_ROWS
MAX_NUMBERS = 2**25  # rows × columns, with a column for each category
FEWEST_ROWS_FOR_AN_ID = 12  # a shorter column may rise by luck


class LabelledRows(NamedTuple):
    features: Array  # [row, column] finite numbers
    labels: Array
    columns: list[str]


def from_arrays(features: Any, labels: Any) -> LabelledRows:
    """From (X, y). A DataFrame as X is read as a table, so it may have categories and gaps."""
    shape = features.shape if hasattr(features, "shape") else _shape_of_lists(features)
    if len(shape) != 2 or not all(shape):
        raise ValueError(f"X has the shape {shape}; it must be rows x columns")
    _check_size(*shape)
    labels = _array_labels(labels, shape[0])
    if hasattr(features, "reset_index"):
        return _encoded(_frame_columns(features), labels)
    numbers = _array_numbers(features.toarray() if hasattr(features, "toarray") else features)
    return LabelledRows(numbers, labels, [f"x{j}" for j in range(shape[1])])


def read_labelled(source: Any, label: Any) -> LabelledRows:
    """From a table or DataFrame, in which the column `label` holds the labels."""
    if hasattr(source, "reset_index"):
        is_index = label is not None and label in source.index.names
        frame = source.reset_index(label, allow_duplicates=True) if is_index else source
        j = _label_column(list(map(str, frame.columns)), label)
        return from_arrays(frame.iloc[:, np.arange(frame.shape[1]) != j], frame.iloc[:, j])
    table = read_table(source)
    j = _label_column(table.header, label)
    labels = _text_labels(table.column(j))
    return _encoded(_table_columns(table, [i for i in range(len(table.header)) if i != j]), labels)


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_POOL_ROWS or rows * columns > MAX_NUMBERS:
        raise ValueError(
            f"a pool of {rows:,} rows and {columns:,} columns is over the limit of"
            f" {MAX_POOL_ROWS:,} rows and {MAX_NUMBERS:,} numbers"
        )


def _shape_of_lists(features: Any) -> tuple[int, ...]:
    try:
        return tuple(np.shape(features))
    except ValueError:
        raise ValueError("the rows of X are not equally long") from None


def _array_numbers(features: Any) -> Array:
    try:
        if np.iscomplexobj(features):
            raise TypeError("it holds complex numbers")
        numbers = np.ascontiguousarray(features, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"X must hold numbers, not text ({error}); give a DataFrame for categories"
        ) from None
    if not np.isfinite(numbers).all():
        row, column = np.argwhere(~np.isfinite(numbers))[0]
        cause = (
            "NaN; give a DataFrame for missing values"
            if np.isnan(numbers[row, column])
            else "infinity"
        )
        raise ValueError(f"X[{row}, {column}] is {cause}")
    return numbers


def _array_labels(given: Any, rows: int) -> Array:
    if hasattr(given, "notna"):  # pandas has several kinds of missing value
        given = given.astype(object).where(given.notna(), None)
    labels = np.asarray(given, getattr(given, "dtype", object))
    labels = labels[:, 0] if labels.shape == (rows, 1) else labels
    if labels.shape != (rows,):
        raise ValueError(
            f"y has the shape {labels.shape}; X has {rows:,} rows, so give one for each"
        )
    values = labels.tolist()
    _refuse_missing([value is None or value != value or value == "" for value in values], 0, "y")
    if len({isinstance(value, str) for value in values}) > 1:
        values = list(map(str, values))
    labels = np.array(values)
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("y holds infinity, which is no label")
    return labels


def _text_labels(cells: list[str]) -> Array:
    _refuse_missing([cell.casefold() in MISSING for cell in cells], 1, "the data")
    distinct = sorted(set(cells))
    if all(re.fullmatch(r"-?(0|[1-9][0-9]{0,14})([.,]0{1,2})?", cell) for cell in distinct):
        return np.array([int(re.split("[.,]", cell)[0]) for cell in cells])
    if len({loosely(cell) for cell in distinct}) < len(distinct):
        note("some labels differ only in case or spacing, and are kept as different classes")
    return np.array(cells)


def _refuse_missing(is_missing: list[bool], first: int, where: str) -> None:
    if any(is_missing):
        raise ValueError(
            f"the label is missing in {sum(is_missing):,} of the rows, first in row"
            f" {is_missing.index(True) + first:,} of {where}; every row needs its true label"
        )


def _label_column(header: list[str], label: Any) -> int:
    found = [j for j, name in enumerate(header) if name == str(label)]
    found = found or [j for j, name in enumerate(header) if loosely(name) == loosely(str(label))]
    if label is None or len(found) != 1:
        problem = f"{'more than one' if found else 'no'} column is headed {label!r}"
        problem = "this is a table" if label is None else problem
        raise ValueError(
            f"{problem}; set label (--label) to the column of true labels, one of {listed(header)}"
        )
    return found[0]


def _table_columns(table: Table, used: list[int]) -> list[Column]:
    return read_columns([table.header[j] for j in used], map(table.column, used))


def _frame_columns(frame: Any) -> list[Column]:
    """Columns that are already numbers never pass through text."""
    is_numeric = np.array([dtype.kind in "fiub" for dtype in frame.dtypes])
    columns = [
        numeric_column(str(name), values.to_numpy(float, na_value=np.nan))
        for name, values in frame.iloc[:, is_numeric].items()
    ]
    table = read_table(frame.iloc[:, ~is_numeric].reset_index(drop=True))
    return columns + _table_columns(table, list(range(len(table.header))))


def _is_an_id(column: Column) -> bool:
    """Whole numbers that rise down the file would pass on its order, and so often its labels."""
    values = column.values
    is_long = column.kind == "numeric" and len(values) >= FEWEST_ROWS_FOR_AN_ID
    return is_long and bool((np.diff(values) > 0).all() and (values % 1 == 0).all())


def _encoded(columns: list[Column], labels: Array) -> LabelledRows:
    """A category becomes a column of its own, and a missing value its column's mean."""
    blocks, names, unused = [], [], []
    for column in columns:
        if np.isinf(column.values).any():
            raise ValueError(f"column {column.name!r} holds infinity")
        if _is_an_id(column) or column.detail == "no two alike":
            unused.append(column.name)
        elif column.kind == "numeric":
            blocks.append(column.values[:, None])
            names.append(column.name)
        elif column.kind == "categorical":
            kept, block = indicators(column)
            blocks.append(block)
            names += [f"{column.name}={column.categories[int(k)]}" for k in kept]
        _check_size(len(labels), len(names))
    if unused:
        note(f"the columns {listed(unused)} only name or number the rows, and are not used")
    if not blocks:
        raise ValueError("no column of features varies, so there is nothing to learn from")
    features = np.hstack(blocks)
    np.copyto(features, np.nanmean(features, axis=0), where=np.isnan(features))
    return LabelledRows(features, labels, names)
