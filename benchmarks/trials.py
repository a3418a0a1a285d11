"""Random trials, each with a seed of its own, in which a warning or a hang is a failure."""

import multiprocessing
import signal
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

PATIENCE = 30  # seconds of processor time for one trial

_shared: list[Callable[[], Any]] = []  # forked workers inherit this, so closures need no pickling


@dataclass(frozen=True)
class Failure:
    """A trial that gave no answer. `generator(name, seed)` repeats it."""

    seed: int
    error: str


def generator(name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), seed])


def log_uniform(rng: np.random.Generator, low: float, high: float, size: Any = None) -> Any:
    """Sizes and scales that cover every order of magnitude alike."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def run_trials(
    name: str, trial: Callable[[np.random.Generator], Any], count: int
) -> tuple[list[Any], list[Failure]]:
    """The answers of `count` trials, and those that failed."""
    answers, failures = [], []
    previous = signal.signal(signal.SIGVTALRM, _give_up)
    for seed in range(count):
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
        try:
            with warnings.catch_warnings(action="error"):
                answers.append(trial(generator(name, seed)))
        except Exception as error:
            failures.append(Failure(seed, repr(error)))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)
    return answers, failures


def side_by_side(tasks: Sequence[Callable[[], Any]], workers: int) -> Iterator[Any]:
    """The tasks' results in order, from forked processes."""
    _shared[:] = tasks
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        yield from pool.map(_run_shared, range(len(tasks)))


def _run_shared(position: int) -> Any:
    return _shared[position]()


def _give_up(*_: object) -> None:
    raise TimeoutError(f"no answer in {PATIENCE} s")
