"""The whole distribution of each group's rank, by quadrature.

In one scenario the number of groups above x is a sum of independent Bernoulli variables, with the
generating function G(w) = ∏ (1 - Sⱼ(x) + Sⱼ(x) w). So the number above group i has::

    Gᵢ(w) = ∫ fᵢ(x) G(w) / (1 - Sᵢ(x) + Sᵢ(x) w) dx

Its values at an odd number of roots of unity, where no factor vanishes, give its coefficients.
"""

import numpy as np

from posterity.analyses.ranks.scenarios import Scenarios
from posterity.distributions.continuous import Continuous
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import Panels, merge_edges, refine

_TOLERANCE = 4e-7
_BATCH = 64


def rank_probabilities(scenarios: Scenarios, repeats: Floats) -> tuple[Floats, float]:
    """P(exactly r groups exceed each member), shaped (members, groups), and its error."""
    count, groups = len(scenarios.weights), int(repeats.sum())
    total = sum(
        _weighted_sum(scenarios, np.arange(start, min(start + _BATCH, count)), repeats)
        for start in range(0, count, _BATCH)
    )
    probabilities, error = np.split(np.asarray(total), [-1])
    return np.maximum(probabilities.reshape(len(repeats), groups), 0.0), float(error[0])


def _weighted_sum(scenarios: Scenarios, chosen: Indices, repeats: Floats) -> Floats:
    members = scenarios.given(np.arange(len(repeats)), chosen)
    assert isinstance(members, Continuous)
    weights, groups = scenarios.weights[chosen], int(repeats.sum())
    # The error is a weighted average, so a light scenario may be rough.
    strictness = np.minimum(2 * weights / (weights + 1 / len(scenarios.weights)), 2.0)

    def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
        some = members._take(members._positions[:, rows, None, None])
        spectra, errors = _spectra(np.exp(some._link_logpdf(panels.nodes)), repeats, panels)
        probabilities = np.fft.irfft(spectra.conj(), groups | 1)[..., :groups]
        return probabilities.swapaxes(0, 1).reshape(len(rows), -1), errors * strictness[rows, None]

    edges = members._edges().swapaxes(0, 1)
    has_cliffs = any(np.isfinite(end).any() for end in members._link_support())
    edges = np.sort(edges.reshape(len(chosen), -1)) if has_cliffs else merge_edges(edges)
    answers = refine(attempt, edges, _TOLERANCE, cost=len(repeats))
    answers[:, -1] /= strictness
    return weights @ answers


def _spectra(density: Floats, repeats: Floats, panels: Panels) -> tuple[np.ndarray, Floats]:
    """Each Gᵢ, shaped (members, scenarios, roots), and each panel's error."""
    size, total = int(repeats.sum()) | 1, panels.areas(density).sum(axis=-1)
    density /= total[..., None, None]
    above = 1 - panels.running(density)
    shared = np.flatnonzero(repeats > 1).repeat((repeats[repeats > 1] - 1).astype(np.intp))
    spectra = np.ones((*total.shape, size // 2 + 1), complex)
    errors = panels.errors(density)
    for k in range(1, size // 2 + 1):
        factors = 1 + above * np.expm1(2j * np.pi * k / size)
        integrand = factors.prod(axis=0) * factors[shared].prod(axis=0) / factors * density
        spectra[..., k] = panels.areas(integrand).sum(axis=-1)
        # A probability holds root k with a weight of 1/k at most. A few roots stand for the rest.
        if k & (k - 1) == 0:
            errors = np.maximum(errors, panels.errors(integrand.real) / k)
    return spectra, errors.max(axis=0)
