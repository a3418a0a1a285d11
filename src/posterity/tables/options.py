"""The options that settle what is ambiguous in a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any, Literal, Self

from posterity.errors import InputError, option, unknown_keyword

_CHOICES = {
    "decimal": (".", ","),
    "thousands": (",", ".", " ", "'"),
    "totals": ("keep", "drop"),
    "units_row": (True, False),
}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file.

    Attributes:
        skip: The number of lines above the header.
        decimal: The decimal mark. By default a point, unless that separates thousands.
        thousands: The mark between groups of three digits.
        encoding: The text encoding, if it is not UTF-8.
        totals: Whether to keep or drop a row that totals the others.
        sheet: A workbook's sheet, by name or by number from 1.
        units_row: Whether to leave out the row under the header, which holds units.
    """

    skip: int = 0
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    totals: Literal["keep", "drop"] | None = None
    sheet: str | int | None = None
    units_row: bool = False

    @classmethod
    def of(cls, keywords: Mapping[str, Any], verb: Callable[..., object]) -> Self:
        """The options among a verb's spare keywords. Any other is one that the verb lacks."""
        for name in keywords:
            if name not in cls.__dataclass_fields__:
                known = [*signature(verb).parameters, *cls.__annotations__]
                raise unknown_keyword(verb.__name__, name, known)
        return cls(**keywords)

    def __post_init__(self) -> None:
        if not isinstance(self.skip, int) or not 0 <= self.skip < 2**31:
            raise InputError(
                f"{option('skip', self.skip)} is not a number of lines. "
                "Give the number of lines above the header."
            )
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                allowed = " or ".join(map(repr, choices))
                raise InputError(f"{option(name, value)} is not known. Choose {allowed}.")
        if self.decimal is not None and self.decimal == self.thousands:
            raise InputError(
                f"{option('decimal')} and {option('thousands')} are both {self.decimal!r}. "
                "Give different marks."
            )

    @property
    def decimal_mark(self) -> str:
        """The decimal mark in force."""
        return self.decimal or ("," if self.thousands == "." else ".")
