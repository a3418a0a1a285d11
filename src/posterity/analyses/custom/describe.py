"""What the fit of a user's own model says."""

import numpy as np

from posterity.analyses.custom.figures import figures_of
from posterity.analyses.custom.posterior import Posterior
from posterity.numerics.arrays import quiet
from posterity.render.description import Column, Description, Table
from posterity.render.words import number, percent


@quiet
def describe(posterior: Posterior, level: float, observations: int) -> Description:
    """One row for each parameter."""
    density, labels = posterior.density, posterior.density.space.labels
    marginals = [posterior.marginal(j) for j in range(len(labels))]
    rows = [(m._mean(), np.sqrt(m._var()), m.median(), *m.interval(level)) for m in marginals]
    columns = dict(zip(("mean", "sd", "median", "low", "high"), np.array(rows).T, strict=True))
    clauses = (
        f"{label} is about {number(median, 4)} ({number(low, 4)} to {number(high, 4)})"
        for label, (_, _, median, low, high) in zip(labels, np.array(rows).tolist(), strict=True)
    )
    notes = []
    if len(posterior.summits) > 1:
        notes.append(f"The search found {len(posterior.summits)} peaks, and all are integrated.")
    if not np.isfinite(columns["sd"]).all():
        notes.append("A tail is so heavy that a mean or an sd is infinite or undefined.")
    if density.undefined_at is not None:
        notes.append(
            f"The log likelihood was not a number at {density.space.show(density.undefined_at)}. "
            "Such points lie away from the posterior, and count as impossible."
        )
    table = Table(
        "parameters",
        f"Posterior of each parameter, with {percent(level)} intervals",
        (Column("parameter", np.array(labels), "label"), *map(Column, columns, columns.values())),
    )
    return Description(
        analysis="custom",
        finding=f"With {percent(level)} intervals, {'; '.join(clauses)}.",
        tables=(table,),
        likelihood="a custom log likelihood",
        prior=density.prior.words,
        method="quadrature",
        error=posterior.error + (max(m.error for m in marginals) if len(labels) > 1 else 0),
        rows_read=observations,
        rows_used=observations,
        notes=tuple(notes),
        values={
            "level": level,
            "log_evidence": float(posterior.log_total) if density.prior.proper else None,
        },
        figures=figures_of(posterior, level),
    )
