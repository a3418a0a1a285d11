"""The same answer however the rows arrive, and clear words when they cannot be used."""

import json
import tracemalloc
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import posterity as po
from posterity.api.regress.result import Regression
from posterity.statistics.products import Products
from regress.dense import simulated
from support import EXAMPLES, invoke

FORMULA = "y ~ g * `unit price` + poly(x, 2)"


def table(rows=60, seed=0):
    x, y = simulated(rows, 2, seed)
    groups = np.resize(["a", "b", "c"], rows)
    return pd.DataFrame(
        {"x": x[:, 0], "unit price": x[:, 1], "g": groups, "y": y + (groups == "b")}
    )


def assert_same(first, second, tolerance=1e-9):
    assert first.terms == second.terms
    assert_allclose(
        first.coefficients.interval(), second.coefficients.interval(), tolerance, tolerance
    )
    assert first.log_evidence == pytest.approx(second.log_evidence, abs=100 * tolerance)


def saved(frame, path):
    frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_csv(path, index=False)
    return path


ENGINES = {
    "dict": lambda frame, _: frame.to_dict("list"),
    "pandas": lambda frame, _: frame.astype({"g": "category"}),
    "polars": lambda frame, _: pl.from_pandas(frame),
    "lazy": lambda frame, _: pl.from_pandas(frame).lazy(),
    "arrow": lambda frame, _: pa.table(frame),
    "duckdb": lambda frame, _: duckdb.from_df(frame),
    "csv": lambda frame, folder: saved(frame, folder / "rows.csv"),
    "parquet": lambda frame, folder: saved(frame, folder / "rows.parquet"),
}


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_in_small_batches(engine, tmp_path, monkeypatch):
    frame = table()
    frame.loc[5, "x"] = frame.loc[20, "g"] = frame.loc[30] = None
    expected = po.regress(frame.dropna(), FORMULA)
    for module in ("memory", "frames"):
        monkeypatch.setattr(f"posterity.tables.rows.{module}.piece_rows", lambda _: 7)
    r = po.regress(ENGINES[engine](frame, tmp_path), FORMULA)
    assert_same(r, expected)
    assert r.to_dict()["rows"] == {"read": 59, "used": 57}
    assert r.describe().notes[0] == "2 rows were left out for an empty cell in 'x' or 'g'."
    assert r.loo().total == pytest.approx(expected.loo().total)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(8, 59), st.sampled_from(["ridge", "zs", "normal(0, 3)"]))
def test_updating_in_any_order_equals_one_fit(seed, cut, prior):
    frame = table(seed=seed)
    shuffled = pd.concat([frame[:3], frame[3:].sample(frac=1, random_state=seed)])
    updated = po.regress(shuffled[:cut], "y ~ g + poly(x, 2)", prior=prior).update(shuffled[cut:])
    whole = po.regress(frame, "y ~ g + poly(x, 2)", prior=prior)
    assert_same(updated, whole, 1e-7)
    assert updated.loo().total == pytest.approx(whole.loo().total)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(-40, 40), st.integers(-40, 40), st.permutations("abc"))
def test_units_and_the_names_of_levels_change_nothing(x_power, y_power, names):
    frame = table()
    other = frame.assign(
        g=frame.g.map(dict(zip("abc", names, strict=True))), y=frame.y * 10.0**y_power
    )
    other["unit price"] *= 10.0**x_power
    first, second = po.regress(frame, FORMULA), po.regress(other, FORMULA)
    assert second.log_bf == pytest.approx(first.log_bf, abs=1e-7)
    assert_allclose(
        second.predict(other[:3]).ppf(0.1) / 10.0**y_power, first.predict(frame[:3]).ppf(0.1), 1e-6
    )


@pytest.mark.parametrize(("noise", "gap"), [(1, 1), (1e-8, 1), (1, 1e-7)])
def test_large_blocks_keep_the_digits_of_a_qr_factorisation(noise, gap):
    x, y = simulated(8_000, 4, noise=noise)
    x[:, 3] = x[:, 1] + gap * x[:, 3]
    rows = np.column_stack([x, y])
    root = (Products.of_rows(rows[:5000]) + Products.of_rows(rows[5000:])).root
    expected = np.linalg.qr(rows - rows.mean(axis=0), mode="r")
    assert_allclose(root.diagonal(), abs(expected.diagonal()), 1e-12 / min(noise, gap, 1) ** 0.7)


@pytest.mark.parametrize("prior", ["ridge", "normal(0, 1)"])
def test_a_trillion_rows_are_as_easy(prior):
    small = po.regress(*simulated(50, 3), prior=prior)
    products, times = small._summary.products, 2e10
    many = replace(products, count=50 * times, weight=50 * times, root=products.root * times**0.5)
    r = Regression(replace(small._summary, products=many), small._settings)
    assert_allclose(r.coefficients.mean(), po.regress(*simulated(50, 3), prior="flat").map, 1e-8)
    assert r.to_dict()["error"] < 1e-6


def test_a_large_matrix_is_not_copied():
    x, y = simulated(400_000, 20)
    tracemalloc.start()
    po.regress(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * x.nbytes


def test_arrays_update_and_predict():
    x, y = simulated(30, 2)
    assert_same(po.regress(x[:9], y[:9]).update(x[9:], y[9:]), po.regress(x=x, y=y), 1e-7)
    frame = pd.DataFrame(x, columns=["a", "b"])
    r = po.regress(frame, y)
    assert r.terms == ["Intercept", "a", "b"]
    assert_allclose(r.predict(frame[["b", "a"]]).mean(), r.predict(x).mean())


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda r: r.predict({"x": 1, "unit price": 2, "g": "d"}), "'g' is 'd' in row 0.*a level"),
        (lambda r: r.predict({"x": [1, None], "unit price": 2, "g": "a"}), "'x' is empty in row 1"),
        (lambda r: r.predict({"x": 1}), "no column 'unit price'"),
        (lambda r: r.update(table(), formula="y ~ x"), "keeps the first fit's formula"),
        (lambda r: r.contrast({"z": 1}), "'z'"),
        (lambda _: po.regress(table(), "g ~ x"), "'g' holds labels"),
        (lambda _: po.regress(table().assign(y=1), "y ~ x"), "'y' is constant"),
        (lambda _: po.regress(table().assign(x=np.inf), "y ~ x"), "'x' is inf in row 0"),
        (lambda _: po.regress(table().eval("x = x * 1e-200"), "y ~ x"), "'x' varies by about"),
        (lambda _: po.regress(table()[:0], "y ~ x"), "no rows"),
        (lambda _: po.regress(table(), "y ~ g", weights="x"), "none can be negative"),
        (lambda _: po.regress(table(), "y ~ x", weights=[1, 2]), "has 2 values"),
        (lambda _: po.regress(table(), "y ~ x", prior="flat").log_evidence, "does not exist"),
        (lambda _: po.regress(table(), "y ~ x", prior="zs", strength=1), "does not apply"),
        (lambda _: po.regress(table(), "y ~ x", prior=po.Beta(1, 1)), "not conjugate"),
        (lambda _: po.regress(table(), "y ~ x", prior=po.Normal([0] * 3, 1)), "needs 1 entries"),
        (lambda _: po.regress(np.ones((3, 2)), [1, 2]), "one y for each row"),
    ],
)
def test_bad_input(act, message):
    with pytest.raises(po.InputError, match=message):
        act(po.regress(table(), FORMULA))


@pytest.mark.parametrize(
    ("last", "message"),
    [("5,#N/A", "'y' is '#N/A' on line 6"), ("5,1,2", "line 6 has more"), ("10,12", "a total")],
)
def test_faulty_lines_are_named(last, message, tmp_path):
    (tmp_path / "rows.csv").write_text(f"x,y\n1,2\n2,1\n3,5\n4,4\n{last}\n")
    with pytest.raises(po.InputError, match=message):
        po.regress(tmp_path / "rows.csv", "y ~ x")


def test_command_line():
    arguments = ["regress", str(EXAMPLES / "uscrime.csv"), "y ~ .", "--json"]
    printed = json.loads(invoke([*arguments, "--strength", "2"]).stdout)
    assert printed == po.regress(EXAMPLES / "uscrime.csv", "y ~ .", strength=2).to_dict()
    path = json.loads(invoke([*arguments, "--strengths", "1,9", "--cv"]).stdout)
    assert [row["strength"] for row in path["tables"]["models"]] == [1, 9]
    refused = invoke([*arguments, "--g", "2"])
    assert (refused.exit_code, "--g does not apply" in refused.stderr) == (2, True)


@pytest.mark.parametrize("family", ["normal", "logistic"])
def test_rows_shared_among_threads_give_the_classical_estimates(family):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(70_000, 40))
    y = (x[:, 0] + rng.logistic(size=len(x)) > 0).astype(float)
    weights = po.regress(x, y, family=family, prior="flat").map
    design = np.column_stack([np.ones(len(x)), x])
    fitted = design @ weights if family == "normal" else 1 / (1 + np.exp(-design @ weights))
    assert abs(design.T @ (y - fitted)).max() < (1e-7 if family == "normal" else 1)
