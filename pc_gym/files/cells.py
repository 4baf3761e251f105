"""A table's cells, which are text."""

import json
import re
from contextlib import suppress
from typing import Any

Rows = list[list[str]]

_NUMBER = re.compile(
    r"[$€£¥]?\s?[+\-−]?(\d[\d.,'’ \u00a0\u202f]*|[.,]\d+)([eE][+\-]?\d+)?\s?[%$€£¥]?"
)
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—"])

# Spaces at the ends and control characters, which no reader of lines or cells keeps.
UNSAFE = r"^\s|\s\Z|[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]"


class Number(str):
    """A cell that was a number already. Its value never depends on how the text is read."""

    value: float


def as_cell(value: Any) -> str:
    """From what a workbook, a DataFrame or JSON holds."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    cell = Number(int(value) if isinstance(value, float) and value.is_integer() else value)
    cell.value = float(cell)
    return cell


def looks_like_number(cell: str) -> bool:
    return isinstance(cell, Number) or bool(_NUMBER.fullmatch(cell))


def holds_numbers(column: list[str]) -> bool:
    """Whether a column is counts, measurements or numeric ids, perhaps with a few odd cells."""
    present = [cell for cell in column if cell.casefold() not in MISSING]
    return sum(map(looks_like_number, present)) > 0.75 * len(present)


def is_unique(column: list[str]) -> bool:
    return all(column) and len(set(column)) == len(column)


def quote(name: str, unsafe: str = UNSAFE) -> str:
    """A name that a form cannot hold as it is, as a JSON string. Others are left alone."""
    if not re.search(unsafe, name) and unquote(name, unsafe) == name:
        return name
    escaped = json.dumps(name, ensure_ascii=False)
    return re.sub(r"[>\x7f-\x9f\u2028\u2029\ufeff]", lambda c: f"\\u{ord(c[0]):04x}", escaped)


def unquote(text: str, unsafe: str = UNSAFE) -> str:
    """Undo `quote`. Quotation marks that it would not have written are part of the name."""
    if text.startswith('"'):
        with suppress(ValueError):
            name: str = json.loads(text)
            if re.search(unsafe, name) or unquote(name, unsafe) != name:
                return name
    return text
