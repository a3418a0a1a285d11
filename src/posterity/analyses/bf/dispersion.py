"""Tests of counts whose rows vary more than they should, by quasi-likelihood."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.dispersion import Dispersion, discounted
from posterity.errors import option
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.render.check import FALSE_ALARMS, NOTABLE_RATIO, Check
from posterity.render.words import number
from posterity.statistics import Events, Trials
from posterity.statistics.dispersion import EventRows, TrialRows

_MATCHED_TAIL = 0.995
_FEWEST_DOF = 1.0


def allowing(build: Callable[[Any], Test], given: float | None, data: Trials | Events) -> Test:
    """The test, with the counts divided by the dispersion that is `given` or that they show."""
    test, factors = build(discounted(data, 1.0)), dispersions(data, given)
    if not np.any(factors > 1):
        return test
    words = f"{test.likelihood}, widened for overdispersion"
    design = (*test.design, f"counts divided by {number(factors.max(), 2)} for overdispersion")
    fewer = build(discounted(data, factors))
    return replace(fewer, likelihood=words, statistics=test.statistics, design=design)


@quiet
def dispersions(data: Trials | Events, given: float | None) -> Floats:
    """Each test's φ, which is 1 unless its rows clearly vary more.

    An estimate is raised so that a 99% interval is as wide as Student's for so few rows.
    """
    if given is not None or (seen := _seen(data)) is None or not (clear := _is_clear(seen)).any():
        return np.full(data.batch_shape[0], given or 1.0)
    return np.where(clear, seen.widened(_MATCHED_TAIL), 1.0)


def notes(data: Trials | Events, given: float | None) -> tuple[str, ...]:
    """What was done about overdispersion, if anything."""
    factors = dispersions(data, given)
    if not (count := int((factors > 1).sum())):
        return ()
    if given is not None:
        return (f"The counts were taken to have {number(given)} times the model's variance.",)
    where = f"In {count:,} of {len(factors):,} tests, the" if len(factors) > 1 else "The"
    paired = (
        " If the groups share their days or sites, this hides real effects: use compare, and name "
        f"that column with {option('within')}."
    ) * (data.batch_shape[1:] == (2,))
    return (
        f"{where} rows of a group vary more than the model allows, so the counts were taken to "
        f"have {'up to ' * (count > 1)}{number(factors.max(), 2)} times its variance. "
        f"{option('dispersion', 1)} takes them as they are.{paired}",
    )


@quiet
def check(data: Trials | Events, given: float | None) -> Check:
    """Whether the rows vary more than the test allowed for."""
    name, seen = "overdispersion", _seen(data)
    if seen is None or not (seen.dof >= _FEWEST_DOF).any():
        return Check(name, "skipped", "It takes several rows of counts in a group.")
    if given is None:
        return Check(name, "ok", "The test allows for any clear variation between rows.")
    seen = seen._replace(ratio=seen.ratio / given)
    if not (clear := _is_clear(seen, len(seen.ratio))).any():
        return Check(name, "ok", "The counts vary between rows no more than the test allows.")
    finding = (
        f"The counts vary {number(seen.ratio[clear].max())} times as much between rows as the "
        "test allows, so the factor is overconfident."
    )
    return Check(name, "flag", finding, f"Leave out {option('dispersion')}.")


def _seen(data: Trials | Events) -> Dispersion | None:
    """What each test's rows show. Totals that were typed show nothing."""
    if not isinstance(data, TrialRows | EventRows):
        return None
    return Dispersion.of(data._map(lambda field: field.reshape(len(field), -1))).pooled()


def _is_clear(seen: Dispersion, tests: int = 1) -> Mask:
    notable = (seen.ratio > NOTABLE_RATIO) & (seen.dof >= _FEWEST_DOF)
    return notable & (seen.chance() * tests < FALSE_ALARMS) if notable.any() else notable
