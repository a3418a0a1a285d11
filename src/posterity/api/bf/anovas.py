"""`bf.anova`: which factors matter, and do they interact?"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from posterity.api.bf.anova_result import Anova
from posterity.api.bf.calling import public_test
from posterity.api.bf.experiment import Experiment
from posterity.api.bf.factorial import Factorial
from posterity.api.bf.nested import formula_among
from posterity.api.bf.procedure import Testing
from posterity.errors import fixed_by_first_fit
from posterity.formulas.parser import columns_in
from posterity.numerics.arrays import quiet
from posterity.tables.request import plain
from posterity.tables.rows import open_rows

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields


@public_test()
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
) -> Anova:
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
    own = {"null": null, "scale": scale, "subject_scale": subject_scale, "alternative": alternative}
    columns = {"formula": formula, "subject": subject}
    result: Anova = ANOVA.call(columns, own, {"data": data, **options})
    return result


class _Factorials(Testing[Experiment]):
    @quiet
    def read(
        self, data: object, columns: Mapping[str, Any], like: Experiment | None = None
    ) -> Experiment:
        formula, spare = formula_among(data, columns)
        subject = spare.pop("subject", None)
        if like is None:
            return Experiment.of(Factorial.of(data, formula, subject, self.reading(spare)))
        if plain(subject) != plain(next(iter(like.subject), None)):
            raise fixed_by_first_fit("subject")
        table = open_rows(data, columns_in(formula), self.reading(spare))
        return Experiment.of(Factorial(table, like.design.formula, like.subject), further=True)

    def merge(self, first: Experiment, second: Experiment) -> Experiment:
        return first + second

    def store(self, summary: Experiment) -> Mapping[str, Any]:
        from posterity.api.bf.stored_experiment import store_experiment

        return store_experiment(summary)

    def restore(self, stored: "Fields") -> Experiment:
        from posterity.api.bf.stored_experiment import restore_experiment

        return restore_experiment(stored)

    def attach(self, summary: Experiment, data: object, columns: Mapping[str, Any]) -> Experiment:
        return summary.with_rows(self.read(data, columns, summary))


ANOVA = _Factorials("bf.anova", Anova)
