"""Exact leave-one-out scores, without refitting.

At a node, a row of weight w, leverage h and residual e would have been predicted with the error
e/(1−h) and the variance σ²/w(1−h). Dividing each node's probability by that predictive density
gives its probability without the row, so hyperparameters are learnt without the row as well.
The prior itself, and so the scaling of the columns, stays as it was for all the rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from posterity.analyses.regression.fit import Fit
from posterity.analyses.regression.posterior import Posterior
from posterity.analyses.regression.residuals import Residuals, Scorer
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, in_chunks, quiet
from posterity.numerics.special import log_sum_exp
from posterity.statistics.batches import Block, Source

_CHUNK_CELLS = 2**17
_FULL_LEVERAGE = 1e-11
_EDGE = 1e-9
_MOST_WIDENINGS = 6


class LeaveOneOut(NamedTuple):
    """Each row as predicted from all the others.

    Attributes:
        rows: The rows' positions in the table, from 0.
        log_density: The log predictive density of each response.
        residual: The response less its predicted mean.
    """

    rows: Indices
    log_density: Floats
    residual: Floats

    @property
    def total(self) -> float:
        """The sum of the log densities. Higher is better."""
        return float(self.log_density.sum())

    @property
    def se(self) -> float:
        """The standard error of that sum, as an estimate of the score on new rows."""
        return float(np.sqrt(len(self.rows)) * self.log_density.std())

    @property
    def rmse(self) -> float:
        """The root mean squared residual."""
        return float(np.hypot.reduce(self.residual, initial=0) / np.sqrt(len(self.rows)))

    def __repr__(self) -> str:
        return f"<Leave-one-out: log score {self.total:.5g} ± {self.se:.2g}, RMSE {self.rmse:.4g}>"


@quiet
def leave_one_out(fit: Fit, source: Source) -> LeaveOneOut:
    """One pass, or more if leaving a row out moves the hyperparameter beyond its grid."""
    quadrature, posterior = fit.quadrature, fit.whole
    points = np.zeros(1) if quadrature is None else quadrature.points
    for _ in range(_MOST_WIDENINGS):
        if quadrature is not None:
            step, extra = points[1] - points[0], len(points) // 4 + 2
            points = points[0] + step * np.arange(-extra, len(points) + extra)
            posterior = quadrature.at(points)
        rows, log_density, residual, edge = source.scan(_Scorer(posterior)).T
        if quadrature is None or edge.max() < _EDGE:
            return LeaveOneOut(rows.astype(np.intp), log_density, residual)
    raise InputError(
        f"Without row {rows[edge.argmax()]:.0f} (counting from 0), the others leave the noise "
        f"undetermined. Use more rows, or give {option('noise_variance')}."
    )


def residuals_of(fit: Fit) -> Scorer:
    """Rows against their predictions from the others, at the most probable hyperparameter."""
    return quiet(_Scorer(fit.whole.peak()).residuals)


class _Scorer:
    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self.shrunk = (posterior.strengths[:, None] * posterior.spreads).mT
        self.chunk = _CHUNK_CELLS // max(posterior.log_joint.size, posterior.spectrum.values.size)

    def __call__(self, blocks: Iterator[Block]) -> Floats:
        return np.vstack([self._of_block(block) for block in blocks])

    def _of_block(self, block: Block) -> Floats:
        return in_chunks(lambda rows: self._of_rows(block, rows), len(block.values), self.chunk)

    def _of_rows(self, block: Block, rows: slice) -> Floats:
        """Each row's position, log density and residual, and its mass at the grid's ends."""
        posterior, positions = self.posterior, block.positions[rows]
        weights = np.ones(len(positions)) if block.weights is None else block.weights[rows]
        slack, error = self._slack_and_error(block.values[rows], weights)
        df = posterior.df - 1
        if df <= 0 or not slack.all():
            row = rows.start + int(slack.min(axis=(0, 2)).argmin())
            raise InputError(
                f"The response{block.place(row)} cannot be predicted from the others. Use fewer "
                f"terms, more rows or {option('prior', 'ridge')}."
            )
        scale = self._scale(weights, slack, error)
        standard = Normal._of(0.0, 1.0) if df == np.inf else StudentT._of(df, 0.0, 1.0)
        logs = standard._link_logpdf(error / slack / scale) - np.log(scale)
        without = posterior.log_shares[:, None] - logs
        log_density = -log_sum_exp(log_sum_exp(without), axis=0)
        shares = np.exp(without + log_density[:, None])
        residual = (shares * error / slack).sum(axis=(0, 2))
        edge = shares[..., [0, -1]].sum(axis=(0, 2))
        return np.column_stack([positions, log_density, residual, edge])

    def residuals(self, values: Floats, weights: Floats) -> Residuals:
        """At the first node. A row that the others cannot predict scores zero."""
        slack, error = self._slack_and_error(values, weights)
        t = np.where(slack > 0, error / slack / self._scale(weights, slack, error), 0.0)[0, :, 0]
        if (df := self.posterior.df - 1) < np.inf:  # close to the normal score of Student's t
            t = np.nan_to_num(np.sign(t) * np.sqrt((df - 0.5) * np.log1p(t * t / df)))
        return Residuals(values[:, -1] - np.nan_to_num(error / slack)[0, :, 0], t, t, weights)

    def _scale(self, weights: Floats, slack: Floats, error: Floats) -> Floats:
        """Of each row's prediction from the others."""
        df, variance = self.posterior.df, self.posterior.variance[:, None]
        if df < np.inf:
            left = df * variance - weights[:, None] * error**2 / slack
            variance = np.maximum(left, 1e-16 * df * variance) / (df - 1)
        return np.asarray(np.sqrt(variance / (weights[:, None] * slack)))

    def _slack_and_error(self, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """1 − h and e, shaped (patterns, rows, strengths).

        Each is its least-squares value plus what shrinkage adds, which keeps its digits where the
        fit almost passes through the row.
        """
        spectrum = self.posterior.spectrum
        problem, products = spectrum.problem, spectrum.problem.products
        if problem.centred:
            values = (values - products.origin) - products.offset
        elif problem.proper_intercept:
            values = np.column_stack([np.ones(len(values)), values])
        x, y = values[:, :-1], values[:, -1]
        inverses = np.where(spectrum.values > 0, 1 / spectrum.values, 0.0)
        left = x @ spectrum.basis * inverses[:, None]
        leverages, parts = weights[:, None] * left**2, left * spectrum.scores[:, None]
        slack = 1 - problem.centred * weights / products.weight - leverages.sum(axis=-1)
        error = y - spectrum.shift @ x.T - parts.sum(axis=-1)
        free = (slack > _FULL_LEVERAGE) & (np.count_nonzero(inverses, axis=1) < problem.dof)[
            :, None
        ]
        slack, error = (slack * free)[..., None], (error * free)[..., None]
        return slack + leverages @ self.shrunk, error + parts @ self.shrunk
