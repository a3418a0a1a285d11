"""Priors given as distributions: a normal, a normal-inverse-gamma, or a mixture on each weight."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from posterity.analyses.regression.fit import NOISE, Fit, Quadrature, integrate
from posterity.analyses.regression.posterior import Posterior
from posterity.analyses.regression.problem import Noise, Problem
from posterity.analyses.regression.spectrum import Spectrum
from posterity.distributions.mixture import Mixture
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats
from posterity.numerics.peaks import highest_peak

MOST_PATTERNS = 4_096
_MOST_CELLS = 2**24


class Choices(NamedTuple):
    """For each weight, a mixture of normals, in which an sd of 0 is a spike. All are (p, k)."""

    means: Floats
    sds: Floats
    log_shares: Floats

    @property
    def are_few(self) -> bool:
        """Whether every combination of components can be fitted."""
        patterns = np.isfinite(self.log_shares).sum(axis=1).prod(dtype=float)
        return bool(patterns <= np.clip(_MOST_CELLS / (1 + len(self.means) ** 2), 1, MOST_PATTERNS))

    def spectrum(self, problem: Problem, patterns: Any = None) -> Spectrum:
        """For these choices of a component (patterns, p), or by default for all there are."""
        if patterns is None:
            patterns = np.zeros((1, problem.size), dtype=np.intp)
            for weight, possible in enumerate(map(np.flatnonzero, np.isfinite(self.log_shares))):
                patterns = patterns.repeat(len(possible), axis=0)
                patterns[:, weight] = np.resize(possible, len(patterns))
        means, sds, log_shares = (field[np.arange(problem.size), patterns] for field in self)
        return Spectrum.of(problem, sds, means, log_shares.sum(axis=1))


def covers_intercept(shape: tuple[int, ...], design: Design) -> bool:
    """Whether a prior with this many entries has one for the intercept."""
    count = len(design.names)
    if shape not in ((), (count,), (count + design.intercept,)):
        first = f", or {count + 1} with the intercept first" if design.intercept else ""
        raise InputError(
            f"The prior has shape {shape}, but the model needs {count} entries{first}. Give one "
            "for each coefficient, or a single distribution for them all."
        )
    return shape == (count + 1,)


def joint_spectrum(problem: Problem, mean: Floats, covariance: Floats) -> Spectrum:
    """For a normal prior on the reported coefficients. A factor's are centred to sum to zero."""
    expansion = problem.design.reported if problem.proper_intercept else problem.design.expansion
    root = np.asarray(np.linalg.cholesky(expansion.T @ covariance @ expansion), np.float64)
    return Spectrum.of(problem, root[None], mean @ expansion)


def choices_of(prior: Any, problem: Problem) -> Choices:
    """Read a `Normal`, a `Point` or a mixture of them, which may be a batch."""
    parts, log_shares = [prior], np.zeros(1)
    if isinstance(prior, Mixture):
        parts, log_shares = list(prior.components), prior.log_weights
    if not all(isinstance(part, Normal | Point) for part in parts):
        raise InputError(
            f"{option('prior')} is {prior!r:.80}, which is not conjugate. Give a name, a Normal, "
            "an MvNormal, a NormalInverseGamma, or a Mixture of Normals and Points."
        )
    groups = problem.design.scale_groups
    has_factor = len(problem.design.names) > len(groups)
    if (prior.batch_shape and has_factor) or (len(parts) > 1 and len(set(groups)) < len(groups)):
        raise InputError(
            "A mixture on each weight would depend on the order of a factor's levels. Use "
            "posterity's average, in which a factor enters whole, or code it as numbers."
        )
    means, sds = np.stack([(part.mean(), part.std()) for part in parts], axis=-1)
    shape = (problem.size, len(parts))
    return Choices(*(np.broadcast_to(field, shape) for field in (means, sds, log_shares)))


def exact(spectrum: Spectrum, noise: Noise, words: str, *, scaled: bool) -> Fit:
    """Sum over the patterns. Unless the prior is `scaled` by σ or σ is known, integrate σ too."""
    if strength := 1.0 if scaled else noise.known:
        return Fit(whole=Posterior.scaled(spectrum, noise, np.array([strength])), prior=words)
    problem = spectrum.problem
    if noise.improper and spectrum.rank >= problem.dof:
        raise InputError(
            "These columns can fit any response exactly, so the noise needs a prior of its own. "
            f"Give {option(NOISE)} a number or an InverseGamma, or use {option('scaled', True)}."
        )

    def at(about: float, logs: Floats) -> Posterior:
        return Posterior.absolute(spectrum, np.exp(logs), np.exp(about), noise.log_prior(logs))

    most = spectrum.residual + (spectrum.scores**2).sum(axis=1)
    low, high = (np.log(noise.variance(s, problem.dof)) for s in (spectrum.residual, most))
    decay = noise.df(problem.dof) / 2
    ladder = np.arange(low.min() - 6, high.max() + 6 + 30 / decay)
    peak = highest_peak(Quadrature(ladder, partial(at, high.max()), 0.0).log_density, ladder)
    posterior, quadrature = integrate(partial(at, peak), ladder, decay)
    fit = Fit(whole=posterior, prior=words, method="quadrature", quadrature=quadrature)
    hyper = {NOISE: lambda: quadrature.distribution(decay)}
    return replace(fit, error=quadrature.error, hyper=hyper, tail_power=2 * decay)
