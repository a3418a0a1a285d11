"""`borrow`: a prior for a new group, from the groups that came before."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from posterity.analyses.borrowing.compact import MOST_COMPONENTS
from posterity.api.borrowed import Borrowed
from posterity.api.fitted import OfFit
from posterity.api.recipe import Recipe
from posterity.api.shrinkage import Shrinkage
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_finite, as_level, as_positive, as_single


def borrow(
    data: object = None,
    *,
    robust: float = 0.2,
    components: int | None = None,
    unit_sd: float | None = None,
    level: float | None = None,
    **fit: Any,
) -> Borrowed:
    """Turn the prediction for a new group into a short conjugate mixture, to use as `prior=`.

    Args:
        data: A result of `shrink` or `meta`; one distribution, such as ``r.new_group_at(age=50)``;
            or the data, for `shrink` to fit.
        robust: The weight of a vague component: the probability that history does not apply.
        components: How many components stand for history. By default, the fewest that match its
            distribution function to 0.005.
        unit_sd: For means and estimates, the sd of one observation. It sets the vague component and
            the unit of `ess`. Raw values and group means supply their own.
        level: The probability in each reported interval. By default it is the fit's.
        **fit: Any keywords of `shrink`.

    Example:
        >>> from posterity import Beta
        >>> b = borrow(Beta(6, 24))
        >>> print(b.text, round(b.ess))
        0.8*beta(6,24)+0.2*beta(1,1) 20
    """
    options = {"robust": robust, "components": components, "unit_sd": unit_sd, "level": level}
    result: Borrowed = (
        Recipe(BORROW, None, {}, {"data": data, **options}).fit()
        if isinstance(data, Distribution) and not fit
        else BORROW.call(data, fit, options)
    )
    return result


class _Borrowing(OfFit):
    name = "borrow"

    def derive(self, fit: Shrinkage | None, options: Mapping[str, Any]) -> Borrowed:
        robust, components, unit_sd = options["robust"], options["components"], options["unit_sd"]
        weight = as_finite(robust, option("robust"))
        if weight.ndim or not 0 <= weight < 1:
            raise InputError(
                f"{option('robust', robust)} must be at least 0 and below 1, such as 0.2."
            )
        if components is not None and not (
            isinstance(components, int | np.integer) and 1 <= components <= MOST_COMPONENTS
        ):
            raise InputError(
                f"{option('components', components)} must be whole, from 1 to {MOST_COMPONENTS}."
            )
        count = None if components is None else int(components)
        if unit_sd is not None:
            unit_sd = as_single(as_positive(unit_sd, option("unit_sd")), "unit_sd")
        source, level = options["data"] if fit is None else fit, options["level"]
        level = getattr(source, "level", 0.95) if level is None else as_level(level)
        return Borrowed(source, float(weight), count, unit_sd, level)


BORROW = _Borrowing()
