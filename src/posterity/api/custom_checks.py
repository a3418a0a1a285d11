"""Checks of a user's own model, which refit it with its prior density raised to a power."""

from collections.abc import Iterator
from functools import cache, partial

from posterity.analyses.custom.density import Density
from posterity.analyses.custom.posterior import Posterior
from posterity.analyses.estimate import conflict
from posterity.api.sensitivity import Marginals, of_estimates
from posterity.errors import AccuracyError, InputError
from posterity.render.check import Check

_NEARLY_FLAT = 0.05
_POWERS = {"a prior of half the weight": 0.5, "a nearly flat prior": _NEARLY_FLAT}
_TOLERANCE = 1e-4


def checks_of(posterior: Posterior) -> Iterator[Check]:
    """Only the prior can be checked, since the likelihood says nothing of other data."""
    density, labels = posterior.density, posterior.density.space.labels

    @cache
    def refit(power: float) -> Marginals:
        weakened = Density(density.likelihood, density.prior.to_power(power))
        return _marginals(Posterior(weakened, max(posterior._tolerance, _TOLERANCE)))

    refits = {words: partial(refit, power) for words, power in _POWERS.items()}
    yield of_estimates(_marginals(posterior), refits, lambda label, _: label)

    factors = {label: f for label, f in zip(labels, density.prior.factors, strict=False) if f}
    if not factors:
        yield Check(conflict.NAME, "skipped", "No parameter has a proper prior of its own.")
        return
    try:
        alone = refit(_NEARLY_FLAT)
    except (InputError, AccuracyError):
        yield conflict.TOO_FEW
        return
    tail, label = min((conflict.tails_against(f, alone[k]).min(), k) for k, f in factors.items())
    yield conflict.verdict(tail * len(factors), repr(label))


def _marginals(posterior: Posterior) -> Marginals:
    return {label: posterior.marginal(j) for j, label in enumerate(posterior.density.space.labels)}
