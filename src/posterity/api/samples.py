"""A fit's arguments, checked and reduced to a statistic. What only evidence needs can wait."""

import math
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.api import records
from posterity.api.columns import Labels, in_order
from posterity.api.model import Kind
from posterity.api.records import Axis, Record
from posterity.errors import InputError
from posterity.families.base import Family
from posterity.numerics.arrays import Floats, common_shape, quiet, require
from posterity.statistics import Estimates, Events, Moments, Trials
from posterity.statistics.arrays import as_array, as_cells, as_outcome, position_in
from posterity.statistics.rules import (
    LARGEST_MEASUREMENT,
    Rule,
    count_rules,
    enforce,
    filled_rule,
    measurement_rule,
)
from posterity.statistics.vectors import Scatter, Tallies
from posterity.statistics.waits import Waits
from posterity.tables.groups import rank_labels
from posterity.tables.memory import comparable, empty_cells


class Sample(NamedTuple):
    """A statistic, and a way to get the rest, which is needed for the evidence if `is_split`.

    That way holds on to `size` values.
    """

    statistics: Any
    record: Callable[[Family[Any, Any]], Record]
    size: int
    is_split: bool = True

    @classmethod
    def recorded(cls, statistics: Any, record: Record, is_split: bool) -> "Sample":
        """One whose rows are gone."""
        return cls(statistics, lambda _family: record, 0, is_split)


def binomial(successes: object, trials: object, *, axis: Axis = None) -> Sample:
    """Counts of successes."""
    return _counted(Trials.checked(successes, _given(trials, "trials")), axis)


def poisson(events: object, exposure: object = 1, *, axis: Axis = None) -> Sample:
    """Counts of events."""
    return _counted(Events.checked(events, exposure), axis)


def _counted(rows: Trials | Events, axis: Axis) -> Sample:
    total = rows if axis is None else rows.total(axis)
    record = partial(records.of_counts, rows, total, axis)
    return Sample(total, record, math.prod(rows.batch_shape), axis is not None)


def bernoulli(outcomes: object) -> Sample:
    """A sequence of zeros and ones."""
    rule = Rule(("outcomes",), lambda y: (y != 0) & (y != 1), "Each must be 0 or 1.")
    values = _sequence(outcomes, "outcomes", rule)
    successes = np.asarray(values.sum(axis=0))
    total = Trials(successes, np.full(successes.shape, float(len(values))))
    counts = np.stack([total.successes, total.failures], axis=-1)
    return Sample(total, partial(records.of_sequence, "counts", values, counts), values.size)


def multinomial(size: int | None, labels: Labels, counts: object, *, axis: Axis = None) -> Sample:
    """Counts of categories, which lie along the last axis: `size` of them, if that is known."""
    rows = _sequence(in_order(counts, labels, "counts"), "counts", *count_rules("counts"))
    if rows.shape[-1] != (size or max(rows.shape[-1], 2)):
        raise InputError(f"counts needs an entry for each of {size or 'two or more'} categories.")
    if axis is not None and not (isinstance(axis, int) and 0 <= axis < rows.ndim - 1):
        raise InputError(
            f"axis={axis!r} cannot pool counts of shape {rows.shape}. Give an axis from 0, and "
            "not the last, which lists the categories."
        )
    total = Tallies(rows if axis is None else rows.sum(axis=axis))
    listed = Tallies(rows[..., None, :] if axis is None else np.moveaxis(rows, axis, -2))
    return Sample(total, partial(records.of_tallies, listed, total), rows.size, axis is not None)


def distinct_labels(labels: object, name: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels in order, and each label's position among them."""
    array = np.atleast_1d(as_array(labels, name))
    flat = array.reshape(-1)
    if not flat.size:
        return flat, np.zeros(array.shape, np.intp)
    if (empty := empty_cells(flat)).any():
        place = position_in(array.shape)(int(np.argmax(empty)))
        raise InputError(f"{name} is missing{place}. Leave it out, or give it a label.")
    distinct, codes = rank_labels(comparable(flat, name))
    return distinct, codes.reshape(array.shape)


def categorical(categories: tuple[Any, ...], labels: object) -> Sample:
    """A sequence of labels, each one of `categories`."""
    distinct, codes = distinct_labels(labels, "labels")
    positions = {category: position for position, category in enumerate(categories)}
    for label in distinct.tolist():
        if label not in positions:
            raise InputError(
                f"The label {label!r} is not among the categories {list(categories)!s:.200}. "
                "List them all with categories= in the first fit."
            )
    codes = np.array([positions[label] for label in distinct.tolist()], np.intp)[codes]
    shape, size = codes.shape[1:], len(categories)
    cells = codes + size * np.arange(int(np.prod(shape))).reshape(shape)
    counts = np.bincount(cells.reshape(-1), minlength=size * int(np.prod(shape)))
    total = Tallies(counts.reshape(*shape, size).astype(np.float64))
    # Numbers stand for themselves, so that the same counts under another family are recognised.
    numeric = all(isinstance(category, int | float) for category in categories)
    names = [c if numeric else zlib.crc32(ascii(c).encode()) >> 8 for c in categories]
    kind: Kind = "counts" if numeric else "categories"
    record = partial(records.of_sequence, kind, np.array(names, float)[codes], total.counts)
    return Sample(total, record, codes.size)


def exponential(times: object, observed: object = None) -> Sample:
    """A sequence of waiting times."""
    rows = Waits.from_arguments(times=np.atleast_1d(as_cells(times, "times")), observed=observed)
    total = Events(np.asarray(rows.events.sum(axis=0)), np.asarray(rows.exposure.sum(axis=0)))
    return Sample(total, partial(records.of_waits, rows), rows.events.size, False)


@quiet
def normal(values: object) -> Sample:
    """A sequence of measurements."""
    rows = np.atleast_1d(as_cells(values, "values"))
    scatter = Scatter.of_rows(np.moveaxis(rows, 0, -1)[..., None])
    total = Moments(scatter.count, scatter.mean[..., 0], scatter.products[..., 0, 0])
    # No value is farther from the mean than the root of the squares, so these vouch for them all.
    if not (abs(total.mean) + np.sqrt(total.squares) < LARGEST_MEASUREMENT / 2).all():
        _sequence(rows, "values", measurement_rule("values"))
    return Sample(total, partial(records.of_measurements, "values", rows), rows.size, False)


def normal_mean(values: object, sd: object) -> Sample:
    """A sequence of measurements, each with a known standard deviation."""
    measured = _sequence(values, "values", measurement_rule("values"))
    spread = as_cells(_given(sd, "sd"), "sd")
    require((spread > 1e-140) & (spread < 1e140), "sd", spread, "positive and finite")
    common_shape(values=measured.shape, sd=spread.shape)
    rows = Estimates(*np.broadcast_arrays(measured, spread))
    total = rows.total(0)
    return Sample(total, partial(records.of_estimates, rows, total), measured.size)


def normal_mean_at(common: object, values: object, sd: object = None) -> Sample:
    """More measurements, whose standard deviation is by default the `common` one."""
    return normal_mean(values, common if sd is None else sd)


def mvnormal(size: int | None, labels: Labels, rows: object) -> Sample:
    """A sequence of vectors, each of `size` measurements if that is given."""
    rows = in_order(rows, labels, "rows")
    values = np.atleast_2d(_sequence(rows, "rows", measurement_rule("rows")))
    if values.shape[-1] != (size or values.shape[-1]) or not values.shape[-1]:
        raise InputError(f"rows has {values.shape[-1]} columns, but it needs {size or 'some'}.")
    total = Scatter.of_rows(np.moveaxis(values, 0, -2))
    return Sample(total, partial(records.of_vectors, values), values.size, False)


def _sequence(given: object, name: str, *rules: Rule) -> Floats:
    values = np.atleast_1d(as_outcome(given, name, name))
    enforce((filled_rule(name), *rules), {name: values}, position_in(values.shape), {})
    return values


def _given(value: object, name: str) -> object:
    if value is None:
        raise InputError(f"{name} is None, but it must be a number or an array of numbers.")
    return value
