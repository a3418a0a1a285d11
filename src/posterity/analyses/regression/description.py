"""A regression in tables and words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from posterity.analyses.regression.fit import NOISE, Fit
from posterity.analyses.regression.problem import Noise
from posterity.distributions.base import Distribution
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, central_levels, quiet
from posterity.render.description import Column, Table, interval_table
from posterity.render.words import digits_apart, number, percent, plural


@quiet
def coefficient_table(terms: Sequence[str], coefficients: Distribution, level: float) -> Table:
    """Each coefficient in the data's own units. A moment that does not exist is left empty."""
    low, high = coefficients.interval(level)
    columns = [
        Column("term", np.array(terms, dtype=object), "label"),
        Column("mean", coefficients._mean()),
        Column("sd", np.sqrt(coefficients._var())),
        Column("low", low),
        Column("high", high),
        Column("prob_positive", coefficients.sf(0.0), "probability", "P(> 0)"),
    ]
    return Table("coefficients", f"Coefficients, with {percent(level)} intervals", tuple(columns))


def with_inclusion(table: Table, inclusion: Floats) -> Table:
    """Add each coefficient's probability of not being zero."""
    column = Column("inclusion", inclusion, "probability", "P(not 0)")
    return replace(table, columns=(*table.columns, column))


def hyper_table(hyper: Mapping[str, Distribution], level: float) -> Table:
    """The noise's sd and any other hyperparameter, by medians since means may be infinite."""
    shares = central_levels(level)
    rows = {name: each.ppf(shares) for name, each in hyper.items() if not each.batch_shape}
    if NOISE in rows:
        rows = {"noise_sd": np.sqrt(rows.pop(NOISE)), **rows}
    title = "Noise and hyperparameters" if NOISE in hyper else "Hyperparameters"
    return interval_table("hyper", title, "parameter", rows, list(rows.values()))


def finding(
    design: Design, coefficients: Table, noise_sd: float | None, level: float, blur: float
) -> str:
    """Which coefficients have a clear sign, and the size of the noise."""
    size = "the covariance given" if noise_sd is None else f"an sd of about {number(noise_sd)}"
    noise = f"The noise in {design.formula.response} has {size}."
    return f"{signs(design, coefficients, level, blur)} {noise}".strip()


def signs(design: Design, coefficients: Table, level: float, blur: float = 0.0) -> str:
    """Which coefficients have a clear sign. Rounding may move one by `blur` intervals' widths."""
    columns = {column.name: column.values[design.intercept :] for column in coefficients.columns}
    if not (count := len(columns["term"])):
        return ""
    margin = blur and blur * (columns["high"] - columns["low"])
    clear = np.flatnonzero((columns["low"] > margin) | (columns["high"] < -margin))
    zero = "zero by more than rounding" if blur else "zero"
    if not clear.size:
        return f"No coefficient's {percent(level)} interval excludes {zero}."
    ends = np.sort(abs(np.array([columns["low"], columns["high"]])[:, clear]), axis=0)
    top = clear[np.argmax(ends[0] / ends[1])]
    start, stop = columns["low"][top], columns["high"][top]
    low, high = (number(end, digits_apart(stop, stop - start)) for end in (start, stop))
    return (
        f"The {percent(level)} interval excludes {zero} for {clear.size:,} of "
        f"{plural(count, 'coefficient')}, most clearly for {columns['term'][top]} ({low} to "
        f"{high})."
    )


def coding_notes(design: Design) -> tuple[str, ...]:
    """How to read the coefficients of factors and polynomials."""
    notes = {
        "A level's effect is its distance from the average level.": len(design.names)
        > design.width,
        "The columns of poly are orthonormal; raw=True gives powers.": bool(design.polynomials),
    }
    doubts = (
        f"{name!r} has both {pair[0]!r} and {pair[1]!r}, which count as different levels."
        for name, factor in design.factors.items()
        if (pair := factor.lookalikes)
    )
    return (*doubts, *(note for note, applies in notes.items() if applies))


def likelihood(design: Design, noise: str) -> str:
    """The sampling model, in words."""
    terms = design.term_names
    listed = " + ".join(terms) if len(terms) <= 8 else plural(len(terms), "term")
    origin = "" if design.intercept else ", with no intercept"
    return f"{design.formula.response} is normal about {listed or 'its mean'}{origin}{noise}"


def prior(fit: Fit, noise: Noise) -> str:
    """Every prior, in words."""
    if noise.known is not None:
        variance = "σ² known"
    elif fit.plugs_in_noise:
        variance = "σ² plugged in"
    else:
        variance = f"σ² InverseGamma({noise.shape:g}, {noise.scale:g})"
        variance = "p(σ²) ∝ 1/σ²" if noise.improper else variance
    intercept = "flat on the intercept" * fit.posterior.spectrum.problem.centred
    return "; ".join(filter(None, (fit.prior, intercept, variance)))
