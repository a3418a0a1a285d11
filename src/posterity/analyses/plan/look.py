"""One look at the data, and the decision that each pair of totals would lead to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from posterity.analyses.decision import Decision, Rule
from posterity.analyses.plan.beliefs import Belief
from posterity.analyses.plan.lattice import interpolation, stencil
from posterity.analyses.plan.totals import Total
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.numerics.quadrature import ORDER, Panels
from posterity.numerics.special import floored_exp

DOUBTED = len(Decision)
"""Added to a code, so that the edges of doubt and those of the rule are each found."""


_UNIT_NODES, _NODE_WEIGHTS = legendre.leggauss(ORDER)
_TO_LAGRANGE = np.linalg.inv(legendre.legvander(_UNIT_NODES, ORDER - 1))


class Look(NamedTuple):
    """Pairs hold the control and then the challenger.

    Attributes:
        doubted: Given both totals, where the data are too few for any decision.
    """

    totals: tuple[Total, Total]
    beliefs: tuple[Belief, Belief]
    lower_is_better: bool
    doubted: Callable[[Floats, Floats], Mask]


class Judge:
    """A rule's decisions for the control's totals `rows`, against any of the challenger's.

    With the control's unknown C and the challenger's X, all that a rule asks for has the form
    E[g(X)]: g(x) is P(C < x), P(|C - x| < margin), or E[max(±(x - C), 0)]. On nodes that both arms
    share, g is a table with a row for each of the control's totals, and E is a dot product.
    It is smooth in both totals, so it is taken on their lattices and interpolated.
    """

    def __init__(
        self, look: Look, rule: Rule, rows: Floats, lattices: tuple[Floats, Floats], panels: Panels
    ) -> None:
        self.look, self.rule, self.rows, self._panels = look, rule, rows, panels
        self._z, self._lattice = panels.nodes.reshape(-1), lattices[1]
        self._sizes = (panels.half_widths.reshape(-1, 1) * _NODE_WEIGHTS).reshape(-1)
        weights = self._densities(look.beliefs[1], lattices[1]) * self._sizes
        to_rows, tables = interpolation(lattices[0], rows), self._tabulate(lattices[0])
        self._evidence = {name: to_rows @ (table @ weights.T) for name, table in tables.items()}

    def _densities(self, belief: Belief, totals: Floats) -> Floats:
        logs = belief.log_density(totals, self._z)
        logs -= logs.max(axis=1, keepdims=True)
        densities = floored_exp(logs)
        densities /= (densities @ self._sizes)[:, None]
        return densities

    def _running(self, values: Floats) -> Floats:
        return self._panels.running(values.reshape(len(values), -1, ORDER)).reshape(values.shape)

    def _tabulate(self, totals: Floats) -> dict[str, Floats]:
        control, lower = self.look.beliefs[0], self.look.lower_is_better
        densities, values = self._densities(control, totals), control.link.from_real(self._z)
        below = self._running(densities)
        tables = {"prob_better": 1 - below if lower else below}
        if self.rule.margin is not None:
            up, down = (
                _resampling(self._panels, control.link.to_real(values + shift))
                for shift in (self.rule.margin, -self.rule.margin)
            )
            tables["prob_equivalent"] = below @ (up - down).T
        if self.rule.max_loss is not None:
            excess = values * below - self._running(densities * values)
            shortfall = excess - values + (densities @ (self._sizes * values))[:, None]
            losses = (excess, shortfall) if lower else (shortfall, excess)
            tables["loss_ship"], tables["loss_keep"] = losses
        return tables

    def across(self, totals: Floats) -> dict[str, Floats]:
        """The arguments of `Rule.decide` for every row and total, shaped (rows, totals)."""
        weights = interpolation(self._lattice, totals).T
        return {name: table @ weights for name, table in self._evidence.items()}

    def at(self, rows: Indices, totals: Floats) -> dict[str, Floats]:
        """The same, for one total beside each of some rows."""
        points, weights = stencil(self._lattice, totals)
        points += rows * len(self._lattice)
        return {name: (t.take(points) * weights).sum(axis=0) for name, t in self._evidence.items()}

    def decide(self, rows: Indices, totals: Floats, evidence: dict[str, Floats]) -> Indices:
        """The rule's `Decision` from what `across` or `at` gave, plus `DOUBTED` where it is."""
        return self.rule.decide(**evidence) + DOUBTED * self.look.doubted(self.rows[rows], totals)


def shared_panels(
    beliefs: tuple[Belief, Belief], totals: tuple[Floats, Floats], margin: float | None, parts: int
) -> Panels:
    """Panels that resolve both arms' posteriors at these totals, each cut into `parts`."""
    link = beliefs[0].link
    control = beliefs[0].marks(totals[0])
    marks = control + beliefs[1].marks(totals[1])
    low, high = min(m.min() for m in marks), max(m.max() for m in marks)
    cliffs = np.concatenate([belief.cliffs() for belief in beliefs])
    if margin is not None:
        marks += [link.to_real(link.from_real(m) + by) for m in control for by in (margin, -margin)]
        cliffs = np.concatenate([cliffs, cliffs + margin, cliffs - margin])
    starts = np.concatenate([m[:, :-2].reshape(-1) for m in marks]).clip(low, high)
    ends = np.concatenate([m[:, 2:].reshape(-1) for m in marks])
    starts, ends = starts[ends > starts], ends[ends > starts]
    edges = [low]
    while edges[-1] < high:  # no panel may overlap a stretch that is narrower than itself
        ahead = ends > edges[-1]
        reach = np.maximum(starts[ahead], edges[-1] + (ends - starts)[ahead]).min(initial=high)
        edges.append(max(reach, edges[-1] + 1e-7 * (high - low) / len(starts)))
    cuts = np.union1d(edges, link.to_real(cliffs).clip(low, high))
    steps = np.arange(parts * (len(cuts) - 1) + 1) / parts
    return Panels(np.interp(steps, np.arange(len(cuts)), cuts)[None])


def _resampling(panels: Panels, z: Floats) -> Floats:
    """The matrix that takes values at the nodes to values at z. They are constant past the ends."""
    edges = panels.edges[0]
    z = z.clip(edges[0], edges[-1])
    panel = np.searchsorted(edges[1:-1], z)
    within = (z - panels.centres[0, panel]) / panels.half_widths[0, panel]
    matrix = np.zeros((len(z), len(edges) - 1, ORDER))
    matrix[np.arange(len(z)), panel] = legendre.legvander(within, ORDER - 1) @ _TO_LAGRANGE
    return matrix.reshape(len(z), -1)
