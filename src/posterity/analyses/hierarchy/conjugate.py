"""What the hierarchies of rates and of counts share."""

import copy
from abc import abstractmethod

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.model import Model, Plane, uniform_in_root_correlation
from posterity.analyses.hierarchy.tallies import distinct_pairs
from posterity.distributions.links import LOG
from posterity.numerics.arrays import Floats, Indices, in_chunks

_MOST_ROUNDING = 2e-6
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
    point matters, it is summed group by group instead.

    Attributes:
        others: What adds to the posterior's second parameter, as `counts` adds to its first.
    """

    hyperparameters = ("mean", "concentration")
    is_conjugate = True

    def __init__(self, counts: Floats, sizes: Floats) -> None:
        counts, sizes, self.repeats, self.member_of = distinct_pairs(counts, sizes)
        self.members = len(counts)
        self.counts, self.sizes = np.append(counts, 0.0), np.append(sizes, 0.0)
        self.others = self.sizes
        self.total_count, self.total_size = (
            float(counts @ self.repeats),
            float(sizes @ self.repeats),
        )
        self._best = -np.inf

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

    def plane(self, t: Floats, s: Floats) -> Plane:
        """A group's log size, and how unusual its count is for that size.

        Counts are offset by the least that any node adds, so every point is a valid posterior.
        """
        pseudo = np.array(self.pseudo_counts(t, s))
        least, (count, other) = pseudo.min(axis=1), self.per_unit(t.mean(keepdims=True))
        rare = self.rarer_outcome(t.mean())
        one_event, excess = 1 / (count, other)[rare], 1 / np.median(pseudo[rare])

        def usual(sizes: Floats) -> tuple[Floats, Floats]:
            first, second = sizes * count + least[0], sizes * other + least[1]
            expected = sizes / one_event
            spread = np.sqrt((expected + 1) * (1 + excess * expected)) / (
                expected + least[rare] + 1
            )
            return np.log(first / second), spread

        def points(members: Indices) -> Floats:
            sizes = self.sizes[members]
            centre, spread = usual(sizes)
            log_ratio = np.log(
                (self.counts[members] + least[0]) / (self.others[members] + least[1])
            )
            return np.stack([np.log(sizes + one_event), (log_ratio - centre) / spread])

        def model(points: Floats) -> Model:
            sizes = np.maximum(np.exp(points[0]) - one_event, 0.0)
            centre, spread = usual(sizes)
            log_ratio = centre + spread * points[1]
            second = self.second_parameter(log_ratio, sizes, least)
            moved = copy.copy(self)
            moved.counts, moved.others = second * np.exp(log_ratio) - least[0], second - least[1]
            return moved

        return Plane(points, model)

    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        values, rounding = self.tallied_log_likelihood(t, s)
        self._best = max(self._best, (values - 10 * rounding).max())
        doubtful = (rounding > _MOST_ROUNDING) & (values + 10 * rounding > self._best - _NEGLIGIBLE)
        near_top = values.max(axis=1, keepdims=True) > self._best - 3
        self.rounding = float(
            np.minimum(rounding, _MOST_ROUNDING).max(initial=self.rounding, where=near_top)
        )
        if doubtful.any():
            t, s = t[doubtful][:, None], np.broadcast_to(s, t.shape)[doubtful][:, None]

            def sum_over(chunk: slice) -> Floats:
                terms = self.log_pmf(self.counts[chunk], self.sizes[chunk], t, s)
                return (terms @ self.repeats[chunk])[None]

            values[doubtful] = in_chunks(sum_over, self.members, 16384 // len(t)).sum(axis=0)
        return values

    def sample_of_members(self) -> tuple[Floats, Floats, Floats]:
        """Counts, sizes and how many groups each stands for, few enough for a first guess."""
        stride = max(self.members // _SPARSE_SAMPLE, 1)
        chosen = slice(0, self.members, stride)
        return self.counts[chosen], self.sizes[chosen], self.repeats[chosen] * stride
