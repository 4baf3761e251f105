"""Spreads a loop over the episodes of a batch among threads."""

import math
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import numpy as np
from numba import extending, types

from pc_gym.jit.kernels import kernel
from pc_gym.protocol import Array

MAX_THREADS = 1024
SECONDS_A_THREAD = 100e-6  # of work, below which waking a thread costs more than it saves
SECONDS_IN_PYTHON = 200e-6  # for an episode, below which threads would only wait for the GIL


def free_cores() -> int:
    """Those that this process may use. A subprocess is one of several, and so takes one."""
    if multiprocessing.parent_process():
        return 1
    import joblib  # slow to import, and a single environment never gets here

    return int(joblib.cpu_count())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork inherits no threads. They start only when needed."""
    return ThreadPoolExecutor(MAX_THREADS, "pc_gym")


def is_compiled(method: Any) -> bool:
    return bool(extending.is_jitted(method.__func__))


def _take_flag(context: Any, flags: Any, i: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(flags)(context, builder, arguments[0]).data
        zero = context.get_constant(types.uint8, 0)
        return builder.atomic_rmw("xchg", builder.gep(data, [arguments[1]]), zero, "monotonic")

    return types.uint8(flags, types.int64), generate


take_flag: Any = extending.intrinsic(_take_flag)


@kernel
def claim(due: Array, e: int) -> bool:
    """Clear an episode's flag. True for just one of the threads that try, if it was set."""
    return bool(due[e] and take_flag(due, e))


class Threads:
    """Runs `loop(due, …)` in as many threads as its latest timing says are worth it.

    A loop works on the episodes that it can `claim`. Those share nothing that changes, so the
    results are the same on any number of threads.
    """

    def __init__(self, most: int) -> None:
        self.most = most
        self.seconds: dict[str, float] = {}  # that each loop takes for an episode

    def run(self, loop: Callable[..., None], due: Array, *arguments: Any) -> None:
        count = int(np.count_nonzero(due))
        if count > 1 and self.most > 1:
            self._share(loop, count, due.copy(), arguments)
        elif count:
            loop(due.copy(), *arguments)

    def _share(self, loop: Any, count: int, due: Array, arguments: tuple[Any, ...]) -> None:
        each = self.seconds.get(loop.__name__, math.inf)
        threads = int(max(min(self.most, count, count * each / SECONDS_A_THREAD), 1))
        if each == math.inf or (each < SECONDS_IN_PYTHON and not is_compiled(loop)):
            threads = 1
        start = time.thread_time()
        others = [_pool(os.getpid()).submit(loop, due, *arguments) for _ in range(threads - 1)]
        try:
            loop(due, *arguments)
        finally:
            due[:] = False  # after an error, the others claim no more
            wait(others)
        self.seconds[loop.__name__] = (time.thread_time() - start) * threads / count
        for other in others:
            other.result()
