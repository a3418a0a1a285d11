"""Each parameter's prior against its posterior, and how the first two go together."""

from functools import partial
from typing import Literal

from posterity.analyses.custom.posterior import Posterior
from posterity.render.figure import Axis, Figure, Figures, Points

_DRAWS = 1500


def figures_of(posterior: Posterior, level: float) -> Figures:
    """By the parameters' names, and then "joint"."""
    labels = posterior.density.space.labels
    names = labels if len(labels) > 1 else ("posterior",)
    figures = {name: partial(_marginal, posterior, j, level=level) for j, name in enumerate(names)}
    return (
        figures
        if len(labels) == 1 or "joint" in labels
        else figures | {"joint": partial(_joint, posterior)}
    )


def _marginal(
    posterior: Posterior, j: int, *, level: float, region: Literal["central", "hpd"] = "central"
) -> Figure:
    from posterity.distributions.figures import density_figure

    label, factors = posterior.density.space.labels[j], posterior.density.prior.factors
    prior = factors[j] if factors else None
    title = f"{'Posterior' if prior is None else 'Prior and posterior'} of {label}"
    curves = {"posterior": posterior.marginal(j)}
    return density_figure(curves, label, title=title, level=level, region=region, prior=prior)


def _joint(posterior: Posterior) -> Figure:
    x, y = posterior.sample(_DRAWS, rng=0).T[:2]
    first, second = posterior.density.space.labels[:2]
    caption = f"Each of the {_DRAWS:,} dots is a draw from the joint posterior."
    title = f"Joint posterior of {first} and {second}"
    return Figure(title, Axis(first), Axis(second), (Points(x, y),), caption)
