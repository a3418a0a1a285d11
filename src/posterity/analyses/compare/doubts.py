"""Signs that an experiment's data are not what its model takes them for."""

from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.analyses.compare.layout import Layout
from posterity.analyses.dispersion import Dispersion
from posterity.errors import option
from posterity.numerics.arrays import Floats, Mask
from posterity.render.check import NOTABLE_RATIO
from posterity.statistics.dispersion import EventRows, TrialRows

FEWEST_ROWS_FOR_SPREAD = 100
SURPRISE = 1e-3  # stricter than a check's level, since these withhold a winner


class Doubt(NamedTuple):
    """Cells of the grid, and what is wrong with them.

    Attributes:
        reason: A sentence, in which {} names the cells.
        check: The name of the check that reports it.
        chance: If it rests on a test, the tail probability of each test that was made.
    """

    cells: Mask
    reason: str
    remedy: str = "Collect more data."
    check: str = "sample size"
    chance: Floats | None = None

    def within(self, cells: Mask) -> "Doubt":
        """The same doubt, about these cells at most."""
        return self._replace(cells=self.cells & cells)

    def problem(self, layout: Layout) -> str:
        """The reason, with the cells named."""
        return self.reason.replace("{}", layout.where(self.cells))

    def sentence(self, layout: Layout) -> str:
        """The problem and its remedy."""
        return f"{self.problem(layout)} {self.remedy}"


def split_doubt(units: Floats, shares: Floats, observed: Mask) -> Doubt:
    """The arm furthest from its intended share, in each row that fails Pearson's test.

    Such a split means that units were lost, and not at random.
    """
    shares = shares * observed
    expected = shares * (units.sum(axis=1) / shares.sum(axis=1))[:, None]
    terms = np.where(observed, (units - expected) ** 2 / expected, 0.0)
    chance = special.chdtrc(observed.sum(axis=1) - 1, terms.sum(axis=1))
    return Doubt(
        (chance < SURPRISE)[:, None] & (np.arange(units.shape[1]) == terms.argmax(1)[:, None]),
        "The split of traffic does not match the intended one, most of all in {}.",
        f"Find out how units were lost or misassigned, or correct {option('split')}.",
        "sample ratio",
        chance,
    )


def nearly_even_split(units: Floats, observed: Mask) -> Doubt:
    """Splits that look meant to be even, being within a tenth of it, but that are not."""
    nearly = np.where(observed, units, np.inf).min(axis=1) > 0.9 * units.max(axis=1)
    doubt = split_doubt(units, np.ones(units.shape[1]), observed)
    assert doubt.chance is not None
    return doubt.within(nearly[:, None])._replace(
        reason="The size of {} is further from an even split than chance allows.",
        remedy="If the split was meant to be even, units were lost or misassigned: "
        f"give {option('split', 'equal')}.",
        chance=doubt.chance[nearly],
    )


def spread_doubt(counts: TrialRows | EventRows) -> Doubt:
    """Counts that vary more from row to row than binomial or Poisson ones can."""
    seen = Dispersion.of(counts)
    chance = seen.chance()
    tested = counts.rows >= FEWEST_ROWS_FOR_SPREAD
    return Doubt(
        tested & (seen.ratio > NOTABLE_RATIO + 4 * np.sqrt(2 / counts.rows)) & (chance < SURPRISE),
        "The counts in {} vary more between rows than the model allows, so it is overconfident.",
        f"Give the counts as {option('value')}, and any totals as {option('per')}.",
        "overdispersion",
        chance[tested],
    )
