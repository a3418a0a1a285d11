"""What the tests of nested linear models share: the null, and a lone added column's effect δ."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.analyses.bf.effect import Effect, Measure, Prior
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.numerics.line import log_integrals
from posterity.numerics.special import LOG_HALF, log1m_exp, log_gamma_peak

_LARGEST_RATIO = 100.0


@dataclass(frozen=True, eq=False)
class Nesting:
    """A design, and the positions of the terms that the null model also has."""

    design: Design
    null: tuple[int, ...]

    @cached_property
    def added(self) -> tuple[int, ...]:
        """The positions of the others."""
        return tuple(t for t in range(len(self.design.slices)) if t not in self.null)

    @cached_property
    def margins(self) -> Mask:
        """Whether term j is part of the interaction i, at [i, j]."""
        terms = list(map(set, self.design.formula.terms))
        return np.array([[part < term for part in terms] for term in terms])

    def columns(self, terms: tuple[int, ...]) -> list[int]:
        """The design's columns for some terms."""
        slices = (self.design.slices[term] for term in terms)
        return [column for each in slices for column in range(each.start, each.stop)]

    @property
    def sign(self) -> int:
        """What makes a lone added column's weight that of its first level. Zero for several."""
        column, *others = self.columns(self.added)
        if others:
            return 0
        effects = self.design.expansion[:, column]
        return int(np.sign(effects[effects != 0][0]))

    def name(self, terms: tuple[int, ...], *always: str) -> str:
        """A model as the right side of a formula."""
        names = [*(self.design.term_names[term] for term in sorted(terms)), *always]
        return " + ".join(names) or "the mean alone"


class Added(Effect):
    """The terms that the full model adds. If they are one column, δ is Cauchy beforehand."""

    def __init__(self, nesting: Nesting, width: float, *, directed: bool) -> None:
        self.nesting, self.width = nesting, width
        if directed and nesting.sign:
            self.name = f"δ({nesting.name(nesting.added)})"

    def log_prior_mass(self, low: float, high: float) -> Floats:
        return Prior(StudentT(1), 0.0, self.width).log_between(low, high)

    def posterior(self) -> None:
        """Results give the coefficients instead."""

    def measure(self) -> Measure | None:
        found = self.estimates()
        return found and Measure(StudentT(1, 0, self.width), *found)

    @abstractmethod
    def estimates(self) -> tuple[Floats, Floats] | None:
        """Least squares for δ and its sd; of several columns, for each one's or a typical one's."""

    def range(self, low: float, high: float, per_weight: float) -> "Range | None":
        """A range of δ = ±per_weight·weight/σ as one of weight/σ, unless it is everything."""
        if (low, high) == self.ends:
            return None
        return Range(*sorted(self.nesting.sign * end / per_weight for end in (low, high)))


class Range(NamedTuple):
    """Values of a weight over σ."""

    low: float
    high: float

    def log_share(self, score: Floats, sd: Floats, squares: Floats, dof: float) -> Floats:
        """Its log probability, if weight ~ N(score·sd, σ²sd²) and squares/σ² ~ χ²(dof)."""
        ratio = score / np.sqrt(squares)
        if self in ((0, np.inf), (-np.inf, 0)):
            return StudentT(dof).logcdf(np.sign(self.low + self.high) * ratio * dof**0.5)
        if abs(ratio).max() > _LARGEST_RATIO:
            raise InputError(
                f"The effect is over {_LARGEST_RATIO:g} times the noise, too far from any "
                f"{option('null_interval')} to integrate. Test against the point null."
            )
        low, high = self.low / sd, self.high / sd
        # The integral is over y = log(χ/√dof). A range far from the estimate pulls its peak.
        t, bend = ratio * dof**0.5, 1 + ratio**2
        peak = np.arcsinh(0.5 * t * np.clip(t, low, high) / dof / np.sqrt(bend)) - 0.5 * np.log(
            bend
        )
        reach = 7 / np.sqrt(2 * dof)

        def log_integrand(rows: Indices, y: Floats) -> Floats:
            centre = t[rows, None] * np.exp(y)
            inside = _log_normal_between(low[rows, None] - centre, high[rows, None] - centre)
            return np.asarray(inside + dof * (y - 0.5 * np.expm1(2 * y)))

        step = np.minimum(0.7 / np.sqrt(dof * (1 + bend * np.exp(2 * peak))), 0.2)
        logs = log_integrals(log_integrand, peak - reach - 18 / dof, peak + reach, step).log
        return np.asarray(logs + log_gamma_peak(np.array(0.5 * dof)) - LOG_HALF)


def _log_normal_between(low: Floats, high: Floats) -> Floats:
    """log(Φ(high) − Φ(low)), from the smaller tails."""
    outer = special.log_ndtr(np.minimum(high, -low))
    return np.asarray(outer + log1m_exp(special.log_ndtr(np.minimum(low, -high)) - outer))
