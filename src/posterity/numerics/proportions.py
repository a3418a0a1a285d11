"""The maximum-likelihood weights of a mixture whose components are fixed."""

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats

_TOLERANCE = 1e-8
# Between components that are nearly alike, the ridge slows the last digits to a crawl.
_CRAWLING_TOLERANCE, _STEPS_BEFORE_CRAWL = 1e-6, 50
_MOST_STEPS = 300
_RIDGE = 1e-11
# Newton's method needs a step for each halving of a density, so no step may cut one by much.
_LEAST_RATIO = 0.02
_SUFFICIENT = 0.01


def best_proportions(likelihoods: Floats, counts: Floats) -> Floats:
    """The x ≥ 0 with Σx = 1 that maximises Σᵢ countsᵢ log Σₖ xₖ likelihoods[k, i].

    With w the counts' shares, that is the minimum of the convex Σx - Σ w log(x·L) over x ≥ 0
    alone. Each step solves its quadratic model exactly, so most weights become exactly zero. At
    the end no component could raise the average log likelihood by more than 1e-6, and
    usually 1e-8.

    Source:
        Kim, Carbonetto, Stephens and Anitescu (2020), Journal of Computational and Graphical
        Statistics 29, 261-273.
    """
    shares = counts / counts.sum()
    roots = np.sqrt(shares)
    x = np.full(len(likelihoods), 1 / len(likelihoods))
    scaled = np.empty_like(likelihoods)
    for iteration in range(_MOST_STEPS):
        density = x @ likelihoods
        np.multiply(likelihoods, roots / density, out=scaled)
        pull = scaled @ roots
        tolerance = _TOLERANCE if iteration < _STEPS_BEFORE_CRAWL else _CRAWLING_TOLERANCE
        if iteration and pull.max() <= 1 + tolerance and pull[x > 0].min() >= 1 - 1e-4:
            return np.asarray(x / x.sum())
        step = _quadratic_minimum(scaled @ scaled.T, pull, x) - x
        change, slope = step @ likelihoods / density, step @ (1 - pull)
        length = min(1.0, (1 - _LEAST_RATIO) / max(-change.min(), 1e-300))
        while length * step.sum() - shares @ np.log1p(length * change) > (
            _SUFFICIENT * length * slope + 1e-14
        ):
            length /= 2
        x = x + length * step
    raise AccuracyError("The weights of the mixture did not converge.")


def _quadratic_minimum(hessian: Floats, pull: Floats, x: Floats) -> Floats:
    """The model's minimum over y ≥ 0, by least squares. A ridge about x makes it unique."""
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    scale = np.sqrt(np.maximum(hessian.diagonal(), 1e-6))
    root = np.linalg.cholesky(hessian / np.outer(scale, scale) + _RIDGE * np.eye(len(x)))
    target = solve_triangular(root, (2 * pull - 1) / scale + _RIDGE * x * scale, lower=True)
    return np.asarray(nnls(root.T, target, maxiter=50 * len(x))[0] / scale)
