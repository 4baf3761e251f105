"""Where compiled kernels are kept between processes.

Numba's own cache misses an edit to another file, so it is given a folder named by the hash of
all the sources. It also trusts damaged files, and lets two processes that save at once mix up
their files. Both are guarded against here.
"""

import hashlib
import json
import pickletools
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
import numba
import platformdirs
from numba.core import event

PACKAGE = Path(__file__).parent.parent
before_first_compile: list[Callable[[], None]] = []


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def _choose_folder() -> Path | None:
    """Under the first place that can be written to. With none, kernels compile in each process."""
    install = _digest(f"{PACKAGE} {sys.version} {numba.__version__}".encode())
    sources = _digest(*(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))))
    places = numba.config.CACHE_DIR, PACKAGE / "__pycache__", platformdirs.user_cache_dir("pc_gym")
    for place in filter(None, places):
        folder = Path(place, f"kernels-{install}", sources)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def _remove_other_versions(folder: Path) -> None:
    for other in folder.parent.iterdir():
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)


def _remove_damaged_files(folder: Path) -> None:
    """Read each file that has changed since it was last found whole."""
    record, known, whole = folder / "checked.json", {}, {}
    with suppress(OSError, ValueError, TypeError):
        known = dict(json.loads(record.read_bytes()))
    for path in folder.glob("*/*.nb[ic]"):
        with suppress(OSError):  # another process may be removing it
            stamp = [path.stat().st_size, path.stat().st_mtime_ns]
            if known.get(path.name) == stamp or _is_whole(path):
                whole[path.name] = stamp
                continue
            # A kernel's index and its code files make sense only together.
            for sibling in path.parent.glob(f"{path.name.split('.py3')[0]}.py3*"):
                sibling.unlink(missing_ok=True)
    if whole != known:
        with suppress(OSError):
            record.write_text(json.dumps(whole))


def _is_whole(path: Path) -> bool:
    """Whether a file is a row of complete pickles. Nothing in it is run."""
    with path.open("rb") as file:
        try:
            for _ in range(2 if path.suffix == ".nbi" else 1):
                for _ in pickletools.genops(file):
                    pass
        except ValueError:
            return False
    return True


class _OneWriter(event.Listener, threading.local):  # type: ignore[misc]
    """Holds the folder's lock from when a kernel starts compiling until Numba has saved it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock: filelock.BaseFileLock | None = None  # made anew each time, to survive a fork
        self.depth = 0  # of Numba's own lock, which also spans the saving

    def on_start(self, started: Any) -> None:
        if started.kind == "numba:compiler_lock":
            self.depth += 1
        elif started.data["dispatcher"].py_func.__module__.startswith("pc_gym."):
            while before_first_compile:
                before_first_compile.pop()()
            if not self.lock:
                self.lock = filelock.FileLock(self.folder / "lock")
                self.lock.acquire()

    def on_end(self, ended: Any) -> None:
        if ended.kind == "numba:compiler_lock":
            self.depth -= 1
            if self.depth == 0 and self.lock:
                self.lock.release()
                self.lock = None


FOLDER = _choose_folder()
if FOLDER:
    _remove_other_versions(FOLDER)
    _remove_damaged_files(FOLDER)
    _writer = _OneWriter(FOLDER)
    event.register("numba:compile", _writer)
    event.register("numba:compiler_lock", _writer)


def compile_and_keep(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """`numba.njit` with our cache folder, which a user's own functions do not get."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(FOLDER or "")
    try:
        return numba.njit(cache=FOLDER is not None, **options)(function)
    finally:
        numba.config.CACHE_DIR = usual
