"""Independent arms, as SciPy distributions, integrated between the quantiles of every arm."""

import numpy as np
from scipy import special

from benchmarks.harness import TOLERANCE
from benchmarks.references.panels import panel_rule


def matches(arms, prob_best, expected_loss, low, high) -> bool:
    """Whether the answers for one experiment are right."""
    x, weights = panel_rule(arms.ppf(special.ndtr(np.linspace(-7, 7, 29))[:, None]))
    density, cdf = arms.pdf(x[:, None]), arms.cdf(x[:, None])
    others_below = np.stack([np.delete(cdf, i, 1).prod(1) for i in range(len(low))], axis=1)
    wins = weights[:, None] * density * others_below
    errors = [
        prob_best - wins.sum(0),
        (expected_loss - (x @ wins.sum(1) - arms.mean())) / arms.std().max(),
        arms.cdf(low) - 0.025,
        arms.sf(high) - 0.025,
    ]
    return bool(np.abs(errors).max() <= TOLERANCE)
