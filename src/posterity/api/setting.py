"""What a conjugate fit keeps from its first call: its family, and how it reads more data."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from posterity.api import samples
from posterity.api.columns import Labels
from posterity.families.base import Family
from posterity.families.binomial import BINOMIAL
from posterity.families.exponential import EXPONENTIAL
from posterity.families.multinomial import MultinomialFamily
from posterity.families.mvnormal import MvNormalFamily
from posterity.families.normal import NORMAL
from posterity.families.normal_mean import NormalMeanFamily
from posterity.families.poisson import POISSON
from posterity.numerics.arrays import Floats
from posterity.statistics import Estimates, Events, Moments, Trials
from posterity.statistics.vectors import Scatter, Tallies


class Setting(NamedTuple):
    """`categories` label a vector's entries, and `sd` is the known one of a new measurement."""

    family: Family[Any, Any]
    read: Callable[..., samples.Sample]
    categories: Labels = None
    sd: Floats | None = None


def setting_of(verb: str, statistics: Any, labels: Labels, sd: Floats | None) -> Setting:
    """A `LookupError` if that verb does not give such statistics."""
    match verb, statistics:
        case "binomial", Trials():
            return Setting(BINOMIAL, samples.binomial)
        case "bernoulli", Trials():
            return Setting(BINOMIAL, samples.bernoulli)
        case "poisson", Events():
            return Setting(POISSON, samples.poisson)
        case "exponential", Events():
            return Setting(EXPONENTIAL, samples.exponential)
        case "normal", Moments():
            return Setting(NORMAL, samples.normal)
        case "normal", Estimates():
            return Setting(NormalMeanFamily(sd), partial(samples.normal_mean_at, sd), sd=sd)
        case "multinomial", Tallies(counts):
            read = partial(samples.multinomial, counts.shape[-1], labels)
            return Setting(MultinomialFamily(counts.shape[-1]), read, labels)
        case "categorical", Tallies() if labels:
            read = partial(samples.categorical, labels)
            return Setting(MultinomialFamily(len(labels)), read, labels)
        case "mvnormal", Scatter(_, mean):
            read = partial(samples.mvnormal, mean.shape[-1], labels)
            return Setting(MvNormalFamily(mean.shape[-1]), read, labels)
    raise LookupError(verb)
