"""What the parsers of priors and of formulas share: a text's tokens, taken one at a time."""

import re
from abc import ABC, abstractmethod
from typing import NoReturn


class Tokens(ABC):
    """The base of a recursive descent parser.

    Attributes:
        tokens: Those that are left, the next one last. Two empty ones mark the end.
    """

    def __init__(self, text: str, token: re.Pattern[str]) -> None:
        self.text = text
        self.tokens: list[str] = ["", "", *reversed(token.findall(text))]

    @abstractmethod
    def _fail(self, problem: str) -> NoReturn:
        """Raise an `InputError` that shows what can be written."""

    def _accept(self, *symbols: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in symbols else ""

    def _require(self, *symbols: str) -> str:
        return self._accept(*symbols) or self._expected(repr(symbols[0]))

    def _decimal(self, spelling: re.Pattern[str], wanted: str = "a number") -> float:
        if not spelling.fullmatch(self.tokens[-1]):
            self._expected(wanted)
        return float(self.tokens.pop())

    def _expected(self, wanted: str) -> NoReturn:
        found = f"{self.tokens[-1]!r:.40}" if self.tokens[-1] else "the end"
        self._fail(f"expected {wanted} but found {found}")
