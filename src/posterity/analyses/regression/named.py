"""The priors that have names: flat, Zellner's, and ridge. Their variance is g·σ², and λ = 1/g."""

from dataclasses import replace

import numpy as np

from posterity.analyses.regression.fit import Fit, integrate
from posterity.analyses.regression.posterior import Posterior
from posterity.analyses.regression.problem import Noise, Problem
from posterity.analyses.regression.spectrum import Spectrum
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.families.zellner import Hyperprior
from posterity.numerics.arrays import Floats
from posterity.numerics.peaks import highest_peak
from posterity.numerics.special import softplus

_RUNG = 2.0


def flat(problem: Problem, noise: Noise) -> Fit:
    """Least squares, whose intervals are the classical ones."""
    spectrum, dof = Spectrum.whitened(problem, "a flat prior"), problem.dof - problem.size
    if noise.improper and not dof:
        raise InputError(
            f"The model has as many coefficients as rows ({problem.products.count:,.0f}), so "
            "nothing is left to measure the noise. "
            f"Use fewer terms, or {option('prior', 'ridge')}."
        )
    variance = noise.variance(spectrum.residual[:, None], dof)
    return Fit(
        whole=Posterior(spectrum, np.zeros(1), variance, noise.df(dof), np.zeros((1, 1))),
        prior="flat on the coefficients",
        no_evidence="Under a flat prior on the coefficients the evidence does not exist. "
        f"Use {option('prior', 'ridge')} or {option('prior', 'zs')}.",
    )


def fixed(spectrum: Spectrum, noise: Noise, strength: float, words: str) -> Fit:
    """At one strength."""
    return Fit(whole=Posterior.scaled(spectrum, noise, np.array([strength])), prior=words)


def half_cauchy(columns: int) -> Hyperprior:
    """√(pg), the ratio of the signal's sd to the noise's, is half-Cauchy(1)."""
    return Hyperprior(lambda t: t / 2 - softplus(t) - np.log(np.pi), 1 / max(columns, 1))


def integrated(spectrum: Spectrum, noise: Noise, prior: Hyperprior, name: str, words: str) -> Fit:
    """With g integrated out. It is reported as `name`: "g", or its reciprocal "strength"."""
    log_unit, rank = float(np.log(prior.unit)), spectrum.rank

    def at(log_g: Floats) -> Posterior:
        return Posterior.scaled(
            spectrum, noise, np.exp(-log_g), prior.log_density(log_g - log_unit)
        )

    # As g grows, the prior falls as g^(-1/2) and the evidence as g^(-rank/2), unless the columns
    # can fit any response: then σ² falls instead, and g·σ² stays bounded.
    saturated = noise.improper and rank >= spectrum.problem.dof
    decay = 0.5 if saturated else (rank + 1) / 2
    unseen = spectrum.values[0] == 0
    low, high = _range(spectrum)
    ladder = np.arange(min(low, log_unit) - 50, max(high, log_unit) + 100, _RUNG)
    posterior, quadrature = integrate(at, ladder, decay if unseen.any() else np.inf)
    # The half-Cauchy prior leaves so much weight near g = 0 that the strength has no mean.
    tail_power, sign = (decay, 1.0) if name == "g" else (0.5, -1.0)
    return Fit(
        whole=posterior,
        prior=words,
        method="quadrature",
        error=quadrature.error,
        quadrature=quadrature,
        hyper={name: lambda: quadrature.distribution(tail_power, sign)},
        unbounded=unseen if decay <= 1 and not saturated else None,
    )


def maximised(spectrum: Spectrum, noise: Noise, name: str, words: str) -> Fit:
    """With g, and σ² unless it is known, at the maximum of the evidence."""
    dof, (low, high) = spectrum.problem.dof, _range(spectrum)
    saturated = noise.improper and spectrum.rank >= dof  # then the evidence ends on a plateau
    ladder = np.arange(low - 30, high + (30 if saturated else 100), _RUNG / 2)

    def log_evidence(log_g: Floats) -> Floats:
        """Maximising over σ² and integrating over it differ only by a constant."""
        return np.asarray(Posterior.scaled(spectrum, noise, np.exp(-log_g)).log_joint[0])

    log_g = highest_peak(log_evidence, ladder)
    if log_evidence(ladder[:1])[0] >= log_evidence(np.array([log_g]))[0] - 1e-9:
        log_g = ladder[0]
    fit = plugged_in(spectrum, noise, float(np.exp(-log_g)), words)
    ends = {ladder[0]: "every coefficient at zero", ladder[-1]: "no noise at all"}
    notes = tuple(
        f"The evidence is greatest with {ends[end]}, so the intervals collapse. Integrate instead."
        for end in ends.keys() & {log_g}
    )
    value = Point(np.exp(log_g if name == "g" else -log_g))
    return replace(fit, hyper={name: lambda: value}, notes=fit.notes + notes)


def plugged_in(spectrum: Spectrum, noise: Noise, strength: float, words: str) -> Fit:
    """At a strength that maximises the evidence, and the σ² that does."""
    squares = spectrum.squares(np.array([strength]))
    known = Noise(float(noise.variance(squares, spectrum.problem.dof)[0, 0]))
    note = "Hyperparameters are plugged in, so the intervals are somewhat too narrow."
    fit = fixed(spectrum, known, strength, words)
    return replace(fit, method="plug-in", notes=(note,), plugs_in_noise=noise.known is None)


def _range(spectrum: Spectrum) -> tuple[float, float]:
    """The log g at which the data match the prior in the best seen direction, and in the worst."""
    seen = spectrum.values[spectrum.values > 0]
    return (-2 * np.log(seen.max()), -2 * np.log(seen.min())) if seen.size else (0.0, 0.0)
