"""Regressions of any size, simulated as their statistics."""

import numpy as np

from posterity.api.regress.summary import Summary
from posterity.formulas.design import Design
from posterity.formulas.terms import Formula, Variable
from posterity.statistics.products import Products


def columns_root(rng, count, width, closeness=1.0):
    """The root of the centred products of correlated normal columns, by Bartlett's method."""
    depth = min(count - 1, width)
    root = np.triu(rng.normal(size=(depth, width)))
    np.fill_diagonal(root, np.sqrt(rng.chisquare(count - 1 - np.arange(depth))))
    mixing = np.triu(np.ones((width, width)), 1) * 0.5 + closeness * np.eye(width)
    return root @ mixing


def summary_of(rng, count, root, means, intercept, weights, sd):
    """With a response that the model generates for those columns."""
    (depth, width), left = root.shape, count - 1 - len(root)
    whole = np.zeros((depth + 1, width + 1))
    whole[:depth] = np.column_stack([root, root @ weights + sd * rng.normal(size=depth)])
    whole[depth, width] = sd * np.sqrt(rng.chisquare(left)) if left else 0.0
    mean = np.append(means, intercept + means @ weights + sd * rng.normal() / np.sqrt(count))
    products = Products(count, float(count), 0.0, mean, 0 * mean, whole)
    design = Design(Formula(Variable("y"), tuple((Variable(f"x{i}"),) for i in range(width))))
    return Summary(design, products, products.select([-1]), count)


def log_likelihood(products, coefficients, sd):
    """At each row of intercept and weights, up to a constant."""
    multiples = np.column_stack([-coefficients[:, 1:], np.ones(len(coefficients))])
    squares = ((multiples @ products.root.T) ** 2).sum(axis=1)
    squares += products.count * (multiples @ products.mean - coefficients[:, 0]) ** 2
    return -products.count * np.log(sd) - squares / (2 * sd**2)
