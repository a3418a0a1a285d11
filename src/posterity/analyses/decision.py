"""The rule that turns a challenger's posterior against the control into a decision."""

from dataclasses import dataclass
from enum import IntEnum
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Mask

DEFAULT_THRESHOLD = 0.95


class Decision(IntEnum):
    """What to do with a challenger. Arrays of decisions hold these codes."""

    NOT_YET_KNOWN = 0
    SHIP = 1
    KEEP = 2
    EQUIVALENT = 3


DECISION_WORDS = np.array(["not yet known", "ship", "keep", "equivalent"])
"""The word for each code."""


@dataclass(frozen=True)
class Rule:
    """Thresholds on the gain, which is challenger - control, or the reverse when lower is better.

    A side wins if it meets every threshold that is set. Equivalence comes first, since a gain that
    is sure but too small to matter is no reason to ship. Build a rule with `checked`.

    Attributes:
        threshold: The probability that the winner must have of being better, and that equivalence
            needs. None when only `max_loss` is set.
        max_loss: The most that choosing the winner may be expected to lose, in the metric's units.
            If that alone lets both sides win, they are equivalent.
        margin: The arms are equivalent when they are probably closer than this, in the same units.
    """

    threshold: float | None = DEFAULT_THRESHOLD
    max_loss: float | None = None
    margin: float | None = None

    @classmethod
    def checked(
        cls, threshold: object = None, max_loss: object = None, margin: object = None
    ) -> "Rule":
        """The rule that a user's keywords mean. Without `max_loss`, `threshold` is 0.95."""
        if threshold is None and max_loss is None:
            threshold = DEFAULT_THRESHOLD
        size = "a positive difference, in the units of the metric"
        return cls(
            _between("threshold", threshold, 0.5, 1, "between 0.5 and 1, such as 0.95"),
            _between("max_loss", max_loss, 0, np.inf, size),
            _between("margin", margin, 0, np.inf, size),
        )

    @property
    def certainty(self) -> float:
        """The probability at which a claim counts as shown."""
        return self.threshold or DEFAULT_THRESHOLD

    def to_ship(self, challengers: Floats | int = 1) -> Floats | float:
        """The probability that one of several challengers needs: they share the allowed doubt."""
        return 1 - (1 - self.certainty) / challengers

    def decide(
        self,
        prob_better: Floats,
        *,
        prob_equivalent: Floats | None = None,
        loss_ship: Floats | None = None,
        loss_keep: Floats | None = None,
        challengers: Floats | int = 1,
    ) -> NDArray[np.intp]:
        """Codes of `Decision`, elementwise.

        Args:
            prob_better: P(gain > 0).
            prob_equivalent: P(|gain| < margin). Needed with a margin.
            loss_ship: E[max(-gain, 0)]. Needed with `max_loss`, as is `loss_keep`.
            loss_keep: E[max(gain, 0)].
            challengers: How many arms are set against the same control.
        """
        ship: Mask = np.ones(np.shape(prob_better), dtype=bool)
        keep = ship
        if self.threshold is not None:
            ship, keep = prob_better >= self.to_ship(challengers), 1 - prob_better >= self.threshold
        if self.max_loss is not None:
            assert loss_ship is not None
            assert loss_keep is not None
            ship, keep = ship & (loss_ship <= self.max_loss), keep & (loss_keep <= self.max_loss)
        equivalent = ship & keep
        if self.margin is not None:
            assert prob_equivalent is not None
            equivalent = equivalent | (prob_equivalent >= self.certainty)
        return np.where(
            equivalent, Decision.EQUIVALENT, ship * Decision.SHIP + keep * Decision.KEEP
        )


def _between(name: str, value: object, low: float, high: float, wanted: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        raise InputError(f"{option(name, value)} cannot be used. It must be {wanted}.")
    return float(value)
