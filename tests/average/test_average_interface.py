"""`average` as people call it: the command, its messages and its progress bar."""

import json

import jsonschema
import numpy as np
import pytest

import posterity as po
from posterity.render.json import schema
from support import EXAMPLES, invoke

HALD = str(EXAMPLES / "hald.csv")
TABLE = {
    "y": [1.0, 3, 2, 7, 4, 9, 8, 5],
    "a": [0.0, 1, 2, 3, 4, 5, 6, 7],
    "b": [1.0, 0, 0, 1, 0, 1, 1, 3],
    "twice": [0.0, 2, 4, 6, 8, 10, 12, 14],
    "same": [2.0] * 8,
    "g": list("uvuvuvvv"),
}


def test_the_command_passes_its_flags_on():
    flags = "--prior g --model-prior uniform --force X1,X3 --max-size 1 --level 0.8 --json"
    result = invoke(["average", HALD, "Y ~ .", *flags.split()])
    printed = json.loads(result.stdout, parse_constant=pytest.fail)
    jsonschema.validate(printed, schema())
    options = {"prior": "g", "model_prior": "uniform", "max_size": 1, "level": 0.8}
    assert printed == po.average(HALD, "Y ~ .", force=["X1", "X3"], **options).to_dict()
    assert printed["model_count"] == 3
    assert printed["tables"]["terms"][0]["inclusion_bf"] is None


def test_forcing_an_interaction_forces_its_main_effects():
    r = po.average(TABLE, "y ~ a * g + poly(b, 2)", force="g : a")
    assert (r.inclusion == 1).tolist() == ["poly" not in term for term in r.terms]
    assert po.average(TABLE, "y ~ a + g + poly(b, 2)", force="poly(b,2), a").inclusion[0] == 1


def test_an_exact_fit_picks_the_smallest_model_that_gives_it():
    r = po.average(TABLE, "twice ~ a + b + y")
    assert r.top_model == ["a"]
    assert r.coefficients.mean() == pytest.approx([2, 0, 0], abs=1e-9)
    assert "exactly" in repr(r)


def test_the_progress_bar_goes_to_standard_error_only_when_wanted(capsys):
    po.average(HALD, "Y ~ .")
    assert capsys.readouterr() == ("", "")
    po.average(HALD, "Y ~ .", progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "100%" in err


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ a + same", {}, "'same' is constant"),
        ("same ~ a", {}, "response 'same' is constant"),
        ("y ~ a + twice + b", {"force": "a"}, "'twice' is a linear combination"),
        ("y ~ a + b", {"force": "a,b"}, "Every term is forced"),
        ("y ~ a + b", {"force": "a,c"}, "'c' is not a term. Choose from: a, b"),
        ("y ~ a - 1", {}, "needs an intercept"),
        ("y ~ 1", {}, "at least one candidate"),
        ("y ~ a", {"prior": "ridge"}, "Choose from zs, g, hyper-g, bic"),
        ("y ~ a", {"model_prior": 0.5}, "Choose from beta-binomial, uniform"),
        ("y ~ a", {"max_size": 0}, "max_size=0 must be a whole number"),
        ("y ~ a", {"seed": 0.5}, "seed=0.5 must be a whole number"),
    ],
)
def test_bad_input_is_named(formula, options, message):
    with pytest.raises(po.InputError, match=message):
        po.average(TABLE, formula, **options)


def test_limits_are_refused():
    x = np.random.default_rng(0).normal(size=(50, 32))
    with pytest.raises(po.InputError, match="31 terms make too many models"):
        po.average(x[:, 1:], x[:, 0], method="enumerate")
    for rows in (1, 2):
        with pytest.raises(po.InputError, match="too few"):
            po.average(x[:rows, 1:], x[:rows, 0])
    with pytest.raises(po.InputError, match="column 'g' is 'w'"):
        po.average(TABLE, "y ~ a + g").predict({"a": [1], "g": ["w"]})
