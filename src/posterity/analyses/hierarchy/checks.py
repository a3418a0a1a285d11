"""Whether a pooling fits its groups, judged by predicting each one from the rest."""

from collections.abc import Iterator

import numpy as np

from posterity.analyses.hierarchy import misfit
from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.hierarchy.predictions import Predictions
from posterity.errors import option
from posterity.families.pseudo_data import pseudo_data_for
from posterity.render.check import FALSE_ALARMS, Check, all_skipped
from posterity.render.description import Column, Table
from posterity.render.words import number, plural, tail_percent

# Enough groups expose any misfit, but one this small changes no estimate that matters.
_LEAST_SIZE = 0.02
_FEWEST = {"outliers": 3, "overdispersion": 2, "volume": 8, "shape": 20}
_MOST_LISTED = 20


class FitChecks:
    """The checks of groups whose pooling has `predictions`. Each takes the remedy for its flag."""

    def __init__(self, groups: Groups) -> None:
        assert groups.pooling.predictions is not None
        self._groups, self._seen = groups, np.flatnonzero(groups.volume.values > 0)
        sides = groups.pooling.predictions() if len(self._seen) > 1 else np.zeros((2, 0))
        self._predictions = Predictions(*(side[self._seen[: len(side)]] for side in sides))

    def in_turn(
        self, members: str, is_pooled: bool, *, outliers: str, volume: str, shape: str
    ) -> Iterator[Check]:
        """Those that suit the method, given each one's remedy. `members` is "groups", say."""
        if is_pooled:
            yield (overdispersion := self.overdispersion())
            if overdispersion.status == "flag":
                reason = f"The {members} differ, so no prediction from pooling them can be trusted."
                yield from all_skipped(("outliers", "volume"), reason)
                return
        yield self.outliers(outliers)
        yield self.dependence_on_volume(volume)
        if not is_pooled:
            yield self.shape(shape)

    def _too_few(self, name: str) -> Check | None:
        if len(self._seen) >= _FEWEST[name]:
            return None
        return Check(name, "skipped", f"It takes at least {_FEWEST[name]} groups with data.")

    def outliers(self, remedy: str) -> Check:
        """Groups further out than any one of so many should be."""
        if skipped := self._too_few("outliers"):
            return skipped
        tails, count = self._predictions.tail, len(self._seen)
        far = np.flatnonzero(tails * count < FALSE_ALARMS)
        worst = self._seen[tails.argmin()]
        outcome, name = self._groups.outcome, self._groups.name(int(worst))
        stated = (
            f"The furthest from what the others predict is {name}, whose raw {outcome.noun} is "
            f"{number(outcome.raw[worst])}. Data that far out have a probability of "
            f"{tail_percent(tails.min())}"
        )
        if not far.size:
            return Check("outliers", "ok", f"{stated}, which is ordinary among {count:,}.")
        listed = far[tails[far].argsort(kind="stable")[:_MOST_LISTED]]
        groups = self._seen[listed]
        columns = (
            Column("group", self._groups.labels[groups], "label", self._groups.heading),
            Column("raw", self._groups.outcome.raw[groups]),
            Column("tail", tails[listed], "probability"),
        )
        return Check(
            "outliers",
            "flag",
            f"The model cannot account for {plural(len(far), 'group')} of {count:,}. {stated}.",
            f"Check those groups' data. {remedy}",
            Table("outliers", "The groups that the others predict worst", columns),
        )

    def overdispersion(self) -> Check:
        """Whether groups that were pooled completely differ after all."""
        if skipped := self._too_few("overdispersion"):
            return skipped
        p, size = misfit.dispersion(self._predictions)
        chance = f"chance alone gives as much with probability {tail_percent(p)}"
        if p >= FALSE_ALARMS or size < _LEAST_SIZE:
            return Check("overdispersion", "ok", f"The groups differ little: {chance}.")
        return Check(
            "overdispersion",
            "flag",
            f"The groups differ by more than pooling allows: {chance}.",
            f"Let them differ, with {option('method', 'full')}.",
        )

    def dependence_on_volume(self, remedy: str) -> Check:
        """Whether larger groups have higher true values than smaller ones, or lower."""
        if skipped := self._too_few("volume"):
            return skipped
        logs, name = np.log(self._groups.volume.values[self._seen]), self._groups.volume.name
        if np.ptp(logs) < 1e-9:
            return Check("volume", "skipped", f"Every group has the same {name}.")
        p, size = misfit.trend(self._predictions, logs)
        chance = f"chance alone gives such a trend with probability {tail_percent(p)}"
        noun = self._groups.outcome.noun
        if p >= FALSE_ALARMS or abs(size) < _LEAST_SIZE:
            return Check("volume", "ok", f"The {noun} shows little trend with {name}: {chance}.")
        way = "rises" if size > 0 else "falls"
        finding = (
            f"The {noun} {way} with {name}, so small groups are shrunk toward the wrong value: "
            f"{chance}."
        )
        return Check("volume", "flag", finding, remedy)

    def shape(self, remedy: str) -> Check:
        """Whether the true values are skewed, heavy-tailed or clustered, unlike the model's."""
        if skipped := self._too_few("shape"):
            return skipped
        # A group that was shrunk all the way says nothing of the population's shape.
        own = np.maximum(1 - self._groups.pooling.shrinkage()[self._seen], 1e-12)
        skew, tails = misfit.shape(self._predictions, own)
        worse = skew if abs(skew.size) > abs(tails.size) else tails
        p = min(2 * worse.p, 1.0)
        chance = f"chance alone gives such a misfit with probability {tail_percent(p)}"
        if p >= FALSE_ALARMS or abs(worse.size) < _LEAST_SIZE:
            return Check("shape", "ok", f"The groups fit {self._population}: {chance}.")
        if worse is skew:
            how = f"are more skewed to the {'right' if skew.size > 0 else 'left'}"
        else:
            how = "have heavier tails" if tails.size > 0 else "are flatter, or more clustered,"
        finding = f"The groups {how} than {self._population} allows: {chance}."
        return Check("shape", "flag", finding, remedy)

    @property
    def _population(self) -> str:
        pooling = self._groups.pooling
        if pooling.method == "plug-in":
            return "the learned shape"
        kind = pseudo_data_for(self._groups.statistics).family.conjugate.__name__
        return f"one {'Normal' if 'tau' in pooling.hyper else kind}"
