"""Where each decision is made, as quadrature weights on the nodes of the two totals."""

from typing import NamedTuple

import numpy as np

from posterity.analyses.decision import Decision, Rule
from posterity.analyses.plan.look import DOUBTED, Judge, Look, shared_panels
from posterity.analyses.plan.totals import Axis
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, Mask

MOST_CELLS = 20_000_000
_CUTS_AT_ONCE = 512  # fewer would cost about as much


class Changes(NamedTuple):
    """Stretches of the challenger's total, beside a row, over which the decision changes."""

    rows: Indices
    low: Floats
    high: Floats
    before: Indices
    after: Indices

    def where(self, mask: Mask) -> "Changes":
        """Some of them."""
        return Changes._make(field[mask] for field in self)

    @staticmethod
    def among(rows: Indices, totals: Floats, codes: Indices) -> "Changes":
        """Where neighbours disagree, given rising totals and their decisions beside each row."""
        row, left = np.nonzero(codes[:, :-1] != codes[:, 1:])
        low, high = (row, left), (row, left + 1)
        return Changes(rows[row], totals[low], totals[high], codes[low], codes[high])

    @staticmethod
    def joined(*parts: "Changes") -> "Changes":
        """All of several."""
        return Changes(*map(np.concatenate, zip(*parts, strict=True)))


def region_weights(look: Look, rule: Rule, axes: tuple[Axis, Axis], fineness: float) -> Floats:
    """W (decisions, nodes, nodes), such that a smooth h sums to Σ W·h over a decision's region."""
    control, challenger = axes
    width = max(len(axis.nodes) for axis in axes)
    _require_room(width**2)
    probes = control.probes, challenger.probes
    panels = shared_panels(look.beliefs, probes, rule.margin, parts=int(fineness + 0.9))
    lattices = control.lattice, challenger.lattice
    finest = max(map(len, lattices))
    _require_room(max(width, finest) * control.row_count)
    _require_room(finest * panels.nodes.size)
    _require_room(panels.nodes.size**2 if rule.margin else 0)
    rows, shares = look.totals[0].rows(control)
    judge, grain = Judge(look, rule, rows, lattices, panels), look.totals[1].grain
    first, changes = _survey(judge, challenger.probes, grain)
    changes = _narrow(judge, changes, grain)
    changes = changes._replace(before=_final(changes.before), after=_final(changes.after))
    changes, first = changes.where(changes.before != changes.after), _final(first)

    weights = np.zeros((len(Decision), len(control.nodes), len(challenger.nodes)))
    weights += (np.equal.outer(list(Decision), first) @ shares)[..., None] * challenger.stride
    kinds = changes.before * len(Decision) + changes.after
    for kind in np.unique(kinds):
        some = changes.where(kinds == kind)
        moved = shares[some.rows].T @ look.totals[1].tails(challenger, some.high)
        weights[some.before[0]] -= moved
        weights[some.after[0]] += moved
    return weights


def _final(codes: Indices) -> Indices:
    return np.where(codes < DOUBTED, codes, Decision.NOT_YET_KNOWN)


def _survey(judge: Judge, probes: Floats, grain: float) -> tuple[Indices, Changes]:
    """Each row's decision at the first probe, and the neighbouring probes that disagree."""
    rows, evidence = np.arange(len(judge.rows)), judge.across(probes)
    codes = judge.decide(rows[:, None], probes, evidence)
    totals = np.broadcast_to(probes, codes.shape)
    if "prob_equivalent" in evidence:  # equivalence alone can hide between two probes
        peaks = _most_equivalent(judge, probes, evidence["prob_equivalent"], grain)
        totals = np.column_stack([totals, peaks])
        codes = np.column_stack([codes, judge.decide(rows, peaks, judge.at(rows, peaks))])
        order = totals.argsort(axis=1)
        totals, codes = np.take_along_axis(totals, order, 1), np.take_along_axis(codes, order, 1)
    return codes[:, 0], Changes.among(rows, totals, codes)


def _most_equivalent(judge: Judge, probes: Floats, chances: Floats, grain: float) -> Floats:
    """The total at which equivalence is likeliest, in each row where it is within reach."""
    best, highest = chances.argmax(axis=1), chances.max(axis=1)
    low, high = probes[np.maximum(best - 1, 0)], probes[np.minimum(best + 1, len(probes) - 1)]
    in_reach = (highest > 0.8 * judge.rule.certainty) & (highest < judge.rule.certainty)
    while (rows := np.flatnonzero(in_reach & (low < high))).size:
        middle = _middle(low[rows], high[rows], grain)
        here, onward = (judge.at(rows, at)["prob_equivalent"] for at in (middle, middle + grain))
        low[rows] = np.where(onward > here, middle + grain, low[rows])
        high[rows] = np.where(onward > here, high[rows], middle)
    return np.asarray(low)


def _narrow(judge: Judge, changes: Changes, grain: float) -> Changes:
    """Cut each stretch down to one grain, keeping every part over which the decision changes."""
    settled = []
    while (wide := changes.high - changes.low > grain).any():
        settled.append(changes.where(~wide))
        rows, low, high, before, after = changes.where(wide)
        grains = ((high - low) // grain)[:, None]
        parts = int(min(_CUTS_AT_ONCE // len(rows) + 2, grains.max()))
        cuts = low[:, None] + grain * np.maximum(grains * np.arange(1, parts) // parts, 1)
        beside, flat = rows.repeat(parts - 1), cuts.reshape(-1)
        codes = judge.decide(beside, flat, judge.at(beside, flat)).reshape(cuts.shape)
        changes = Changes.among(
            rows, np.column_stack([low, cuts, high]), np.column_stack([before, codes, after])
        )
    return Changes.joined(changes, *settled)


def _middle(low: Floats, high: Floats, grain: float) -> Floats:
    return low + (high - low) // (2 * grain) * grain


def _require_room(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(
            f"This plan needs a table of {cells:,} numbers, but at most {MOST_CELLS:,} fit. Give a "
            f"smaller {option('n')}, fewer {option('looks')}, or a narrower range of effects."
        )
