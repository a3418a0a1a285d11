"""What `bf.anova` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from posterity.analyses.bf.anova import report
from posterity.analyses.bf.anova.lattice import PROMISED
from posterity.analyses.bf.anova.layout import Layout, Subjects
from posterity.analyses.bf.anova.model import Model, Scales
from posterity.analyses.bf.anova.models import every_model, inclusion
from posterity.analyses.bf.anova.terms import AddedFactors, anova_test
from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.report import Origin
from posterity.api.bf.experiment import Experiment
from posterity.api.bf.factorial import Labelled
from posterity.api.bf.nested import Nested, as_scale, nesting_of, stops_among
from posterity.api.bf.settings import Settings
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Description, Table
from posterity.tables.spelling import spelling_notes

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check

_MOST_STEPS = 40
_MANY_LEVELS = 20
_ALIASED = (
    "The data cannot tell some effects apart, as a cell is empty or two factors go together. "
    "The prior decides between them."
)
_SATURATED = "The full model leaves nothing to measure the noise, so its factor rests on the prior."
_AVERAGED = (
    "The effects differ between subjects, so a subject's rows in one cell are not independent. "
    "The test is of each subject's mean in each cell."
)
_TANGLED = "The effects are so entangled that some Bayes factors are not good to 0.1%."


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

    def __init__(
        self, data: Experiment, settings: Settings, *, null: Any, scale: Any, subject_scale: Any
    ) -> None:
        self._data, self._design, self._library = data, data.design, data.library
        self._scales = Scales(as_scale(scale, "scale"), as_scale(subject_scale, "subject_scale"))
        self.terms = data.design.names
        _require_contrasts(data)
        self._nesting = nesting_of(data.design, null, data.subject)
        self._full = self._full_model(data.tested.layout())
        directed = not settings.hypotheses.is_plain
        self._build = partial(
            anova_test,
            nesting=self._nesting,
            subject=data.subject,
            scales=self._scales,
            directed=directed,
        )
        test = self._build([self._full.layout])
        self._added = cast(AddedFactors, test.effect)
        super().__init__(test, settings, has_rows=bool(data.sources))

    def _full_model(self, layout: Layout) -> Model:
        return Model(layout, range(len(self._design.slices)), self._scales)

    def _notes(self) -> tuple[str, ...]:
        notes = {_ALIASED: self._full.aliased, _SATURATED: self._full.rank >= self._full.dof}
        notes[_AVERAGED] = self._data.subjects_differ
        crowded = (
            f"Each of the {len(factor.levels):,} values of {name!r} counts as a group of its own. "
            "If it is a measurement, use bf.regression."
            for name, factor in self._design.factors.items()
            if len(factor.levels) > _MANY_LEVELS
        )
        labels = {name: np.array(levels, object) for name, levels in self._data.labels.items()}
        spelled = spelling_notes(labels, {name: name for name in labels}, None)
        return (*(note for note, applies in notes.items() if applies), *crowded, *spelled)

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
        names = (self._nesting.name(terms, *self._data.subject) for terms in self._space.terms)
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
        if self._data.subject:
            raise InputError("Repeated measures have no one sample size, and so no BIC.")
        return super().log_bf_bic

    def _history(self, summary: Experiment) -> tuple[Floats, Test]:
        stops, count = stops_among(self._data.count, _MOST_STEPS), 0
        stretches: list[tuple[Labelled, bool]] = []
        for rows in summary.unchanged().sources:
            stretches += rows.stretches(stops - count)
            count += rows.table.rows_used
        totals = zip(accumulate(cells for cells, _ in stretches), stretches, strict=True)
        counts, layouts = [], []
        for cells, (_, stop) in totals:
            if stop and (layout := self._layout_of(cells)):
                counts.append(cells.filled.moments.count.sum())
                layouts.append(layout)
        return np.array(counts), self._build(layouts)

    def _layout_of(self, cells: Labelled) -> Layout | None:
        """Of some first rows, unless they are too few to test."""
        design, filled = self._design, cells.coded(self._design)
        filled = filled.averaged() if self._data.subjects_differ else filled
        subjects = Subjects.of(design, filled) if cells.subject else None
        try:
            layout = Layout.of(design, filled.without_subjects(design), subjects)
            return self._full_model(layout).layout
        except InputError:
            return None

    def _fit_checks(self, summary: Experiment | None) -> Iterator["Check"]:
        from posterity.api.bf.factor_checks import factor_checks

        return factor_checks(summary.unchanged() if summary else self._data, has_rows=bool(summary))

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.draws import Variable

        return {"effect": Variable(self.posterior.sample(size, rng), {"term": self.terms})}

    @quiet
    def _main_table(self) -> Table:
        terms, log_bf, errors, _ = self._space
        bic = np.concatenate([self._added.log_bf_bic(each) for each in terms])
        return report.model_table(list(self.log_bf_models), log_bf, errors, bic)

    @quiet
    def describe(self) -> Description:
        """The models, terms and effects, then the test, other priors and, if asked, its course."""
        data, space, models = self._data, self._space, self._main_table()
        notes = data.notes + self._notes() + (_TANGLED,) * bool(space.errors.max() > PROMISED)
        found = self._described(Origin(data.rows_read, data.count, notes), {})
        included = report.inclusion_table(list(self.log_inclusion_bf), space.inclusion)
        more = f" {report.finding(models, self.log_inclusion_bf)}" * (models.length > 2)
        tables = models, included, self._effects
        figures = report.figures(*tables, str(self._design.formula.response), self.level)
        return replace(
            found,
            finding=found.finding + more,
            tables=(*tables, *found.tables),
            error=max(self.error, float(np.sort(space.errors)[-2:].sum())),
            figures=figures | dict(found.figures),
        )

    @cached_property
    def _effects(self) -> Table:
        return report.effect_table(self.terms, self.posterior, self.level)


def _require_contrasts(data: Experiment) -> None:
    for name, levels in data.labels.items():
        if len(levels) == 1:
            raise InputError(
                f"column {name!r} has only the level {levels[0]!r:.60}, so there is nothing "
                "to compare. Add rows, or leave it out of the formula."
            )
    if len(data.names) in (1, data.cells.moments.count.sum()):
        raise InputError(
            f"{option('subject', data.subject[0])} must give two or more subjects, some with "
            "several rows. Without repeated measures, leave it out."
        )
