"""Where compiled kernels are kept between processes.

Numba's own cache misses an edit to a kernel in another file, and two processes that save at
once can give two signatures the same file. Here a file's name says exactly what is in it.
"""

import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


def hash_sources(package: Path) -> str:
    """A digest of the whole package: a kernel may read a constant from any of its files."""
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


SOURCES = hash_sources(Path(__file__).parent)
before_first_compile: list[Callable[[], None]] = []


class _Files:
    """One file for each signature of a kernel."""

    def __init__(self, folder: str, kernel: str) -> None:
        self.folder, self.kernel = Path(folder), kernel

    def _path(self, key: object) -> Path:
        signature = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self.folder / f"{self.kernel}.{SOURCES}.{signature}.kernel"

    def load(self, key: object) -> Any:
        with suppress(Exception):  # missing or damaged, so it is compiled again
            return pickle.loads(self._path(key).read_bytes())
        while before_first_compile:
            before_first_compile.pop()()
        return None

    def save(self, key: object, code: object) -> None:
        draft = self.folder / f"{uuid.uuid4().hex}.tmp"
        draft.write_bytes(dumps(code))
        draft.replace(self._path(key))
        for path in self.folder.glob("*.kernel"):
            if SOURCES not in path.name:
                path.unlink(missing_ok=True)


def attach(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Cache a kernel in the folder Numba picks. With none writable, it compiles each time."""
    with suppress(RuntimeError):
        cache = FunctionCache(function)
        cache._cache_file = _Files(cache.cache_path, cache._impl.filename_base)
        dispatcher._cache = cache
