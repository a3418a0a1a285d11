"""What univariate and multivariate mixtures share: weights, and components kept in blocks."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution
from posterity.distributions.batch import Batch, Parametric
from posterity.distributions.joint import Joint
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, as_finite, common_shape, quiet, require
from posterity.numerics.special import log_sum_exp

B = TypeVar("B", bound=Distribution | Joint)
_FEW = 32


class Mixed(Batch, Generic[B]):
    """A batch of mixtures of components of type `B`."""

    log_weights: Floats
    # Neighbouring components of one kind share a block, a batch shaped (*batch_shape, k).
    _blocks: tuple[B, ...]

    @quiet
    def _weigh(self, blocks: Sequence[B], weights: ArrayLike) -> None:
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

    def _hold(self, blocks: Sequence[B], log_weights: Floats) -> None:
        shapes = {f"component {i}": block.batch_shape[:-1] for i, block in enumerate(blocks)}
        shape = common_shape(weights=log_weights.shape[:-1], **shapes)
        log_weights = log_weights - log_sum_exp(log_weights)[..., None]
        self._assign(
            batch_shape=shape,
            _blocks=tuple(block._broadcast(shape + block.batch_shape[-1:]) for block in blocks),
            log_weights=np.broadcast_to(log_weights, shape + log_weights.shape[-1:]),
        )

    @classmethod
    def _of(cls, blocks: Sequence[B], log_weights: Floats) -> Self:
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
    def components(self) -> tuple[B, ...]:
        """The distributions that are mixed, each with the mixture's batch shape."""
        blocks: tuple[Any, ...] = self._blocks
        return tuple(block[..., k] for block in blocks for k in range(block.batch_shape[-1]))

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
        if count > 8 and isinstance(self, Distribution):
            return self._in_numbers(f"Mixture of {count} components")
        if self.batch_shape or count > 8:
            return f"<Mixture of {count} components, batch shape {self.batch_shape}>"
        pairs = zip(self.weights, self.components, strict=True)
        return " + ".join(f"{weight:.4g}*{component!r}" for weight, component in pairs)

    def _each(self, compute: Callable[[B], Floats]) -> Floats:
        """A value for every component, along the last axis."""
        values = [compute(block) for block in self._blocks]
        return values[0] if len(values) == 1 else np.concatenate(values, axis=-1)

    def _average(self, values: Floats) -> Floats:
        # Weights that members share are raised only once.
        once = tuple(slice(None if step else 1) for step in self.log_weights.strides[:-1])
        weighted = values * np.exp(self.log_weights[once])
        total: Floats = weighted.sum(axis=-1) + np.zeros(self.batch_shape)
        if np.isfinite(total).all():
            return total
        # A component without weight counts for nothing, even where its value is infinite.
        weighted = np.where(np.isfinite(values), weighted, values)
        return np.asarray(np.where(self.log_weights > -np.inf, weighted, 0.0).sum(axis=-1))

    def _log_average(self, logs: Floats) -> Floats:
        terms = np.where(self.log_weights > -np.inf, logs + self.log_weights, -np.inf)
        if terms.shape[-1] < _FEW:  # NumPy reduces a short axis slowly, unless it comes first
            return log_sum_exp(terms.transpose(-1, *range(terms.ndim - 1)).copy(), axis=0)
        return log_sum_exp(terms)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        passed = np.exp(self.log_weights).cumsum(axis=-1)[..., :-1] <= rng.random(shape)[..., None]
        choice, positions = passed.sum(axis=-1), np.broadcast_to(self._positions, shape)
        draws, first = np.empty(shape + getattr(self, "event_shape", ())), 0
        for block in self._blocks:
            count = block.batch_shape[-1]
            chosen = (choice >= first) & (choice < first + count)
            members = block._take(positions[chosen] * count + choice[chosen] - first)
            draws[chosen] = members._sample(members.batch_shape, rng)
            first += count
        return draws


def as_blocks(components: Any, base: Any) -> list[Any]:
    """Check that components are proper instances of `base`, and join neighbours of one kind."""
    if isinstance(components, base):
        components._require_proper()
        return [components if components.batch_shape else components[None]]
    if not isinstance(components, Sequence) or not components:
        raise InputError("components must be a list of distributions, such as [Beta(1, 1), ...].")
    for i, component in enumerate(components):
        if not isinstance(component, base):
            raise InputError(f"components[{i}] is {component!r}, but it must be a distribution.")
        component._require_proper()
    shape = common_shape(**{f"components[{i}]": c.batch_shape for i, c in enumerate(components)})
    blocks: list[Any] = []
    for kind, run in groupby((c._broadcast(shape) for c in components), key=type):
        members = list(run)
        if issubclass(kind, Parametric):
            columns = zip(*(m._values for m in members if isinstance(m, Parametric)), strict=True)
            blocks.append(kind._of(*(np.stack(column, axis=-1) for column in columns)))
        else:
            blocks.extend(member[..., None] for member in members)
    return blocks
