"""From a user's file to bytes and text."""

import gzip
import re
import unicodedata
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet

MAX_BYTES = 2**26
BUNDLED = Path(__file__).parent.parent / "data"

# One legacy encoding a script: among those of one script, a guess from a few names is poor.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)


class InputNote(UserWarning):
    """Says how a file was understood, where it could have been meant otherwise."""


def loosely(name: str) -> str:
    """A name without the differences that do not matter: case, underscores, a last full stop."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("_", " ")
    return " ".join(plain.split()).removesuffix(".")


def note(message: str) -> None:
    warnings.warn(message, InputNote, stacklevel=2)


@contextmanager
def about(source: Any) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except ValueError as error:
        named = isinstance(source, Path) or (isinstance(source, str) and len(source) < 250)
        raise ValueError(f"{source}: {error}" if named else str(error)) from error


def locate(source: Any, bundled_suffix: str) -> Path:
    """The file at a path, or the bundled example of that name."""
    path = Path(source)
    if source == "animals" and not path.is_file():
        return BUNDLED / f"animals{bundled_suffix}"
    if path.is_dir() or not path.exists():
        raise ValueError(
            "this is a folder, not a file" if path.is_dir() else "there is no such file"
        )
    return path


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzip."""
    with path.open("rb") as file:
        try:
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            content = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"the gzip file is cut short or damaged ({error})") from None
    if len(content) > MAX_BYTES:
        raise ValueError(f"the content is over the limit of {MAX_BYTES // 2**20} MB")
    return content


def decode(content: bytes) -> str:
    """Text with Unix line ends."""
    return unix_lines(decode_exactly(content))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_fences(text: str) -> str:
    """Those that pasting from Markdown leaves."""
    return re.sub(r"(?m)^```\w*$", "", text)


def is_comment(line: str) -> bool:
    return line[:1] == "#" and line[1:2].isspace()


def decode_exactly(content: bytes) -> str:
    encoding = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError("this is not text; save it as CSV, xlsx, Newick or NEXUS")
    text = content.decode(encoding).rstrip("\x1a")
    if "\0" in text:
        raise ValueError(f"line {text.count(chr(10), 0, text.index(chr(0))) + 1} holds a NUL byte")
    if not text.strip():
        raise ValueError("the file is empty")
    if not encoding.lower().startswith(("utf", "ascii")):
        note(
            f"a file is not UTF-8 and was read as {encoding}; if names look wrong, save it as UTF-8"
        )
    return text
