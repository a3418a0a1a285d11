"""How much data a mixture prior is worth: its effective sample size."""

import numpy as np
from scipy import special

from posterity.analyses.borrowing.compact import Compact
from posterity.families.pseudo_data import MEANS, RATES, PseudoData
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.quadrature import integrate
from posterity.numerics.special import log_sum_exp

_FURTHER = np.array([10.0, 40.0, 160.0, 600.0])


@quiet
def information_worth(mixture: Compact, kind: PseudoData) -> float:
    """The expected ratio of the prior's information to that in one unit of data; NaN if it has none.

    On the link's scale, component k has the slope cₖ(mₖ - θ), and the data have the information
    V = dθ/dz. With the variance taken over the components that could have given θ::

        worth = Σ weightₖ cₖ - E[Var(slope | θ) / V(θ)]

    It is *predictively consistent*: n more units of data add n to it, on average. It diverges when
    two densities are both positive at an end of the range.

    Source:
        Neuenschwander, Weber, Schmidli and O'Hagan (2020), Biometrics 76, 578-587.
    """
    means, worths, weights = mixture
    shapes = [] if kind is MEANS else [means * worths]
    shapes += [(1 - means) * worths] if kind is RATES else []
    if any(np.count_nonzero(shape < 1.02) > 1 for shape in shapes):
        return np.nan
    components = kind.prior(means, worths)
    edges = np.sort(components._edges().reshape(-1))
    if shapes:  # dividing by V gives the integrand longer tails than the density has
        upper = edges[-1] + _FURTHER if kind is RATES else []
        edges = np.concatenate([edges[0] - _FURTHER[::-1], edges, upper])

    def integrand(_: Indices, nodes: Floats) -> Floats:
        z = nodes[..., None]
        logs = np.log(weights) + components._link_logpdf(z)
        shares, slopes = special.softmax(logs, axis=-1), worths * (means - kind.link.from_real(z))
        gaps = slopes[..., None] - slopes[..., None, :]
        variance = np.vecdot(shares, np.vecdot(gaps * gaps, shares[..., None, :])) / 2
        return np.exp(np.log(variance) + log_sum_exp(logs) - kind.link.log_jacobian(nodes))

    whole = weights @ worths
    worth = float(whole - integrate(integrand, edges[None], 1e-7, floor=whole)[0])
    return worth if worth > 0 else np.nan


def moment_worth(mixture: Compact, kind: PseudoData) -> float:
    """The worth of the one conjugate prior that has the mixture's mean and variance."""
    whole = mixture.distribution(kind)
    unit_variance = np.exp(kind.link.log_jacobian(kind.link.to_real(whole._mean())))
    return float(unit_variance / whole._var()) - (kind is RATES)
