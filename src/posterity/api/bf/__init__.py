"""Bayes-factor tests: `po.bf.ttest` and the rest. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "anova": "anovas",
    "contingency": "categories",
    "correlation": "correlations",
    "multinomial": "categories",
    "proportion": "counts",
    "proportions": "counts",
    "rates": "counts",
    "regression": "regressions",
    "ttest": "means",
}

__all__ = list(_HOMES)

if TYPE_CHECKING:
    from posterity.api.bf.anovas import anova as anova
    from posterity.api.bf.categories import contingency as contingency
    from posterity.api.bf.categories import multinomial as multinomial
    from posterity.api.bf.correlations import correlation as correlation
    from posterity.api.bf.counts import proportion as proportion
    from posterity.api.bf.counts import proportions as proportions
    from posterity.api.bf.counts import rates as rates
    from posterity.api.bf.means import ttest as ttest
    from posterity.api.bf.regressions import regression as regression


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"There is no test {name!r}. Choose from: {', '.join(_HOMES)}.")
    value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
