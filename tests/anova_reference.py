"""Rouder's ANOVA the slow way, from the rows' whole covariance matrix. It shares no code."""

from functools import reduce
from itertools import product

import numpy as np
from scipy import linalg, special


def columns(table, term, *, random=False):
    """A term's design: indicators if it is random, and otherwise orthonormal contrasts."""

    def of(name):
        indicators = np.equal.outer(table[name], np.unique(table[name])) * 1.0
        ones = np.ones((1, indicators.shape[1]))
        return indicators if random else indicators @ linalg.null_space(ones)

    def crossed(a, b):
        return np.einsum("ij,ik->ijk", a, b).reshape(len(a), -1)

    return reduce(crossed, map(of, term.split(":")))


def log_likelihood(table, designs, g):
    """The log Bayes factor against the mean alone, at each row of `g`."""
    gaps = linalg.null_space(np.ones((1, len(table["y"])))).T
    y, kernels = gaps @ table["y"], np.array([gaps @ x @ x.T @ gaps.T for x in designs])
    covariance = np.eye(len(y)) + np.tensordot(g, kernels, 1)
    squares = np.linalg.solve(covariance, y) @ y
    return -0.5 * (np.linalg.slogdet(covariance)[1] + len(y) * np.log(squares / (y @ y)))


def log_bf(table, terms, subject=None, scale=0.5, order=24):
    """By Gauss–Legendre in the root of r/√g, which is half-normal under the prior."""
    designs, scales = [columns(table, term) for term in terms], [scale] * len(terms)
    if subject:
        designs, scales = [*designs, columns(table, subject, random=True)], [*scales, 1.0]
    nodes, weights = np.polynomial.legendre.leggauss(order)
    root = 1.2 * (nodes + 1)
    z = root**2
    weights = 1.2 * weights * 2 * root * np.sqrt(2 / np.pi) * np.exp(-z * z / 2)
    picks = np.array(list(product(range(order), repeat=len(designs))))
    logs = log_likelihood(table, designs, (np.array(scales) / z[picks]) ** 2)
    return special.logsumexp(logs + np.log(weights)[picks].sum(axis=1))


def balanced_log_bf(table, terms, subject=None):
    """For orthogonal terms of any number, whose integrals separate once σ² is given."""
    y = table["y"] - table["y"].mean()
    designs = [(columns(table, term), 0.5) for term in terms]
    if subject:
        designs.append((columns(table, subject), 1.0))
    explained = [((x.T @ y) ** 2).sum() / (x[:, 0] @ x[:, 0]) for x, _ in designs]
    residual = ((y - sum(x @ (x.T @ y) / (x[:, 0] @ x[:, 0]) for x, _ in designs)) ** 2).sum()
    log_g, log_precision = np.arange(-9, 70, 0.2), np.arange(-12, 40, 0.04) - np.log(y @ y)
    precision, half = np.exp(log_precision), (len(y) - 1) / 2
    logs = half * np.log(precision * (y @ y) / 2) - special.gammaln(half) - precision * residual / 2
    for (x, r), squares in zip(designs, explained, strict=True):
        inflation = 1 + np.exp(log_g) * (x[:, 0] @ x[:, 0])
        prior = np.log(r / np.sqrt(2 * np.pi)) - log_g / 2 - r * r / 2 * np.exp(-log_g)
        given = -x.shape[1] / 2 * np.log(inflation) - np.outer(precision, squares / inflation) / 2
        logs += special.logsumexp(prior + given, axis=1) + np.log(0.2)
    return special.logsumexp(logs) + np.log(0.04)
