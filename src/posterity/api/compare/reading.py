"""From any data to one metric's statistics, in one pass."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from posterity.analyses.compare.layout import MOST_ARMS, too_many_arms
from posterity.api.compare.settings import with_one_covariate
from posterity.errors import InputError, option
from posterity.statistics import Estimates, Moments, Statistic, Trials
from posterity.statistics.arrays import as_array, broadcast
from posterity.statistics.dispersion import EventRows, TrialRows
from posterity.statistics.rules import Rule, Values
from posterity.statistics.shapes import Pairs, Shape
from posterity.tables import ReadOptions, Reduced, reduce
from posterity.tables.request import Request, TooManyGroupsError

ROW_KEYS = ("experiment", "within", "date")
STORED_KINDS: tuple[type[Statistic], ...] = (TrialRows, EventRows, Estimates, Moments, Shape, Pairs)


class _AdjustedSuccesses(Pairs):
    """A 0 or 1 beside a covariate."""

    spellings = (("successes", "covariate"),)  # type: ignore[assignment]
    centred = ("successes", "covariate")  # type: ignore[assignment]

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return (*Trials.rules(["successes"]), *Pairs.rules(["covariate"]))

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        return Pairs.of_rows({**columns, "value": columns["successes"]})

    @classmethod
    def summands(cls, columns: Mapping[str, Values], centre: Values) -> dict[str, Values]:
        return Pairs.summands({**columns, "value": columns["successes"]}, centre)


# Of two kinds with one spelling, the later is read.
_KINDS: tuple[type[Statistic], ...] = (Trials, *STORED_KINDS, _AdjustedSuccesses)


def read_metric(
    data: object,
    outcome: Mapping[str, object],
    keys: Mapping[str, object],
    options: ReadOptions,
    empty: object = None,
) -> Reduced:
    """Reduce the data. `keys` holds at most one of the keys of rows, and then "by"."""
    outcome = with_one_covariate(dict(outcome))
    if data is None:
        outcome, keys = _as_rows(outcome, keys)
    key = next((key for key in keys if key != "by"), None)
    if key is not None and "by" not in keys:
        raise InputError(f"With {option(key)}, name the arms' labels with {option('by')}.")
    most = None if key else MOST_ARMS
    try:
        reduced = reduce(data, outcome, keys, options, _KINDS, most=most, empty=empty)
    except TooManyGroupsError as error:
        raise (error if key else too_many_arms()) from None
    if type(reduced.statistics) is Trials:
        return replace(reduced, statistics=TrialRows.of_single_trials(reduced.statistics))
    if type(reduced.statistics) is _AdjustedSuccesses:
        return replace(reduced, statistics=Pairs(**reduced.statistics.fields))
    return reduced


def _as_rows(
    outcome: Mapping[str, object], keys: Mapping[str, object]
) -> tuple[Mapping[str, object], Mapping[str, object]]:
    """Arrays shaped (experiments, arms) as one value a row, with a label for each key."""
    arrays = {k: v if isinstance(v, str) else as_array(v, k) for k, v in outcome.items()}
    if not any(isinstance(array, np.ndarray) and array.ndim == 2 for array in arrays.values()):
        return arrays, keys
    columns = broadcast({keyword: as_array(v, keyword) for keyword, v in arrays.items()})
    shape = next(iter(columns.values())).shape
    if len(shape) > 2:
        raise InputError(f"The arrays have shape {shape}. Shape them (experiments, arms).")
    # A fault is named by its place in the caller's array, before that is flattened.
    filled = {k: v for k, v in columns.items() if v.dtype.kind in "iub" or np.all(v == v)}
    if len(filled) == len(columns):
        Request.of(columns, {}, _KINDS).kind.from_arguments(**columns)
    key = next((key for key in keys if key != "by"), "experiment")
    labels = {}
    for axis, keyword in enumerate((key, "by")):
        given = as_array(keys.get(keyword, np.arange(shape[axis])), keyword)
        if given.shape != (shape[axis],):
            raise InputError(
                f"The arrays have shape {shape}, so {option(keyword)} needs {shape[axis]} labels."
            )
        labels[keyword] = np.broadcast_to(given if axis else given[:, None], shape).reshape(-1)
    return {keyword: values.reshape(-1) for keyword, values in columns.items()}, labels
