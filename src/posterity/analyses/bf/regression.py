"""Nested regressions under the Zellner–Siow prior.

Each model has its own g and is weighed against the intercept alone, and the test is the ratio of
the two Bayes factors. A lone added column has δ = weight · sd(column | the others) / σ, which given
g is N(0, g/n) beforehand.

Source:
    Rouder and Morey (2012), Multivariate Behavioral Research 47, 877–903.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.nested import Added, Nesting, Range
from posterity.analyses.regression.problem import Problem
from posterity.errors import InputError
from posterity.families.zellner import integrate_g, log_bf_given, zellner_siow
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.line import Estimate, log_integrals
from posterity.numerics.special import expit
from posterity.statistics.products import Products


class Pair(NamedTuple):
    """Least squares for a batch: n, then the null's and the full model's 1 − R² and columns.

    Attributes:
        score: The root of the share that the last column explains, with its weight's sign.
    """

    n: Floats
    unexplained: Floats
    columns: Floats
    score: Floats


def require_fit(products: Products, nesting: Nesting) -> None:
    """Refuse data for which the full model has no Bayes factor."""
    problem, name = Problem(products, nesting.design), str(nesting.design.formula.response)
    if problem.norms[-1] <= problem.rounding[-1]:
        reason = "has only one row" if products.count == 1 else "is constant"
        raise InputError(f"The response {name!r} {reason}, so the noise cannot be measured.")
    try:
        inverse = problem.inverse_root("a g-prior")
    except InputError as error:  # its last remedy is a prior that this test does not have
        raise InputError(str(error).rpartition(", or ")[0] + ".") from None
    if problem.size < problem.dof:
        weights = inverse @ problem.root[: problem.size, -1]
        if problem.root[problem.size, -1] <= problem.rounding @ np.append(abs(weights), 1):
            raise InputError(
                f"The terms fit {name!r} exactly, so the noise cannot be measured. Check whether "
                "the response was made from them."
            )


def least_squares(batch: Sequence[Products], nesting: Nesting) -> Pair:
    """Both models, from one factorisation with the null's columns first."""
    null, added = nesting.columns(nesting.null), nesting.columns(nesting.added)
    sizes = np.array([len(null), len(null) + len(added)])
    scores = np.zeros((len(batch), sizes[1] + 1))
    for row, products in zip(scores, batch, strict=True):
        response = products.select([*null, *added, -1]).root[:, -1]
        row[: len(response)] = response / np.linalg.norm(response)
    left = np.minimum((scores[:, ::-1] ** 2).cumsum(axis=1)[:, ::-1], 1)
    count = np.array([float(products.count) for products in batch])
    return Pair(count, np.maximum(left[:, sizes].T, 1e-40), sizes[:, None] * 1.0, scores[:, -2])


class AddedTerms(Added):
    """Their Bayes factor, for each of a batch."""

    def __init__(self, pair: Pair, nesting: Nesting, scale: float, *, directed: bool) -> None:
        super().__init__(nesting, scale, directed=directed)
        self.pair = pair

    def log_mass(self, low: float, high: float) -> Estimate:
        count, unexplained, columns, _ = self.pair
        prior = zellner_siow(count, self.width)
        (null, full), _, error = integrate_g(unexplained, columns, count - 1, prior)
        if within := self.range(low, high, 1.0):
            full, error = self._within(within, error)
        return Estimate(full - null * (columns[0] > 0), 2 * error)

    def estimates(self) -> tuple[Floats, Floats] | None:
        count, (null, full), (fewer, more), score = self.pair
        if (dof := count - 1 - more).min() < 1:
            return None
        sign = np.sign(score) * self.nesting.sign if self.nesting.sign else 1
        delta = sign * np.sqrt(np.maximum(null / full - 1, 0) * dof / count / (more - fewer))
        return delta, np.sqrt(1 / count + 0.5 * delta**2 / dof)

    def _within(self, within: Range, error: float) -> Estimate:
        """The full model's Bayes factor, times the posterior probability of a range of δ."""
        count, (_, unexplained), (_, columns), score = self.pair
        prior = zellner_siow(count, self.width)
        log_unit = np.log(prior.unit)

        def given(row: int, log_g: Floats) -> Floats:
            kept, left, n = expit(log_g), unexplained[row], count[row]
            squares = left + (1 - left) * expit(-log_g)
            share = within.log_share(score[row] * kept**0.5, (kept / n) ** 0.5, squares, n - 1)
            return np.asarray(share + log_bf_given(left, columns, n - 1, np.exp(log_g)))

        def log_integrand(rows: Indices, t: Floats) -> Floats:
            logs = list(map(given, rows, t + log_unit[rows, None]))
            return np.asarray(prior.log_density(t) + np.array(logs))

        top = np.log1p(count / unexplained / prior.unit) + 36 / (columns + 1)
        step = min(0.4, 0.8 / (columns[0] + 1) ** 0.5)
        found = log_integrals(
            log_integrand, np.full(len(count), -4 - np.log(columns + 1)), top, step
        )
        return Estimate(found.log, max(found.error, error))


def regression_test(
    batch: Sequence[Products], nesting: Nesting, scale: float, *, directed: bool = False
) -> Test:
    """The full model against the null, for data that passed `require_fit`."""
    pair = least_squares(batch, nesting)
    count, (null, full), (fewer, more), _ = pair
    saturated = more == count - 1
    bic = 0.5 * (count * np.log(null / full) - (more - fewer) * np.log(count))
    statistics = {"n": count, "r_squared": 1 - full}
    everything = nesting.name(nesting.null + nesting.added)
    return Test(
        title="regression",
        likelihood=f"{nesting.design.formula.response} is normal about a line in {everything}",
        prior=f"Zellner–Siow with scale {scale:.3g}; flat on the intercept and on log σ²",
        effect=AddedTerms(pair, nesting, scale, directed=directed),
        statistics=statistics | ({"null_r_squared": 1 - null} if nesting.null else {}),
        log_bf_bic=lambda: np.where(saturated, np.inf, bic),
        width=("scale", scale),
        with_width=partial(regression_test, batch, nesting, directed=directed),
        claims=(nesting.name(nesting.null), everything),
    )


def each_term(products: Products, nesting: Nesting, scale: float) -> tuple[list[int], Floats]:
    """The added terms that are in no interaction, and the log Bayes factor for keeping each."""
    terms = [term for term in nesting.added if not nesting.margins[:, term].any()]
    size, count = nesting.design.width, products.count
    root = products.root / np.sqrt(products.squares)
    inverse = np.linalg.inv(root[:size, :size])
    slices = [nesting.design.slices[term] for term in terms]
    # Dropping a term loses the response's projection on its rows of the inverse.
    lost = [((root[:size, -1] @ np.linalg.qr(inverse[own].T).Q) ** 2).sum() for own in slices]
    unexplained = np.clip((root[size:, -1] ** 2).sum() + np.array([0, *lost]), 1e-40, 1)
    columns = size - np.array([0, *(own.stop - own.start for own in slices)])
    log_bf = integrate_g(unexplained, columns, count - 1, zellner_siow(count, scale)).log_bf
    return terms, log_bf[0] - log_bf[1:]
