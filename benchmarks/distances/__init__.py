"""How far the approximate methods are from the truth: `python -m benchmarks.distances [WORD ...]`.

A distance is the largest error in a probability. The truth is an enumeration, or 40,000 to 100,000
draws from PyMC with nutpie under the same priors, whose own noise is 0.002 to 0.005. Each module's
`problems()` yields a `Problem` for each design; `regress.py` is an example.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchmarks.suite import discover


class Distances(NamedTuple):
    """The `error` that a result reported, and the true one in each of its parts."""

    reported: float
    true: Mapping[str, float]
    remark: str = ""


@dataclass(frozen=True)
class Problem:
    """One method on one seeded data set."""

    name: str
    measure: Callable[[], Distances]


def all_problems() -> list[Problem]:
    return discover(__name__, "problems")


def long_run(model: Any, draws: int, chains: int = 4, target_accept: float = 0.95) -> Any:
    """The posterior of a compiled model, with `draws` in each chain."""
    import nutpie

    return nutpie.sample(
        model, draws=draws, chains=chains, seed=1, target_accept=target_accept, progress_bar=False
    ).posterior
