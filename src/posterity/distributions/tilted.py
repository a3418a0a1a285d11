"""A normal prior times a likelihood that is not conjugate to it, and mixtures of those."""

from functools import cached_property
from typing import Self

import numpy as np

from posterity.distributions.base import Function
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import Link
from posterity.distributions.mixture import Mixture
from posterity.distributions.shared import SharedMixture, SharedNodes
from posterity.distributions.tabulated import Tabulated
from posterity.numerics.arrays import Floats, Indices, in_chunks, quiet
from posterity.numerics.special import HALF_LOG_2PI, log_sum_exp
from posterity.numerics.tilting import Curves, Tilt, tilt

_EDGE_SHARES = np.linspace(0, 1, 7)
_CHUNK_NUMBERS = 1 << 16


class Products:
    """Flat lists of curves and of the normals that multiply them, integrated when first needed."""

    def __init__(self, curves: Curves, link: Link, which: Indices, loc: Floats, sd: Floats) -> None:
        self.curves, self.link = curves, link
        self.which, self.loc, self.sd = (a.reshape(-1) for a in np.broadcast_arrays(which, loc, sd))

    @cached_property
    def tilt(self) -> Tilt:
        """Their integrals and moments."""
        return tilt(self.curves, self.which, self.loc, self.sd)

    def log_density(self, rows: Indices, z: Floats) -> Floats:
        """Normalised, at points shaped (rows, n)."""
        sd = self.sd[rows, None]
        score = (z - self.loc[rows, None]) / sd
        constant = self.tilt.log_total[rows, None] + np.log(sd) + HALF_LOG_2PI
        return np.asarray(self.curves.logs(self.which[rows], z) - 0.5 * score * score - constant)

    def draw(self, rows: Indices, rng: np.random.Generator) -> Floats:
        """One draw from each, by rejection, which needs no table.

        In sds from its mean, a log-concave density is below min(1, exp(1 - |x|)), whose area is 4.
        """
        mean, sd = self.tilt.mean[rows], np.sqrt(self.tilt.variance[rows])
        draws, waiting = np.empty(len(rows)), np.arange(len(rows))
        while waiting.size:
            place, log_height = rng.uniform(-2, 2, waiting.size), -rng.exponential(1, waiting.size)
            drop = np.log(np.minimum(2 - abs(place), 1))
            x = np.where(drop < 0, np.sign(place) * (1 - drop), place)
            draws[waiting] = z = mean[waiting] + sd[waiting] * x
            logs = self.log_density(rows[waiting], z[:, None])[:, 0] + np.log(sd[waiting])
            waiting = waiting[logs < drop + log_height]
        return draws

    @cached_property
    def table(self) -> Tabulated:
        """The same distributions, in the form that has tails and quantiles."""
        found = self.tilt
        edges = _edges(found.mean, 3 * np.sqrt(found.variance), found.low, found.high)
        return Tabulated.batch(self.log_density, edges, self.link)


def _edges(centre: Floats, scale: Floats, low: Floats, high: Floats) -> Floats:
    """First panels (rows, m), which widen away from the centre."""
    first, last = np.arcsinh((np.stack([low, high]) - centre) / scale)[..., None]
    return np.asarray(
        centre[:, None] + scale[:, None] * np.sinh(first + (last - first) * _EDGE_SHARES)
    )


class Tilted(Continuous):
    """The `products` at these `rows`, each a distribution on its link's real line."""

    products: Products
    rows: Indices

    def __init__(self, products: Products, rows: Indices) -> None:
        self._assign(batch_shape=rows.shape, products=products, rows=rows, _link=products.link)

    def _take(self, positions: Indices) -> Self:
        return type(self)(self.products, np.asarray(self.rows.take(positions)))

    @property
    def tilt(self) -> Tilt:
        """The integrals and the moments on the real line, in the batch's shape."""
        return Tilt(*(part[self.rows] for part in self.products.tilt))

    @property
    def variance_ratio(self) -> Floats:
        """The variance over the normal's. It is how far the mean follows the normal's mean."""
        ratio: Floats = self.tilt.variance / self.products.sd[self.rows] ** 2
        return np.minimum(ratio, 1.0)

    @cached_property
    def _table(self) -> Tabulated:
        return self.products.table._take(self.rows)

    def _link_logpdf(self, z: Floats) -> Floats:
        positions, z, shape = self._align(np.asarray(z))
        finite = np.isfinite(z)
        logs = self.products.log_density(self.rows.take(positions), np.where(finite, z, 0)[:, None])
        return np.where(finite, logs[:, 0], -np.inf).reshape(shape)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return self._table._link_tail(z, upper)

    def _landmarks(self, scores: Floats) -> Floats:
        found = self.tilt
        return np.clip(found.mean + np.sqrt(found.variance) * scores, found.low, found.high)

    def _edges(self) -> Floats:
        return self._table._edges()

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        rows = np.broadcast_to(self.rows, shape).reshape(-1)
        return self._link.from_real(self.products.draw(rows, rng)).reshape(shape)

    def _mean(self) -> Floats:
        return self._table._mean()

    def _var(self) -> Floats:
        return self._table._var()


class Marginals:
    """Each member's mixture over the nodes, tabulated when it is first needed.

    A member's likelihood is the same at every node, so it multiplies one mixture of normals.
    """

    def __init__(self, nodes: SharedNodes, members: Indices) -> None:
        self.nodes, self.members = nodes, np.unique(members)

    @cached_property
    def components(self) -> Tilted:
        """Shaped (members, nodes)."""
        components = self.nodes.components(self.members)
        assert isinstance(components, Tilted)
        return components

    @cached_property
    def table(self) -> Tabulated:
        """A batch in the order of `members`."""
        products, rows, found = self.components.products, self.components.rows, self.components.tilt
        weights = np.exp(self.nodes.log_weights)
        loc, sd = products.loc[rows], products.sd[rows]
        log_shares = self.nodes.log_weights - found.log_total - np.log(sd)

        def log_density(members: Indices, z: Floats) -> Floats:
            def of_chunk(chunk: slice) -> Floats:
                chosen = members[chunk], None
                score = (z[chunk, :, None] - loc[chosen]) / sd[chosen]
                return log_sum_exp(log_shares[chosen] - 0.5 * score * score)

            prior = in_chunks(of_chunk, len(members), _CHUNK_NUMBERS // (z.shape[1] * len(weights)))
            return prior + products.curves.logs(products.which[rows[members, 0]], z)

        centre = found.mean @ weights
        spread = np.exp(np.log(found.variance) @ weights / 2)
        spread += abs(found.mean - centre[:, None]) @ weights
        edges = _edges(centre, 2 * spread, found.low.min(axis=1), found.high.max(axis=1))
        return Tabulated.batch(log_density, edges, products.link)

    def of(self, members: Indices) -> Tabulated:
        """These members' distributions."""
        return self.table._take(np.asarray(self.members.searchsorted(members)))


class TiltedMixture(SharedMixture):
    """Mixtures of `Tilted` components. Each on its own is a table; comparisons use the nodes."""

    marginals: Marginals

    @classmethod
    def replacing(cls, mixture: SharedMixture) -> Self:
        """The same distributions as `mixture`."""
        made = cls(mixture._nodes, mixture._groups, mixture._tail_power)
        made._assign(marginals=Marginals(mixture._nodes, mixture._members))
        return made

    @quiet
    def variance_ratio(self) -> Floats:
        """The average of that of the components."""
        ratios = self.marginals.components.variance_ratio @ np.exp(self._nodes.log_weights)
        return ratios[self.marginals.members.searchsorted(self._members)].reshape(self.batch_shape)

    def _take(self, positions: Indices) -> Self:
        taken = super()._take(positions)
        taken._assign(marginals=self.marginals)
        return taken

    @cached_property
    def _table(self) -> Tabulated:
        return self.marginals.of(self._members.reshape(self.batch_shape))

    def _dense(self, members: Indices) -> Mixture:
        return Mixture._of([self.marginals.of(members[:, None])], np.zeros(1))

    def _link_logpdf(self, z: Floats) -> Floats:
        return self._table._link_logpdf(z)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return self._table._link_tail(z, upper)

    def _quantiles(self, levels: Floats) -> Floats:
        return self._table._quantiles(levels)

    def _landmarks(self, scores: Floats) -> Floats:
        return self._table._landmarks(scores)

    def _edges(self) -> Floats:
        return self._table._edges()

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        return self._table._expect(function, marks)
