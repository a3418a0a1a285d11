"""The search of `average`, against its enumeration of every model."""

from collections.abc import Iterator

import numpy as np

import posterity as po
from benchmarks.distances import Distances, Problem

TABLES = 20


def problems() -> Iterator[Problem]:
    yield Problem(f"average by search, worst of {TABLES} with 20 terms", measure)


def measure() -> Distances:
    true, reported = np.array([errors(np.random.default_rng(seed)) for seed in range(TABLES)]).T
    remark = f"median {np.median(true):.4f}, {(true <= reported).sum()} within the reported error"
    return Distances(reported[true.argmax()], {"inclusion": true.max()}, remark)


def errors(rng):
    """The true error in an inclusion probability, and the reported one."""
    x = rng.normal(size=(80, 20)) + rng.uniform(0, 3) * rng.normal(size=(80, 1))
    y = x @ (rng.normal(0, 0.5, 20) * (rng.random(20) < 0.3)) + rng.normal(size=80)
    exact, found = po.average(x, y), po.average(x, y, method="search")
    return abs(found.inclusion - exact.inclusion).max(), found.error
