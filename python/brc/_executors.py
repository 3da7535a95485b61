"""Gives Dask, Ray and the executors of the standard library one face."""

import concurrent.futures
import importlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from brc._command import Ending

Task = Callable[[list[str], str], Ending]


class Pending(NamedTuple):
    result: Callable[[], Ending]
    cancel: Callable[[], object]


class Cluster(NamedTuple):
    submit: Callable[[Task, list[str], str], Pending]
    # How many tasks it runs at once.
    size: int


def cluster_of(executor: object) -> Cluster:
    if isinstance(executor, str) and executor == "ray":
        return _of_ray()
    if isinstance(executor, concurrent.futures.Executor):
        return _of_futures(executor, getattr(executor, "_max_workers", None) or os.cpu_count() or 1)
    if hasattr(executor, "get_executor") and hasattr(executor, "nthreads"):
        # Not pure, or Dask would take an earlier call's result for that of today's files.
        return _of_futures(executor.get_executor(pure=False), sum(executor.nthreads().values()))
    raise TypeError(f'executor must be a Dask client, "ray" or a concurrent.futures.Executor, not {executor!r}')


def _of_futures(executor: concurrent.futures.Executor, size: int) -> Cluster:
    def submit(task: Task, words: list[str], folder: str) -> Pending:
        future = executor.submit(task, words, folder)
        return Pending(future.result, future.cancel)

    return Cluster(submit, size)


def _of_ray() -> Cluster:
    try:
        ray: Any = importlib.import_module("ray")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('executor="ray" needs Ray; install brc[ray]') from error
    if not ray.is_initialized():
        ray.init()

    def submit(task: Task, words: list[str], folder: str) -> Pending:
        reference = ray.remote(task).remote(words, folder)
        return Pending(lambda: ray.get(reference), lambda: ray.cancel(reference))

    return Cluster(submit, int(ray.cluster_resources().get("CPU", 1)))
