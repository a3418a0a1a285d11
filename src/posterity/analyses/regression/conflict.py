"""Whether the prior predicts the data, and whether other priors find the same."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from posterity.analyses.regression.fit import NOISE, Fit
from posterity.analyses.regression.problem import Noise
from posterity.errors import option
from posterity.numerics.arrays import Floats, quiet
from posterity.render.check import Check
from posterity.render.description import Column, Table
from posterity.render.words import percent

_ALARM = 0.01
_LISTED = 20
_WEIGHTS = "coefficients"


@quiet
def tail_probabilities(fit: Fit, noise: Noise, fixed: bool, scaled: bool) -> dict[str, float]:
    """How often the prior would give least-squares estimates as far out as these.

    Args:
        fixed: Whether the weights' prior was given, and not learnt from the data.
        scaled: Whether its variance is a multiple of σ².
    """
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
        f"probability of {percent(max(tail, 1e-300))}."
    )
    if tail > _ALARM:
        return Check("prior conflict", "ok", finding)
    remedy = f"Check its units, or learn its scale from the data: {option('prior', 'ridge')} alone."
    if of_noise:
        remedy = f"Check that {option(NOISE)} is a variance in the data's units, or leave it out."
    return Check("prior conflict", "flag", finding, remedy)


def sensitivity(terms: Sequence[str], signs: Mapping[str, Floats], level: float) -> Check:
    """From each coefficient's probability of being positive by prior, the fit's own first.

    A finding changes if a clear sign becomes doubtful, or if one that is doubtful becomes clear
    even allowing for the number of coefficients. A borderline one that just crosses does not.
    """
    if len(signs) < 2 or not terms:
        return Check("prior sensitivity", "skipped", "No other prior applies to this model.")
    names, table = list(signs), np.array(list(signs.values()))
    clear, doubtful = (1 - level) / 2, min(4 * (1 - level), 0.4)
    against = np.where(table[0] > 0.5, 1 - table, table)
    lost = (against[0] < clear) & (against > doubtful)
    gained = (against[0] > doubtful) & (np.minimum(table, 1 - table) < clear / (5 * len(terms)))
    changed, moves = (lost | gained).any(axis=0), np.ptp(table, axis=0)
    listed = np.sort(np.argsort(-(moves + changed), kind="stable")[:_LISTED])
    columns = [Column("term", np.array(terms, object)[listed], "label")]
    columns += [Column(name, row[listed], "probability") for name, row in signs.items()]
    details = Table("priors", "P(coefficient > 0) under each prior", tuple(columns))
    if not changed.any():
        finding = f"Under the priors {', '.join(names[1:])}, no clear sign comes or goes."
        return Check("prior sensitivity", "ok", finding, table=details)
    term = int((moves * changed).argmax())
    other = int(abs(table[:, term] - table[0, term]).argmax())
    return Check(
        "prior sensitivity",
        "flag",
        f"The probability that {terms[term]} is positive is {percent(table[0, term])}, but "
        f"{percent(table[other, term])} under the prior {names[other]}.",
        f"Report both, or say what you know with {option('prior')}. Correlated terms often cause "
        "this; average shows which of them the data need.",
        details,
    )
