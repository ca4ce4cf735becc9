"""An ordered map in which the calling thread works too, so that N threads means N."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from dynfeat._base.errors import Error

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024
_JOBS_A_THREAD = 3  # enough to even out their sizes


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Lazy, with a bounded number of items in hand. `work` should release the GIL."""
    if not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS:
        raise Error(f"threads must be from 1 to {MAX_THREADS}, not {threads!r}")
    return map(work, items) if threads == 1 else _with_helpers(work, iter(items), threads)


def read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """A second thread makes the next item while the caller works on this one."""
    from concurrent.futures import ThreadPoolExecutor

    remaining = ([item] for item in items)
    with ThreadPoolExecutor(1, "dynfeat") as pool:
        coming: Future[list[Item]] = pool.submit(next, remaining, [])
        while found := coming.result():
            coming = pool.submit(next, remaining, [])
            yield found.pop()


def _with_helpers(
    work: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    def run_here(call: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            future.set_result(call())
        except Exception as error:  # raised in its turn, after the results before it
            future.set_exception(error)
        return future

    jobs: deque[tuple[Item, Future[Result]]] = deque()
    failure: Exception | None = None
    pool = ThreadPoolExecutor(threads - 1, "dynfeat")
    try:
        while True:
            try:
                while failure is None and len(jobs) < _JOBS_A_THREAD * threads:
                    item = next(items)
                    jobs.append((item, pool.submit(work, item)))
            except Exception as error:
                failure = error
            if not jobs:
                break
            # Rather than wait for the next result, take a job that no helper has started.
            for number in range(len(jobs)):
                if jobs[0][1].done():
                    break
                item, future = jobs[number]
                if future.cancel():
                    jobs[number] = (item, run_here(lambda: work(item)))  # noqa: B023
            yield jobs.popleft()[1].result()
        if failure is not None and not isinstance(failure, StopIteration):
            raise failure
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
