"""`meta`: the pooled effect of several studies."""

from collections.abc import Mapping
from typing import Any

from posterity.analyses.hierarchy.methods import METHODS
from posterity.analyses.meta.effects import MEASURES, measure_of
from posterity.api.grouped import Grouped
from posterity.api.keywords import checked
from posterity.api.meta_analysis import MetaAnalysis
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_level
from posterity.tables import Reduced


@checked
def meta(
    data: object = None,
    *,
    by: object = None,
    estimate: object = None,
    se: object = None,
    successes: object = None,
    trials: object = None,
    control_successes: object = None,
    control_trials: object = None,
    mean: object = None,
    sd: object = None,
    n: object = None,
    control_mean: object = None,
    control_sd: object = None,
    control_n: object = None,
    measure: str | None = None,
    covariates: object = None,
    method: str = "full",
    prior: object = None,
    leave_one_out: bool = False,
    level: float = 0.95,
    **read: Any,
) -> MetaAnalysis:
    """Pool studies with a random-effects model.

    Args:
        data: A path or a data frame, whose columns the keywords name. Without it they hold arrays.
        by: The studies' labels. Rows with the same label are one study; without it, each row is.
        estimate: Each study's estimate, with `se`. Give ratios as logs.
        se: Their standard errors.
        successes: Events in the treated arm, or in the only one.
        trials: The size of that arm.
        control_successes: Events in the control arm.
        control_trials: Its size.
        mean: The mean of the treated arm, or of the only one.
        sd: Its sample standard deviation.
        n: Its size.
        control_mean: The mean of the control arm.
        control_sd: Its sample standard deviation.
        control_n: Its size.
        measure: For two arms of counts, "odds-ratio" (the default), "risk-ratio" or
            "risk-difference". For means, "mean-difference" (the default) or
            "standardised-mean-difference". "or", "rr", "rd", "md" and "smd" are short for them.
        covariates: Columns that describe each study, for a meta-regression; as in `shrink`.
        method: As in `shrink`. "pooled" is the common-effect model.
        prior: A distribution for "mu" or "tau", as in ``{"tau": HalfNormal(0.5)}``. For ratios
            they are on the log scale, and for proportions on the logit scale.
        leave_one_out: Whether the report includes the pooled effect without each study.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> r = meta(estimate=[0.42, -0.15], se=[0.11, 0.23], prior="tau=half-normal(0.5)")
        >>> print("{:.3f} {:.3f}".format(*r.pooled.interval()))
        -0.625 0.924
    """
    columns = {
        "by": by,
        "estimate": estimate,
        "se": se,
        "successes": successes,
        "trials": trials,
        "control_successes": control_successes,
        "control_trials": control_trials,
        "mean": mean,
        "sd": sd,
        "n": n,
        "control_mean": control_mean,
        "control_sd": control_sd,
        "control_n": control_n,
        "covariates": covariates,
    }
    options: dict[str, Any] = {"measure": measure, "method": method, "prior": prior}
    options |= {"leave_one_out": leave_one_out, "level": level}
    result: MetaAnalysis = META.call(data, columns | read, options)
    return result


class _PoolingStudies(Grouped):
    name = "meta"
    kinds = tuple(MEASURES)

    def fit(self, summary: Reduced, options: Mapping[str, Any]) -> MetaAnalysis:
        method, level = options["method"], as_level(options["level"])
        if not isinstance(method, str) or method not in METHODS:
            raise InputError(
                f"{option('method', method)} is unknown. Choose from {', '.join(METHODS)}."
            )
        measure = measure_of(summary.statistics, options["measure"])
        prior, leave_one_out = options["prior"], options["leave_one_out"]
        return MetaAnalysis(summary, measure, method, prior, level, leave_one_out)


META = _PoolingStudies()
