"""Tables as people save them, reduced to a header and rows of text."""

import csv
import io
import math
import re
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from pc_gym.files import headers
from pc_gym.files.cells import Rows, as_cell, holds_numbers, looks_like_number
from pc_gym.files.text import decode, locate, note, read_bytes, without_fences
from pc_gym.files.workbooks import MAX_CELLS, is_workbook, workbook_rows
from pc_gym.files.writing import from_text_cell
from pc_gym.trees.names import MAX_ITEMS, listed

MAX_ROWS = 10 * MAX_ITEMS
MAX_COLUMNS = 20_000
DELIMITERS = ",;\t|"
MOST_TITLES = 30
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")


class Table(NamedTuple):
    header: list[str]
    rows: Rows  # each as long as the header

    def column(self, number: int) -> list[str]:
        return [row[number] for row in self.rows]

    def find(self, *wanted: str) -> int | None:
        """The column under the first of these headers that there is, whatever its case."""
        mine = [header.casefold() for header in self.header]
        return next((mine.index(header) for header in wanted if header in mine), None)

    def choose(self, given: str | int) -> int:
        """The column that a user names by its header, or by its number from 1."""
        found = self.find(str(given).strip().casefold())
        if found is None and str(given).isdecimal() and 1 <= int(given) <= len(self.header):
            return int(given) - 1
        if found is None:
            raise ValueError(f"there is no column {given!r}; the columns are {listed(self.header)}")
        return found

    def without_header(self) -> Table:
        """With the first row as data, and the columns numbered."""
        return Table([str(j + 1) for j in range(len(self.header))], [self.header, *self.rows])

    def note_unused(self, *used: int | None) -> None:
        if unused := [name for j, name in enumerate(self.header) if j not in used]:
            note(f"the columns {listed(unused)} are not taken as levels or names")


def read_table(source: Any) -> Table:
    """From a CSV, TSV, gzip or xlsx file, the name of a bundled table, or a DataFrame."""
    if hasattr(source, "reset_index"):
        numbered = source.index.name is None and source.index.dtype.kind == "i"
        frame = source if numbered else source.reset_index(allow_duplicates=True)
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        return Table(list(map(str, frame.columns)), [list(map(as_cell, row)) for row in cells])
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise ValueError(
            f"a table must be a file's path or a DataFrame, not {type(source).__name__}"
        )
    content = read_bytes(locate(source, ".csv"))
    return tidy(workbook_rows(content) if is_workbook(content) else text_rows(decode(content)))


def text_rows(text: str) -> Rows:
    if text.count("\n") > 2 * MAX_ROWS:
        raise ValueError(f"there are over {MAX_ROWS:,} rows, which is the limit")
    text = re.sub(r'\A"?sep=.*\n', "", text)  # Excel's hint
    text = without_fences(text)
    delimiter = _delimiter(text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [[from_text_cell(cell.strip()) for cell in row] for row in reader]
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num} is cut short or has a stray quote ({error})"
        ) from None


def _delimiter(text: str) -> str:
    import clevercsv

    # Sniffing takes a second a megabyte; the first lines tell as much.
    sample = text[: text.find("\n", 20_000) + 1 or None]
    if sample.startswith("level 1,"):  # as we write it, whatever the names hold
        return ","
    if sample.count("\t") >= sample.strip().count("\n") > 0:  # even beside a lineage's semicolons
        return "\t"
    dialect = clevercsv.Detector().detect(sample, DELIMITERS)
    if dialect is None:
        raise ValueError("cannot tell what separates the columns; save it as plain CSV")
    return str(dialect.delimiter or "\x1f")  # a list of names has none, and this one never occurs


def tidy(rows: Rows, may_be_ragged: bool = False) -> Table:
    """Drop empty rows and columns, titles, repeats of the header and a row of totals.

    `may_be_ragged` lets rows be longer than the first, which then cannot be a header.
    """
    rows = [
        row for row in rows if any(row) and not all(re.fullmatch(r":?-{3,}:?|", c) for c in row)
    ]
    if not rows:
        raise ValueError("the table is empty")
    width = max(map(len, rows))
    if len(rows) > MAX_ROWS + 1 or width > MAX_COLUMNS or len(rows) * width > MAX_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of {width:,} cells are over the limits of {MAX_ROWS:,} rows,"
            f" {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )
    rows = [[cell.lstrip() if cell[:1].isspace() else cell for cell in row] for row in rows]
    rows = _without_titles(rows, width)
    header, *body = [row + [""] * (width - len(row)) for row in rows]
    table = Table(header, body)
    if not body:
        raise ValueError("the table has a header and no rows")
    long = next((row for row in body if any(row[len(rows[0]) :])), None)
    if long and not (may_be_ragged and first_row_recurs(table)):
        raise ValueError(f"the row {long[0]!r} has more cells than the header; is a quote missing?")
    if header in body and any(map(headers.is_known, header)):
        note("rows that repeat the header are left out")
        body = [row for row in body if row != header]
    while len(body) > 2 and (total := _total(body)):
        note(f"the last row, {total!r}, holds totals and is left out")
        body.pop()
    used = [j for j in range(width) if header[j] or any(row[j] for row in body)]
    return Table([header[j] for j in used], [[row[j] for j in used] for row in body])


def first_row_recurs(table: Table) -> bool:
    """Whether a cell of the first row comes again beneath it, as a header's would not."""
    others = [row for row in table.rows if row != table.header]
    return any(
        name and any(row[j] == name for row in others) for j, name in enumerate(table.header)
    )


def _without_titles(rows: Rows, width: int) -> Rows:
    """A header names every column, except perhaps the first. A title fills few."""
    fills = [len(row) - row.count("") for row in rows]
    fullest = max(fills)
    for i, row in enumerate(rows[:MOST_TITLES]):
        if fills[i] == len(row) == width - 1 > 1 and {len(r) for r in rows[i + 1 :]} == {width}:
            rows = [["", *row], *rows[i + 1 :]]  # R leaves the rows' names without a header
            break
        fill = sum(bool(cell) for cell, _ in groupby(row))  # a merged title fills many cells
        is_full = (
            fill == fullest or fill > max(fullest / 2, 2) or (fill == fullest - 1 and not row[0])
        )
        if is_full or first_row_recurs(Table(row, [r + [""] * len(row) for r in rows[i + 1 :]])):
            if i:
                titles = [next(filter(None, title)) for title in rows[:i]]
                note(f"the rows above the header, {listed(titles)}, are left out")
            return rows[i:]
    return rows


def _total(rows: Rows) -> str | None:
    """The last row's name, if it calls itself a total and holds the sum of some column."""
    names = [cell for cell in rows[-1] if _TOTAL.fullmatch(cell)]
    if not names:
        return None
    rows = [row for row in rows[:-1] if not any(map(_TOTAL.fullmatch, row))] + rows[-1:]
    for *column, last in zip(*rows, strict=True):
        with suppress(ValueError):
            if looks_like_number(last) and holds_numbers(column):
                *numbers, total = (float(cell.replace(",", ".") or 0) for cell in [*column, last])
                if math.isclose(sum(numbers), total, rel_tol=0.01):
                    return names[0]
    return None
