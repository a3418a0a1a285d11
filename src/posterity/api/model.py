"""What `select` needs from a fit of any kind. A fit offers it as ``fit.as_model()``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from posterity.families.base import FLAT_LOG_VARIANCE as FLAT_LOG_VARIANCE
from posterity.families.base import FLAT_MEAN as FLAT_MEAN
from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Method
from posterity.statistics import Moments

Kind = Literal["counts", "values", "censored times", "categories", "vectors"]

_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


@dataclass(frozen=True, eq=False)
class Data:
    """A fingerprint of the outcomes that a fit's evidence is the probability of.

    It depends neither on the order of rows nor on the model. A table's outcomes are its group
    totals, and 0/1 outcomes are counts out of one trial each.

    Attributes:
        kind: Only outcomes of one kind compare: a probability is not a density.
        moments: Of the outcomes. This is all that a fit which never holds its rows must give.
        digests: Sums of hashes of rows, compared under each name that two fits both have.

    Example:
        >>> data = Data.of("counts", np.array([3.0, 5.0]), trials=np.array([10.0, 20.0]))
        >>> data.matches(Data.of("counts", np.array([5.0, 3.0])))
        True
    """

    kind: Kind
    moments: Moments
    digests: Mapping[str, NDArray[np.uint64]] = field(default_factory=dict)

    @classmethod
    @quiet
    def of(cls, kind: Kind, outcomes: Floats, **given: Floats) -> Self:
        """Fingerprint the rows along the last axis, with the `trials` or `exposure` of each."""
        hashes = _mix((outcomes + 0.0).view(np.uint64) if kind == "counts" else _bits(outcomes))
        rows = {name: _mix(hashes ^ _bits(values)) for name, values in given.items()}
        digests = {name: row.sum(axis=-1) for name, row in {"outcomes": hashes, **rows}.items()}
        return cls(kind, Moments(**Moments.of_rows({"value": outcomes})).total(-1), digests)

    @quiet
    def __add__(self, other: Self) -> Self:
        shared = self.digests.keys() & other.digests.keys()
        digests = {name: self.digests[name] + other.digests[name] for name in shared}
        kind = other.kind if other.kind == "censored times" else self.kind
        return type(self)(kind, self.moments + other.moments, digests)

    def matches(self, other: Self) -> bool:
        """Whether both are the same data, up to rounding. Batches broadcast."""
        ours, theirs = self.moments, other.moments
        if self.kind != other.kind:
            return False
        slack = 1e-12 * abs(ours.mean) + 1e-9 * np.sqrt(ours.squares / np.maximum(ours.count, 1))
        # Rounding a value moves the root of the squares by no more than it moves the values.
        agreements = [
            ours.count == theirs.count,
            abs(ours.mean - theirs.mean) <= slack,
            abs(ours.squares**0.5 - theirs.squares**0.5) <= slack * ours.count**0.5,
            *(self.digests[n] == other.digests[n] for n in self.digests.keys() & other.digests),
        ]
        return all(np.all(agreement) for agreement in agreements)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """One candidate for `select`. Its numbers may be batches. Leave out whatever it lacks.

    Attributes:
        data: What it was fitted to, or None if it cannot know, as with a user's own likelihood.
        words: The likelihood and the prior, in a few words.
        log_evidence: Under improper parts, the integral against their stated densities.
        no_evidence: Why `log_evidence` is None, and the remedy, as sentences.
        improper: The improper parts of the prior. Evidence compares only if all models have the
            same ones.
        log_likelihood: Its maximum, with the same constants as the evidence.
        parameters: How many were free in that maximum, a noise variance included.
        observations: The n in BIC.
        predictive: Takes what the fit's own method takes, and returns a distribution.
        error: The estimated absolute error in `log_evidence`.
    """

    data: Data | None
    words: str
    log_evidence: Floats | float | None = None
    no_evidence: str = "It has no evidence."
    improper: frozenset[str] = frozenset()
    log_likelihood: Floats | float | None = None
    parameters: Floats | float = 0
    observations: Floats | float = 1
    predictive: Callable[..., Any] | None = None
    method: Method = "closed form"
    error: float = 0.0


@runtime_checkable
class Selectable(Protocol):
    """A fit that `select` takes."""

    def as_model(self) -> Model:
        """The fit as one candidate among others."""


def bic(log_likelihood: Any, parameters: Any, observations: Any) -> Any:
    """log L - (k/2) log n, which approximates the log evidence (Schwarz 1978). Higher is better."""
    return log_likelihood - 0.5 * parameters * np.log(np.maximum(observations, 1))


def aic(log_likelihood: Any, parameters: Any) -> Any:
    """log L - k (Akaike 1974), on the scale of the log evidence. Higher is better."""
    return log_likelihood - parameters


def _bits(values: Floats) -> NDArray[np.uint64]:
    """Single precision, so that the last digits of a computed column do not count."""
    return (values.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)


def _mix(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for multiplier in _MIXERS:
        bits = (bits ^ (bits >> np.uint64(31))) * multiplier
    return bits ^ (bits >> np.uint64(31))
