"""The posterior of a regression's weights: a mixture, over nodes, of normal or t vectors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from posterity.analyses.regression.problem import Noise, log_normal
from posterity.analyses.regression.spectrum import Spectrum
from posterity.numerics.arrays import Floats, Indices, blas_for
from posterity.numerics.special import log_sum_exp

_NEGLIGIBLE = 1e-10


@dataclass(frozen=True, eq=False)
class Posterior:
    """A node is one pattern of the prior at one strength, and given it the model is conjugate.

    Attributes:
        variance: σ² at each node, or its estimate if `df` is finite. Shaped (patterns, strengths).
        df: The degrees of freedom of each node's t distribution.
        log_joint: The nodes' log weights, less `log_base`.
        log_base: What all nodes share. With many rows it would swamp their differences.
    """

    spectrum: Spectrum
    strengths: Floats
    variance: Floats
    df: float
    log_joint: Floats
    log_base: float = 0.0

    @classmethod
    def scaled(
        cls, spectrum: Spectrum, noise: Noise, strengths: Floats, log_prior: Floats | float = 0.0
    ) -> Self:
        """Under a prior whose variance is σ²/λ, with σ² known or integrated out."""
        dof, least = spectrum.problem.dof, float(spectrum.residual.min())
        excess = spectrum.squares(strengths, above=least)
        log_joint = spectrum.log_occam(strengths) + noise.log_change(least, excess, dof) + log_prior
        variance, log_base = (
            noise.variance(least + excess, dof),
            noise.log_marginal(np.array(least), dof),
        )
        return cls(spectrum, strengths, variance, noise.df(dof), log_joint, float(log_base))

    @classmethod
    def absolute(
        cls, spectrum: Spectrum, variances: Floats, about: float, log_prior: Floats | float = 0
    ) -> Self:
        """Under a prior that does not depend on σ², so that λ = σ², at each of these values.

        The likelihood is taken as a change from the variance `about`, near which it keeps its
        digits however many rows there are, and however far they are from the prior.
        """
        dof, pivot, logs = spectrum.problem.dof, np.array([about]), np.log(about / variances)
        distances = spectrum.squares(pivot) / about
        pulls = spectrum.scores**2 * spectrum.variances(pivot)[:, 0]
        slopes = np.matvec(spectrum.variances(variances), pulls) * variances
        change = np.expm1(logs) * (spectrum.residual[:, None] / about + slopes)
        excess = change + (distances - distances.min())
        if (far := logs < -1).any():  # there the change would cancel a poor pattern's distance
            excess[:, far] = spectrum.squares(variances[far]) / variances[far] - distances.min()
        likelihood = 0.5 * (dof * logs - excess)
        log_joint = spectrum.log_occam(variances) + likelihood + log_prior
        log_base = float(log_normal(distances.min() * about, dof, about))
        return cls(spectrum, variances, variances + 0 * log_joint, np.inf, log_joint, log_base)

    @property
    def log_evidence(self) -> float:
        """The log of the nodes' total weight."""
        return self.spectrum.problem.log_constant + self.log_base + self._log_total

    @cached_property
    def _log_total(self) -> float:
        return float(log_sum_exp(self.log_joint.reshape(-1)))

    @property
    def log_shares(self) -> Floats:
        """Each node's log probability, shaped (patterns, strengths)."""
        return self.log_joint - self._log_total

    @cached_property
    def shares(self) -> Floats:
        """Each node's probability."""
        return np.exp(self.log_shares)

    @cached_property
    def has_spikes(self) -> bool:
        """Whether some pattern fixes some weight exactly."""
        return not self.spectrum.basis.any(axis=2).all()

    def pruned(self) -> Self:
        """Without the patterns that together have a negligible probability."""
        mass = self.shares.sum(axis=1)
        order = np.argsort(mass)
        kept = np.sort(order[mass[order].cumsum() > _NEGLIGIBLE])
        arrays = {"variance": self.variance[kept], "log_joint": self.log_joint[kept]}
        return replace(self, spectrum=self.spectrum.take(kept), **arrays)

    def peak(self) -> Self:
        """The most probable node alone."""
        pattern, strength = divmod(int(self.log_joint.argmax()), len(self.strengths))
        node = np.ix_([pattern], [strength])
        return replace(
            self,
            spectrum=self.spectrum.take(np.array([pattern])),
            strengths=self.strengths[[strength]],
            variance=self.variance[node],
            log_joint=self.log_joint[node],
        )

    @cached_property
    def nodes(self) -> Indices:
        """The flat positions of the nodes that count. One pattern keeps all, for its moments."""
        least = _NEGLIGIBLE / self.shares.size if len(self.shares) > 1 else 0.0
        return np.flatnonzero(self.shares > least)

    @cached_property
    def log_weights(self) -> Floats:
        """Their normalised log weights."""
        return self.log_shares.take(self.nodes)

    @cached_property
    def spreads(self) -> Floats:
        """The variances of the rotated weights v over σ², shaped (patterns, strengths, p)."""
        return self.spectrum.variances(self.strengths)

    @cached_property
    def centres(self) -> Floats:
        """Their means."""
        return self.spreads * (self.spectrum.values * self.spectrum.scores)[:, None]

    def mean(self, rows: Floats) -> Floats:
        """The mean of rows·(intercept, weights), over all nodes."""
        spectrum = self.spectrum
        weights = np.matvec(spectrum.basis, np.vecmat(self.shares, self.centres)).sum(axis=0)
        level, rows = spectrum.problem.split(rows)
        gaps = rows @ (weights + self.shares.sum(axis=1) @ spectrum.shift)
        return np.asarray(gaps + level * spectrum.problem.products.mean[-1])

    def moments(self, rows: Floats, noise: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The centre and scale (rows, nodes) of rows·(intercept, weights) + an error.

        The error's variance is `noise`, a number or a column, times σ².
        """
        spectrum, products = self.spectrum, self.spectrum.problem.products
        level, rows = spectrum.problem.split(rows)
        with blas_for(max(rows.shape)):
            loadings = rows @ spectrum.basis
            centre = loadings @ self.centres.mT + (spectrum.shift @ rows.T)[..., None]
            spread = loadings**2 @ self.spreads.mT + (level[:, None] ** 2 / products.weight + noise)
        centre, variance = (
            each.swapaxes(0, 1).reshape(len(rows), -1)[:, self.nodes]
            for each in (centre, spread * self.variance[:, None])
        )
        return centre + level[:, None] * products.mean[-1], np.sqrt(variance)

    def affine(self, rows: Floats, node: int) -> tuple[Floats, Floats]:
        """At one node, rows·(intercept, weights) is centre + root·e for a standard vector e."""
        pattern, strength = divmod(int(self.nodes[node]), len(self.strengths))
        spectrum, products = self.spectrum, self.spectrum.problem.products
        level, rows = spectrum.problem.split(rows)
        loadings = rows @ spectrum.basis[pattern]
        centre = loadings @ self.centres[pattern, strength] + rows @ spectrum.shift[pattern]
        root = loadings * np.sqrt(self.spreads[pattern, strength])
        if spectrum.problem.centred:
            root = np.column_stack([level / np.sqrt(products.weight), root])
        return centre + level * products.mean[-1], root * np.sqrt(self.variance[pattern, strength])

    def draw(self, rows: Floats, nodes: Indices, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draws of rows·(intercept, weights) and of σ together, one at each of these nodes."""
        spectrum, products = self.spectrum, self.spectrum.problem.products
        places = np.divmod(self.nodes[nodes], len(self.strengths))
        sd = np.sqrt(self.variance[places])
        if self.df < np.inf:
            sd *= np.sqrt(self.df / rng.chisquare(self.df, len(nodes)))
        scales = sd[:, None] * np.sqrt(self.spreads[places])
        rotated = self.centres[places] + scales * rng.standard_normal(scales.shape)
        weights = spectrum.shift[places[0]]
        for pattern in np.unique(places[0]):
            chosen = places[0] == pattern
            weights[chosen] += rotated[chosen] @ spectrum.basis[pattern].T
        level, rows = spectrum.problem.split(rows)
        middle = products.mean[-1] + sd * rng.standard_normal(len(sd)) / np.sqrt(products.weight)
        return weights @ rows.T + np.outer(middle, level), sd

    def speeds(self) -> Floats:
        """How many of its own sds, squared, any quantity can move as log λ moves by one."""
        shrunk = self.strengths[:, None] * self.spreads
        growth = shrunk * (1 - shrunk) * self.spectrum.scores[:, None] ** 2
        of_noise = (growth.sum(axis=-1) / self.variance) ** 2 / (2 * self.df)
        return np.asarray((growth * shrunk).sum(axis=-1) / self.variance + of_noise)
