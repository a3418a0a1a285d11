"""The figures of a test's effect, in the caller's own names."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.bf.hypotheses import Test
from posterity.api.bf.cells import Cells
from posterity.api.bf.settings import Settings
from posterity.numerics.arrays import Floats, quiet
from posterity.render.words import percent

if TYPE_CHECKING:
    from posterity.api.bf.tested import Tested
    from posterity.distributions.figures import RegionKind
    from posterity.render.figure import Figure


def test_names(cells: Cells) -> NDArray[Any]:
    """One label for each test of a batch."""
    if "x" in cells.labels:
        return np.array(
            [" and ".join(map(str, pair)) for pair in zip(*cells.labels.values(), strict=True)]
        )
    return cells.labels.get("within", np.arange(np.prod(cells.shape)))


def category_names(cells: Cells) -> NDArray[Any]:
    """One label for each count of a test, row after row."""
    levels = cells.levels or [range(length) for length in cells.statistics.counts.shape[1:]]
    return np.array([", ".join(map(str, labels)) for labels in product(*levels)])


class Pictures(NamedTuple):
    """A result, with the columns that its keywords named and its effects' quantiles, if any."""

    result: "Tested"
    test: Test
    cells: Cells
    settings: Settings
    columns: Mapping[str, Any]
    estimates: Mapping[str, Floats]

    def figures(self) -> dict[str, Callable[..., "Figure"]]:
        """Those that this result has."""
        if self.cells.shape:
            return {"factors": self.factors} | ({"effects": self.effects} if self.estimates else {})
        if self.test.title.startswith("multinomial"):
            return {"shares": self.shares}
        return {"posterior": self.posterior} if self.estimates else {}

    @quiet
    def posterior(self, region: "RegionKind" = "central") -> "Figure":
        """The effect before and after the data, with the null."""
        from posterity.analyses.bf.describe import verdict
        from posterity.distributions.figures import density_figure
        from posterity.render.figure import Rule

        effect, hypotheses, measure = (
            self.test.effect,
            self.settings.hypotheses,
            self.test.effect.measure(),
        )
        nulls = [end for end in hypotheses.null_interval or [effect.null] if np.isfinite(end)]
        figure = density_figure(
            {"posterior": self.result.posterior},
            self._axis(),
            title=f"Prior and posterior of {effect.name}",
            level=self.settings.level,
            region=region,
            prior=measure and measure.prior,
            reference=max(nulls, key=lambda end: abs(end - self.estimates["median"][0])),
        )
        found = verdict(float(self.result.log_bf), *hypotheses.claims(self.test))
        caption = f"{figure.caption} {found}."
        caption += " The curves cover both sides." * (hypotheses.alternative != "two-sided")
        kept = (mark for mark in figure.marks if not isinstance(mark, Rule))
        label = "null interval" if hypotheses.null_interval else "null"
        first, *others = nulls
        marks = *kept, Rule("x", first, label=label), *(Rule("x", end) for end in others)
        return replace(figure, marks=marks, caption=caption)

    @quiet
    def shares(self) -> "Figure":
        """Each category's share, beside the null's."""
        from posterity.distributions.beta import Beta
        from posterity.render.figure import Points
        from posterity.render.forest import interval_figure

        alpha, measure = self.result.posterior.alpha, self.test.effect.measure()
        assert measure is not None
        share = Beta._of(alpha, alpha.sum() - alpha)
        low, high = share.interval(self.settings.level)
        figure = interval_figure(
            category_names(self.cells), low, share.median(), high, "share",
            title="Shares of the categories", by=self._named("by") or "category", percent=True,
            caption=self._intervals(),
        )  # fmt: skip
        null = Points(
            np.asarray(measure.null), np.arange(-0.15, len(alpha) - 1), label="under H0", tone=1
        )
        return replace(figure, marks=(*figure.marks, null))

    @quiet
    def factors(self) -> "Figure":
        """The Bayes factor of each test."""
        from posterity.analyses.bf.figures import factors_figure

        null, alternative = self.settings.hypotheses.claims(self.test)
        return factors_figure(
            test_names(self.cells),
            self.result.log_bf.ravel(),
            self._each(),
            title=f"Evidence for {alternative}",
            reading=f"Each dot weighs {alternative} against {null}.",
        )

    def effects(self) -> "Figure":
        """The effect in each test."""
        from posterity.render.forest import interval_figure

        median, low, high = self.estimates.values()
        return interval_figure(
            test_names(self.cells), low, median, high, self._axis(),
            title="The effect in each test", reference=self.test.effect.null, ranked=True,
            by=self._each(), caption=self._intervals(),
        )  # fmt: skip

    def _intervals(self) -> str:
        return f"Dots are posterior medians, and lines {percent(self.settings.level)} intervals."

    def _each(self) -> str:
        return self._named("within") or ("pair" if "x" in self.cells.labels else "test")

    def _named(self, *keywords: str, joint: str = " and ") -> str:
        names = (self.columns.get(keyword) for keyword in keywords)
        return joint.join(name for name in names if isinstance(name, str))

    def _axis(self) -> str:
        """Such as "δ of len, 'OJ' minus 'VC' (in sds)"."""
        name = self.test.effect.name.removeprefix("the ")
        joint = " minus " if name == "δ" else " and "
        measured = self._named("x", "y", "successes", "events", joint=joint)
        of = f" of {measured}" * bool(measured and "x" not in self.cells.labels)
        order = (words.removeprefix("odds ") for words in self.cells.order)
        return ", ".join([name + of, *order]).replace(", of ", " of ", not of) + " (in sds)" * (
            name == "δ"
        )
