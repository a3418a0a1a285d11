"""Two coordinates of one joint distribution, which are not independent."""

from typing import Any, Literal

import numpy as np

from posterity.distributions.beta import Beta
from posterity.distributions.combination import Combination
from posterity.distributions.dirichlet import Dirichlet
from posterity.distributions.gamma import Gamma
from posterity.distributions.links import IDENTITY, LOGIT, Link
from posterity.distributions.mvnormal import MvNormal, MvStudentT
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, common_shape

Question = Literal["order", "difference", "ratio"]


class ShareGap(Combination):
    """(2A - 1) B: the gap between two shares that split a total B in the proportion A."""

    def _partner(self, own: Floats, link: Link, z: Floats, of_a: bool) -> tuple[Floats, Link]:
        x = link.from_real(own)
        if of_a:
            return z / (2 * x - 1), IDENTITY
        return np.log(np.maximum(x + z, 0) / np.maximum(x - z, 0)), LOGIT

    def _log_slopes(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return -np.log(2 * b), -np.log(abs(2 * a - 1))

    def _marks_of(self, z: Floats, link: Link, of_a: bool) -> Floats:
        # The integrands end where the total is too small for the gap, or would have to exceed 1.
        end = link.to_real(abs(z) if of_a else 0.5 * (1 + z))
        return np.concatenate([super()._marks_of(z, link, of_a), end[:, None]], axis=1)

    def _support(self) -> tuple[Floats, Floats]:
        return np.full(self.batch_shape, -1.0), np.ones(self.batch_shape)

    def _landmarks(self, scores: Floats) -> Floats:
        return self._mean() + scores * np.sqrt(self._var())

    def _mean(self) -> Floats:
        return (2 * self.a._mean() - 1) * self.b._mean()

    def _var(self) -> Floats:
        lead, spread = 2 * self.a._mean() - 1, self.b._var()
        return 4 * self.a._var() * (spread + self.b._mean() ** 2) + lead**2 * spread

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return (2 * self.a._sample(shape, rng) - 1) * self.b._sample(shape, rng)


def untangled(a: Any, b: Any, question: Question) -> tuple[Any, Any]:
    """Independent stand-ins that answer the question as `a` and `b` do; mostly, they themselves."""
    first, second = getattr(a, "_origin", None), getattr(b, "_origin", None)
    if not (first and second) or first.whole is not second.whole or isinstance(a, Point):
        return a, b
    # Members of a mixture over shared nodes keep their own account of dependence.
    if first.width is None or second.width is None or hasattr(a, "_given_shared"):
        return a, b
    common_shape(a=a.batch_shape, b=b.batch_shape)
    members, (i, j) = np.divmod(np.broadcast_arrays(first.positions, second.positions), first.width)
    together, whole = members[0] == members[1], first.whole
    if not together.any():
        return a, b
    if np.any(together & (i == j)):
        raise InputError("a and b hold the same coordinate of one distribution. Leave it out of a.")
    if together.all() and isinstance(whole, Dirichlet):
        return _shares(whole._take(members[0]).alpha, i, j, question)
    if together.all() and isinstance(whole, MvNormal | MvStudentT) and question != "ratio":
        return _contrast(whole._take(members[0]), i, j), 0.0
    raise InputError(
        "a and b are marginals of one joint distribution, so they are dependent, and this "
        "combination of them has no closed form. Compute it from the joint's sample(...)."
    )


def _shares(alpha: Floats, i: Indices, j: Indices, question: Question) -> tuple[Any, Any]:
    """Shares are independent Gammas over their sum; a pair's total is independent of its split."""
    own, other = (np.take_along_axis(alpha, k[..., None], -1)[..., 0] for k in (i, j))
    if question != "difference":
        return Gamma._of(own, 1), Gamma._of(other, 1)
    categories = np.arange(alpha.shape[-1])
    rest = alpha.sum(axis=-1, where=(categories != i[..., None]) & (categories != j[..., None]))
    total = Beta._of(own + other, rest) if len(categories) > 2 else Point._of(np.ones(own.shape))
    return ShareGap(Beta._of(own, other), total), 0.0


def _contrast(joint: MvNormal | MvStudentT, i: Indices, j: Indices) -> Normal | StudentT:
    """A linear combination of a normal or t vector is again normal or t."""
    identity = np.eye(joint.event_shape[0])
    weights = identity[i] - identity[j]
    loc = np.vecdot(weights, joint.loc)
    scale = np.sqrt(np.vecdot(weights, np.matvec(joint.scale, weights)))
    if isinstance(joint, MvNormal):
        return Normal._of(loc, scale)
    return StudentT._of(joint.df, loc, scale)
