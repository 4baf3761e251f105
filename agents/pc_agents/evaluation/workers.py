"""Where batches of episodes run: here, in threads, in other processes, or on a Ray cluster."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from typing import Any

import joblib

Workers = Callable[[Iterator[Any]], Iterator[Any]]  # from joblib's calls to results, as they end


@contextmanager
def workers(jobs: int, cluster: str | None) -> Iterator[Workers]:
    if not cluster:
        yield joblib.Parallel(jobs, return_as="generator_unordered")
        return
    with (
        _joined(cluster),
        joblib.parallel_config("ray"),
        joblib.Parallel(jobs if jobs > 1 else -1) as parallel,
    ):
        wave = 4 * joblib.effective_n_jobs(parallel.n_jobs)

        def in_waves(calls: Iterator[Any]) -> Iterator[Any]:
            """Ray's backend returns only whole lists, and finished work must reach the journal."""
            while some := list(islice(calls, wave)):
                yield from parallel(some)

        yield in_waves


@contextmanager
def _joined(address: str) -> Iterator[None]:
    """While it is connected, Ray may print warnings on standard output, which is for results."""
    try:
        import ray
        from ray.util.joblib import register_ray
    except ImportError:
        raise ImportError(
            "a cluster needs Ray: in the project's folder, pip install '.[cluster]'"
        ) from None
    was_connected = ray.is_initialized()
    with redirect_stdout(sys.stderr):
        try:
            ray.init(address, ignore_reinit_error=True, log_to_driver=False)
        except (ConnectionError, ray.exceptions.RayError) as error:
            raise ConnectionError(f"cannot join the Ray cluster at {address}: {error}") from error
        register_ray()
        try:
            yield
        finally:
            if not was_connected:
                ray.shutdown()


@contextmanager
def in_threads(count: int) -> Iterator[Workers]:
    """Each call also gets `stop`, an event that is set when nobody waits for it any longer."""
    stop = threading.Event()
    with ThreadPoolExecutor(count) as pool:

        def run(calls: Iterator[Any]) -> Iterator[Any]:
            futures = [
                pool.submit(call, *given, **named, stop=stop) for call, given, named in calls
            ]
            return (future.result() for future in as_completed(futures))

        try:
            yield run
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
