"""Checks of the priors and the reported statistics that tests are given."""

import re
from typing import Any

import numpy as np

from posterity.analyses.bf.ttest import EffectPrior
from posterity.api.bf.settings import one_positive
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_finite, common_shape, require

_DEFAULT = EffectPrior(1, 0, 0.5**0.5)
_IMPROPER = ("flat", "haldane")


def effect_prior(prior: Any, scale: Any) -> EffectPrior:
    """The prior on a standardised effect."""
    if prior is None:
        return _DEFAULT if scale is None else EffectPrior(1, 0, one_positive(scale, "scale"))
    example = "t(3, 0.35, 0.1)', 'cauchy(0.5, 0.3)' or 'normal(0.3, 0.15)"
    if isinstance(prior, str):
        prior = re.sub(r"(?i)^\s*cauchy\s*\(", "t(1, ", prior)
    chosen = checked_prior(prior, scale, (StudentT, Normal), example)
    *df, centre, width = map(float, chosen._values)
    if not (abs(centre) <= 1e6 and all(0.1 <= each <= 1e12 for each in df)):
        raise InputError(
            f"{option('prior')} is too extreme for an effect in sds. Keep its centre within 1e6 of "
            "zero, and any degrees of freedom from 0.1 to 1e12."
        )
    return EffectPrior(df[0] if df else np.inf, centre, one_positive(width, "prior's scale"))


def checked_prior(prior: Any, scale: Any, kinds: tuple[type, ...], example: str) -> Any:
    """One proper distribution of an allowed kind, which may be given as text."""
    if scale is not None:
        raise InputError(f"Give {option('prior')} or {option('scale')}, not both.")
    if isinstance(prior, str) and prior not in _IMPROPER:
        from posterity.families.priors import parse_distribution

        prior = parse_distribution(prior)
    if isinstance(prior, str) or not getattr(prior, "proper", True):
        raise InputError(
            "The prior on the tested effect is improper, so the Bayes factor is undefined. "
            f"A proper prior is needed, such as '{example}'."
        )
    if not isinstance(prior, kinds) or getattr(prior, "batch_shape", None) != ():
        raise InputError(f"{option('prior')} must be one distribution, such as '{example}'.")
    return prior


def whole_number(values: Any, name: str, least: int) -> Floats:
    """A reported sample size."""
    if values is None:
        raise InputError(f"The sample size is missing. Give {option(name)}.")
    sizes = as_finite(values, name)
    valid = (sizes >= least) & (sizes <= 1e15) & (sizes == np.floor(sizes))
    require(valid, name, sizes, f"a whole number of observations, from {least} to 1e15")
    return sizes


def flat_arguments(**arrays: Floats) -> tuple[tuple[int, ...], list[Floats]]:
    """The shape that arguments broadcast to, and a flat copy of each."""
    shape = common_shape(**{name: array.shape for name, array in arrays.items()})
    return shape, [np.full(shape, array).reshape(-1) for array in arrays.values()]
