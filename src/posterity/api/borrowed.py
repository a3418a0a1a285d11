"""The result of `borrow`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from posterity.analyses.borrowing.compact import CLOSE_ENOUGH, Compact, Target
from posterity.analyses.borrowing.prior import as_text, robustified
from posterity.analyses.borrowing.worth import effective_worth
from posterity.analyses.shrink import parameter_table
from posterity.api.result import Result
from posterity.api.shrinkage import Shrinkage
from posterity.distributions.base import Distribution
from posterity.distributions.expectation import is_smooth
from posterity.errors import InputError, option
from posterity.families.priors import parse_distribution
from posterity.families.pseudo_data import COUNTS, MEANS, RATES, PseudoData, pseudo_data_for
from posterity.numerics.arrays import quiet
from posterity.render.description import Column, Description, Table
from posterity.render.words import number, percent, plural
from posterity.statistics import Moments

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.distributions.figures import RegionKind
    from posterity.render.check import Check
    from posterity.render.figure import Figure


class Borrowed(Result):
    """The result of `borrow`.

    Attributes:
        prior: The robust mixture, for `prior=`.
        text: The same, for `--prior`.
        informative: The mixture without its vague component.
        distance: The largest gap between that mixture's distribution function and history's.
        ess: The effective sample size of `prior`, in `unit`.
        unit: What the sample size counts.
    """

    @quiet
    def __init__(
        self,
        source: Shrinkage | Distribution,
        robust: float,
        components: int | None,
        unit_sd: float | None,
        level: float,
    ) -> None:
        self._fit = source if isinstance(source, Shrinkage) else None
        self._library = None if self._fit is None else self._fit._library
        self._robust, self.level = robust, level
        self._history, self._kind = history, kind = _history_of(source)
        if unit_sd is not None and kind is not MEANS:
            raise InputError(f"{option('unit_sd')} is for means and estimates. Leave it out.")
        if not (is_smooth(history) and (target := Target(history, kind)).has_spread):
            raise InputError(
                "A new group's distribution has a point mass, which no density can stand for. "
                f"Fit the groups with {option('method', 'full')} and no null."
            )
        self._compact = _chosen(target, kind, components)
        unit_sd = unit_sd or _own_sd(self._fit)
        self._mixture = robustified(self._compact, robust, kind, target, unit_sd)
        self.text = as_text(self._mixture, kind)
        # Read back from their text, so that pasting it gives the very same answers.
        self.prior: Distribution = parse_distribution(self.text)
        self.informative: Distribution = parse_distribution(as_text(self._compact, kind))
        self.distance = target.distance(self.informative)
        self.unit, self._per_unit = _unit(kind, unit_sd, self._fit)
        worth, self._is_central = effective_worth(self._mixture, kind)
        self.ess = worth * self._per_unit

    def _component_table(self) -> Table:
        means, worths, weights = self._mixture
        roles = np.where(np.arange(len(means)) < len(self._compact.means), "history", "vague")
        columns = (
            Column("role", roles, "label"),
            Column("weight", weights, "probability"),
            Column("mean", means),
            Column("sd", self._kind.prior(means, worths).std()),
            Column("size", worths * self._per_unit),
        )
        name = self._kind.family.conjugate.__name__
        return Table("components", f"The prior's {name} components", columns)

    def _notes(self) -> tuple[str, ...]:
        notes = []
        if self._is_central:
            notes.append(
                "The sample size averages over the central 99% of the prior, since over the whole "
                "of this mixture it is not a positive number."
            )
        if self.distance > CLOSE_ENOUGH:
            notes.append(
                f"The mixture misses history's probabilities by up to {self.distance:.2g}."
            )
        if self._fit is not None and self._fit._pooling.regression is not None:
            notes.append("The new group has the average covariates.")
        return tuple(notes)

    def _checks(self) -> Iterator["Check"]:
        from posterity.api.borrow_checks import checks_of

        return checks_of(self)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.draws import Variable

        return {"new_group": Variable(self.prior._sample((size,), rng))}

    def _figure(self, region: "RegionKind" = "central") -> "Figure":
        from posterity.distributions.figures import density_figure

        quantity = "value" if self._fit is None else self._fit._named.quantity
        return density_figure(
            {"borrowed prior": self.prior},
            f"a new group's true {quantity}",
            title="The borrowed prior, and the history that it stands for",
            level=self.level,
            region=region,
            prior=self._history,
            prior_name="history",
        )

    def describe(self) -> Description:
        shown = {"new_group": self._history, "informative": self.informative, "prior": self.prior}
        source = Description("", "", (), repr(self._history), "as given", "closed form", 0.0, 0, 0)
        source = source if self._fit is None else self._fit.describe()
        vague = f", with {percent(self._robust)} on a vague one," if self._robust else ""
        finding = (
            f"A prior of {plural(len(self._compact.means), 'component')}{vague} is worth "
            f"{number(self.ess)} {self.unit}. To use it: {option('prior', self.text)}"
        )
        fitted = parameter_table("summary", "History, and what stands for it", shown, self.level)
        return replace(
            source,
            analysis="borrow",
            finding=finding,
            tables=(self._component_table(), fitted),
            method="search",
            error=source.error + self.distance,
            notes=source.notes + self._notes(),
            values={
                "level": self.level,
                "text": self.text,
                "robust": self._robust,
                "ess": self.ess,
                "unit": self.unit,
            },
            figures={"prior": self._figure},
        )


def _history_of(source: Shrinkage | Distribution) -> tuple[Distribution, PseudoData]:
    if isinstance(source, Shrinkage):
        return source.new_group, pseudo_data_for(source._reduced.statistics)
    source._require_proper()
    if source.batch_shape or source._discrete:
        raise InputError("borrow takes one distribution with a density. Pick one from a batch.")
    low, high = source.support()
    return source, MEANS if low < 0 else RATES if high <= 1 else COUNTS


def _chosen(target: Target, kind: PseudoData, components: int | None) -> Compact:
    """The fit with that many components; or the first that is close enough, or else the closest."""
    tried = []
    for fit in target.fits():
        tried.append((target.distance(fit.distribution(kind)), len(fit.means), fit))
        if len(tried) == components if components else tried[-1][0] <= CLOSE_ENOUGH:
            return fit
    return min(tried)[-1]


def _own_sd(fit: Shrinkage | None) -> float | None:
    """The sd of one measurement, if the groups' data are measurements."""
    if fit is None or not isinstance(moments := fit._reduced.statistics, Moments):
        return None
    if not moments.sd_within > 0:
        raise InputError(
            "No group's values vary, so the data do not show the sd of one measurement. Give it "
            f"in {option('unit_sd')}."
        )
    return moments.sd_within


def _unit(kind: PseudoData, unit_sd: float | None, fit: Shrinkage | None) -> tuple[str, float]:
    """What a sample size counts, and how many of those a worth of 1 is."""
    if kind is not MEANS:
        return "trials" if kind is RATES else "units of exposure", 1.0
    if unit_sd is not None or fit is None:
        return f"observations with an sd of {number(unit_sd or 1)}", (unit_sd or 1.0) ** 2
    errors = next(c.values for c in fit._outcome.columns if c.name == "se")
    se = float(np.median(errors))
    return f"estimates with the median standard error, {number(se)}", se * se
