"""Whether the priors that the user gave could have foreseen the data."""

from collections.abc import Iterator

import numpy as np

from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.compare.tables import uncertain
from posterity.errors import option
from posterity.numerics.arrays import Floats
from posterity.render.check import FALSE_ALARMS, Check
from posterity.render.words import percent


def conflict(comparison: Comparison) -> Check:
    """Place each arm's data in the distribution that its prior predicted."""
    name, tested = "prior conflict", list(_tails(comparison))
    if not tested:
        return Check(name, "skipped", "The priors are too vague to predict any data.")
    keyword, tails = min(tested, key=lambda test: np.nanmin(test[1]))
    least, count = float(np.nanmin(tails)), sum(np.isfinite(t).sum() for _, t in tested)
    finding = (
        f"Under the prior, data as extreme as those of {comparison.layout.where(tails == least)} "
        f"have a chance of {percent(float(uncertain(least)))}."
    )
    if least * count > FALSE_ALARMS:
        return Check(name, "ok", finding)
    remedy = f"Check the data and {option(keyword)}, or mix a vague component into that prior."
    return Check(name, "flag", finding, remedy)


def _tails(comparison: Comparison) -> Iterator[tuple[str, Floats]]:
    """Each prior's keyword and its two-sided tail probabilities, which are NaN off its cells."""
    metric, shrunk, control = comparison.metric, comparison.shrunk, comparison.control
    own = {arm: prior for arm, _, prior in metric.own_priors}
    shared = np.setdiff1d(np.arange(metric.usable.shape[1]), list(own))
    for arms, prior in ((shared, metric.prior), *((np.array([a]), p) for a, p in own.items())):
        if metric.usable[:, arms].any() and (found := metric.prior_tail(arms, prior)) is not None:
            tails = np.full(metric.usable.shape, np.nan)
            tails[:, arms] = np.where(metric.usable[:, arms], found, np.nan)
            is_controls = prior is not metric.prior and arms[0] == control
            yield "control_prior" if is_controls else "prior", tails
    if shrunk is not None and control is not None and comparison.layout.kind != "segment":
        from posterity.analyses.compare.past import lift_tails

        tails = lift_tails(shrunk.joint, control)
        yield "past", np.where(comparison.contrasts.challengers, tails, np.nan)
