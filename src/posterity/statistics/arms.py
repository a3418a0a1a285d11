"""A study's treated arm and its control arm, side by side."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats
from posterity.statistics.base import Statistic
from posterity.statistics.centred import Centred
from posterity.statistics.moments import Moments
from posterity.statistics.rules import Rule, Values
from posterity.statistics.trials import Trials

_CONTROL = "control_"
_Arm = TypeVar("_Arm", bound=Statistic)


def _prefixed(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(_CONTROL + name for name in names)


def _for_both(rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
    return (*rules, *(replace(rule, keywords=_prefixed(rule.keywords)) for rule in rules))


def _of_control(columns: Mapping[str, Values]) -> dict[str, Values]:
    return {k.removeprefix(_CONTROL): v for k, v in columns.items() if k.startswith(_CONTROL)}


def _joined(treated: Mapping[str, Values], control: Mapping[str, Values]) -> dict[str, Values]:
    return {**treated, **dict(zip(_prefixed(control), control.values(), strict=True))}


@dataclass(frozen=True, eq=False)
class TwoArms(Centred, Generic[_Arm]):
    """Two statistics of one kind. The control's keywords and fields begin with "control_"."""

    arm: ClassVar[type[Statistic]]

    @property
    def treated(self) -> _Arm:
        """The treated arm."""
        return self._arm_of(self.fields)

    @property
    def control(self) -> _Arm:
        """The control arm."""
        return self._arm_of(_of_control(self.fields))

    def _arm_of(self, fields: Mapping[str, Floats]) -> _Arm:
        return cast(
            "_Arm", self.arm(**{k: fields[k] for k in self.arm.__dataclass_fields__ if k in fields})
        )

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return _for_both(cls.arm.rules(keywords))

    @classmethod
    def field_rules(cls) -> tuple[Rule, ...]:
        return _for_both(cls.arm.field_rules())

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        return _joined(cls.arm.of_rows(columns), cls.arm.of_rows(_of_control(columns)))

    @classmethod
    def summands(cls, columns: Mapping[str, Values], centre: Values) -> dict[str, Values]:
        control = cls.arm.summands(_of_control(columns), columns.get("second_centre"))
        return _joined(cls.arm.summands(columns, centre), control)

    @classmethod
    def of_sums(cls, sums: Mapping[str, Floats]) -> Self:
        control = cls.arm.of_sums(
            {**_of_control(sums), "centre": sums.get("second_centre", np.zeros(()))}
        )
        return cls(**_joined(cls.arm.of_sums(sums).fields, control.fields))

    def is_precise_from(self, sums: Mapping[str, Floats]) -> bool:
        return self.treated.is_precise_from(sums) and self.control.is_precise_from(
            _of_control(sums)
        )

    def pooled(self, groups: NDArray[np.intp], size: int) -> Self:
        arms = (arm.pooled(groups, size).fields for arm in (self.treated, self.control))
        return type(self)(**_joined(*arms))


@dataclass(frozen=True, eq=False)
class TwoArmTrials(TwoArms[Trials]):
    """Successes out of trials in each arm."""

    successes: Floats
    trials: Floats
    control_successes: Floats
    control_trials: Floats

    arm = Trials
    spellings = (("successes", "trials", "control_successes", "control_trials"),)
    counts = spellings[0]


@dataclass(frozen=True, eq=False)
class TwoArmMoments(TwoArms[Moments]):
    """The count, mean and centred sum of squares of each arm."""

    count: Floats
    mean: Floats
    squares: Floats
    control_count: Floats
    control_mean: Floats
    control_squares: Floats

    arm = Moments
    spellings = (("mean", "sd", "n", "control_mean", "control_sd", "control_n"),)
    counts = ("n", "count", "control_n", "control_count")
    centred = ("mean", "control_mean")
    spreads = (("sd", "n"), ("control_sd", "control_n"))
