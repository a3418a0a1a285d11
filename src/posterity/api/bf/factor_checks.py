"""Checks of an ANOVA's likelihood, under its full model."""

from collections.abc import Iterator

import numpy as np

from posterity.analyses.bf import residuals
from posterity.analyses.bf.anova.layout import Layout, subject_means
from posterity.api.bf.experiment import Experiment
from posterity.api.bf.factorial import Factorial
from posterity.api.bf.fits import without_rows
from posterity.errors import option
from posterity.formulas.codings import Factor
from posterity.render.check import Check
from posterity.statistics.batches import Cells

_MOST_CELLS = 1 << 21


def factor_checks(data: Experiment, *, has_rows: bool) -> Iterator[Check]:
    """Its cells' variances, then each row against all the others."""
    logs = f"log({data.design.formula.response.column}) ~ ..."
    remedy = f"Transform the response, as in {option('formula', logs)}."
    yield residuals.equal_variances(data.cells.moments[None], remedy)
    if data.subject:
        finding = "The test allows for any clear difference between the subjects' effects."
        yield Check("subjects' effects", "ok", finding)
    if not has_rows:
        yield from without_rows("outliers", "shape")
        return
    layout = data.layout()
    yield from residuals.normal_checks([_survey(rows, layout) for rows in data.sources], remedy)


def _survey(rows: Factorial, layout: Layout) -> residuals.Survey:
    design, (weights, inverse, squares, dof) = layout.design, layout.least_squares()
    if rows.subject:
        found = rows.read()
        subjects = Factor(rows.subject[0], tuple(found.labels[rows.subject[0]]))
        sizes, means = subject_means(design, found.coded(design), layout.mean)

    def of_batch(cells: Cells) -> residuals.Residuals:
        values = np.column_stack([np.ones(len(cells.positions)), design.matrix(cells)])
        values[:, -1] -= layout.mean
        leverage = np.zeros(len(values))
        if rows.subject:
            owners = subjects.codes(cells.labels[subjects.column], cells.place)
            values[:, 0], values[:, 1:] = 0, values[:, 1:] - means[owners]
            leverage += 1 / sizes[owners]
        leverage += ((values[:, :-1] @ inverse) ** 2).sum(axis=1)
        missed = values[:, -1] / layout.unit - values[:, :-1] @ weights
        scores = missed / np.sqrt(np.where(leverage < 1 - 1e-9, 1 - leverage, np.nan) * squares)
        return residuals.Residuals(scores[:, None], np.full(len(scores), dof), cells.place)

    def consume(batches: Iterator[Cells]) -> residuals.Survey:
        pieces = (
            p for cells in batches for p in cells.in_pieces(_MOST_CELLS // (design.width + 2))
        )
        return residuals.surveyed(map(of_batch, pieces), int(layout.count))

    return rows.table.scan(*rows.columns, consume)
