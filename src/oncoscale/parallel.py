"""The one parallel map: threads, or a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from oncoscale.errors import OncoscaleError

T = TypeVar("T")
R = TypeVar("R")

#: Told a step's label, the tasks done and the tasks in all.
Progress = Callable[[str, int, int], None]
#: Seconds without a result before a cluster is asked whether it has workers.
_PATIENCE = 1.0


@dataclass(frozen=True)
class _Workers:
    threads: int | None = None
    client: Any = None
    progress: Progress | None = None


_WORKERS: ContextVar[_Workers | None] = ContextVar("workers", default=None)


@contextmanager
def workers(
    *, threads: int | None = None, scheduler: str | None = None, progress: Progress | None = None
) -> Iterator[None]:
    """Choose where the analyses inside a ``with`` block run. Results do not depend on the choice.

    Parameters
    ----------
    threads
        How many threads to use; by default one for each core.
    scheduler
        The address of a Dask scheduler to send tasks to. Tasks hold the cohort's data.
    progress
        Called with a step's label, the tasks done and the tasks in all.
    """
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if scheduler else None
        stack.callback(_WORKERS.reset, _WORKERS.set(_Workers(threads, client, progress)))
        yield


def pmap(function: Callable[[T], R], tasks: Iterable[T], *, label: str = "") -> list[R]:
    """Apply ``function`` to each task and return the results in order.

    The function and its tasks must pickle, and a result must depend on its task alone: cut work into
    tasks by the data, never by the number of workers. A map inside a task runs in that task's thread.
    """
    chosen = _WORKERS.get() or _Workers()
    listed = list(tasks)
    results = []
    with serial_algebra(), ExitStack() as stack:
        for result in _results(function, listed, chosen, stack):
            results.append(result)
            if chosen.progress and label:
                chosen.progress(label, len(results), len(listed))
    return results


def local_map(function: Callable[[T], R], tasks: Iterable[T]) -> list[R]:
    """`pmap` in this process's threads, for work on its own files or on whole tables, which no cluster is sent."""
    with workers(threads=(_WORKERS.get() or _Workers()).threads):
        return pmap(function, tasks)


def streamed_map(function: Callable[[T], R], tasks: Iterator[T]) -> list[R]:
    """`local_map` of tasks that are costly to make and to hold. The next ones are made while the last are worked on."""
    threads = (_WORKERS.get() or _Workers()).threads or _cores()
    if threads == 1:
        return list(map(function, tasks))
    futures: list[Future[R]] = []
    with ThreadPoolExecutor(threads) as pool:
        try:
            for task in tasks:
                futures.append(pool.submit(_Job(function, task)))
                if len(futures) > threads:
                    futures[-threads - 1].result()
        finally:  # an earlier task's error comes first, as it would on one thread
            results = [future.result() for future in futures]
    return results


def _results(
    function: Callable[[T], R], tasks: Sequence[T], chosen: _Workers, stack: ExitStack
) -> Iterator[R]:
    threads = min(chosen.threads or _cores(), len(tasks))
    if chosen.client is not None:
        futures = [chosen.client.submit(_Job(function, task), pure=False) for task in tasks]
        return _gathered(futures, chosen.client)
    if threads <= 1:
        return map(function, tasks)
    pool = ThreadPoolExecutor(threads)
    stack.callback(pool.shutdown, cancel_futures=True)
    return pool.map(lambda task: _Job(function, task)(), tasks)


def _gathered(futures: Sequence[Any], client: Any) -> Iterator[Any]:
    """A cluster may start workers only when it is given tasks, so one without any is waited for, aloud."""
    told = False
    for future in futures:
        while not future.done():
            try:
                future.exception(timeout=_PATIENCE)  # waits, without fetching the result
            except TimeoutError:
                if not (told or client.nthreads()):
                    told = True
                    logging.getLogger("oncoscale").warning(
                        f"The Dask scheduler at {client.scheduler.address} has no workers, so the run waits for "
                        "one. Start one with `dask worker`, or press Ctrl-C and run without --scheduler."
                    )
        yield future.result()


class _Job:
    """A task with its function, opaque to Dask, which would rebuild the containers inside it."""

    def __init__(self, function: Callable[[Any], Any], task: Any) -> None:
        self.function, self.task = function, task

    def __call__(self) -> Any:
        with workers(threads=1), serial_algebra():
            return self.function(self.task)


def serial_algebra() -> AbstractContextManager[object]:
    """Hold NumPy's BLAS to one thread. Threads of its own would fight the map's, and sum in another order."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> Any:
    import numpy  # noqa: F401  (only loaded libraries are found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise OncoscaleError("a scheduler needs Dask: install oncoscale with its [dask] extra") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OncoscaleError(f"cannot reach the Dask scheduler at {address}: {error}") from None
