"""A seeded search among models too many to enumerate: Gibbs sampling in blocks of terms.

Each step holds all terms but a random few, and sums exactly over the subsets of those, so terms
that stand in for each other can swap. Estimates average the exact conditional probabilities and
means. Independent chains, started at models of different sizes, give the standard errors.
"""

import numpy as np

from posterity.analyses.average.enumeration import LISTED, Findings, Progress
from posterity.analyses.average.evidence import Evidence
from posterity.analyses.average.space import Space
from posterity.analyses.average.sweep import Nodes, Sweep, substitute
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.numerics.special import log_sum_exp

CHAINS = 32
_BLOCK = 7
_WARM_UP = 0.25  # further sweeps, as a share of those that count
_FEWEST_RECAPTURES = 20
_IMPOSSIBLE = -1e300  # finite, so that two impossible models still have a ratio


def search_models(
    space: Space, evidence: Evidence, top: int, progress: Progress, sweeps: int, seed: int
) -> Findings:
    """Estimate the sums over all models, from `sweeps` visits to each term by each chain."""
    chains = _Chains(space, evidence, np.random.default_rng(seed))
    warm_up = int(np.ceil(_WARM_UP * sweeps))
    log_masses = np.full((2, CHAINS, len(space.free)), -np.inf)
    means, visits, log_weights = np.zeros(len(space.order)), [], []
    for sweep in range(-warm_up, sweeps):
        progress((sweep + warm_up) / (sweeps + warm_up))
        conditional, conditional_means = chains.sweep()
        if sweep >= 0:
            log_masses = np.logaddexp(log_masses, conditional)
            means += conditional_means / sweeps
            visits.append(np.packbits(chains.models, axis=1))
            log_weights.append(chains.log_weights)
    packed, first, visited = np.unique(
        np.concatenate(visits), axis=0, return_index=True, return_inverse=True
    )
    models = np.unpackbits(packed, axis=1, count=len(space.free)).astype(bool)
    logs = np.concatenate(log_weights)[first]
    best = np.argsort(-logs, kind="stable")[:LISTED]
    counts = np.bincount(chains.rng.permutation(visited)[:top])
    sample = chains.rng.permutation(np.flatnonzero(counts))
    without, within = log_sum_exp(log_masses, axis=1)
    return Findings(
        log_odds=within - without,
        means=means,
        log_mass=_recapture(logs, visited.reshape(sweeps, CHAINS)),
        best=models[best],
        log_weights=logs[best],
        sample=models[sample],
        shares=counts[sample] / counts.sum(),
        models=len(models),
        standard_errors=np.exp(log_masses[1]).std(axis=0, ddof=1) / (sweeps * np.sqrt(CHAINS)),
    )


def _recapture(log_weights: Floats, visited: Indices) -> float:
    """The log of all models' weight, by capture and recapture (George and McCulloch 1997).

    The models that half the chains found have a known weight, and the other half's visits show
    what share of the whole that is.
    """
    found = np.unique(visited[:, ::2])
    again = np.isin(visited[:, 1::2], found)
    if again.sum() < _FEWEST_RECAPTURES:
        return np.nan
    return max(
        float(log_sum_exp(log_weights[found]) - np.log(again.mean())),
        float(log_sum_exp(log_weights)),
    )


class _Chains:
    """The current model of each chain, and its log weight."""

    def __init__(self, space: Space, evidence: Evidence, rng: np.random.Generator) -> None:
        self._space, self._evidence, self.rng = space, evidence, rng
        self._needs = np.array(space.needs, np.intp).reshape(-1, 2)
        self._depth = int(np.flatnonzero(space.root.any(axis=1))[-1]) + 1  # the rest are zero
        self.models = np.zeros((CHAINS, len(space.free)), bool)
        self.log_weights, self._shrinkage = np.zeros(CHAINS), 0.0
        # A first sweep that ignores the data scatters the chains, from the empty model to large.
        log_odds = np.linspace(-6, 2, CHAINS) - np.log1p(len(space.free) / space.largest)
        for block in self._blocks():
            self._step(block, log_odds)

    def sweep(self) -> tuple[Floats, Floats]:
        """Redraw every term once.

        Gives the conditional log probabilities (2, chains, terms) of being out and in, and the
        columns' conditional means, averaged over the chains.
        """
        space, blocks = self._space, self._blocks()
        log_masses, means = np.empty((2, *self.models.shape)), np.zeros(len(space.order))
        for block in blocks:
            log_masses[..., block], own = self._step(block)
            means[space.held + self._columns(block)] = own
        # The forced weights are linear in the others and in the mean shrinkage.
        later = np.append(means[space.held :], -self._shrinkage)
        return log_masses, substitute(space.root[..., None], later[:, None])[:-1, 0]

    def _blocks(self) -> list[Indices]:
        terms = len(self._space.free)
        shuffled = np.array_split(self.rng.permutation(terms), -(-terms // _BLOCK))
        return [np.sort(block) for block in shuffled]

    def _columns(self, block: Indices) -> Indices:
        return np.flatnonzero(np.isin(self._space.owners, block))

    def _step(self, block: Indices, log_odds: Floats | None = None) -> tuple[Floats, Floats]:
        """Redraw a block, from its posterior or else with the given log odds for each term."""
        space, bits = self._space, len(block)
        subsets = np.arange(1 << bits)[:, None] & (1 << np.arange(bits)) > 0
        penalties = self._penalties(block, subsets)
        logs = np.full((CHAINS, 1 << bits), _IMPOSSIBLE)

        def weigh(leaves: Nodes, unexplained: Floats) -> tuple[Floats, Floats]:
            log_weights, shrinkage = self._evidence(unexplained, leaves.columns)
            log_weights += space.log_prior.take(leaves.size)
            if log_odds is not None:
                log_weights = log_odds[leaves.code >> bits] * leaves.size
            log_weights += penalties.take(leaves.code)
            logs.put(leaves.code, log_weights)
            return log_weights, shrinkage

        sums = Sweep(space, space.widths[block].tolist(), [0] * bits, weigh).run(self._nodes(block))
        chosen = (logs + self.rng.gumbel(size=logs.shape)).argmax(axis=1)
        self.models[:, block] = subsets[chosen]
        self.log_weights = logs[np.arange(CHAINS), chosen]
        self._shrinkage = -sums.means[-1].mean()
        halves = np.argsort(subsets.T, axis=1, kind="stable").reshape(bits, 2, -1)
        log_masses = log_sum_exp(logs[:, halves]).transpose(2, 0, 1) - sums.log_mass[:, None]
        return log_masses, sums.means[:-1].mean(axis=1)

    def _nodes(self, block: Indices) -> Nodes:
        """For each chain, the block's columns and the response given its other terms."""
        space = self._space
        others = self.models.copy()
        others[:, block] = False
        taken = others[:, space.owners]
        counts = taken.sum(axis=1)
        # Columns in the order: taken, the block's, the response, and padding.
        rank = np.hstack([np.where(taken, 0, 3), np.full((CHAINS, 1), 2)])
        rank[:, (own := self._columns(block))] = 1
        order = np.argsort(rank, axis=1, kind="stable")[:, : counts.max() + len(own) + 1]
        columns = space.root[space.held : max(self._depth, space.held + order.shape[1])]
        roots = np.asarray(np.linalg.qr(columns.T[space.held + order].swapaxes(1, 2), mode="r"))
        place, chains = counts + np.arange(len(own) + 1)[:, None], np.arange(CHAINS)
        root = roots[chains, place[:, None], place]
        return Nodes(root, chains << len(block), others.sum(axis=1), counts + space.held)

    def _penalties(self, block: Indices, subsets: Mask) -> Floats:
        """For each chain and subset, whether an interaction would lack a term that it needs."""
        places = {term: place for place, term in enumerate(block.tolist())}

        def has(term: int) -> Mask:
            return subsets[:, places[term]] if term in places else self.models[:, [term]]

        broken = np.zeros((CHAINS, len(subsets)), bool)
        for child, parent in self._needs[np.isin(self._needs, block).any(axis=1)].tolist():
            broken |= has(child) & ~has(parent)
        return np.where(broken, _IMPOSSIBLE, 0.0)
