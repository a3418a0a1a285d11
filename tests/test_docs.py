"""Every example in the manual runs.

Each page is one session in a folder that holds `examples/`. `python` blocks are executed, `pycon`
blocks are doctests, and `posterity` commands in `sh` and `console` blocks must succeed. Output
shown under a `$` command must match, with `...` standing for anything.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from posterity.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in FENCED_BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=LOOSELY).run(session, clear_globs=False)[0]
            names = session.globs
        elif language in ("sh", "bash", "console"):
            for command, shown in commands(block):
                check_command(command, shown)


@each_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def commands(block):
    """Yield each `posterity` command's arguments, with the output that the page shows for it."""
    block = block.replace("\\\n", " ")
    entries = re.split(r"^\$ ", block, flags=re.MULTILINE) if block[0] == "$" else block.split("\n")
    for entry in entries:
        line, _, shown = entry.partition("\n")
        if found := re.search(r"(?:^|&& )(?:\S+/)?posterity ([^|>]*)", line):
            yield shlex.split(found[1], comments=True), shown


def check_command(arguments, shown):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, env={"COLUMNS": "100"})
    assert result.exit_code == (2 if shown.startswith("Error:") else 0), result.output
    if shown.strip():
        assert doctest.OutputChecker().check_output(shown, result.output, LOOSELY), result.output
