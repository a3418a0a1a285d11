"""`bf.ttest`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.student import T
from posterity.analyses.bf.ttest import EffectPrior
from posterity.analyses.bf.ttest import ttest as t_test
from posterity.analyses.bf.variances import TwoSamples
from posterity.api.bf import measurements, reported
from posterity.api.bf.calling import public_test
from posterity.api.bf.cells import Cells, in_order, noted
from posterity.api.bf.priors import effect_prior
from posterity.api.bf.procedure import Procedure
from posterity.api.bf.settings import Given, Settings
from posterity.api.bf.tested import Method, Tested
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Mask, as_flag, as_single
from posterity.statistics import Moments

_VARIANCES = {
    None: "averaged over equal and unequal variances",
    True: "equal variances",
    False: "unequal variances",
}


@public_test("x", "value")
def ttest(
    x: Any = None,
    y: Any = None,
    paired: bool = False,
    equal_var: bool | None = None,
    alternative: str = "two-sided",
    *,
    value: Any = None,
    by: Any = None,
    subject: Any = None,
    t: Any = None,
    n: Any = None,
    n2: Any = None,
    mean: Any = None,
    sd: Any = None,
    mean2: Any = None,
    sd2: Any = None,
    mu: float = 0.0,
    scale: float | None = None,
    prior: Any = None,
    **options: Any,
) -> Tested:
    """Test whether a mean, or a difference of means, is `mu`. The effect δ is in sds.

    Args:
        x: Observations along the first axis; any other axes are a batch of tests.
        y: A second sample. The effect is x minus y.
        paired: Whether x and y are measured on the same subjects.
        equal_var: Whether two samples share a variance. By default both models are averaged.
        alternative: "two-sided", "greater" or "less".
        value: Another name for `x`, as in the other verbs.
        by: Two labels that split x into the samples, in sorted order.
        subject: Labels that pair the rows of the two groups in `by`.
        t: A reported t statistic, with `n`, and with `n2` if it pooled two samples.
        n: The size of the first sample, or the number of pairs.
        n2: The size of the second.
        mean: A reported mean, with `sd` and `n`.
        sd: Its sample standard deviation.
        mean2: The second sample's mean, with `sd2` and `n2`.
        sd2: Its sample standard deviation.
        mu: The mean, or the difference, under the null.
        scale: Of the Cauchy prior on δ; √2/2 by default.
        prior: An informed prior instead: a `StudentT` (with df=1 for a Cauchy) or a `Normal`.
        options: The keywords that all tests share.

    Example:
        >>> print(f"{ttest(t=2.5, n=30).bf:.2f}")
        2.71
    """
    if value is not None and x is not None:
        raise InputError(f"Give one of {option('x')} and {option('value')}, which mean the same.")
    rows = {"x": value if x is None else x, "y": y, "by": by, "subject": subject}
    rows["paired"] = as_flag(paired, "paired") or None
    stated = {"t": t, "n": n, "n2": n2, "mean": mean, "sd": sd, "mean2": mean2, "sd2": sd2}
    own = {"equal_var": equal_var, "mu": mu, "scale": scale, "prior": prior}
    result: Tested = TTEST.call(rows | stated, own | {"alternative": alternative}, options)
    return result


def _summarise(
    given: Given,
    *,
    x: Any,
    value: Any,
    y: Any,
    by: Any,
    subject: Any,
    paired: Any,
    t: Any,
    n: Any,
    n2: Any,
    mean: Any,
    sd: Any,
    mean2: Any,
    sd2: Any,
) -> Cells:
    x, paired = x if value is None else value, bool(paired)
    ways = [t is not None, mean is not None, x is not None]
    if sum(ways) != 1 or (x is not None and n is not None):
        raise InputError(
            f"Give one of: {option('x')}; {option('t')} with {option('n')}; or {option('mean')} "
            f"with {option('sd')} and {option('n')}."
        )
    if x is None and (given.has_rows or by is not None or y is not None):
        raise InputError(f"Name the measurements with {option('x')}, or give only statistics.")
    if isinstance(x, str) and " ~ " in x:
        column, _, labels = (part.strip() for part in x.partition("~"))
        raise InputError(
            f"A t-test takes no formula. Give {option('x', column)} and {option('by', labels)}."
        )
    if subject is not None and not (paired and by is not None):
        raise InputError(f"{option('subject')} needs {option('paired', True)} and {option('by')}.")
    if paired and (n2 is not None or (x is not None and y is None and by is None)):
        raise InputError("A paired test needs both measurements, or the statistics of their gaps.")
    if x is None:
        if t is not None:
            cells = reported.of_t(t, n, n2)
        else:
            cells = reported.of_moments(mean=mean, sd=sd, n=n, mean2=mean2, sd2=sd2, n2=n2)
        return replace(cells, paired=True) if paired else cells
    if given.has_rows or by is not None:
        return measurements.from_table(given, x, y, by, subject, paired)
    if paired:
        return measurements.differences(x, y)
    named = {"x": x} if y is None else {"x": x, "y": y}
    return measurements.samples(list(map(measurements.as_rows, named.values(), named)), [*named])


def _fit(
    cells: Cells, settings: Settings, *, equal_var: Any, mu: Any, scale: Any, prior: Any
) -> Tested:
    belief = effect_prior(prior, scale)
    null = 0.0 if type(mu) is float and not mu else as_single(mu, "mu")
    equal_var = None if equal_var is None else as_flag(equal_var, "equal_var")
    if isinstance(cells.statistics, dict):
        if null or equal_var is False:
            raise InputError(f"{option('t')} already fixes the null value and pools the variances.")
        title = _title("n2" in cells.statistics, cells.paired)
        return Tested(Method(partial(_of_t, title, belief)), cells, settings)
    if cells.levels or cells.order:
        cells = in_order(cells)
    if cells.unpaired:
        cells = noted(cells, f"Rows without a partner were left out: {cells.unpaired:,}.")
    if (samples := cells.statistics.count.shape[1]) > 2:
        raise InputError(f"A t-test takes one or two samples, and not {samples}.")
    usable = partial(_usable, equal_var)
    if not usable(cells.statistics).all():
        raise _refusal(cells, equal_var)
    build = partial(_of_moments, _title(samples == 2, cells.paired), belief, null, equal_var)
    return Tested(Method(build, usable, None, not equal_var), cells, settings)


TTEST = Procedure("bf.ttest", _summarise, _fit, Moments, (None,))


def _title(two_samples: bool, paired: bool) -> str:
    return f"{'two-sample' if two_samples else 'paired' if paired else 'one-sample'} t-test"


def _of_t(title: str, prior: EffectPrior, stated: dict[str, Floats]) -> Test:
    t, *sizes = stated.values()
    count, effective = sum(sizes[1:], sizes[0]), 1 / sum(1 / size for size in sizes)
    design = (_VARIANCES[True],) * (len(sizes) == 2)
    return t_test(
        title, T(t, np.asarray(effective), count - len(sizes)), count, prior, None, design
    )


def _usable(equal_var: bool | None, moments: Moments) -> Mask:
    if equal_var:
        return np.asarray(moments.squares.any(axis=1) & moments.count.all(axis=1))
    return np.asarray(moments.squares.all(axis=1))


def _refusal(cells: Cells, equal_var: bool | None) -> InputError:
    bad = ~_usable(equal_var, cells.statistics)
    moments, place = cells.statistics[int(bad.argmax())], cells.place(bad)
    if not moments.count.all():
        return InputError(f"A sample has no observations{place}. At least 2 are needed.")
    count = moments.count[moments.squares.argmin()]
    problem = f"all {'differences' if cells.paired else 'values'} are equal (zero variance)"
    problem = "there is only one observation, and at least 2 are needed" if count == 1 else problem
    if moments.squares.any():
        return InputError(
            f"In one sample{place}, {problem}. Give {option('equal_var', True)} to use the other "
            "sample's variance for both."
        )
    return InputError(f"There is no t-test{place}, as {problem}. Give data that vary.")


def _of_moments(
    title: str, prior: EffectPrior, mu: float, equal_var: bool | None, moments: Moments
) -> Test:
    (count, mean, squares), samples = (values.T for values in moments.fields.values()), None
    if len(count) == 1:
        df = count[0] - 1
        tests = T((mean[0] - mu) * np.sqrt(count[0] * df / squares[0]), count[0], df)
    else:
        samples = TwoSamples(count, squares, mean[0] - mean[1] - mu, equal_var is None)
        tests = samples.pooled()
    if not abs(tests.t).max() < reported.LARGEST_T:
        raise InputError("The values vary by almost nothing beside their mean: t exceeds 1e30.")
    design = (_VARIANCES[equal_var],) * (len(count) == 2) + (f"null value {mu:.15g}",) * bool(mu)
    return t_test(
        title, tests, tests.df + len(count), prior, None if equal_var else samples, design
    )
