"""A conjugate posterior as tables: a row for each group, and for each category or column."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from posterity.analyses.estimate.figures import figures_of
from posterity.analyses.estimate.unknowns import Estimated, central
from posterity.analyses.outcomes import outcome_of
from posterity.distributions.base import Distribution
from posterity.distributions.joint import Joint
from posterity.distributions.joint_mixture import JointPoint
from posterity.distributions.truncated import Truncated
from posterity.numerics.arrays import Floats, as_level, quiet
from posterity.render.description import Column, Description, Table
from posterity.render.words import called, number, percent, plural
from posterity.statistics import Statistic
from posterity.statistics.vectors import Tallies

_FEWEST_DIGITS, _MOST_DIGITS = 3, 15
_OUTCOMES = "successes", "events", "estimate", "value", "mean", "observed", "category"


@quiet
def describe(
    fit: Estimated,
    level: float,
    log_evidence: Floats | None,
    *,
    rows_read: int,
    rows_used: int,
    groups: Column | None = None,
    names: Mapping[str, str] | None = None,
    notes: tuple[str, ...] = (),
) -> Description:
    """Describe a fit. `groups` labels its batch, and `names` are the user's for the keywords."""
    level, shape = as_level(level), fit.posterior.batch_shape
    groups = groups or Column("group", np.arange(fit.posterior.size), "label", brief=bool(shape))
    tables: list[Table] = []
    marginals = list(_marginals(fit))
    for noun, marginal, mle, mode in marginals:
        columns = (
            *_labels(fit, groups, marginal),
            *(() if tables else _data(fit, names or {})),
            *_summaries(marginal, mle, mode, level),
        )
        title = f"The {noun}, with its central {percent(level)} interval"
        tables.append(Table(f"{noun}s" if tables else "groups", title, columns))
    total = None if log_evidence is None else float(np.sum(log_evidence))
    exact = _is_closed_form(fit.posterior)
    return Description(
        analysis="estimate",
        finding=_finding(tables[0], marginals[0][0], level),
        tables=tuple(tables),
        likelihood=fit.family.likelihood,
        prior=fit.family.prior_words(fit.prior),
        method="closed form" if exact else "quadrature",
        error=0.0 if exact else 1e-8,
        rows_read=rows_read,
        rows_used=rows_used,
        notes=notes,
        values={"level": level, "log_evidence": total},
        figures=figures_of(fit, level, _measured(names or {}), groups.heading or ""),
    )


def _marginals(fit: Estimated) -> Iterator[tuple[str, Distribution, Floats, Floats]]:
    """Each unknown's name, posterior, MLE and MAP; for a vector, along one more axis."""
    posterior = fit.posterior
    estimates = fit.family.mle(fit.statistics), posterior._mode()
    if not isinstance(posterior, Joint):
        yield fit.family.parameter, posterior, *estimates
        return
    mle, mode = (fit.marginals(JointPoint(value, posterior)) for value in estimates)
    for noun, marginal in fit.marginals(posterior).items():
        yield noun, marginal, mle[noun].value, mode[noun].value


def _measured(names: Mapping[str, str]) -> str | None:
    """The user's name for the outcome, if it was a column."""
    keyword = next((k for k in _OUTCOMES if names.get(k, k) != k), None)
    return None if keyword is None else names[keyword]


def _is_closed_form(posterior: Any) -> bool:
    blocks = getattr(posterior, "_blocks", ())
    return not isinstance(posterior, Truncated) and all(map(_is_closed_form, blocks))


def _labels(fit: Estimated, groups: Column, marginal: Distribution) -> Iterator[Column]:
    if marginal.batch_shape == fit.posterior.batch_shape:
        yield groups
        return
    size = marginal.batch_shape[-1]
    yield Column("group", groups.values.repeat(size), "label", groups.heading, groups.brief)
    name = "category" if isinstance(fit.statistics, Tallies) else "column"
    yield Column(name, np.tile(fit.coordinates(size), fit.posterior.size), "label")


def _data(fit: Estimated, names: Mapping[str, str]) -> tuple[Column, ...]:
    index = np.arange(np.prod(fit.statistics.batch_shape, dtype=int))
    if index.size != fit.posterior.size:  # a batch of priors
        return ()
    if isinstance(fit.statistics, Tallies):
        return (Column("count", fit.statistics.counts.reshape(-1), "count"),)
    if isinstance(fit.statistics, Statistic):
        return outcome_of(fit.statistics._map(np.ravel), names).columns
    return ()


def _summaries(marginal: Distribution, mle: Floats, mode: Floats, level: float) -> Iterator[Column]:
    low, median, high = central(marginal, level).reshape(3, *marginal.batch_shape)
    summaries = {
        "mean": marginal._mean(),
        "sd": np.sqrt(marginal._var()),
        "median": median,
        "low": low,
        "high": high,
        "mle": mle,
        "map": mode,
    }
    for name, values in summaries.items():
        flat = np.broadcast_to(values, marginal.batch_shape).reshape(-1)
        yield Column(name, flat, brief=name != "sd")


def _finding(table: Table, noun: str, level: float) -> str:
    values = table.arrays
    medians = values["median"]
    if not table.length:
        return "There is nothing to estimate."
    if table.length == 1:
        low, high = values["low"][0], values["high"][0]
        median, low, high = _apart(medians[0], low, high)
        within = f"between {low} and {high} with {percent(level)} probability"
        return f"The {noun} is about {median}, and {within}."
    least, greatest = _apart(medians.min(), medians.max())
    subject = f"The medians of the {plural(table.length, 'estimate')}"
    if medians.min() == medians.max():
        return f"{subject} are all {least}."
    labels = [column for column in table.columns if column.kind == "label" and column.brief]

    def named(row: np.intp) -> str:
        return ", ".join(called(c.values[row], c.heading or c.name) for c in labels)

    if labels:
        least += f" ({named(medians.argmin())})"
        greatest += f" ({named(medians.argmax())})"
    return f"{subject} run from {least} to {greatest}."


def _apart(*values: float) -> list[str]:
    """The values with enough digits to show two figures of their range."""
    size, spread = np.floor(np.log10([max(map(abs, values)), max(values) - min(values)]))
    digits = int(size - spread) + 2 if np.isfinite(size - spread) else 0
    return [number(value, min(max(digits, _FEWEST_DIGITS), _MOST_DIGITS)) for value in values]
