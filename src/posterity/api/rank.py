"""`rank`: where each group stands, and which groups pass a threshold."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from posterity.analyses.ranks import report
from posterity.api.fitted import OfFit
from posterity.api.keywords import checked
from posterity.api.ranking import Ranking
from posterity.api.shrinkage import Shrinkage
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_level, as_single


@checked
def rank(
    data: object = None,
    *,
    top: int = 1,
    lower_is_better: bool = False,
    above: float | None = None,
    below: float | None = None,
    fdr: float | None = None,
    level: float | None = None,
    **fit: Any,
) -> Ranking:
    """Rank groups by their true values, with the doubt that the data leave.

    Args:
        data: A result of `shrink` or `meta`; or the data, for `shrink` to fit.
        top: How many of the first places `prob_top` counts.
        lower_is_better: Give rank 1 to the least value, and not the greatest.
        above: A threshold for each group to exceed. For ratios from `meta` it is a ratio.
        below: One for it to fall short of.
        fdr: The greatest expected share of false claims in `discoveries`. The claim is to pass the
            threshold; without one, not to be null; without a null, to be in the `top`. It is 0.05
            by default.
        level: The probability in each rank's interval. By default it is the fit's.
        **fit: Any keywords of `shrink`.

    Example:
        >>> r = rank(successes=[2, 90, 40], trials=[2, 100, 100], above=0.5)
        >>> print(r.expected_rank.round(1), r.discoveries)
        [1.6 1.5 3. ] [1 0]
    """
    if "threshold" in fit:
        raise InputError(
            f"rank has no keyword {option('threshold')}. Give {option('above')} or "
            f"{option('below')}."
        )
    options = {"top": top, "lower_is_better": lower_is_better, "above": above, "below": below}
    result: Ranking = RANK.call(data, fit, {**options, "fdr": fdr, "level": level})
    return result


class _Ranking(OfFit):
    name = "rank"

    def derive(self, fit: Shrinkage | None, options: Mapping[str, Any]) -> Ranking:
        assert fit is not None
        above, below = options["above"], options["below"]
        if above is not None and below is not None:
            raise InputError(f"Give {option('above')} or {option('below')}, but not both.")
        fdr = None if options["fdr"] is None else as_level(options["fdr"], "fdr")
        level = fit.level if options["level"] is None else as_level(options["level"])
        side, given = ("above", above) if below is None else ("below", below)
        threshold = None if given is None else _threshold(side, given, fit)
        return Ranking(fit, options["top"], bool(options["lower_is_better"]), threshold, fdr, level)


RANK = _Ranking()


def _threshold(side: str, given: float, fit: Shrinkage) -> report.Threshold:
    """A threshold on the scale on which the fit shows its groups."""
    value = as_single(given, side)
    if fit._holds_log_ratios and value <= 0:
        raise InputError(
            f"{option(side, given)} is not a ratio. These effects are ratios, so give one above "
            f"zero, and not its log: {option(side, 1)} is no effect."
        )
    low, high = fit.posterior._support()
    if np.all(low == 0) and np.all(high == 1) and not 0 <= value <= 1:
        raise InputError(
            f"{option(side, given)} is not a rate. Give one from 0 to 1, such as 0.28 for 28%."
        )
    return report.Threshold(side, value, fit._holds_log_ratios)
