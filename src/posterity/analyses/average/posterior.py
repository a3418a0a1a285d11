"""Coefficients and predictions as mixtures, over models and g, of Student's t distributions.

Given a model with least-squares weights b and s = g/(1+g), the weights are multivariate t with
n − 1 degrees of freedom, centre s·b and scale matrix s·(XᵀX)⁻¹·SST·(1 − s·R²)/(n − 1). Under BIC
they have their flat-prior posterior: s = 1, and n − 1 − k degrees of freedom.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from posterity.analyses.average.evidence import hyperprior_of
from posterity.analyses.average.fit import Averaging
from posterity.analyses.average.rules import rules_for_g
from posterity.analyses.average.space import EXACT_FIT
from posterity.distributions.base import Distribution
from posterity.distributions.degenerate import spread_or_point
from posterity.distributions.links import IDENTITY
from posterity.distributions.mixture import Mixture
from posterity.distributions.mixture_quantiles import normal_quantiles
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture, SharedNodes
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, Mask, quiet
from posterity.numerics.special import log_sum_exp

_ERROR = 5e-7
_SAMPLED_ERROR = 2e-3
_TOLERANCE = 1e-5


class _Fits(NamedTuple):
    """Least squares for models with the same number of columns."""

    models: Indices
    columns: Indices
    inverse_root: Floats
    weights: Floats
    unexplained: Floats


class Nodes:
    """The models that stand for all, each at a few values of g. Every array lists the nodes."""

    @quiet
    def __init__(self, averaging: Averaging) -> None:
        self._averaging, space = averaging, averaging.space
        self._shares = averaging.findings.shares[: averaging.mixed]
        self._fits = list(self._least_squares())
        unexplained, columns = np.empty((2, len(self._shares)))
        for fits in self._fits:
            unexplained[fits.models], columns[fits.models] = fits.unexplained, fits.columns.shape[1]
        self.model, g, shares = self._values_of_g(unexplained, columns)
        self.log_weights: Floats = np.log(shares / shares.sum())
        self.shrinkage = 1 / (1 + 1 / g)
        self.df = space.dof - np.where(g == np.inf, columns[self.model], 0)
        left = unexplained[self.model]
        self.sd = space.norms[-1] * np.sqrt((left + (1 - left) / (1 + g)) / self.df)

    def _least_squares(self) -> Iterator[_Fits]:
        space = self._averaging.space
        taken = space.columns_of(self._averaging.findings.sample[: len(self._shares)])
        counts = taken.sum(axis=1)
        for count in np.unique(counts):
            models = np.flatnonzero(counts == count)
            columns = np.nonzero(taken[models])[1].reshape(len(models), count)
            with_response = np.column_stack([columns, np.full(len(models), -1)])
            root = np.asarray(np.linalg.qr(space.root.T[with_response].mT, mode="r"))
            inverse = np.linalg.inv(root[:, :-1, :-1])
            unexplained = np.clip(root[:, -1, -1] ** 2, EXACT_FIT, 1.0)
            weights = space.norms[-1] * np.matvec(inverse, root[:, :-1, -1])
            yield _Fits(models, columns, inverse, weights, unexplained)

    def _values_of_g(self, unexplained: Floats, columns: Floats) -> tuple[Indices, Floats, Floats]:
        """The model, g and probability of each node. Likelier models get finer rules."""
        space, prior = self._averaging.space, self._averaging.settings.prior
        if not (hyperprior := hyperprior_of(prior, space.count)):
            g = np.full(len(columns), np.inf if prior == "bic" else space.count)
            return np.arange(len(columns)), g, self._shares
        # Where models are sampled, there is no use in being far finer than that.
        averaging, roots = self._averaging, np.sqrt(self._shares)
        sampled = 1.0 if averaging.searched else min(10 * averaging.omitted, 1.0)
        budget = max(_ERROR, _SAMPLED_ERROR * sampled)
        tolerances = np.minimum(budget / (roots * roots.sum()), 0.01)
        model, g, weights = rules_for_g(unexplained, columns, space.dof, hyperprior, tolerances)
        return model, g, weights * self._shares[model]

    def moments(self, rows: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """The centre and scale (rows, nodes) of rows·weights + an error of variance errors·σ²."""
        centre, leverage = np.empty((2, len(self._shares), len(rows)))
        for fits in self._fits:
            own = rows.T[fits.columns]
            centre[fits.models] = np.vecmat(fits.weights, own)
            leverage[fits.models] = np.square(fits.inverse_root.mT @ own).sum(axis=1)
        spread = self.shrinkage * leverage[self.model].T + errors[:, None]
        return self.shrinkage * centre[self.model].T, self.sd * np.sqrt(spread)

    def draw(self, nodes: Indices, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The weights (draws, columns) and σ, once at each of these nodes."""
        sd = self.sd[nodes] * np.sqrt(self.df[nodes] / rng.chisquare(self.df[nodes]))
        weights, models = (
            np.zeros((len(nodes), len(self._averaging.space.order))),
            self.model[nodes],
        )
        for fits in self._fits:
            for place in np.flatnonzero(np.isin(fits.models, models)):
                chosen = np.flatnonzero(models == fits.models[place])[:, None]
                root, shrinkage = fits.inverse_root[place], self.shrinkage[nodes[chosen]]
                gaps = rng.standard_normal((len(chosen), len(root))) @ root.T * sd[chosen]
                drawn = shrinkage * fits.weights[place] + np.sqrt(shrinkage) * gaps
                weights[chosen, fits.columns[place]] = drawn
        return weights, sd


class Posterior:
    """The averaged posterior of the weights. Its nodes are built only when first needed.

    Args:
        level: The response's mean.
        weight: The rows' total weight, which is the precision of that mean over 1/σ².
    """

    def __init__(self, averaging: Averaging, level: float, weight: float) -> None:
        self.averaging, self.level, self.weight = averaging, level, weight

    @cached_property
    def nodes(self) -> Nodes:
        """The mixture's nodes."""
        return Nodes(self.averaging)

    def coefficients(self, rows: Floats, log_odds: Floats) -> Distribution:
        """rows·weights, each of which is not exactly zero with the given log odds."""
        return Averaged(_Rows(self, rows, 0.0, np.zeros(len(rows)), log_odds), np.arange(len(rows)))

    def draw(
        self, rows: Floats, size: int, rng: np.random.Generator
    ) -> tuple[Mask, Floats, Floats]:
        """Joint draws of the model, of σ, and of rows·(the mean response, weights)."""
        nodes, space = self.nodes, self.averaging.space
        chosen = rng.choice(len(nodes.model), size, p=np.exp(nodes.log_weights))
        weights, sd = nodes.draw(chosen, rng)
        levels = self.level + sd * rng.standard_normal(size) / np.sqrt(self.weight)
        values = weights @ (rows[:, 1 + space.order] / space.norms[:-1]).T
        models = self.averaging.findings.sample[nodes.model[chosen]]
        return models, sd, values + np.outer(levels, rows[:, 0])

    def responses(self, centred: Floats, noise: Floats) -> Distribution:
        """The mean response at rows less their mean, plus errors of variance `noise`·σ²."""
        return Averaged(_Rows(self, centred, 1.0, noise), np.arange(len(centred)))


class _Rows(SharedNodes):
    """The quantities level·(the mean response) + rows·weights + an error of variance noise·σ²."""

    link = IDENTITY

    def __init__(
        self,
        posterior: Posterior,
        rows: Floats,
        level: float,
        noise: Floats,
        log_odds: Floats | None = None,
    ) -> None:
        space, self.posterior = posterior.averaging.space, posterior
        self.rows, self.member_of = rows[:, space.order] / space.norms[:-1], np.arange(len(rows))
        self.shift, self.shared_error = level * posterior.level, level / posterior.weight
        self.noise, self.log_odds = noise, log_odds
        self.means = self.shift + space.norms[-1] * (self.rows @ posterior.averaging.findings.means)

    @property
    def log_weights(self) -> Floats:
        return self.posterior.nodes.log_weights

    def _moments(self, members: Indices) -> tuple[Floats, Floats]:
        errors = self.shared_error + self.noise[members]
        centre, scale = self.posterior.nodes.moments(self.rows[members], errors)
        return centre + self.shift, scale

    def components(self, members: Indices) -> Distribution:
        return StudentT._of(self.posterior.nodes.df, *self._moments(members))

    @quiet
    def mixture(self, members: Indices) -> Mixture:
        """A coefficient is zero with its exact probability; the nodes give the rest its shape."""
        if self.log_odds is None:
            return Mixture._of([self.components(members)], self.log_weights)
        centre, scale = self._moments(members)
        slab = np.where(scale > 0, self.log_weights, -np.inf)
        seen = (scale > 0).any(axis=1, keepdims=True)
        log_odds = np.where(seen, self.log_odds[members, None], -np.inf)
        slab += -np.logaddexp(0, -log_odds) - np.where(seen, log_sum_exp(slab)[:, None], 0)
        stand_in = np.where(seen, scale.max(axis=1, keepdims=True), 1.0)
        t = StudentT._of(self.posterior.nodes.df, centre, np.where(scale > 0, scale, stand_in))
        return Mixture._of([t, Point([0.0])], np.hstack([slab, -np.logaddexp(0, log_odds)]))

    def quantiles(self, members: Indices, levels: Floats) -> Floats:
        df, weights = self.posterior.nodes.df, np.exp(self.log_weights)

        def of_chunk(chunk: Indices) -> Floats:
            if self.log_odds is not None or np.ptp(df):
                return self.mixture(chunk)._quantiles(levels).T
            components = StudentT._of(df[0], *self._moments(chunk))
            return normal_quantiles(components, weights, levels, tolerance=_TOLERANCE)

        return self.over(members, of_chunk).T

    def pair(
        self, first: Indices, second: Indices, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        if not only_difference:
            raise InputError("These quantities are correlated. Divide draws from sample() instead.")
        nodes = self.posterior.nodes
        errors = (self.noise[first] + self.noise[second]) * (first != second)
        centre, scale = nodes.moments(self.rows[first] - self.rows[second], errors)
        gap = spread_or_point(partial(StudentT._of, nodes.df), centre, scale)
        return gap, Point._of(0 * centre), self.log_weights

    def draw(self, members: Indices, nodes: Indices, rng: np.random.Generator) -> Floats:
        weights, sd = self.posterior.nodes.draw(nodes, rng)
        errors = np.sqrt(self.shared_error) * rng.standard_normal((len(nodes), 1))
        errors = errors + np.sqrt(self.noise[members]) * rng.standard_normal(
            (len(nodes), len(members))
        )
        return np.asarray(self.shift + weights @ self.rows[members].T + sd[:, None] * errors)


class Averaged(SharedMixture):
    """Model-averaged quantities. Their means are over all the models, and cost nothing more."""

    _nodes: _Rows

    def _mean(self) -> Floats:
        return np.asarray(self._nodes.means[self._groups])

    def _dense(self, members: Indices) -> Mixture:
        return self._nodes.mixture(members)

    @cached_property
    def _whole(self) -> Mixture:
        return self._dense(self._members)._take(self._positions)

    @property
    def log_weights(self) -> Floats:  # type: ignore[override]
        """The components' log weights, along the last axis."""
        return super().log_weights if self._nodes.log_odds is None else self._whole.log_weights

    @property
    def _blocks(self) -> Any:  # type: ignore[override]
        return self._whole._blocks

    def _transform(self, function: Any) -> Distribution:
        if self._nodes.log_odds is None:
            return super()._transform(function)
        return self._whole._transform(function)

    def __repr__(self) -> str:
        return self._in_numbers("Model average")
