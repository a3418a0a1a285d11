"""The chance of each decision at each look, for many true values at once."""

from collections.abc import Sequence

import numpy as np

from posterity.analyses.decision import Decision, Rule
from posterity.analyses.plan.look import Look
from posterity.analyses.plan.regions import region_weights
from posterity.numerics.arrays import Floats

_FINISHED = 1e-9


def follow(
    looks: Sequence[Look], rule: Rule, control: float, challengers: Floats, fineness: float
) -> Floats:
    """The chance of reaching each look and deciding so there: (challengers, looks, decisions).

    The experiment stops at its first decision. Let R(x, y) be the chance that it has not stopped
    before a look, given the totals there. Totals are sufficient, so R does not depend on the truth,
    and one recursion serves every effect::

        R' = B₀ (W ∘ R) B₁ᵀ

    W weighs the region that is not yet known, and B is an arm's earlier total given its later one.

    Source:
        Armitage, McPherson and Rowe (1969), conditioned on the totals.
    """
    chances = np.zeros((len(challengers), len(looks), len(Decision)))
    running = np.arange(len(challengers))
    earlier: list[Floats] = []
    unstopped = np.ones((1, 1))
    for index, look in enumerate(looks):
        (x, y), truths = look.totals, (np.array([control]), challengers[running])
        axes = x.axis(truths[0], fineness), y.axis(truths[1], fineness)
        weights, nodes = region_weights(look, rule, axes, fineness), [axis.nodes for axis in axes]
        if earlier:
            weights *= x.bridge(nodes[0], earlier[0]) @ unstopped @ y.bridge(nodes[1], earlier[1]).T
        given_challenger = x.density(nodes[0], truths[0])[0] @ weights
        chances[running, index] = y.density(nodes[1], truths[1]) @ given_challenger.T
        unstopped, earlier = weights[Decision.NOT_YET_KNOWN], nodes
        running = running[chances[running, index, Decision.NOT_YET_KNOWN] > _FINISHED]
        if not running.size:
            break
    return chances
