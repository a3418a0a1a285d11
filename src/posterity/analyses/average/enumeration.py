"""The exact sum over every model, in bounded memory."""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

from posterity.analyses.average.evidence import Evidence
from posterity.analyses.average.space import Space
from posterity.analyses.average.sweep import Nodes, Sweep, substitute
from posterity.numerics.arrays import Floats, Mask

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
    standard_errors: Floats | None = None


def can_enumerate(space: Space) -> bool:
    """Whether there are few enough models to visit them all."""
    terms = len(space.free)
    return terms <= MOST_TERMS or (
        terms <= _MOST_LIMITED_TERMS and _most_models(space) <= _MOST_LIMITED_MODELS
    )


def enumerate_models(space: Space, evidence: Evidence, top: int, progress: Progress) -> Findings:
    """Sum over every model, and keep the `top` most probable."""
    terms, leaders, expected = len(space.free), _Leaders(top), _most_models(space)

    def weigh(leaves: Nodes, unexplained: Floats) -> tuple[Floats, Floats]:
        log_weights, shrinkage = evidence(unexplained, leaves.columns)
        log_weights += space.log_prior.take(leaves.size)
        leaders.offer(leaves, log_weights)
        progress(leaders.seen / expected)
        return log_weights, shrinkage

    needs = [0] * terms
    for child, parent in space.needs:
        needs[child] |= 1 << parent
    sweep = Sweep(space, space.widths.tolist(), needs, weigh)
    root, zero = space.root[..., None], np.zeros(1, np.intp)
    sums = sweep.run(Nodes(root[space.held :, space.held :], zero, zero, zero + space.held))
    best, log_weights = leaders.ranked(terms)
    shares = np.exp(log_weights - log_weights[0])
    return Findings(
        log_odds=sweep.log_masses[1] - sweep.log_masses[0],
        means=substitute(root, sums.means)[:-1, 0],
        log_mass=float(sums.log_mass[0]),
        best=best,
        log_weights=log_weights,
        sample=best,
        shares=shares / shares.sum(),
        models=leaders.seen,
    )


def _most_models(space: Space) -> int:
    return sum(comb(len(space.free), size) for size in range(space.largest + 1))


class _Leaders:
    """The heaviest leaves so far."""

    def __init__(self, count: int) -> None:
        self._count, self._threshold, self.seen = count, -np.inf, 0
        self._codes, self._logs = np.empty(0, np.intp), np.empty(0)

    def offer(self, leaves: Nodes, log_weights: Floats) -> None:
        self.seen += len(log_weights)
        entrants = np.flatnonzero(log_weights > self._threshold)
        self._codes = np.concatenate([self._codes, leaves.code[entrants]])
        self._logs = np.concatenate([self._logs, log_weights[entrants]])
        if len(entrants) and len(self._logs) > self._count:
            kept = self._logs.argpartition(-self._count)[-self._count :]
            self._codes, self._logs = self._codes[kept], self._logs[kept]
            self._threshold = self._logs[0]

    def ranked(self, terms: int) -> tuple[Mask, Floats]:
        order = np.argsort(-self._logs)
        return self._codes[order, None] & (1 << np.arange(terms)) > 0, self._logs[order]
