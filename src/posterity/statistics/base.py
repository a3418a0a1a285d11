"""What every statistic shares: indexing, merging and checked construction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.numerics.arrays import Floats
from posterity.statistics.arrays import as_outcome, broadcast, position_in
from posterity.statistics.rules import LARGEST_COUNT, TOO_LARGE, Rule, Values, enforce, filled_rule


@dataclass(frozen=True, eq=False)
class Statistic(ABC):
    """A batch of summaries, one float64 array a field, all of the batch's shape.

    A subclass declares its fields, the keywords it is made from, its `rules` and `of_rows`.
    Fields merge by addition; one that merges otherwise is `Centred`, and overrides `pooled`, and
    for engines, which only add, `summands` and `of_sums`.

    Attributes:
        spellings: Each set of keywords that gives this outcome.
        counts: The keywords and fields that hold whole numbers.
        centred: The keywords whose sums an engine must take about a centre, to keep their digits.
        degree: The highest power of a distance from that centre that is summed.
        spreads: Each keyword of a spread, with that of its count. One value needs no spread.
        diagnostic: The fields that serve only checks, and say nothing of the totals.
    """

    spellings: ClassVar[tuple[tuple[str, ...], ...]]
    counts: ClassVar[tuple[str, ...]] = ()
    centred: ClassVar[tuple[str, ...]] = ()
    degree: ClassVar[int] = 2
    spreads: ClassVar[tuple[tuple[str, str], ...]] = ()
    diagnostic: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @abstractmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        """What a row must satisfy, given these keywords."""

    @classmethod
    def field_rules(cls) -> tuple[Rule, ...]:
        """What the fields of a summary satisfy. By default, they are a row's keywords."""
        return cls.rules(cls.__match_args__)

    @classmethod
    @abstractmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        """Each field for single rows, from the columns by keyword."""

    @classmethod
    def summands(cls, columns: Mapping[str, Values], centre: Values) -> dict[str, Values]:
        """What an engine adds up over each group's rows."""
        return cls.of_rows(columns)

    @classmethod
    def of_sums(cls, sums: Mapping[str, Floats]) -> Self:
        """The statistic from the sums of `summands`, and from their "centre" if they have one."""
        return cls(**{field.name: sums[field.name] for field in fields(cls)})

    def is_precise_from(self, sums: Mapping[str, Floats]) -> bool:
        """Whether the centre of these sums was near enough to each group to keep its digits."""
        return True

    @classmethod
    def completed(cls, columns: dict[str, Floats]) -> dict[str, Floats]:
        """The columns, with zero for the empty spread of a single value."""
        return columns | {
            spread: np.where(np.isnan(columns[spread]) & (columns[n] == 1), 0.0, columns[spread])
            for spread, n in cls.spreads
            if spread in columns
        }

    @classmethod
    def from_arguments(cls, **arguments: object) -> Self:
        """Validate and broadcast arrays of any shape. None means not given; NaN is an error."""
        columns = broadcast(
            {name: as_outcome(v, name, name) for name, v in arguments.items() if v is not None}
        )
        rules, columns = cls._argument_rules(tuple(columns)), cls.completed(columns)
        enforce(rules, columns, position_in(next(iter(columns.values())).shape), {})
        return cls(**{name: np.asarray(field) for name, field in cls.of_rows(columns).items()})

    @classmethod
    @cache
    def _argument_rules(cls, keywords: tuple[str, ...]) -> tuple[Rule, ...]:
        if set(keywords) not in map(set, cls.spellings):
            raise InputError(f"Give {' and '.join(cls.spellings[0])}.")
        return *map(filled_rule, keywords), *cls.rules(keywords)

    @property
    def fields(self) -> dict[str, Floats]:
        """The arrays, by name."""
        return vars(self).copy()

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape of the batch."""
        first: Floats = next(iter(vars(self).values()))
        return np.shape(first)

    def __getitem__(self, index: Any) -> Self:
        return self._map(lambda field: np.asarray(field[index]))

    def __add__(self, other: Self) -> Self:
        """The summary of both data sets together. Batches broadcast."""
        if type(other) is not type(self):
            return NotImplemented
        sums = {
            name: np.asarray(field + getattr(other, name)) for name, field in vars(self).items()
        }
        return type(self)(**sums).within_limits()

    def total(self, axis: int | tuple[int, ...] | None = None) -> Self:
        """Pool along the given axes, or the whole batch."""
        shape = self.batch_shape
        try:
            axes = np.lib.array_utils.normalize_axis_tuple(
                tuple(range(len(shape))) if axis is None else axis, len(shape)
            )
        except (TypeError, ValueError):
            raise InputError(f"axis={axis!r} is not an axis of data of shape {shape}.") from None
        kept = [length for i, length in enumerate(shape) if i not in axes]
        size = int(np.prod(kept))
        groups = np.broadcast_to(np.expand_dims(np.arange(size).reshape(kept), axes), shape)
        pooled = self._map(np.ravel).pooled(groups.ravel(), size)
        return pooled._map(lambda field: field.reshape(kept))

    def pooled(self, groups: NDArray[np.intp], size: int) -> Self:
        """Merge a 1-D batch into `size` summaries; `groups` says which one each entry joins."""
        sums = self._map(lambda x: np.bincount(groups, x, size).astype(np.float64, copy=False))
        return sums.within_limits()

    def within_limits(self) -> Self:
        """Refuse totals that are too large to be exact."""
        for name, field in vars(self).items():
            if name in self.counts and np.count_nonzero(field > LARGEST_COUNT):
                raise InputError(
                    f"The {name} add up to {field.max():.3g}. {TOO_LARGE} "
                    "Check that the values are counts."
                )
        return self

    def _map(self, function: Callable[[Floats], Floats]) -> Self:
        return type(self)(**{name: function(field) for name, field in self.fields.items()})
