"""A design's chances at every baseline and effect that was asked about, with their error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posterity.analyses.decision import Decision
from posterity.analyses.plan.design import ROUGH, Design, DesignPrior
from posterity.analyses.plan.outcomes import Outcome
from posterity.numerics.arrays import Floats

_TOLERANCE = 1e-6
_FLOOR = 1e-7
_FINENESSES = (1.0, 1.5, 2.2)


class Forecast(NamedTuple):
    """Arrays whose first axis follows the baselines.

    Attributes:
        differences: (baselines, effects). The first effect is none.
        by_look: (baselines, effects, looks, decisions), as from `Design.by_look`.
        overall: (baselines, effects, decisions + 1), as from `Design.overall`.
        averaged: (baselines, decisions + 1) under the design prior; no rows if there is none.
    """

    differences: Floats
    by_look: Floats
    overall: Floats
    averaged: Floats
    error: float


def forecast(
    design: Design, outcomes: Sequence[Outcome], differences: Floats, prior: DesignPrior | None
) -> Forecast:
    """Refine until two runs with different nodes agree, and state how far they still differ."""

    def run(fineness: float) -> Forecast:
        pairs = zip(outcomes, differences, strict=True)
        by_look = np.array([design.by_look(*pair, fineness) for pair in pairs])
        overall = np.array([design.overall(chances) for chances in by_look])
        averages = [design.averaged(o, prior, fineness) for o in outcomes] if prior else []
        averaged = np.reshape([chances for chances, _ in averages], (-1, len(Decision) + 1))
        lost = abs(overall[..., :-1].sum(axis=-1) - 1).max()
        error = lost + max((cut for _, cut in averages), default=0.0)
        return Forecast(differences, by_look.clip(0, 1), overall.clip(0, 1), averaged, error)

    model_error = max(outcome.model_error(design.sizes) for outcome in outcomes)
    earlier = run(ROUGH)
    for fineness in _FINENESSES:
        result = run(fineness)
        change = max(
            abs(result.by_look.cumsum(axis=2) - earlier.by_look.cumsum(axis=2))[..., 1:].max(),
            abs(result.overall - earlier.overall).max(),
            abs(result.averaged - earlier.averaged).max(initial=0),
        )
        error, earlier = 2 * change + _FLOOR, result
        if model_error or error <= _TOLERANCE:
            break
    total = float(error + result.error + model_error)
    return result._replace(averaged=result.averaged.clip(0, 1), error=total)
