"""A user's log likelihood, called on many points at once however it was written."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from posterity.analyses.custom.space import Space
from posterity.errors import InputError
from posterity.numerics.arrays import Floats
from posterity.numerics.summits import Field

_CHUNK = 512  # each point may meet every row of the user's data
_TRIAL_SIZES = (5, 7)  # two, since one could happen to be the length of the data


class Likelihood:
    """Evaluates points x (n, parameters). Where the arithmetic fails, the value is NaN.

    Arrays are passed only if that is seen to give the same values as one point at a time.

    Attributes:
        failure: The last exception that was read as NaN.
    """

    def __init__(self, function: Callable[..., Any], space: Space, typical: Floats) -> None:
        space.check_signature(function, "log_likelihood")
        self._function, self._space = function, space
        self.failure: Exception | None = None
        self._many: Field | None = None
        trial = typical[: max(_TRIAL_SIZES)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for way in (self._as_vectors, self._as_columns):
                if self._works(way, trial):
                    self._many = way
                    break

    def __call__(self, x: Floats) -> Floats:
        chunks = [self._chunk(x[start : start + _CHUNK]) for start in range(0, len(x), _CHUNK)]
        return np.concatenate(chunks)

    def _chunk(self, x: Floats) -> Floats:
        if self._many is None:
            return np.array([self._one(point) for point in x])
        try:
            return self._many(x)
        except (ArithmeticError, ValueError) as failure:
            self.failure = failure
            if len(x) == 1:
                return np.array([np.nan])
            return np.concatenate([self._chunk(half) for half in np.array_split(x, 2)])

    def _as_vectors(self, x: Floats) -> Floats:
        return np.asarray(self._space.call(self._function, x.T.copy()), float).reshape(len(x))

    def _as_columns(self, x: Floats) -> Floats:
        columns = x.T[..., None].copy()
        return np.asarray(self._space.call(self._function, columns), float).reshape(len(x))

    def _works(self, way: Field, trial: Floats) -> bool:
        try:
            singly = np.concatenate([way(point[None]) for point in trial])
            return bool(np.isfinite(singly).any()) and all(
                np.allclose(way(trial[:size]), singly[:size], rtol=1e-10, atol=0, equal_nan=True)
                for size in _TRIAL_SIZES
            )
        except Exception:  # whatever is truly wrong shows again, one point at a time
            return False

    def _one(self, x: Floats) -> float:
        try:
            value = self._space.call(self._function, x)
        except (ArithmeticError, ValueError) as failure:
            self.failure = failure
            return np.nan
        if isinstance(value, float):
            return value
        array = np.asarray(value)
        if array.dtype.kind not in "fiu":
            raise InputError(f"log_likelihood returned {value!r}, but it must return a number.")
        if array.size != 1:
            raise InputError(
                f"log_likelihood returned shape {array.shape} at {self._space.show(x)}, but it "
                "must return one number for each point. Sum over the data, with .sum(axis=-1)."
            )
        return float(array.item())
