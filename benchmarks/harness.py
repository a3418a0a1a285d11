"""Timing, memory, and the outcome of one row."""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# posterity promises probabilities to 1e-6, and the references are good to about as much.
TOLERANCE = 2e-6
# Of timing, for each side. On a shared machine, a disturbance can outlast a shorter spell.
LEAST_SECONDS = 1.0


@dataclass(frozen=True)
class Outcome:
    """The printed figures of a row. It counts only if it is both `met` and `correct`."""

    ours: str
    peer: str
    measured: str
    goal: str
    met: bool
    correct: bool


@dataclass(frozen=True)
class Case:
    """A named row. Nothing is built or imported for it until `measure` is called."""

    name: str
    measure: Callable[[], Outcome]


def best_time(work: Callable[[], object]) -> float:
    """The fastest of several runs, which is the one least disturbed by other processes."""
    times: list[float] = []
    while sum(times) < (LEAST_SECONDS if len(times) >= 5 else 2.5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def race(
    ours: Callable[[], Any], peer_seconds: float, goal: float, check: Callable[[Any], bool]
) -> Outcome:
    """Time `ours` against a peer. Its first run, untimed, gives the answer to `check`."""
    correct = check(ours())
    seconds = best_time(ours)
    ratio = peer_seconds / seconds
    measured = f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"
    times = duration(seconds), duration(peer_seconds)
    return Outcome(*times, measured, f"{goal:.3g}x", ratio >= goal, correct)


def run_r(script: str, rows: str, program: str = "Rscript") -> str:
    """What an R script prints, given `rows` on its standard input."""
    command = [program, "-e", script]
    return subprocess.run(command, input=rows, capture_output=True, text=True, check=True).stdout


def peak_megabytes(work: Callable[[], Any]) -> tuple[float, Any]:
    """Run picklable `work` in a fresh process. Give its peak memory, and the answer."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run_and_weigh, work).result()


def _run_and_weigh(work: Callable[[], Any]) -> tuple[float, Any]:
    answer = work()
    return resident_megabytes(), answer


def resident_megabytes() -> float:
    """This process's peak resident size."""
    if sys.platform == "linux":
        # Linux's ru_maxrss starts at the parent's size, and the parent has the peers loaded.
        kibibytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
        return int(kibibytes) * 1024 / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
