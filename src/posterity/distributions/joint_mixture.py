"""Mixtures of multivariate distributions, and the point masses that may be among them."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.joint import Joint, take_members
from posterity.distributions.mixed import Mixed, as_blocks
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.errors import AccuracyError, InputError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.matrices import outer

_MAX_STEPS = 5000


class JointPoint(Joint):
    """All the probability at one value of the kind that `like` has."""

    value: Floats
    _like: Joint | None

    def __init__(self, value: Floats, like: Joint | None, rank: int = 1) -> None:
        split = np.ndim(value) - (len(like.event_shape) if like else rank)
        shape = np.shape(value)
        self._assign(value=value, _like=like, batch_shape=shape[:split], event_shape=shape[split:])
        self._assign(_names=like._names if like else ())

    def _take(self, positions: Indices) -> Self:
        value = take_members(self.value, self.batch_shape, positions)
        return type(self)(value, self._like, len(self.event_shape))

    def __repr__(self) -> str:
        return " ".join(repr(Point._of(self.value)).split())

    def _pack(self, x: Any) -> Floats:
        return self._like._pack(x) if self._like else super()._pack(x)

    def _unpack(self, x: Floats) -> Any:
        return self._like._unpack(x) if self._like else x

    def _marginal(self, name: str | None) -> "Point | JointPoint":
        if name is None:
            is_matrix = len(self.event_shape) == 2
            return Point._of(np.diagonal(self.value, 0, -2, -1) if is_matrix else self.value)
        part = getattr(self._unpack(self.value), name)
        rank = np.ndim(part) - len(self.batch_shape)
        return JointPoint(part, None, rank) if rank else Point._of(part)

    def _mean(self) -> Floats:
        return self.value

    _mode = _mean

    def _entropy(self) -> Floats:
        return np.full(self.batch_shape, -np.inf)

    def _cov(self) -> Floats:
        return outer(0 * self.value)

    def _logpdf(self, x: Floats) -> Floats:
        event_axes = tuple(range(-len(self.event_shape), 0))
        return np.where((x == self.value).all(axis=event_axes), np.inf, -np.inf)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return np.broadcast_to(self.value, shape + self.event_shape).copy()


class JointMixture(Mixed[Joint], Joint):
    """What `Mixture` gives for multivariate components. A `Point` among them is a whole value."""

    logpmf, pmf = Joint.logpdf, Joint.pdf  # for mixtures of counts

    def __init__(self, components: Sequence[Any] | Joint, weights: ArrayLike) -> None:
        if not isinstance(components, Joint):
            like = next(part for part in components if isinstance(part, Joint))
            components = [as_joint(c, like, f"components[{i}]") for i, c in enumerate(components)]
            for i, part in enumerate(components):
                if not isinstance(part, Joint):
                    raise InputError(
                        f"components[{i}] is {part!r:.60}, but a {type(like).__name__} can be "
                        "mixed only with its own kind, and with points."
                    )
        self._weigh(as_blocks(components, Joint), weights)

    @property
    def event_shape(self) -> tuple[int, ...]:  # type: ignore[override]
        """The shape of one value."""
        return self._blocks[0].event_shape

    @property
    def _names(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._blocks[0]._names

    def _pack(self, x: Any) -> Floats:
        return self._blocks[0]._pack(x)

    def _unpack(self, x: Floats) -> Any:
        return self._blocks[0]._unpack(x)

    def _marginal(self, name: str | None) -> Any:
        parts = [block._marginal(name) for block in self._blocks]
        if name is not None:
            return mixture_of(parts, self.log_weights)
        by_coordinate = [part._take(part._positions.swapaxes(-1, -2)) for part in parts]
        return mixture_of(by_coordinate, self.log_weights[..., None, :])

    def _averaged(self, compute: Callable[[Joint], Floats], rank: int) -> Floats:
        """The weighted mean of a vector or matrix that every component has."""
        front, back = range(rank), range(-rank, 0)
        values = self._each(lambda block: np.moveaxis(compute(block), back, front))
        return np.moveaxis(self._average(values), front, back)

    def _mean(self) -> Floats:
        return self._averaged(lambda block: block._mean(), len(self.event_shape))

    def _cov(self) -> Floats:
        mean = self._mean()[..., None, :]
        return self._averaged(lambda block: block._cov() + outer(block._mean() - mean), 2)

    def _logpdf(self, x: Floats) -> Floats:
        beside = np.expand_dims(x, -1 - len(self.event_shape))
        return self._log_average(self._each(lambda block: block._logpdf(beside)))

    def _mode(self) -> Floats:
        """The heaviest point mass, or else the highest peak above any component's own."""
        parts = list(zip(self.components, np.moveaxis(self.log_weights, -1, 0), strict=True))
        if points := [(part.value, logs) for part, logs in parts if isinstance(part, JointPoint)]:
            peaks, heights = zip(*points, strict=True)
        else:
            peaks = tuple(self._climb(part._mode()) for part, _ in parts)
            heights = tuple(map(self._logpdf, peaks))
        highest = np.argmax(heights, axis=0).reshape(
            self.batch_shape + (1,) * len(self.event_shape)
        )
        mode: Floats = np.take_along_axis(np.array(peaks), highest[None], 0)[0]
        return mode

    def _climb(self, x: Floats) -> Floats:
        """Modal EM (Li, Ray and Lindsay 2007), each step of which raises the density."""
        rank = len(self.event_shape)
        for _ in range(_MAX_STEPS):
            beside = np.expand_dims(x, -1 - rank)
            logs = self.log_weights + self._each(lambda block: block._logpdf(beside))  # noqa: B023
            shares = self._of(self._blocks, np.nan_to_num(logs, nan=-np.inf, posinf=1e300))
            last, x = x, self._blocks[0]._blend(shares._averaged)._mode()
            if np.all(abs(x - last) <= 1e-12 * abs(x)):
                return x
        raise AccuracyError("The search for a mixture's mode did not converge.")


def mixture_of(blocks: Sequence[Any], log_weights: Floats) -> Any:
    """The mixture of blocks of either kind, with log weights that need not be normalised."""
    return (JointMixture if isinstance(blocks[0], Joint) else Mixture)._of(blocks, log_weights)


def as_joint(given: Any, like: Joint, name: str) -> Any:
    """Read points as whole values, and check that the size and the parts are those of `like`."""
    if isinstance(given, Point):
        given = JointPoint(given.value, like)
    elif isinstance(given, Mixture) and all(isinstance(b, Point) for b in given._blocks):
        points = [as_joint(point, like, name) for point in given.components]
        given = JointMixture(points, given.weights.reshape(-1, len(points))[0])
    elif isinstance(given, Mixture):
        raise InputError(
            f"{name} mixes distributions of one number, but there are several unknowns. Mix "
            f"only points, or only distributions such as {type(like).__name__}."
        )
    if isinstance(given, Joint) and given._names == like._names:
        if given.event_shape == like.event_shape:
            return given
        raise InputError(
            f"{name} is over values of shape {given.event_shape}, but they have shape "
            f"{like.event_shape}. Give it an entry for each category or unknown."
        )
    if isinstance(given, Joint):
        raise InputError(f"{name} must be of the same kind as a {type(like).__name__}.")
    return given
