"""The result of `select`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses import select as analysis
from posterity.api.labels import position_of
from posterity.api.model import Model, aic, bic
from posterity.api.recipe import Analysis, Recipe
from posterity.api.result import Result
from posterity.distributions.joint import Joint
from posterity.distributions.joint_mixture import mixture_of
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, common_shape, quiet
from posterity.numerics.special import log_sum_exp
from posterity.render.description import Description, Method

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check

_ROUGHEST_LAST: tuple[Method, ...] = ("closed form", "quadrature", "search", "laplace", "plug-in")
Fits = Mapping[Any, Any]


def recipe_of(analysis: Analysis[Fits], fits: Fits, options: Mapping[str, Any]) -> Recipe[Fits]:
    """All the fits have the same data, so the first one's sources stand for them."""
    first = getattr(next(iter(fits.values()), None), "_recipe", None)
    return Recipe(
        analysis, fits, {"fits": None}, options, *((first.sources, first.digests) if first else ())
    )


def no_evidence(models: Mapping[Any, Model]) -> str | None:
    """Why the evidence cannot be compared, if it cannot."""
    shared = frozenset.intersection(*(model.improper for model in models.values()))
    for name, model in models.items():
        if model.log_evidence is None:
            return f"Model {name!r} cannot be weighed. {model.no_evidence}"
    for name, model in models.items():
        if own := model.improper - shared:
            return (
                f"Model {name!r} has {' and '.join(sorted(own))}, which is improper and which the "
                "others do not share, so the Bayes factor is undefined. Give it a proper prior, "
                "or use criterion='bic'."
            )
    return None


class Selection(Result):
    """The result of `select`. Scores are natural logs, and higher is better.

    Attributes:
        models: The models' names, in the order given.
        criterion: What the probabilities and Bayes factors rest on.
        probability: Each model's posterior probability, by name.
        log_probability: Its log, which stays finite where the probability underflows.
    """

    _recipe: Recipe[Fits]

    @quiet
    def __init__(
        self, fits: Fits, models: Mapping[Any, Model], prior: Floats, criterion: str
    ) -> None:
        self._fits, self.models, self.criterion = fits, tuple(models), criterion
        self._candidates, self._prior = list(models.values()), prior
        columns = _scores(self._candidates, comparable=not no_evidence(models))
        self._columns = columns
        self._scores = columns["log_evidence" if criterion == "evidence" else criterion]
        joint = self._scores + np.log(prior)
        self._log_probability = joint - log_sum_exp(joint)[..., None]
        self.log_probability = self._by_name(self._log_probability)
        self.probability = self._by_name(np.exp(self._log_probability))

    def _by_name(self, values: Floats) -> dict[Any, Floats]:
        return {name: values[..., i][()] for i, name in enumerate(self.models)}

    @property
    def best(self) -> Any:
        """The name of the most probable model."""
        return np.array(self.models, object)[self._log_probability.argmax(axis=-1)]

    def log_bf(self, first: object, second: object) -> Floats:
        """The log Bayes factor, which is positive when the data favour `first`."""
        names = np.array(self.models, object)
        i, j = (position_of(name, names, "model") for name in (first, second))
        return np.asarray(self._scores[..., i] - self._scores[..., j])[()]

    def strength(self, first: object, second: object) -> Any:
        """Jeffreys' word for that Bayes factor or its inverse.

        It is weak below 3, moderate to 10, strong to 100, and then decisive.
        """
        words = analysis.strength(self.log_bf(first, second))
        return words if words.ndim else str(words)

    @quiet
    def predictive(self, *design: Any, **named: Any) -> Any:
        """The models' predictives for these arguments, mixed by posterior probability."""
        parts = []
        for name, model in zip(self.models, self._candidates, strict=True):
            if model.predictive is None:
                raise InputError(f"Model {name!r} has no predictive. Leave it out to average.")
            parts.append(model.predictive(*design, **named))
        if len({part.event_shape if isinstance(part, Joint) else () for part in parts}) > 1:
            raise InputError("The models predict values of different shapes. Ask each on its own.")
        return mixture_of([part[..., None] for part in parts], self._log_probability)

    def update(self, *data: Any, **named: Any) -> "Selection":
        """The same models with more data, which are given as to each one's `update`."""
        fits = {name: fit.update(*data, **named) for name, fit in self._fits.items()}
        result: Selection = recipe_of(self._recipe.analysis, fits, self._recipe.options).fit()
        return result

    def _checks(self) -> Iterator["Check"]:
        from posterity.api.select_checks import sensitivity_of

        yield sensitivity_of(self)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.draws import Variable

        logs = self._log_probability.reshape(-1, len(self.models))
        chosen = (logs + rng.gumbel(size=(size, *logs.shape))).argmax(axis=-1)
        drawn = np.array(list(map(str, self.models)))[chosen]
        if self._log_probability.ndim == 1:
            return {"model": Variable(drawn[:, 0])}
        return {"model": Variable(drawn, {"group": np.arange(len(logs))})}

    @quiet
    def describe(self) -> Description:
        names, models = list(map(str, self.models)), self._candidates
        probability = np.exp(self._log_probability)
        shares = {"prior": self._prior + np.zeros_like(probability), "probability": probability}
        rows = max(int(np.sum(m.data.moments.count)) if m.data else 0 for m in models)
        is_exact = self.criterion == "evidence"
        return Description(
            analysis="select",
            finding=analysis.finding(names, self._scores, probability, self.criterion),
            tables=(analysis.model_table(names, shares | self._columns, self.criterion),),
            likelihood=" ".join(f"{n!r}: {m.words}." for n, m in zip(names, models, strict=True)),
            prior="each model equally probable" if np.ptp(self._prior) == 0 else "as in the table",
            method=max((m.method for m in models), key=_ROUGHEST_LAST.index)
            if is_exact
            else "plug-in",
            error=0.5 * max(model.error for model in models) if is_exact else 0.0,
            rows_read=rows,
            rows_used=rows,
            notes=self._notes(),
            values={"criterion": self.criterion},
            figures={"probabilities": partial(analysis.figure, names, self._prior, probability)},
        )

    def _notes(self) -> tuple[str, ...]:
        models, notes = self._candidates, []
        if np.isfinite(self._columns["bic"]).any():
            notes.append(
                "bic is log L - (k/2) log n and aic is log L - k; R reports -2 times each."
            )
        if self.criterion != "evidence":
            notes.append(f"The probabilities take {self.criterion} for the log evidence.")
        elif shared := " and ".join(sorted(models[0].improper)):
            notes.append(f"All models share {shared}, so only differences in log evidence count.")
        if any(model.data is None for model in models):
            notes.append("A model with its own likelihood is trusted to have the same data.")
        return tuple(notes)


def _scores(models: Sequence[Model], *, comparable: bool) -> dict[str, Floats]:
    """Each score along a last axis of models, and NaN where a model has none."""
    rows: list[Any] = []
    for model in models:
        has_evidence = model.log_evidence is not None and (comparable or not model.improper)
        peak = np.nan if model.log_likelihood is None else model.log_likelihood
        rows += [
            model.log_evidence if has_evidence else np.nan,
            bic(peak, model.parameters, model.observations),
            aic(peak, model.parameters),
        ]
    common_shape(**{f"model {i // 3}, score {i % 3}": np.shape(r) for i, r in enumerate(rows)})
    table = np.stack(np.broadcast_arrays(*rows), axis=-1, dtype=np.float64)
    scores = {name: table[..., i::3] for i, name in enumerate(("log_evidence", "bic", "aic"))}
    return scores | {"bic_cost": -2 * scores["bic"], "aic_cost": -2 * scores["aic"]}
