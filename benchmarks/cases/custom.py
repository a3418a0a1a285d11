"""The evidence of a user's own model, against SciPy's nested adaptive quadrature.

The peer is told the peak's height and a box around it, which `custom` has to find for itself.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, best_time, race

GOAL = 2
PRIOR_SD = 5.0


def cases() -> Iterator[Case]:
    for size in (1, 2, 3):
        yield Case(f"custom, logistic evidence, {size}-dimensional", partial(measure, size))


def measure(size: int) -> Outcome:
    from scipy import integrate

    rng = np.random.default_rng(size)
    x = rng.normal(size=(size, 100))
    signed = x * np.sign(x.sum(axis=0) + rng.logistic(size=100))

    def log_likelihood(*slopes):
        return -np.logaddexp(0, -np.stack(slopes, axis=-1) @ signed).sum(axis=-1)

    def ours():
        return po.custom(log_likelihood, [po.Normal(0, PRIOR_SD)] * size)

    mode = np.array(ours().map)
    top = log_likelihood(*mode)

    def density(*slopes):
        return np.exp(log_likelihood(*slopes) - top - 0.5 * np.dot(slopes, slopes) / PRIOR_SD**2)

    def peer() -> float:
        box = [(centre - 2, centre + 3) for centre in mode]
        total = integrate.nquad(density, box, opts={"epsabs": 0, "epsrel": 1e-6})[0]
        return top + np.log(total) - size * np.log(PRIOR_SD * np.sqrt(2 * np.pi))

    expected = peer()
    return race(ours, best_time(peer), GOAL, lambda fit: abs(fit.log_evidence - expected) < 2e-6)
