"""The decorators that compile a function or a method of a part."""

import inspect
from collections.abc import Callable
from functools import cached_property
from types import MethodType
from typing import Any, TypeVar, cast

from pc_gym.jit import cache

F = TypeVar("F", bound=Callable[..., Any])

# Kernels are never given NaN. Saying so lets `min` and `max` use vector instructions.
WITHOUT_NAN = frozenset({"nsz", "nnan"})


class Method:
    """A compiled method. `Part` teaches Numba to call it from other kernels."""

    def __init__(
        self, function: Callable[..., Any], fastmath: frozenset[str] = WITHOUT_NAN
    ) -> None:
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


def _options(fastmath: frozenset[str]) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": set(fastmath)}


def _compiled(function: F, fastmath: frozenset[str]) -> F:
    if next(iter(inspect.signature(function).parameters)) == "self":
        return cast(F, Method(function, fastmath))
    return cast(F, cache.compile_and_keep(function, _options(fastmath)))


def kernel(function: F) -> F:
    """Compile a function, or a method of a part, on first use and keep it on disk."""
    return _compiled(function, WITHOUT_NAN)


def loose_kernel(function: F) -> F:
    """A kernel whose sums may be reordered for speed. Its last bits depend on the processor."""
    return _compiled(function, WITHOUT_NAN | {"reassoc", "contract"})
