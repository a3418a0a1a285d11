"""Finite mixtures: a mixture prior, its posterior and a model average are all this object."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution, Function
from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import Continuous
from posterity.distributions.discrete import HasMasses, count_entropy, count_hpd, count_quantile
from posterity.distributions.links import IDENTITY, Link
from posterity.distributions.point import Point
from posterity.distributions.region import Pieces, merge_pieces
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, as_finite, common_shape, quiet, require
from posterity.numerics.quadrature import merge_edges
from posterity.numerics.special import log1m_exp, log_sum_exp

if TYPE_CHECKING:
    from posterity.distributions.maps import Map


class Mixture(Continuous, HasMasses):
    """A weighted mixture of distributions, point masses included.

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

    log_weights: Floats
    # Neighbouring components of one kind share a block, a batch shaped (*batch_shape, k).
    _blocks: tuple[Distribution, ...]

    @quiet
    def __init__(
        self, components: Sequence[Distribution] | Distribution, weights: ArrayLike
    ) -> None:
        blocks = _as_blocks(components)
        shares = np.atleast_1d(as_finite(weights, "weights"))
        require(shares >= 0, "weights", shares, "zero or more")
        count = sum(block.batch_shape[-1] for block in blocks)
        if shares.shape[-1] != count:
            raise InputError(
                f"There are {count} components but {shares.shape[-1]} weights. Give one for each."
            )
        if not shares.any(axis=-1).all():
            raise InputError("The weights are all zero. At least one must be positive.")
        self._hold(blocks, np.log(shares))
        if self._discrete and not all(map(_is_whole, blocks)):
            raise InputError(
                "A distribution of counts can be mixed only with others, and with points at whole "
                "numbers."
            )

    def _hold(self, blocks: Sequence[Distribution], log_weights: Floats) -> None:
        shapes = {f"component {i}": block.batch_shape[:-1] for i, block in enumerate(blocks)}
        shape = common_shape(weights=log_weights.shape[:-1], **shapes)
        log_weights = log_weights - log_sum_exp(log_weights)[..., None]
        self._assign(
            batch_shape=shape,
            _blocks=tuple(block._broadcast(shape + block.batch_shape[-1:]) for block in blocks),
            log_weights=np.broadcast_to(log_weights, shape + log_weights.shape[-1:]),
        )

    @classmethod
    def _of(cls, blocks: Sequence[Distribution], log_weights: Floats) -> Self:
        """Build from blocks and log weights that need not be normalised."""
        made = cls.__new__(cls)
        made._hold(blocks, log_weights)
        return made

    @property
    @quiet
    def weights(self) -> Floats:
        """Each component's probability, along the last axis."""
        return np.exp(self.log_weights)

    @property
    def components(self) -> tuple[Distribution, ...]:
        """The distributions that are mixed, each with the mixture's batch shape."""
        return tuple(
            block[..., k] for block in self._blocks for k in range(block.batch_shape[-1])
        )

    def _take(self, positions: Indices) -> Self:
        def spread(count: int) -> Indices:
            return positions[..., None] * count + np.arange(count)

        where = np.unravel_index(positions, self.batch_shape) if self.batch_shape else ()
        count = self.log_weights.shape[-1]
        taken = type(self).__new__(type(self))
        taken._assign(
            batch_shape=positions.shape,
            _blocks=tuple(block._take(spread(block.batch_shape[-1])) for block in self._blocks),
            log_weights=np.broadcast_to(self.log_weights[where], (*positions.shape, count)),
        )
        return taken

    def __repr__(self) -> str:
        count = self.log_weights.shape[-1]
        if self.batch_shape or count > 8:
            return f"<Mixture of {count} components, batch shape {self.batch_shape}>"
        pairs = zip(self.weights, self.components, strict=True)
        return " + ".join(f"{weight:.4g}*{component!r}" for weight, component in pairs)

    def _each(self, compute: Callable[[Distribution], Floats]) -> Floats:
        """A value for every component, along the last axis."""
        values = [compute(block) for block in self._blocks]
        return values[0] if len(values) == 1 else np.concatenate(values, axis=-1)

    def _average(self, values: Floats) -> Floats:
        # A component without weight counts for nothing, even where its value is infinite.
        weighted = np.where(np.isfinite(values), values * np.exp(self.log_weights), values)
        total: Floats = np.where(self.log_weights > -np.inf, weighted, 0.0).sum(axis=-1)
        return total

    def _log_average(self, logs: Floats) -> Floats:
        return log_sum_exp(np.where(self.log_weights > -np.inf, logs + self.log_weights, -np.inf))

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
            smooth = own and len(self._blocks) == 1 and own._reaches_link_ends
            return merge_edges(sets) if smooth and not _has_atoms(block) else sets

        joined = np.concatenate([edges(b).reshape(self.size, -1) for b in self._blocks], axis=1)
        return np.sort(joined).reshape(*self.batch_shape, -1)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        if self._discrete:
            return count_quantile(self, p, upper)
        quantile = super()._quantile(p, upper)
        # The search ends within rounding of a point mass; return the point itself.
        for atom, log_mass in zip(*(np.moveaxis(a, -1, 0) for a in self._atoms()), strict=True):
            tail, mass = self._tail(atom, upper), np.exp(log_mass)
            hit = (p >= tail) & (p < tail + mass) if upper else (p <= tail) & (p > tail - mass)
            quantile = np.where(hit, atom, quantile)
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
        smooth, _ = self._density()
        if smooth is None or masses[..., 0].all():
            return values[..., 0]
        return np.where(masses[..., 0] > 0, values[..., 0], smooth._mode())

    def _ranked_atoms(self) -> tuple[Floats, Floats]:
        """The point masses, heaviest first. A value that is listed twice has its mass once."""
        values, log_weights = self._atoms()
        same = values[..., None] == values[..., None, :]
        masses = (same * np.exp(log_weights)[..., None, :]).sum(axis=-1)
        masses = np.where(same.argmax(axis=-1) == np.arange(values.shape[-1]), masses, 0.0)
        order = np.argsort(-masses, axis=-1, kind="stable")
        return np.take_along_axis(values, order, -1), np.take_along_axis(masses, order, -1)

    def _hpd(self, level: Floats | float) -> Pieces:
        if self._discrete:
            return count_hpd(self, float(level))
        if not _has_atoms(self):
            return super()._hpd(level)
        # Point masses are denser than any density, so they come first.
        values, masses = self._flat._ranked_atoms()
        reached = masses.cumsum(axis=1) - masses >= level * (1 - 1e-12)
        lows = highs = np.where((masses > 0) & ~reached, values, np.nan)
        smooth, log_share = self._flat._density()
        remaining = 1 - (1 - level) / np.exp(log_share)
        needed = remaining > 1e-12
        if smooth is not None and needed.any():
            pieces = np.where(needed[:, None], smooth._hpd(np.where(needed, remaining, 0.5)), np.nan)
            lows, highs = (np.concatenate([lows, ends], axis=1) for ends in pieces)
        lows, highs = merge_pieces(lows, highs)
        return lows.reshape(*self.batch_shape, -1), highs.reshape(*self.batch_shape, -1)

    def _transform(self, function: "Map") -> Distribution:
        if self._discrete or _has_atoms(self) or len(self._blocks) > 1:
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

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        passed = np.exp(self.log_weights).cumsum(axis=-1)[..., :-1] <= rng.random(shape)[..., None]
        choice, positions = passed.sum(axis=-1), np.broadcast_to(self._positions, shape)
        draws, first = np.empty(shape), 0
        for block in self._blocks:
            count = block.batch_shape[-1]
            chosen = (choice >= first) & (choice < first + count)
            members = block._take(positions[chosen] * count + choice[chosen] - first)
            draws[chosen] = members._sample(members.batch_shape, rng)
            first += count
        return draws


def _has_atoms(distribution: Distribution) -> bool:
    if isinstance(distribution, Mixture):
        return any(map(_has_atoms, distribution._blocks))
    return isinstance(distribution, Point)


def _is_whole(block: Distribution) -> bool:
    if isinstance(block, Mixture):
        return all(map(_is_whole, block._blocks))
    return bool((block.value % 1 == 0).all()) if isinstance(block, Point) else block._discrete


def _as_blocks(components: Sequence[Distribution] | Distribution) -> list[Distribution]:
    if isinstance(components, Distribution):
        components._require_proper()
        return [components if components.batch_shape else components[None]]
    if not isinstance(components, Sequence) or not components:
        raise InputError("components must be a list of distributions, such as [Beta(1, 1), ...].")
    for i, component in enumerate(components):
        if not isinstance(component, Distribution):
            raise InputError(f"components[{i}] is {component!r}, but it must be a distribution.")
        component._require_proper()
    shape = common_shape(**{f"components[{i}]": c.batch_shape for i, c in enumerate(components)})
    blocks: list[Distribution] = []
    for kind, run in groupby((c._broadcast(shape) for c in components), key=type):
        members = list(run)
        if issubclass(kind, Parametric):
            columns = zip(*(m._values for m in members if isinstance(m, Parametric)), strict=True)
            blocks.append(kind._of(*(np.stack(column, axis=-1) for column in columns)))
        else:
            blocks.extend(member[..., None] for member in members)
    return blocks
