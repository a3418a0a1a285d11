"""Each unknown's prior against its posterior, or an interval for each of many groups."""

from functools import partial
from typing import Any, Literal

import numpy as np

from posterity.analyses.estimate.unknowns import Estimated
from posterity.numerics.arrays import as_level, quiet
from posterity.render.figure import Figure, Figures

_MOST_IN_ORDER = 50  # more rows go unnamed, and say most when they are sorted


def figures_of(fit: Estimated, level: float, measured: str | None, by: str) -> Figures:
    """One for each unknown. `measured` and `by` are the user's names for outcome and groups."""
    first, *others = fit.marginals(fit.posterior)
    named = {"posterior": first} | {noun: noun for noun in others}
    return {
        name: partial(_figure, fit, noun, measured, by, level=level) for name, noun in named.items()
    }


@quiet
def _figure(
    fit: Estimated,
    noun: str,
    measured: str | None,
    by: str,
    *,
    level: float,
    region: Literal["central", "hpd"] = "central",
) -> Figure:
    from posterity.distributions.figures import (
        MOST_CURVES,
        density_figure,
        region_ends,
        region_name,
    )
    from posterity.render.forest import interval_figure

    marginal = fit.marginals(fit.posterior)[noun]
    names, members = fit.names(marginal), marginal._flat
    axis = noun if measured is None else f"{noun} of {measured}"
    if not 0 < marginal.size <= MOST_CURVES:
        caption = f"Dots are medians, and each line spans the {region_name(level, region)}."
        return interval_figure(
            names, *region_ends(members, as_level(level), region), axis,
            title=f"Posterior of each {noun}", ranked=len(names) > _MOST_IN_ORDER,
            caption=caption, by=by,
        )  # fmt: skip
    curves = {str(name) or "posterior": member for name, member in zip(names, members, strict=True)}
    prior = _shared_prior(fit, noun)
    words = "Prior and posterior" if prior is not None and prior.proper else "Posterior"
    title = f"{words} of the {noun}"
    return density_figure(curves, axis, title=title, level=level, region=region, prior=prior)


def _shared_prior(fit: Estimated, noun: str) -> Any:
    """The prior of this unknown, if it is the same for every curve."""
    if not fit.prior.proper:
        return fit.prior
    members = fit.marginals(fit.prior)[noun]._flat
    quartiles = members._quantiles(np.array([0.25, 0.5, 0.75]))
    return members[0] if (quartiles == quartiles[:, :1]).all() else None
