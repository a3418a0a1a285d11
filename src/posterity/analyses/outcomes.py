"""How each kind of outcome appears in a table of groups."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Column
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials


class Outcome(NamedTuple):
    """What was measured.

    Attributes:
        noun: What a group's true value is called.
        columns: Each group's data.
        raw: The estimate from each group's own data; NaN where it has none.
    """

    noun: str
    columns: tuple[Column, ...]
    raw: Floats


class Volume(NamedTuple):
    """How much data each group has, under the user's name for that."""

    name: str
    values: Floats


def volume_of(statistics: Statistic, names: Mapping[str, str]) -> Volume:
    """Each group's trials, exposure, precision or number of values."""
    if isinstance(statistics, Trials):
        return Volume(names.get("trials", "trials"), statistics.trials)
    if isinstance(statistics, Events):
        return Volume(names.get("exposure", "exposure"), statistics.exposure)
    if isinstance(statistics, Estimates):
        return Volume(f"precision, 1/{names.get('se', 'se')}²", statistics.precision)
    assert isinstance(statistics, Moments)
    return Volume(names.get("n", "number of values"), statistics.count)


@quiet
def outcome_of(statistics: Statistic, names: Mapping[str, str]) -> Outcome:
    """The outcome that the statistics summarise, headed by the user's `names` for the keywords."""

    def column(key: str, values: Floats, whole: bool = True, brief: bool = True) -> Column:
        return Column(key, values, "count" if whole else "number", names.get(key), brief)

    if isinstance(statistics, Trials):
        data = column("successes", statistics.successes), column("trials", statistics.trials)
        return Outcome("rate", data, statistics.successes / statistics.trials)
    if isinstance(statistics, Events):
        exposure = statistics.exposure
        whole = bool((np.rint(exposure) == exposure).all())
        data = column("events", statistics.events), column("exposure", exposure, whole)
        return Outcome("rate", data, statistics.events / exposure)
    if isinstance(statistics, Estimates):
        return Outcome("effect", (column("se", statistics.se, False),), statistics.estimate)
    assert isinstance(statistics, Moments)
    data = column("n", statistics.count), column("raw_sd", statistics.sd, False, False)
    return Outcome("mean", data, statistics.mean)
