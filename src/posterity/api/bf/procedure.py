"""A test in two halves: its data to a summary, and that to a result."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeVar

from posterity.api.bf.cells import Cells
from posterity.api.bf.settings import SHARED, Given, Settings
from posterity.api.bf.tested import Tested
from posterity.api.recipe import Analysis, Recipe
from posterity.api.verbs import verb_named
from posterity.errors import InputError, option
from posterity.numerics.arrays import quiet
from posterity.tables.options import ReadOptions

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields

_S = TypeVar("_S")
_PLAIN = ReadOptions()


class Testing(Analysis[_S]):
    """What the analyses of all tests share.

    Args:
        name: The public function's.
        build: Gives the result from a summary, its `Settings` and the test's own options. A
            saved file may lack those that have defaults.
    """

    def __init__(self, name: str, build: Callable[..., Any]) -> None:
        self.name, self._build, self._options = name, build, _keywords(build)
        self._optional = {"alternative", *(getattr(build, "__kwdefaults__", None) or ())}

    @abstractmethod
    def read(self, data: object, columns: Mapping[str, Any], like: _S | None = None) -> _S:
        """Summarise the first rows, or further ones."""

    def call(self, columns: Mapping[str, Any], options: Mapping[str, Any], spare: Any) -> Any:
        """The function's result, from its own keywords and the shared ones in `spare`."""
        options = {**options, **{name: spare.pop(name, value) for name, value in SHARED.items()}}
        data = spare.pop("data", None)
        columns = {k: value for k, value in (*columns.items(), *spare.items()) if value is not None}
        return Recipe.of(self, self.read(data, columns), data, columns, options).fit()

    def reading(self, spare: Mapping[str, Any]) -> ReadOptions:
        """The keywords that are left over, which must say how to read a file."""
        return ReadOptions.of(spare, verb_named(self.name)) if spare else _PLAIN

    @quiet
    def fit(self, summary: _S, options: Mapping[str, Any]) -> Any:
        for name in options.keys() ^ {*self._options, *SHARED}:
            if name not in self._optional:
                raise InputError(f"The options of {self.name} are wrong at {option(name)}.")
        own = {name: options[name] for name in self._options if name in options}
        return self._build(summary, Settings.of(options), **own)


class Procedure(Testing[Cells]):
    """A test whose data come down to one statistic for each group.

    Args:
        summarise: Gives `Cells` from what is `Given` and the keywords that hold or name data.
        kind: The type of their statistics.
        axes: The length of each axis of groups, or None where any will do.
    """

    def __init__(
        self,
        name: str,
        summarise: Callable[..., Cells],
        build: Callable[..., Tested],
        kind: type,
        axes: tuple[int | None, ...] = (),
    ) -> None:
        super().__init__(name, build)
        self._summarise, self._columns = summarise, _keywords(summarise)
        self._kind, self._axes = kind, axes

    @quiet
    def read(self, data: object, columns: Mapping[str, Any], like: Cells | None = None) -> Cells:
        spare = dict(columns)
        own = {name: spare.pop(name, None) for name in self._columns}
        return self._summarise(Given(data, spare.pop("within", None), self.reading(spare)), **own)

    def merge(self, first: Cells, second: Cells) -> Cells:
        from posterity.api.bf.merging import merged

        return merged(first, second)

    def store(self, summary: Cells) -> Mapping[str, Any]:
        from posterity.api.bf.storing import store_cells

        return store_cells(summary)

    def restore(self, stored: "Fields") -> Cells:
        from posterity.api.bf.storing import restore_cells

        if "reported" not in stored.values:
            return restore_cells(stored, self._kind, self._axes)
        stored.only("reported", "paired")
        reported = stored.part("reported")
        reported.only(*{"t", "r", "n", "n2"}.intersection(self._columns))
        stored.require(reported.values, "reported", "hold a statistic and its sample size")
        cells = self.read(None, {name: reported.floats(name) for name in reported.values})
        return replace(cells, paired=stored.get("paired", bool))

    def attach(self, summary: Cells, data: object, columns: Mapping[str, Any]) -> Cells:
        from posterity.api.bf.merging import attached

        return attached(summary, self.read(data, named_columns(columns)))


def named_columns(columns: Mapping[str, Any]) -> Mapping[str, Any]:
    """A recipe's columns, if they can be found again in a table."""
    for keyword in (keyword for keyword, name in columns.items() if name is None):
        raise InputError(
            f"The test was given {option(keyword)} as values, and not as a column's name, so "
            f"{option('data')} cannot give its rows. Run the test again."
        )
    return columns


def _keywords(function: Callable[..., Any]) -> tuple[str, ...]:
    parameters = signature(function).parameters.values()
    return tuple(p.name for p in parameters if p.kind is p.KEYWORD_ONLY)
