"""Distributions moved along the line, so that a far location costs their shape no digits."""

from typing import Self, cast

import numpy as np

from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY
from posterity.distributions.mixture import Mixture
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.numerics.arrays import Floats, Indices


def shifted(source: Continuous, shift: Floats) -> Continuous:
    """X + shift, for X on the whole line and a shift that broadcasts to its batch."""
    if isinstance(source, Normal):
        return Normal._of(source.loc + shift, source.sd)
    if isinstance(source, StudentT):
        return StudentT._of(source.df, source.loc + shift, source.scale)
    if isinstance(source, Mixture):
        blocks = [shifted(cast(Continuous, block), shift[..., None]) for block in source._blocks]
        return Mixture._of(blocks, source.log_weights)
    if isinstance(source, _Shifted):
        return _Shifted(source.source, source.shift + shift)
    return _Shifted(source, np.broadcast_to(shift, source.batch_shape))


class _Shifted(Continuous):
    """The same for a distribution that has no parameter of location."""

    source: Continuous
    shift: Floats
    _link = IDENTITY

    def __init__(self, source: Continuous, shift: Floats) -> None:
        self._assign(batch_shape=source.batch_shape, source=source, shift=shift)

    def _take(self, positions: Indices) -> Self:
        return type(self)(self.source._take(positions), np.asarray(self.shift.take(positions)))

    def __repr__(self) -> str:
        return self._in_numbers()

    def _link_logpdf(self, z: Floats) -> Floats:
        return self.source._link_logpdf(z - self.shift)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return self.source._link_tail(z - self.shift, upper)

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        return self.source._link_quantile(p, upper) + self.shift

    def _quantiles(self, levels: Floats) -> Floats:
        return self.source._quantiles(levels) + self.shift

    def _landmarks(self, scores: Floats) -> Floats:
        return self.source._landmarks(scores) + self.shift

    def _edges(self) -> Floats:
        return self.source._edges() + self.shift[..., None]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self.source._sample(shape, rng) + self.shift

    def _mean(self) -> Floats:
        return self.source._mean() + self.shift

    def _var(self) -> Floats:
        return self.source._var()
