"""Mixtures over quadrature nodes that many distributions share, as a hierarchy's groups do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from posterity.distributions.base import Distribution, Function
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY, Link
from posterity.distributions.mixture import Mixture
from posterity.distributions.mixture_quantiles import (
    normal_quantiles,
    tabulate,
    tabulated_quantiles,
)
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.region import Pieces, pieces_in_chunks
from posterity.numerics.arrays import Floats, Indices, in_chunks

if TYPE_CHECKING:
    from posterity.distributions.maps import Map

_CHUNK_COMPONENTS = 1 << 14
_CENTRAL = 0.4995


class SharedNodes(ABC):
    """Quadrature nodes, and the distribution of each *member* given each node.

    A member stands for all the groups that have the same data, so that they are computed once.

    Attributes:
        member_of: The member of each group.
    """

    member_of: Indices

    @property
    @abstractmethod
    def log_weights(self) -> Floats:
        """The nodes' normalised log weights."""

    @abstractmethod
    def components(self, members: Indices) -> Distribution:
        """The members' distributions at each node, shaped (members, nodes)."""

    @abstractmethod
    def pair(
        self, first: Indices, second: Indices, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        """Two flat lists of members at nodes that make them independent, and the log weights.

        With `only_difference`, nothing but the distribution of their difference need be right.
        """

    @abstractmethod
    def draw(self, members: Indices, nodes: Indices, rng: np.random.Generator) -> Floats:
        """One joint draw of the members at each of these nodes, shaped (draws, members)."""

    @property
    def priors(self) -> Distribution | None:
        """Each node's distribution (1, nodes), if every member is that times its own likelihood."""
        return None

    def quantiles(self, members: Indices, levels: Floats) -> Floats:
        """Central quantiles of distinct members, shaped (levels, members)."""
        return self.link.from_real(self.link_quantiles(self.components, members, levels))

    def regions(
        self, mixtures_of: Callable[[Indices], Mixture], members: Indices, level: float
    ) -> Floats:
        """The ends of distinct members' highest-density regions, shaped (2, pieces, members)."""

        def of_chunk(rows: slice) -> Pieces:
            return _surveyed(mixtures_of(members[rows]))._hpd(level)

        chunk = min(4 * _CHUNK_COMPONENTS // len(self.log_weights), 1024)
        return np.stack(pieces_in_chunks(of_chunk, members.shape, chunk)).swapaxes(1, 2)

    @cached_property
    def link(self) -> Link:
        """The components' link."""
        return self.components(np.zeros(1, np.intp))._link

    def link_quantiles(
        self, components_of: Callable[[Indices], Distribution], members: Indices, levels: Floats
    ) -> Floats:
        """Those quantiles on the link's scale."""
        weights = np.exp(self.log_weights)

        def of_chunk(rows: slice) -> Floats:
            components = components_of(members[rows])
            if isinstance(components, Normal):
                return normal_quantiles(components, weights, levels)
            if isinstance(components, Continuous) and len(weights) > 1:
                return tabulated_quantiles(components, weights, levels, self.priors)
            dense = (
                components[:, 0]
                if len(weights) == 1
                else Mixture._of([components], self.log_weights)
            )
            return self.link.to_real(dense._quantiles(levels).T)

        chunk = min(32 * _CHUNK_COMPONENTS // len(weights), _CHUNK_COMPONENTS // 4)
        return in_chunks(of_chunk, len(members), chunk).T

    def over(self, members: Indices, compute: Callable[[Indices], Floats]) -> Floats:
        """Apply `compute` to the members in chunks, once for each distinct one."""

        def of_distinct(distinct: Indices) -> Floats:
            chunk = 8 * _CHUNK_COMPONENTS // len(self.log_weights)
            return in_chunks(lambda rows: compute(distinct[rows]), len(distinct), chunk).T

        return self.over_distinct(members, of_distinct).T

    def over_distinct(self, members: Indices, compute: Callable[[Indices], Floats]) -> Floats:
        """Apply `compute`, whose last axis lists members, once to all the distinct ones."""
        if len(members) <= 64 or self.members_are_distinct:
            return compute(members)
        present = np.zeros(members.max() + 1, dtype=bool)
        present[members] = True
        places = members if present.all() else (present.cumsum() - 1)[members]
        return np.ascontiguousarray(compute(np.flatnonzero(present))).take(places, axis=-1)

    @cached_property
    def members_are_distinct(self) -> bool:
        """Whether every group is its own member."""
        return bool(self.member_of.max() + 1 == len(self.member_of))


class SharedMixture(Mixture):
    """A batch of mixtures over the same nodes, built a chunk at a time when they are needed.

    Its members are dependent, and `prob_greater`, `difference`, `ratio` and `sample` respect that.
    """

    _nodes: SharedNodes
    _groups: Indices
    _tail_power: float

    def __init__(self, nodes: SharedNodes, groups: Indices, tail_power: float = np.inf) -> None:
        """Moments of order `tail_power` and above are infinite, which no finite rule can show."""
        self._assign(batch_shape=groups.shape, _nodes=nodes, _groups=groups, _tail_power=tail_power)

    def _take(self, positions: Indices) -> Self:
        return type(self)(self._nodes, np.asarray(self._groups.take(positions)), self._tail_power)

    @cached_property
    def _members(self) -> Indices:
        return self._nodes.member_of.take(self._groups.reshape(-1))

    @property
    def log_weights(self) -> Floats:  # type: ignore[override]
        """The nodes' log weights, along the last axis."""
        log_weights = self._nodes.log_weights
        return np.broadcast_to(log_weights, self.batch_shape + log_weights.shape)

    @cached_property
    def _blocks(self) -> tuple[Distribution, ...]:  # type: ignore[override]
        block = self._nodes.components(self._members)
        return (block._take(block._positions.reshape(self.log_weights.shape)),)

    @cached_property
    def _link(self) -> Link:  # type: ignore[override]
        return self._nodes.link

    @property
    def _discrete(self) -> bool:
        return False

    @property
    def _cost(self) -> int:
        return len(self._nodes.log_weights)

    def _transform(self, function: "Map") -> Distribution:
        is_known = isinstance(self._nodes.components(np.zeros(1, np.intp)), Point)
        return (Mixture if is_known else Continuous)._transform(self, function)

    def _dense(self, members: Indices) -> Mixture:
        return Mixture._of([self._nodes.components(members)], self._nodes.log_weights)

    def _of_members(self, compute: Callable[[Mixture], Floats]) -> Floats:
        values = self._nodes.over(self._members, lambda members: compute(self._dense(members)))
        return values.reshape(self.batch_shape + values.shape[1:])

    def _at(self, x: Floats, compute: Callable[[Mixture, Floats], Floats]) -> Floats:
        if x.ndim == 0:
            return self._of_members(lambda dense: compute(dense, x))
        positions, x, shape = self._align(x)

        def of_chunk(rows: slice) -> Floats:
            distinct, places = np.unique(self._members[positions[rows]], return_inverse=True)
            return compute(self._dense(distinct)._take(places), x[rows])

        return in_chunks(
            of_chunk, x.size, 4 * _CHUNK_COMPONENTS // self.log_weights.shape[-1]
        ).reshape(shape)

    def _link_logpdf(self, z: Floats) -> Floats:
        return self._at(np.asarray(z), Mixture._link_logpdf)

    def _logpdf(self, x: Floats) -> Floats:
        return self._at(np.asarray(x), Mixture._logpdf)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return self._at(np.asarray(z), lambda dense, z: dense._link_tail(z, upper))

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        return self._at(np.asarray(z), lambda dense, z: dense._link_log_tail(z, upper))

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        if p.ndim == 0 and abs(p - 0.5) <= _CENTRAL:
            return np.asarray(self._quantiles(np.array([1 - p if upper else p]))[0])
        return self._at(p, lambda dense, p: dense._quantile(p, upper))

    def _quantiles(self, levels: Floats) -> Floats:
        if abs(levels - 0.5).max() > _CENTRAL:
            return super()._quantiles(levels)
        quantiles = self._nodes.over_distinct(
            self._members, lambda members: self._nodes.quantiles(members, levels)
        )
        return quantiles.reshape(-1, *self.batch_shape)

    def _support(self) -> tuple[Floats, Floats]:
        ends = self._of_members(lambda dense: np.stack(dense._support(), axis=1))
        return ends[..., 0], ends[..., 1]

    def _if_finite(self, order: int, compute: Callable[[Mixture], Floats]) -> Floats:
        if order < self._tail_power:
            return self._of_members(compute)
        return self._divergent_moment(order)

    def _mean(self) -> Floats:
        return self._if_finite(1, Mixture._mean)

    def _var(self) -> Floats:
        return self._if_finite(2, Mixture._var)

    def _moment(self, power: int) -> Floats:
        return self._if_finite(power, lambda dense: dense._moment(power))

    def _mode(self) -> Floats:
        return self._of_members(lambda dense: _surveyed(dense)._mode())

    def _entropy(self) -> Floats:
        return self._of_members(lambda dense: _surveyed(dense)._entropy())

    def _hpd(self, level: float) -> Pieces:
        ends = self._nodes.over_distinct(
            self._members, lambda members: self._nodes.regions(self._dense, members, level)
        )
        lows, highs = ends.swapaxes(1, 2).reshape(2, *self.batch_shape, ends.shape[1])
        return lows, highs

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        def of_chunk(chunk: slice) -> Floats:
            return self._dense(self._members[chunk])._expect(
                lambda rows, z, link: function(rows + chunk.start, z, link),
                None if marks is None else marks[chunk],
            )

        return in_chunks(of_chunk, self.size, _CHUNK_COMPONENTS // self.log_weights.shape[-1])

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        weights = np.exp(self._nodes.log_weights)
        count = int(np.prod(shape[: len(shape) - len(self.batch_shape)]))
        nodes = rng.choice(len(weights), count, p=weights / weights.sum())
        groups, places = np.unique(self._groups.reshape(-1), return_inverse=True)
        return self._nodes.draw(self._nodes.member_of[groups], nodes, rng)[:, places].reshape(shape)

    def _given_shared(
        self, other: Distribution, only_difference: bool = False
    ) -> tuple[Distribution, Distribution, Floats] | None:
        """Both distributions at each shared node, and the nodes' log weights; None if unrelated."""
        if not isinstance(other, SharedMixture):
            from posterity.distributions.pairs import SharesNodes

            swapped = other._given_shared(self) if isinstance(other, SharesNodes) else None
            return swapped and (swapped[1], swapped[0], swapped[2])
        if other._nodes is not self._nodes:
            return None
        shape = np.broadcast_shapes(self.batch_shape, other.batch_shape)
        first, second, log_weights = self._nodes.pair(
            self._broadcast(shape)._members, other._broadcast(shape)._members, only_difference
        )
        positions = first._positions.reshape(shape + log_weights.shape)
        return first._take(positions), second._take(positions), log_weights

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SharedMixture):
            return NotImplemented
        return other._nodes is self._nodes and np.array_equal(self._groups, other._groups)

    def __hash__(self) -> int:
        return hash((id(self._nodes), self.batch_shape))


def _surveyed(dense: Mixture) -> Distribution:
    """A flat batch of mixtures, in the form that is cheapest to evaluate many times."""
    components = dense._blocks[0]
    if components.batch_shape[1] == 1:
        return components[:, 0]
    if dense._link == IDENTITY or not isinstance(components, Continuous):
        return dense
    return tabulate(components, np.exp(dense.log_weights[0]))
