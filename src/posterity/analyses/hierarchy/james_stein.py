"""The James-Stein estimator, which shrinks every group by the same share."""

from functools import partial

import numpy as np

from posterity.analyses.hierarchy.extremes import with_pooled_sd
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.render.words import plural
from posterity.statistics import Estimates, Moments

FEWEST_GROUPS = 4


def james_stein(statistics: Estimates | Moments) -> Pooling:
    """Move k estimates toward their precision-weighted mean ȳ by the share B::

        B = min(1, (k - 3) / Σ ((yᵢ - ȳ) / seᵢ)²)

    Whatever the true values, this beats the raw estimates in expected Σ (error / seᵢ)². The
    variances are Morris's, which allow for the doubt about ȳ and B.

    Source:
        Efron and Morris (1975), JASA 70, 311-319; Morris (1983), JASA 78, 47-55.
    """
    (groups,) = statistics.batch_shape
    if groups < FEWEST_GROUPS:
        raise InputError(
            f"James-Stein needs at least {FEWEST_GROUPS} groups, and the data have "
            f"{plural(groups, 'group')}. Use {option('method', 'full')}."
        )
    bias = 1.0
    if isinstance(statistics, Moments):
        statistics, degrees = with_pooled_sd(statistics)
        bias = degrees / (degrees + 2)  # the best multiple of an estimated variance
    centre = statistics.total()
    gaps = statistics.estimate - centre.estimate
    share = min(1.0, float(bias * (groups - 3) / (gaps * gaps @ statistics.precision)))
    # However alike they look, a few groups cannot show that they are the same.
    at_most = min(share, (groups - 3) / (groups - 1))
    variance = (1 - at_most) * statistics.se**2 + at_most * centre.se**2
    variance += 2 * (at_most * gaps) ** 2 / (groups - 3)
    return Pooling(
        posterior=Normal._of(statistics.estimate - share * gaps, np.sqrt(variance)),
        new_group=None,
        hyper={"mu": Point._of(centre.estimate)},
        shrinkage=partial(np.full, groups, share),
        log_evidence=np.nan,
        improper=(),
        likelihood="Normal estimates, each moved toward their weighted mean by one share",
        prior="none, as the share is the James-Stein estimate; intervals are Morris's",
        method="plug-in",
        error=float,
    )
