"""Every verb gives the in-memory answer on every engine, and only statistics come back."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import posterity as po
from posterity.tables import blocks
from posterity.tables.cluster import ClusterFile

ROWS = 600


@cache
def columns():
    rng = np.random.default_rng(8)
    group, arm = rng.integers(6, size=ROWS), np.arange(ROWS) % 2
    x, z = rng.normal(size=(2, ROWS))
    trials = rng.integers(5, 30, ROWS)
    table = {
        "g": np.array(list("abcdef"))[group],
        "arm": np.array(["old", "new"])[arm],
        "kind": np.array(["p", "q", "r"])[group % 3],
        "pair": np.arange(ROWS) // 2,
        "size": 1.0 + group**2,
        "x": x,
        "z": z,
        "y": 50 + x + 0.4 * x**2 + 0.3 * group + 0.1 * arm + rng.normal(size=ROWS),
        "won": rng.random(ROWS) < 1 / (1 + np.exp(-x - 0.3 * group + 1)),
        "hits": rng.binomial(trials, 0.2 + 0.03 * group),
        "tries": trials,
        "hours": rng.uniform(1, 3, ROWS),
    }
    listed = {name: values.tolist() for name, values in table.items()}
    listed["y"][4] = listed["x"][400] = listed["hits"][77] = listed["g"][250] = None
    return listed


RATES = {"successes": "hits", "trials": "tries"}
COUNTS = {"events": "hits", "exposure": "hours"}
VERBS = {
    "estimate": lambda d: po.estimate(d, by="g", value="y"),
    "compare rates": lambda d: po.compare(d, by="arm", successes="won"),
    "compare counts": lambda d: po.compare(d, by="arm", **COUNTS),
    "compare means": lambda d: po.compare(d, by="arm", value="y"),
    "compare zeros": lambda d: po.compare(d, by="g", value="y", covariate="x", empty="zero"),
    "compare ratios": lambda d: po.compare(d, by="arm", value="y", per="hours"),
    "compare adjusted": lambda d: po.compare(d, by="arm", value="y", covariate="x"),
    "compare within": lambda d: po.compare(d, by="arm", within="kind", **RATES),
    "shrink": lambda d: po.shrink(d, by="g", value="y", covariates=["log(size)"]),
    "rank": lambda d: po.rank(d, by="g", **RATES),
    "borrow": lambda d: po.borrow(d, by="g", **RATES),
    "borrow estimates": lambda d: po.borrow(d, by="g", estimate="y", se="hours"),
    "meta": lambda d: po.meta(d, by="g", estimate="y", se="hours"),
    "linear": lambda d: po.regress(d, "y ~ poly(x, 2) + g", weights="hours"),
    "logistic": lambda d: po.regress(d, "won ~ x + kind", family="logistic", strength=1),
    "poisson": lambda d: po.regress(d, "hits ~ x", family="poisson", exposure="hours", strength=1),
    "average": lambda d: po.average(d, "y ~ x + z + hours"),
    "bf ttest": lambda d: po.bf.ttest(data=d, value="y", by="arm"),
    "bf one sample": lambda d: po.bf.ttest("x", data=d),
    "bf paired": lambda d: po.bf.ttest("x", "z", paired=True, data=d),
    "bf subjects": lambda d: po.bf.ttest(data=d, value="y", by="arm", subject="pair", paired=True),
    "bf proportion": lambda d: po.bf.proportion("won", data=d),
    "bf proportions": lambda d: po.bf.proportions(data=d, by="arm", **RATES),
    "bf rates": lambda d: po.bf.rates(data=d, by="arm", **COUNTS),
    "bf correlation": lambda d: po.bf.correlation("x", "y", data=d),
    "bf multinomial": lambda d: po.bf.multinomial("hits", data=d, by="kind"),
    "bf contingency": lambda d: po.bf.contingency(data=d, rows="arm", columns="kind"),
    "bf anova": lambda d: po.bf.anova(d, "y ~ g"),
    "bf regression": lambda d: po.bf.regression(d, "y ~ x + z"),
}
_tables = {}


@pytest.fixture
def data(engine):
    if engine.name not in _tables:
        _tables[engine.name] = engine(columns())
    return _tables[engine.name]


def assert_same(result, expected):
    ours, theirs = result.describe(), expected.describe()
    assert ours.notes == theirs.notes
    for table, reference in zip(ours.tables, theirs.tables, strict=True):
        for column, wanted in zip(table.columns, reference.columns, strict=True):
            values = np.asarray(wanted.values)
            if values.dtype.kind == "f":
                scale = np.abs(values[np.isfinite(values)]).max(initial=0)
                np.testing.assert_allclose(column.values, values, 1e-9, 1e-9 * scale)
            else:
                assert list(map(str, column.values)) == list(map(str, wanted.values))


@cache
def in_memory(verb):
    return VERBS[verb](columns())


@pytest.mark.parametrize("verb", VERBS)
def test_each_verb_gives_the_answer_of_memory_from_statistics_alone(engine, data, returned, verb):
    result = VERBS[verb](data)
    assert_same(result, in_memory(verb))
    assert max(returned, default=0) <= 12
    if engine.name in ("dask", "spark"):
        assert returned.streamed == 0


@pytest.mark.xdist_group("dask")
@pytest.mark.parametrize("verb", [verb for verb in VERBS if verb != "bf subjects"])
def test_each_verb_reads_a_file_on_a_cluster(dask_client, returned, tmp_path, monkeypatch, verb):
    pd.DataFrame(columns()).to_csv(path := tmp_path / "rows.csv", index=False)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", path.stat().st_size // 2 + 1)
    result = VERBS[verb](ClusterFile(str(path)))
    assert (returned, returned.streamed) == ([], 0)
    assert_same(result, VERBS[verb](path))


def test_answers_for_each_row_keep_the_order_of_the_rows(engine, data):
    fit, expected = (po.regress(table, "y ~ z + kind") for table in (data, columns()))
    np.testing.assert_allclose(fit.loo().residual, expected.loo().residual, 1e-9, 1e-9)
    np.testing.assert_allclose(fit.predict(data).mean(), expected.predict(columns()).mean(), 1e-9)


def test_without_labels_each_row_is_a_group_and_comes_back(engine, data):
    assert_same(po.estimate(data, **RATES), po.estimate(columns(), **RATES))


@pytest.mark.parametrize("cuts", [[], [0, 1, 2, 599, 600]], ids=["whole", "slivers"])
def test_partitions_change_nothing(engine, cuts):
    data = engine(columns(), cuts)
    for verb in ("estimate", "linear"):
        assert_same(VERBS[verb](data), in_memory(verb))
