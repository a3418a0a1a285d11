"""The hierarchies of rates and counts by brute force, sharing no code with the package."""

import numpy as np
from scipy import special

NODES, WEIGHTS = np.polynomial.legendre.leggauss(10)


def panels(edges):
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (NODES + 1)).ravel(), (half * WEIGHTS).ravel()


def rising(x, n):
    """log Γ(x + n) / Γ(x), by way of a beta function so that a huge x keeps its digits."""
    return np.where(
        n > 0, special.gammaln(np.maximum(n, 1)) - special.betaln(x, np.maximum(n, 1)), 0
    )


class Reference:
    """Dense Gauss-Legendre panels in (t, s), under the default priors."""

    def __init__(self, counts, sizes, rates=True):
        self.y, self.n, self.rates = np.array(counts, float), np.array(sizes, float), rates
        s = np.arange(-20, 44.1, 0.25)
        t = np.log((self.y.sum() + 0.5) / self.n.sum()) + np.sinh(np.linspace(-4, 4, 401)) * 1.2
        logs = np.array([self.log_density(t, row) for row in s])
        self.top = logs.max()
        inside = logs > self.top - 27
        rows = s[inside.any(axis=1)]
        self.s, self.ds = panels(np.linspace(rows[0] - 0.3, rows[-1] + 0.3, 44))
        self.edges = []
        for row in self.s:
            near = np.flatnonzero(inside[abs(s - row) < 0.6].any(axis=0))
            near = near if near.size else [0, 400]
            low, high = t[max(near[0] - 1, 0)], t[min(near[-1] + 1, 400)]
            self.edges.append(np.linspace(low, high, 24))
        self.total = 1.0
        self.total = self.expect(lambda t, s: 1.0)
        self.log_evidence = self.top + np.log(self.total)

    def parameters(self, t, s):
        if self.rates:
            return np.exp(s) * special.expit(t), np.exp(s) * special.expit(-t)
        return np.exp(s) + 0 * t, np.exp(s - t)

    def log_density(self, t, s):
        y, n = self.y, self.n
        a, b = (x[:, None] for x in self.parameters(t, s))
        prior = np.log(0.5) + s - 1.5 * np.logaddexp(0, s)
        if self.rates:
            ways = -np.log(n + 1) - special.betaln(y + 1, n - y + 1)
            terms = ways + rising(a, y) + rising(b, n - y) - rising(np.exp(s), n)
            return terms.sum(axis=1) + prior + special.log_expit(t) + special.log_expit(-t)
        terms = rising(a, y) - special.gammaln(y + 1) - a * np.log1p(n / b) - y * np.log1p(b / n)
        score = (t - np.log((y.sum() + 0.5) / n.sum())) / 2
        return terms.sum(axis=1) + prior - score**2 / 2 - np.log(2 * np.sqrt(2 * np.pi))

    def expect(self, function, step_at=None):
        """E[function(t, s)]. Panels crowd around `step_at`, where a needle's cdf jumps."""
        total = 0.0
        for s, ds, even in zip(self.s, self.ds, self.edges, strict=True):
            edges = even
            if step_at is not None:
                crowd = step_at + np.outer([-1, 1], 4.0 ** -np.arange(13)).ravel()
                edges = np.unique([*even, *np.clip(crowd, even[0], even[-1])])
            t, dt = panels(edges)
            total += ds * np.sum(dt * np.exp(self.log_density(t, s) - self.top) * function(t, s))
        return total / self.total

    def posterior(self, group, t, s):
        y, n = (0, 0) if group is None else (self.y[group], self.n[group])
        a, b = self.parameters(t, s)
        return a + y, b + (n - y if self.rates else n)

    def mean(self, group):
        def mean(t, s):
            a, b = self.posterior(group, t, s)
            return a / (a + b) if self.rates else a / b

        return self.expect(mean)

    def cdf(self, group, x):
        """P(value ≤ x) for a group, or for a new one if `group` is None."""

        def cdf(t, s):
            a, b = self.posterior(group, t, s)
            return special.betainc(a, b, x) if self.rates else special.gammainc(a, b * x)

        return self.expect(cdf, special.logit(x) if self.rates else np.log(x))

    def hyper_mean_cdf(self, x):
        at = special.logit(x) if self.rates else np.log(x)
        return self.expect(lambda t, s: t < at, at)
