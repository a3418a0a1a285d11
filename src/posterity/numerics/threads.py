"""Work on several cores. BLAS keeps to one meanwhile, since its threads and ours would fight."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import TypeVar

from threadpoolctl import ThreadpoolController

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")
_MAX_THREADS = 8
_THREAD_NAME = "posterity"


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


def threaded_map(
    function: Callable[[_Item], _Answer], items: Iterable[_Item], ahead: int
) -> Iterator[_Answer]:
    """`map`, in order, with at most `ahead` items in hand."""
    if threading.current_thread().name.startswith(_THREAD_NAME):
        yield from map(function, items)
        return
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    tasks: deque[Future[_Answer]] = deque()
    with one_blas_thread():
        pool = ThreadPoolExecutor(threads, _THREAD_NAME)
        try:
            for item in items:
                # Each task runs in a copy of this context, which holds NumPy's error state.
                tasks.append(pool.submit(copy_context().run, function, item))
                if len(tasks) > ahead:
                    yield tasks.popleft().result()
            while tasks:
                yield tasks.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
