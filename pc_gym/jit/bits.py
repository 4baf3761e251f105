"""The processor's instructions on the bits of a word."""

from typing import Any

from numba import extending, types


def _count_bits(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), word, types.int64)

    return types.int64(word), generate


count_bits: Any = extending.intrinsic(_count_bits)  # for kernels only
