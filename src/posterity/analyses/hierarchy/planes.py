"""Coordinates in which the posterior of a rate is a smooth function of a group's count and size."""

import copy
from functools import cached_property

import numpy as np

from posterity.analyses.hierarchy.conjugate import CountedModel
from posterity.analyses.hierarchy.model import Model, Plane
from posterity.numerics.arrays import Floats, Indices, in_chunks

_CHUNK = 32768
_TINY_COUNT = 0.05


class CountedPlanes:
    """A group's log size, and how unusual its count is for that size.

    Counts are offset by the least that any node adds, so every point is a valid posterior.
    """

    def __init__(self, model: CountedModel, t: Floats, s: Floats) -> None:
        pseudo = np.array(model.pseudo_counts(t, s))
        self._model, self._least = model, pseudo.min(axis=1)
        self._per_unit = model.per_unit(t.mean(keepdims=True))
        self._rare = model.rarer_outcome(t.mean())
        self._one_event = 1 / self._per_unit[self._rare]
        self._excess = 1 / np.median(pseudo[self._rare])

    def holding(self, members: Indices) -> list[Plane]:
        """One plane, unless the nodes add so little that groups with no events lie far apart."""
        if self._least[self._rare] > _TINY_COUNT:
            return [Plane(slice(None), self._points(members), self._at)]
        rare = (self._model.counts, self._model.others)[self._rare][members]
        some, none = np.flatnonzero(rare), np.flatnonzero(rare == 0)
        line = np.log1p(self._model.sizes[members[none]] / self._least_size) * [[1], [0]]
        planes = (
            Plane(some, self._points(members[some]), self._at),
            Plane(none, line, self._at_none),
        )
        return [plane for plane in planes if plane.points.size]

    @cached_property
    def _least_size(self) -> float:
        sizes = self._model.sizes
        return float(sizes.min(initial=self._one_event[0], where=sizes > 0))

    def _usual(self, sizes: Floats) -> tuple[Floats, Floats]:
        """The ratio of the posterior's two parameters at each size, and the sd of its log."""
        (count, other), least = self._per_unit, self._least
        expected = sizes / self._one_event
        variance = (expected + 1) * (1 + self._excess * expected)
        spread = np.sqrt(variance) / (expected + (least[self._rare] + 1))
        return (sizes * count + least[0]) / (sizes * other + least[1]), spread

    def _points(self, members: Indices) -> Floats:
        model, least = self._model, self._least

        def of_chunk(chunk: slice) -> Floats:
            sizes, counts, others = (
                x.take(members[chunk]) for x in (model.sizes, model.counts, model.others)
            )
            usual, spread = self._usual(sizes)
            unusual = np.log((counts + least[0]) / ((others + least[1]) * usual)) / spread
            return np.array([np.log1p(sizes / self._one_event), unusual]).T

        return np.ascontiguousarray(in_chunks(of_chunk, len(members), _CHUNK).T)

    def _at(self, points: Floats) -> Model:
        sizes = self._one_event * np.expm1(points[0])
        usual, spread = self._usual(sizes)
        log_ratio = np.log(usual) + spread * points[1]
        second = self._model.second_parameter(log_ratio, sizes, self._least)
        both = np.array([second * np.exp(log_ratio), second])
        least = self._least[:, None]
        return self._with(*(np.maximum(both, 1e-9 * least) - least))

    def _at_none(self, points: Floats) -> Model:
        sizes = self._least_size * np.expm1(points[0])
        return self._with(sizes, 0 * sizes) if self._rare else self._with(0 * sizes, sizes)

    def _with(self, counts: Floats, others: Floats) -> Model:
        moved = copy.copy(self._model)
        moved.counts, moved.others = counts, others
        return moved
