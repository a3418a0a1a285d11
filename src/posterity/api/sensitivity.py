"""Whether an estimate moves under other priors. It has moved if by a quarter of its interval."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from posterity.analyses.estimate.unknowns import Estimated, central
from posterity.api.checks import prior_sensitivity
from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats, quiet
from posterity.render.check import Check
from posterity.render.words import digits_apart, number

Marginals = Mapping[str, Distribution]
_Ends = Mapping[str, Floats]  # by unknown, as `central` gives them
_Move = tuple[float, str, int]  # a share of an interval, the unknown, and the member

_LEVEL = 0.95
_SHARE_OF_INTERVAL = 0.25  # about one posterior sd


@quiet
def of_estimates(
    marginals: Marginals,
    refits: Mapping[str, Callable[[], Marginals]],
    subject: Callable[[str, int], str],
) -> Check:
    """The table follows the estimate that moves most. `subject` names it, by its position."""
    own: _Ends = {noun: central(marginal, _LEVEL) for noun, marginal in marginals.items()}
    largest: list[_Move] = []

    def refitted(refit: Callable[[], Marginals]) -> _Ends:
        others = refit()
        ends = {k: central(others[k]._broadcast(marginals[k].batch_shape), _LEVEL) for k in own}
        largest.append(_largest_move(own, ends))
        return ends

    def answer(ends: _Ends) -> dict[str, float | str]:
        _, noun, at = max(largest)
        low, median, high = ends[noun][:, at]
        return {"estimate": subject(noun, at), "median": median, "low": low, "high": high}

    def change(_own: _Ends, ends: _Ends) -> str | None:
        share, noun, at = _largest_move(own, ends)
        if share <= _SHARE_OF_INTERVAL:
            return None
        old, new = own[noun][1, at], ends[noun][1, at]
        digits = digits_apart(old, abs(new - old))
        return f"{subject(noun, at)} is about {number(new, digits)}, not {number(old, digits)}"

    tried = {prior: partial(refitted, refit) for prior, refit in refits.items()}
    return prior_sensitivity(own, tried, answer, change)


def _largest_move(own: _Ends, other: _Ends) -> _Move:
    moves = {k: np.nan_to_num(abs(other[k][1] - own[k][1]) / (own[k][2] - own[k][0])) for k in own}
    return max((float(share.max()), noun, int(share.argmax())) for noun, share in moves.items())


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
