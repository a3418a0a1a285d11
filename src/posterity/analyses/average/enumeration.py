"""The exact sum over every model, in bounded memory."""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

from posterity.analyses.average.evidence import Evidence
from posterity.analyses.average.leaders import Leaders, PrioritySample
from posterity.analyses.average.space import Space
from posterity.analyses.average.sweep import Nodes, Sweep, substitute
from posterity.numerics.arrays import Floats, Mask

LISTED = 10
MOST_TERMS = 30
# A size limit lets more terms in, while a model's code fits one integer and the models are few.
_MOST_LIMITED_TERMS = 62
_MOST_LIMITED_MODELS = 1 << 22

Progress = Callable[[float], None]


class Findings(NamedTuple):
    """What a sum over the models found.

    Attributes:
        log_odds: The log posterior odds that each free term is in the model.
        means: The mean weight of each of the space's scaled columns.
        log_mass: The log of Σ prior weight × Bayes factor; NaN if a search cannot tell.
        best: The most probable models, in order, as the free terms that each has.
        log_weights: Their log prior weights plus log Bayes factors.
        sample: The models that stand for all in intervals, with `shares` that sum to one.
        models: How many models were summed, or visited.
        omitted: The probability of the models that an enumeration only samples.
        standard_errors: Of a search's inclusion probabilities.
    """

    log_odds: Floats
    means: Floats
    log_mass: float
    best: Mask
    log_weights: Floats
    sample: Mask
    shares: Floats
    models: int
    omitted: float = 0.0
    standard_errors: Floats | None = None


def can_enumerate(space: Space) -> bool:
    """Whether there are few enough models to visit them all."""
    terms = len(space.free)
    return terms <= MOST_TERMS or (
        terms <= _MOST_LIMITED_TERMS and _most_models(space) <= _MOST_LIMITED_MODELS
    )


def enumerate_models(
    space: Space, evidence: Evidence, top: int, progress: Progress, seed: int
) -> Findings:
    """Sum over every model, and keep the best, and `top` that stand for all."""
    terms, expected, seen = len(space.free), _most_models(space), 0
    leaders, sample = Leaders(LISTED), PrioritySample(top, seed)

    def weigh(leaves: Nodes, unexplained: Floats) -> tuple[Floats, Floats]:
        nonlocal seen
        log_weights, shrinkage = evidence(unexplained, leaves.columns)
        log_weights += space.log_prior.take(leaves.size)
        leaders.offer(leaves.code, log_weights)
        sample.offer(leaves.code, log_weights)
        progress((seen := seen + len(log_weights)) / expected)
        return log_weights, shrinkage

    needs = [0] * terms
    for child, parent in space.needs:
        needs[child] |= 1 << parent
    sweep = Sweep(space, space.widths.tolist(), needs, weigh)
    root, zero = space.root[..., None], np.zeros(1, np.intp)
    sums = sweep.run(Nodes(root[space.held :, space.held :], zero, zero, zero + space.held))
    (best, log_weights), (sampled, logs) = leaders.ranked(), sample.ranked()
    log_mass, bits = float(sums.log_mass[0]), 1 << np.arange(terms)
    certain = np.exp(logs[logs > sample.threshold] - log_mass)
    omitted = max(1 - float(certain.sum()), 0.0) if len(certain) < seen else 0.0
    drawn = len(logs) - len(certain)  # they share what is left, which is known exactly
    shares = np.append(certain, np.full(drawn, omitted / max(drawn, 1)))
    return Findings(
        log_odds=sweep.log_masses[1] - sweep.log_masses[0],
        means=substitute(root, sums.means)[:-1, 0],
        log_mass=log_mass,
        best=best[:, None] & bits > 0,
        log_weights=log_weights,
        sample=sampled[:, None] & bits > 0,
        shares=shares / shares.sum(),
        models=seen,
        omitted=omitted,
    )


def _most_models(space: Space) -> int:
    return sum(comb(len(space.free), size) for size in range(space.largest + 1))
