"""The likelihood of rates or counts as a sum over groups, in which nothing large cancels."""

from collections.abc import Callable

import numpy as np

from posterity.families.pseudo_data import pseudo_data_for
from posterity.numerics.arrays import Floats, in_chunks
from posterity.numerics.interpolation import Cloud
from posterity.statistics import Events, Trials

_MANY_GROUPS = 1000
_BLOCK = 32768
_NODES_AT_ONCE = 64
_TERM_ERROR = 1e-9


class GroupSums:
    """Σ repeats · log_pmf(count, size, t, s), at any nodes.

    From one node (t, s) to another, a group's term changes by a smooth function of its log size
    and of its standardised distance from the pooled rate. A few made-up groups then stand for many.
    """

    def __init__(
        self,
        log_pmf: Callable[[Floats, Floats, Floats, Floats], Floats],
        members: Trials | Events,
        repeats: Floats,
        t: Floats,
        s: Floats,
    ) -> None:
        counts, sizes = members.fields.values()
        self._log_pmf, self._origin, self._kind = log_pmf, (t, s), pseudo_data_for(members)
        self._counts, self._sizes, self._repeats = (x[sizes > 0] for x in (counts, sizes, repeats))
        self._cloud = None
        if len(self._counts) >= _MANY_GROUPS:
            self._centre = self._kind.stabilise(np.asarray(counts @ repeats / (sizes @ repeats)))
            gaps = self._kind.stabilise(self._counts / self._sizes) - self._centre
            points = np.stack([np.log(self._sizes), gaps * np.sqrt(self._sizes)])
            self._cloud = Cloud(points, self._repeats)
            self._at_origin = self._log_pmf(self._counts, self._sizes, t, s) @ self._repeats

    def __call__(self, t: Floats, s: Floats) -> Floats:
        """The sum at flat lists of nodes."""

        def exactly(nodes: slice) -> Floats:
            terms = self._log_pmf(self._counts, self._sizes, t[nodes, None], s[nodes, None])
            return terms @ self._repeats

        if self._cloud is None:
            return in_chunks(exactly, len(t), _BLOCK // len(self._counts))
        blocks = (
            slice(first, first + _NODES_AT_ONCE) for first in range(0, len(t), _NODES_AT_ONCE)
        )
        changes = [self._change(self._cloud, t[b, None], s[b, None]) for b in blocks]
        return np.asarray(self._at_origin + np.concatenate(changes))

    def _change(self, cloud: Cloud, t: Floats, s: Floats) -> Floats:
        def terms(points: Floats) -> Floats:
            sizes = np.exp(points[0])
            counts = sizes * self._kind.restore(self._centre + points[1] / np.sqrt(sizes))
            return self._log_pmf(counts, sizes, t, s) - self._log_pmf(counts, sizes, *self._origin)

        return cloud.total(terms, _TERM_ERROR)
