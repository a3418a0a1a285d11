"""What every multivariate distribution offers. Its marginals carry the univariate summaries."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from posterity.distributions.base import Seed, Size, draw_shape, generator
from posterity.distributions.batch import Batch, Origin
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, as_finite, common_shape, quiet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Key = int | str | None
Average = Callable[[Callable[[Any], Floats], int], Floats]
"""The weighted mean over a mixture's components of some array of theirs, given its rank."""


class Joint(Batch):
    """A batch of distributions of a vector, of a matrix, or of a mean with its spread.

    Primitives hold each value as one array, shaped ``batch_shape + event_shape``. A distribution
    of a pair converts with `_pack` and `_unpack`.
    """

    event_shape: tuple[int, ...]
    _names: tuple[str, ...] = ()  # the parts of a pair; other marginals go by position

    @abstractmethod
    def _logpdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _mode(self) -> Floats: ...

    @abstractmethod
    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def _marginal(self, name: str | None) -> Any:
        """A named part, or for None every coordinate, along one more axis of the batch."""

    def _mean(self) -> Floats:
        mean: Floats = self._marginal(None)._mean()
        return mean

    def _cov(self) -> Floats:
        raise InputError("Only a vector has a covariance matrix. Ask a marginal(...) instead.")

    def _entropy(self) -> Floats:
        raise InputError("This joint entropy has no closed form. Ask a marginal(...) instead.")

    def _blend(self, average: Average) -> "Joint":
        """The member of this family whose log density is the components' average log density."""
        raise InputError("This mixture has no joint mode here. Ask a marginal(...) for its mode.")

    def _divergence(self, prior: Self) -> Floats:
        raise InputError("The joint information gain is not available here. Ask a marginal(...).")

    def _pack(self, x: Any) -> Floats:
        return as_finite(x, "x")

    def _unpack(self, x: Floats) -> Any:
        return x

    def _picked(self, positions: Indices) -> Self:
        if self._origin:
            return super()._picked(positions)
        return self._take(positions)._from(Origin(self, positions))

    @cached_property
    def _parts(self) -> dict[str | None, Any]:
        return {}

    def _part(self, name: str | None) -> Any:
        """As `_marginal`, for users: the coordinates of one member know that they are dependent."""
        width = self.event_shape[-1]
        if self._origin:
            whole, members, _ = self._origin
            coordinates = members if name else members[..., None] * width + np.arange(width)
            return whole._part(name)._picked(coordinates)
        if name not in self._parts:
            part = self._marginal(name)
            self._parts[name] = part if name else part._from(Origin(self, part._positions, width))
        return self._parts[name]

    def marginal(self, key: Key = None) -> Any:
        """The distribution of one part, by name or position, or of each coordinate as a batch."""
        self._require_proper()
        if key in self._names:
            return self._part(str(key))
        if self._names:
            choices = " or ".join(map(repr, self._names))
            raise InputError(f"Choose one part of the pair with marginal(...): {choices}.")
        count = self.event_shape[-1]
        if key is None or (isinstance(key, int | np.integer) and -count <= key < count):
            return self._part(None) if key is None else self._part(None)[..., key]
        raise InputError(f"There is no marginal {key!r}. Give a position from 0 to {count - 1}.")

    @quiet
    def mean(self) -> Any:
        """The mean. A coordinate with one heavy tail has an infinite one."""
        return self._unpack(self._defined("mean", self._mean))

    @quiet
    def mode(self) -> Any:
        """Where the joint density is highest."""
        return self._unpack(self._defined("mode", self._mode))

    @quiet
    def cov(self) -> Floats:
        """The covariance matrix of a vector."""
        return self._defined("covariance", self._cov)

    @quiet
    def entropy(self) -> Floats:
        """The entropy of the joint density, in nats."""
        return self._defined("entropy", self._entropy)[()]

    def median(self) -> Any:
        """The median of each coordinate on its own."""
        return self.marginal().median()

    def var(self) -> Any:
        """The variance of each coordinate."""
        return self.marginal().var()

    def std(self) -> Any:
        """The standard deviation of each coordinate."""
        return self.marginal().std()

    def interval(self, level: float = 0.95) -> Any:
        """The central interval (low, high) of each coordinate on its own."""
        return self.marginal().interval(level)

    @quiet
    def logpdf(self, x: Any) -> Floats:
        """The log density, or the log probability of a vector of counts."""
        self._require_proper()
        value, rank = self._pack(x), len(self.event_shape)
        if value.shape[-rank:] != self.event_shape:
            raise InputError(f"x has shape {value.shape}, but it must end in {self.event_shape}.")
        common_shape(**{"the distribution": self.batch_shape, "x": value.shape[:-rank]})
        return np.asarray(self._logpdf(value))[()]

    @quiet
    def pdf(self, x: Any) -> Floats:
        """The density, or the probability of a vector of counts."""
        density: Floats = np.exp(self.logpdf(x))
        return density

    @quiet
    def sample(self, size: Size = None, rng: Seed = None) -> Any:
        """Random draws, shaped ``size + batch_shape + event_shape``."""
        self._require_proper()
        return self._unpack(self._sample(draw_shape(size, self), generator(rng)))

    @quiet
    def information_gain(self, prior: Self) -> Floats:
        """The Kullback–Leibler divergence from a proper `prior` of the same kind, in nats."""
        if type(prior) is not type(self) or prior.event_shape != self.event_shape:
            raise InputError(f"prior must be a {type(self).__name__} of the same dimension.")
        self._require_proper()
        prior._require_proper()
        common_shape(**{"the distribution": self.batch_shape, "prior": prior.batch_shape})
        gain: Floats = np.maximum(self._divergence(prior), 0.0)[()]
        return gain

    def plot(self, key: Key = None, **options: Any) -> "Axes":
        """Draw a marginal: by default every coordinate, or the first part of a pair.

        The options are those of a univariate distribution's `plot`.
        """
        if key is None and self._names:
            key = self._names[0]
        if isinstance(options.get("prior"), Joint):
            prior = options["prior"]
            options["prior"] = prior.marginal(key) if prior.proper else None
        if isinstance(key, str):
            options.setdefault("label", key)
        axes: Axes = self.marginal(key).plot(**options)
        return axes

    def to_scipy(self) -> Any:
        """The same distribution as a frozen `scipy.stats` one, which holds no batch."""
        from scipy import stats

        self._require_proper()
        if self.batch_shape:
            raise InputError("SciPy has no batches of this distribution. Pick one, as with d[0].")
        return self._frozen(stats)

    def _frozen(self, stats: Any) -> Any:
        raise InputError(f"SciPy has no {type(self).__name__}. Convert a marginal(...) instead.")

    def _defined(self, name: str, compute: Any) -> Floats:
        self._require_proper()
        value = np.array(compute(), dtype=np.float64)
        if np.isnan(value).any():
            raise InputError(
                f"The {name} of this distribution is undefined, as its tails are too heavy. "
                "Use median() and interval() of a marginal instead."
            )
        return value


def take_members(values: Floats, batch_shape: tuple[int, ...], positions: Indices) -> Floats:
    """The vectors or matrices at these positions of the flattened batch."""
    return np.reshape(values, (-1, *np.shape(values)[len(batch_shape) :]))[positions]
