"""What both estimators do with their arguments."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_finite, require


def repeats(sample_weight: Any, rows: int) -> Floats:
    """How often each row counts, which is what a sample weight means in scikit-learn."""
    weights = as_finite(sample_weight, "sample_weight")
    if weights.shape not in ((), (rows,)):
        raise InputError(
            f"sample_weight has shape {weights.shape}. Give {rows:,} values, one a row."
        )
    require(weights >= 0, "sample_weight", weights, "zero or more")
    if not weights.any():
        raise InputError("Every sample_weight is zero. Give some that are not.")
    return weights + np.zeros(rows)


def new_rows(estimator: Any, x: Any) -> Floats:
    """Rows to predict at, checked against those that were fitted."""
    check_is_fitted(estimator)
    return np.asarray(validate_data(estimator, x, dtype=np.float64, reset=False))
