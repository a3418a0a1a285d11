"""Linear regression with every coefficient's interval, against scikit-learn."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, best_time, race

ROWS, COLUMNS = 200_000, 100
PRIORS: dict[str, dict[str, Any]] = {
    "ridge, ml2": {"method": "ml2"},
    "flat": {"prior": "flat"},
    "g": {"prior": "g"},
    "Zellner-Siow": {"prior": "zs"},
    "normal": {"prior": "normal(0, 3)"},
    "spike and slab": {"prior": "point(0) + normal(0, 3)"},
}


def cases() -> Iterator[Case]:
    yield Case("regress, 200,000 x 100 (BayesianRidge)", partial(large, {}))
    yield Case("regress, the same, R² near 1", partial(large, {}, noise=1e-4))
    for name, options in PRIORS.items():
        yield Case(f"regress, the same, {name}", partial(large, options))
    yield Case(
        "regress, the same, ard (ARDRegression)",
        partial(large, {"prior": "ard"}, "ARDRegression", goal=2),
    )


@cache
def table(noise: float) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(5)
    x = rng.normal(size=(ROWS, COLUMNS)) + rng.normal(size=(ROWS, 1))
    return x, 3 + x @ rng.uniform(0.5, 2, COLUMNS) + noise * rng.normal(size=ROWS)


@cache
def peer(name: str, noise: float) -> tuple[float, np.ndarray]:
    from sklearn import linear_model

    model = getattr(linear_model, name)()
    return best_time(partial(model.fit, *table(noise))), model.coef_


def large(
    options: dict[str, Any], name: str = "BayesianRidge", noise: float = 2.0, goal: float = 10
) -> Outcome:
    """With so many rows every prior gives the peer's coefficients, to a small part of an sd."""
    seconds, expected = peer(name, noise)

    def check(interval: tuple[np.ndarray, np.ndarray]) -> bool:
        low, high = np.array(interval)[:, 1:]
        return bool((abs((low + high) / 2 - expected) < 0.01 * (high - low)).all())

    x, y = table(noise)
    return race(lambda: intervals(x, y, options), seconds, goal, check)


def intervals(x: np.ndarray, y: np.ndarray, options: dict[str, Any]) -> Any:
    return po.regress(x, y, **options).coefficients.interval()
