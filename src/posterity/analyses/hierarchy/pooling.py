"""What any way of pooling groups gives back."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats
from posterity.render.description import Method

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.predictions import Predictions
    from posterity.analyses.hierarchy.regression import Regression


class Hyperparameters(Mapping[str, Distribution]):
    """Distributions by name, each computed when it is first read."""

    def __init__(self, makers: Mapping[str, Callable[[], Distribution]]) -> None:
        self._makers = makers
        self._made: dict[str, Distribution] = {}

    def __getitem__(self, name: str) -> Distribution:
        if name not in self._makers:
            raise KeyError(f"{name!r} is not among the hyperparameters: {', '.join(self)}")
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return repr(dict(self))


def _no_prior(name: str) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Pooling:
    """Every group's posterior, and what was learned about their population.

    Attributes:
        new_group: The true value of a group not yet seen, if the method has a population.
        shrinkage: Gives the population's weight in each group's estimate, from 0 to 1.
        log_evidence: The log probability of the group totals; its maximum under a plug-in.
            It is NaN where the method has none.
        improper: The parameters whose priors are improper. With any, `log_evidence` holds an
            arbitrary constant, and means something only beside fits that share them.
        likelihood: The model in words.
        prior: Every prior in words.
        error: Gives the estimated largest error in a probability.
        on_boundary: Whether a plug-in estimate lies at an end of its range.
        regression: What was learned of the covariates, if there are any.
        headline: The summary of each posterior that is the method's own estimate.
        one_value: Whether all groups have the very same true value.
        shares_sd: Whether the groups are separate means, with one unknown sd between them.
        best_fit: Gives the greatest log likelihood of the model, and its number of parameters.
        predictions: Gives each group's surprise to the others, if the method has a population.
        prior_of: Gives a hyperparameter's prior, if that has a proper density.
        inner: The fit on the transformed scale, if this one was carried back from that.
        update: The family, prior, statistics and posterior, if one conjugate update is all.
    """

    posterior: Distribution
    new_group: Distribution | None
    hyper: Mapping[str, Distribution]
    shrinkage: Callable[[], Floats]
    log_evidence: float
    improper: tuple[str, ...]
    likelihood: str
    prior: str
    method: Method
    error: Callable[[], float]
    on_boundary: bool = False
    notes: tuple[str, ...] = ()
    regression: "Regression | None" = None
    headline: Literal["mean", "median", "mode"] = "mean"
    one_value: bool = False
    shares_sd: bool = False
    best_fit: Callable[[], tuple[float, int]] | None = None
    predictions: "Callable[[], Predictions] | None" = None
    prior_of: Callable[[str], Distribution | None] = _no_prior
    inner: "Pooling | None" = None
    update: tuple[Any, Any, Any, Any] | None = None

    @property
    def population(self) -> Distribution | None:
        """The new group's distribution, if the method lets true values differ."""
        return None if self.one_value or self.on_boundary else self.new_group

    @property
    def average(self) -> Distribution | None:
        """The population's centre, on the groups' own scale, if the method has one."""
        return next((self.hyper[k] for k in ("typical", "mean", "mu") if k in self.hyper), None)
