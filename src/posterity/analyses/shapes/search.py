"""The components that each kind of shape is mixed from.

Given the components, the likelihood is concave in their weights, so its maximum is global. They are
laid out on the variance-stabilised scale, where one width suits every mean.
"""

import numpy as np

from posterity.analyses.shapes.evidence import Evidence, Shape
from posterity.families.pseudo_data import MEANS, RATES
from posterity.numerics.arrays import Floats

_MOST_WIDTHS = 64
_CENTRES = np.linspace(0, 1, 41)


def one_peak(evidence: Evidence) -> Shape:
    """Components of every width around one mean: the null, or else the most likely one.

    For estimates with a null of zero, these are the components of Stephens (2017). A null at an
    end of the range, such as a rate of zero, cannot be their mean.
    """
    if evidence.null is not None and evidence.null not in evidence.kind.family.bounds:
        return _around(evidence, float(evidence.kind.stabilise(np.array(evidence.null))))
    from scipy.optimize import minimize_scalar

    ladder = _inside(evidence, np.quantile(evidence.places, np.linspace(0, 1, 7)))
    # The widths are held fixed, so that the score is smooth in the centre.
    widths = _widths(evidence, ladder[3], ratio=2.0)

    def loss(centre: float) -> float:
        return -_around(evidence, centre, widths).score

    best = int(np.argmin([loss(centre) for centre in ladder]))
    low, high = ladder[max(best - 1, 0)], ladder[min(best + 1, len(ladder) - 1)]
    precision = 0.02 * (evidence.repeats @ evidence.sizes) ** -0.5
    found = minimize_scalar(
        lambda steps: loss(low + steps * precision),
        bounds=(0, (high - low) / precision),
        options={"xatol": 1.0},
    )
    return _around(evidence, low + found.x * precision)


def _inside(evidence: Evidence, places: Floats) -> Floats:
    """Keep centres off a rate of 0 or 1, by a quarter of one event in all the data."""
    if evidence.kind is MEANS:
        return places
    margin = (evidence.repeats @ evidence.sizes) ** -0.5
    return np.clip(places, margin, np.pi - margin if evidence.kind is RATES else np.inf)


def _widths(evidence: Evidence, centre: float, ratio: float) -> Floats:
    """From a tenth of the least noise, to twice the greatest signal."""
    least = evidence.noise.min() / 10
    excess = ((evidence.places - centre) ** 2 - evidence.noise**2).max()
    greatest = 2 * np.sqrt(excess) if excess > least * least else 8 * least
    steps = np.ceil(np.log(greatest / least) / np.log(ratio) - 1e-9)
    return np.asarray(greatest * ratio ** np.linspace(-steps, 0, int(min(steps + 1, _MOST_WIDTHS))))


def _around(evidence: Evidence, centre: float, widths: Floats | None = None) -> Shape:
    if widths is None:
        widths = _widths(evidence, centre, ratio=np.sqrt(2))
    mean = evidence.kind.restore(_inside(evidence, np.full(len(widths), centre)))
    return evidence.best_shape(mean, widths**-2.0)


def any_shape(evidence: Evidence) -> Shape:
    """Rows of components across the data, each half as wide as the last, until they fit well.

    The very best fit is a few spikes (Kiefer and Wolfowitz 1956), whose intervals are too narrow.
    Each spike's place and weight gain about 1 in log likelihood by chance alone, so the answer is
    the smoothest mixture that comes within that allowance of the best.
    """
    places, finest = evidence.places, np.quantile(evidence.noise, 0.1) / 3
    origin = float(np.median(places)) if evidence.kind is MEANS else 0.0
    width = np.pi / 2 if evidence.kind is RATES else max(abs(places - origin).max(), finest)
    marks = np.quantile(places, _CENTRES) - origin
    widths = width / 2.0 ** np.arange(_rows(width / finest))

    means = worths = np.empty(0)
    shapes: list[Shape] = []
    for width in widths:
        row = evidence.kind.restore(origin + _centres(evidence, marks, width))
        offered = np.append(means, row), np.append(worths, np.full(len(row), width**-2.0))
        shapes.append(shape := evidence.best_shape(*offered))
        kept = np.isfinite(shape.worths)
        means, worths = shape.means[kept], shape.worths[kept]
    enough = shapes[-1].score - len(shapes[-1].weights)
    return next(shape for shape in shapes if shape.score >= enough)


def _rows(span: float) -> int:
    return int(np.clip(np.ceil(np.log2(span) - 1e-9) + 1, 1, _MOST_WIDTHS))


def _centres(evidence: Evidence, marks: Floats, width: float) -> Floats:
    """The points of a lattice, half a width apart, that lie next to each mark."""
    step = width / 2
    cells = np.unique(np.rint(marks / step) + np.array([[-1.0], [0.0], [1.0]]))
    centres: Floats = cells * step
    if evidence.kind is MEANS:
        return centres
    end = np.pi - step / 2 if evidence.kind is RATES else np.inf
    return centres[(centres > 0) & (centres < end)]
