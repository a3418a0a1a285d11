"""Simulation-based calibration: `python -m benchmarks.calibration [WORD ...] [--fits N]`.

A trial draws parameters from the prior, simulates data, fits them, and gives the posterior's
quantile of the truth for each test quantity. If the posterior is right, those are uniform. One
quantity must depend on the data too, such as the log likelihood, since the prior passes otherwise.
Each module's `studies()` yields a `Study` for each model; `controls.py` is an example.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import stats

from benchmarks.suite import discover
from benchmarks.trials import run_trials

# Of about a hundred right posteriors, one would fail in one run of ten.
SIGNIFICANCE = 0.001


@dataclass(frozen=True)
class Study:
    """One model.

    Attributes:
        trial: Gives each test quantity's quantile, by name. Trials may differ in their names.
        wrong: Whether the posterior is wrong on purpose, so that it has to be caught.
        quick: How many fits the tests make, which should take about 0.3 s.
    """

    name: str
    trial: Callable[[np.random.Generator], Mapping[str, float]]
    wrong: bool = False
    quick: int = 30


@dataclass(frozen=True)
class Verdict:
    """How uniform a study's quantiles were.

    Attributes:
        worst: The least uniform quantity. `distance` is its Kolmogorov distance from uniform.
        p: Its p-value, multiplied by the number of tests made.
        coverage: The share of all quantiles inside the central 95%.
    """

    fits: int
    worst: str
    distance: float
    p: float
    coverage: float
    seconds: float
    failures: list[str]

    @property
    def uniform(self) -> bool:
        return bool(self.p >= SIGNIFICANCE)


def all_studies() -> list[Study]:
    return discover(__name__, "studies")


def rank_among(draws: np.ndarray, truth: float, rng: np.random.Generator) -> float:
    """The truth's quantile among posterior draws: exactly uniform, however few or tied they are."""
    below, tied = np.sum(draws < truth), np.sum(draws == truth)
    return float(below + rng.uniform(0, tied + 1)) / (len(draws) + 1)


def judge(study: Study, fits: int) -> Verdict:
    start = time.process_time()
    trials, failures = run_trials(study.name, study.trial, fits)
    problems = [f"seed {failure.seed}: {failure.error}" for failure in failures]
    names = dict.fromkeys(name for trial in trials for name in trial)
    quantiles = {n: np.array([float(t[n]) for t in trials if n in t]) for n in names}
    if not trials or not all(np.isfinite(values).all() for values in quantiles.values()):
        return Verdict(len(trials), "", np.nan, 0, np.nan, 0, problems or ["a quantile is NaN"])
    tests = {name: _uniformity(values) for name, values in quantiles.items()}
    worst = min(tests, key=lambda name: tests[name][1])
    distance, p = tests[worst]
    coverage = np.mean(abs(np.concatenate(list(quantiles.values())) - 0.5) <= 0.475)
    seconds = time.process_time() - start
    return Verdict(
        len(trials), worst, distance, min(1, p * len(tests)), coverage, seconds, problems
    )


def _uniformity(quantiles: np.ndarray) -> tuple[float, float]:
    """Kolmogorov's test is weak in the tails, so the normal scores' spread is tested too."""
    kolmogorov = stats.kstest(quantiles, "uniform")
    squares = np.sum(stats.norm.ppf(np.clip(quantiles, 1e-12, 1 - 1e-12)) ** 2)
    spread = stats.chi2(len(quantiles))
    p_spread = 2 * min(spread.cdf(squares), spread.sf(squares))
    return kolmogorov.statistic, 2 * min(kolmogorov.pvalue, p_spread)
