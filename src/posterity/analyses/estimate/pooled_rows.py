"""Whether the rows that a fit pooled behave as its likelihood says."""

import numpy as np
from scipy import special

from posterity.analyses.estimate.unknowns import Estimated
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.render.check import FALSE_ALARMS, NOTABLE_RATIO, Check
from posterity.render.words import number
from posterity.statistics import Events, Moments, Trials
from posterity.statistics.spread import Spread, raw_and_weight

_FEWEST_TIMES = 10


@quiet
def overdispersion(fit: Estimated, spread: Spread) -> Check:
    """Pearson's statistic, against a scaled chi-square with its mean and variance."""
    value, weight = raw_and_weight(fit.statistics)
    rows, df = spread.rows, spread.rows - 1
    uneven = np.maximum(spread.reciprocals - rows**2 / weight, 0)
    if isinstance(fit.statistics, Trials):
        unit = value * (1 - value)
        variance = 2 * df * (1 - spread.reciprocals / rows) + (1 / unit - 4) * uneven
    elif isinstance(fit.statistics, Events):
        unit, variance = value, 2 * df + uneven / value
    else:
        unit, variance = np.ones_like(value), 2 * df
    usable = (df > 0) & (unit > 0) & (variance > 0)
    if not usable.any():
        reason = "It needs two or more pooled rows that could vary, as with axis=0 or .update()."
        return Check("overdispersion", "skipped", reason)
    ratio, shape = spread.squares / unit / df, df**2 / variance
    flagged, worst = _worst(special.gammaincc(shape, shape * ratio), usable, ratio > NOTABLE_RATIO)
    words = f"{number(ratio.flat[worst], 2)} times the variance that the model allows"
    if not flagged:
        return Check(
            "overdispersion",
            "ok",
            f"The rows{_of(fit, worst)} have {words}, within chance or too little to matter.",
        )
    return Check(
        "overdispersion",
        "flag",
        f"The rows{_of(fit, worst)} have {words}, so the interval is too narrow.",
        f"Let each row have its own {fit.family.parameter}, with shrink().",
    )


@quiet
def constant_hazard(fit: Estimated, times: Moments | None) -> Check:
    """Exponential times have an sd equal to their mean. `times` is None if any is censored."""
    if times is None or not (usable := (times.count >= _FEWEST_TIMES) & (times.mean > 0)).any():
        reason = f"It needs {_FEWEST_TIMES} or more times, none of them censored."
        return Check("shape", "skipped", reason)
    ratio = times.sd / times.mean
    # Its reciprocal is nearly normal, with a variance that approaches 1 / count.
    score = (1 / ratio - 1 - 1.5 / times.count) * np.sqrt(times.count)
    tail = 2 * special.ndtr(-abs(score))
    flagged, worst = _worst(tail, usable, abs(np.log(ratio)) > 0.5 * np.log(NOTABLE_RATIO))
    words = (
        f"The sd of the times{_of(fit, worst)} is {number(ratio.flat[worst], 2)} times their mean"
    )
    if not flagged:
        return Check("shape", "ok", f"{words}, near enough to the 1 of a constant hazard.")
    remedy = "Fit a hazard that changes with time, such as a Weibull's, with custom()."
    return Check("shape", "flag", f"{words}, but a constant hazard makes them equal.", remedy)


def _worst(tail: Floats, usable: Mask, matters: Mask) -> tuple[bool, int]:
    """Whether any member of the batch is flagged, and the one to report."""
    flagged = usable & matters & (tail * np.count_nonzero(usable) < FALSE_ALARMS)
    return bool(flagged.any()), int(
        np.where(flagged if flagged.any() else usable, tail, 2).argmin()
    )


def _of(fit: Estimated, position: int) -> str:
    return f" at position {position}" if fit.statistics.batch_shape else ""
