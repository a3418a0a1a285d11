"""Do the observations fit the test's likelihood?"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.numerics.arrays import Floats
from posterity.render.check import FALSE_ALARMS, NOTABLE_RATIO, Check
from posterity.render.words import number, plural, tail_percent
from posterity.statistics import Moments
from posterity.statistics.arrays import Place
from posterity.statistics.vectors import Scatter

_FEWEST_FOR_SHAPE = 8
_MOST_FOR_SHAPE = 4000
_NEARLY_NORMAL = 0.97  # Shapiro and Wilk's W, above which no departure matters to these tests
_FEWEST_FOR_VARIANCE = 3


class Residuals(NamedTuple):
    """A batch of rows, each against its prediction from all the others.

    Attributes:
        scores: Shaped (rows, k), and scaled so that a row's squares add up to the share of the
            residual squares that leaving it out would remove. That is Beta(k/2, (dof - k)/2).
        dof: The residual degrees of freedom behind each row.
    """

    scores: Floats
    dof: Floats
    place: Place


def within_samples(values: Floats, samples: Moments, place: Place) -> Residuals:
    """Of values from the mean of their own samples."""
    count = samples.count
    scores = (values - samples.mean) * np.sqrt(count / (count - 1) / samples.squares)
    return Residuals(scores[:, None], count - 1, place)


def within_scatter(rows: Floats, scatter: Scatter, place: Place) -> Residuals:
    """Of pairs from their joint mean: x alone, and y given x."""
    count, ((xx, xy), (_, yy)) = float(scatter.count), scatter.products
    x, y = (rows - scatter.mean).T
    left = yy - xy * (xy / xx)
    given_x = (y - xy / xx * x) / np.sqrt(left if left > 1e-12 * yy else np.nan)
    scores = np.column_stack([x / np.sqrt(xx), given_x]) * np.sqrt(count / (count - 1))
    return Residuals(scores, np.full(len(rows), count - 1), place)


class Survey(NamedTuple):
    """Of some residuals: their number, the least tail probability and its place, and a sample."""

    rows: int
    chance: float
    where: str
    scores: Floats


def surveyed(batches: Iterable[Residuals], rows: int) -> Survey:
    """Find the worst row, and keep evenly spaced ones among so many `rows`."""
    stride, count, kept, worst = -(-rows // _MOST_FOR_SHAPE), 0, [], (np.inf, "")
    for batch in batches:
        k, place = batch.scores.shape[1], batch.place
        usable = np.flatnonzero(np.isfinite(batch.scores).all(axis=1) & (batch.dof > k))
        scores, dof = batch.scores[usable], batch.dof[usable]
        kept.append((scores * np.sqrt(dof)[:, None])[-count % stride :: stride])
        count += len(usable)
        shares = np.minimum((scores**2).sum(axis=1), 1)
        for own in map(dof.__eq__, np.unique(dof)):
            row = int(np.where(own, shares, -1).argmax())
            chance = special.betainc(0.5 * (dof[row] - k), 0.5 * k, 1 - shares[row])
            if chance < worst[0]:
                worst = chance, place(int(usable[row]))
    return Survey(count, *worst, np.vstack(kept))


def normal_checks(surveys: Sequence[Survey], remedy: str) -> Iterator[Check]:
    """Test the worst row, and the shape of the rest."""
    worst = min(surveys, key=lambda survey: survey.chance)
    yield _outliers(worst.chance, worst.where, sum(survey.rows for survey in surveys))
    yield _shape(np.vstack([survey.scores for survey in surveys]), remedy)


def _outliers(chance: float, where: str, count: int) -> Check:
    if not count:
        return Check("outliers", "skipped", "No row can be predicted from the others.")
    if (chance := min(chance * count, 1)) > FALSE_ALARMS:
        return Check("outliers", "ok", f"Each of {plural(count, 'row')} is as the others predict.")
    finding = (
        f"The observation{where} is far from what the others predict (probability "
        f"{tail_percent(chance)}, allowing for {plural(count, 'row')})."
    )
    return Check("outliers", "flag", finding, "Check it, and report the test with and without it.")


def _shape(scores: Floats, remedy: str) -> Check:
    from scipy.stats import shapiro

    if len(scores) < _FEWEST_FOR_SHAPE or not np.ptp(scores, axis=0).all():
        return Check("shape", "skipped", f"It takes {_FEWEST_FOR_SHAPE} or more residuals.")
    w, chance = min(tuple(shapiro(column)) for column in scores.T)
    if w > _NEARLY_NORMAL or chance * scores.shape[1] > FALSE_ALARMS:
        return Check("shape", "ok", f"The residuals could be normal (Shapiro–Wilk W = {w:.3f}).")
    return Check(
        "shape", "flag", f"The residuals are not normal (Shapiro–Wilk W = {w:.3f}).", remedy
    )


def equal_variances(groups: Moments, remedy: str) -> Check:
    """Bartlett's test among the groups, on the last axis, of each test, on the first."""
    name = "unequal variance"
    usable = (groups.count >= _FEWEST_FOR_VARIANCE) & (groups.squares > 0)
    if not (tested := usable.sum(axis=1) > 1).any():
        return Check(name, "skipped", "It takes two groups of three or more values that vary.")
    usable, dof, squares = usable[tested], groups.count[tested] - 1, groups.squares[tested]
    variances = np.where(usable, squares / dof, np.nan)
    dof, others = np.where(usable, dof, np.nan), usable.sum(axis=1) - 1
    total = np.nansum(dof, axis=1)
    pooled = np.nansum(dof * variances, axis=1) / total
    correction = 1 + (np.nansum(1 / dof, axis=1) - 1 / total) / (3 * others)
    statistic = np.nansum(dof * np.log(pooled[:, None] / variances), axis=1) / correction
    ratios = np.sqrt(np.nanmax(variances, axis=1) / np.nanmin(variances, axis=1))
    chances = np.where(ratios > NOTABLE_RATIO, special.chdtrc(others, statistic), 1.0)
    worst = int(chances.argmin())
    finding = f"The largest sd is {number(ratios[worst])} times the smallest"
    finding += f" in one of {plural(len(ratios), 'test')}" * (len(ratios) > 1)
    if chances[worst] * len(ratios) > FALSE_ALARMS:
        return Check(name, "ok", f"{finding}, which is slight or could be chance.")
    return Check(name, "flag", f"{finding}, but the model has one for all groups.", remedy)
