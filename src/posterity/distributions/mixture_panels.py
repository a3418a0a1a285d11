"""First panels for the densities of many mixtures, with components shaped (rows, k)."""

import numpy as np

from posterity.distributions.continuous import Continuous
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import merge_edges

_BULK_SCORES = np.array([-5.8, -2.8, 0.0, 2.8, 5.8])
_ONE_SD = np.array([[-1.0], [0.0], [1.0]])
_LOG_TAIL = np.log(1e-10)
_SHOULDER = 12.0
_RUNG = 5.0
_LEAST_SPIKE = 3e-8
_SIDES = np.array([-1.0, 1.0])[:, None, None]


def survey(components: Continuous, weights: Floats) -> tuple[int, list[int], Floats]:
    """The widest node, any far narrower than a typical one, and marks over each row's bulk."""
    count, nodes = components.batch_shape
    firsts = np.arange(0, count * nodes, nodes)
    low, _, high = components._take(firsts + weights.argmax())._landmarks(_ONE_SD)
    # The row that its own data pin down least shows best how the nodes differ.
    vaguest = components._take(firsts[(high - low).argmax()] + np.arange(nodes))
    low, middle, high = vaguest._landmarks(_ONE_SD)
    widths = high - low
    order = np.argsort(widths)
    narrow, central = order[np.searchsorted(weights[order].cumsum(), [0.05, 0.5])].tolist()
    widest = int(((middle - low) * (high - middle)).argmax())
    narrower = [narrow] if widths[narrow] < 0.6 * widths[central] else []
    if widths[order[0]] < widths[narrow] / _RUNG**2:
        narrower += _spike(order, widths, middle - middle[order[0]], weights, widths[narrow])
    return widest, narrower, components._take(firsts[:, None] + central)._landmarks(_BULK_SCORES)


def _spike(
    order: Indices, widths: Floats, places: Floats, weights: Floats, top: float
) -> list[int]:
    """A ladder of ever narrower components, as far as those below pile up in one place."""
    mass, squares = weights[order].cumsum(), (weights * places * places)[order].cumsum()
    piled = order[(mass > _LEAST_SPIKE) & (squares < mass * widths[order] ** 2)]
    rungs, first = np.unique(
        np.floor(np.log(top / widths[piled]) / np.log(_RUNG)), return_index=True
    )
    ladder: list[int] = piled[first[rungs > 0]].tolist()
    return ladder


def buckets_of(marks: Floats, nodes: int) -> Indices:
    """Rows (buckets, size) of like width and place. The last row repeats to fill its bucket.

    A larger bucket shares the work on its `nodes` more widely, but needs more panels.
    """
    count, widths, centres = len(marks), marks[:, -1] - marks[:, 0], marks[:, 2]
    order = np.lexsort([centres, np.floor(np.log2(widths))])
    places = centres[order]
    gap = np.minimum(abs(places[1:] - places[:-1]) / widths[order[1:]], 1).sum() / count
    best = max(int(np.sqrt(nodes / (gap + 1e-4))), 1)
    size = -(-count // -(-count // best))
    return order.take(np.arange(count + -count % size), mode="clip").reshape(-1, size)


def first_edges(
    components: Continuous,
    weights: Floats,
    buckets: Indices,
    marks: Floats,
    widest: int,
    narrow: list[int],
) -> Floats:
    """Panels over the bulk of a bucket's rows, growing outward to where the last tail ends."""
    nodes, each = len(weights), np.arange(len(buckets))
    # Which row reaches furthest can differ between the typical node and the widest.
    anchors = components._take(buckets * nodes + widest)._landmarks(6 * _SIDES)
    ends = _SIDES * np.array([anchors, [marks[..., 0], marks[..., -1]]])
    outermost = buckets[each, ends.argmax(axis=3)]
    if narrow:
        vaguest = buckets[each, (marks[..., -1] - marks[..., 0]).argmax(axis=1)]
        needles = components._take(vaguest[:, None, None] * nodes + np.array(narrow)[:, None])
        fine = needles._landmarks(_BULK_SCORES)
        marks = np.concatenate([marks, fine, 0.7 * fine[:, :1] + 0.3 * marks[:, :1]], axis=1)
    # A component of little weight matters only near its own middle.
    scores = np.sqrt(2 * np.maximum(np.log(weights) - _LOG_TAIL, 0.5))
    furthest = components._take(outermost[..., None] * nodes + np.arange(nodes))
    reach = (_SIDES * furthest._landmarks(_SIDES * scores)).max(axis=(0, 3))[..., None]
    bulk = merge_edges(marks, outward=True)  # the next panel can be too wide to see a tail
    # A tiny shape parameter makes the bulk itself one long tail, with its shoulder at the mode.
    modes = marks[..., 2]
    first = np.maximum(bulk[:, 0], modes.min(axis=1) - _SHOULDER)
    last = np.minimum(bulk[:, -1], modes.max(axis=1) + _SHOULDER)
    inner, step = np.array([first, last])[..., None], np.minimum((last - first) / 2, 3.0)[:, None]
    length = np.maximum((reach - _SIDES * inner) / step, 0.1)
    if not np.isfinite(longest := length.max()):
        raise AccuracyError("A posterior is too spread out to find its quantiles.")
    count = int(np.log1p(longest) / np.log(3.5)) + 1
    low, high = inner + _SIDES * step * ((1 + length) ** (np.arange(1, count + 1) / count) - 1)
    return np.sort(np.concatenate([low, bulk, high], axis=1))
