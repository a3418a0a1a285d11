"""Bayesian answers without a sampler, by closed forms and quadrature."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Public names load on first use, which keeps NumPy and SciPy out of `posterity --help`.
_HOMES = {
    "AccuracyError": "errors",
    "Beta": "distributions.beta",
    "BetaBinomial": "distributions.binomial",
    "Binomial": "distributions.binomial",
    "Dirichlet": "distributions.dirichlet",
    "Exponential": "distributions.exponential",
    "Gamma": "distributions.gamma",
    "HalfCauchy": "distributions.half",
    "HalfNormal": "distributions.half",
    "InputError": "errors",
    "InverseGamma": "distributions.inverse_gamma",
    "InverseWishart": "distributions.wishart",
    "Lomax": "distributions.exponential",
    "Mixture": "distributions.mixture",
    "MvNormal": "distributions.mvnormal",
    "MvStudentT": "distributions.mvnormal",
    "NegativeBinomial": "distributions.poisson",
    "Normal": "distributions.normal",
    "NormalInverseGamma": "distributions.normal_inverse_gamma",
    "NormalInverseWishart": "distributions.wishart",
    "Point": "distributions.point",
    "Poisson": "distributions.poisson",
    "SamplingModel": "api.sampling_model",
    "StudentT": "distributions.student_t",
    "Uniform": "distributions.uniform",
    "average": "api.average",
    "bernoulli": "api.conjugate",
    "bf": "api.bf",
    "binomial": "api.conjugate",
    "borrow": "api.borrow",
    "categorical": "api.conjugate",
    "compare": "api.compare",
    "custom": "api.custom",
    "difference": "distributions.pairs",
    "elicit": "families.elicitation",
    "estimate": "api.estimate",
    "exponential": "api.conjugate",
    "load": "api.saving",
    "multinomial": "api.conjugate",
    "mvnormal": "api.conjugate",
    "normal": "api.conjugate",
    "plan": "api.plan",
    "poisson": "api.conjugate",
    "meta": "api.meta",
    "prob_greater": "distributions.pairs",
    "rank": "api.rank",
    "ratio": "distributions.pairs",
    "select": "api.select",
    "evidence_by_degree": "api.regress.occam",
    "evidence_by_strength": "api.regress.occam",
    "regress": "api.regress.verb",
    "shrink": "api.shrink",
}

__all__ = list(_HOMES)

if TYPE_CHECKING:
    from posterity.api import bf as bf
    from posterity.api.average import average as average
    from posterity.api.borrow import borrow as borrow
    from posterity.api.compare import compare as compare
    from posterity.api.conjugate import bernoulli as bernoulli
    from posterity.api.conjugate import binomial as binomial
    from posterity.api.conjugate import categorical as categorical
    from posterity.api.conjugate import exponential as exponential
    from posterity.api.conjugate import multinomial as multinomial
    from posterity.api.conjugate import mvnormal as mvnormal
    from posterity.api.conjugate import normal as normal
    from posterity.api.conjugate import poisson as poisson
    from posterity.api.custom import custom as custom
    from posterity.api.estimate import estimate as estimate
    from posterity.api.meta import meta as meta
    from posterity.api.plan import plan as plan
    from posterity.api.rank import rank as rank
    from posterity.api.regress.occam import evidence_by_degree as evidence_by_degree
    from posterity.api.regress.occam import evidence_by_strength as evidence_by_strength
    from posterity.api.regress.verb import regress as regress
    from posterity.api.sampling_model import SamplingModel as SamplingModel
    from posterity.api.saving import load as load
    from posterity.api.select import select as select
    from posterity.api.shrink import shrink as shrink
    from posterity.distributions.beta import Beta as Beta
    from posterity.distributions.binomial import BetaBinomial as BetaBinomial
    from posterity.distributions.binomial import Binomial as Binomial
    from posterity.distributions.dirichlet import Dirichlet as Dirichlet
    from posterity.distributions.exponential import Exponential as Exponential
    from posterity.distributions.exponential import Lomax as Lomax
    from posterity.distributions.gamma import Gamma as Gamma
    from posterity.distributions.half import HalfCauchy as HalfCauchy
    from posterity.distributions.half import HalfNormal as HalfNormal
    from posterity.distributions.inverse_gamma import InverseGamma as InverseGamma
    from posterity.distributions.mixture import Mixture as Mixture
    from posterity.distributions.mvnormal import MvNormal as MvNormal
    from posterity.distributions.mvnormal import MvStudentT as MvStudentT
    from posterity.distributions.normal import Normal as Normal
    from posterity.distributions.normal_inverse_gamma import (
        NormalInverseGamma as NormalInverseGamma,
    )
    from posterity.distributions.pairs import difference as difference
    from posterity.distributions.pairs import prob_greater as prob_greater
    from posterity.distributions.pairs import ratio as ratio
    from posterity.distributions.point import Point as Point
    from posterity.distributions.poisson import NegativeBinomial as NegativeBinomial
    from posterity.distributions.poisson import Poisson as Poisson
    from posterity.distributions.student_t import StudentT as StudentT
    from posterity.distributions.uniform import Uniform as Uniform
    from posterity.distributions.wishart import InverseWishart as InverseWishart
    from posterity.distributions.wishart import NormalInverseWishart as NormalInverseWishart
    from posterity.errors import AccuracyError as AccuracyError
    from posterity.errors import InputError as InputError
    from posterity.families.elicitation import elicit as elicit


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'posterity' has no attribute {name!r}")
    home = import_module(f"posterity.{_HOMES[name]}")
    value = home if name == "bf" else getattr(home, name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted([*_HOMES, "__version__"])
