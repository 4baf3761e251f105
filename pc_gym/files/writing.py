"""Writing files so that nothing is lost and text stays text."""

import csv
import io
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock


def refuse_read_only(path: Path) -> None:
    # The mode is read too, because the system lets an administrator write to anything.
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise ValueError(f"{path} is read-only, and is left as it is")


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a kill leaves the old one or the new one.

    A link stays a link, and the file keeps its permissions.
    """
    refuse_read_only(path)
    real = path.resolve()
    temporary = real.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(as_bytes(content))
        if real.exists():
            shutil.copymode(real, temporary)
        temporary.replace(real)
    finally:
        temporary.unlink(missing_ok=True)


_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text_cell(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def from_text_cell(cell: str) -> str:
    """Undo `as_text_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text_cell, row) for row in rows)
    return text.getvalue()


def whole_lines(path: Path) -> list[bytes]:
    """A log's lines, less a last one that a kill has torn."""
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def append_line(path: Path, line: str) -> None:
    """Put a line on disk before returning, in place of a torn last line if there is one."""
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)
        file.write(line.encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def claim(path: Path) -> Iterator[None]:
    """Keep other processes off a file. The system frees the lock if this one is killed."""
    real = path.resolve()
    try:
        lock = filelock.FileLock(real.with_name(f".{real.name}.lock")).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"{path} is in use by another process") from None
    with lock:
        yield
