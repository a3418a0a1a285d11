"""New data under a user's own model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from posterity.analyses.custom.posterior import Posterior
from posterity.distributions.base import Distribution
from posterity.distributions.compound import compound
from posterity.distributions.mixture import Mixture
from posterity.errors import InputError
from posterity.numerics.arrays import Floats

_EXAMPLE = "as in predictive(lambda p: po.Binomial(10, p))"


def predictive(posterior: Posterior, model: Callable[..., Any] | None) -> Mixture:
    """Average the distribution ``model(parameter)`` over the posterior."""
    space = posterior.density.space
    if space.size > 1:
        raise InputError(
            "predictive integrates over one parameter. With more, draw them with "
            ".posterior.sample(10_000), and draw new data given each."
        )
    if model is None:
        raise InputError(f"Say how new data depend on the parameter, {_EXAMPLE}.")
    space.check_signature(model, "model")

    def given(values: Floats) -> Distribution:
        made = space.call(model, values[np.newaxis])
        if not isinstance(made, Distribution) or made.batch_shape != values.shape:
            raise InputError(f"model must give one distribution for each value, {_EXAMPLE}.")
        return made

    return compound(posterior.marginal(0), given)
