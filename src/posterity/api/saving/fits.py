"""A conjugate fit's statistic and its record of the rows, under the keys of the saved format."""

from typing import Any, cast, get_args

import numpy as np

from posterity.api.history import History
from posterity.api.model import Data, Kind
from posterity.api.records import Record
from posterity.api.samples import Sample
from posterity.api.saving.fields import Fields
from posterity.api.setting import Setting, setting_of
from posterity.families.exponential import EXPONENTIAL
from posterity.statistics import Estimates, Events, Moments
from posterity.statistics.spread import Spread
from posterity.statistics.vectors import Scatter, Tallies
from posterity.statistics.waits import Waits

_Shape = tuple[int, ...]


def store_fit(setting: Setting, history: History) -> dict[str, Any]:
    """Numbers about the rows have the batch's shape."""
    record, total = history.record(), history.total

    def batch(values: Any) -> Any:
        return np.broadcast_to(np.asarray(values, np.float64), total.batch_shape)

    spread = record.spread and {name: batch(sums) for name, sums in vars(record.spread).items()}
    return {
        "statistics": Waits(**total.fields) if setting.family is EXPONENTIAL else total,
        "categories": setting.categories,
        "sd": None if setting.sd is None else float(setting.sd),
        "rows": record.rows,
        "observations": batch(record.observations),
        "log_split": batch(record.log_split),
        "spread": spread,
        "outcomes": {
            "kind": record.data.kind,
            "moments": record.data.moments,
            "digests": {name: np.asarray(x) for name, x in sorted(record.data.digests.items())},
        },
    }


def restore_fit(stored: Fields, verb: str) -> tuple[Setting, History]:
    """The inverse of `store_fit`."""
    total, labels = stored["statistics"], stored.optional("categories", tuple)
    sd = None if stored["sd"] is None else np.array(stored.number("sd"))
    stored.require(sd is None or sd > 0, "sd", "be positive")
    try:
        setting = setting_of(verb, total, labels, sd)
    except LookupError:
        stored.fail("statistics", f"be of the kind that {verb} gives")
    if isinstance(total, Waits):
        total = Events(**total.fields)
    if labels is not None:
        vector = total.mean if isinstance(total, Scatter) else cast("Tallies", total).counts
        stored.require(len(labels) == vector.shape[-1], "categories", "name each entry")
    shape = total.batch_shape
    has_spread = verb in ("binomial", "poisson") or isinstance(total, Estimates)
    record = Record(
        _outcomes(stored.part("outcomes"), shape),
        stored.floats("log_split", shape),
        stored.floats("observations", shape),
        stored.count("rows"),
        _spread(stored.part("spread"), shape) if has_spread else None,
    )
    return setting, History(setting.family, Sample.recorded(total, record, True))


def _spread(stored: Fields, shape: _Shape) -> Spread:
    sums = {name: stored.floats(name, shape) for name in Spread.__match_args__}
    for name, values in sums.items():
        stored.require(values >= 0, name, "not be negative")
    return Spread(**sums)


def _outcomes(stored: Fields, shape: _Shape) -> Data:
    stored.require(stored["kind"] in get_args(Kind), "kind", f"be one of {get_args(Kind)}")
    moments, part = stored.get("moments", Moments), stored.part("digests")
    stored.require(moments.batch_shape == shape, "moments", "have the batch's shape")
    digests = {name: part.array(name, shape) for name in part.values}
    for name, digest in digests.items():
        part.require(digest.dtype == np.uint64, name, "be of type uint64")
    return Data(stored["kind"], moments, digests)
