"""Bayes-factor tests: the effect's posterior under H1, and the probability of each hypothesis.

A trial draws the hypothesis from its prior odds. The truth's randomised quantile among the
hypotheses, ordered by their posterior probability, is then uniform, and depends on the data.
Statistics are drawn from their exact distributions, so that 1e9 observations cost no more than two.
"""

from functools import partial

import numpy as np
from scipy.special import expit, logit, softmax

import posterity as po
from benchmarks.calibration import Study, rank_among
from benchmarks.references.regression import columns_root, summary_of
from benchmarks.trials import log_uniform
from posterity.analyses.bf.anova.layout import Filled, Subjects
from posterity.api.bf.anovas import ANOVA
from posterity.api.bf.experiment import Experiment
from posterity.api.bf.regressions import REGRESSION
from posterity.api.bf.settings import SHARED
from posterity.api.recipe import Recipe
from posterity.formulas.codings import Factor
from posterity.formulas.design import Design
from posterity.formulas.parser import parse
from posterity.statistics import Moments

ALTERNATIVES = ("two-sided", "greater", "less")


def size(rng, least):
    """Half are small, since the larger a sample is, the more obvious the hypothesis."""
    return int(log_uniform(rng, least, 1e9 if rng.random() < 0.5 else 100))


def hypothesis_quantile(probabilities, truth, rng):
    p = np.asarray(probabilities, float)
    return p[p < p[truth]].sum() + rng.random() * p[p == p[truth]].sum()


def quantiles(result, is_h1, effect, rng):
    """Of the hypothesis and, under H1, of the effect and of how far it is from the estimate."""
    p = float(result.probability)
    found = {"hypothesis": hypothesis_quantile([1 - p, p], int(is_h1), rng)}
    if is_h1 and effect is not None:
        below = float(result.posterior.cdf(effect))
        found |= {"effect": below, "distance from the median": abs(2 * below - 1)}
    return found


def directed(rng, draw, null=0.0):
    """An alternative, whether it holds, and the effect, whose prior is symmetric about the null."""
    alternative, is_h1, effect = rng.choice(ALTERNATIVES), rng.random() < 0.5, draw - null
    effect = {"greater": abs(effect), "less": -abs(effect)}.get(alternative, effect)
    return str(alternative), is_h1, null + effect * is_h1


def two_sided_only(alternative, effect):
    return effect if alternative == "two-sided" else None


def sample(rng, n, mean, sd, suffix=""):
    found = {
        "mean": rng.normal(mean, sd / n**0.5),
        "sd": sd * (rng.chisquare(n - 1) / (n - 1)) ** 0.5,
    }
    return {name + suffix: value for name, value in (found | {"n": n}).items()}


def one_sample(rng):
    side, is_h1, delta = directed(rng, 0.5**0.5 * rng.standard_cauchy())
    result = po.bf.ttest(**sample(rng, size(rng, 2), 3 * delta, 3), alternative=side)
    return quantiles(result, is_h1, two_sided_only(side, delta), rng)


def informed(rng):
    """A shifted prior, cut in two by an interval null."""
    prior, ends = po.StudentT(3, 0.35, 0.2), (-0.1, 0.2)
    delta, odds = prior.sample(1, rng)[0], 1 / np.diff(prior.cdf(ends))[0] - 1
    data = sample(rng, size(rng, 2), delta, 1)
    result = po.bf.ttest(**data, prior=prior, null_interval=ends, prior_odds=odds)
    found = quantiles(result, not ends[0] < delta < ends[1], None, rng)
    return found | {"effect": result.posterior.cdf(delta)}


def two_samples(rng):
    side, is_h1, delta = directed(rng, 0.5**0.5 * rng.standard_cauchy())
    share = 0.5 if rng.random() < 0.5 else rng.beta(1.5, 1.5)
    first = sample(rng, size(rng, 2), delta, (2 * share) ** 0.5)
    second = sample(rng, size(rng, 2), 0, (2 - 2 * share) ** 0.5, "2")
    result = po.bf.ttest(**first, **second, alternative=side)
    return quantiles(result, is_h1, two_sided_only(side, delta), rng)


def correlation(rng):
    """Bartlett's decomposition gives the sample correlation."""
    kappa, n = rng.choice([1, 1 / 3]), size(rng, 3)
    side, is_h1, rho = directed(rng, 2 * rng.beta(1 / kappa, 1 / kappa) - 1)
    along = rho / (1 - rho**2) ** 0.5 * rng.chisquare(n - 1) ** 0.5 + rng.normal()
    r = along / (along**2 + rng.chisquare(n - 2)) ** 0.5
    result = po.bf.correlation(r=r, n=n, kappa=kappa, alternative=side)
    return quantiles(result, is_h1, two_sided_only(side, rho), rng)


def proportion(rng):
    is_h1, n, scale = rng.random() < 0.5, size(rng, 1), rng.choice([None, 0.5])
    rate = expit(rng.logistic(logit(0.3), scale)) if scale else rng.random()
    result = po.bf.proportion(rng.binomial(n, rate if is_h1 else 0.3), n, 0.3, scale=scale)
    return quantiles(result, is_h1, rate, rng)


def proportions(scale, rng):
    is_h1, n = rng.random() < 0.5, np.array([size(rng, 1), size(rng, 1)])
    if scale:
        effect = is_h1 * rng.normal(0, scale)
        rates = expit(rng.normal() + effect * np.array([0.5, -0.5]))
    else:
        rates = rng.random(2)[[0, int(is_h1)]]
        effect = rates[0] - rates[1]
    return quantiles(po.bf.proportions(rng.binomial(n, rates), n, scale=scale), is_h1, effect, rng)


def rates(rng):
    side, is_h1, log_ratio = directed(rng, rng.logistic())
    exposure, total = log_uniform(rng, 0.1, 10, 2), size(rng, 1)
    first = rng.binomial(total, expit(log_ratio + np.log(exposure[0] / exposure[1])))
    result = po.bf.rates([first, total - first], exposure, side)
    return quantiles(result, is_h1, two_sided_only(side, np.exp(log_ratio)), rng)


def multinomial(rng):
    is_h1, null = rng.random() < 0.5, np.array([0.5, 0.3, 0.1, 0.1])
    shares = rng.dirichlet([2] * 4) if is_h1 else null
    result = po.bf.multinomial(rng.multinomial(size(rng, 1), shares), null, concentration=2)
    found = quantiles(result, is_h1, None, rng)
    first = rank_among(result.posterior.sample(50, rng)[:, 0], shares[0], rng)
    return found | ({"share": first} if is_h1 else {})


def contingency(rng):
    is_h1, width, sampling = rng.random() < 0.5, rng.integers(2, 4), rng.choice(["joint", "rows"])
    cells = rng.dirichlet(np.ones(2 * width)).reshape(2, width)
    cells = cells if is_h1 else np.outer(rng.dirichlet([1, 1]), rng.dirichlet(np.ones(width)))
    if sampling == "joint":
        counts = rng.multinomial(size(rng, 1), cells.ravel()).reshape(2, width)
    else:
        counts = [rng.multinomial(size(rng, 1), row / row.sum()) for row in cells]
    effect = np.log(cells[0, 0] * cells[1, 1] / cells[0, 1] / cells[1, 0]) if width == 2 else None
    return quantiles(po.bf.contingency(counts, str(sampling)), is_h1, effect, rng)


def centred_effects(rng, scale, *levels):
    """N(0, g) on each orthonormal contrast, as independent effects with their margins removed."""
    effects = rng.normal(size=levels) * scale / abs(rng.normal())
    for axis in range(len(levels)):
        effects = effects - effects.mean(axis=axis, keepdims=True)
    return effects


def anova_of(rng, codes, counts, means, subject=()):
    """The test of some cells, with unit noise. `codes` has any subjects' numbers first."""
    squares = 2 * rng.gamma((counts - 1) / 2)
    filled = Filled(codes, Moments(counts * 1.0, rng.normal(means, counts**-0.5), squares))
    names = "ab"[: codes.shape[1] - len(subject)]
    levels = [tuple(map(str, range(most + 1))) for most in codes.max(axis=0)]
    factors = {k: Factor(k, own) for k, own in zip(names, levels[len(subject) :], strict=True)}
    design = Design(parse("y ~ " + " * ".join(names), labels=names), factors)
    own = (subject, levels[0], Subjects.of(design, filled)) if subject else ()
    data = Experiment(design, filled.without_subjects(design), int(counts.sum()), (), *own)
    return ANOVA.fit(data, SHARED | {"null": None, "scale": 0.5, "subject_scale": 1.0})


def two_factors(rng):
    """Unbalanced, and with empty cells when small. The model is drawn from all five."""
    counts = rng.multinomial(size(rng, 4) - 3, rng.dirichlet([3] * 6)) + np.tile([1, 0], 3)
    a, b = np.divmod(np.flatnonzero(counts), 3)
    of_a, of_b, both = (centred_effects(rng, 0.5, *levels) for levels in ([2], [3], [2, 3]))
    model = rng.integers(5)
    mean = (model in (1, 3, 4)) * of_a[a] + (model >= 2) * of_b[b] + (model == 4) * both[a, b]
    result = anova_of(rng, np.column_stack([a, b]), counts[counts > 0], mean)
    probabilities = softmax(list(result.log_bf_models.values()))
    found = {"model": hypothesis_quantile(probabilities, model, rng)}
    return found | ({"effect": result.posterior[2].cdf(of_b[0])} if model == 4 else {})


def repeated_measures(rng):
    """Each subject has one row or many in each cell, but for one cell that is missing."""
    is_h1, subjects = rng.random() < 0.5, int(log_uniform(rng, 2, 5000))
    who, a = np.divmod(np.arange(3 * subjects - 1), 3)
    effects, own = centred_effects(rng, 0.5, 3), rng.normal(size=subjects) / abs(rng.normal())
    counts = np.full(len(a), max(size(rng, 1) // len(a), 1))
    means = is_h1 * effects[a] + own[who]
    result = anova_of(rng, np.column_stack([who, a]), counts, means, ("id",))
    found = quantiles(result, is_h1, None, rng)
    return found | ({"effect": result.posterior[0].cdf(effects[0])} if is_h1 else {})


def regression(rng):
    is_h1, n = rng.random() < 0.5, size(rng, 4)
    root, weights, used = columns_root(rng, n, 2), np.zeros(2), 1 + is_h1
    scores = rng.normal(0, (n / 8) ** 0.5 / abs(rng.normal()), used)
    weights[:used] = np.linalg.solve(root[:used, :used], scores)
    summary = summary_of(rng, n, root, rng.normal(size=2), 3.0, weights, 1.0)
    options = SHARED | {"null": "x0", "scale": 8**-0.5}
    result = Recipe(REGRESSION, summary, {}, options).fit()
    found = quantiles(result, is_h1, None, rng)
    return found | ({"effect": result.posterior[2].cdf(weights[1])} if is_h1 else {})


def studies():
    yield Study("bf: t, one sample", one_sample)
    yield Study("bf: t, informed prior and interval null", informed, quick=10)
    yield Study("bf: t, two samples of either variance", two_samples, quick=10)
    yield Study("bf: correlation", correlation)
    yield Study("bf: proportion", proportion)
    yield Study("bf: two proportions", partial(proportions, None))
    yield Study("bf: log odds ratio", partial(proportions, 1.0), quick=10)
    yield Study("bf: two rates", rates)
    yield Study("bf: multinomial", multinomial)
    yield Study("bf: contingency", contingency)
    yield Study("bf: ANOVA of two factors", two_factors, quick=8)
    yield Study("bf: repeated measures", repeated_measures, quick=10)
    yield Study("bf: nested regressions", regression, quick=20)
