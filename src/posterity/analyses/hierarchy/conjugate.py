"""What the hierarchies of rates and of counts share."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.model import Model, Plane, uniform_in_root_correlation
from posterity.analyses.hierarchy.tallies import distinct_pairs
from posterity.distributions.links import LOG
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.statistics import Events, Trials

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.group_sums import GroupSums
    from posterity.analyses.hierarchy.predictions import HeldOut

_MOST_ROUNDING = 2e-6
_EXTENDED_GAIN = float(np.finfo(np.longdouble).eps / np.finfo(np.float64).eps)
_COMPLETE_POOLING = np.array([[60.0]])
_NEGLIGIBLE = 100.0
_SPARSE_SAMPLE = 256


def default_concentration(formula: str) -> Hyperprior:
    """The proper default, with the concentration written as `formula`."""
    words = f"(1 + {formula})^(-1/2) uniform on (0, 1)"
    return Hyperprior("concentration", LOG, words, uniform_in_root_correlation)


class CountedModel(Model):
    """Groups with a count and a size, around a mean (t) with a concentration (s = its log).

    The likelihood is a sum over distinct counts and sizes, whose length does not grow with the
    groups. Its terms cancel when counts and concentration are both huge, and there, if the
    point matters, it is summed in extended precision, or else group by group.

    Attributes:
        others: What adds to the posterior's second parameter, as `counts` adds to its first.
    """

    hyperparameters = ("mean", "concentration")
    is_conjugate = True

    def __init__(self, statistics: Trials | Events) -> None:
        counts, sizes, self.repeats, self.member_of = distinct_pairs(*statistics.fields.values())
        self._kind, self.members = type(statistics), len(counts)
        self.counts, self.sizes = np.append(counts, 0.0), np.append(sizes, 0.0)
        self.others = self.sizes
        self.total_count, self.total_size = (
            float(counts @ self.repeats),
            float(sizes @ self.repeats),
        )
        self._best = -np.inf
        self._group_sums: GroupSums | None = None

    @abstractmethod
    def tallied_log_likelihood(self, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        """The log likelihood from the tallies, and each row's rounding error."""

    @abstractmethod
    def log_pmf(self, counts: Floats, sizes: Floats, t: Floats, s: Floats) -> Floats:
        """One group's log probability, at full precision."""

    @abstractmethod
    def pseudo_counts(self, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        """What the population adds to a group's `counts` and `others` in its posterior."""

    @abstractmethod
    def per_unit(self, t: Floats) -> tuple[Floats, Floats]:
        """A group's expected `counts` and `others` for each unit of its size."""

    @abstractmethod
    def second_parameter(self, log_ratio: Floats, sizes: Floats, least: Floats) -> Floats:
        """`others` + least[1], when (`counts` + least[0]) over it has this log."""

    def rarer_outcome(self, t: float) -> int:
        """Which of `counts` (0) and `others` (1) the noise in a group's estimate comes from."""
        return 0

    def held_out(self, members: Indices, t: Floats, s: Floats) -> "HeldOut":
        data = self._kind(self.counts[members, None], self.sizes[members, None])
        return self.components(np.array([self.members]), t, s), data

    def planes(self, members: Indices, t: Floats, s: Floats) -> list[Plane]:
        from posterity.analyses.hierarchy.planes import CountedPlanes

        return CountedPlanes(self, t, s).holding(members)

    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        values, rounding = self.tallied_log_likelihood(t, s)
        self._best = max(self._best, (values - 10 * rounding).max())
        if rounding.max() > _MOST_ROUNDING:
            matters = values + 10 * rounding > self._best - _NEGLIGIBLE
            rounding = self._refine(values, rounding, matters, t, s)
        near_top = values.max(axis=1, keepdims=True) > self._best - 3
        self.rounding = float(rounding.max(initial=self.rounding, where=near_top))
        return values

    def _refine(
        self, values: Floats, rounding: Floats, matters: Mask, t: Floats, s: Floats
    ) -> Floats:
        """Recompute in place the values that rounding has spoilt; give the rounding left."""
        # Extended precision leaves the tallies' own error. That is smooth, and so nearly constant
        # over a narrow posterior, as it is for many groups that differ by more than their noise.
        unsaturated = rounding < 0.5 * self.tallied_log_likelihood(t[:1, :1], _COMPLETE_POOLING)[1]
        left = rounding * np.where(
            unsaturated, max(_EXTENDED_GAIN, 8 / len(self.member_of) ** 0.5), 1
        )
        rows = (matters & (rounding > _MOST_ROUNDING) & (left <= _MOST_ROUNDING)).any(axis=1)
        if rows.any():
            precise: list[Any] = [x[rows].astype(np.longdouble) for x in (t, s)]
            values[rows] = self.tallied_log_likelihood(*precise)[0]
        doubtful = matters & (np.minimum(left, rounding) > _MOST_ROUNDING)
        if doubtful.any():
            values[doubtful] = self._by_group(t[doubtful], np.broadcast_to(s, t.shape)[doubtful])
        return np.minimum(np.where(np.reshape(rows, (-1, 1)), left, rounding), _MOST_ROUNDING)

    def _by_group(self, t: Floats, s: Floats) -> Floats:
        from posterity.analyses.hierarchy.group_sums import GroupSums

        if self._group_sums is None:
            data = self._kind(self.counts[:-1], self.sizes[:-1])
            self._group_sums = GroupSums(self.log_pmf, data, self.repeats, t[0], s[0])
        return self._group_sums(t, s)

    def sample_of_members(self) -> tuple[Floats, Floats, Floats]:
        """Counts, sizes and how many groups each stands for, few enough for a first guess."""
        stride = max(self.members // _SPARSE_SAMPLE, 1)
        chosen = slice(0, self.members, stride)
        return self.counts[chosen], self.sizes[chosen], self.repeats[chosen] * stride
