"""`SamplingModel`: the score, the information and the Jeffreys prior of a user's own model."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterity.analyses.custom.information import Sampling
from posterity.analyses.custom.jeffreys import jeffreys
from posterity.analyses.custom.space import Space, listed
from posterity.api.custom import CustomFit, custom
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_finite, as_numbers, quiet
from posterity.numerics.summits import hessian_at


class SamplingModel:
    """Independent observations from a distribution with one to three unknown parameters.

    Args:
        model: From parameters to a posterity distribution. A batch gives each observation its
            own distribution, as a regression needs.
        support: A parameter's range (low, high), or a list or dict of ranges.

    Example:
        >>> import posterity as po
        >>> coin = SamplingModel(lambda p: po.Binomial(1, p), support=(0, 1))
        >>> print(f"{coin.fisher_information(0.2):.4f} {coin.jeffreys().cdf(0.25):.4f}")
        6.2500 0.3333
    """

    def __init__(self, model: Callable[..., Any], support: Any = (-np.inf, np.inf)) -> None:
        alone = isinstance(support, Sequence) and all(isinstance(end, Real) for end in support)
        names, ranges = listed(support, alone, "support")
        self._space = Space(names, tuple(map(_as_range, ranges)), alone)
        self._model = Sampling(model, self._space)

    def log_likelihood(self, data: ArrayLike) -> Callable[..., Floats]:
        """The data's log likelihood as a function of the parameters, as `custom` takes it."""
        values, space = np.atleast_1d(as_finite(data, "data")), self._space
        axes = tuple(range(-values.ndim, 0))

        def log_likelihood(*by_position: ArrayLike, **by_name: ArrayLike) -> Floats:
            given = [*by_position, *(by_name[name] for name in space.names or () if by_name)]
            distribution = self._model.at(
                [np.expand_dims(p, axes) if np.ndim(p) else p for p in given]
            )
            return np.asarray(distribution.logpdf(values).sum(axis=axes))[()]

        return log_likelihood

    def fit(self, data: ArrayLike, prior: Any = "jeffreys", **options: Any) -> CustomFit:
        """The posterior given the data. `options` are those of `custom`."""
        chosen = self.jeffreys() if isinstance(prior, str) and prior == "jeffreys" else prior
        return custom(self.log_likelihood(data), chosen, observations=np.size(data), **options)

    @quiet
    def score(self, data: ArrayLike, at: Any) -> Any:
        """The gradient of the data's log likelihood with respect to the parameters."""
        x = self._point(at)
        score = self._model.score(as_finite(data, "data"), x, self._model.steps(x[None])[0])
        return self._checked(score, x)

    @quiet
    def observed_information(self, data: ArrayLike, at: Any) -> Any:
        """Minus the Hessian of the data's log likelihood."""
        x, function = self._point(at), self.log_likelihood(data)
        steps = 4 * self._model.steps(x[None])[0]
        hessian, _ = hessian_at(
            lambda near: np.array([function(*p) for p in near]), x, np.diag(steps)
        )
        return self._checked(-hessian / np.outer(steps, steps), x)

    @quiet
    def fisher_information(self, at: Any) -> Any:
        """The covariance of the score of one observation, or of the model's whole batch."""
        x = self._point(at)
        return self._checked(self._model.fisher(x[None])[0], x)

    @quiet
    def jeffreys(self) -> Any:
        """The prior √det(Fisher information), which `custom` and `fit` take.

        With one unnamed parameter and a finite integral, it is a distribution like any other.
        """
        return jeffreys(self._model)

    def _point(self, at: Any) -> Floats:
        space = self._space
        if isinstance(at, Mapping) and set(at) == set(space.names or ()):
            at = [at[name] for name in space.labels]
        x = np.atleast_1d(as_finite(at, "at"))
        if x.shape != (space.size,):
            raise InputError(f"at must give one number for each of: {', '.join(space.labels)}.")
        if not np.isfinite(space.to_real(x[None])).all():
            raise InputError(f"at gives {space.show(x)}, which is not strictly inside support.")
        return x

    def _checked(self, values: Floats, x: Floats) -> Any:
        if not np.isfinite(values).all():
            raise InputError(
                f"The log likelihood has no derivative at {self._space.show(x)}. Check that the "
                "data are possible there."
            )
        return values.item() if self._space.alone else values


def _as_range(ends: Any) -> tuple[float, float]:
    values = as_numbers(ends, "support")
    if values.shape != (2,) or not values[0] < values[1]:
        raise InputError(f"support has {ends!r}, but a range is (low, high), such as (0, np.inf).")
    return float(values[0]), float(values[1])
