"""Which of several independent quantities is the greatest, and what choosing another one costs.

With densities f and distribution functions F::

    P(i is best) = ∫ f_i ∏_{j≠i} F_j
    loss_i = E[max_j X_j - X_i] = ∫ (F_i - ∏_j F_j) dx

All arms share one set of panels on the link scale. Only densities are evaluated there: each F is
the running integral of its f.
"""

from typing import NamedTuple

import numpy as np

from posterity.distributions.continuous import Continuous
from posterity.numerics.arrays import Floats, Indices, Mask, quiet
from posterity.numerics.quadrature import Panels, merge_edges, refine

_TOLERANCE = 5e-7
_ROUNDING = 1e-15


class Ranking(NamedTuple):
    """For each arm, the probability of being best and the expected loss; NaN where it is absent.

    `error` is the largest estimated error in any of the probabilities.
    """

    prob_best: Floats
    expected_loss: Floats
    error: float


@quiet
def rank(arms: Continuous, present: Mask, lower_is_better: bool = False) -> Ranking:
    """Rank the `present` arms within each row of a batch shaped (experiments, arms)."""
    sign = -1.0 if lower_is_better else 1.0
    rows = np.arange(len(present))
    edges = arms._edges()
    worst, best = (
        (-edges[..., -1], -edges[..., 0]) if lower_is_better else (edges[..., 0], edges[..., -1])
    )
    # An arm whose best case is below the leader's worst needs no panels.
    worst = np.where(present, worst, -np.inf)
    contends = present & (best >= worst.max(axis=1, keepdims=True))
    if not (all_contend := contends.all()):
        leader = worst.argmax(axis=1)
        edges = np.where(contends[..., None], edges, edges[rows, leader, None])
    # Merging moves edges a little, which would hide a cliff in a density.
    has_cliffs = any(np.count_nonzero(np.isfinite(end)) for end in arms._link_support())
    edges = np.sort(edges.reshape(len(rows), -1)) if has_cliffs else merge_edges(edges)

    def attempt(chosen: Indices, panels: Panels) -> tuple[Floats, Floats]:
        members = arms._take(arms._positions[chosen].T[..., None, None])
        idle = None if all_contend else ~contends[chosen].T
        return _integrate(members, idle, panels, lower_is_better)

    count = present.shape[1]
    answers = refine(attempt, edges, _TOLERANCE, cost=count)
    prob_best, loss = answers[:, :count], answers[:, count:-1]
    means = sign * arms._mean()
    if not all_contend:
        behind = (loss + means)[rows, leader, None] - means
        loss = np.where(contends, loss, np.where(present, behind, np.nan))
        prob_best = np.where(present, prob_best, np.nan)
    if not np.isfinite(means).all():
        unbounded = (present & ~np.isfinite(means)).any(axis=1, keepdims=True)
        loss = np.where(unbounded & present, np.inf, loss)
    return Ranking(prob_best, loss, float(answers[:, -1].max()))


def _integrate(
    members: Continuous, idle: Mask | None, panels: Panels, lower_is_better: bool
) -> tuple[Floats, Floats]:
    """Both integrals, and each panel's error. Arrays are shaped (arms, rows, panels, nodes).

    `idle` marks any arms that cannot be best.
    """
    logs = members._link_logpdf(panels.nodes)
    density, winning, regret = integrands = np.empty((3, *logs.shape))
    np.exp(logs, out=density)
    density /= panels.areas(density).sum(axis=-1)[..., None, None]
    beaten = panels.running(density)
    if lower_is_better:
        beaten = 1 - beaten
    if idle is not None:
        density[idle], beaten[idle] = 0.0, 1.0
    np.maximum(beaten, 1e-60, out=beaten)
    all_beaten = beaten.prod(axis=0)
    np.multiply(density, all_beaten / beaten, out=winning)
    slope = np.exp(members._link.log_jacobian(panels.nodes))
    np.multiply(beaten - all_beaten, slope, out=regret)
    if idle is not None:
        regret[idle] = 0.0

    prob_best, loss = answers = np.maximum(panels.areas(integrands[1:]).sum(axis=-1), 0.0)
    prob_best /= prob_best.sum(axis=0)
    # Losses are judged against the largest, or against rounding when one arm stands alone.
    scale = loss.max(axis=0) + panels.areas(slope).sum(axis=-1) * (_ROUNDING / _TOLERANCE)
    errors = panels.errors(integrands)
    error = (errors[0] + errors[1]).max(axis=0) + errors[2].max(axis=0) / scale[:, None]
    return answers.reshape(-1, len(scale)).T, error
