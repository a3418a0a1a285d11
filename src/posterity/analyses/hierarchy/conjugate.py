"""What the hierarchies of rates and of counts share."""

from abc import abstractmethod

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.model import Model, uniform_in_root_correlation
from posterity.analyses.hierarchy.tallies import distinct_pairs
from posterity.distributions.links import LOG
from posterity.numerics.arrays import Floats, in_chunks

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
    """

    hyperparameters = ("mean", "concentration")

    def __init__(self, counts: Floats, sizes: Floats) -> None:
        counts, sizes, self.repeats, self.member_of = distinct_pairs(counts, sizes)
        self.members = len(counts)
        self.counts, self.sizes = np.append(counts, 0.0), np.append(sizes, 0.0)
        self.total_count, self.total_size = counts @ self.repeats, sizes @ self.repeats
        self._best = -np.inf

    @abstractmethod
    def tallied_log_likelihood(self, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        """The log likelihood from the tallies, and each row's rounding error."""

    @abstractmethod
    def log_pmf(self, counts: Floats, sizes: Floats, t: Floats, s: Floats) -> Floats:
        """One group's log probability, at full precision."""

    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        values, rounding = self.tallied_log_likelihood(t, s)
        self._best = max(self._best, (values - 10 * rounding).max())
        doubtful = (rounding > _MOST_ROUNDING) & (values + 10 * rounding > self._best - _NEGLIGIBLE)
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
