"""How a regression for counts shows its response."""

from collections.abc import Callable

import numpy as np

from posterity.analyses.glm.families import Family
from posterity.analyses.regression.figures import Response
from posterity.analyses.regression.residuals import Sample
from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats, Indices, quiet


def response_of(
    family: Family,
    outcome: str,
    linear: Callable[[Floats], Distribution],
    observation: Callable[[Floats, float], Distribution] | None,
    sized: bool,
    binary: bool,
) -> Response:
    """A probability or a rate. `linear` gives η at rows of the design's columns."""

    @quiet
    def adjusted(sample: Sample, held: Floats, groups: Indices) -> Floats:
        weights, totals = sample.weights, np.bincount(groups, sample.weights)
        counts = sample.values[:, -1] * (1.0 if sized else weights)
        own, moved = (
            family.link(np.bincount(groups, weights * family.mean(linear(rows).mean())) / totals)
            for rows in (sample.values[:, :-1], held)
        )
        seen = family.link(np.bincount(groups, counts) / totals)
        return family.mean(seen + np.nan_to_num(moved - own))

    name = f"{outcome} per unit of exposure" if sized else outcome
    return Response(
        f"probability of {outcome}" if family.name == "logistic" else name,
        lambda rows: linear(rows).transform(family.inverse_link),
        None if observation is None else lambda rows: observation(rows, 1.0),
        adjusted,
        binary,
    )
