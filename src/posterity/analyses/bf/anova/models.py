"""Every model between a null and the full one, and what they say together of each term."""

from itertools import combinations

import numpy as np
from scipy import special

from posterity.analyses.bf.anova.grid import sum_grid
from posterity.analyses.bf.anova.lattice import TOLERANCE, sum_lattice
from posterity.analyses.bf.anova.model import Model
from posterity.analyses.bf.nested import Nesting
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Mask
from posterity.numerics.special import log_sum_exp

_MOST_ON_A_GRID = 3
_QUICK_ROUNDS = 5
_WORST = 1e-2


def integrate(model: Model) -> tuple[float, float]:
    """The log Bayes factor against the grand mean alone, and its estimated error."""
    if not model.dimensions:
        return 0.0, 0.0
    if model.dimensions <= _MOST_ON_A_GRID:
        return sum_grid(model)
    if model.dimensions == _MOST_ON_A_GRID + 1:
        # The whole grid still costs less than a lattice that is slow to settle.
        log_bf, error = sum_lattice(model, _QUICK_ROUNDS)
        return (log_bf, error) if error <= TOLERANCE else sum_grid(model)
    log_bf, error = sum_lattice(model)
    if not error <= _WORST:
        raise AccuracyError(
            "The effects are too entangled to integrate to 1%. Leave out the highest interaction."
        )
    return log_bf, error


def every_model(nesting: Nesting) -> Mask:
    """Which terms each model has, from the null to the full. An interaction needs its parts."""
    added, terms = nesting.added, range(len(nesting.margins))
    extras = [extra for size in range(len(added) + 1) for extra in combinations(added, size)]
    has = np.array([[term in nesting.null + extra for term in terms] for extra in extras])
    return np.asarray(has[~(has @ nesting.margins & ~has).any(axis=1)])


def inclusion(has: Mask, log_bf: Floats, nesting: Nesting) -> dict[str, Floats]:
    """For each term that the null lacks, its probabilities and its inclusion Bayes factors.

    All models are equally probable beforehand. "log_bf" is the change in the odds of those with
    the term against the rest. "log_bf_matched" compares only the models that can lose the term
    with those that can gain it, so that a main effect gets no credit for an interaction.
    """

    def log_mean(chosen: Mask) -> Floats:
        total = log_sum_exp(np.where(chosen, log_bf[:, None], -np.inf), axis=0)
        return np.asarray(total - np.log(chosen.sum(axis=0)))

    parts, tested = nesting.margins, ~has[0]
    can_lose, can_gain = has & ~(has @ parts), ~has & ~(~has @ parts.T)
    found = {
        "prior": has.mean(axis=0),
        "probability": np.minimum(special.softmax(log_bf) @ has, 1),
        "log_bf": log_mean(has) - log_mean(~has),
        "log_bf_matched": log_mean(can_lose) - log_mean(can_gain),
    }
    return {name: values[tested] for name, values in found.items()}
