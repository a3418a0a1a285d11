"""A conjugate prior from what someone can say: a mean and its weight, or two quantiles."""

from collections.abc import Callable, Mapping
from typing import Any, Never

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.beta import Beta
from posterity.distributions.dirichlet import Dirichlet, is_simplex
from posterity.distributions.gamma import Gamma
from posterity.distributions.inverse_gamma import InverseGamma
from posterity.distributions.normal import Normal
from posterity.distributions.normal_inverse_gamma import NormalInverseGamma
from posterity.errors import AccuracyError, InputError, unknown_keyword
from posterity.families.priors import distribution_name
from posterity.numerics.arrays import Floats, as_finite, as_positive, common_shape, quiet, require
from posterity.numerics.roots import solve_increasing

_TOLERANCE = 1e-7  # on each quantile's probability, relative to its smaller tail


@quiet
def elicit(
    kind: str | type,
    *,
    mean: ArrayLike | None = None,
    n: ArrayLike | None = None,
    sd: ArrayLike | None = None,
    quantiles: Mapping[float, float] | None = None,
    **unknown: Never,
) -> Any:
    """The prior of this kind that has a given `mean` and weight `n`, or two given `quantiles`.

    Args:
        kind: "beta", "gamma", "normal", "dirichlet", "inverse-gamma" (from quantiles only) or
            "normal-inverse-gamma"; or the class itself.
        mean: The prior mean.
        n: How much data the prior is worth: trials, exposure or measurements.
        sd: For the two normal kinds, the standard deviation of one measurement.
        quantiles: Two probabilities, each with the value that has that probability below it.

    Example:
        >>> elicit("beta", mean=0.2, n=50)
        Beta(10, 40)
        >>> print(elicit("beta", quantiles={0.05: 0.1, 0.95: 0.4}).cdf([0.1, 0.4]).round(9))
        [0.05 0.95]
    """
    for keyword in unknown:
        raise unknown_keyword("elicit", keyword, ("mean", "n", "sd", "quantiles"))
    name = distribution_name(str(getattr(kind, "__name__", kind)))
    if quantiles is not None and mean is None and n is None and sd is None:
        return _from_quantiles(_maker(_FROM_QUANTILES, name, kind, "quantiles"), quantiles)
    if quantiles is not None or mean is None or n is None:
        raise InputError("Give mean= with n=, or else quantiles= alone, as in {0.05: 1, 0.95: 4}.")
    make = _maker(_FROM_MEAN, name, kind, "a mean and n")
    if (sd is None) == str(name).startswith("Normal"):
        raise InputError("Give sd=, that of one measurement, for a normal prior and for no other.")
    given = {"mean": as_finite(mean, "mean"), "n": as_positive(n, "n")}
    given |= {} if sd is None else {"sd": as_positive(sd, "sd")}
    if name != "Dirichlet":
        common_shape(**{key: value.shape for key, value in given.items()})
    return make(*given.values())


def _maker(makers: Mapping[str, Any], name: str | None, kind: object, source: str) -> Any:
    if name is None or name not in makers:
        raise InputError(f"Cannot elicit {kind!r} from {source}. Choose from {', '.join(makers)}.")
    return makers[name]


def _beta(mean: Floats, n: Floats) -> Beta:
    require((mean > 0) & (mean < 1), "mean", mean, "between 0 and 1")
    return Beta(mean * n, (1 - mean) * n)


def _dirichlet(mean: Floats, n: Floats) -> Dirichlet:
    if not mean.ndim or not is_simplex(as_positive(mean, "mean")).all():
        raise InputError("mean must list the categories' probabilities, which sum to one.")
    common_shape(mean=mean.shape[:-1], n=n.shape)
    return Dirichlet(mean * n[..., None])


_FROM_MEAN: dict[str, Callable[..., Any]] = {
    "Beta": _beta,
    "Dirichlet": _dirichlet,
    "Gamma": lambda mean, n: Gamma(as_positive(mean, "mean") * n, n),
    "Normal": lambda mean, n, sd: Normal(mean, sd / np.sqrt(n)),
    "NormalInverseGamma": lambda mean, n, sd: NormalInverseGamma(mean, n, n / 2, n * sd * sd / 2),
}


def _from_quantiles(make: Callable[[Floats, Floats], Any], quantiles: Mapping[float, float]) -> Any:
    pairs = as_finite(
        list(quantiles.items()) if isinstance(quantiles, Mapping) else (), "quantiles"
    )
    if pairs.shape != (2, 2):
        raise InputError(
            "quantiles must map two probabilities to values, as in {0.05: 1, 0.95: 4}."
        )
    p, x = pairs[np.argsort(pairs[:, 0])].T
    if not (0 < p[0] < p[1] < 1 and x[0] < x[1]):
        raise InputError(
            f"quantiles is {dict(quantiles)}, but the probabilities (the keys) must lie between 0 "
            "and 1, and the larger must have the larger value."
        )
    prior = make(p, x)
    if not np.all(abs(prior._tail(x, False) - p) <= _TOLERANCE * np.minimum(p, 1 - p) + 1e-15):
        raise AccuracyError("No prior of this kind could be found that has these quantiles.")
    return prior


def _solve(increasing: Callable[[Floats], Floats], start: Floats) -> Floats:
    """The positive number at which a function of it crosses zero, searched in logs."""
    root = solve_increasing(
        lambda _, z: (increasing(np.exp(z)), None),
        np.log(np.clip([start], 1e-2, 1e30)),
        tolerance=1e-12,
    )
    return np.asarray(np.exp(root[0]))


def _normal_between(p: Floats, x: Floats) -> Normal:
    scores = special.ndtri(p)
    sd = (x[1] - x[0]) / (scores[1] - scores[0])
    return Normal._of(x[0] - sd * scores[0], sd)


def _gamma_between(p: Floats, x: Floats) -> Gamma:
    """The ratio of two quantiles depends on the shape alone, and falls as it grows."""
    require(x > 0, "the quantiles' value", x, "positive")

    def rate(shape: Floats) -> Floats:
        return np.asarray(np.exp(Gamma._of(shape, 1)._link_quantile(p[0], False) - np.log(x[0])))

    def excess(shape: Floats) -> Floats:
        low, high = Gamma._of(shape, 1)._link_quantile(p[:, None], False)
        return np.asarray(np.log(np.log(x[1] / x[0]) / (high - low)))

    shape = _solve(excess, _normal_between(p, np.log(x)).sd ** -2)
    return Gamma._of(shape, rate(shape))


def _inverse_gamma_between(p: Floats, x: Floats) -> InverseGamma:
    require(x > 0, "the quantiles' value", x, "positive")
    return InverseGamma._of(*_gamma_between(1 - p[::-1], 1 / x[::-1])._values)


def _beta_between(p: Floats, x: Floats) -> Beta:
    """Each `a` has one `b` that meets the first quantile, and the pair narrows as `a` grows."""
    require((x > 0) & (x < 1), "the quantiles' value", x, "between 0 and 1")

    def meeting_first(a: Floats) -> Beta:
        return Beta._of(a, special.btdtrib(a, p[0], x[0]))

    def excess(a: Floats) -> Floats:
        return np.asarray(
            special.ndtri(1 - p[1]) - special.ndtri(meeting_first(a)._tail(x[1], True))
        )

    logit = _normal_between(p, special.logit(x))
    return meeting_first(_solve(excess, (1 + np.exp(logit.loc)) / logit.sd**2))


_FROM_QUANTILES = {
    "Beta": _beta_between,
    "Gamma": _gamma_between,
    "InverseGamma": _inverse_gamma_between,
    "Normal": _normal_between,
}
