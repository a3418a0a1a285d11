"""How well any mixture of conjugate priors explains a set of groups."""

from typing import NamedTuple

import numpy as np

from posterity.analyses.hierarchy.tallies import distinct_pairs
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.families.pseudo_data import PseudoData, pseudo_data_for
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.proportions import best_proportions
from posterity.numerics.special import floored_exp
from posterity.statistics import Estimates, Events, Statistic, Trials

NULL_GROUPS = 9.0
"""Imaginary null groups. Data cannot tell zero from tiny, so the null wins ties (Stephens 2017)."""
_CHUNK_NUMBERS = 1 << 15


class Shape(NamedTuple):
    """A fitted mixture. A point mass comes first, and has an infinite worth.

    Attributes:
        score: The log likelihood with that of the imaginary null groups, which was maximised.
    """

    means: Floats
    worths: Floats
    weights: Floats
    log_likelihood: float
    score: float

    def distribution(self, kind: PseudoData) -> Mixture:
        """The mixture as a prior."""
        point = np.isinf(self.worths)
        blocks = Point._of(self.means[point]), kind.prior(self.means[~point], self.worths[~point])
        return Mixture._of([block for block in blocks if block.size], np.log(self.weights))


class Evidence:
    """The distinct groups of a data set, and an optional value that some have exactly.

    Attributes:
        sizes: Each distinct group's trials, exposure or precision.
        places: The estimate of every group with data, on the stabilised scale.
        noise: Their standard errors on that scale.
    """

    def __init__(self, statistics: Statistic, null: float | None) -> None:
        self.kind, self.null = pseudo_data_for(statistics), null
        self.member_of: Indices
        self.members: Statistic
        if isinstance(statistics, Estimates):
            self.members, self.sizes = statistics, statistics.precision
            self.repeats, self.member_of = np.ones(len(self.sizes)), np.arange(len(self.sizes))
            raw = statistics.estimate
        else:
            assert isinstance(statistics, Trials | Events)
            counts, self.sizes, self.repeats, self.member_of = distinct_pairs(
                *statistics.fields.values()
            )
            self.members, raw = type(statistics)(counts, self.sizes), counts / self.sizes
        seen = self.member_of[self.sizes[self.member_of] > 0]
        self.places = self.kind.stabilise(raw[seen])
        self.noise = self.sizes[seen] ** -0.5

    def best_shape(self, means: Floats, worths: Floats) -> Shape:
        """The most likely mixture of these components and the null, without those it leaves out."""
        logs, counts = self._log_likelihoods(means, worths), self.repeats
        if self.null is not None:
            at_null = self.kind.family.log_likelihood(np.array(self.null), self.members)
            means, worths = np.append(self.null, means), np.append(np.inf, worths)
            imaginary = np.where(np.isinf(worths), 0.0, -np.inf)[:, None]
            logs = np.block([[at_null, imaginary[0]], [logs, imaginary[1:]]])
            counts = np.append(counts, NULL_GROUPS)
        peaks = logs.max(axis=0)
        logs -= peaks
        likelihoods = floored_exp(logs)
        weights = best_proportions(likelihoods, counts)
        terms, used = counts * (np.log(weights @ likelihoods) + peaks), weights > 1e-9
        log_likelihood = float(terms[: len(self.repeats)].sum())
        return Shape(means[used], worths[used], weights[used], log_likelihood, float(terms.sum()))

    def _log_likelihoods(self, means: Floats, worths: Floats) -> Floats:
        """Shaped (components, members)."""
        priors, family = self.kind.prior(means[:, None], worths[:, None]), self.kind.family

        def of_chunk(rows: slice) -> Floats:
            return family.conjugate_evidence(priors, self.members[rows]).T

        chunked = in_chunks(of_chunk, len(self.repeats), _CHUNK_NUMBERS // len(means))
        return np.ascontiguousarray(chunked.T)
