"""The decorators that compile a function or a method of a part."""

from collections.abc import Callable
from functools import cached_property
from types import MethodType
from typing import Any, cast

from pc_gym.jit import cache

# Kernels are never given NaN. Saying so lets `min` and `max` use vector instructions.
WITHOUT_NAN = {"nsz", "nnan"}
USUAL = {"error_model": "numpy", "fastmath": WITHOUT_NAN}
WITHOUT_GIL = {**USUAL, "nogil": True}


class Method:
    """A compiled method. `Part` teaches Numba to call it from other kernels."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function, self.options = function, options
        self.translations: dict[tuple[Any, ...], Any] = {}  # for other kernels, by argument types

    @cached_property
    def dispatcher(self) -> Any:
        return cache.compile_and_keep(self.function, self.options)

    def __get__(self, part: Any, owner: type) -> Any:
        if part is None:
            return self
        # Kept in the part's own dict, so that later calls go straight to the compiled code.
        bound = vars(part)[self.function.__name__] = MethodType(self.dispatcher, part.handle)
        return bound


def _compiled[F: Callable[..., Any]](function: F, options: dict[str, Any]) -> F:
    if function.__code__.co_varnames[0] == "self":
        return cast(F, Method(function, options))
    return cast(F, cache.compile_and_keep(function, options))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function, or a method of a part, on first use and keep it on disk."""
    return _compiled(function, USUAL)


def inlined_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that is copied into each caller, so that a loop around it can vectorise."""
    return _compiled(function, {**USUAL, "forceinline": True})


def long_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that runs for long enough to let other threads have the interpreter meanwhile."""
    return _compiled(function, WITHOUT_GIL)


def loose_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose sums may be reordered for speed. Its last bits depend on the processor."""
    return _compiled(function, {**USUAL, "fastmath": {"reassoc", "contract", *WITHOUT_NAN}})
