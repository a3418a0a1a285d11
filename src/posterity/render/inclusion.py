"""A figure of which terms belong in a model."""

from collections.abc import Sequence

import numpy as np

from posterity.numerics.arrays import Floats
from posterity.render.figure import Axis, Bars, Figure, Points


def inclusion_figure(names: Sequence[str], prior: Floats, posterior: Floats, total: int) -> Figure:
    """Some terms' probabilities before and after the data, from the top down, of `total` terms."""
    rows = np.arange(float(len(names)))
    most = f"The {len(names)} most probable of {total:,} terms"
    return Figure(
        "Which terms belong" if len(names) == total else most,
        Axis("probability of being in the model", percent=True, limits=(0, 1)),
        Axis("", rows=list(names)),
        (Bars(rows, posterior, label="posterior"), Points(prior, rows, label="prior", tone=1)),
        "A bar that passes its dot is a term that the data speak for.",
    )
