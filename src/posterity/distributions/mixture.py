"""Finite mixtures: a mixture prior, its posterior and a model average are all this object."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution, Function
from posterity.distributions.continuous import Continuous
from posterity.distributions.discrete import (
    Discrete,
    HasMasses,
    count_entropy,
    count_hpd,
    count_quantile,
)
from posterity.distributions.joint import Joint
from posterity.distributions.links import IDENTITY, Link
from posterity.distributions.mixed import Mixed, as_blocks
from posterity.distributions.point import Point
from posterity.distributions.region import Pieces, merge_pieces, pieces_in_chunks
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.quadrature import merge_edges
from posterity.numerics.special import log1m_exp, log_sum_exp

if TYPE_CHECKING:
    from posterity.distributions.maps import Map

_HPD_COMPONENTS = 2048


class Mixture(Mixed[Distribution], Continuous, HasMasses):
    """A weighted mixture of distributions, point masses included. They may be multivariate.

    Args:
        components: A sequence of distributions, or one batch whose last axis lists them.
        weights: One for each component, along the last axis. They are scaled to sum to one.

    Attributes:
        log_weights: The weights' logs, which stay finite where a weight underflows.

    Example:
        >>> from posterity import Beta
        >>> print(f"{Mixture([Beta(10, 40), Beta(35, 15)], [0.4, 0.6]).mean():.2f}")
        0.50
    """

    def __new__(cls, components: Any = (), *args: Any, **named: Any) -> Any:
        listed = components if isinstance(components, Sequence) else [components]
        if cls is Mixture and any(isinstance(part, Joint) for part in listed):
            from posterity.distributions.joint_mixture import JointMixture

            return JointMixture(components, *args, **named)
        return super().__new__(cls)

    @quiet
    def __init__(
        self, components: Sequence[Distribution] | Distribution, weights: ArrayLike
    ) -> None:
        blocks = as_blocks(components, Distribution)
        self._weigh(blocks, weights)
        if self._discrete and not all(map(_is_whole, blocks)):
            raise InputError(
                "A distribution of counts can be mixed only with others, and with points at whole "
                "numbers."
            )

    @cached_property
    def _link(self) -> Link:  # type: ignore[override]
        links = {block._link for block in self._blocks}
        return links.pop() if len(links) == 1 else IDENTITY

    @property
    def _discrete(self) -> bool:
        return any(block._discrete for block in self._blocks)

    @property
    def _cost(self) -> int:
        return sum(block.batch_shape[-1] * block._cost for block in self._blocks)

    def _on_link(self, block: Distribution) -> Continuous | None:
        """The block, if it shares the mixture's link. If not, that link is the identity."""
        return block if isinstance(block, Continuous) and block._link == self._link else None

    def _link_logpdf(self, z: Floats) -> Floats:
        def logpdf(block: Distribution) -> Floats:
            own = self._on_link(block)
            return (own._link_logpdf if own else block._logpdf)(z[..., None])

        return self._log_average(self._each(logpdf))

    def _logpmf(self, x: Floats) -> Floats:
        def logpmf(block: Distribution) -> Floats:
            if isinstance(block, HasMasses):
                return block._logpmf(x[..., None])
            return np.full(np.broadcast_shapes(block.batch_shape, (*x.shape, 1)), -np.inf)

        return self._log_average(self._each(logpmf))

    def _logpdf(self, x: Floats) -> Floats:
        if self._discrete:
            return self._logpmf(x)
        return self._log_average(self._each(lambda block: block._logpdf(x[..., None])))

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        tails = self._each(lambda block: block._tail_at(z[..., None], self._link, upper))
        return np.minimum(self._average(tails), 1.0)

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        def log_tail(side: bool) -> Floats:
            def of_block(block: Distribution) -> Floats:
                own = self._on_link(block)
                return (own._link_log_tail if own else block._log_tail)(z[..., None], side)

            return self._log_average(self._each(of_block))

        logs = log_tail(upper)
        near_one = logs > -1e-3
        return np.where(near_one, log1m_exp(log_tail(not upper)), logs) if near_one.any() else logs

    def _landmarks(self, scores: Floats) -> Floats:
        def landmarks(block: Distribution) -> Floats:
            if not isinstance(block, Continuous):
                return block._mean() + np.zeros_like(scores)[..., None]
            marks = block._landmarks(scores[..., None])
            return marks if self._on_link(block) else block._link.from_real(marks)

        return self._average(self._each(landmarks))

    def _edges(self) -> Floats:
        def edges(block: Distribution) -> Floats:
            own = self._on_link(block)
            marks = own._edges() if own else block._marks()
            sets = marks.reshape(self.size, -1, marks.shape[-1])
            # Moving an edge is harmless on a smooth density, but not at a jump or a point mass.
            smooth = (
                own
                and len(self._blocks) == 1
                and all(np.isinf(z).all() for z in own._link_support())
            )
            return merge_edges(sets) if smooth and not _has_atoms(block) else sets

        joined = np.concatenate([edges(b).reshape(self.size, -1) for b in self._blocks], axis=1)
        return np.sort(joined).reshape(*self.batch_shape, -1)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        if self._discrete:
            return count_quantile(self, p, upper)
        if not _has_atoms(self):
            return super()._quantile(p, upper)
        # A search would close in on a point mass only slowly, and only to within rounding.
        quantile = np.full(np.broadcast_shapes(self.batch_shape, p.shape), np.nan)
        for atom in np.moveaxis(self._atoms()[0], -1, 0):
            tail, mass = self._tail(atom, upper), np.exp(self._logpmf(atom))
            hit = (p >= tail) & (p < tail + mass) if upper else (p <= tail) & (p > tail - mass)
            quantile = np.where(hit, atom, quantile)
        between = np.isnan(quantile)
        positions, p, _ = self._align(p)
        rest = self._take(positions[between.reshape(-1)])
        quantile[between] = Continuous._quantile(rest, p[between.reshape(-1)], upper)
        return quantile

    def _leaves(self) -> list[tuple[Distribution, Floats]]:
        """Each block with its log weights, after opening inner mixtures that have point masses."""
        ends = np.cumsum([block.batch_shape[-1] for block in self._blocks])[:-1]
        leaves = []
        for block, logs in zip(self._blocks, np.split(self.log_weights, ends, -1), strict=True):
            if isinstance(block, Mixture) and _has_atoms(block):
                for inner, inner_logs in block._leaves():
                    joined = inner._positions.reshape(*self.batch_shape, -1)
                    products = (logs[..., None] + inner_logs).reshape(joined.shape)
                    leaves.append((inner._take(joined), products))
            else:
                leaves.append((block, logs))
        return leaves

    def _atoms(self) -> tuple[Floats, Floats]:
        """The point masses' values and log weights, each (*batch, m)."""
        none = np.empty((*self.batch_shape, 0))
        if not _has_atoms(self):
            return none, none
        points = [(b.value, logs) for b, logs in self._leaves() if isinstance(b, Point)]
        values, log_weights = (np.concatenate(part, axis=-1) for part in zip(*points, strict=True))
        return values, log_weights

    def _density(self) -> tuple["Mixture | None", Floats]:
        """What is left without the point masses, if anything, and the log of its probability."""
        rest = [(block, logs) for block, logs in self._leaves() if not isinstance(block, Point)]
        if not rest:
            return None, np.full(self.batch_shape, -np.inf)
        logs = np.concatenate([logs for _, logs in rest], axis=-1)
        log_share = log_sum_exp(logs)
        logs = np.where(log_share[..., None] > -np.inf, logs, 0.0)
        return Mixture._of([block for block, _ in rest], logs), log_share

    def _support(self) -> tuple[Floats, Floats]:
        def end(side: int, absent: float) -> Floats:
            ends = self._each(lambda b: np.broadcast_to(b._support()[side], b.batch_shape))
            return np.where(self.log_weights > -np.inf, ends, absent)

        return end(0, np.inf).min(axis=-1), end(1, -np.inf).max(axis=-1)

    def _mean(self) -> Floats:
        return self._average(self._each(lambda block: block._mean()))

    def _var(self) -> Floats:
        means = self._each(lambda block: block._mean())
        gaps = means - self._average(means)[..., None]
        variances = self._each(lambda block: block._var())
        spread = self._average(variances + gaps * gaps)
        return np.where(np.isinf(self._average(variances)), np.inf, spread)

    def _moment(self, power: int) -> Floats:
        return self._average(self._each(lambda block: block._moment(power)))

    def _mode(self) -> Floats:
        if self._discrete:
            return count_hpd(self, 0.0)[0][..., 0]
        if not _has_atoms(self):
            return super()._mode()
        values, masses = self._ranked_atoms()
        modes, massless = values[..., 0].copy(), masses[..., 0] == 0
        if massless.any() and (smooth := self._density()[0]) is not None:
            modes[massless] = smooth._take(self._positions[massless])._mode()
        return modes

    def _ranked_atoms(self) -> tuple[Floats, Floats]:
        """The point masses, heaviest first. A value that is listed twice has its mass once."""
        values, log_weights = self._atoms()
        same = values[..., None] == values[..., None, :]
        masses = (same * np.exp(log_weights)[..., None, :]).sum(axis=-1)
        masses = np.where(same.argmax(axis=-1) == np.arange(values.shape[-1]), masses, 0.0)
        order = np.argsort(-masses, axis=-1, kind="stable")
        return np.take_along_axis(values, order, -1), np.take_along_axis(masses, order, -1)

    def _hpd(self, level: float) -> Pieces:
        def of_chunk(rows: slice) -> Pieces:
            return self._take(self._positions.reshape(-1)[rows])._flat_hpd(level)

        chunk = _HPD_COMPONENTS // self.log_weights.shape[-1]
        return pieces_in_chunks(of_chunk, self.batch_shape, chunk)

    def _flat_hpd(self, level: float) -> Pieces:
        if self._discrete:
            return count_hpd(self, level)
        if not _has_atoms(self):
            return self._level_set(level)
        # Point masses are denser than any density, so they come first.
        values, masses = self._ranked_atoms()
        reached = masses.cumsum(axis=1) - masses >= level * (1 - 1e-12)
        lows = highs = np.where((masses > 0) & ~reached, values, np.nan)
        smooth, log_share = self._density()
        remaining = 1 - (1 - level) / np.exp(log_share)
        needed = remaining > 1e-12
        if smooth is not None and needed.any():
            pieces = np.where(
                needed[:, None], smooth._level_set(np.where(needed, remaining, 0.5)), np.nan
            )
            lows, highs = (np.concatenate([lows, ends], axis=1) for ends in pieces)
        return merge_pieces(lows, highs)

    def _transform(self, function: "Map") -> Distribution:
        if self._discrete:
            return HasMasses._transform(self, function)
        if _has_atoms(self) or len(self._blocks) > 1:
            return Mixture._of([b._transform(function) for b in self._blocks], self.log_weights)
        return super()._transform(function)

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        def expect(block: Distribution) -> Floats:
            count = block.batch_shape[-1]
            flat = block._take(block._positions.reshape(-1))
            values = flat._expect(
                lambda rows, z, link: function(rows // count, z, link),
                None if marks is None else marks.repeat(count, axis=0),
            )
            return values.reshape(block.batch_shape)

        return self._average(self._each(expect))

    def _entropy(self) -> Floats:
        if self._discrete:
            return count_entropy(self)
        if not _has_atoms(self):
            return super()._entropy()
        smooth, _ = self._density()
        weighty = (self._atoms()[1] > -np.inf).any(axis=-1)
        return np.where(weighty, -np.inf, 0.0 if smooth is None else smooth._entropy())


def _has_atoms(distribution: Distribution) -> bool:
    if isinstance(distribution, Mixture):
        return any(map(_has_atoms, distribution._blocks))
    return isinstance(distribution, Point)


def _is_whole(block: Distribution) -> bool:
    if isinstance(block, Mixture):
        return all(map(_is_whole, block._blocks))
    if isinstance(block, Point):
        return bool((block.value % 1 == 0).all())
    return isinstance(block, Discrete)
