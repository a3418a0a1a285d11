"""`plan`, against the quickest simulation: vectorised NumPy with normal posteriors.

The simulation is timed on `RUNS` experiments and scaled to a standard error of 1e-4. To match
`plan`'s 1e-6 it would take 10,000 times as long again.
"""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

import posterity as po
from benchmarks.harness import Case, Outcome, race

RUNS = 100_000
STANDARD_ERROR = 1e-4
DESIGNS = [(0.1, 0.03, 100_000, 30), (0.5, 0.01, 100_000, 30), (0.04, 0.1, 30_000, 1)]


def cases() -> Iterator[Case]:
    for design in DESIGNS:
        name = "plan rate {0}, {2:,} an arm, looks {3} (simulation)".format(*design)
        yield Case(name, partial(row, *design))


def row(rate: float, lift: float, n: int, looks: int) -> Outcome:
    rng, start = np.random.default_rng(n), time.perf_counter()
    shipped = np.array([simulate(rate, rate * (1 + x), n, looks, rng) for x in (0, lift)])
    variances = shipped * (1 - shipped)
    seconds = (time.perf_counter() - start) * variances.mean() / STANDARD_ERROR**2 / RUNS
    return race(
        lambda: po.plan(baseline=rate, lift=lift, n=n, looks=looks).chances["ship"],
        seconds,
        2,
        lambda ours: bool((abs(ours - shipped) < 4 * np.sqrt(variances / RUNS)).all()),
    )


def simulate(control: float, challenger: float, n: int, looks: int, rng) -> float:
    x, y = np.zeros((2, RUNS))
    shipped, critical = 0, special.ndtri(0.95)
    sizes = np.rint(np.linspace(0, n, looks + 1)).astype(int)
    for size, added in zip(sizes[1:], np.diff(sizes), strict=True):
        x, y = x + rng.binomial(added, control, len(x)), y + rng.binomial(added, challenger, len(y))
        z = (y - x) / np.sqrt(x + y - (x * x + y * y) / size)
        shipped += np.count_nonzero(z >= critical)
        running = abs(z) < critical
        x, y = x[running], y[running]
    return shipped / RUNS
