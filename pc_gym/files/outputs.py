"""Lets a command replace only the files that it wrote and that nobody has edited since."""

import hashlib
import json
import os
from pathlib import Path

from pc_gym.files.writing import as_bytes, refuse_read_only, write_whole


class Outputs:
    """The files of one run or session, with their hashes in the hidden file `record`."""

    def __init__(self, record: Path, remedy: str = "move it, or choose another folder") -> None:
        self.record, self.remedy = record, remedy
        self.hashes = _read_record(record)

    @classmethod
    def in_folder(cls, folder: Path) -> Outputs:
        return cls(folder / ".written.json")

    def _name(self, path: Path) -> str:
        """Relative where possible, so that the folder can be moved."""
        real, home = path.resolve(), self.record.parent.resolve()
        return os.path.relpath(real, home) if real.anchor == home.anchor else str(real)

    def adopt(self, path: Path) -> None:
        """Allow a file to be replaced for as long as it stays as it is now."""
        self.hashes[self._name(path)] = _hash_of(path)

    def check(self, path: Path) -> None:
        """Refuse a path if writing there could lose someone's work."""
        if not os.path.lexists(path):
            return
        refuse_read_only(path)
        known = self.hashes.get(self._name(path))
        if known is None:
            raise ValueError(f"{path} exists, and this command did not write it; {self.remedy}")
        if not set(_hash_of(path)) <= set(known):
            raise ValueError(f"{path} was edited after this command wrote it; {self.remedy}")

    def write(self, path: Path, content: str | bytes) -> None:
        self.check(path)
        # Both versions are recorded first, so that the file is known whenever a kill comes.
        new = hashlib.sha256(as_bytes(content)).hexdigest()
        self._save(path, [*_hash_of(path), new])
        write_whole(path, content)
        self._save(path, [new])

    def _save(self, path: Path, hashes: list[str]) -> None:
        self.hashes[self._name(path)] = hashes
        write_whole(self.record, json.dumps(self.hashes, indent=2) + "\n")


def _hash_of(path: Path) -> list[str]:
    """A list of one, or of none if there is no file."""
    if not path.exists():
        return []
    with path.open("rb") as file:
        return [hashlib.file_digest(file, "sha256").hexdigest()]


def _read_record(record: Path) -> dict[str, list[str]]:
    """A missing or damaged record vouches for no file."""
    try:
        return {name: list(hashes) for name, hashes in json.loads(record.read_bytes()).items()}
    except OSError, ValueError, AttributeError, TypeError:
        return {}
