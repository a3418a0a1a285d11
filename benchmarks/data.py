"""Simulated counts, in the shapes that make rates easy or hard."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Shape:
    """True rates are Beta with this mean and concentration; trials are log-uniform."""

    seed: int
    mean: float
    concentration: float
    trials: tuple[int, int]


SHAPES = {
    "typical": Shape(seed=1, mean=0.1, concentration=50, trials=(10, 1_000)),
    "sparse": Shape(seed=2, mean=0.01, concentration=100, trials=(5, 200)),
    "no spread": Shape(seed=3, mean=0.3, concentration=1e15, trials=(10, 1_000)),
    "large counts": Shape(seed=4, mean=0.05, concentration=5_000, trials=(10_000, 100_000)),
}


def counts(shape_name: str, size: int | tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Successes and trials."""
    shape = SHAPES[shape_name]
    rng = np.random.default_rng([shape.seed, *np.atleast_1d(size)])
    trials = np.exp(rng.uniform(*np.log(shape.trials), size)).round().astype(np.int64)
    rates = rng.beta(shape.mean * shape.concentration, (1 - shape.mean) * shape.concentration, size)
    return rng.binomial(trials, rates), trials
