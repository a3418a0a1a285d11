"""Carrying the coefficients' uncertainty into each group, and the Laplace step's error."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.polynomial import hermite_e

from posterity.analyses.hierarchy.laplace import PRECISE, LaplaceModel
from posterity.analyses.hierarchy.nodes import Nodes
from posterity.analyses.hierarchy.pooling import Hyperparameters, Pooling
from posterity.analyses.hierarchy.posterior import HyperPosterior, nodes_of
from posterity.numerics.arrays import Floats, Indices
from posterity.render.words import percent

_SCORES, _WEIGHTS = hermite_e.hermegauss(5)
# The rest of the variance widens each component, so that five of them blend into one curve.
_SHARE = 0.8
_SMALL_SD = 0.15
_WORTH_A_NOTE = 0.05


class _Scored(HyperPosterior):
    """Each node split over the normal score of a group's own predictor.

    Where that is vague, no single Beta or Gamma has the tails of the true mixture. The scores
    serve each group alone: pairs and joint draws do not read them.
    """

    def __init__(self, model: LaplaceModel, whole: HyperPosterior) -> None:
        super().__init__(model.scored(_SHARE), whole.joint)
        self._whole, self._vagueness = whole, model.vagueness

    @cached_property
    def marginal(self) -> Nodes:
        _, s, log_weights = self._whole.marginal
        split = log_weights[:, None] + np.log(_WEIGHTS / _WEIGHTS.sum())
        return Nodes(np.tile(_SCORES, len(s)), s.repeat(len(_SCORES)), split.reshape(-1))

    def quantiles(self, members: Indices, levels: Floats) -> Floats:
        """One rare level must not make every group pay for nodes that leave it as it was."""
        vague = self.over(members, partial(self._vagueness, s=self._whole.marginal.s)) > PRECISE
        quantiles = np.empty((len(levels), len(members)))
        for chosen, solve in ((vague, super().quantiles), (~vague, self._whole.quantiles)):
            if chosen.any():
                quantiles[:, chosen] = solve(members[chosen], levels)
        return quantiles

    def coordinates(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        return self._whole.coordinates(size, rng)


def finished(pooling: Pooling, model: LaplaceModel) -> Pooling:
    """Label an integrated fit as a Laplace step, with an error from the terms that it leaves out.

    Their multipliers were set to cover the errors measured against importance sampling.
    """
    whole, hyper = nodes_of(pooling), pooling.hyper
    margin = 0.1 * np.ptp(whole.joint.s)
    model.modes.focus(whole.joint.s.min() - margin, whole.joint.s.max() + margin)
    sd, skew = model.doubt(whole.joint)
    error = min(0.06 * skew + 0.025 * sd + 0.02 * sd * sd, 0.5)
    pooling = replace(pooling, method="laplace", error=partial(float, error + whole.error()))
    if error > _WORTH_A_NOTE:
        note = (
            "The data say little about some coefficient, so the Laplace step is rough: a "
            f"probability may be off by {percent(round(error, 2))}. Fewer covariates would help."
        )
        pooling = replace(pooling, notes=(*pooling.notes, note))
    if sd < _SMALL_SD:
        return pooling
    scored = _Scored(model, whole)
    makers = {name: partial(hyper.__getitem__, name) for name in hyper} | model.further(scored)
    return replace(
        pooling,
        posterior=scored.groups(),
        new_group=scored.member(model.members, "new"),
        hyper=Hyperparameters(makers),
        shrinkage=scored.shrinkage,
    )
