"""A logistic or Poisson posterior that stands without its rows, as a saved file holds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from posterity.analyses.glm.laplace import Maximum
from posterity.analyses.glm.normals import Normals
from posterity.analyses.regression.priors import Settings
from posterity.api.saving.fields import Fields
from posterity.api.saving.values import encode
from posterity.formulas.design import Design

_SETTINGS = ("prior", "strength", "standardize")
_SCORES = ("null_evidence", "dispersion")


@dataclass(frozen=True, eq=False)
class Settled:
    """All that an `Approximation` reports, and the `settings` that it was made under."""

    settings: Mapping[str, Any]
    normals: Normals
    maximum: Maximum
    null_evidence: float
    dispersion: float
    conflict: float | None

    @classmethod
    def of(cls, found: Any, settings: Settings) -> Self:
        """From an `Approximation`, which may read its rows once more."""
        scores = found.maximum, found.null_evidence, found.dispersion, found.conflict
        return cls({name: getattr(settings, name) for name in _SETTINGS}, found.normals, *scores)

    def holds_under(self, settings: Settings) -> bool:
        """Whether these are the settings that it was made under."""
        given = {name: getattr(settings, name) for name in _SETTINGS}
        return bool(encode(given, "") == encode(dict(self.settings), ""))

    def store(self) -> dict[str, Any]:
        """Its documented keys."""
        scores = {name: getattr(self, name) for name in (*_SCORES, "conflict")}
        return {**self.settings, **vars(self.normals), **self.maximum._asdict(), **scores}

    @classmethod
    def restore(cls, stored: Fields, design: Design) -> Self:
        """The inverse, which checks everything."""
        stored.only(*_SETTINGS, *Normals.__annotations__, *Maximum._fields, *_SCORES, "conflict")
        log_weights, size = stored.floats("log_weights", (None,)), design.width + design.intercept
        stored.require(count := len(log_weights), "log_weights", "not be empty")
        stored.require(0 <= stored.number("error") <= 1, "error", "be a probability")
        strengths = None
        if stored["log_strengths"] is not None:
            strengths = stored.floats("log_strengths", (count,))
            falls = (np.diff(strengths) < 0).all() and (abs(strengths) < 400).all()
            stored.require(falls, "log_strengths", "fall")
        arrays = {"mode": (size,), "means": (count, size), "roots": (count, size, size)}
        for key, shape in arrays.items():
            stored.require(abs(stored.floats(key, shape)) < 1e150, key, "be of a usual size")
        normals = Normals(
            **{key: stored[key] for key in arrays},
            log_weights=log_weights,
            log_strengths=strengths,
            words=stored.get("words", str),
            flat_intercept=stored.get("flat_intercept", bool),
            error=stored.number("error"),
        )
        peak = stored.number("log_likelihood"), stored.count("parameters")
        return cls(
            {name: stored[name] for name in _SETTINGS},
            normals,
            Maximum(*peak, stored.get("separated", bool)),
            stored.number("null_evidence"),
            stored.number("dispersion"),
            stored.optional("conflict", float),
        )
