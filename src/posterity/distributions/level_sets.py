"""The mode and highest-density region of any density, from its values on a grid.

The region is {x: density(x) ≥ c}, with c chosen to give it the right probability (Hyndman 1996,
"Computing and graphing highest density regions"). The grid brackets every crossing of c, and
root finding then makes both the crossings and c exact.
"""

from typing import TYPE_CHECKING

import numpy as np

from posterity.distributions.region import Pieces, gather_pieces, join_pieces, merge_pieces
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.extrema import FLAT, add_turning_points
from posterity.numerics.roots import solve_increasing

if TYPE_CHECKING:
    from posterity.distributions.continuous import Continuous

_NUDGE = np.array([[0.0], [1e-6]])
_MASS_ERROR = 1e-7


class Survey:
    """The log density of x, for a flat batch, at values of z between which it is monotone."""

    def __init__(self, flat: "Continuous") -> None:
        self.flat, self.rows = flat, flat._positions
        self.grid = _spread_repeats(flat._grid())
        self.heights = np.ascontiguousarray(self._height(self.rows, self.grid.T).T)
        add_turning_points(self._height, self.grid, self.heights)
        self.ends = np.stack([np.broadcast_to(end, flat.size) for end in flat._support()])
        # The first and last points with any density stand for the ends of the support.
        seen = self.heights > -np.inf
        self.outermost = np.stack([seen.argmax(1), seen.shape[1] - 1 - seen[:, ::-1].argmax(1)])

    def _height(self, rows: Indices, z: Floats) -> Floats:
        heights = self.flat._take(rows)._log_height(z)
        return np.where(np.isnan(heights), -np.inf, heights)

    def mode(self) -> Floats:
        """Where the density is highest. An end of the support wins a tie."""
        best = self.heights.argmax(axis=1)
        at_ends = np.fmax(self.heights[self.rows, self.outermost], self.flat._logpdf(self.ends))
        at_ends = np.where(np.isfinite(self.ends), at_ends, -np.inf)
        # Of two infinite densities, the one that grows faster.
        steeper = self.heights[self.rows, self.outermost].argmax(axis=0)
        side = np.where(at_ends[0] == at_ends[1], steeper, at_ends.argmax(axis=0))
        on_end = at_ends.max(axis=0) >= self.heights[self.rows, best] - FLAT
        inner = self.flat._link.from_real(self.grid[self.rows, best])
        return np.where(on_end, self.ends[side, self.rows], inner)

    def hpd(self, level: Floats | float) -> Pieces:
        """The region with probability `level`, which may differ between members."""
        levels = np.broadcast_to(level, self.rows.shape)
        cut = self._solve_cut(levels)
        rows, z, _ = self._crossings(self.rows, cut)
        mass = self._mass(self.rows, rows, z)
        x = np.where(np.isinf(z), self.ends[:, rows], self.flat._link.from_real(z))
        parts = [(self.rows, gather_pieces(rows, x[0], x[1], len(cut)))]
        level_tops = np.flatnonzero(abs(mass - levels) > _MASS_ERROR).tolist()
        for row in level_tops:
            parts.append((self.rows[[row]], self._share_plateau(row, cut[row], levels[row])))
            for ends in parts[0][1]:
                ends[row] = np.nan
        return merge_pieces(*join_pieces(parts, cut.shape))

    def _solve_cut(self, levels: Floats) -> Floats:
        def equation(members: Indices, cut: Floats) -> tuple[Floats, Floats]:
            rows, z, slopes = self._crossings(members, cut)
            outside = np.maximum(1 - self._mass(members, rows, z), 1e-300)
            flux = np.exp(self.flat._take(members[rows])._link_logpdf(z)) / slopes
            growth = np.bincount(rows, np.nan_to_num(flux, posinf=0).sum(axis=0), len(members))
            return np.log(outside / (1 - levels[members])), growth / outside

        finite = np.isfinite(self.heights)
        low = np.where(finite, self.heights, np.inf).min(axis=1) - 1
        high = np.where(finite, self.heights, -np.inf).max(axis=1) + FLAT
        return solve_increasing(equation, self._rough_cut(levels), low=low, high=high)

    def _rough_cut(self, levels: Floats) -> Floats:
        """The height at which the grid's points, highest first, have gathered each level."""
        density = np.exp(self.heights + self.flat._link.log_jacobian(self.grid))
        masses = np.nan_to_num(density * np.gradient(self.grid, axis=1), posinf=0)
        order = np.argsort(-self.heights, axis=1)
        gathered = np.take_along_axis(masses, order, 1).cumsum(axis=1)
        reached = (gathered < levels[:, None] * gathered[:, -1:]).sum(axis=1)
        cut: Floats = np.nan_to_num(self.heights[self.rows, order[self.rows, reached]])
        return cut

    def _crossings(self, members: Indices, cut: Floats) -> tuple[Indices, Floats, Floats]:
        """Each piece's place in `members`, its ends in z (2, pieces), and the |slopes| there."""
        above = np.zeros((len(members), self.grid.shape[1] + 2), bool)
        above[:, 1:-1] = self.heights[members] >= cut[:, None]
        rows, after = np.nonzero(above[:, 1:] != above[:, :-1])
        owner = members[rows]
        z = np.where(np.arange(len(rows)) % 2, np.inf, -np.inf)
        slopes = np.full(len(rows), np.inf)
        inner = (after > self.outermost[0, owner]) & (after <= self.outermost[1, owner])
        z[inner], slopes[inner] = self._cross(owner[inner], after[inner], cut[rows[inner]])
        return rows[::2], z.reshape(-1, 2).T, slopes.reshape(-1, 2).T

    def _cross(self, rows: Indices, after: Indices, cut: Floats) -> tuple[Floats, Floats]:
        """Where the height passes `cut` in the cell before column `after`, and its |slope|."""
        start, width = (
            self.grid[rows, after - 1],
            self.grid[rows, after] - self.grid[rows, after - 1],
        )
        first, last = self.heights[rows, after - 1], self.heights[rows, after]
        sign, slopes = np.sign(last - first), np.empty(len(rows))

        # The cell is mapped onto (1, 2), so that a jump is located to a share of its width.
        def equation(i: Indices, place: Floats) -> tuple[Floats, Floats]:
            here, beside = self._height(rows[i], start[i] + width[i] * (place - 1 + _NUDGE))
            slopes[i] = sign[i] * (beside - here) / _NUDGE[1]
            return sign[i] * (here - cut[i]) / steepness[i], slopes[i] / steepness[i]

        steepness = np.clip(abs(last - first), 1e-6, 1)
        guess = np.nan_to_num((cut - first) / (last - first), nan=0.5)
        place = solve_increasing(equation, 1 + guess, low=1.0, high=2.0)
        return start + width * (place - 1), abs(slopes) / width

    def _mass(self, members: Indices, rows: Indices, z: Floats) -> Floats:
        below = self._below(members[rows], z)
        return np.bincount(rows, below[1] - below[0], len(members)).astype(np.float64)

    def _below(self, rows: Indices, z: Floats) -> Floats:
        if not rows.size:
            return z
        finite = np.where(np.isinf(z), self.grid[rows, 0], z)
        return np.where(np.isinf(z), z > 0, self.flat._take(rows)._link_tail(finite, False))

    def _share_plateau(self, row: int, cut: float, level: float) -> Pieces:
        """Where the density is level at the cut, take as much of that stretch as is needed.

        The part taken adjoins the higher ground, or else is central. Ends are probabilities here.
        """
        member = self.rows[[row]]

        def probabilities(margin: float) -> Floats:
            rows, z, _ = self._crossings(member, np.array([cut + margin * max(1, abs(cut))]))
            return self._below(member[rows], z)

        sure, possible = probabilities(10 * FLAT), probabilities(-10 * FLAT)
        stops = np.sort(np.concatenate([sure, possible], axis=None))
        low, high = stops[:-1], stops[1:]
        middle = (0.5 * (low + high))[:, None]
        level_ground = ((possible[0] < middle) & (middle < possible[1])).any(axis=1)
        level_ground &= ~((sure[0] <= middle) & (middle <= sure[1])).any(axis=1)
        low, high = low[level_ground], high[level_ground]
        share = (level - (sure[1] - sure[0]).sum()) / (high - low).sum()
        spare = (high - low) * (1 - np.clip(share, 0, 1))
        left, right = np.isin(low, sure[1]), np.isin(high, sure[0])
        trimmed = np.where(left, 0.0, np.where(right, 1.0, 0.5))
        lows = np.concatenate([sure[0], low + spare * trimmed])
        highs = np.concatenate([sure[1], high - spare * (1 - trimmed)])
        p = np.clip(np.stack(merge_pieces(lows[None], highs[None])), 0, 1)
        x = self.flat._take(member).ppf(p[:, 0, :, None])
        return x[0].T, x[1].T


def _spread_repeats(grid: Floats) -> Floats:
    """Replace a sorted grid's repeated points, which would hide a turn, by new ones."""
    grid = np.array(grid, order="C")
    is_new = np.diff(grid, prepend=-np.inf) != 0
    distinct, counts = grid[is_new], is_new.sum(axis=1)
    rows, columns = np.nonzero(~is_new)
    if not rows.size:
        return grid
    # A row's spare points go at even steps along its distinct ones.
    spare = grid.shape[1] - counts
    turn = np.arange(len(rows)) - (spare.cumsum() - spare)[rows]
    along = (0.01 + 0.98 * turn / np.maximum(spare - 1, 1)[rows]) * (counts - 1)[rows] + 1e-3
    places = (counts.cumsum() - counts)[rows] + np.minimum(along, (counts - 1)[rows])
    grid[rows, columns] = np.interp(places, np.arange(len(distinct)), distinct)
    return np.sort(grid)
