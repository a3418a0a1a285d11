"""Distributions written as text, such as "0.5*beta(20,20) + 0.5*point(0.5)". Never evaluated."""

import inspect
import re
from collections.abc import Collection
from importlib import import_module
from typing import Any, NoReturn

from posterity.errors import InputError
from posterity.tokens import Tokens

# Each distribution's module, which is imported only when its name is used.
_HOMES = {
    "Beta": "beta",
    "BetaBinomial": "binomial",
    "Binomial": "binomial",
    "Dirichlet": "dirichlet",
    "Exponential": "exponential",
    "Gamma": "gamma",
    "HalfCauchy": "half",
    "HalfNormal": "half",
    "InverseGamma": "inverse_gamma",
    "InverseWishart": "wishart",
    "Lomax": "exponential",
    "Mixture": "mixture",
    "MvNormal": "mvnormal",
    "MvStudentT": "mvnormal",
    "NegativeBinomial": "poisson",
    "Normal": "normal",
    "NormalInverseGamma": "normal_inverse_gamma",
    "NormalInverseWishart": "wishart",
    "Point": "point",
    "Poisson": "poisson",
    "StudentT": "student_t",
    "Uniform": "uniform",
}
KINDS = [name for name in _HOMES if name != "Mixture"]
_NAMES = {name.lower(): name for name in KINDS} | {"t": "StudentT", "invgamma": "InverseGamma"}
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|[A-Za-z][A-Za-z_-]*|\S")
_LONGEST = 100_000
_DEEPEST = 2
_EXTREME = 1e150  # squares stay finite, and above zero


def parse_distribution(text: str, names: Collection[str] = ()) -> Any:
    """The distribution that `text` spells. Case, hyphens and underscores in names are ignored.

    Args:
        text: A call such as ``gamma(2, rate=1/3)``, or a weighted sum of calls.
        names: Other words that would have been valid here, for the error message.

    Example:
        >>> parse_distribution("3*beta(20,20) + beta(30, b=10)")
        0.75*Beta(20, 20) + 0.25*Beta(30, 10)
    """
    if len(text) > _LONGEST:
        raise InputError(f"A distribution's text can have at most {_LONGEST:,} characters.")
    return _Parser(text, names).mixture()


def distribution_name(word: str) -> str | None:
    """The name of the class that a word such as "half-normal" means, if there is one."""
    return _NAMES.get(re.sub("[-_]", "", word.lower()))


def distribution_class(name: str) -> Any:
    """The public class of this exact name."""
    return getattr(import_module(f"posterity.distributions.{_HOMES[name]}"), name)


class _Parser(Tokens):
    """Recursive descent over this grammar::

    mixture = [number "*"] call {"+" [number "*"] call}
    call    = name "(" [name "="] value {"," [name "="] value} ")"
    value   = number | "[" value {"," value} "]"
    number  = ["-"] decimal ["/" decimal]
    """

    def __init__(self, text: str, names: Collection[str]) -> None:
        super().__init__(text, _TOKEN)
        self.names = names

    def mixture(self) -> Any:
        weights: list[float] = []
        components: list[Any] = []
        while not components or self._accept("+"):
            weights.append(1.0 if self._at_name() else self._weight())
            components.append(self._call())
        if self.tokens[-1]:
            self._expected("'+' or the end")
        return (
            components[0]
            if len(components) == 1
            else distribution_class("Mixture")(components, weights)
        )

    def _weight(self) -> float:
        weight = self._number("the name of a distribution")
        if weight < 0:
            self._fail("a weight cannot be negative")
        self._require("*")
        return weight

    def _call(self) -> Any:
        if not self._at_name():
            self._expected("the name of a distribution")
        word = self.tokens.pop()
        name = distribution_name(word)
        if name is None:
            self._fail(f"{word!r} is not a distribution (they are {', '.join(KINDS)})")
        kind = distribution_class(name)
        values, keywords = self._arguments()
        signature = inspect.signature(kind)
        try:
            signature.bind(*values, **keywords)
        except TypeError:
            self._fail(f"it must be written {name}({', '.join(signature.parameters)})")
        try:
            return kind(*values, **keywords)
        except InputError as error:
            raise InputError(f"In {self.text!r:.80}, {error}") from None

    def _arguments(self) -> tuple[list[Any], dict[str, Any]]:
        values: list[Any] = []
        keywords: dict[str, Any] = {}
        self._require("(")
        while not (values or keywords) or self._accept(","):
            if self._at_name() and self.tokens[-2] == "=" and self.tokens[-1] not in keywords:
                keyword, _ = self.tokens.pop(), self.tokens.pop()
                keywords[keyword] = self._value()
            else:
                values.append(self._value())
        self._require(")")
        return values, keywords

    def _value(self, depth: int = 0) -> Any:
        if depth == _DEEPEST or not self._accept("["):
            return self._number()
        items = [self._value(depth + 1)]
        while self._accept(","):
            items.append(self._value(depth + 1))
        self._require("]")
        return items

    def _number(self, wanted: str = "a number") -> float:
        value = (-1 if self._accept("-") else 1) * self._decimal(_NUMBER, wanted)
        if self._accept("/"):
            value /= self._decimal(_NUMBER) or self._fail("it divides by zero")
        if value and not 1 / _EXTREME <= abs(value) <= _EXTREME:
            raise InputError(
                f"In {self.text!r:.80}, {value:.3g} is too extreme to compute with. Use numbers "
                f"from {1 / _EXTREME:g} to {_EXTREME:g} in size, or point(x) for a known value."
            )
        return value

    def _at_name(self) -> bool:
        return self.tokens[-1][:1].isalpha()

    def _fail(self, problem: str) -> NoReturn:
        named = f", or one of the names {', '.join(self.names)}" if self.names else ""
        raise InputError(
            f"Cannot read {self.text!r:.80}: {problem}. Write a distribution such as 'beta(2,3)', "
            f"a mixture such as '0.5*beta(20,20)+0.5*beta(30,10)'{named}."
        )
