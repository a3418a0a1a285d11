"""Each verb, from flags to printed result."""

import csv
import inspect
import json
import shlex
from pathlib import Path

import jsonschema
import pytest

import posterity as po
from posterity.cli import main
from posterity.render.json import schema
from support import CHECKOUT, invoke

SHRINK = "shrink examples/cancer.csv --by city --successes deaths --trials at_risk"
COMPARE = "compare examples/sellers.csv --by seller --successes positive --trials reviews"
ON_SAVED_RESULTS = {"show", "update", "merge"}  # tested in tests/saving


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(CHECKOUT)


def run(command, *more):
    return invoke([*shlex.split(command), *more])


def run_json(command, *more):
    result = run(command, *more, "--json")
    assert result.exit_code == 0, result.stderr
    parsed = json.loads(result.stdout, parse_constant=pytest.fail)
    jsonschema.validate(parsed, schema())
    return parsed


@pytest.mark.parametrize("verb", ["", *sorted(main.commands.keys() - ON_SAVED_RESULTS)])
def test_the_example_in_the_help_runs(verb):
    example = run(f"{verb} --help").stdout.split("Example")[1].split("\n")[1]
    result = run(example.strip().removeprefix("posterity "))
    assert result.exit_code == 0
    assert all(fact in result.stdout for fact in ["Model:", "Prior:", "Method:"])
    assert ("Rows:" in result.stdout) == (verb != "plan")  # a plan reads no data


def verbs(group=main, library=po):
    for name, command in group.commands.items():
        if name in ON_SAVED_RESULTS:
            continue
        function = getattr(library, name)
        if hasattr(command, "commands"):
            yield from verbs(command, function)
        else:
            yield pytest.param(command, function, id=name)


@pytest.mark.parametrize(("command", "function"), list(verbs()))
def test_every_keyword_is_a_flag(command, function):
    parameters = inspect.signature(function).parameters.values()
    keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    from_the_file = {"data", "x", "y"}
    assert keywords - from_the_file <= {flag.name for flag in command.params}


@pytest.mark.parametrize(("flags", "expected"), [("", 4991), ("--lower-is-better", 7004 - 4991)])
def test_compare_gives_the_exact_probability(flags, expected):
    first, _ = run_json(f"{COMPARE} {flags}")["tables"]["groups"]
    assert first["prob_best"] == pytest.approx(expected / 7004, abs=1e-6)


def test_shrink_flags_give_what_the_keywords_give():
    columns = {"by": "city", "successes": "deaths", "trials": "at_risk"}
    expected = po.shrink("examples/cancer.csv", **columns, prior="gelman", level=0.8)
    assert run_json(f"{SHRINK} --prior gelman --level 0.8") == expected.to_dict()


def test_compare_flags_give_what_the_keywords_give():
    columns = {"by": "seller", "successes": "positive", "trials": "reviews"}
    prior = "0.5*beta(20,20)+0.5*beta(30,10)"
    expected = po.compare("examples/sellers.csv", **columns, prior=prior, control="B", margin=0.01)
    assert run_json(f"{COMPARE} --prior {prior} --control B --margin 0.01") == expected.to_dict()


def test_reading_flags_reach_the_reader(tmp_path):
    path = tmp_path / "export.csv"
    path.write_bytes("Report\narm;y;n\nZoë;1.200;45.000\nB;30;900\n".encode("latin-1"))
    flags = "--by arm --successes y --trials n --skip 1 --thousands . --decimal ,"
    rows = run_json(f"compare {flags} --encoding latin-1", path)["tables"]["groups"]
    assert {row["group"]: row["trials"] for row in rows} == {"B": 900, "Zoë": 45_000}


def test_output_holds_every_row_while_the_terminal_shows_a_few(tmp_path):
    path = tmp_path / "rats.csv"
    result = run("shrink examples/rats.csv --successes tumours --trials rats --output", path)
    assert "of 71 rows" in result.stdout
    assert len(list(csv.DictReader(path.read_text().splitlines()))) == 71


@pytest.mark.parametrize("output", ["data.csv", "./folder/../data.csv", "link.csv"])
def test_output_never_overwrites_the_input(tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    Path("data.csv").write_text("y,n\n1,2\n3,4\n")
    Path("link.csv").hardlink_to("data.csv")
    result = run("compare data.csv --successes y --trials n --output", output)
    assert result.exit_code == 2
    assert "is the input file" in result.stderr
    assert Path("data.csv").read_text() == "y,n\n1,2\n3,4\n"


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        (SHRINK.replace("deaths", "death"), "deaths"),
        (SHRINK.replace("cancer", "absent"), "absent.csv"),
        ("shrink examples/cancer.csv --successes at_risk --trials deaths", "at_risk"),
        ("shrink examples/cancer.csv", "--successes"),
        (f"{SHRINK} --level 95", "--level"),
        (f"{SHRINK} --output absent/table.csv", "no folder 'absent'"),
        (f"{COMPARE} --control Z", "'Z'"),
        (f"{COMPARE} --prior nonsense", "nonsense"),
    ],
)
def test_bad_input_exits_2_with_a_message(command, hint):
    result = run(command)
    assert (result.exit_code, result.stdout) == (2, "")
    assert hint in result.stderr
