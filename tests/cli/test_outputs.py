"""The flags that write a result: --plot, --report, --check and --save."""

import html
import json
import re
import shlex
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

import posterity as po
from posterity.errors import command_line_spelling
from posterity.render.json import schema
from support import invoke

DATA = "arm,it's $y,n\n<b>,30,100\n$x^$,45,100\n[red],40,100\n"
COMMAND = ["compare", "my data.csv", "--by", "arm", "--successes", "it's $y", "--trials", "n"]


@pytest.fixture(autouse=True)
def beside_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my data.csv").write_text(DATA)


def run(*words):
    return invoke(words)


def command_in(report):
    page = Path(report).read_text(encoding="utf-8")
    return shlex.split(html.unescape(re.search("<code>(.*)</code>", page)[1]))


def test_every_output_at_once_and_the_command_in_the_report():
    flags = "--plot a.svg --report=a.html --save a.json --output a.csv --check --json"
    done = run(*COMMAND, *flags.split())
    answer = json.loads(done.stdout)
    jsonschema.validate(answer, schema())
    loaded = po.load("a.json")
    with command_line_spelling():
        assert answer == {**loaded.to_dict(), "checks": loaded.check().to_dict()}
    assert "&lt;b&gt;" in Path("a.svg").read_text(encoding="utf-8")
    assert Path("a.csv").exists()
    assert command_in("a.html") == ["posterity", *COMMAND, "--check", "--json"]


def test_a_saved_result_reports_the_command_that_made_it():
    run(*COMMAND, "--save", "a.json")
    run("show", "a.json", "--report", "a.html")
    assert run(*command_in("a.html")[1:]).stdout == run(*COMMAND).stdout


@pytest.mark.parametrize("secret", ["me:hunter2@localhost/shop", "localhost/shop?password=hunter2"])
def test_a_report_holds_no_password(secret, monkeypatch):
    monkeypatch.setattr("posterity.cli.running.opened", lambda *_: nullcontext("my data.csv"))
    run("compare", f"postgresql://{secret}", "--table", "t", *COMMAND[2:], "--report", "a.html")
    assert "hunter2" not in Path("a.html").read_text(encoding="utf-8")
    assert "localhost/shop" in command_in("a.html")[2]


def test_a_result_of_a_database_table_reports_its_address_and_name():
    result = po.estimate("my data.csv", events="n")
    address = "postgresql://me@localhost:5432/shop"
    replace(result._recipe, sources=(f"{address} table my sales",)).fit().report("a.html")
    assert command_in("a.html")[2:] == [address, "--table", "my sales", "--events", "n"]


def test_checks_follow_the_result_only_when_asked_for():
    plain, checked = run(*COMMAND).stdout, run(*COMMAND, "--check").stdout
    assert "[red]" in plain
    assert "prior sensitivity" not in plain
    assert "prior sensitivity" in checked.removeprefix(plain)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *(([flag, "./my data.csv"], "input file") for flag in ["--plot", "--report", "--save"]),
        (["--report", "link.html"], "input file"),
        (["--report", "no/a.html"], "no folder"),
        (["--report", "a" * 300], "Cannot write"),
        (["--report", "loop"], "Cannot write"),
        (["--report", ""], "not an ordinary file"),
        (["--report", "a", "--save", "./a"], "--report and --save would both"),
        (["--plot", "a.gif"], ".png, .svg or .pdf"),
        (["--output", "a.doc", "--report", "a.html"], ".csv"),
        (["--figure", "lift"], "--plot"),
    ],
)
def test_destinations_are_checked_before_the_data_are_read(flags, message):
    Path("link.html").symlink_to("my data.csv")
    Path("loop").symlink_to("loop")
    done = run(*COMMAND, "--control", "absent", *flags)
    assert done.exit_code == 2
    assert message in done.stderr
    assert Path("my data.csv").read_text() == DATA


def test_a_file_in_the_input_folder_is_not_replaced():
    done = run("compare", ".", *COMMAND[2:], "--output", "my data.csv")
    assert "input file" in done.stderr


def test_an_unknown_figure_lists_the_others_and_writes_nothing():
    done = run(*COMMAND, "--plot", "a.png", "--figure", "pie", "--save", "a.json")
    assert done.exit_code == 2
    assert "lift" in done.stderr
    assert [path.name for path in Path().iterdir()] == ["my data.csv"]


@pytest.mark.parametrize("words", [[], [*COMMAND], [*COMMAND, "--level"]])
def test_a_usage_error_never_quotes_a_password(words):
    done = run(*words, "postgresql://me:hunter2@localhost/shop")
    assert done.exit_code == 2
    assert "me:***@" in done.stderr
    assert "hunter2" not in done.output


@pytest.mark.parametrize(
    ("flag", "name", "remedy"),
    [
        ("--save", "book.xlsx", "write the table with --output"),
        ("--save", "page.HTML", "write a page with --report"),
        ("--report", "paper.pdf", "End its name in .html"),
    ],
)
def test_a_file_never_gets_contents_that_its_name_denies(flag, name, remedy):
    Path(name).write_text("kept")
    assert remedy in run(*COMMAND, flag, name).stderr
    assert Path(name).read_text() == "kept"


def test_write_gives_the_file_that_output_gives():
    run(*COMMAND, "--output", "a.csv")
    result = po.compare("my data.csv", by="arm", successes="it's $y", trials="n")
    result.write("b.csv")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    with pytest.raises(po.InputError, match="holds the data"):
        result.write("./my data.csv")


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("ttest a.csv", "Did you mean 'bf ttest'?"),
        ("compare a.csv arm won", "Name columns with --by, --successes"),
        ("meta a.csv --events y", "--control-successes"),
        ("regress a.csv y ~ x", "Quote anything that holds a space."),
        ("average a.csv --value price", "The columns go in a formula"),
        ("show a.json --level 0.9", "keeps the columns and options of its first fit"),
        ("meta a.csv --levle 0.9", "'--level'"),
    ],
)
def test_a_mistyped_command_names_what_was_meant(words, hint):
    assert hint in run(*words.split()).stderr


def test_a_saved_result_is_not_taken_for_a_broken_table():
    run(*COMMAND, "--save", "a.json")
    assert "is a saved result" in run("compare", "a.json", *COMMAND[2:]).stderr
