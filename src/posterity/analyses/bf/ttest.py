"""Bayesian t-tests, with the prior 1/σ² on the variance and a flat one on a shared mean."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from posterity.analyses.bf.effect import NESTED_ERROR, Integrated, Prior
from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.student import ScaleMixture, T, log_ratio
from posterity.analyses.bf.variances import SHARE_PRIOR, TwoSamples
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.line import Estimate

_SIDES = {(-np.inf, np.inf): 0, (0, np.inf): 1, (-np.inf, 0): -1}


@dataclass(frozen=True)
class EffectPrior:
    """Student's t on δ: a Cauchy at one degree of freedom, and a normal at infinitely many."""

    df: float
    centre: float
    scale: float

    def distribution(self) -> Normal | StudentT:
        """The same prior, with all the methods of a distribution."""
        if self.df == np.inf:
            return Normal(self.centre, self.scale)
        return StudentT(self.df, self.centre, self.scale)

    @cached_property
    def words(self) -> str:
        """Its name and parameters."""
        name = {1: "Cauchy(", np.inf: "Normal("}.get(self.df, f"StudentT({self.df:g}, ")
        return f"{name}{self.centre:g}, {self.scale:.4g})"


@lru_cache(maxsize=32)
def _prepared(prior: EffectPrior) -> tuple[Prior, ScaleMixture | None]:
    density = Prior(EffectPrior(prior.df, 0, 1).distribution(), prior.centre, prior.scale)
    is_mixture = prior.centre == 0 and prior.df < np.inf
    return density, ScaleMixture(density, prior.df) if is_mixture else None


class StandardisedEffect(Integrated):
    """δ, a mean or a difference of means in standard deviations.

    Args:
        tests: The t statistics, which pool the variances of two samples.
        prior: On δ.
        samples: If the variances may differ, the two samples.
    """

    name, inner_error = "δ", NESTED_ERROR

    def __init__(self, tests: T, prior: EffectPrior, samples: TwoSamples | None) -> None:
        self.tests, self.samples, self._belief = tests, samples, prior
        self.prior, self._mixture = _prepared(prior)

    def log_mass(self, low: float, high: float) -> Estimate:
        mixture, side = self._mixture, _SIDES.get((low, high))
        if mixture is None or side is None:
            return super().log_mass(low, high)
        if self.samples is None:
            return mixture.log_mass(self.tests, side)
        rows = np.arange(len(self.tests.t))
        return self.samples.average(rows, lambda _, tests: mixture.log_mass(tests, side))

    def log_ratio(self, rows: Indices, z: Floats) -> Floats:
        if self.samples is None:
            return log_ratio(T(*(values[rows] for values in self.tests)), z)
        deltas = z.reshape(-1, 1)

        def given(places: Indices, tests: T) -> Estimate:
            return Estimate(log_ratio(tests, deltas[places])[:, 0])

        return self.samples.average(np.repeat(rows, z.shape[1]), given).log.reshape(z.shape)

    def _prior_distribution(self) -> Normal | StudentT:
        return self._belief.distribution()

    def peak(self) -> tuple[Floats, Floats]:
        return self._peak

    @cached_property
    def _peak(self) -> tuple[Floats, Floats]:
        t, n, df = self.tests
        return t / np.sqrt(n), np.sqrt((1 + 0.5 * t * t / df) / n)


def ttest(
    title: str,
    tests: T,
    count: Floats,
    prior: EffectPrior,
    samples: TwoSamples | None,
    design: tuple[str, ...],
) -> Test:
    """The test of δ = 0, from `count` observations (Rouder et al. 2009; Gronau et al. 2020)."""
    t, _, df = tests
    likelihood, words = "normal observations", f"δ ~ {prior.words}; 1/σ² on the variance"
    if samples:
        share = f"the first group's share of the variance is Beta({SHARE_PRIOR}, {SHARE_PRIOR})"
        words += f"; {'equal variances with probability ½, or else ' * samples.may_be_equal}{share}"
        likelihood += ", whose variance may differ between the groups"
    return Test(
        title=title,
        likelihood=likelihood,
        prior=words,
        effect=StandardisedEffect(tests, prior, samples),
        statistics={"t": t, "df": df},
        log_bf_bic=lambda: 0.5 * (count * np.log1p(t * t / df) - np.log(count)),
        width=("scale", prior.scale),
        with_width=lambda scale: ttest(
            title, tests, count, EffectPrior(prior.df, prior.centre, scale), samples, design
        ),
        design=design,
    )
