"""The test of a factorial design's terms against a null model."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from posterity.analyses.bf.anova.layout import Layout
from posterity.analyses.bf.anova.model import Model, Scales
from posterity.analyses.bf.anova.models import integrate
from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.nested import Added, Nesting, Range
from posterity.numerics.arrays import Floats
from posterity.numerics.line import Estimate


class AddedFactors(Added):
    """Their Bayes factor, for each of a batch.

    A lone added column has δ = (first level − second)/σ, or such a difference of differences.
    """

    def __init__(
        self, layouts: Sequence[Layout], nesting: Nesting, scales: Scales, *, directed: bool
    ) -> None:
        self._per_weight = 2 ** (0.5 * len(nesting.design.formula.terms[nesting.added[0]]))
        super().__init__(nesting, scales.fixed * self._per_weight, directed=directed)
        self.layouts, self.scales = layouts, scales
        self._integrals = cache(self._integrate)

    def log_mass(self, low: float, high: float) -> Estimate:
        full = self.nesting.null + self.nesting.added
        return self.against_null(full, self.range(low, high, self._per_weight))

    def against_null(self, terms: tuple[int, ...], within: Range | None = None) -> Estimate:
        """The log Bayes factor of the model that has these terms."""
        log_bf, error = self._integrals(terms if within else tuple(sorted(terms)), within)
        null, null_error = self._integrals(self.nesting.null, None)
        return Estimate(log_bf - null, error + null_error)

    def _integrate(self, terms: tuple[int, ...], within: Range | None) -> Estimate:
        found = [integrate(Model(layout, terms, self.scales, within)) for layout in self.layouts]
        logs, errors = np.array(found).T
        return Estimate(logs, float(errors.max()))

    def estimates(self) -> tuple[Floats, Floats] | None:
        (layout,), nesting = self.layouts, self.nesting
        model = Model(layout, range(len(nesting.margins)), self.scales)
        if model.aliased or (dof := model.dof - model.rank) < 1:
            return None
        # The terms' variances are so large there that the prior no longer matters.
        vague = np.where(np.arange(model.dimensions) < model.terms, 30.0, 0.0)
        columns = np.eye(layout.design.width)[nesting.columns(nesting.added)]
        centre, root = model.affine(vague[None], columns)
        unit = layout.unit * (model.residual / dof) ** 0.5 / self._per_weight
        delta, sd = (nesting.sign or 1) * centre / unit, np.linalg.norm(root, axis=2) / unit
        return delta, np.sqrt((sd**2 * model.dof + 0.5 * delta**2) / dof)

    def log_bf_bic(self, terms: tuple[int, ...]) -> Floats:
        """The BIC's approximation to the same. Repeated measures have no one n, and so none."""

        def score(layout: Layout, terms: tuple[int, ...]) -> float:
            model, n = Model(layout, terms, self.scales), layout.count
            log_residual = np.log(model.residual) if model.rank < model.dof else -np.inf
            return np.nan if layout.subjects else -0.5 * (n * log_residual + model.rank * np.log(n))

        return np.array([score(x, terms) - score(x, self.nesting.null) for x in self.layouts])


def anova_test(
    layouts: Sequence[Layout],
    nesting: Nesting,
    subject: tuple[str, ...],
    scales: Scales,
    *,
    directed: bool,
) -> Test:
    """The full model against the null. `subject` holds that factor's name, if there is one."""
    effect, full = (
        AddedFactors(layouts, nesting, scales, directed=directed),
        nesting.null + nesting.added,
    )
    again = partial(anova_test, layouts, nesting, subject, directed=directed)
    of_subjects = f"; subjects' effects random with scale {scales.subject:.3g}" * len(subject)
    claims = nesting.name(nesting.null, *subject), nesting.name(full, *subject)
    return Test(
        title="repeated-measures ANOVA" if subject else "ANOVA",
        likelihood=f"{nesting.design.formula.response} is normal about {claims[1]}, with one σ",
        prior=f"Cauchy with scale {scales.fixed:.3g}; one variance for each term's contrasts"
        f"{of_subjects}; flat on the mean and on log σ²",
        effect=effect,
        statistics={"n": np.array([layout.count for layout in layouts])},
        log_bf_bic=partial(effect.log_bf_bic, full),
        width=("scale", scales.fixed),
        with_width=lambda width: again(scales._replace(fixed=width)),
        claims=claims,
    )
