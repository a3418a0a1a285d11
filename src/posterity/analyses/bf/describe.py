"""The words and tables of a Bayes factor."""

from collections.abc import Mapping

import numpy as np

from posterity.analyses.select import strength
from posterity.numerics.arrays import Floats
from posterity.render.description import Column
from posterity.render.words import digits_apart, number, percent, plural

COUNTS = {"n", "df", "successes", "trials", "events"}
MODERATE = float(np.log(3))

_LARGEST_PLAIN_LOG = 13.0
_NEGLIGIBLE = 1e-6  # of an interval's reach: a median nearer to zero is zero but for rounding


def factor_words(log_bf: float) -> str:
    """A Bayes factor of any size.

    >>> factor_words(1.0), factor_words(3078.79), factor_words(np.inf)
    ('2.72', '1.26e+1337', 'infinity')
    """
    if abs(log_bf) < _LARGEST_PLAIN_LOG or log_bf == -np.inf:
        return number(np.exp(log_bf))
    if log_bf == np.inf:
        return "infinity"
    exponent, rest = divmod(log_bf / np.log(10), 1)
    mantissa, carry = f"{10**rest:.2e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry):+d}"


def verdict(log_bf: float, null: str, alternative: str) -> str:
    """The factor, stated for the hypothesis that it favours, with Jeffreys' word for it."""
    order, sides = ("10", f"{alternative} against {null}")
    if log_bf < 0:
        order, sides = "01", f"{null} against {alternative}"
    if abs(log_bf) < 1e-12:
        return f"BF10 = 1, no evidence either way between {null} and {alternative}"
    word = strength(np.array(log_bf))
    return f"BF{order} = {factor_words(abs(log_bf))}, {word} evidence for {sides}"


def tally(log_bf: Floats, title: str, null: str, alternative: str) -> str:
    """How many tests of a batch point each way."""
    clear = strength(log_bf) != "weak"
    found, absent = int((clear & (log_bf > 0)).sum()), int((clear & (log_bf < 0)).sum())
    return (
        f"A Bayesian {title} on {plural(log_bf.size, 'data set')} gave at least moderate evidence "
        f"for {alternative} in {found:,}, and for {null} in {absent:,}."
    )


def statistic_words(name: str, value: float) -> str:
    """A classical statistic. Counts keep every digit, and only a perfect correlation reads as 1.

    >>> statistic_words("r", 0.99999), statistic_words("n", 2e9)
    ('r = 0.99999', 'n = 2,000,000,000')
    """
    if name in COUNTS:
        return f"{name} = {value:,.0f}"
    digits = digits_apart(1, 1 - abs(value)) - 1 if name == "r" else 3
    return f"{name} = {number(value, max(digits, 3))}"


def estimate_words(name: str, summary: Mapping[str, Floats], level: float, whole: bool) -> str:
    """A sentence on the posterior of one effect. A one-sided test needs `whole`."""
    median, low, high = (float(summary[key][0]) for key in ("median", "low", "high"))
    if abs(median) < _NEGLIGIBLE * min(-low, high):
        median = 0.0
    digits = digits_apart(median, high - low)
    centre, start, stop = (number(value, digits) for value in (median, low, high))
    opening = "Under the two-sided prior, the" if whole else "The"
    return (
        f"{opening} posterior median of {name} is {centre} ({percent(level)} interval {start} to "
        f"{stop})."
    )


def factor_columns(log_bf: Floats, probability: Floats | None = None) -> list[Column]:
    """The factor, its log, Jeffreys' word with its direction, and the alternative's probability."""
    words = np.strings.add(strength(log_bf), np.where(log_bf < 0, " for H0", " for H1"))
    factor = np.exp(log_bf)
    columns = [
        Column("bf", factor, heading="BF10", brief=bool(np.isfinite(factor).all())),
        Column("log_bf", log_bf, heading="log BF10"),
        Column("strength", words, "label", "evidence"),
    ]
    if probability is not None:
        columns.append(Column("probability", probability, "probability", "P(H1)"))
    return columns
