"""Making a compact mixture robust, and writing it down."""

import numpy as np

from posterity.analyses.borrowing.compact import Compact, Target
from posterity.distributions.batch import Parametric
from posterity.families.pseudo_data import COUNTS, RATES, PseudoData

_DIGITS = 5
_WIDER = 5.0


def robustified(
    mixture: Compact, weight: float, kind: PseudoData, target: Target, unit_sd: float | None
) -> Compact:
    """Add a vague component, which takes over when new data conflict with the past.

    It is uniform for a rate, and worth one event for a count. For a mean it is worth one
    observation, but is at least five times as wide as history.

    Source:
        Schmidli et al. (2014), Biometrics 70, 1023-1032.
    """
    if not weight:
        return mixture
    if kind is RATES:
        mean, worth = 0.5, 2.0
    elif kind is COUNTS:
        mean = float(target.median + target.spread)
        worth = 1 / mean
    else:
        sd = max(unit_sd or 0.0, _WIDER * target.spread)
        mean, worth = target.median, sd**-2.0
    return Compact(
        np.append(mixture.means, mean),
        np.append(mixture.worths, worth),
        np.append((1 - weight) * mixture.weights, weight),
    )


def as_text(mixture: Compact, kind: PseudoData) -> str:
    """The mixture as `prior=` reads it, without spaces, and to enough digits for its width."""
    terms = []
    for mean, worth, weight in zip(*mixture, strict=True):
        component = kind.prior(mean, worth)
        assert isinstance(component, Parametric)
        digits = _DIGITS + int(np.log10(max(abs(mean) / component.std(), 1)))
        values = ",".join(f"{value:.{digits}g}" for value in component._values)
        terms.append(f"{weight:.{_DIGITS}g}*{type(component).__name__.lower()}({values})")
    return "+".join(terms)
