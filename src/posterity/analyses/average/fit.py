"""From the options of `average` to the sums over its models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from posterity.analyses.average.enumeration import (
    MOST_TERMS,
    Findings,
    Progress,
    can_enumerate,
    enumerate_models,
)
from posterity.analyses.average.evidence import PRIORS, Evidence, Tabulated, evidence_of
from posterity.analyses.average.search import search_models
from posterity.analyses.average.space import MODEL_PRIORS, Space
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.special import log_sum_exp

MOST_SEARCHED_COLUMNS = 1_000
_CHOICES = {
    "prior": PRIORS,
    "model_prior": MODEL_PRIORS,
    "method": ("auto", "enumerate", "search"),
}
_RANGES = {"max_size": (1, 10**6), "top": (1, 10**6), "sweeps": (4, 10**5), "seed": (0, 2**63)}
_MOST_CELLS = 25_000_000  # in the roots of the models that intervals mix


@dataclass(frozen=True)
class Settings:
    """The keywords of `average` that do not name terms. They are checked on construction."""

    prior: str
    model_prior: str
    max_size: int | None
    method: str
    top: int
    sweeps: int
    seed: int

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if not (isinstance(given := getattr(self, name), str) and given in choices):
                raise InputError(
                    f"{option(name, given):.80} is unknown. Choose from {', '.join(choices)}."
                )
        for name, (low, high) in _RANGES.items():
            given = getattr(self, name)
            usable = isinstance(given, Integral) and low <= int(given) <= high
            if not usable and (name, given) != ("max_size", None):
                raise InputError(
                    f"{option(name, given):.80} must be a whole number from {low} to {high:,}."
                )


class Averaging:
    """The posterior over a space of models.

    Attributes:
        searched: Whether `findings` are estimates from a search.
        prior_log_odds: The prior log odds that each free term is in the model.
    """

    @quiet
    def __init__(self, space: Space, settings: Settings, progress: Progress) -> None:
        self.space, self.settings = space, settings
        self.searched = _must_search(space, settings.method)
        self.evidence = evidence_of(settings.prior, space)
        passes = 2 if space.needs else 1
        self.findings = self._sum(self.evidence, lambda done: progress(done / passes))
        if space.needs:
            prior = self._sum(_indifferent, lambda done: progress((1 + done) / 2))
            self.prior_log_odds = prior.log_odds
        else:
            self.prior_log_odds = np.full(len(space.free), _exchangeable_log_odds(space))

    def _sum(self, evidence: Evidence, progress: Callable[[float], None]) -> Findings:
        settings = self.settings
        common = self.space, evidence, settings.top, progress
        if self.searched:
            return search_models(*common, settings.sweeps, settings.seed)
        return enumerate_models(*common, settings.seed)

    @cached_property
    def mixed(self) -> int:
        """How many of the sampled models the intervals mix: those that count, and fit in memory."""
        findings = self.findings
        cells = (self.space.held + findings.sample @ self.space.widths) ** 2
        rest = findings.shares[::-1].cumsum()[::-1]
        return max(int(np.count_nonzero((cells.cumsum() <= _MOST_CELLS) & (rest > 1e-10))), 1)

    @cached_property
    @quiet
    def probabilities(self) -> Floats:
        """Those of the best models."""
        return np.exp(self.findings.log_weights - self.findings.log_mass)

    @property
    def omitted(self) -> float:
        """The probability of the models that intervals only sample, though all were summed."""
        beyond = 0.0 if self.searched else float(self.findings.shares[self.mixed :].sum())
        return max(self.findings.omitted, beyond)

    @property
    def error(self) -> float:
        """The largest error in an inclusion probability; for a search, three standard errors."""
        if self.findings.standard_errors is not None:
            return min(3 * float(self.findings.standard_errors.max()), 1.0)
        return self.evidence.error if isinstance(self.evidence, Tabulated) else 0.0


def _must_search(space: Space, method: str) -> bool:
    if method != "search" and can_enumerate(space):
        return False
    if method == "enumerate":
        raise InputError(
            f"{len(space.free)} terms make too many models to enumerate; the limit is "
            f"{MOST_TERMS}. Use {option('method', 'search')}, or a small {option('max_size')}."
        )
    if len(space.order) > MOST_SEARCHED_COLUMNS:
        raise InputError(
            f"The formula makes {len(space.order):,} columns, and a search is limited to "
            f"{MOST_SEARCHED_COLUMNS:,}. Use fewer terms, or regress, whose ridge prior keeps all."
        )
    return True


def _indifferent(unexplained: Floats, columns: Indices) -> tuple[Floats, Floats]:
    return np.zeros(len(columns)), np.zeros(len(columns))


def _exchangeable_log_odds(space: Space) -> float:
    """A model of k terms out of p has any given one with probability k/p."""
    sizes = np.arange(space.largest + 1)
    counts = np.array([sizes, len(space.free) - sizes])
    within, without = log_sum_exp(np.log(counts) + space.log_size_prior)
    return float(within - without)
