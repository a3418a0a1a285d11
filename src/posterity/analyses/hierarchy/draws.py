"""Joint draws of a pooling's groups, its hyperparameters and its coefficients.

Quadrature nodes are too few to stand for the hyperparameters themselves, so those are drawn from
their continuous posterior, and everything else given them.
"""

import numpy as np
from scipy import special

from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.distributions.links import IDENTITY
from posterity.distributions.shared import SharedMixture
from posterity.distributions.stabilised import Stabilised
from posterity.distributions.student_t import StudentT
from posterity.distributions.tabulated import Tabulated
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.special import log_sum_exp
from posterity.numerics.surface import Rows, Surface

_SCORES = np.linspace(-5.0, 5.0, 41)
_LOG_NEGLIGIBLE_ROW = -20.0
_TABLE_ERROR = 1e-5
_CHUNK = 1 << 18


@quiet
def draws_of(pooling: Pooling, size: int, rng: np.random.Generator) -> dict[str, Floats]:
    """Draws by name: "groups", each hyperparameter, and "new_group" and "coefficients" if any."""
    groups = pooling.posterior
    if pooling.inner is not None:
        assert isinstance(groups, Stabilised)
        draws = draws_of(pooling.inner, size, rng)
        draws |= {"typical": draws["mu"]} if "mu" in draws else {}
        carried = draws.keys() & {"groups", "new_group", "typical"}
        return draws | {name: groups._map.forward(draws[name]) for name in carried}
    if isinstance(groups, SharedMixture) and isinstance(groups._nodes, HyperPosterior):
        return _of_hierarchy(pooling, groups._nodes, size, rng)
    return _without_hierarchy(pooling, size, rng)


def _of_hierarchy(
    pooling: Pooling, nodes: HyperPosterior, size: int, rng: np.random.Generator
) -> dict[str, Floats]:
    model, (t, s) = nodes.model, nodes.coordinates(size, rng)
    scores = rng.standard_normal((size, model.shared_scores))

    def draw(of: Model, members: Indices) -> Floats:
        values, step = np.empty((size, len(members))), max(_CHUNK // max(size, 1), 1)
        for first in range(0, len(members), step):
            given = of.given_scores(members[first : first + step], t, s, scores)
            values[:, first : first + step] = given._sample(given.batch_shape, rng).T
        return values

    draws = {"groups": draw(model, model.member_of)}
    draws["new_group"] = draw(model, np.array([model.members]))[:, 0]
    coordinates = {model.inner.name: model.inner.value(t), model.outer.name: model.outer.value(s)}
    for name in pooling.hyper:
        if name in coordinates:
            draws[name] = coordinates[name]
        else:  # the population's centre follows the new group
            draws[name] = draw(model, np.array([model.members + 1]))[:, 0]
    if pooling.regression is not None:
        terms = pooling.regression.term_model
        draws["coefficients"] = draw(terms, terms.member_of)
    return draws


def _without_hierarchy(pooling: Pooling, size: int, rng: np.random.Generator) -> dict[str, Floats]:
    groups = pooling.posterior
    if pooling.one_value:
        common = groups[0]._sample((size,), rng)
        everyone = common[:, None].repeat(groups.size, axis=1)
        return {"groups": everyone, **dict.fromkeys(("new_group", *pooling.hyper), common)}
    if pooling.shares_sd:
        assert isinstance(groups, StudentT)
        degrees = groups.df.flat[0]
        stretch = np.sqrt(degrees / rng.chisquare(degrees, (size, 1)))
        return {"groups": rng.normal(groups.loc, groups.scale * stretch)}
    new = {} if pooling.new_group is None else {"new_group": pooling.new_group}
    return {
        name: part._sample((size, *part.batch_shape), rng)
        for name, part in {"groups": groups, **new, **pooling.hyper}.items()
    }


def inner_given_outer(surface: Surface, rows: Rows, s: Floats, rng: np.random.Generator) -> Floats:
    """A draw of t at each s. Its quantiles are tabulated in the rows, and interpolated between."""
    from scipy.interpolate import RectBivariateSpline

    weighty = np.flatnonzero(log_sum_exp(rows.log_weights) > _LOG_NEGLIGIBLE_ROW)
    known, t = rows.s[weighty], rows.t[weighty]
    table = Tabulated.batch(
        lambda chosen, at: surface.log_density(at, known[chosen, None]),
        np.linspace(t[:, 0], t[:, -1], 6, axis=1),
        IDENTITY,
        _TABLE_ERROR,
    )
    if len(known) == 1:
        return table._invert(rng.random(len(s)))
    quantiles = table._invert(special.ndtr(_SCORES)[:, None]).T
    spline = RectBivariateSpline(known, _SCORES, quantiles, kx=min(len(known) - 1, 5), ky=5)
    return np.asarray(spline(s, rng.standard_normal(len(s)), grid=False))
