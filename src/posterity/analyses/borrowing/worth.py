"""How much data a mixture prior is worth: its effective sample size."""

import numpy as np
from scipy import special

from posterity.analyses.borrowing.compact import Compact
from posterity.families.pseudo_data import MEANS, RATES, PseudoData
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.quadrature import integrate
from posterity.numerics.special import log_sum_exp

_FURTHER = np.array([10.0, 40.0, 160.0, 600.0])
_LEAST_SHAPE = 1.05
_CENTRAL = 0.99


@quiet
def effective_worth(mixture: Compact, kind: PseudoData) -> tuple[float, bool]:
    """The expected ratio of the prior's information to that in one unit of data.

    On the link's scale, component k has the slope cₖ(mₖ - θ), and the data have the information
    V = dθ/dz. With moments over the components that could have given θ::

        worth = E[E(c | θ) - Var(slope | θ) / V(θ)]

    It is *predictively consistent*: n more units of data add n to it, on average. It diverges when
    two densities are both positive at an end of the range. Then the average is over the central 99%
    of the prior, which the second answer reports.

    Source:
        Neuenschwander, Weber, Schmidli and O'Hagan (2020), Biometrics 76, 578-587.
    """
    means, worths, _ = mixture
    shapes = [] if kind is MEANS else [means * worths]
    shapes += [(1 - means) * worths] if kind is RATES else []
    edges = np.sort(kind.prior(means, worths)._edges().reshape(-1))
    if all(np.count_nonzero(shape < _LEAST_SHAPE) < 2 for shape in shapes):
        # Dividing by V gives the integrand longer tails than the density has.
        lower = edges[0] - _FURTHER[::-1] if shapes else []
        upper = edges[-1] + _FURTHER if kind is RATES else []
        if (worth := _information(mixture, kind, np.concatenate([lower, edges, upper]))) > 0:
            return worth, False
    ends = mixture.distribution(kind)._link_quantile(0.5 + _CENTRAL * np.array([-0.5, 0.5]), False)
    ends = ends.clip(-_FURTHER[-1], _FURTHER[-1])
    return max(_information(mixture, kind, np.unique(edges.clip(*ends))) / _CENTRAL, 0.0), True


def _information(mixture: Compact, kind: PseudoData, edges: Floats) -> float:
    means, worths, weights = mixture
    components = kind.prior(means, worths)

    def integrand(_: Indices, nodes: Floats) -> Floats:
        z = nodes[..., None]
        logs = np.log(weights) + components._link_logpdf(z)
        shares, slopes = special.softmax(logs, axis=-1), worths * (means - kind.link.from_real(z))
        gaps = slopes[..., None] - slopes[..., None, :]
        variance = np.vecdot(shares, np.vecdot(gaps * gaps, shares[..., None, :])) / 2
        lost = np.exp(np.log(variance) + log_sum_exp(logs) - kind.link.log_jacobian(nodes))
        return np.asarray(np.exp(logs) @ worths - lost)

    return float(integrate(integrand, edges[None], 1e-6)[0])
