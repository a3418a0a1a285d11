"""Reading formulas such as ``log(y) ~ a * b + poly(x, 3)`` (Wilkinson and Rogers 1973)."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NoReturn

from posterity.errors import InputError
from posterity.formulas.terms import FUNCTIONS, Formula, Term, Variable
from posterity.tokens import Tokens

MOST_COLUMNS = 5_000
HIGHEST_DEGREE = 30
_LONGEST = 200_000
_DEEPEST = 20
_TOKEN = re.compile(r"`(?:[^`]|``)+`|[\w.]+|\*\*|\S")
_NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")
_CALLS = (*FUNCTIONS, "poly", "factor", "C", "I")
_POWER = ("^", "**")


def columns_in(text: str) -> list[str]:
    """The columns that a formula names, as it spells them. This also checks its grammar."""
    named: dict[str, str] = {}
    parse(text, lambda name: named.setdefault(name, name))
    return list(named)


def parse(
    text: str,
    find: Callable[[str], str] = str,
    columns: Sequence[str] = (),
    labels: Collection[str] = (),
) -> Formula:
    """The formula that `text` spells.

    Args:
        text: The formula.
        find: Gives the table's own name for a column.
        columns: What "." stands for, apart from the response.
        labels: The columns that hold text, which are factors unless the formula computes with them.

    Example:
        >>> from posterity.formulas.terms import term_name
        >>> [term_name(term) for term in parse("y ~ M.F * log(`unit price`)").terms]
        ['M.F', 'log(unit price)', 'M.F:log(unit price)']
    """
    if len(text) > _LONGEST:
        raise InputError(f"A formula can have at most {_LONGEST:,} characters. Use '.' for many.")
    return _Parser(text, find, columns, labels).formula()


class _Parser(Tokens):
    """Recursive descent over this grammar::

    formula  = variable "~" sum
    sum      = ["-"] part {("+" | "-") part}
    part     = "0" | "1" | product {"*" product}
    product  = power {":" power}
    power    = ("(" sum ")" | ".") ["^" whole] | variable
    variable = "factor(" column ")" | "poly(" value "," whole ["," "raw=True"] ")" | value
    value    = column | function "(" value ")" | "I(" value ["^" number] ")"
    """

    def __init__(
        self, text: str, find: Callable[[str], str], columns: Sequence[str], labels: Collection[str]
    ) -> None:
        super().__init__(text, _TOKEN)
        self.find, self.columns, self.labels = find, columns, labels
        self.intercept, self.depth = True, 0

    def formula(self) -> Formula:
        response = self._variable()
        if response.form in ("poly", "powers"):
            self._fail("the response must be one column")
        self.others = [
            (self._typed(Variable(name)),) for name in self.columns if name != response.column
        ]
        self._require("~")
        terms = self._sum()
        if self.tokens[-1]:
            self._expected("'+', '-', '*', ':' or the end")
        if any(response in term for term in terms):
            self._fail(f"the response {response.inner!r} is also among the predictors")
        return Formula(response, tuple(sorted(terms, key=len)), self.intercept)

    def _sum(self) -> list[Term]:
        terms: dict[frozenset[Variable], Term] = {}
        sign = self._accept("-") or "+"
        while sign:
            if constant := self._accept("0", "1"):
                self.intercept = (constant == "1") == (sign == "+")
            for term in [] if constant else self._part():
                if sign == "+":
                    terms.setdefault(frozenset(term), term)
                else:
                    terms.pop(frozenset(term), None)
            self._limit(len(terms))
            sign = self._accept("+", "-")
        return list(terms.values())

    def _part(self) -> list[Term]:
        terms = self._product()
        while self._accept("*"):
            others = self._product()
            terms = self._distinct([*terms, *others, *self._crossed(terms, others)])
        return terms

    def _product(self) -> list[Term]:
        terms = self._power()
        while self._accept(":"):
            terms = self._crossed(terms, self._power())
        return terms

    def _power(self) -> list[Term]:
        if self._accept("."):
            base: list[Term] = list(self.others)
        elif self.tokens[-1] == "(":
            self._open()
            base = self._sum()
            self._close()
        else:
            variable = self._variable()
            if self.tokens[-1] in _POWER:  # R would silently drop the power
                self._fail(f"a power is written I({variable.inner}^2) or poly({variable.inner}, 2)")
            return [(variable,)]
        terms = base
        for _ in range(self._whole("an order") - 1 if self._accept(*_POWER) else 0):
            terms = self._distinct([*terms, *self._crossed(terms, base)])
        return terms

    def _crossed(self, left: list[Term], right: list[Term]) -> list[Term]:
        self._limit(len(left) * len(right) // 8)
        return self._distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)

    def _distinct(self, terms: Iterable[Term]) -> list[Term]:
        found: dict[frozenset[Variable], Term] = {}
        for term in terms:
            found.setdefault(frozenset(term), term)
        self._limit(len(found))
        return list(found.values())

    def _variable(self) -> Variable:
        name = self.tokens[-1]
        if self.tokens[-2] != "(" or name not in ("poly", "factor", "C"):
            return self._typed(self._value())
        self.tokens.pop()
        self._open()
        variable = self._polynomial() if name == "poly" else Variable(self._column(), form="factor")
        self._close()
        return variable

    def _typed(self, variable: Variable) -> Variable:
        is_text = variable.column in self.labels and not variable.steps
        return replace(variable, form="factor") if is_text else variable

    def _polynomial(self) -> Variable:
        variable = self._value()
        self._require(",")
        if self._accept("degree"):
            self._require("=")
        degree, raw = self._whole("a degree"), False
        if self._accept(","):
            self._require("raw")
            self._require("=")
            raw = self._require("True", "TRUE", "False", "FALSE").startswith("T")
        return replace(variable, form="powers" if raw else "poly", degree=degree)

    def _value(self) -> Variable:
        if self.tokens[-2] != "(" or not self.tokens[-1][:1].isalpha():
            return Variable(self._column())
        name = self.tokens.pop()
        if name not in FUNCTIONS and name != "I":
            self._fail(f"{name!r:.40} cannot be used there (the functions are {', '.join(_CALLS)})")
        self._open()
        variable = self._value()
        if name != "I":
            variable = replace(variable, steps=(*variable.steps, name))
        elif self._accept(*_POWER):
            power = (-1 if self._accept("-") else 1) * self._decimal(_NUMBER)
            variable = replace(variable, steps=(*variable.steps, power))
        self._close()
        return variable

    def _column(self) -> str:
        token = self.tokens[-1]
        if len(token) > 2 and token[0] == "`":
            return self.find(self.tokens.pop()[1:-1].replace("``", "`"))
        if not re.search(r"\w", token) or _NUMBER.fullmatch(token):
            self._expected("a column")
        return self.find(self.tokens.pop())

    def _whole(self, what: str) -> int:
        if self.tokens[-1] not in map(str, range(1, HIGHEST_DEGREE + 1)):
            self._expected(f"{what} from 1 to {HIGHEST_DEGREE}")
        return int(self.tokens.pop())

    def _open(self) -> None:
        self._require("(")
        self.depth += 1
        if self.depth > _DEEPEST:
            self._fail(f"it has more than {_DEEPEST} levels of brackets")

    def _close(self) -> None:
        self._require(")")
        self.depth -= 1

    def _limit(self, count: int) -> None:
        if count > MOST_COLUMNS:
            raise InputError(
                f"The formula {self.text!r:.80} has more than {MOST_COLUMNS:,} terms, which is the "
                "limit. Use fewer columns or interactions."
            )

    def _fail(self, problem: str) -> NoReturn:
        raise InputError(
            f"Cannot read the formula {self.text!r:.80}: {problem}. Write one such as "
            "'y ~ a + log(b)', with backticks around an odd name: `unit price`."
        )
