"""Hashes that change when an option, the file it names, a policy or a user's code does.

No hash sees everything that code depends on, so resuming also replays some saved episodes.
"""

import dis
import hashlib
import inspect
import sysconfig
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from pc_gym.files.contents import is_file, split_choice
from pc_gym.trees.tree import Tree

_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_CONSTANTS = (str, bytes, int, float, tuple, frozenset, Path, type(None))


def fingerprint(value: Any) -> Any:
    """A value that JSON can hold. A mapping keeps its keys, so a change can be named."""
    return _Walk().visit(value)


class _Walk:
    def __init__(self) -> None:
        self.seen: dict[int, Any] = {}  # holds each object, so that its id is not reused

    def visit(self, value: Any) -> Any:
        if isinstance(value, str | Path):
            return _file_or_text(value)
        if isinstance(value, int | float | None):
            return value
        if isinstance(value, Tree):
            return joblib.hash(value.to_newick())
        if id(value) in self.seen:
            return "seen before"
        self.seen[id(value)] = value
        if isinstance(value, Mapping):
            return {str(name): self.visit(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return joblib.hash([self.visit(part) for part in value])
        return self.visit(self._parts(value))

    def _parts(self, value: Any) -> list[Any]:
        """What an object's behaviour depends on."""
        if isinstance(value, ModuleType):
            return [value.__name__, getattr(value, "__file__", None)]
        if isinstance(value, FunctionType):
            return _function_parts(value)
        if isinstance(value, type):
            return _class_parts(value)
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, set | frozenset | bytes):
            return sorted(map(repr, value))
        if hasattr(value, "get_parameters"):  # a Stable-Baselines3 model
            return [value.policy]
        if hasattr(value, "get_params"):  # a scikit-learn model
            return [type(value), value.get_params(deep=False)]
        if hasattr(value, "toarray"):  # a sparse matrix
            return [joblib.hash(value)]
        if hasattr(value, "state_dict"):  # a torch module
            return [value.state_dict()]
        if hasattr(value, "__array__"):
            return [joblib.hash(value.numpy(force=True) if hasattr(value, "detach") else value)]
        has_telling_state = _is_users(type(value)) or type(value).__module__.startswith("pc_agents")
        return [type(value), getattr(value, "__dict__", None) if has_telling_state else None]


def _file_or_text(text: str | Path) -> Any:
    name, number = split_choice(text)
    if not is_file(name):
        return str(text)
    with Path(name).open("rb") as file:
        return [hashlib.file_digest(file, "sha256").hexdigest(), number]


def _is_users(code: Any) -> bool:
    """Whether a module, class or function belongs to neither this project nor a library."""
    module = inspect.getmodule(code)
    if module is None or module.__name__ == "__main__":
        return True
    if module.__name__.split(".")[0] in ("pc_gym", "pc_agents"):
        return False
    source = getattr(module, "__file__", None)
    return source is not None and not any(map(Path(source).is_relative_to, _LIBRARIES))


def _class_parts(cls: type) -> list[Any]:
    parts = [cls.__qualname__, inspect.getmodule(cls)]
    if not _is_users(cls):
        return parts
    members = [getattr(member, "__func__", member) for member in vars(cls).values()]
    methods = [member for member in members if isinstance(member, FunctionType)]
    return [*parts, cls.__bases__, methods, vars(cls).get("options")]


def _function_parts(function: FunctionType) -> list[Any]:
    parts = [function.__qualname__, inspect.getmodule(function)]
    if not _is_users(function):
        return parts
    codes = list(_nested_code(function.__code__))
    constants = [c for code in codes for c in code.co_consts if not isinstance(c, CodeType)]
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    instructions = [(code.co_code.hex(), code.co_names) for code in codes]
    defaults = function.__defaults__, function.__kwdefaults__
    return [*parts, instructions, constants, defaults, cells, _globals_read(function, codes, cells)]


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _globals_read(function: FunctionType, codes: list[CodeType], cells: list[Any]) -> list[Any]:
    """The settings and code that a function names, in its own module or in a user's other one.

    Lists, dicts and globals that it assigns are left out: they are as often logs and counters.
    """
    steps = [step for code in codes for step in dis.get_instructions(code)]
    assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    names = sorted({name for code in codes for name in code.co_names} - assigned)
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    for module in [*values, *cells]:
        if isinstance(module, ModuleType) and _is_users(module):
            values += [vars(module)[name] for name in names if name in vars(module)]
    return [
        value
        for value in values
        if isinstance(value, (*_CONSTANTS, ModuleType))
        or callable(value)
        or any(hasattr(value, mark) for mark in ("__array__", "get_parameters"))
    ]
