"""`bf.anova`: which factors matter, and do they interact?"""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from posterity.analyses.bf.anova import report
from posterity.analyses.bf.anova.layout import Layout
from posterity.analyses.bf.anova.model import Model, Scales
from posterity.analyses.bf.anova.models import every_model, inclusion
from posterity.analyses.bf.anova.terms import AddedFactors, anova_test
from posterity.api.bf.cells import Cells
from posterity.api.bf.factorial import Factorial
from posterity.api.bf.nested import (
    Nested,
    as_scale,
    batch_of,
    nesting_of,
    passing,
    settings_of,
    stops_among,
)
from posterity.api.bf.settings import Settings
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Description, Table

_MOST_STEPS = 40
_MANY_LEVELS = 20
_ALIASED = (
    "The data cannot tell some effects apart, as a cell is empty or two factors go together. "
    "The prior decides between them."
)
_SATURATED = "The full model leaves nothing to measure the noise, so its factor rests on the prior."
_TANGLED = "The effects are so entangled that some Bayes factors are not good to 0.1%."


@quiet
def anova(
    data: object = None,
    formula: str | None = None,
    null: str | None = None,
    *,
    subject: str | None = None,
    scale: float = 0.5,
    subject_scale: float = 1.0,
    alternative: str = "two-sided",
    **options: Any,
) -> "Anova":
    """Weigh every model of up to three factors and their interactions, under Rouder's priors.

    Args:
        data: A path, a data frame or a dict of columns, with a row for each measurement.
        formula: The full model, such as "y ~ a * b". Numbers among the factors are labels too.
        null: Terms that every model has, such as "block". By default there is only the mean.
        subject: For repeated measures, the column that says whose each row is.
        scale: Of the Cauchy prior on the factors' standardised effects.
        subject_scale: Likewise for the subjects' effects.
        alternative: If one two-level term is tested, "greater" puts its first level higher.
        **options: `null_interval`, `prior_odds`, `level`, `sequential`, and how to read a file.

    Example:
        >>> table = {"y": [4.1, 5.2, 4.6, 7.9, 8.4, 7.1], "dose": [1, 1, 1, 2, 2, 2]}
        >>> print(anova(table, "y ~ dose").strength)
        strong
    """
    settings = settings_of(data, formula, alternative, options)
    scales = Scales(as_scale(scale, "scale"), as_scale(subject_scale, "subject_scale"))
    rows = Factorial.of(data, str(formula), subject, settings.reading)
    return Anova(rows, null, scales, settings)


class _Space(NamedTuple):
    """Every model's terms, its log Bayes factor against the null, and that log's error."""

    terms: list[tuple[int, ...]]
    log_bf: Floats
    errors: Floats
    inclusion: dict[str, Floats]


class Anova(Nested):
    """The full model's Bayes factor against the null, and those of all the models between.

    Attributes:
        terms: The names of the levels' effects.
    """

    def __init__(self, rows: Factorial, null: object, scales: Scales, settings: Settings) -> None:
        design, (filled,) = rows.read()
        self._rows, self._scales, self._design, table = rows, scales, design, rows.table
        self._nesting = nesting_of(design, null, table, rows.subject)
        self._layout = Layout.of(design, *filled)
        self.terms = design.names
        if self._layout.subjects in (1, self._layout.count):
            raise InputError(
                f"{option('subject', rows.subject[0])} must give two or more subjects, some with "
                "several rows. Without repeated measures, leave it out."
            )
        self._full = self._full_model(self._layout)
        cells = Cells(
            batch_of([self._layout]),
            (),
            table.rows_read,
            table.rows_used,
            notes=table.notes + self._notes(),
            library=table.library,
            history=self._history,
        )
        directed = not settings.hypotheses.is_plain
        build = partial(
            anova_test,
            nesting=self._nesting,
            subject=rows.subject,
            scales=scales,
            directed=directed,
        )
        super().__init__(build, cells, settings, passing(self._full_model))

    def _full_model(self, layout: Layout) -> Model:
        return Model(layout, range(len(self._design.slices)), self._scales)

    def _notes(self) -> tuple[str, ...]:
        notes = {_ALIASED: self._full.aliased, _SATURATED: self._full.rank >= self._full.dof}
        crowded = (
            f"Each of the {len(factor.levels):,} values of {name!r} counts as a group of its own. "
            "If it is a measurement, use bf.regression."
            for name, factor in self._design.factors.items()
            if len(factor.levels) > _MANY_LEVELS
        )
        return (*(note for note, applies in notes.items() if applies), *crowded)

    @property
    def _added(self) -> AddedFactors:
        return cast(AddedFactors, self._test.effect)

    @cached_property
    @quiet
    def _space(self) -> _Space:
        has = every_model(self._nesting)
        terms = [tuple(np.flatnonzero(row).tolist()) for row in has]
        logs, errors = zip(*map(self._added.against_null, terms[1:]), strict=True)
        log_bf = np.concatenate([[0.0], *logs])
        return _Space(terms, log_bf, np.array([0, *errors]), inclusion(has, log_bf, self._nesting))

    @property
    def log_bf_models(self) -> dict[str, float]:
        """Each model's two-sided log Bayes factor against the null, from the null to the full."""
        names = (self._nesting.name(terms, *self._rows.subject) for terms in self._space.terms)
        return dict(zip(names, self._space.log_bf.tolist(), strict=True))

    @property
    def log_inclusion_bf(self) -> dict[str, float]:
        """For each tested term, the log Bayes factor of the models with it against the rest."""
        names = (self._design.term_names[term] for term in self._nesting.added)
        return dict(zip(names, self._space.inclusion["log_bf"].tolist(), strict=True))

    @cached_property
    @quiet
    def posterior(self) -> Any:
        """The full model's effects, in the response's units: a batch in the order of `terms`."""
        from posterity.analyses.bf.anova.posterior import effects_of

        return effects_of(self._full)

    @property
    def log_bf_bic(self) -> Floats:
        """The BIC approximation to the two-sided `log_bf` against a point null."""
        if self._rows.subject:
            raise InputError("Repeated measures have no one sample size, and so no BIC.")
        return super().log_bf_bic

    def _history(self) -> tuple[Floats, Any]:
        stops = stops_among(self._cells.rows_used, _MOST_STEPS)
        design, states = self._rows.read(stops)
        varied = passing(lambda filled: Layout.of(design, *filled))(states)
        layouts = (Layout.of(design, *states[step]) for step in np.flatnonzero(varied))
        return stops[varied].astype(float), batch_of(layouts)

    @quiet
    def _main_table(self) -> Table:
        terms, log_bf, errors, _ = self._space
        bic = np.concatenate([self._added.log_bf_bic(each) for each in terms])
        return report.model_table(list(self.log_bf_models), log_bf, errors, bic)

    def _extended(self, description: Description) -> Description:
        models, space, (test, *rest) = self._main_table(), self._space, description.tables
        included = report.inclusion_table(list(self.log_inclusion_bf), space.inclusion)
        effects = report.effect_table(self.terms, self.posterior, self._level)
        more = f" {report.finding(models, self.log_inclusion_bf)}" * (models.length > 2)
        return replace(
            description,
            finding=description.finding + more,
            notes=description.notes + (_TANGLED,) * bool(space.errors.max() > 1e-3),
            tables=(models, included, effects, test, *rest),
            error=max(self.error, float(np.sort(space.errors)[-2:].sum())),
        )
