"""From the options that choose a prior to the fit under it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from posterity.analyses.regression import gaussian, named
from posterity.analyses.regression.fit import NOISE, Fit
from posterity.analyses.regression.problem import Noise, Problem
from posterity.analyses.regression.spectrum import Spectrum
from posterity.distributions.batch import Batch
from posterity.distributions.inverse_gamma import InverseGamma
from posterity.distributions.mixture import Mixture
from posterity.distributions.mvnormal import MvNormal
from posterity.distributions.normal import Normal
from posterity.distributions.normal_inverse_gamma import NormalInverseGamma
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.families.priors import parse_distribution
from posterity.families.zellner import hyper_g, zellner_siow
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, as_flag, as_positive, quiet, require
from posterity.statistics.products import Products

# Each named prior, and the options that it reads.
_OPTIONS = {
    "ridge": ("strength", "method", "standardize"),
    "flat": (),
    "g": ("g", "method"),
    "zs": ("scale",),
    "hyper-g": (),
    "ard": ("strength", "method"),
}
_EXTREME = 1e70
_FINEST = 1e-16


@dataclass(frozen=True, eq=False)
class Settings:
    """The keywords of `regress` that describe the prior. They are checked on construction."""

    prior: Any = "ridge"
    method: str = "full"
    strength: Any = None
    g: float | None = None
    scale: float | None = None
    standardize: bool = True
    noise_variance: Any = None
    scaled: bool = False

    def __post_init__(self) -> None:
        for flag in ("standardize", "scaled"):
            as_flag(getattr(self, flag), flag)
        if isinstance(self.prior, str) and self.prior not in _OPTIONS:
            object.__setattr__(self, "prior", parse_distribution(self.prior, _OPTIONS))
        if not isinstance(self.prior, str | Batch):
            raise InputError(
                f"{option('prior', self.prior):.80} is not a prior. Give a distribution, or one of "
                f"the names {', '.join(_OPTIONS)}."
            )
        if self.method not in ("full", "ml2"):
            raise InputError(f"{option('method', self.method)} is unknown. Choose full or ml2.")
        used = _OPTIONS[self.prior] if isinstance(self.prior, str) else ("scaled",)
        for name in ("method", "strength", "g", "scale", "standardize", "scaled"):
            default, given = getattr(Settings, name), getattr(self, name)
            if name not in used and (given is not None if default is None else given != default):
                owners = [prior for prior, names in _OPTIONS.items() if name in names]
                raise InputError(
                    f"{option(name)} does not apply to this prior. Leave it out, or make "
                    f"{option('prior')} {' or '.join(owners) or 'a distribution'}."
                )
        if self.method == "ml2" and (self.strength is not None or self.g is not None):
            raise InputError(f"{option('method', 'ml2')} chooses the strength. Do not also fix it.")
        if self.method == "ml2" and self.noise.shape:
            raise InputError(f"{option('method', 'ml2')} chooses the noise. Give it no prior.")

    @property
    def noise(self) -> Noise:
        """What is assumed of σ²."""
        given = self.noise_variance
        if isinstance(self.prior, NormalInverseGamma):
            shape, scale = np.unique(self.prior.shape), np.unique(self.prior.scale)
            if given is not None or shape.size > 1 or scale.size > 1:
                raise InputError(
                    "A NormalInverseGamma prior covers the noise. Give it one shape and one scale, "
                    f"and leave {option(NOISE)} out."
                )
            return _inverse_gamma_noise(shape[0], scale[0], "prior")
        given = parse_distribution(given) if isinstance(given, str) else given
        if isinstance(given, InverseGamma) and not given.batch_shape:
            return _inverse_gamma_noise(given.shape, given.scale, NOISE)
        if isinstance(given, Batch):
            raise InputError(f"{option(NOISE)} must be a number, a matrix or one InverseGamma.")
        return Noise(None if given is None else one_number(given, NOISE, _EXTREME**2))


def _inverse_gamma_noise(shape: Any, scale: Any, keyword: str) -> Noise:
    shape = one_number(shape, f"the shape of {option(keyword)}")
    return Noise(None, shape, one_number(scale, f"the scale of {option(keyword)}", _EXTREME**2))


@quiet
def fit(products: Products, design: Design, settings: Settings) -> Fit:
    """The posterior, from the summary of the design's columns and the response."""
    problem, noise = Problem(products, design), settings.noise
    _require_usual_units(problem)
    _require_variation(problem, noise)
    if isinstance(settings.prior, str):
        fitted = _named(problem, noise, settings)
    else:
        fitted = _explicit(problem, noise, settings.prior, settings.scaled)
    spectrum, notes = fitted.whole.spectrum, list(fitted.notes)
    if problem.constant.any():
        constant = dict.fromkeys(np.array(design.column_names)[problem.constant].tolist())
        notes.append(f"The data say nothing of {', '.join(map(repr, constant))}: it is constant.")
    if noise.improper and spectrum.fits_exactly and spectrum.rank < problem.dof:
        notes.append("The terms fit the response exactly, so the noise is only rounding error.")
    return replace(fitted, notes=tuple(notes))


def _require_usual_units(problem: Problem) -> None:
    """A coefficient's variance is the square of a ratio of two columns' spreads."""
    spreads = abs(problem.root).max(axis=0)
    for column in np.flatnonzero((spreads > _EXTREME) | ((spreads > 0) & (spreads < 1 / _EXTREME))):
        name = [*problem.design.column_names, str(problem.design.formula.response)][column]
        raise InputError(
            f"column {name!r} varies by about {spreads[column]:.0e}, outside the range from "
            f"{1 / _EXTREME:g} to {_EXTREME:g} that can be computed with. Use other units."
        )


def _require_variation(problem: Problem, noise: Noise) -> None:
    if not problem.size and not problem.design.intercept:
        raise InputError("The model has no terms and no intercept. Give it at least one.")
    if noise.improper and problem.norms[-1] <= problem.rounding[-1]:
        name = str(problem.design.formula.response)
        reason = "has only one row" if problem.products.count == 1 else "is constant"
        raise InputError(
            f"The response {name!r} {reason}, so the noise cannot be measured. Choose another "
            f"column, add rows, or give {option(NOISE)}."
        )


def _named(problem: Problem, noise: Noise, settings: Settings) -> Fit:
    name, count = settings.prior, problem.products.count
    if not problem.size:
        plug_in = settings.method == "ml2" or name == "ard"
        at_strength = named.plugged_in if plug_in else named.fixed
        return at_strength(Spectrum.whitened(problem, name), noise, 1.0, "")
    if name == "flat":
        return named.flat(problem, noise)
    if name == "ridge":
        return _ridge(problem, noise, settings)
    if name == "ard":
        return _relevance(problem, noise, settings.strength)
    spectrum, words = Spectrum.whitened(problem, "a g-prior"), "weights N(0, gσ²(X'X)⁻¹)"
    if name == "zs":
        scale = 1.0 if settings.scale is None else one_number(settings.scale, "scale", 1e10)
        words += f", Zellner–Siow's g with scale {scale:g}"
        return named.integrated(spectrum, noise, zellner_siow(count, scale), "g", words)
    if name == "hyper-g":
        return named.integrated(spectrum, noise, hyper_g(), "g", f"{words}, hyper-g with a = 3")
    if settings.method == "ml2":
        return named.maximised(spectrum, noise, "g", f"{words}, g chosen by the evidence")
    g = count if settings.g is None else one_number(settings.g, "g")
    return named.fixed(spectrum, noise, 1 / g, f"{words}, g = {g:g}")


def _ridge(problem: Problem, noise: Noise, settings: Settings) -> Fit:
    scales = problem.scales if settings.standardize else np.ones(problem.size)
    spectrum = Spectrum.of(problem, 1 / scales[None])
    columns = "standardised columns" if settings.standardize else "the columns as they are"
    words = f"ridge, weights N(0, σ²/strength) on {columns}"
    if settings.strength is not None:
        strength = one_number(settings.strength, "strength")
        return named.fixed(spectrum, noise, strength, f"{words}, strength {strength:g}")
    if settings.method == "ml2":
        return named.maximised(spectrum, noise, "strength", f"{words}, chosen by the evidence")
    varying = max(int(np.count_nonzero(~problem.constant)), 1)
    words += f", √({varying}/strength) half-Cauchy(1)"
    return named.integrated(spectrum, noise, named.half_cauchy(varying), "strength", words)


def _relevance(problem: Problem, noise: Noise, given: Any) -> Fit:
    if given is None:
        from posterity.analyses.regression.relevance import relevance

        return relevance(problem, noise)
    strengths = _moderate(given, "strength", _EXTREME)
    if strengths.shape != (problem.size,):
        raise InputError(f"{option('strength')} needs {problem.size} values, one for each column.")
    spectrum = Spectrum.of(problem, 1 / (problem.scales * np.sqrt(strengths))[None])
    words = "each weight N(0, σ²/strength) on its standardised column, with the strengths given"
    return named.fixed(spectrum, noise, 1.0, words)


def _explicit(problem: Problem, noise: Noise, prior: Any, scaled: bool) -> Fit:
    shape = prior.event_shape if isinstance(prior, MvNormal) else prior.batch_shape
    words = f"{'coefficients' if shape else 'each weight'} {prior!r:.200}"
    words += ", with sds in units of σ" * scaled
    problem = replace(problem, proper_intercept=gaussian.covers_intercept(shape, problem.design))
    if isinstance(prior, NormalInverseGamma):
        prior, scaled = Normal(prior.loc, prior.kappa**-0.5), True
    if isinstance(prior, Normal | MvNormal | Mixture | Point):
        sizes = np.hypot(prior.mean(), prior.std())
        require(sizes <= _EXTREME, "The prior's size", sizes, f"at most {_EXTREME:g}")
        for part in prior.components if isinstance(prior, Mixture) else [prior]:
            _require_width(part)
    if isinstance(prior, MvNormal) and not prior.batch_shape:
        spectrum = gaussian.joint_spectrum(problem, prior.loc, prior.scale)
    elif isinstance(prior, Normal) and shape:
        spectrum = gaussian.joint_spectrum(problem, prior.loc, np.diag(prior.sd**2))
    elif (choices := gaussian.choices_of(prior, problem)).are_few:
        spectrum = choices.spectrum(problem)
    else:
        from posterity.analyses.regression.search import most_probable

        return most_probable(problem, noise, choices, words, scaled)
    return gaussian.exact(spectrum, noise, words, scaled=scaled)


def _require_width(prior: Any) -> None:
    if isinstance(prior, Normal) and (prior.sd < _FINEST * abs(prior.loc)).any():
        raise InputError(
            f"The prior {prior!r:.80} is narrower than the rounding of its mean. Widen it, or "
            f"fix a weight with a Point, as in {option('prior', 'point(1)')}."
        )


def _moderate(given: Any, name: str, largest: float) -> Floats:
    values = as_positive(given, name)
    within = (values >= 1 / largest) & (values <= largest)
    require(within, name, values, f"between {1 / largest:g} and {largest:g}")
    return values


def one_number(given: Any, name: str, largest: float = _EXTREME) -> float:
    """An option as a single positive number of moderate size."""
    values = _moderate(given, name, largest)
    if values.ndim:
        raise InputError(f"{option(name)} has shape {values.shape}, but it must be one number.")
    return float(values)
