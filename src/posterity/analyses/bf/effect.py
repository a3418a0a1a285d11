"""The tested quantity: its prior, and how likely each of its values makes the data.

With L the likelihood relative to the null's, the Bayes factor of the prior cut to a range R is
∫_R prior·L / ∫_R prior. Each range is integrated directly and in logs, never by subtraction, so a
one-sided test against the data is as accurate as any other.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY, Link
from posterity.distributions.tabulated import Tabulated
from posterity.distributions.truncated import Truncated
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.bracket import first_edges
from posterity.numerics.line import Estimate

NESTED_ERROR = 1e-7
"""Allowed for a likelihood that is itself an integral. It measures below a third of this."""

_SDS = np.array([-900, -40, -13, -8.3, -4.6, -2.1, -0.01, 2.1, 4.6, 8.3, 13, 40, 900])
_SCALES = np.array([-900, -60, -10, -3.1, -1.1, 0.003, 1.1, 3.1, 10, 60, 900])
_INWARD = np.array([0, 0.3, 2, 9, 50, 900])
_CHUNK_TESTS = 16


class Measure(NamedTuple):
    """What the data alone say of some quantities that each have this prior.

    The estimates, their sds and the null's values are on the link's line, shaped (tests, ...).
    """

    prior: Any
    estimate: Floats
    sd: Floats
    null: Floats | float = 0.0
    link: Link = IDENTITY


class Effect(ABC):
    """A quantity that the null hypothesis fixes, for a flat batch of tests.

    Attributes:
        name: What a sentence calls it, or "" if the hypotheses differ in more than one number.
        null: Its value under the null hypothesis.
        ends: Its least and greatest values.
        is_certain: Whether some test's data leave it only one value, and so no density.
    """

    name: str = ""
    null: float = 0.0
    ends: tuple[float, float] = (-np.inf, np.inf)
    is_certain: bool = False

    @abstractmethod
    def log_mass(self, low: float, high: float) -> Estimate:
        """log ∫ prior·L from `low` to `high`. Over all its values, that is the Bayes factor."""

    @abstractmethod
    def log_prior_mass(self, low: float, high: float) -> Floats:
        """log ∫ prior from `low` to `high`."""

    @abstractmethod
    def posterior(self) -> Any:
        """Its distribution given the data, under the whole prior."""

    @abstractmethod
    def measure(self) -> Measure | None:
        """Its prior beside a rough estimate, if it has them."""


@dataclass
class Conjugate(Effect):
    """An effect with a known Bayes factor, whose prior and posterior are built when needed."""

    log_bf: Floats
    beliefs: Callable[[], tuple[Any, Any]] | None = None
    name: str = ""
    null: float = 0.0
    ends: tuple[float, float] = (-np.inf, np.inf)
    error: float = 0.0  # of the posterior's tails, if they take quadrature
    estimates: Callable[[], tuple[Floats, Floats, Floats | float]] | None = None

    def _beliefs(self) -> tuple[Any, Any]:
        if self.beliefs is None:
            raise InputError(f"This test has no effect to estimate. See {option('sampling')}.")
        return self.beliefs()

    def log_mass(self, low: float, high: float) -> Estimate:
        if (low, high) == self.ends:
            return Estimate(self.log_bf)
        return Estimate(self.log_bf + _log_between(self.posterior(), low, high), self.error)

    def log_prior_mass(self, low: float, high: float) -> Floats:
        return _log_between(self._beliefs()[0], low, high)

    def posterior(self) -> Any:
        return self._beliefs()[1]

    def measure(self) -> Measure | None:
        return Measure(self._beliefs()[0], *self.estimates()) if self.estimates else None


def _log_between(distribution: Continuous, low: float, high: float) -> Floats:
    return Truncated(distribution, np.array(low), np.array(high))._log_mass


@dataclass(frozen=True)
class Prior:
    """z = centre + scale·w, where w is `standard` on the real line of its own link."""

    standard: Continuous
    centre: float
    scale: float

    def logpdf(self, z: Floats) -> Floats:
        """The log density of z."""
        logs: Floats = self.standard._link_logpdf((z - self.centre) / self.scale)
        return logs - float(np.log(self.scale))

    def log_between(self, low: float, high: float) -> Floats:
        """The log probability of a range of z."""
        start, stop = (np.array((end - self.centre) / self.scale) for end in (low, high))
        return Truncated(self.standard, start, stop)._log_between(start, stop)


class Integrated(Effect):
    """An effect whose likelihood is integrated numerically, along z = link.to_real(effect)."""

    prior: Prior
    link: Link = IDENTITY
    table_kind: type[Tabulated] = Tabulated
    inner_error: float = 0.0
    rounding: float = 0.0  # in `log_ratio`, where that is a difference of far larger numbers

    @abstractmethod
    def log_ratio(self, rows: Indices, z: Floats) -> Floats:
        """log L for these tests, at z shaped (rows, n)."""

    @abstractmethod
    def peak(self) -> tuple[Floats, Floats]:
        """Roughly where each likelihood is highest in z, and its sd there."""

    def log_mass(self, low: float, high: float) -> Estimate:
        def of_chunk(chunk: slice) -> Floats:
            table = self._table(rows[chunk], low, high)
            return np.stack([table.log_totals, np.full(table.size, table.error)], axis=1)

        rows = np.arange(len(self.peak()[0]))
        logs, errors = in_chunks(of_chunk, len(rows), _CHUNK_TESTS).T
        return Estimate(logs, float(errors.max()) + self.inner_error + self.rounding)

    def log_prior_mass(self, low: float, high: float) -> Floats:
        return self.prior.log_between(*self.link.to_real(np.array([low, high])))

    def posterior(self) -> Any:
        return self._table(np.arange(len(self.peak()[0])), *self.ends)

    def measure(self) -> Measure:
        null = self.link.to_real(np.array(self.null))
        return Measure(self._prior_distribution(), *self.peak(), null, self.link)

    def _prior_distribution(self) -> Continuous:
        marks = self.prior.centre + self.prior.scale * _SCALES[None]
        edges = first_edges(lambda _, z: self.prior.logpdf(z), marks)
        return Tabulated(self.prior.logpdf, edges, self.link)

    def _table(self, tests: Indices, low: float, high: float) -> Tabulated:
        def log_density(rows: Indices, z: Floats) -> Floats:
            return self.prior.logpdf(z) + self.log_ratio(tests[rows], z)

        start, stop = self.link.to_real(np.array([low, high]))
        centre, sd = (values[tests, None] for values in self.peak())
        marks = [centre + sd * _SDS, self.prior.centre + self.prior.scale * _SCALES + 0 * sd]
        marks += [
            end + way * sd * _INWARD for end, way in ((start, 1), (stop, -1)) if abs(end) < np.inf
        ]
        edges = first_edges(log_density, np.clip(np.hstack(marks), start, stop))
        # Logs of 1e9 have no digits left at 1e-7, nor has z where the peak is that narrow.
        size = abs(log_density(np.arange(len(tests)), edges).max(axis=1)).max()
        size += 10 * (abs(edges[:, 0]) / np.ptp(edges, axis=1)).max()
        return self.table_kind.batch(
            log_density, edges, self.link, 1e-7 + 1e-14 * size + self.rounding
        )
