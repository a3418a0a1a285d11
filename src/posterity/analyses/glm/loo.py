"""Leave-one-out predictions of counts, without refitting.

At the most probable strength, a row's linear predictor η is N(m, v). Dividing that by the row's own
likelihood, expanded with the slope s and the curvature c, leaves N(m − v's, v') for the
others alone, where v' = v/(1 − cv). Of a row that a weight repeats, one copy is left out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from posterity.analyses.glm.families import Family, Terms
from posterity.analyses.glm.normals import Normals
from posterity.analyses.regression.residuals import Residuals
from posterity.numerics.arrays import Floats, in_chunks, quiet
from posterity.numerics.special import HALF_LOG_2PI, log_sum_exp
from posterity.statistics.batches import Block

_NODES, _WEIGHTS = hermegauss(16)
_LEAST_SLACK = 1e-9
_CHUNK = 4_096


class _Rows(NamedTuple):
    y: Floats
    size: Floats
    mean: Floats
    variance: Floats
    terms: Terms
    slack: Floats


class Predictor:
    """Each row from the others. With `sized`, the rows' weights are their trials or exposures."""

    def __init__(self, family: Family, normals: Normals, sized: bool) -> None:
        self._family, self._sized = family, sized
        top = normals.log_weights.argmax()
        self._mode, self._mean, self._root = normals.mode, normals.means[top], normals.roots[top]

    def _rows(self, values: Floats, weights: Floats) -> _Rows:
        x, y = values[:, :-1], values[:, -1]
        if x.shape[1] < len(self._mode):
            x = np.column_stack([np.ones(len(x)), x])
        size, loadings = weights if self._sized else np.ones(len(y)), x @ self._root
        mode, variance = x @ self._mode, np.maximum(np.vecdot(loadings, loadings), 1e-200)
        terms = self._family.terms(mode, y, size)
        leverage = terms.curvature * variance * (1.0 if self._sized else np.minimum(weights, 1))
        return _Rows(
            y, size, x @ self._mean, variance, terms, np.maximum(1 - leverage, _LEAST_SLACK)
        )

    @quiet
    def residuals(self, values: Floats, weights: Floats) -> Residuals:
        """The score is the signed root of the fall in deviance from leaving the row out."""
        y, size, mean, variance, terms, slack = self._rows(values, weights)
        pearson = np.nan_to_num(terms.slope / np.sqrt(terms.curvature * slack), posinf=1e50)
        deviance = np.maximum(2 * (self._family.saturated(y, size) - terms.value), 0.0)
        score = np.sign(terms.slope) * np.sqrt(deviance + (1 - slack) * pearson**2)
        return Residuals(
            mean - variance / slack * terms.slope, score, pearson.clip(-1e50), terms.curvature
        )

    def scores(self, blocks: Iterator[Block]) -> Floats:
        """Each row's position, log predictive probability and residual."""

        def of_block(block: Block) -> Floats:
            weights = np.ones(len(block.y)) if block.weights is None else block.weights
            scores = in_chunks(
                lambda rows: self._scores(block.values[rows], weights[rows]), len(weights), _CHUNK
            )
            return np.column_stack([block.positions, scores])

        return np.vstack([of_block(block) for block in blocks])

    @quiet
    def _scores(self, values: Floats, weights: Floats) -> Floats:
        """The likelihood times the others' normal is close to N(m, v), so the nodes go there."""
        family, (y, size, mean, variance, terms, slack) = self._family, self._rows(values, weights)
        centre, spread = mean - variance / slack * terms.slope, variance / slack
        eta = mean + np.sqrt(variance) * _NODES[:, None]
        ratio = (_NODES[:, None] ** 2 - (eta - centre) ** 2 / spread + np.log(slack)) / 2
        logs = family.terms(eta, y, size).value + ratio + np.log(_WEIGHTS)[:, None] - HALF_LOG_2PI
        expected = _WEIGHTS @ family.mean(centre + np.sqrt(spread) * _NODES[:, None])
        log_density = log_sum_exp(logs, axis=0) + family.constant(y, size)
        return np.column_stack([log_density, y - size * expected / _WEIGHTS.sum()])
