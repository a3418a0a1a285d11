"""An experiment of a given size and rule, and its chances at given or uncertain effects."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from posterity.analyses.decision import Decision, Rule
from posterity.analyses.plan.course import follow
from posterity.analyses.plan.outcomes import Outcome
from posterity.distributions.base import Distribution
from posterity.distributions.links import Link
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import Panels

ROUGH = 0.88
"""The fineness of the run against which the first one is checked."""

_APART = 12.0
_REACHES = (20.0, 80.0, 320.0)  # in standard errors at the first look
_PANEL = 3.0
_TAIL = 1e-9
_MOST_CUT = 1e-7


class DesignPrior(NamedTuple):
    """A belief about the true effect: a lift if `is_lift`, and otherwise a difference."""

    effect: Distribution
    is_lift: bool

    def unit(self, outcome: Outcome) -> float:
        """The difference that an effect of 1 makes."""
        return outcome.baseline if self.is_lift else 1.0


@dataclass(frozen=True, eq=False)
class Design:
    """Two arms, and the rule that is applied at each look.

    Attributes:
        sizes: The control's and the challenger's size at each look, shaped (2, looks).
    """

    sizes: Floats
    rule: Rule

    def by_look(self, outcome: Outcome, differences: Floats, fineness: float = 1.0) -> Floats:
        """The chance of reaching each look and deciding so: (differences, looks, decisions)."""
        chances = np.zeros((len(differences), self.sizes.shape[1], len(Decision)))
        order = np.argsort(differences)
        gaps = np.diff(outcome.to_even(differences[order])) * np.sqrt(self.sizes[1, 0])
        for weight, looks in outcome.courses(self.sizes, bool(self.rule.margin), fineness < 1):
            for near in np.split(order, np.flatnonzero(gaps > _APART) + 1):
                truths = outcome.truths(differences[near])
                chances[near] += weight * follow(looks, self.rule, *truths, fineness)
        return chances

    def overall(self, by_look: Floats) -> Floats:
        """The chance of ending in each decision, and then the share of the size expected to run."""
        ends = by_look.sum(axis=1)
        ends[:, Decision.NOT_YET_KNOWN] = by_look[:, -1, Decision.NOT_YET_KNOWN]
        steps = np.diff(self.sizes[0], prepend=0) / self.sizes[0, -1]
        shares = steps[0] + by_look[:, :-1, Decision.NOT_YET_KNOWN] @ steps[1:]
        return np.column_stack([ends, shares])

    def averaged(
        self, outcome: Outcome, prior: DesignPrior, fineness: float = 1.0
    ) -> tuple[Floats, float]:
        """`overall`, averaged over a design prior, and the error from cutting off its tails.

        Source:
            The chance of shipping is then the assurance of O'Hagan, Stevens and Campbell (2005).
        """
        unit, bounds = prior.unit(outcome), np.subtract(outcome.bounds, outcome.baseline)
        wanted = unit * np.array([prior.effect.ppf(_TAIL), prior.effect.isf(_TAIL)])
        se = np.sqrt(np.square(outcome.sds) @ (1 / self.sizes[:, 0]))
        sure = [Decision.KEEP, Decision.SHIP][:: -1 if outcome.lower_is_better else 1]
        for reach in _REACHES:
            far = reach * se + (self.rule.margin or 0) + (self.rule.max_loss or 0)
            ends = wanted.clip(-far, far).clip(*bounds)
            panels, curves = self._curves(outcome, ends, fineness)
            # Past a cut the chances are taken to stay as they are, which holds once they are sure.
            beyond = np.array([prior.effect.cdf(-far / unit), prior.effect.sf(far / unit)])
            unsure = abs(1 - curves[sure, [0, -1], [0, -1]])
            error = float((beyond * unsure)[abs(bounds) > far].sum())
            if error < _MOST_CUT:
                break

        def curve(columns: Indices, z: Floats, link: Link) -> Floats:
            columns, at = np.broadcast_arrays(columns, (unit * link.from_real(z)).clip(*ends))
            panel = np.searchsorted(panels.edges[0, 1:-1], at.ravel())
            return panels.interpolate(curves, columns.ravel(), panel, at.ravel()).reshape(at.shape)

        averages = prior.effect._broadcast((len(curves),))._expect(curve, panels.edges / unit)
        return averages, error + 2 * _TAIL

    def _curves(self, outcome: Outcome, ends: Floats, fineness: float) -> tuple[Panels, Floats]:
        """Panels that cover a range of differences, with a row for each column of `overall`."""
        scale = np.sqrt(self.sizes[1, -1])
        start, stop = outcome.to_even(ends) * scale
        count = int((stop - start) * fineness / _PANEL) + 2
        even = np.linspace(start - 0.01, stop + 0.01, count)
        edges = np.unique(outcome.from_even(even / scale))
        panels = Panels(np.tile(edges, (len(Decision) + 1, 1)))
        curves = self.overall(self.by_look(outcome, panels.nodes[0].reshape(-1), fineness))
        return panels, curves.T.reshape(panels.nodes.shape)
