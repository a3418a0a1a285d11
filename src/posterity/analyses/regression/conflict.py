"""Whether the prior predicts the data."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from posterity.analyses.regression.fit import NOISE, Fit
from posterity.analyses.regression.priors import Settings
from posterity.errors import option
from posterity.numerics.arrays import quiet
from posterity.render.check import FALSE_ALARMS, Check
from posterity.render.words import tail_percent

_WEIGHTS = "coefficients"


@quiet
def tail_probabilities(fit: Fit, settings: Settings) -> dict[str, float]:
    """How often a prior of fixed scale would give least-squares estimates as far out as these."""
    noise, named = settings.noise, isinstance(settings.prior, str)
    fixed = not named or settings.strength is not None or settings.prior == "g"
    fixed, scaled = fixed and fit.method != "plug-in", NOISE not in fit.hyper
    spectrum = fit.whole.spectrum
    dof, squares = spectrum.problem.dof - spectrum.rank, spectrum.residual.min()
    if noise.known is None and dof < 1:
        return {}
    variance, tails = noise.known or squares / dof, {}
    if fixed and spectrum.rank:
        strength = fit.whole.strengths[:1] if scaled else np.array([variance])
        # Of a mixture, the pattern that suits the data best.
        distance = spectrum.squares(strength, above=squares).min() / variance
        tails[_WEIGHTS] = (
            special.chdtrc(spectrum.rank, distance)
            if noise.known
            else special.fdtrc(spectrum.rank, dof, distance / spectrum.rank)
        )
    if dof >= 1 and not noise.improper:
        below = (
            special.chdtr(dof, squares / noise.known)
            if noise.known
            else special.fdtr(dof, 2 * noise.shape, variance * noise.shape / noise.scale)
        )
        tails[NOISE] = 2 * min(below, 1 - below)
    return tails


def conflict(tails: Mapping[str, float]) -> Check:
    """From the tail probability of the "coefficients", of the "noise_variance", or of both."""
    if not tails:
        finding = "No prior here has a fixed scale that these data could contradict."
        return Check("prior conflict", "skipped", finding)
    worst = min(tails, key=tails.__getitem__)
    tail, of_noise = min(tails[worst] * len(tails), 1.0), worst == NOISE
    finding = (
        f"The prior gives {'noise' if of_noise else _WEIGHTS} as extreme as the data's a "
        f"probability of {tail_percent(tail)}."
    )
    if tail > FALSE_ALARMS:
        return Check("prior conflict", "ok", finding)
    remedy = f"Check its units, or learn its scale from the data: {option('prior', 'ridge')} alone."
    if of_noise:
        remedy = f"Check that {option(NOISE)} is a variance in the data's units, or leave it out."
    return Check("prior conflict", "flag", finding, remedy)
