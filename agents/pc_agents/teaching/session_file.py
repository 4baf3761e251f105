"""A session's file: one JSON object a line, only ever added to."""

import json
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pc_agents.evaluation.task import MAX_SEED
from pc_agents.teaching.events import Event
from pc_gym.checks import whole
from pc_gym.files.text import note
from pc_gym.files.writing import append_line, write_whole

FORMAT = 2  # every line of format 1 is one of format 2
KIND = "pc-gym teaching session"


class SessionFile:
    """With no path it is empty, and keeps nothing."""

    def __init__(self, path: Path | None, seed: int | None) -> None:
        self.path, self.seed = path, secrets.randbelow(MAX_SEED + 1) if seed is None else seed
        self.is_new = not (path and path.exists() and path.stat().st_size)
        self.format, self.lacks_line_end, self.is_open = FORMAT, False, True

    def replay(self, apply: Callable[[Event], None]) -> None:
        for line, event in () if self.is_new else self._read():
            try:
                apply(event)
            except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
                raise ValueError(
                    f"{self.path}, line {line}, is damaged: {_damage(event, error)}."
                    " Mend or delete that line"
                ) from None

    def _read(self) -> Iterator[tuple[int, Any]]:
        assert self.path
        with self.path.open("rb") as file:
            header = _parse(first := file.readline(1000))
            if not isinstance(header, dict) or header.get("kind") != KIND:
                raise ValueError(f"{self.path} is not a teaching session, and is left as it is")
            if header.get("format") not in range(1, FORMAT + 1):
                raise ValueError(
                    f"{self.path} has format {header.get('format')!r};"
                    f" this version reads up to {FORMAT}"
                )
            self.format, self.seed = (
                header["format"],
                whole("seed", header.get("seed"), 0, MAX_SEED),
            )
            self.lacks_line_end = not first.endswith(b"\n")
            for line, text in enumerate(file, 2):
                event, ended = _parse(text), text.endswith(b"\n")
                if event is None and not ended:
                    note(f"the last line of {self.path} was cut short by a crash, and is ignored")
                elif text.strip():
                    self.lacks_line_end = not ended
                    yield line, event

    def add(self, event: Event) -> Event:
        """Put an event on disk, and return it as it would be read."""
        if not self.is_open:
            raise ValueError("this session is closed")
        line = json.dumps(event, ensure_ascii=False)
        if self.path:
            self._prepare(self.path)
            append_line(self.path, line)
        return dict(json.loads(line))

    def _prepare(self, path: Path) -> None:
        if self.lacks_line_end:  # as some editors leave it
            with path.open("ab") as file:
                file.write(b"\n")
        if self.is_new or self.format != FORMAT:
            header = json.dumps({"kind": KIND, "format": FORMAT, "seed": self.seed}).encode()
            events = b"" if self.is_new else path.read_bytes().partition(b"\n")[2]
            write_whole(path, header + b"\n" + events)
        self.is_new, self.lacks_line_end, self.format = False, False, FORMAT


def _damage(event: Any, error: Exception) -> str:
    """What is wrong with a line, in the format's words and not in Python's."""
    if not isinstance(event, dict):
        return "it is not a whole JSON object"
    if isinstance(error, KeyError):
        return f"it lacks the field {error}"
    return str(error) if type(error) is ValueError else "a field holds the wrong kind of value"


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return None
