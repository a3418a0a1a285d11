"""An ANOVA's summary under the keys of the saved format."""

from dataclasses import replace
from typing import Any

import numpy as np

from posterity.analyses.bf.anova.layout import Filled, Subjects
from posterity.api.bf.experiment import Experiment
from posterity.api.bf.factorial import checked_formula, require_small
from posterity.api.regress.stored import (
    restore_design,
    restore_products,
    store_design,
    store_products,
)
from posterity.api.saving.fields import Fields
from posterity.statistics import Moments

_KEYS = ("design", "cells", "statistics", "subjects", "rows_read", "notes")


def store_experiment(data: Experiment) -> dict[str, Any]:
    """Everything but the rows, and the kind of frame that they came in."""
    subjects = data.subjects and {
        "column": data.subject[0],
        "labels": list(data.names),
        "within": store_products(data.subjects.within),
        "between": [
            {"rows": size, "means": store_products(means)}
            for size, means in data.subjects.between.items()
        ],
    }
    stored = {
        "design": store_design(data.design),
        "cells": data.cells.codes.astype(np.int64),
        "statistics": data.cells.moments,
        "subjects": subjects,
        "rows_read": data.rows_read,
        "notes": list(data.notes),
    }
    if data.averaged:
        stored |= {"averaged": store_experiment(data.averaged), "inside": data.inside}
    return stored


def restore_experiment(stored: Fields) -> Experiment:
    """The inverse, which checks everything."""
    stored.only(*_KEYS, "averaged", "inside")
    data = _restore_rows(stored)
    if "averaged" not in stored.values:
        return data
    stored.part("averaged").only(*_KEYS)
    averaged, inside = _restore_rows(stored.part("averaged")), stored.number("inside")
    ours, theirs = ((d.design.formula, d.labels, d.subject, d.names) for d in (data, averaged))
    alike = data.subject and ours == theirs and averaged.count < data.count
    stored.require(alike, "averaged", "be means of the same subjects' rows")
    stored.require(inside >= 0, "inside", "be a sum of squares")
    return replace(data, averaged=averaged, inside=inside)


def _restore_rows(stored: Fields) -> Experiment:
    design = restore_design(stored.part("design"))
    checked_formula(design.formula, ())
    stored.require(not design.formula.response.is_factor, "design", "have numbers as response")
    levels = [len(factor.levels) for factor in require_small(design).factors.values()]
    codes, moments = stored.array("cells", (None, len(levels))), stored.get("statistics", Moments)
    are_levels = codes.dtype.kind == "i" and len(codes) and (codes >= 0) & (codes < levels)
    stored.require(are_levels, "cells", "be positions among the levels")
    stored.require(len(np.unique(codes, axis=0)) == len(codes), "cells", "differ")
    filled = moments.batch_shape == codes.shape[:1] and moments.count > 0
    stored.require(filled, "statistics", "have data in each cell")
    stored.require(moments.count.sum() <= stored.count("rows_read"), "rows_read", "count all rows")
    data = Experiment(design, Filled(codes, moments), stored["rows_read"], stored.texts("notes"))
    return data if stored["subjects"] is None else _with_subjects(data, stored.part("subjects"))


def _with_subjects(data: Experiment, stored: Fields) -> Experiment:
    stored.only("column", "labels", "within", "between")
    width, names, parts = data.design.width + 1, stored.texts("labels"), stored.parts("between")
    within = restore_products(stored.part("within"), width)
    stored.require(not within.origin.any() and not within.offset.any(), "within", "have no mean")
    between = {part.count("rows"): restore_products(part.part("means"), width) for part in parts}
    counts = np.array([(means.count, means.weight) for means in between.values()]).reshape(-1, 2)
    rows, whole = float(data.cells.moments.count.sum()), counts == counts[:, :1].round()
    agree = whole.all() and all(between) and counts[:, 0] @ [*between] == rows == within.weight
    stored.require(agree and counts[:, 0].sum() == len(set(names)), "between", "count all subjects")
    subject = (stored.get("column", str),)
    return replace(data, subject=subject, names=names, subjects=Subjects(within, between))
