"""Pooling groups under a learned shape, and what that says of each group's sign."""

from functools import partial
from typing import Any, Self

import numpy as np

from posterity.analyses.hierarchy.extremes import with_pooled_sd
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.hierarchy.predictions import Predictions, predict
from posterity.analyses.shapes.evidence import NULL_GROUPS, Evidence, Shape
from posterity.analyses.shapes.search import any_shape, one_peak
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.families.pseudo_data import MEANS, pseudo_data_for
from posterity.numerics.arrays import Floats, Indices, as_finite, quiet
from posterity.render.words import number, plural
from posterity.statistics import Moments, Statistic

SHAPES = {"peak": one_peak, "free": any_shape}
FEWEST_GROUPS = 10
_ENOUGH_GROUPS = 200


class _Repeated(Mixture):
    """The groups' posteriors, whose quantiles and tails are found once for the same data."""

    _distinct: tuple[Mixture, Indices] | None = None

    @classmethod
    def of(cls, members: Mixture, member_of: Indices) -> Self:
        """Each group's own copy of its member."""
        repeated = cls._of(members._blocks, members.log_weights)._take(member_of)
        repeated._assign(_distinct=(members, member_of))
        return repeated

    def _quantiles(self, levels: Floats) -> Floats:
        if self._distinct is None:
            return super()._quantiles(levels)
        members, member_of = self._distinct
        return members._quantiles(levels)[:, member_of]

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        if self._distinct is None or np.ndim(z):
            return super()._link_tail(z, upper)
        members, member_of = self._distinct
        return members._link_tail(z, upper)[member_of]


@quiet
def learn_shape(statistics: Statistic, name: Any, null: Any) -> tuple[Pooling, Shape]:
    """Fit the population's mixture by marginal likelihood, and use it as every group's prior."""
    if not isinstance(name, str) or name not in SHAPES:
        raise InputError(f"{option('shape', name)} is unknown. Choose from {', '.join(SHAPES)}.")
    notes: tuple[str, ...] = ()
    if is_estimated := isinstance(statistics, Moments):
        statistics, degrees = with_pooled_sd(statistics)
        notes = (f"The sd within groups is plugged in, from {degrees:,.0f} degrees of freedom.",)
    evidence = Evidence(statistics, _checked_null(null, statistics))
    notes += _size_notes(len(evidence.places))
    _require_variety(evidence)
    shape, family = SHAPES[name](evidence), evidence.kind.family
    prior = shape.distribution(evidence.kind)
    posterior = _Repeated.of(family.update(prior, evidence.members).posterior, evidence.member_of)
    hyper = {"mu" if evidence.kind is MEANS else "mean": Point._of(prior._mean())}
    if null is not None:
        hyper["null_share"] = Point._of(shape.weights[0])
    if all_null := bool(np.isinf(shape.worths).all()):
        notes += (
            "The best fit makes every group null, so the intervals have no width. Without "
            f"{option('shape')} and {option('null')} they show how small the differences must be.",
        )
    pooling = Pooling(
        posterior=posterior,
        new_group=prior,
        hyper=hyper,
        shrinkage=partial(_shrinkage, posterior, shape, evidence.sizes[evidence.member_of]),
        log_evidence=np.nan if is_estimated else shape.log_likelihood,
        improper=(),
        likelihood=f"{family.likelihood}, with each group's {family.parameter} from one mixture",
        prior=_words(name, shape, evidence),
        method="plug-in",
        error=float,
        on_boundary=all_null,
        notes=notes,
        predictions=partial(_predictions, evidence, shape),
    )
    return pooling, shape


def _checked_null(null: Any, statistics: Statistic) -> float | None:
    if null is None:
        return None
    value, family = as_finite(null, option("null")), pseudo_data_for(statistics).family
    if value.ndim or isinstance(null, bool) or not family.is_possible(value):
        raise InputError(
            f"{option('null', null)} is not a value that a {family.parameter} can have. Give the "
            f"one that null groups have exactly, such as {option('null', 0)}."
        )
    return float(value)


def _require_variety(evidence: Evidence) -> None:
    ends = evidence.kind.stabilise(np.array(evidence.kind.family.bounds))
    if (evidence.places[:, None] == ends).all(axis=0).any():
        raise InputError(
            "Every group's rate is at the same end of its range, so there is no shape to learn. "
            f"Leave out {option('shape')} and {option('null')}."
        )


def _size_notes(groups: int) -> tuple[str, ...]:
    if groups < FEWEST_GROUPS:
        raise InputError(
            f"Learning a shape takes at least {FEWEST_GROUPS} groups with data, and there are "
            f"{groups}. Leave out {option('shape')} and {option('null')}."
        )
    if groups >= _ENOUGH_GROUPS:
        return ()
    return (
        f"The shape is treated as known, but {groups} groups say little about it, so the "
        f"intervals may be much too narrow. Without {option('shape')} they allow for that doubt.",
    )


@quiet
def _shrinkage(posterior: Mixture, shape: Shape, sizes: Floats) -> Floats:
    return np.asarray(np.vecdot(posterior.weights, 1 / (1 + sizes[:, None] / shape.worths)))


def _predictions(evidence: Evidence, shape: Shape) -> Predictions:
    """The shape is taken as known, and a point mass as a component too narrow to tell from one."""
    low, high = evidence.kind.family.bounds
    means = np.clip(shape.means, low + 1e-30, high - 1e-15)
    truth = evidence.kind.prior(means, np.minimum(shape.worths, 1e6 * evidence.sizes.max()))
    return predict(
        lambda members: (truth, evidence.members[members[:, None]]),
        evidence.member_of,
        np.log(shape.weights),
        weights_saw_all=False,
    )


def _words(name: str, shape: Shape, evidence: Evidence) -> str:
    kind = evidence.kind.family.conjugate.__name__
    parts = plural(int(np.isfinite(shape.worths).sum()), f"{kind} component")
    parts += " with one mean" if name == "peak" else ""
    if evidence.null is None:
        return f"{parts}, weighted by marginal likelihood"
    return (
        f"a point mass at {number(evidence.null)} and {parts}, weighted by marginal likelihood "
        f"with {NULL_GROUPS:g} imaginary null groups"
    )


@quiet
def prob_null(posterior: Mixture, null: float) -> Floats:
    """Each group's probability of being exactly null: its local false discovery rate."""
    return np.exp(posterior._logpmf(np.array(null)))


@quiet
def prob_wrong_sign(posterior: Mixture, origin: float) -> Floats:
    """The probability that a group is not on its likelier side of `origin` (Stephens 2017)."""
    at = np.array(origin)
    not_below = posterior._tail(at, upper=True) + prob_null(posterior, origin)
    return np.minimum(np.minimum(posterior._tail(at, upper=False), not_below), 1.0)
