"""Each study's exact binomial likelihood, as a curve in its logit or its log odds ratio.

The curve after the last study's is flat: that of a study with no data.
"""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.piecewise import horner
from posterity.numerics.special import expit, log_multiset, softplus
from posterity.numerics.tilting import Curves, tilt
from posterity.statistics import Trials
from posterity.statistics.arms import TwoArmTrials

BASELINE_SD = 10.0
# The baseline's prior leaves nothing of a likelihood this far from its centre.
_REACH = 160.0
_KNOT_STEP = 1 / 32
_KNOTS_TO_POWERS = np.linalg.inv(np.vander(np.arange(-2.0, 4.0), increasing=True))


def _with_empty(arm: Trials) -> Trials:
    return Trials(np.append(arm.successes, 0.0), np.append(arm.trials, 0.0))


def logit_curves(arm: Trials) -> Curves:
    """The probability of each study's successes, as a function of the logit of its rate."""
    arm = _with_empty(arm)
    centre, variance = arm.empirical_logit()
    heights = log_multiset(arm.failures + 1, arm.successes)
    heights -= arm.successes * softplus(-centre) + arm.failures * softplus(centre)
    side, rarer = np.where(centre > 0, -1.0, 1.0), np.minimum(arm.successes, arm.failures)
    constants = np.stack([centre, heights, side, rarer, arm.trials, expit(-abs(centre))])
    return Curves(partial(_binomial_logs, constants), centre, np.sqrt(variance))


def _binomial_logs(constants: Floats, rows: Indices, logit: Floats) -> Floats:
    """Measured from each centre, in the rarer outcome, so that a billion trials lose no digits."""
    centre, height, side, rarer, trials, rate = constants[:, rows, None]
    gap = side * (logit - centre)
    near = np.minimum(gap, _REACH)
    logs: Floats = height + rarer * gap - trials * (np.log1p(rate * np.expm1(near)) + (gap - near))
    return logs


def odds_ratio_curves(studies: TwoArmTrials) -> Curves:
    """The probability of both arms given the log odds ratio θ, with the baseline b integrated out.

    The arms' logits are b ± θ/2, so that exchanging them only changes the sign of θ. The integral
    is taken once, at knots that spread out from each study's estimate, and then interpolated.

    Source:
        Günhan, Röver and Friede (2020), Research Synthesis Methods 11, 74-90.
    """
    treated, control = logit_curves(studies.treated), logit_curves(studies.control)
    centre, scale = treated.centre - control.centre, np.hypot(treated.scale, control.scale)
    unit = np.minimum(3 * scale, 1.0)
    half = int(np.arcsinh(_REACH / unit.min()) / _KNOT_STEP) + 3
    knots = np.sinh(_KNOT_STEP * np.arange(-half, half + 1))
    effects = centre[:-1, None] + unit[:-1, None] * knots
    # Knots that only a more precise study needs are not worth integrating at.
    effects = effects.clip(centre[:-1, None] - 2 * _REACH, centre[:-1, None] + 2 * _REACH)
    table = np.zeros((len(centre), len(knots)))
    table[:-1] = _over_baseline(treated, control, effects)
    powers = sliding_window_view(table, 6, axis=1) @ _KNOTS_TO_POWERS.T
    powers = np.ascontiguousarray(np.moveaxis(powers, -1, 0))
    return Curves(partial(_interpolated_logs, powers, centre, unit), centre, scale)


def _interpolated_logs(
    powers: Floats, centre: Floats, unit: Floats, rows: Indices, effect: Floats
) -> Floats:
    """From the `powers` (6, studies, pieces) of a quintic in each piece."""
    pieces, gap = powers.shape[2], effect - centre[rows, None]
    near = gap.clip(-_REACH, _REACH)
    place = np.arcsinh(near / unit[rows, None]) / _KNOT_STEP + pieces // 2
    piece = place.astype(np.intp)
    place -= piece
    piece += pieces * rows[:, None]
    value = horner(powers[::-1], piece, place)
    return np.asarray(value if (near == gap).all() else value * np.fmax(gap / near, 1.0))


def _over_baseline(treated: Curves, control: Curves, effects: Floats) -> Floats:
    study, half = np.arange(len(effects)).repeat(effects.shape[1]), effects.reshape(-1) / 2

    def both(rows: Indices, baseline: Floats) -> Floats:
        shift = half[rows, None]
        return treated.logs(study[rows], baseline + shift) + control.logs(
            study[rows], baseline - shift
        )

    first, second = treated.scale[study] ** -2, control.scale[study] ** -2
    centre = first * (treated.centre[study] - half) + second * (control.centre[study] + half)
    # There can be a cliff for each arm, anywhere, so the steps never grow.
    curves = Curves(both, centre / (first + second), (first + second) ** -0.5, stretch=1e3)
    found = tilt(curves, np.arange(effects.size), np.zeros(1), np.full(1, BASELINE_SD))
    return found.log_total.reshape(effects.shape)
