"""Every kind of result through every view: figures, checks, draws, JSON and the report."""

import html
import json
import re
import shlex

import jsonschema
import numpy as np
import openpyxl
import pytest

import posterity as po
from posterity.cli import main
from posterity.errors import command_line_spelling
from posterity.render.json import schema
from support import CHECKOUT, invoke

CANCER = {"data": "examples/cancer.csv", "by": "city", "successes": "deaths", "trials": "at_risk"}
SELLERS = {
    "data": "examples/sellers.csv", "by": "seller", "successes": "positive", "trials": "reviews"
}  # fmt: skip
SCHOOLS = {"data": "examples/eight_schools.csv", "by": "school", "estimate": "effect", "se": "se"}
BREAKS = {"data": "examples/warpbreaks.csv", "by": "tension"}
BCG = {"data": "examples/bcg.csv", "by": "trial", "estimate": "log_rr", "se": "se"}
SLEEP = {"data": "examples/sleep.csv", "x": "extra", "by": "group"}
HALD, TEETH, IRIS = (f"examples/{name}.csv" for name in ("hald", "toothgrowth", "iris"))
TWO_BETAS = po.Mixture([po.Beta(1 / 3, 2), po.Beta(9, 1)], [0.25, 0.75])

# Those whose report holds a command.
FROM_FILES = {
    "estimate": lambda: po.estimate(**SELLERS, prior="jeffreys", level=0.8),
    "estimate-shares": lambda: po.estimate(IRIS, category="species"),
    "compare": lambda: po.compare(**SELLERS, control="B", lower_is_better=True),
    "compare-means": lambda: po.compare(**BREAKS, value="breaks", split=[1, 1, 1]),
    "shrink": lambda: po.shrink(**CANCER),
    "shrink-counts": lambda: po.shrink(**BREAKS, events="breaks", method="ml2"),
    "shrink-covariates": lambda: po.shrink(**BCG, covariates=["latitude", "year"]),
    "shrink-shape": lambda: po.shrink(**BCG, shape="peak", null=0),
    "shrink-all": lambda: po.shrink(**SCHOOLS, method="all"),
    "rank": lambda: po.rank(**SCHOOLS, top=2),
    "borrow": lambda: po.borrow(**SCHOOLS, unit_sd=50),
    "meta": lambda: po.meta(**BCG, prior="tau=half-normal(0.5)"),
    "regress": lambda: po.regress(HALD, "Y ~ X1 + X2", standardize=False),
    "poisson": lambda: po.regress(BREAKS["data"], "breaks ~ wool + tension", family="poisson"),
    "degree": lambda: po.evidence_by_degree(HALD, "Y ~ X1", 3),
    "strength": lambda: po.evidence_by_strength(HALD, "Y ~ X1 + X2"),
    "average": lambda: po.average(HALD, "Y ~ .", force=["X1"]),
    "ttest": lambda: po.bf.ttest(**SLEEP, equal_var=False),
    "correlation": lambda: po.bf.correlation(
        data=IRIS, x="sepal_length", y="sepal_width", null_interval=(-0.1, 0.1)
    ),
    "proportions": lambda: po.bf.proportions(**SELLERS),
    "proportion": lambda: po.bf.proportion(
        data=CANCER["data"], successes="deaths", trials="at_risk", p=0.001
    ),
    "rates": lambda: po.bf.rates(data=BREAKS["data"], by="wool", events="breaks"),
    "multinomial": lambda: po.bf.multinomial(**BREAKS, counts="breaks"),
    "contingency": lambda: po.bf.contingency(
        data="examples/ucb_admissions.csv", rows="gender", columns="admit", counts="count"
    ),
    "anova": lambda: po.bf.anova(TEETH, "len ~ supp + dose"),
    "regression": lambda: po.bf.regression(HALD, "Y ~ X1 + X2", null="X1"),
}
# Those whose report holds Python, with the variables that it leaves to the reader.
FROM_PYTHON = {
    "prior": (lambda: po.estimate(**SELLERS, prior=TWO_BETAS), {}),
    "hyperprior": (lambda: po.shrink(**SCHOOLS, prior={"tau": po.HalfCauchy(np.pi)}), {}),
    "updated": (lambda: po.estimate(**SELLERS).update(SELLERS["data"], again=True), {}),
    "table": (lambda: po.estimate({"y": [3, 5]}, events="y"), {"data": {"y": [3, 5]}}),
    "binomial": (lambda: po.binomial(3, 10), {"successes": 3, "trials": 10}),
    "normal": (lambda: po.normal([1, 2, 4, 7]), {"values": [1, 2, 4, 7]}),
    "dice": (lambda: po.multinomial([3, 4, 9]), {"counts": [3, 4, 9]}),
    "plan": (lambda: po.plan(baseline=0.2, lift=0.5, n=200), {}),
    "reported": (lambda: po.bf.ttest(t=2.5, n=30), {"t": 2.5, "n": 30}),
}
OF_OBJECTS = {
    "select": lambda: po.select(
        {"fair": po.binomial(3, 10, prior=po.Point(0.5)), "biased": po.binomial(3, 10)}
    ),
    "custom": lambda: po.custom(lambda p: 3 * np.log(p) + 7 * np.log1p(-p), {"p": po.Beta(2, 2)}),
}
EVERY = FROM_FILES | {name: make for name, (make, _) in FROM_PYTHON.items()} | OF_OBJECTS
WITHOUT_DRAWS = {"plan"}


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(CHECKOUT)


def assert_reproduced(kind, code):
    if kind in FROM_FILES:
        program, *words = shlex.split(code)
        assert program == "posterity"
        done = invoke([*words, "--json"])
        assert done.exit_code == 0, done.stderr
        with command_line_spelling():
            assert json.loads(done.stdout) == EVERY[kind]().to_dict()
    else:
        make, variables = FROM_PYTHON[kind]
        scope = dict(variables)
        exec(code, scope)
        assert scope["result"].to_dict() == make().to_dict()


@pytest.mark.parametrize("kind", EVERY)
def test_every_view(kind, tmp_path):
    result = EVERY[kind]()
    checks = result.check()
    answer = {**result.to_dict(), "checks": checks.to_dict()}
    jsonschema.validate(json.loads(json.dumps(answer, allow_nan=False)), schema())
    assert len(answer["checks"]) == len(checks) > 0
    assert all(check.remedy for check in checks.flags)

    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == page.count("<figcaption>") == len(result.figures) > 0
    assert all(check.name in page.lower() for check in checks)
    assert page.count('class="po-check"') == sum(check.status != "skipped" for check in checks)
    if kind not in OF_OBJECTS:
        assert_reproduced(kind, html.unescape(re.search("<code>(.*)</code>", page, re.DOTALL)[1]))

    result.write(tmp_path / "tables.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert {name: book[name].max_row - 1 for name in book.sheetnames[:-1]} == {
        name: len(rows) for name, rows in answer["tables"].items()
    }
    assert book["about"]["B2"].value == result.finding == answer["finding"]

    if kind in WITHOUT_DRAWS:
        with pytest.raises(po.InputError, match="draw"):
            result.sample()
        return
    draws, again, other = (result.sample(7, seed) for seed in (1, 1, 2))
    assert all(len(values) == 7 and (values == values).all() for values in draws.values())
    assert all(np.array_equal(draws[name], again[name]) for name in draws)
    assert not all(np.array_equal(draws[name], other[name]) for name in draws)
    dims = {dim for variable in result._variables(1, 0).values() for dim in variable.dims}
    assert dims.isdisjoint(draws), "ArviZ needs variables and dimensions to differ in name"


def test_every_verb_is_walked():
    tests = main.commands["bf"].commands
    assert {*main.commands, *tests} - set(EVERY) == {"bf", "show", "update", "merge"}


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda result: result.plot("pie"), "Choose from: "),
        (lambda result: result.plot(colour="red"), "does not take colour"),
        (lambda result: result.sample(0), "size is 0"),
        (lambda result: result.sample(2.5), "size is 2.5"),
        (lambda result: result.sample(10**12), "Ask for fewer"),
        (lambda result: result.sample(5, "seed"), "rng is"),
        (lambda result: result.plot("arms.png"), "give path='arms.png'"),
        (lambda result: result.report(None), "must name a file"),
    ],
)
def test_a_bad_request_names_the_remedy(ask, message):
    with pytest.raises(po.InputError, match=message):
        ask(po.compare(**SELLERS))


def test_a_label_that_is_a_number_is_not_left_bare_in_a_finding():
    assert "(city 10)" in po.estimate(**CANCER).finding
    assert "(city 10)" in po.shrink(**CANCER).finding
