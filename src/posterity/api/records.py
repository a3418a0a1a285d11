"""What a fit knows of its rows beyond their statistic, for evidence, `select` and checks."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from posterity.api.model import Data, Kind
from posterity.distributions.dirichlet import sums_after
from posterity.families.base import Family
from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.special import log_factorial_remainder
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials
from posterity.statistics.spread import Spread
from posterity.statistics.vectors import Tallies
from posterity.statistics.waits import Waits

Axis = int | tuple[int, ...] | None


class Record(NamedTuple):
    """What the statistic leaves out.

    Attributes:
        log_split: The log probability of the data as given, given their statistic.
        observations: The n in BIC.
        rows: How many were given, in the whole batch.
        spread: Among the rows, where the likelihood fixes their variance.
    """

    data: Data
    log_split: Floats | float
    observations: Floats | float
    rows: int
    spread: Spread | None = None


@quiet
def log_split(family: Family[Any, Any], total: Any, *parts: Any) -> Floats | float:
    """log P(parts | total), where each of `parts` lists rows along its last axis.

    By sufficiency it is the same at every value of the unknown; the MLE cancels fewest digits.
    """
    if family.is_density_of_rows:
        return 0.0
    beside = total[..., None]
    mle = family.mle(beside)
    each = sum(family.log_likelihood(mle, part).sum(axis=-1) for part in parts)
    split = each - family.log_likelihood(mle, beside)[..., 0]
    return np.where(np.isnan(split), 0.0, split)  # without data there is no MLE


def of_counts(rows: Statistic, total: Statistic, axis: Axis, family: Any) -> Record:
    listed = rows._map(lambda field: _rows_last(field, axis))
    (_, counts), (name, sizes) = listed.fields.items()
    split = 0.0 if axis is None else log_split(family, total, listed)
    observations = sizes.sum(axis=-1) if name == "trials" else counts.shape[-1]
    data = Data.of("counts", counts, **{name: sizes})
    return Record(data, split, observations, counts.size, Spread.of(total, listed))


def of_tallies(listed: Tallies, total: Tallies, family: Any) -> Record:
    split = 0.0 if listed.batch_shape[-1] == 1 else log_split(family, total, listed)
    return Record(tally_data(listed.counts), split, total.trials, listed.trials.size)


def tally_data(counts: Floats) -> Data:
    """Rows of counts as each category against the later ones, so that two match a binomial."""
    left = counts + sums_after(counts)
    counts, left = (_rows_last(values[..., :-1], (-2, -1)) for values in (counts, left))
    return Data.of("counts", counts, trials=left)


@quiet
def of_sequence(kind: Kind, values: Floats, counts: Floats, family: Any) -> Record:
    """Given the counts, each of their n! / Π yᵢ! orders is equally likely."""
    size = len(values)
    terms = special.xlogy(counts, counts / max(size, 1)) + log_factorial_remainder(counts)
    split = terms.sum(axis=-1) - log_factorial_remainder(np.array(float(size)))
    return Record(Data.of(kind, _rows_last(values, 0)), split, size, values.size)


def of_waits(rows: Waits, family: Any) -> Record:
    kind: Kind = "values" if rows.events.all() else "censored times"
    times, observed = _rows_last(rows.exposure, 0), _rows_last(rows.events, 0)
    return Record(Data.of(kind, times, observed=observed), 0.0, times.shape[-1], times.size)


def of_estimates(rows: Estimates, total: Estimates, family: Any) -> Record:
    listed = rows._map(lambda field: _rows_last(field, 0))
    record = of_measurements("values", rows.estimate, family)
    return record._replace(
        log_split=log_split(family, total, listed), spread=Spread.of(total, listed)
    )


def of_vectors(values: Floats, family: Any) -> Record:
    size = values.shape[-1]
    blend = values @ np.sqrt(np.arange(1.0, size + 1))  # one number that depends on every column
    return of_measurements("values" if size == 1 else "vectors", blend, family)


def of_measurements(kind: Kind, values: Floats, family: Any) -> Record:
    return Record(Data.of(kind, _rows_last(values, 0)), 0.0, len(values), values.size)


def _rows_last(values: Floats, axis: Axis) -> Floats:
    """The same values with the pooled axes as one, the last."""
    axes = [] if axis is None else np.ravel(axis).tolist()
    kept = np.ndim(values) - len(axes)
    moved = np.moveaxis(np.asarray(values), axes, range(kept, np.ndim(values)))
    return moved.reshape(*moved.shape[:kept], int(np.prod(moved.shape[kept:])))


def data_of(statistics: Statistic) -> Data:
    """A table's groups, as `select` knows them."""
    if isinstance(statistics, Trials):
        return Data.of("counts", statistics.successes, trials=statistics.trials)
    if isinstance(statistics, Events):
        return Data.of("counts", statistics.events, exposure=statistics.exposure)
    if isinstance(statistics, Estimates):
        return Data.of("values", statistics.estimate)
    assert isinstance(statistics, Moments)
    return Data("values", statistics.total())
