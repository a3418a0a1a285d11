"""Distributions by their public name and the arguments of their constructor."""

from inspect import signature
from typing import Any

import numpy as np

from posterity.api.saving.fields import DamageError, Fields
from posterity.distributions.batch import Batch, ByValue
from posterity.distributions.continuous import Continuous
from posterity.distributions.joint_mixture import JointPoint
from posterity.distributions.mixed import Mixed
from posterity.distributions.truncated import Truncated
from posterity.errors import InputError
from posterity.families.priors import KINDS, distribution_class


def store_distribution(distribution: Batch, place: str) -> dict[str, Any]:
    """Its name and parameters, each with the shape of the batch."""
    if isinstance(distribution, Mixed):
        components, log_weights = list(distribution.components), distribution.log_weights
        return {"name": "Mixture", "components": components, "log_weights": log_weights}
    if isinstance(distribution, Truncated):
        base, low, high = distribution.base, distribution.low, distribution.high
        return {"name": "Truncated", "base": base, "low": low, "high": high}
    if isinstance(distribution, JointPoint):
        return {"name": "Point", "value": distribution.value}
    name = type(distribution).__name__
    if not distribution.proper:
        raise InputError(f"{place} is improper, and cannot be saved. Give that prior by its name.")
    if name not in KINDS or not isinstance(distribution, ByValue):
        raise InputError(
            f"{place} is a {name}, which has no parameters to save. Use a named distribution, "
            "or a mixture of them such as borrow() makes."
        )
    parameters = signature(distribution_class(name)).parameters
    return {"name": name, **dict(zip(parameters, distribution._values, strict=True))}


def restore_distribution(stored: Fields) -> Batch:
    """The inverse of `store_distribution`. The constructors check the parameters."""
    name = stored.get("name", str)
    stored.require(name in (*KINDS, *_COMPOSITE), "name", "be that of a distribution")
    try:
        return _COMPOSITE.get(name, _parametric)(stored)
    except DamageError:
        raise
    except InputError as error:
        raise DamageError(f"in {stored.place}, {str(error).rstrip('.')}") from None


def _numbers(stored: Fields, key: str) -> Any:
    value = stored[key]
    is_array = isinstance(value, np.ndarray) and value.dtype == np.float64
    stored.require(is_array or isinstance(value, float), key, "be a float or an array of them")
    return np.asarray(value)


def _parametric(stored: Fields) -> Batch:
    kind = distribution_class(stored["name"])
    names = list(signature(kind).parameters)
    stored.only("name", *names)
    values = [_numbers(stored, name) for name in names]
    ranks = kind._parameters.values() if isinstance(kind._parameters, dict) else [0] * len(names)
    batches = {v.shape[: v.ndim - rank] for v, rank in zip(values, ranks, strict=True)}
    stored.require(len(batches) == 1, names[0], "have the batch shape of the other parameters")
    made: Batch = kind(*values)
    return made


def _mixture(stored: Fields) -> Batch:
    stored.only("name", "components", "log_weights")
    log_weights = _numbers(stored, "log_weights")
    stored.require(log_weights.ndim and log_weights <= 1e-9, "log_weights", "be at most zero")
    weights = np.exp(log_weights)
    stored.require(np.allclose(weights.sum(axis=-1), 1, 0, 1e-6), "log_weights", "be normalised")
    components = stored.get("components", list)
    shapes = (getattr(part, "batch_shape", ())[: weights.ndim - 1] for part in components)
    stored.require(set(shapes) == {weights.shape[:-1]}, "components", "match the weights")
    made: Batch = distribution_class("Mixture")(components, weights)
    stored.require(made.batch_shape == weights.shape[:-1], "components", "match the weights")
    made._assign(log_weights=log_weights)  # exactly, and also where a weight underflows
    return made


def _truncated(stored: Fields) -> Batch:
    stored.only("name", "base", "low", "high")
    base, low, high = stored["base"], _numbers(stored, "low"), _numbers(stored, "high")
    stored.require(isinstance(base, Continuous), "base", "be a continuous distribution")
    stored.require(low.shape == high.shape == base.batch_shape, "low", "have the base's shape")
    least, greatest = base.support()
    stored.require((least <= low) & (low < high) & (high <= greatest), "low", "bound a range")
    return Truncated(base, low, high)


_COMPOSITE = {"Mixture": _mixture, "Truncated": _truncated}
