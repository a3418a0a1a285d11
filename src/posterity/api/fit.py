"""The result of a conjugate fit, which can take more data."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from posterity.analyses.estimate.description import describe
from posterity.api.columns import Labels
from posterity.api.history import History
from posterity.api.posterior import Posterior, called
from posterity.api.recipe import Analysis, Recipe
from posterity.api.records import Record
from posterity.api.samples import Sample
from posterity.api.setting import Setting, setting_of
from posterity.errors import InputError
from posterity.families.exponential import EXPONENTIAL
from posterity.numerics.arrays import Floats, common_shape
from posterity.render.description import Description
from posterity.statistics import Estimates

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields
    from posterity.render.check import Check


class Seen(NamedTuple):
    """The summary of a conjugate fit's data."""

    setting: Setting
    history: History

    def plus(self, sample: Sample) -> "Seen":
        """With more data."""
        shapes = self.history.total.batch_shape, sample.statistics.batch_shape
        common_shape(**{"the fit": shapes[0], "the new data": shapes[1]})
        return Seen(self.setting, History(self.setting.family, sample, self.history))


class Conjugate(Analysis[Seen]):
    """One of the conjugate fits, whose data come under these `keywords`."""

    def __init__(self, name: str, *keywords: str) -> None:
        self.name, self.keywords = name, keywords

    def start(
        self, sample: Sample, prior: object, labels: Labels = None, sd: Floats | None = None
    ) -> "Fit":
        """The fit to a first sample."""
        setting = setting_of(self.name, sample.statistics, labels, sd)
        return self.fit(Seen(setting, History(setting.family, sample)), {"prior": prior})

    def fit(self, summary: Seen, options: Mapping[str, Any]) -> "Fit":
        return Fit(self, summary, summary.setting.family.prior(options["prior"]))

    def merge(self, first: Seen, second: Seen) -> Seen:
        ours, theirs = first.setting, second.setting
        if (ours.categories, ours.family.parameters) != (
            theirs.categories,
            theirs.family.parameters,
        ):
            raise InputError(
                "The fits have different categories or columns. Give both the same ones, in the "
                "same order."
            )
        if ours.sd != theirs.sd:
            first = first._replace(setting=setting_of(self.name, first.history.total, None, None))
        return first.plus(Sample.recorded(second.history.total, second.history.record(), True))

    def store(self, summary: Seen) -> Mapping[str, Any]:
        from posterity.api.saving.fits import store_fit

        return store_fit(*summary)

    def restore(self, stored: "Fields") -> Seen:
        from posterity.api.saving.fits import restore_fit

        return Seen(*restore_fit(stored, self.name))


class Fit(Posterior):
    """The result of `binomial`, `normal` and the other conjugate fits."""

    def __init__(self, verb: Conjugate, seen: Seen, prior: Any) -> None:
        self._verb, self._seen, self._history = verb, seen, seen.history
        super().__init__(seen.setting.family, prior, seen.history.total)
        self._is_split, self.categories = seen.history.is_split, seen.setting.categories

    @property
    def _record(self) -> Record:  # type: ignore[override]
        return self._history.record()

    @cached_property
    def _recipe(self) -> Recipe[Seen]:  # type: ignore[override]
        """Made on demand, since it would take a good part of a small fit's time."""
        keywords = self._verb.keywords + ("sd",) * isinstance(self.statistics, Estimates)
        prior = self._family.name_of(self.prior) or self.prior
        return Recipe(self._verb, self._seen, dict.fromkeys(keywords), {"prior": prior})

    def update(self, *data: Any, **named: Any) -> "Fit":
        """The fit to the data so far and these, which are given as to the first fit.

        It keeps the first prior, so its evidence is that of all the data.
        """
        sample = called("update", self._seen.setting.read, data, named)
        return Fit(self._verb, self._seen.plus(sample), self.prior)

    def _checks(self) -> Iterator["Check"]:
        from posterity.analyses.estimate.pooled_rows import constant_hazard, overdispersion

        yield from super()._checks()
        data, spread = self._record.data, self._record.spread
        if spread is not None:
            yield overdispersion(self._estimated(), spread)
        if self._family is EXPONENTIAL:
            yield constant_hazard(
                self._estimated(), data.moments if data.kind == "values" else None
            )

    def describe(self, level: float = 0.95) -> Description:
        """The posterior's summaries, with intervals that hold `level`."""
        fit, rows = self._estimated(), self._record.rows
        return describe(fit, level, self._evidence_if_any, rows_read=rows, rows_used=rows)
