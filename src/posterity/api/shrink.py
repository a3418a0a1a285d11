"""`shrink`: every group's true value, each borrowing from the rest."""

from collections.abc import Mapping
from typing import Any

from posterity.analyses.hierarchy.methods import METHODS, pool
from posterity.api.covariates import design_of
from posterity.api.grouped import Grouped
from posterity.api.shrinkage import Shrinkage as Shrinkage
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_level
from posterity.tables import Reduced


def shrink(
    data: object = None,
    *,
    by: object = None,
    successes: object = None,
    trials: object = None,
    events: object = None,
    exposure: object = None,
    estimate: object = None,
    se: object = None,
    value: object = None,
    mean: object = None,
    sd: object = None,
    n: object = None,
    empty: str | None = None,
    covariates: object = None,
    method: str = "full",
    prior: object = None,
    transform: object = None,
    shape: str | None = None,
    null: float | None = None,
    level: float = 0.95,
    **read: Any,
) -> Shrinkage:
    """Estimate each group's true rate or mean with a hierarchical model.

    Args:
        data: A path or a data frame, whose columns the keywords name. Without it they hold arrays.
        by: The groups' labels. Rows with the same label are one group; without it, each row is.
        successes: With `trials`, counts of a rate. Alone, one 0 or 1 a row.
        trials: How many chances there were of a success.
        events: Poisson counts, over an `exposure` that is 1 by default.
        exposure: The time or size over which events were counted.
        estimate: Normal estimates, with the known standard errors `se`.
        se: Their standard errors.
        value: Measurements, one a row, whose variance within groups is unknown.
        mean: Such measurements in summary, with their `sd` and `n`.
        sd: The sample standard deviations.
        n: The sample sizes.
        empty: "zero" reads an empty cell in `successes`, `events` or `value` as 0. By default,
            or with "omit", its row is left out.
        covariates: What each group's expectation depends on: names of columns, as in
            ``["age", "log(size)", "C(year)"]``, or a dict of arrays. Text is categorical.
        method: "full" integrates the hyperparameters out. "ml2", "reml" and "map2" plug in the
            maximum of their likelihood, restricted likelihood or posterior. "separate" and
            "pooled" are the extremes, "james-stein" is the classical estimator, and "all" lays
            every method side by side.
        prior: A name ("uniform" or "gelman" for rates, "flat" for counts and means), or a
            distribution for any of the hyperparameters, as in ``{"tau": HalfNormal(0.5)}``. For
            "separate" and "pooled" it is the prior of the rate or mean itself.
        transform: Shrink on a scale with a constant variance: "arcsine" for rates, "sqrt" for
            counts, "sqrt" or "log" for measurements, or the variance as a function of the mean.
        shape: Learn the population as a mixture: "peak" around one centre, or "free".
        null: A value that some groups have exactly, such as 0. It adds a point mass to the
            `shape`, which is then "peak" by default.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> r = shrink(successes=[0, 3, 40], trials=[2, 20, 200])
        >>> print(r.posterior.mean().round(3))
        [0.178 0.178 0.199]
    """
    columns = {
        "by": by,
        "successes": successes,
        "trials": trials,
        "events": events,
        "exposure": exposure,
        "estimate": estimate,
        "se": se,
        "value": value,
        "mean": mean,
        "sd": sd,
        "n": n,
        "empty": empty,
        "covariates": covariates,
    }
    options = {"method": method, "prior": prior, "transform": transform, "shape": shape}
    result: Shrinkage = SHRINK.call(data, columns | read, options | {"null": null, "level": level})
    return result


class _Shrinking(Grouped):
    name = "shrink"
    takes_empty = True

    def fit(self, summary: Reduced, options: Mapping[str, Any]) -> Shrinkage:
        method, prior, transform = options["method"], options["prior"], options["transform"]
        level = as_level(options["level"])
        if not isinstance(method, str) or method not in (*METHODS, "all"):
            raise InputError(
                f"{option('method', method)} is unknown. Choose from {', '.join(METHODS)} and all."
            )
        if options["shape"] is not None or options["null"] is not None:
            from posterity.api.shape import LearnedShape

            unused = {"covariates": summary.covariates, "prior": prior, "transform": transform}
            unused["method"] = None if method in ("full", "ml2") else method
            return LearnedShape(summary, options["shape"], options["null"], level, **unused)
        if method == "all":
            from posterity.api.ladder import Ladder

            return Ladder(summary, prior, transform, level)
        pooling = pool(summary.statistics, method, prior, design_of(summary), transform)
        return Shrinkage(summary, pooling, level)


SHRINK = _Shrinking()
