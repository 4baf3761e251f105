"""Tables as people save them, reduced to a header and rows of text."""

import csv
import io
import re
import zipfile
from typing import Any, NamedTuple

from pc_gym.files.text import MAX_BYTES, decode, locate, note, read_bytes
from pc_gym.files.writing import from_text_cell
from pc_gym.trees.names import MAX_ITEMS

MAX_ROWS = 10 * MAX_ITEMS
MAX_COLUMNS = 20_000
DELIMITERS = ",;\t|"
NAME_HEADERS = ("name", "names", "item", "items", "label", "title", "species", "taxon", "leaf")

Rows = list[list[str]]


class Table(NamedTuple):
    header: list[str]
    rows: Rows  # each as long as the header

    def column(self, number: int) -> list[str]:
        return [row[number] for row in self.rows]

    def find(self, *headers: str) -> int | None:
        """The column under the first of these headers that there is, whatever its case."""
        mine = [header.casefold() for header in self.header]
        return next((mine.index(header) for header in headers if header in mine), None)


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_table(source: Any) -> Table:
    """From a CSV, TSV, gzip or xlsx file, the name of a bundled table, or a DataFrame."""
    if hasattr(source, "reset_index"):
        numbered = source.index.name is None and source.index.dtype.kind == "i"
        frame = source if numbered else source.reset_index(allow_duplicates=True)
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        return Table(list(map(str, frame.columns)), [list(map(_text, row)) for row in cells])
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise ValueError(
            f"a table must be a file's path or a DataFrame, not {type(source).__name__}"
        )
    content = read_bytes(locate(source, ".csv"))
    return tidy(workbook_rows(content) if is_workbook(content) else text_rows(decode(content)))


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell).strip()


def workbook_rows(content: bytes) -> Rows:
    """The fullest sheet."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 2 * MAX_BYTES:
                raise ValueError(f"the workbook unpacks to over {2 * MAX_BYTES // 2**20} MB")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # the stated size may be a million empty rows
            if sheet.sheet_state == "visible":
                sheets[sheet.title] = [list(map(_text, row)) for row in sheet.values if row]
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise ValueError(f"this is not a whole xlsx workbook ({error})") from None
    filled = {
        title: sum(map(bool, (c for row in rows for c in row))) for title, rows in sheets.items()
    }
    fullest = max(filled, key=filled.__getitem__)
    if sum(map(bool, filled.values())) > 1:
        note(f"the workbook has several sheets; using the fullest, {fullest!r}")
    return sheets[fullest]


def text_rows(text: str) -> Rows:
    import clevercsv

    if text.count("\n") > 2 * MAX_ROWS:
        raise ValueError(f"there are over {MAX_ROWS:,} rows, which is the limit")
    text = re.sub(r'\A"?sep=.*\n', "", text)  # Excel's hint
    text = re.sub(r"(?m)^```\w*$", "", text)  # left from pasting Markdown
    # Sniffing takes a second a megabyte; the first lines tell as much.
    sample = text[: text.find("\n", 20_000) + 1 or None]
    dialect = clevercsv.Detector().detect(sample, DELIMITERS)
    if dialect is None:
        raise ValueError("cannot tell what separates the columns; save it as plain CSV")
    # A list of names has no delimiter; this one never occurs.
    reader = csv.reader(
        io.StringIO(text), delimiter=dialect.delimiter or "\x1f", skipinitialspace=True, strict=True
    )
    try:
        return [[from_text_cell(cell.strip()) for cell in row] for row in reader]
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num} is cut short or has a stray quote ({error})"
        ) from None


def tidy(rows: Rows) -> Table:
    """Drop empty rows and columns, and the titles above the header."""
    rows = [row for row in rows if any(row)]
    if not rows:
        raise ValueError("the table is empty")
    width = max(map(len, rows))
    if len(rows) > MAX_ROWS + 1 or width > MAX_COLUMNS or len(rows) * width > MAX_BYTES // 2:
        raise ValueError(
            f"{len(rows):,} rows of {width:,} cells are over the limits of {MAX_ROWS:,} rows,"
            f" {MAX_COLUMNS:,} columns and {MAX_BYTES // 2:,} cells"
        )
    fills = [len(row) - row.count("") for row in rows]
    # A header names every column, except perhaps the first. A title fills few.
    fullest = max(fills)
    start = next(
        i
        for i, fill in enumerate(fills)
        if fill == fullest or (fill == fullest - 1 and not rows[i][0]) or fill > max(fullest / 2, 2)
    )
    header, *body = [row + [""] * (width - len(row)) for row in rows[start:]]
    for row, given in zip(body, rows[start + 1 :], strict=True):
        if any(given[len(rows[start]) :]):
            raise ValueError(
                f"the row {row[0]!r} has more cells than the header; is a quote missing?"
            )
    if not body:
        raise ValueError("the table has a header and no rows")
    used = [j for j in range(width) if header[j] or any(row[j] for row in body)]
    body = [[row[j] for j in used] for row in body if row != header]
    return Table([header[j] for j in used], body)
