"""A fitted regression, and the quadrature over the one hyperparameter that a prior may leave."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from posterity.analyses.regression.posterior import Posterior
from posterity.distributions.base import Distribution
from posterity.distributions.inverse_gamma import InverseGamma
from posterity.distributions.links import LOG
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.distributions.tabulated import Tabulated
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Mask
from posterity.numerics.peaks import locate
from posterity.numerics.special import log_sum_exp
from posterity.numerics.trapezoid import trapezoid
from posterity.render.description import Method

NOISE = "noise_variance"
QUANTILE_TOLERANCE = 1e-7
_WIDEST_STEP = 0.5
_RIPPLE = 5e-8
_MOST_NODES = 20_000
_TAIL_DROP = 20.0
_DRAWN_NODES = 4_096
_DRAWN_CELLS = 1 << 21


class Quadrature(NamedTuple):
    """Equally spaced logs of a hyperparameter, and the posterior over any such points."""

    points: Floats
    at: Callable[[Floats], Posterior]
    error: float

    def log_density(self, points: Floats) -> Floats:
        """The log posterior density of the hyperparameter's log, up to the evidence."""
        return log_sum_exp(self.at(points).log_joint, axis=0)

    def distribution(self, tail_power: float, sign: float = 1.0) -> Distribution:
        """The hyperparameter's posterior, or with a `sign` of -1 its reciprocal's."""
        edges = sign * np.append(self.points[:-3:6], self.points[-1])
        return Tabulated(lambda z: self.log_density(sign * z), edges, LOG, tail_power)


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """What a prior makes of the data.

    Attributes:
        whole: The posterior, with even its negligible patterns.
        prior: The weights' prior, in words.
        no_evidence: Why there is no evidence, if there is none.
        hyper: For each hyperparameter, a function that gives its distribution.
        unbounded: The rotated weights whose variance is infinite, which no finite rule can show.
        tail_power: Moments of this order and above are infinite wherever σ² enters.
    """

    whole: Posterior
    prior: str
    method: Method = "closed form"
    error: float = 0.0
    quadrature: Quadrature | None = None
    hyper: Mapping[str, Callable[[], Distribution]] = field(default_factory=dict)
    no_evidence: str | None = None
    notes: tuple[str, ...] = ()
    unbounded: Mask | None = None
    tail_power: float = np.inf
    plugs_in_noise: bool = False

    @cached_property
    def posterior(self) -> Posterior:
        """The posterior of the weights."""
        return self.whole.pruned() if len(self.whole.log_joint) > 1 else self.whole

    @property
    def has_null(self) -> bool:
        """Whether setting the weights to zero leaves a model that needs no other prior."""
        return not self.whole.spectrum.problem.proper_intercept

    def noise_variance(self) -> Distribution:
        """The posterior of σ²."""
        if NOISE in self.hyper:
            return self.hyper[NOISE]()
        posterior = self.posterior
        variances, shape = posterior.variance.take(posterior.nodes), posterior.df / 2
        if shape == np.inf:
            return Point(variances[0])
        components = InverseGamma._of(shape, shape * variances)
        if len(variances) == 1:
            return components[0]
        return Mixture._of([components], posterior.log_weights)

    def draw(
        self, rows: Floats, size: int, rng: np.random.Generator
    ) -> tuple[Floats, dict[str, Floats]]:
        """Joint draws of rows·(intercept, weights), and by name of σ and of a strength or g."""
        posterior = self.posterior
        if self.quadrature is not None:  # a finer grid, so that its steps do not show in the draws
            points, cells = self.quadrature.points, self.whole.spectrum.values.size + 1
            count = max(min(_DRAWN_NODES, _DRAWN_CELLS // cells), len(points))
            posterior = self.quadrature.at(np.linspace(points[0], points[-1], count))
        nodes = rng.choice(len(posterior.nodes), size, p=np.exp(posterior.log_weights))
        values, sd = posterior.draw(rows, nodes, rng)
        strengths = posterior.strengths[posterior.nodes[nodes] % len(posterior.strengths)]
        learnt = {"strength": strengths, "g": 1 / strengths} if self.quadrature else {}
        return values, {"noise_sd": sd} | {k: v for k, v in learnt.items() if k in self.hyper}


def integrate(
    at: Callable[[Floats], Posterior], ladder: Floats, decay: float = np.inf
) -> tuple[Posterior, Quadrature]:
    """Integrate out a hyperparameter whose log lies within the ladder.

    The step must resolve more than the evidence: each node's posterior has to overlap its
    neighbours', or their mixture would ripple. If variances grow in proportion to the
    hyperparameter while its density falls as the power `decay`, the grid reaches far enough for
    their mean as well.
    """
    log_density = Quadrature(ladder, at, 0.0).log_density
    low, high, scale = locate(log_density, ladder)
    if 1 < decay < np.inf:
        high += _TAIL_DROP / (decay - 1) - _TAIL_DROP / decay
    step = min(0.7 * scale, _WIDEST_STEP)
    while (high - low) / step < _MOST_NODES:
        ends_and_step = np.array([[low], [high], [step]])
        grid = trapezoid(lambda _, points: log_density(points[0])[None], *ends_and_step)
        points = grid.points[0]
        low, high, step = points[0], points[-1], points[1] - points[0]
        posterior = at(points)
        # The trapezoid rule's error for a normal integrand of precision c is 2 exp(−2π²/ch²).
        exponents = 2 * np.pi**2 / (posterior.speeds() + scale**-2)
        if (ripple := _ripple(posterior.shares, exponents, step)) <= _RIPPLE:
            weighted = replace(posterior, log_joint=posterior.log_joint + np.log(step))
            return weighted, Quadrature(points, at, grid.error + ripple + QUANTILE_TOLERANCE)
        step *= 0.85  # even if rounding has left no estimate, so that the loop ends
        while _ripple(posterior.shares, exponents, step) > _RIPPLE / 2:
            step *= 0.85
    raise AccuracyError("A hyperparameter's posterior is too spread out to integrate.")


def _ripple(shares: Floats, exponents: Floats, step: float) -> float:
    return 2 * float((shares * np.exp(-exponents / step**2)).sum())
