"""A table's groups and their statistics, under the keys of the saved format."""

from collections.abc import Collection
from typing import Any

import numpy as np

from posterity.api.saving.fields import Fields
from posterity.formulas.terms import FUNCTIONS
from posterity.statistics import Statistic
from posterity.tables import Reduced
from posterity.tables.covariates import Covariates, Term
from posterity.tables.groups import gather


def store_reduced(reduced: Reduced) -> dict[str, Any]:
    """Everything but the kind of frame that the data came in."""
    described = reduced.covariates
    return {
        "rows_read": int(reduced.rows_read),
        "rows_used": int(reduced.rows_used),
        "notes": list(reduced.notes),
        "names": reduced.columns,
        "by_row": reduced.by_row,
        "labels": reduced.labels,
        "statistics": reduced.statistics,
        "covariates": [
            {
                "name": term.name,
                "column": term.column,
                "function": term.function,
                "categorical": term.categorical,
                "values": described.values[term.name],
            }
            for term in described.terms
        ]
        if described
        else [],
    }


def restore_reduced(
    stored: Fields, kinds: Collection[type[Statistic]], keys: Collection[str]
) -> Reduced:
    """The inverse of `store_reduced`, for a statistic of these `kinds` and some of these `keys`."""
    statistics = stored["statistics"]
    stored.require(type(statistics) in kinds, "statistics", "be of a kind that this analysis takes")
    shape = statistics.batch_shape
    stored.require(len(shape) == 1 and shape[0], "statistics", "list one or more groups")
    for name, field in statistics.fields.items():
        filled = np.isfinite(field) & (field > 0 if name.endswith("count") else True)
        stored.require(filled, "statistics", "have data in every group")

    given = stored.part("labels")
    given.only("by", *keys)
    given.array("by")
    labels = {key: given.labels(key, shape) for key in given.values}
    distinct = gather(statistics, labels)[0].batch_shape == shape
    stored.require(distinct, "labels", "name each group once")

    names = stored.part("names")
    columns = {key: names.get(key, str) for key in (*names.values, *labels)}
    read, used = stored.row_counts()
    by_row = stored.get("by_row", bool)
    stored.require(not by_row or labels["by"].dtype.kind in "iu", "labels", "be rows' positions")
    covariates = _covariates(stored, shape)
    notes = stored.texts("notes")
    return Reduced(
        statistics, labels, columns, read, used, notes, covariates=covariates, by_row=by_row
    )


def _covariates(stored: Fields, shape: tuple[int, ...]) -> Covariates | None:
    terms, values = [], {}
    for part in stored.parts("covariates"):
        name, function = part.get("name", str), part.optional("function", str)
        part.require(name not in values, "name", "differ from the others'")
        part.require(function in (None, *FUNCTIONS), "function", "be one that formulas allow")
        terms.append(Term(name, part.get("column", str), function, part.get("categorical", bool)))
        is_factor = terms[-1].categorical
        values[name] = part.labels("values", shape) if is_factor else part.floats("values", shape)
    return Covariates(tuple(terms), values) if terms else None
