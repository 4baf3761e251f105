"""xlsx workbooks, through openpyxl."""

import io
import re
import warnings
import zipfile
from typing import Any

from pc_gym.files.cells import Rows, as_cell
from pc_gym.files.text import MAX_BYTES, note

MAX_CELLS = MAX_BYTES // 2
SHEET_ROWS = 2**20

# openpyxl gives these only in the mode that takes far more time and memory.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v\s*/>|<v></v>)?</c>'
)


class _Refusal(ValueError):
    """Ours, unlike the many kinds of error that openpyxl raises for damage."""


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def workbook_rows(content: bytes) -> Rows:
    """The fullest visible sheet, with each merged cell's value throughout its range."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and the like
            sheets = _read_sheets(content)
    except _Refusal:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:150]
        raise ValueError(f"this is not a whole xlsx workbook ({reason})") from None
    filled = {
        title: sum(len(row) - row.count("") for row in rows) for title, (rows, _) in sheets.items()
    }
    if not filled:
        raise ValueError("the workbook has no visible sheet")
    fullest = max(filled, key=filled.__getitem__)
    if sum(map(bool, filled.values())) > 1:
        note(f"the workbook has several sheets; using the fullest, {fullest!r}")
    rows, xml = sheets[fullest]
    if formula := _UNCOMPUTED.search(xml):
        raise ValueError(
            f"the formula in cell {formula[1].decode()} has no stored value;"
            " open the workbook in a spreadsheet program and save it again"
        )
    _fill_merged(rows, [cells.decode() for cells in _MERGED.findall(xml)])
    return rows


def _read_sheets(content: bytes) -> dict[str, tuple[Rows, bytes]]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 2 * MAX_BYTES:
            raise _Refusal(f"the workbook unpacks to over {2 * MAX_BYTES // 2**20} MB")
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: (_rows(sheet), sheet._get_source().read()) for sheet in visible}


def _rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # the stated size may be a million empty rows
    rows, cells = list[list[str]](), 0
    for row in sheet.iter_rows():
        cells += len(row)
        if cells > MAX_CELLS or len(rows) == SHEET_ROWS:
            raise _Refusal(
                f"a sheet is over the limit of {MAX_CELLS:,} cells or {SHEET_ROWS:,} rows"
            )
        rows.append(list(map(_cell, row)))
    return rows


def _cell(cell: Any) -> str:
    """Text keeps its indentation, by spaces or by style, since a sheet may be an outline."""
    if not isinstance(cell.value, str):
        return as_cell(cell.value)
    indent = int(cell.alignment.indent) if cell.has_style else 0
    return str("  " * indent + cell.value).rstrip()


def _fill_merged(rows: Rows, ranges: list[str]) -> None:
    """No range reaches beyond the cells that are in use."""
    from openpyxl.utils import range_boundaries

    width, cells = max(map(len, rows), default=0), 0
    for left, top, right, bottom in map(range_boundaries, ranges):
        covered, right = rows[top - 1 : bottom], min(right, width)
        cells += len(covered) * width
        if cells > 4 * MAX_CELLS:
            raise ValueError("the workbook has too many merged cells; unmerge them")
        if covered and any(covered[0][left - 1 : left]):
            value = covered[0][left - 1]
            for row in covered:
                row += [""] * (right - len(row))
                row[left - 1 : right] = [value] * (right - left + 1)


def workbook_bytes(rows: Rows) -> bytes:
    """One sheet in which every cell is text, so that none is run as a formula."""
    import openpyxl

    book, content = openpyxl.Workbook(), io.BytesIO()
    for i, row in enumerate(rows, 1):
        for j, text in enumerate(row, 1):
            if text:
                book.active.cell(i, j, text).data_type = "s"
    book.active.freeze_panes = "A2"
    book.save(content)
    return content.getvalue()
