"""The decorators that compile a function or a method of a part."""

import inspect
from collections.abc import Callable
from functools import cached_property
from types import MethodType
from typing import Any, TypeVar, cast

from pc_gym.jit import cache

F = TypeVar("F", bound=Callable[..., Any])


class Method:
    """A compiled method. `Part` teaches Numba to call it from other kernels."""

    def __init__(self, function: Callable[..., Any], fastmath: set[str] | bool = False) -> None:
        self.function, self.options = function, _options(fastmath)

    @cached_property
    def dispatcher(self) -> Any:
        return cache.compile_and_keep(self.function, self.options)

    def __get__(self, part: Any, owner: type) -> Any:
        if part is None:
            return self
        # Kept in the part's own dict, so that later calls go straight to the compiled code.
        bound = vars(part)[self.function.__name__] = MethodType(self.dispatcher, part.handle)
        return bound


def _options(fastmath: set[str] | bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": fastmath}


def _compiled(function: F, fastmath: set[str] | bool) -> F:
    if next(iter(inspect.signature(function).parameters)) == "self":
        return cast(F, Method(function, fastmath))
    return cast(F, cache.compile_and_keep(function, _options(fastmath)))


def kernel(function: F) -> F:
    """Compile a function, or a method of a part, on first use and keep it on disk."""
    return _compiled(function, False)


def vector_kernel(function: F) -> F:
    """A kernel that meets no NaN, which lets `min` and `max` use vector instructions."""
    return _compiled(function, {"nsz", "nnan"})


def loose_kernel(function: F) -> F:
    """A kernel whose sums may be reordered for speed. Its last bits depend on the processor."""
    return _compiled(function, {"nsz", "nnan", "reassoc", "contract"})
