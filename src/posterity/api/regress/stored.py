"""A regression's summary as a saved file holds it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from posterity.api.regress.summary import Summary
from posterity.api.saving.fields import Fields
from posterity.formulas.codings import MOST_LEVELS, Factor, Polynomial
from posterity.formulas.design import Design
from posterity.formulas.parser import HIGHEST_DEGREE
from posterity.formulas.terms import FUNCTIONS, Formula, Variable
from posterity.statistics.products import Products
from posterity.statistics.rules import LARGEST_MEASUREMENT

_WEIGHTINGS = {
    "normal": (None, "weights", "covariance"),
    "logistic": (None, "weights", "trials"),
    "poisson": (None, "weights", "exposure"),
}


def store_summary(summary: Summary) -> dict[str, Any]:
    """Its documented keys."""
    stored = {
        "family": summary.family,
        "weighting": summary.weighting,
        "design": store_design(summary.design),
        "columns": store_products(summary.products),
        "response": store_products(summary.response),
        "rows_read": summary.rows_read,
        "notes": list(summary.notes),
    }
    return stored | ({"posterior": summary.settled.store()} if summary.settled else {})


def restore_summary(stored: Fields) -> Summary:
    """The inverse, which checks everything."""
    stored.only(
        "family", "weighting", "design", "columns", "response", "rows_read", "notes", "posterior"
    )
    family, weighting = stored.get("family", str), stored.optional("weighting", str)
    stored.require(family in _WEIGHTINGS, "family", f"be one of {', '.join(_WEIGHTINGS)}")
    stored.require(weighting in _WEIGHTINGS[family], "weighting", "suit the family")
    design, settled = restore_design(stored.part("design")), None
    if family != "normal":
        from posterity.api.regress.settled import Settled

        settled = Settled.restore(stored.part("posterior"), design)
    products = restore_products(stored.part("columns"), design.width + 1)
    response = restore_products(stored.part("response"), 1)
    stored.require(response.count == products.count, "response", "count the same rows")
    counts = design, products, response, stored.count("rows_read")
    return Summary(*counts, stored.texts("notes"), family, weighting, settled=settled)


def store_design(design: Design) -> dict[str, Any]:
    """Each variable with its levels or polynomial, and the terms as lists of their positions."""
    formula = design.formula

    def spelled(variable: Variable) -> dict[str, Any]:
        own = asdict(variable) | {"steps": list(variable.steps)}
        if variable.is_factor:
            return own | {"levels": list(design.factors[variable.column].levels)}
        return own | (asdict(design.polynomials[variable]) if variable.form == "poly" else {})

    places = {variable: place for place, variable in enumerate(formula.variables)}
    return {
        "response": spelled(formula.response),
        "variables": list(map(spelled, places)),
        "terms": [[places[variable] for variable in term] for term in formula.terms],
        "intercept": formula.intercept,
    }


def restore_design(stored: Fields) -> Design:
    """The inverse, which checks everything."""
    stored.only("response", "variables", "terms", "intercept")
    parts = [*stored.parts("variables"), stored.part("response")]
    *variables, response = every = list(map(_variable, parts))
    stored.require(len(set(every)) == len(every), "variables", "differ, also from the response")
    stored.require(response.form in ("plain", "factor"), "response", "be one column")
    terms = stored.get("terms", list)
    valid = all(_is_term(term, len(variables)) for term in terms)
    valid = valid and len(set(map(frozenset, terms))) == len(terms)
    valid = valid and len(set().union(*terms)) == len(variables)
    stored.require(valid, "terms", "be distinct lists of positions that use every variable")
    terms = [tuple(variables[place] for place in term) for term in terms]
    pairs = list(zip(every, parts, strict=True))
    design = Design(
        Formula(response, tuple(terms), stored.get("intercept", bool)),
        {v.column: _factor(v, part) for v, part in pairs if v.is_factor},
        {v: _polynomial(v, part) for v, part in pairs if v.form == "poly"},
    )
    design.require_small()
    return design


def _is_term(term: object, count: int) -> bool:
    if not isinstance(term, list) or not all(type(i) is int and 0 <= i < count for i in term):
        return False
    return 0 < len(term) == len(set(term))


def _variable(stored: Fields) -> Variable:
    form: Any = stored.get("form", str)
    extras = {"plain": (), "powers": (), "factor": ("levels",), "poly": Polynomial.__annotations__}
    stored.require(form in extras, "form", f"be one of {', '.join(extras)}")
    stored.only("column", "steps", "form", "degree", *extras[form])
    steps, degree = stored.get("steps", list), stored.count("degree")
    known = all(s in FUNCTIONS if isinstance(s, str) else type(s) in (int, float) for s in steps)
    stored.require(known and not (steps and form == "factor"), "steps", "be functions or powers")
    highest = HIGHEST_DEGREE if form in ("poly", "powers") else 1
    stored.require(1 <= degree <= highest, "degree", f"be from 1 to {highest}")
    return Variable(stored.get("column", str), tuple(steps), form, degree)


def _factor(variable: Variable, stored: Fields) -> Factor:
    levels = stored.texts("levels")
    valid = 1 <= len(set(levels)) == len(levels) <= MOST_LEVELS
    stored.require(valid, "levels", f"be up to {MOST_LEVELS:,} different labels")
    return Factor(variable.column, levels)


def _polynomial(variable: Variable, stored: Fields) -> Polynomial:
    stored.require((radius := stored.number("radius")) > 0, "radius", "be positive")
    matrix = stored.floats("matrix", (variable.degree + 1, variable.degree))
    return Polynomial(stored.number("centre"), radius, matrix)


def store_products(products: Products) -> dict[str, Any]:
    """Their documented keys."""
    return {
        "count": products.count,
        "weight": products.weight,
        "log_weights": products.log_weights,
        "mean": products.origin,
        "mean_remainder": products.offset,
        "root": products.root,
    }


def restore_products(stored: Fields, width: int) -> Products:
    """The inverse, for so many columns."""
    stored.only("count", "weight", "log_weights", "mean", "mean_remainder", "root")
    stored.require(0 < stored.number("count") <= 2**53, "count", "be from 1 to 2**53")
    stored.require(stored.number("weight") > 0, "weight", "be positive")
    root, means = stored.floats("root", (None, width)), []
    triangular = 0 < len(root) <= width and not np.tril(root, -1).any()
    stored.require(triangular, "root", "be upper triangular")
    stored.require(abs(root) <= 1e9 * LARGEST_MEASUREMENT, "root", "be of a usual size")
    for key in ("mean", "mean_remainder"):
        means.append(stored.floats(key, (width,)))
        stored.require(abs(means[-1]) <= LARGEST_MEASUREMENT, key, "be of a usual size")
    totals = stored["count"], stored.number("weight"), stored.number("log_weights")
    return Products(*totals, means[0], means[1], root)
