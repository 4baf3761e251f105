"""Choices without branches, for loops over episodes.

Python's `if`, `min` and `max` can turn into masked stores there, which some processors do ten
times more slowly than plain ones.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types


@extending.intrinsic  # type: ignore[untyped-decorator]
def select(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`, in the type of the second choice."""
    result = types.unliteral(if_false)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    return result(types.boolean, result, result), generate


def _of_two_floats(instruction: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        function = builder.module.declare_intrinsic(
            instruction, [kind], ir.FunctionType(kind, [kind, kind])
        )
        return builder.call(function, arguments)

    return extending.intrinsic(lambda typing_context, a, b: (a(a, a), generate))


# `max` and `min` of two floats, in the type of the first.
larger = _of_two_floats("llvm.maxnum")
smaller = _of_two_floats("llvm.minnum")
