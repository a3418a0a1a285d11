"""The keywords of `plan`, checked. Lists may be given as text, such as "0.01,0.02"."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from posterity.analyses.plan.design import DesignPrior
from posterity.analyses.plan.outcomes import Means, Outcome, Rates
from posterity.api.compare import compare
from posterity.api.compare.settings import likely_control, read_shares
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.discrete import Discrete
from posterity.distributions.expectation import is_smooth
from posterity.errors import InputError, option
from posterity.families.base import Family
from posterity.families.binomial import BINOMIAL
from posterity.families.normal_mean import NORMAL_MEAN
from posterity.families.priors import parse_distribution
from posterity.numerics.arrays import Floats, Mask

MOST_LOOKS = 100
MOST_VALUES = 100
_MOST_RATIO = 1_000


class Effects(NamedTuple):
    """The true effects to plan for: some `values`, or a design prior."""

    values: Floats
    prior: DesignPrior | None
    is_lift: bool

    @property
    def keyword(self) -> str:
        """The keyword that gave them."""
        return "lift" if self.is_lift else "difference"

    def differences(self, outcome: Outcome) -> Floats:
        """No effect, and then each value, as challenger - control."""
        if self.is_lift and outcome.baseline <= 0:
            raise InputError(
                f"{option('lift')} needs a {option('baseline')} above zero. Give one, or give the "
                f"effect as {option('difference')}."
            )
        differences = self.values * (outcome.baseline if self.is_lift else 1)
        low, high = outcome.bounds
        for value, truth in zip(self.values, outcome.baseline + differences, strict=True):
            if not low <= truth <= high + 1e-12:
                raise InputError(
                    f"{option(self.keyword, float(value))} makes the challenger's rate {truth:g}, "
                    "outside 0 to 1. Give effects as fractions: 0.05 for 5%."
                )
            if abs(truth - outcome.baseline) > 1e4 * min(outcome.sds):
                raise InputError(
                    f"{option(self.keyword, float(value))} is over 10,000 standard deviations. "
                    f"Give it in the same units as {option('sd')}."
                )
        return np.concatenate([[0.0], differences])


def numbers(given: Any, keyword: str, example: object, most: int = MOST_VALUES) -> Floats:
    """One finite number or a short list of them, as a flat array."""
    try:
        listed = given.split(",") if isinstance(given, str) else given
        values = np.array(listed, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        values = np.array([np.nan])
    is_list = values.ndim == 1 and 0 < values.size <= most
    if isinstance(given, bool) or not (is_list and (abs(values) < 1e100).all()):
        wanted = "a number" if most == 1 else f"a number, or a list of up to {most}"
        raise InputError(f"{option(keyword)} takes {wanted}, as in {option(keyword, example)}.")
    return values


def effects_of(difference: object, lift: object) -> Effects:
    """The effects that one of the two keywords gives."""
    if difference is not None and lift is not None:
        raise InputError(f"Give {option('difference')} or {option('lift')}, but not both.")
    is_lift = lift is not None
    given, keyword = (lift, "lift") if is_lift else (difference, "difference")
    if isinstance(given, str) and "(" in given:
        given = parse_distribution(given)
    if not isinstance(given, Distribution):
        values = np.empty(0) if given is None else numbers(given, keyword, 0.02)
        return Effects(values[values != 0], None, is_lift)
    if given.batch_shape or not given.proper or isinstance(given, Discrete):
        raise InputError(
            "A design prior is one proper distribution, such as "
            f"{option(keyword, 'normal(0.02,0.01)')}."
        )
    return Effects(np.empty(0), DesignPrior(given, is_lift), is_lift)


def outcomes_of(
    baseline: object, sd: object, known_sd: bool, lower_is_better: bool, **priors: object
) -> tuple[Outcome, ...]:
    """The outcome at each baseline: a mean if it has an `sd`, and otherwise a rate.

    `priors` holds those of `prior` and `control_prior` that were given.
    """
    arms = _priors(BINOMIAL if sd is None else NORMAL_MEAN, priors)
    if baseline is None and any(prior.proper for prior in arms):
        raise InputError(
            f"Give the control's true rate, as in {option('baseline', 0.1)}. For a mean, give "
            f"{option('sd')}, and with a prior {option('baseline')} too."
        )
    baselines = numbers(0.0 if baseline is None else baseline, "baseline", 0.1).tolist()
    doubted = partial(_doubted, lower_is_better=lower_is_better, **priors)
    if sd is not None:
        sds = _sds(sd)
        return tuple(Means(b, lower_is_better, arms, doubted, sds, known_sd) for b in baselines)
    if known_sd:
        raise InputError(f"{option('known_sd', True)} is for a mean. Give its {option('sd')}.")
    for rate in baselines:
        if not 0 < rate < 1:
            raise InputError(
                f"{option('baseline', rate)} is not a rate between 0 and 1. Give 0.1 for 10%, "
                f"or give {option('sd')} if it is a mean."
            )
    rates = Rates(baselines[0], lower_is_better, arms, doubted)
    return tuple(replace(rates, baseline=rate) for rate in baselines)


def _doubted(**keywords: Any) -> Mask:
    """`compare` itself says which data are too few, so that a plan cannot drift from it."""
    return np.asarray(compare(control=0, **keywords).doubted)


def _sds(given: object) -> tuple[float, float]:
    sds = numbers(given, "sd", 12.5, most=2)
    if sds.min() < 1e-100 or sds.max() > _MOST_RATIO * sds.min():
        raise InputError(
            f"{option('sd')} must be positive. If there are two, the control's and the "
            f"challenger's, they must be within a factor of {_MOST_RATIO:,}."
        )
    return float(sds[0]), float(sds[-1])


def _priors(family: Family[Any, Any], given: Mapping[str, object]) -> tuple[Continuous, Continuous]:
    """The control's prior and the challenger's. As in `compare`, `prior` may be a batch of both."""
    both = family.prior(given.get("prior"))
    control, challenger = (both[0], both[1]) if both.batch_shape == (2,) else (both, both)
    if "control_prior" in given:
        control = family.prior(given["control_prior"])
    for keyword, each in (("prior", challenger), ("control_prior", control)):
        if each.batch_shape or not is_smooth(each) or not (each.proper or family is NORMAL_MEAN):
            raise InputError(
                f"{option(keyword)} needs one proper density, with no point mass, such as "
                f"{option(keyword, family.remedy)}."
            )
    return control, challenger


def fractions_of(looks: object) -> Floats:
    """The share of the final size at each look, from their number or from those shares."""
    values = numbers(looks, "looks", 5, MOST_LOOKS)
    if len(values) == 1 and values[0] in range(1, MOST_LOOKS + 1):
        return np.linspace(0, 1, int(values[0]) + 1)[1:]
    if values[-1] != 1 or np.diff(values, prepend=0).min() < 0.999 / MOST_LOOKS:
        raise InputError(
            f"{option('looks')} takes a whole number up to {MOST_LOOKS}, or shares of the size "
            f"that rise to 1 by at least {1 / MOST_LOOKS:g} each, as in {option('looks', '0.5,1')}."
        )
    return values


def ratio_of(split: object) -> float:
    """The challenger's size over the control's."""
    if split is None or (isinstance(split, str) and split.strip().lower() == "equal"):
        return 1.0
    if isinstance(split, str):
        split = read_shares(split)
    if isinstance(split, Mapping):
        split = list(split.values())[:: -1 if likely_control(split) else 1]
    shares = numbers(split, "split", "1,2", most=2)
    if len(shares) < 2 or shares.min() <= 0 or shares.max() > _MOST_RATIO * shares.min():
        raise InputError(
            f"{option('split')} takes the control's share and the challenger's, within a factor of "
            f"{_MOST_RATIO:,}, as in {option('split', '90,10')}."
        )
    return float(shares[1] / shares[0])
