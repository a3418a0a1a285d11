"""Log Bayes factors against their textbook integrals, on fine panels in extended precision.

Each trial also describes its result, so that its interval and other priors are computed too.
"""

import mpmath
import numpy as np
from scipy.special import logsumexp

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.trials import log_uniform
from posterity.analyses.bf.anova import axes, grid, lattice

LONG = np.longdouble
NODES, WEIGHTS = np.polynomial.legendre.leggauss(16)
SIDES = {"two-sided": (-1, 1), "greater": (0, 1), "less": (-1, 0)}


def log_integral(logs, low, high, panels=60, scan=200):
    """Close in on the mass between the ends, which may be arrays, and sum Gauss's rule there."""
    low, high = (np.asarray(end, LONG)[..., None] for end in np.broadcast_arrays(low, high))
    for _ in range(20):
        values = logs(low + (high - low) * np.linspace(0, 1, scan + 1))
        held = values >= values.max(axis=-1, keepdims=True) - 45
        start = np.maximum(held.argmax(axis=-1, keepdims=True) - 1, 0) / scan
        stop = 1 - np.maximum(held[..., ::-1].argmax(axis=-1, keepdims=True) - 1, 0) / scan
        low, high = low + (high - low) * start, low + (high - low) * stop
        if (stop - start).min() > 0.3:
            break
    places = (np.arange(panels)[:, None] + 0.5 + 0.5 * NODES).ravel() / panels
    values = logs(low + (high - low) * places)
    top = values.max(axis=-1, keepdims=True)
    total = np.exp(values - top) @ np.tile(WEIGHTS, panels) * (high - low)[..., 0] / (2 * panels)
    return top[..., 0] + np.log(total)


def errors(result, truth):
    """A double holds a log of 1e9 only to 1e-7, and rounding of the statistics costs as much."""
    for table in result.describe().tables:
        found = {column.name: column.values for column in table.columns}
        assert not np.isnan(found.get("log_bf", 0.0)).any()
        assert "low" not in found or np.all(
            np.diff([found[k] for k in ("low", "median", "high") if k in found], axis=0) >= 0
        )
    return Errors(
        result.error, float(abs(result.log_bf - truth)), 1e-11 + 2e-15 * abs(float(truth))
    )


def count(rng, least):
    return int(log_uniform(rng, least, rng.choice([30, 1e4, 1e9])))


def signed(rng, most):
    return (
        rng.normal(0, 2)
        if rng.random() < 0.5
        else rng.choice([-1, 1]) * log_uniform(rng, 1e-3, most)
    )


def width(rng):
    return 0.7 if rng.random() < 0.5 else log_uniform(rng, 1e-2, 100)


def zellner_siow(unexplained, columns, dof, unit, **rule):
    """log ∫ (1 + g)^((dof - k)/2) (1 + g·unexplained)^(-dof/2), for g ~ InverseGamma(½, unit/2)."""
    left, unit = np.asarray(unexplained, LONG)[..., None], np.asarray(unit, LONG)[..., None]

    def logs(y):
        g = unit * np.exp(y)
        fit = 0.5 * dof * np.log1p(g * (1 - left) / (1 + g * left)) - 0.5 * columns * np.log1p(g)
        return fit - 0.5 * (y + np.exp(-y) + np.log(2 * np.pi))

    return log_integral(logs, np.full(left.shape[:-1], -6.0), 120, **rule)


def t_problem(rng):
    t, n, scale = signed(rng, 1e4), count(rng, 2), width(rng)
    return (
        {"t": t, "n": n},
        scale,
        zellner_siow((n - 1) / (n - 1 + LONG(t) ** 2), 1, n, n * scale**2),
    )


def t_over_g(rng):
    data, scale, truth = t_problem(rng)
    return errors(po.bf.ttest(**data, scale=scale), truth)


def t_over_delta(rng):
    """A prior that is off centre by nothing takes the route of informed priors."""
    data, scale, truth = t_problem(rng)
    return errors(po.bf.ttest(**data, prior=po.StudentT(1, 1e-300, scale)), truth)


def t_one_sided(rng):
    """The two routes share no integral."""
    (data, scale, _), side = t_problem(rng), str(rng.choice(["greater", "less"]))
    other = po.bf.ttest(**data, alternative=side, prior=po.StudentT(1, 1e-300, scale))
    found = errors(po.bf.ttest(**data, alternative=side, scale=scale), other.log_bf)
    return found._replace(blur=found.blur + other.error)


def t_unequal_variances(rng):
    n1, n2, ratio = (
        count(rng, 2),
        count(rng, 2),
        log_uniform(rng, 1e-3, 1e3) ** rng.choice([0.1, 1]),
    )
    gap = signed(rng, 1e4) * (ratio**2 / n1 + 1 / n2) ** 0.5
    squares = LONG(ratio) ** 2 * (n1 - 1), LONG(n2 - 1)

    def logs(v, is_alternative):
        first, second = 2 / (1 + np.exp(-v)), 2 / (1 + np.exp(v))
        size, inside = 1 / (first / n1 + second / n2), squares[0] / first + squares[1] / second
        total, dof = inside + size * LONG(gap) ** 2, n1 + n2 - 1
        null = (n1 - 3) * np.log(first) + (n2 - 3) * np.log(second) + dof * np.log(total / dof)
        null = -0.5 * (null + np.log(n1 / first + n2 / second))
        return (
            null + zellner_siow(inside / total, 1, dof, size / 2, panels=14, scan=16)
            if is_alternative
            else null
        )

    # The null may charge the gap to either variance, so each side of the estimate has its peak.
    middle = 2 * np.log(ratio)
    ends = middle + np.array([-90, 0]), middle + np.array([0, 90])
    alternative = np.logaddexp.reduce(log_integral(lambda v: logs(v, True), *ends, 14, 40))
    null = np.logaddexp.reduce(log_integral(lambda v: logs(v, False), *ends))
    result = po.bf.ttest(mean=gap, sd=ratio, n=n1, mean2=0, sd2=1, n2=n2, equal_var=False)
    found = errors(result, alternative - null)
    return found._replace(blur=found.blur + 1e-9 + 1e-17 * (n1 + n2))


def correlation(rng):
    """The closed form against Euler's integral, as are the two sides, which integrate over ρ."""
    n, kappa = count(rng, 3), log_uniform(rng, 0.01, 2)
    r = np.tanh(np.clip(signed(rng, 1e4) / n**0.5, -8, 8))
    a, b = mpmath.mpf(1) / kappa + 0.5, mpmath.mpf(n - 1) / 2
    with mpmath.workdps(40):
        constant = float(
            mpmath.log(mpmath.rf(a - 0.5, 0.5) / mpmath.rf(a + b - 0.5, 0.5) / mpmath.beta(a, b))
        )
    a, b, rest = LONG(float(a)), LONG(float(b)), np.log1p(LONG(r)) + np.log1p(-LONG(r))

    def euler(v):
        return -a * np.logaddexp(0, -v - rest) - b * np.logaddexp(0, v) - b * rest

    truth = constant + log_integral(euler, -150, 150)
    whole = errors(po.bf.correlation(r=r, n=n, kappa=kappa), truth)
    sides = [
        po.bf.correlation(r=r, n=n, kappa=kappa, alternative=side) for side in ("greater", "less")
    ]
    missed = float(abs(np.logaddexp(sides[0].log_bf, sides[1].log_bf) - np.log(2) - truth))
    return whole if rng.random() < 0.5 else Errors(max(s.error for s in sides), missed, whole.blur)


def log_binomial(y, n, z):
    return -y * np.logaddexp(0, -z) - (n - y) * np.logaddexp(0, z)


def successes(rng, n, log_odds):
    shift = signed(rng, 1e4) * 2 / n**0.5
    return rng.binomial(n, 1 / (1 + np.exp(-np.clip(log_odds + shift, -30, 30))))


def log_odds(rng):
    """One proportion under a logistic prior, and two rates, which are one given their total."""
    n, scale, null, side = (
        count(rng, 1),
        min(width(rng), 5),
        rng.normal(0, 3),
        str(rng.choice([*SIDES])),
    )
    y, p = successes(rng, n, null), 1 / (1 + np.exp(-null))
    null = np.log(LONG(p) / (1 - LONG(p)))

    def logs(z):
        prior = log_binomial(1, 2, z / scale) - np.log(scale)
        return prior + log_binomial(y, n, null + z) - log_binomial(y, n, null)

    ends = 400.0 * np.array(SIDES[side])
    truth = log_integral(logs, *ends, 200) + np.log(2) * (side != "two-sided")
    if rng.random() < 0.5:
        result = po.bf.proportion(y, n, p, side, scale=scale)
    else:
        result = po.bf.rates([y, n - y], [p, 1 - p], side, scale=scale)
    found = errors(result, truth)
    return found._replace(blur=found.blur + 1e-18 * n + 1e-15 * abs(y - n * p))


def log_odds_ratio(rng):
    n, base, scale = [count(rng, 1), count(rng, 1)], rng.normal(0, 2), min(width(rng), 5)
    y = [successes(rng, each, base) for each in n]

    def given(psi):
        def logs(beta):
            half = psi[..., None] / 2
            return (
                log_binomial(y[0], n[0], beta + half)
                + log_binomial(y[1], n[1], beta - half)
                - beta**2 / 2
            )

        return log_integral(logs, np.full(psi.shape, -90.0), 90, 8, 16)

    prior = -np.log(scale * (2 * np.pi) ** 0.5)
    whole = log_integral(lambda psi: given(psi) + prior - (psi / scale) ** 2 / 2, -150, 150, 10, 16)
    found = errors(po.bf.proportions(y, n, scale=scale), whole - given(np.zeros((), LONG)))
    return found._replace(blur=found.blur + 1e-9 + 1e-18 * sum(n))


def one_sided_tables(rng):
    """Under uniform priors, the probability that one rate is the greater is a finite sum."""
    n = [min(count(rng, 1), 30_000) for _ in range(2)]
    y = [successes(rng, each, 0.5) for each in n]
    factorials = np.append(0, np.log(np.arange(1, sum(n) + 3, dtype=LONG)).cumsum())

    def log_choose(top, k):
        return factorials[top] - factorials[k] - factorials[top - k]

    k = np.arange(max(sum(y) - n[1], 0), y[0] + 1)
    terms = log_choose(n[0] + 1, k) + log_choose(n[1] + 1, sum(y) + 1 - k)
    tail = np.logaddexp.reduce(terms) - log_choose(sum(n) + 2, sum(y) + 1)
    whole = po.bf.proportions(y, n).log_bf
    if rng.random() < 0.5:
        result = po.bf.proportions(y, n, "greater")
    else:
        result = po.bf.contingency(np.column_stack([y, np.subtract(n, y)]), "rows", "greater")
    return errors(result, whole + tail + np.log(2))._replace(blur=1e-10)


def regression(rng):
    n = int(log_uniform(rng, 4, 3000))
    k, scale = int(rng.integers(1, min(n - 2, 12))), width(rng)
    x = rng.normal(size=(n, k))
    y = x @ rng.normal(size=k) * abs(signed(rng, 1e4)) / n**0.5 + rng.normal(size=n)
    table, x, y = {"y": y} | {f"x{i}": x[:, i] for i in range(k)}, x - x.mean(axis=0), y - y.mean()

    def against_mean(size):
        left = np.linalg.lstsq(x[:, :size], y)[1][0] / (y @ y) if size else 1
        return zellner_siow(left, size, n - 1, n * scale**2) if size else 0

    def test(side):
        null = " + ".join([*table][1:-1]) or None
        return po.bf.regression(table, "y ~ .", null, scale=scale, alternative=side)

    truth, sides = against_mean(k) - against_mean(k - 1), [test("greater"), test("less")]
    missed = float(abs(np.logaddexp(sides[0].log_bf, sides[1].log_bf) - np.log(2) - truth))
    found = (
        errors(test("two-sided"), truth)
        if rng.random() < 0.5
        else Errors(max(s.error for s in sides), missed)
    )
    return found._replace(blur=1e-9)


def experiment(rng, formula, subject):
    """Unbalanced, often with empty cells, and with effects up to a thousand times the noise."""
    n, (first, second) = int(log_uniform(rng, 10, 2000)), rng.integers(2, 5, 2)
    a, b = (np.append([0, 1], rng.integers(k, size=n - 2)) for k in (first, second))
    who, (p, q, r, s) = np.arange(n) // 5, log_uniform(rng, 0.01, rng.choice([3, 1e3]), 4)
    y = (
        p * rng.normal(size=4)[a]
        + q * rng.normal(size=4)[b] * ("b" in formula)
        + rng.normal(size=n)
    )
    y += r * rng.normal(size=(4, 4))[a, b] * ("*" in formula) + s * rng.normal(size=n)[who] * bool(
        subject
    )
    return po.bf.anova(
        {"y": y, "a": a, "b": b, "id": who}, formula, subject=subject, scale=width(rng)
    )


def finer_grid(model, fineness):
    nodes = axes.cover(axes.find_peaks(model, 27), fineness)
    return logsumexp(grid._log_weights(model, [each + 0.1 for each in nodes]))


def anova_grid(rng):
    designs = [("y ~ a", None), ("y ~ a", "id"), ("y ~ a + b", None), ("y ~ a * b", None)]
    model = experiment(rng, *designs[rng.integers(4)])._full
    found, error = grid.sum_grid(model)
    return Errors(error, abs(found - finer_grid(model, 1.4)), 1e-9)


def anova_lattice(rng):
    """In the dimensions where a whole grid can check it."""
    model = experiment(rng, *[("y ~ a * b", None), ("y ~ a + b", "id")][rng.integers(2)])._full
    (found, error), (truth, blur) = lattice.sum_lattice(model), grid.sum_grid(model)
    return Errors(error, abs(found - truth), blur)


def routines():
    yield Routine("bf: t over g", t_over_g)
    yield Routine("bf: t over δ", t_over_delta)
    yield Routine("bf: t, one-sided", t_one_sided)
    yield Routine("bf: t, unequal variances", t_unequal_variances, quick=2)
    yield Routine("bf: correlation", correlation)
    yield Routine("bf: log odds and rate ratio", log_odds)
    yield Routine("bf: log odds ratio", log_odds_ratio, quick=2)
    yield Routine("bf: one-sided tables", one_sided_tables)
    yield Routine("bf: regression", regression)
    yield Routine("bf: ANOVA grid", anova_grid, quick=3)
    yield Routine("bf: ANOVA lattice", anova_lattice, stated=1e-3, quick=3)
