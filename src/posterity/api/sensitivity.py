"""Whether an estimate moves under other priors. It has moved if by a quarter of its interval."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from posterity.analyses.estimate.unknowns import Estimated, central
from posterity.api.checks import prior_sensitivity
from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats, quiet
from posterity.render.check import Check
from posterity.render.words import digits_apart, number

Marginals = Mapping[str, Distribution]

_LEVEL = 0.95
_SHARE_OF_INTERVAL = 0.25  # about one posterior sd


class _Answer(NamedTuple):
    """The estimate that moved most, and how far."""

    subject: str
    low: float
    median: float
    high: float
    change: str | None = None


@quiet
def of_estimates(
    marginals: Marginals,
    refits: Mapping[str, Callable[[], Marginals]],
    subject: Callable[[str, int], str],
) -> Check:
    """`subject` names a marginal's member by its position."""
    own = {noun: central(marginal, _LEVEL) for noun, marginal in marginals.items()}

    def refitted(refit: Callable[[], Marginals]) -> _Answer:
        shapes = {noun: marginal.batch_shape for noun, marginal in marginals.items()}
        ends = {noun: central(d._broadcast(shapes[noun]), _LEVEL) for noun, d in refit().items()}
        moves = {noun: _moves(own[noun], ends[noun]) for noun in own}
        noun = max(moves, key=lambda noun: moves[noun].max())
        at = int(moves[noun].argmax())
        old, new, name = own[noun][1, at], ends[noun][1, at], subject(noun, at)
        digits = digits_apart(old, abs(new - old))
        change = f"{name} is about {number(new, digits)}, not {number(old, digits)}"
        has_moved = moves[noun][at] > _SHARE_OF_INTERVAL
        return _Answer(name, *ends[noun][:, at].tolist(), change=change if has_moved else None)

    first = next(iter(own))
    return prior_sensitivity(
        _Answer(subject(first, 0), *own[first][:, 0].tolist()),
        {prior: partial(refitted, refit) for prior, refit in refits.items()},
        lambda a: {"estimate": a.subject, "median": a.median, "low": a.low, "high": a.high},
        lambda _, other: other.change,
    )


def _moves(own: Floats, other: Floats) -> Floats:
    return np.nan_to_num(abs(other[1] - own[1]) / (own[2] - own[0]))


def to_named_priors(fit: Estimated) -> Check:
    """A conjugate fit under its family's uninformative priors, but for the extreme Haldane's."""
    family, marginals = fit.family, fit.marginals(fit.posterior)
    names = {family.name_of(prior) for prior in family.named.values() if prior != fit.prior}

    def refit(name: str) -> Marginals:
        return fit.marginals(family.posterior(family.named[name], fit.statistics))

    refits = {
        "Jeffreys' prior" if name == "jeffreys" else f"the {name} prior": partial(refit, name)
        for name in family.named
        if name in names and name != "haldane"
    }
    return of_estimates(marginals, refits, lambda noun, at: fit.subject(noun, marginals[noun], at))
