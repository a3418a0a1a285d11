"""What a formula says: a response, and terms that are products of variables."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from posterity.numerics.arrays import Floats

FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
}


@dataclass(frozen=True)
class Variable:
    """A column, perhaps transformed.

    Attributes:
        column: The table's own name for it.
        steps: Names in `FUNCTIONS`, and powers, innermost first.
        form: "plain" is one column of numbers, and "factor" is labels. "poly" is orthogonal
            polynomials up to `degree`, and "powers" is the powers themselves.
    """

    column: str
    steps: tuple[str | float, ...] = ()
    form: Literal["plain", "factor", "poly", "powers"] = "plain"
    degree: int = 1

    @property
    def is_factor(self) -> bool:
        """Whether it is read as labels."""
        return self.form == "factor"

    @property
    def inner(self) -> str:
        """The transformed column as a formula writes it."""
        text = self.column
        for step in self.steps:
            text = f"{step}({text})" if isinstance(step, str) else f"{text}^{step:g}"
        return text

    def __str__(self) -> str:
        if self.form in ("plain", "factor"):
            return self.inner
        return f"poly({self.inner}, {self.degree})"


Term = tuple[Variable, ...]


def term_name(term: Term) -> str:
    """A term as a formula writes it."""
    return ":".join(map(str, term))


@dataclass(frozen=True)
class Formula:
    """A response and its terms: main effects first, then interactions by their order."""

    response: Variable
    terms: tuple[Term, ...]
    intercept: bool = True

    def __str__(self) -> str:
        terms = " + ".join(map(term_name, self.terms)) or "1"
        return f"{self.response} ~ {terms}{'' if self.intercept else ' - 1'}"

    @property
    def variables(self) -> list[Variable]:
        """Each predictor once, in order."""
        return list(dict.fromkeys(variable for term in self.terms for variable in term))
