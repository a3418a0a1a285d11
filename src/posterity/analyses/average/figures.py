"""Pictures of a model average."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from posterity.analyses.average.fit import Averaging
from posterity.analyses.regression.figures import MOST_ROWS
from posterity.numerics.special import expit
from posterity.render import inclusion
from posterity.render.figure import Axis, Figure, Line, Points

_NEGLIGIBLE = 1e-4


def inclusion_figure(averaging: Averaging, names: Sequence[str]) -> Figure:
    """The free terms, from the most probable down."""
    shown = np.argsort(-averaging.findings.log_odds, kind="stable")[:MOST_ROWS]
    prior, posterior = averaging.prior_log_odds[shown], averaging.findings.log_odds[shown]
    return inclusion.inclusion_figure(
        [names[term] for term in shown], expit(prior), expit(posterior), len(names)
    )


def size_figure(averaging: Averaging) -> Figure:
    """How many free terms the model has."""
    space, findings = averaging.space, averaging.findings
    totals = np.bincount(findings.sample.sum(axis=1), findings.shares, space.largest + 1)
    last = min(max(2 * int(np.flatnonzero(totals > _NEGLIGIBLE)[-1]), 20), space.largest)
    sizes, shares = np.arange(last + 1.0), np.asarray(totals[: last + 1], np.float64)
    prior = special.softmax(space.log_size_prior)[: last + 1]
    marks = (
        *[Line(sizes, prior, dashed=True, label="prior", tone="muted")] * (not space.needs),
        Line(sizes, shares, label="posterior"),
        Points(sizes, shares),
    )
    return Figure(
        "Model size",
        Axis(f"number of terms{' besides the forced ones' * bool(space.held)}"),
        Axis("probability", percent=True),
        marks,
        f"The probability of each size of model. The mean is {expit(findings.log_odds).sum():.1f}.",
    )
