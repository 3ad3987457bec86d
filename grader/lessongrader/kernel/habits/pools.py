"""Pools of processes become one thread of the kernel.

A real pool needs semaphores in /dev/shm, which is outside the run's folder. In the kernel, and one
at a time, its tasks are also recorded, and draw the same random numbers on every run.
"""

import concurrent.futures
import multiprocessing.context
import multiprocessing.pool
import multiprocessing.queues
import threading
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import wrapt


def _pool(
    processes: int | None = None,
    initializer: Callable[..., object] | None = None,
    initargs: Iterable[Any] = (),
    maxtasksperchild: int | None = None,
) -> multiprocessing.pool.ThreadPool:
    return multiprocessing.pool.ThreadPool(1, initializer, initargs)


class _Executor(concurrent.futures.ThreadPoolExecutor):
    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: tuple[Any, ...] = (),
        max_tasks_per_child: int | None = None,
    ) -> None:
        super().__init__(1, initializer=initializer, initargs=initargs)


def _one_job(parallel: Any) -> None:
    """joblib is behind scikit-learn's `n_jobs`."""
    for backend in ("loky", "multiprocessing"):
        if backend in parallel.BACKENDS:
            parallel.BACKENDS[backend].effective_n_jobs = lambda *_, **__: 1


def _only_threads(keras: Any) -> None:
    keras.utils.PyDataset.use_multiprocessing = property(lambda _: False, lambda *_: None)


def install() -> None:
    locks: Any = threading
    # Even a pool of threads asks its context for a queue, and that for semaphores.
    context = SimpleNamespace(SimpleQueue=lambda: multiprocessing.queues.SimpleQueue(ctx=locks))
    for owner, name, value in (
        (multiprocessing.pool, "get_context", lambda: context),
        (multiprocessing, "Pool", _pool),
        (multiprocessing.context.BaseContext, "Pool", staticmethod(_pool)),
        (concurrent.futures, "ProcessPoolExecutor", _Executor),
    ):
        setattr(owner, name, value)
    wrapt.register_post_import_hook(_one_job, "joblib.parallel")
    wrapt.register_post_import_hook(_only_threads, "keras")
