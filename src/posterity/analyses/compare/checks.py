"""Signs that an experiment's data are not what its model takes them for."""

import numpy as np
from scipy import special

from posterity.analyses.compare.metric import Doubt
from posterity.errors import option
from posterity.numerics.arrays import Floats, Mask
from posterity.statistics.shapes import Pairs

FEWEST_ROWS_FOR_SPREAD = 100
_SURPRISE = 1e-3


def uneven_split(units: Floats, shares: Floats, observed: Mask) -> Mask:
    """The arm furthest from its intended share, in each row that fails Pearson's test at 0.001."""
    shares = shares * observed
    expected = shares * (units.sum(axis=1) / shares.sum(axis=1))[:, None]
    terms = np.where(observed, (units - expected) ** 2 / expected, 0.0)
    failed = special.chdtrc(observed.sum(axis=1) - 1, terms.sum(axis=1)) < _SURPRISE
    worst: Mask = failed[:, None] & (np.arange(units.shape[1]) == terms.argmax(axis=1)[:, None])
    return worst


def split_doubt(units: Floats, shares: Floats, observed: Mask) -> Doubt:
    """A split that misses the intended one means that units were lost, and not at random."""
    return Doubt(
        uneven_split(units, shares, observed),
        "The split of traffic does not match the intended one, most of all in {}. "
        "Find out how units were lost or misassigned.",
    )


def nearly_even_split(units: Floats, observed: Mask) -> Doubt:
    """Splits that look meant to be even, being within a tenth of it, but that are not."""
    nearly = np.where(observed, units, np.inf).min(axis=1) > 0.9 * units.max(axis=1)
    return Doubt(
        nearly[:, None] & uneven_split(units, np.ones(units.shape[1]), observed),
        "The size of {} is further from an even split than chance allows. If the split was meant "
        f"to be even, units were lost or misassigned: give {option('split', 'equal')}.",
    )


def spread_doubt(rows: Pairs, bounded: bool) -> Doubt:
    """Counts that vary more from row to row than binomial (if `bounded`) or Poisson ones can."""
    rate = rows.y / rows.x
    expected = (rows.count - 1) * rows.y * (1 - rate if bounded else 1)
    dispersion = rows.residual(rate).yy / expected
    return Doubt(
        (rows.count >= FEWEST_ROWS_FOR_SPREAD) & (dispersion > 1.2 + 4 * np.sqrt(2 / rows.count)),
        "The counts in {} vary more between rows than the model allows, so it is overconfident. "
        f"Give the counts as {option('value')}, and any totals as {option('per')}.",
    )
