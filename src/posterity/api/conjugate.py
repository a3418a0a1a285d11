"""The conjugate fits. Arrays of counts are a batch; a sequence runs along its first axis.

Each `prior` is a name, a distribution or its text: the family's conjugate, a `Point`, a `Uniform`
range for a single unknown, or a `Mixture` of them.
"""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from posterity.api import samples
from posterity.api.columns import labels_of
from posterity.api.fit import Conjugate, Fit
from posterity.api.keywords import checked
from posterity.api.records import Axis
from posterity.distributions.batch import Batch
from posterity.distributions.joint import Joint
from posterity.distributions.normal import Normal
from posterity.errors import InputError
from posterity.families.priors import parse_distribution

_BINOMIAL = Conjugate("binomial", "successes", "trials")
_BERNOULLI = Conjugate("bernoulli", "outcomes")
_MULTINOMIAL = Conjugate("multinomial", "counts")
_CATEGORICAL = Conjugate("categorical", "labels")
_POISSON = Conjugate("poisson", "events", "exposure")
_EXPONENTIAL = Conjugate("exponential", "times", "observed")
_NORMAL = Conjugate("normal", "values")
_MVNORMAL = Conjugate("mvnormal", "rows")


@checked
def binomial(successes: object, trials: object, prior: object = None, *, axis: Axis = None) -> Fit:
    """A rate from counts of successes. The default prior is Beta(1, 1).

    With `axis`, the counts along it share one rate. Predict with ``.predictive(trials)``.

    Example:
        >>> binomial(7, 20, prior="beta(2,3)").update(1, 5).posterior
        Beta(10, 20)
    """
    return _BINOMIAL.start(samples.binomial(successes, trials, axis=axis), prior)


@checked
def bernoulli(outcomes: object, prior: object = None) -> Fit:
    """A rate from a sequence of zeros and ones. Its evidence has no binomial coefficient."""
    return _BERNOULLI.start(samples.bernoulli(outcomes), prior)


@checked
def multinomial(counts: object, prior: object = None, *, axis: int | None = None) -> Fit:
    """Categories' probabilities from their counts, which lie along the last axis.

    The default prior is Dirichlet(1, ..., 1). With `axis`, the rows along it are pooled. The keys
    of a dict, the index of a Series or the columns of a frame label the categories.

    Example:
        >>> multinomial([3, 0, 5], prior="jeffreys").posterior
        Dirichlet([3.5, 0.5, 5.5])
    """
    labels = labels_of(counts)
    return _MULTINOMIAL.start(samples.multinomial(None, labels, counts, axis=axis), prior, labels)


@checked
def categorical(
    labels: object, prior: object = None, *, categories: Iterable[Any] | None = None
) -> Fit:
    """Categories' probabilities from a sequence of labels.

    `categories` lists every possible label, in the prior's order. By default they are those that
    a pandas Categorical or a Polars Enum declares, or else the labels seen, sorted; but whole
    numbers that fit a prior over k categories stand for 0 to k - 1.
    """
    if not isinstance(categories, Iterable | None):
        raise InputError(f"categories is {categories!r}, but it must list the labels.")
    known = _categories(labels, prior) if categories is None else tuple(categories)
    known = tuple(c.item() if isinstance(c, np.generic) else c for c in known)
    if len(set(known)) < max(len(known), 2):
        raise InputError(
            f"The categories are {list(known)!s:.200}, but there must be two or more, all "
            "different. List them with categories=."
        )
    return _CATEGORICAL.start(samples.categorical(known, labels), prior, known)


def _categories(labels: object, prior: object) -> tuple[Any, ...]:
    declared = getattr(getattr(labels, "dtype", None), "categories", None)
    if hasattr(declared, "to_list"):  # a Polars Categorical's are global, and have no such method
        return tuple(cast("Any", declared).to_list())
    seen = samples.distinct_labels(labels, "labels")[0].tolist()
    if isinstance(prior, str) and "(" in prior:
        prior = parse_distribution(prior)
    shape = prior.event_shape if isinstance(prior, Joint) else getattr(prior, "batch_shape", ())
    codes = range(shape[-1] if shape else 0)
    return tuple(codes if all(label in codes for label in seen) else seen)


@checked
def poisson(
    events: object, exposure: object = 1, prior: object = None, *, axis: Axis = None
) -> Fit:
    """A rate from counts of events over an exposure. The default prior is Jeffreys', λ^(-1/2).

    With `axis`, the counts along it share one rate. Predict with ``.predictive(exposure)``.

    Example:
        >>> poisson([2, 0, 3], exposure=[1.5, 1, 2], prior="gamma(1,2)", axis=0).posterior
        Gamma(6, 6.5)
    """
    return _POISSON.start(samples.poisson(events, exposure, axis=axis), prior)


@checked
def exponential(times: object, observed: object = None, prior: object = None) -> Fit:
    """A hazard rate from waiting times. The default prior is Jeffreys', 1/λ.

    `observed` is 1 where a time ended in the event, and 0 where it was censored.
    """
    return _EXPONENTIAL.start(samples.exponential(times, observed), prior)


@checked
def normal(values: object, sd: Any = None, prior: object = None) -> Fit:
    """A mean from measurements, with their variance unless `sd` gives it (for all, or for each).

    The default prior is flat on the mean, and 1/σ² on an unknown variance. The conjugate is a
    `Normal` if `sd` is known, and otherwise a `NormalInverseGamma`.

    Example:
        >>> normal([4.0, 6.0, 4.0, 6.0], sd=2).posterior
        Normal(5, 1)
    """
    if isinstance(sd, Batch):
        raise InputError(f"sd is {sd!r:.60}, but it must be a number. Give a prior as prior=.")
    if sd is None and isinstance(prior, Normal):
        raise InputError(
            "A Normal prior needs a known standard deviation. Give sd=, or use a "
            "NormalInverseGamma prior, which covers the variance too."
        )
    if sd is None:
        return _NORMAL.start(samples.normal(values), prior)
    sample = samples.normal_mean(values, sd)
    return _NORMAL.start(sample, prior, sd=np.array(sd, np.float64) if np.ndim(sd) == 0 else None)


@checked
def mvnormal(rows: object, prior: object = None) -> Fit:
    """A mean vector and a covariance from rows of d measurements, as an array or a data frame.

    The default prior is |Σ|^(-(d+1)/2), and the conjugate is a `NormalInverseWishart`.
    """
    labels = labels_of(rows)
    return _MVNORMAL.start(samples.mvnormal(None, labels, rows), prior, labels)
