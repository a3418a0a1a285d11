"""Work on several cores. BLAS keeps to one meanwhile, since its threads and ours would fight."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Generic, TypeVar

from threadpoolctl import ThreadpoolController

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")
_MAX_THREADS = 8
_in_task = ContextVar("in_task", default=False)


class _SharedLimit:
    """The limit is the whole process's, so of several callers only the last may lift it."""

    def __init__(self) -> None:
        self._libraries = ThreadpoolController()
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_blas_thread = _SharedLimit()


class _Task(Generic[_Answer]):
    """Work for a pool, which the caller may take back if no thread has begun it."""

    def __init__(self, pool: ThreadPoolExecutor, work: Callable[[], _Answer]) -> None:
        # A copy of this context holds NumPy's error state.
        context = copy_context()
        context.run(_in_task.set, True)
        self._work: Callable[[], _Answer] = lambda: context.run(work)
        self.future = pool.submit(self._work)

    def take_back(self) -> None:
        if self.future.cancel():
            self.future = Future()
            try:
                self.future.set_result(self._work())
            except Exception as error:  # raised in its turn, so that the first fault is named
                self.future.set_exception(error)


def threaded_map(
    function: Callable[[_Item], _Answer], items: Iterable[_Item], ahead: int
) -> Iterator[_Answer]:
    """`map`, in order, with at most `ahead` items in hand.

    The caller works instead of waiting, so that there are no more busy threads than cores.
    """
    if _in_task.get() or (helpers := min(os.cpu_count() or 1, _MAX_THREADS) - 1) == 0:
        yield from map(function, items)
        return
    tasks: deque[_Task[_Answer]] = deque()

    def next_answer() -> _Answer:
        for task in tasks:
            if tasks[0].future.done():
                break
            task.take_back()
        return tasks.popleft().future.result()

    with one_blas_thread():
        pool = ThreadPoolExecutor(helpers)
        try:
            for item in items:
                tasks.append(_Task(pool, partial(function, item)))
                if len(tasks) > ahead:
                    yield next_answer()
            while tasks:
                yield next_answer()
        finally:
            pool.shutdown(cancel_futures=True)
