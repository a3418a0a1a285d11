"""Whether a regression fits its rows, judged by their leave-one-out predictions."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import special, stats

from posterity.analyses.regression.residuals import Outliers, Residuals, Sample, Scorer
from posterity.errors import option
from posterity.formulas.design import Design
from posterity.formulas.terms import Variable
from posterity.numerics.arrays import Floats, quiet
from posterity.render.check import FALSE_ALARMS, NOTABLE_RATIO, Check, all_skipped
from posterity.render.description import Column, Table
from posterity.render.words import number, plural, tail_percent
from posterity.statistics.batches import Source

NORMAL = ("outliers", "curvature", "unequal variance", "shape")
COUNTS = NORMAL[:2]
_FEWEST_ROWS = 10
_FITTED = "the fitted value"


def of_rows(
    names: Sequence[str], source: Source, design: Design, count: float, scorer: Scorer
) -> Iterator[Check]:
    """The checks of these names: outliers among all the rows, and patterns in a sample."""
    if count < _FEWEST_ROWS:
        yield from all_skipped(names, f"It takes {_FEWEST_ROWS} rows to judge the fit.")
        return
    sample = Sample.of(source, design)
    residuals = scorer(sample.values, sample.weights)
    makers: dict[str, Callable[[], Check]] = {
        "outliers": lambda: outliers(source, scorer, count, design.formula.response),
        "curvature": lambda: curvature(design, sample, residuals),
        "unequal variance": lambda: unequal_variance(design, sample, residuals),
        "shape": lambda: shape(design, residuals),
    }
    yield from (makers[name]() for name in names)


def overdispersion(ratio: float, size: str) -> Check:
    """From the counts' variance over the model's, which is 1 unless it is clearly more."""
    if ratio < NOTABLE_RATIO:
        return Check("overdispersion", "ok", "The counts vary no more than the model allows.")
    outcome = "successes" if size == "trials" else "events"
    return Check(
        "overdispersion",
        "flag",
        f"The counts' variance is {number(ratio, 2)} times what the model allows, so the intervals "
        f"should be about {number(ratio**0.5, 2)} times as wide.",
        f"Add the terms that are missing, or give each row a rate of its own: use shrink with "
        f"{option(outcome)}, {option(size)} and {option('covariates')}.",
    )


def outliers(source: Source, scorer: Scorer, count: float, response: Variable) -> Check:
    """Whether any row is further from its prediction than the furthest of so many should be."""
    limit = -float(special.ndtri(FALSE_ALARMS / (2 * count)))
    total, furthest = Outliers.beyond(limit, source, scorer)
    if not total:
        finding = f"No row is more than {limit:.1f} sds from what the others predict of it."
        return Check("outliers", "ok", finding)
    scores, values, places = zip(*furthest, strict=True)
    columns = (
        Column("place", np.array([place.strip() for place in places], object), "label"),
        Column("value", np.array(values), heading=str(response)),
        Column("score", np.array(scores), heading="sds"),
    )
    return Check(
        "outliers",
        "flag",
        f"The other rows fail to predict {plural(total, 'row')}. The furthest is {response} = "
        f"{number(values[0])}{places[0]}, {abs(scores[0]):.1f} sds away.",
        f"Correct any that are mistakes, or leave them out with a 0 in {option('weights')}.",
        Table("outliers", "The furthest rows", columns),
    )


@quiet
def curvature(design: Design, sample: Sample, residuals: Residuals) -> Check:
    """Whether the residuals follow a further power of any predictor, or of the fitted value."""
    curves = {v: x for v, x in sample.variables.items() if not v.is_factor}
    tails = {v: _bend(x, v.degree + 1, residuals) for v, x in curves.items()}
    whole = _bend(residuals.fitted, 2, residuals) if len(design.formula.terms) > 1 else 1.0
    tests = len(tails) + (len(design.formula.terms) > 1)
    if not tests:
        return Check("curvature", "skipped", "The model has no line that could bend.")
    if min(whole, *tails.values(), 1.0) * tests > FALSE_ALARMS:
        return Check("curvature", "ok", "The residuals follow no curve in any predictor.")
    if min(tails.values(), default=1.0) * tests > FALSE_ALARMS:
        finding = f"The residuals follow a curve in {_FITTED} ({_chance(whole * tests)})."
        remedy = f"Add interactions to {option('formula')}, as in a*b, or transform a column."
        return Check("curvature", "flag", finding, remedy)
    worst = min(tails, key=tails.__getitem__)
    return Check(
        "curvature",
        "flag",
        f"The residuals follow a curve in {worst.inner} ({_chance(tails[worst] * tests)}).",
        f"Write poly({worst.inner}, {worst.degree + 1}) in {option('formula')}.",
    )


def _bend(x: Floats, degree: int, residuals: Residuals) -> float:
    """The tail probability of one more degree, by the mildest of three estimates of its error."""
    if len(np.unique(x)) <= degree or (dof := len(x) - degree - 1) < 2:
        return 1.0
    # The further power levels off at the ends, so that a few far rows do not decide.
    inner = np.clip(x, *np.quantile(x, [0.05, 0.95]))
    powers = _powers(x, degree)
    powers[:, -1] = _powers(inner if len(np.unique(inner)) > degree + 1 else x, degree)[:, -1]
    basis = np.linalg.qr(powers * np.sqrt(residuals.precision)[:, None])[0]
    scores = residuals.standardised @ basis
    left = residuals.standardised - basis @ scores
    robust = np.square(left * basis[:, -1] / (1 - np.vecdot(basis, basis))).sum()
    t = np.nan_to_num(scores[-1] / np.sqrt(np.fmax(max(left @ left / dof, 1.0), robust)))
    return float(2 * special.stdtr(dof, -abs(t)))


def _powers(x: Floats, degree: int) -> Floats:
    return np.asarray(legvander(2 * (x - x.min()) / np.ptp(x) - 1, degree), np.float64)


@quiet
def unequal_variance(design: Design, sample: Sample, residuals: Residuals) -> Check:
    """Whether the residuals' sizes, as ranks, follow any predictor or the fitted value."""
    ranks = stats.rankdata(abs(residuals.score))
    tails = dict(_trends((ranks - ranks.mean()) / ranks.std(), sample, residuals.fitted))
    if not design.width or not tails:
        return Check("unequal variance", "skipped", "Nothing varies that the noise could follow.")
    worst = min(tails, key=tails.__getitem__)
    if (tail := tails[worst] * len(tails)) > FALSE_ALARMS:
        return Check("unequal variance", "ok", "The noise is about as large everywhere.")
    return Check(
        "unequal variance",
        "flag",
        f"The size of the noise changes with {worst} ({_chance(tail)}), so some intervals are too "
        "narrow and others too wide.",
        f"Give noisier rows smaller {option('weights')}, or transform the response, as in "
        f"log({design.formula.response.column}).",
    )


def _trends(ranks: Floats, sample: Sample, fitted: Floats) -> Iterator[tuple[str, float]]:
    """Kruskal and Wallis's test for a factor, and Spearman's for numbers."""
    named = {v.inner: (x, v.is_factor) for v, x in sample.variables.items()}
    named |= {_FITTED: (fitted, False)} if len(named) > 1 else {}
    for name, (x, is_factor) in named.items():
        if is_factor:
            groups = np.unique(x, return_inverse=True)[1]
            square, dof = np.bincount(groups, ranks) ** 2 @ (1 / np.bincount(groups)), groups.max()
        else:
            places = stats.rankdata(x) - (len(x) + 1) / 2
            square, dof = (places @ ranks) ** 2 / (places @ places), 1
        if np.isfinite(tail := special.chdtrc(dof, square)) and dof:
            yield name, float(tail)


def shape(design: Design, residuals: Residuals) -> Check:
    """Whether the residuals are normal, by Shapiro and Wilk's test."""
    scores = residuals.score[residuals.score != 0]
    if len(scores) < _FEWEST_ROWS or np.ptp(scores) < 1e-6:
        return Check("shape", "skipped", "The residuals are too few or too alike to have a shape.")
    if (tail := stats.shapiro(scores).pvalue) > FALSE_ALARMS:
        return Check("shape", "ok", "The residuals look normal.")
    skew, excess = stats.skew(scores), stats.kurtosis(scores)
    tails = f"have {'heavy' if excess > 0 else 'light'} tails"
    fault = f"are skewed to the {'right' if skew > 0 else 'left'}"
    return Check(
        "shape",
        "flag",
        f"The residuals {fault if 2 * abs(skew) > abs(excess) else tails} ({_chance(tail)}). That "
        "affects predictions more than coefficients.",
        f"Transform the response in {option('formula')}, as in "
        f"log({design.formula.response.column}), or for counts choose another {option('family')}.",
    )


def _chance(tail: float) -> str:
    return f"probability by chance {tail_percent(tail)}"
