"""Reported against true error: `python -m benchmarks.honesty [WORD ...] [--problems N]`.

A trial makes a random problem, often an extreme one, and solves it twice: by posterity, and by a
closed form, mpmath or a much finer rule. The true error must always be within the stated accuracy,
and within the reported error in 99% of problems. A NaN, a warning, a hang or any exception is a
failure, so trials also assert that intervals are in order. Each module's `routines()` yields a
`Routine` for each quadrature routine; `rules.py` is an example.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchmarks.suite import discover
from benchmarks.trials import run_trials


class Errors(NamedTuple):
    """Of one problem.

    Attributes:
        true: The largest distance from the reference.
        blur: How far the reference itself, or rounding of the inputs, may be off.
    """

    reported: float
    true: float
    blur: float = 1e-13


@dataclass(frozen=True)
class Routine:
    """One quadrature routine.

    Attributes:
        stated: The accuracy that the manual promises.
        quick: How many problems the tests solve, which should take about 0.3 s.
        share: The share of the problems to solve, for an approximation whose reference is slow.
    """

    name: str
    trial: Callable[[np.random.Generator], Errors]
    stated: float = 1e-6
    quick: int = 5
    share: float = 1.0


@dataclass(frozen=True)
class Verdict:
    """The largest true error, and the shares of problems within the two bounds."""

    problems: int
    largest: float
    within_reported: float
    within_stated: float
    seconds: float
    failures: list[str]

    @property
    def honest(self) -> bool:
        return self.within_stated == 1 and self.within_reported >= 0.99 and not self.failures


def all_routines() -> list[Routine]:
    return discover(__name__, "routines")


def judge(routine: Routine, problems: int) -> Verdict:
    start = time.process_time()
    trials, failures = run_trials(routine.name, routine.trial, problems)
    reported, true, blur = np.array(trials or [[np.nan] * 3], dtype=float).T
    return Verdict(
        len(trials),
        true.max(),
        np.mean(true <= reported + blur),
        np.mean(true <= routine.stated + blur),
        time.process_time() - start,
        [f"seed {failure.seed}: {failure.error}" for failure in failures],
    )
