"""Keeping a few of very many models: the best, and a sample that stands for all."""

import numpy as np

from posterity.numerics.arrays import Floats, Indices

_STRIDE = 61  # a prime, so that it follows no pattern in the models' codes
_LIGHT = float(np.log(_STRIDE))


class Leaders:
    """The models with the highest keys so far.

    Attributes:
        threshold: The highest key that was turned away.
    """

    def __init__(self, count: int) -> None:
        self._count, self.threshold = count, -np.inf
        self._codes, self._logs, self._keys = np.empty(0, np.intp), np.empty(0), np.empty(0)

    def offer(self, codes: Indices, log_weights: Floats) -> None:
        """Consider some models, whose keys are their log weights."""
        entrants = np.flatnonzero(log_weights > self.threshold)
        self._admit(codes[entrants], log_weights[entrants], log_weights[entrants])

    def ranked(self) -> tuple[Indices, Floats]:
        """Their codes and log weights, the heaviest first."""
        order = np.argsort(-self._logs)
        return self._codes[order], self._logs[order]

    def _admit(self, codes: Indices, logs: Floats, keys: Floats) -> None:
        if not len(keys):
            return
        codes, logs = np.append(self._codes, codes), np.append(self._logs, logs)
        keys = np.append(self._keys, keys)
        if len(keys) > self._count:
            order = keys.argpartition(-self._count - 1)[-self._count - 1 :]
            self.threshold = keys[order[0]]
            codes, logs, keys = codes[order[1:]], logs[order[1:]], keys[order[1:]]
        self._codes, self._logs, self._keys = codes, logs, keys


class PrioritySample(Leaders):
    """A key is a log weight plus an exponential variable.

    Every model above the threshold is kept. Counting the others that are kept as if they were at it
    makes every sum over the sample unbiased.
    """

    def __init__(self, count: int, seed: int) -> None:
        super().__init__(count)
        self._rng = np.random.default_rng(seed)

    def offer(self, codes: Indices, log_weights: Floats) -> None:
        """A light model enters only if its variable passes log 61, so one in 61 is given one."""
        is_heavy = log_weights > self.threshold - _LIGHT
        heavy = np.flatnonzero(is_heavy)
        light = np.arange(self._rng.integers(_STRIDE), len(codes), _STRIDE)
        tried = np.append(heavy, light[~is_heavy[light]])
        keys = log_weights[tried] + self._rng.standard_exponential(len(tried))
        keys[len(heavy) :] += _LIGHT
        entrants = tried[above := keys > self.threshold]
        self._admit(codes[entrants], log_weights[entrants], keys[above])
