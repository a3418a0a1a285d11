"""The effect measures: what each study's data estimate, and on which scale they are pooled."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.numerics.special import expit, log_rising_factorial
from posterity.statistics import Estimates, Moments, Statistic, Trials
from posterity.statistics.arms import TwoArmMoments, TwoArmTrials


class Measure(NamedTuple):
    """One way to compare or summarise a study's arms.

    Attributes:
        name: As `measure=` spells it.
        short: The usual abbreviation, which it also takes.
        estimate: Each study's own estimate and variance, on the scale of mu.
        back: The transform from that scale to the one that people read, if they differ.
        null: The value of mu that means no effect.
        exact: Whether the binomial likelihood is used in place of those estimates.
    """

    name: str
    short: str
    estimate: Callable[[Any], tuple[Floats, Floats]]
    back: str | None = None
    null: float | None = 0.0
    exact: bool = False

    @property
    def noun(self) -> str:
        """Its name in a sentence."""
        return self.name.replace("-", " ")

    def as_read(self, mu: Floats) -> Floats:
        """Values on the scale of mu, as people read them."""
        return mu if self.back is None else np.exp(mu) if self.back == "exp" else expit(mu)

    def estimates(self, studies: Statistic) -> Estimates:
        """The normal approximation to each study."""
        if isinstance(studies, Estimates):
            return studies
        estimate, variance = self.estimate(studies)
        return Estimates(estimate, np.sqrt(variance))


def _as_given(studies: Estimates) -> tuple[Floats, Floats]:
    return studies.estimate, studies.se**2


def _corrected(studies: TwoArmTrials) -> tuple[Trials, Trials]:
    """The arms, with half a count added to all four cells of each study that has a zero.

    Where both arms have the same empty cell, equal halves would invent an effect from the arms'
    sizes alone, so the count is shared in proportion to them (Sweeting, Sutton and Lambert 2004).
    """
    a, b = studies.treated, studies.control
    alike = (a.successes + b.successes == 0) | (a.failures + b.failures == 0)
    share = np.where(alike, a.trials / (a.trials + b.trials), 0.5)
    first, second = (part * (smallest_cell(studies) == 0) for part in (share, 1 - share))
    return (
        Trials(a.successes + first, a.trials + 2 * first),
        Trials(b.successes + second, b.trials + 2 * second),
    )


def smallest_cell(studies: TwoArmTrials) -> Floats:
    """The least of the four counts in each study."""
    a, b = studies.treated, studies.control
    return np.asarray(np.min([a.successes, a.failures, b.successes, b.failures], axis=0))


def _log_odds_ratio(studies: TwoArmTrials) -> tuple[Floats, Floats]:
    a, b = _corrected(studies)
    variance = 1 / a.successes + 1 / a.failures + 1 / b.successes + 1 / b.failures
    return np.log(a.successes * b.failures / (a.failures * b.successes)), variance


def _log_risk_ratio(studies: TwoArmTrials) -> tuple[Floats, Floats]:
    a, b = _corrected(studies)
    first, second = (x.failures / (x.successes * x.trials) for x in (a, b))
    return np.log(a.successes * b.trials / (a.trials * b.successes)), first + second


def _risk_difference(studies: TwoArmTrials) -> tuple[Floats, Floats]:
    """Only the variance needs the correction; in the estimate it would be a bias."""
    first, second = (x.successes * x.failures / x.trials**3 for x in _corrected(studies))
    a, b = studies.treated, studies.control
    return a.successes / a.trials - b.successes / b.trials, first + second


def _mean(arm: Moments) -> tuple[Floats, Floats]:
    return arm.mean, arm.sd**2 / arm.count


def _mean_difference(studies: TwoArmMoments) -> tuple[Floats, Floats]:
    (first, first_variance), (second, second_variance) = map(
        _mean, (studies.treated, studies.control)
    )
    return first - second, first_variance + second_variance


def _hedges_g(studies: TwoArmMoments) -> tuple[Floats, Floats]:
    """The difference in pooled sds, made unbiased (Hedges 1981)."""
    a, b = studies.treated, studies.control
    total = a.count + b.count
    degrees = total - 2
    unbiasing = np.exp(log_rising_factorial((degrees - 1) / 2, np.array(0.5))) / np.sqrt(
        degrees / 2
    )
    g = unbiasing * (a.mean - b.mean) / np.sqrt((a.squares + b.squares) / degrees)
    return g, 1 / a.count + 1 / b.count + g * g / (2 * total)


# The first of each kind is its default.
MEASURES: dict[type[Statistic], tuple[Measure, ...]] = {
    Estimates: (Measure("effect", "effect", _as_given),),
    TwoArmTrials: (
        Measure("odds-ratio", "or", _log_odds_ratio, "exp", exact=True),
        Measure("risk-ratio", "rr", _log_risk_ratio, "exp"),
        Measure("risk-difference", "rd", _risk_difference),
    ),
    TwoArmMoments: (
        Measure("mean-difference", "md", _mean_difference),
        Measure("standardised-mean-difference", "smd", _hedges_g),
    ),
    Trials: (
        Measure("proportion", "proportion", Trials.empirical_logit, "expit", None, exact=True),
    ),
    Moments: (Measure("mean", "mean", _mean, null=None),),
}


def measure_of(studies: Statistic, name: object) -> Measure:
    """The measure that a user named, among those that their data allow."""
    measures = MEASURES[type(studies)]
    if name is None:
        return measures[0]
    plain = "-".join(str(name).lower().replace("_", " ").split()).replace("ized", "ised")
    for measure in measures:
        if plain in (measure.name, measure.short):
            return measure
    if isinstance(studies, Estimates):
        raise InputError(
            f"Estimates are pooled as they are, so leave out {option('measure')}. Give ratios as "
            "logs, with the standard errors of those logs."
        )
    raise InputError(
        f"{option('measure', name)} does not suit these data. Leave it out, or choose from "
        f"{', '.join(measure.name for measure in measures)}."
    )


def check_usable(studies: Statistic, estimates: Estimates, labels: np.ndarray) -> None:
    """Refuse a study that has no estimate, by name."""
    if isinstance(studies, Estimates):
        return
    if isinstance(studies, Trials | TwoArmTrials):
        usable = np.min([n for name, n in studies.fields.items() if "trials" in name], axis=0) > 0
        cause = "has an arm with no trials, so it says nothing of the effect"
    else:
        usable = (estimates.se > 0) & (estimates.se < np.inf) & np.isfinite(estimates.estimate)
        cause = "has no standard error, which needs at least two values an arm and an sd above zero"
    if not usable.all():
        label = str(labels[usable.argmin()])
        raise InputError(f"Study {label!r} {cause}. Correct it, or leave it out.")


def typical_variance(estimates: Estimates, columns: Floats | None = None) -> float:
    """The sampling variance that I² compares τ² with (Higgins and Thompson 2002).

    It is (k - p) / Σ wᵢ(1 - hᵢ), where w are the precisions and h the leverages of the p
    coefficients. One study has only its own.
    """
    weights = estimates.precision
    if len(weights) == 1:
        return float(1 / weights[0])
    if columns is None:
        # As products of pairs, which lose no digits when one study outweighs the rest.
        shares = weights / weights.sum()
        return (len(weights) - 1) / (2 * float(shares[1:] @ weights.cumsum()[:-1]))
    design = np.sqrt(weights)[:, None] * np.column_stack([np.ones(len(weights)), columns])
    leverages = (np.linalg.qr(design).Q ** 2).sum(axis=1)
    return float((len(weights) - design.shape[1]) / (weights @ np.maximum(1 - leverages, 1e-16)))
