"""Run the examples of a page of the manual, as one session.

`python` blocks are executed, `pycon` blocks are doctests, and `posterity` commands in `sh` and
`console` blocks must succeed. Output shown under a `$` command must match, with `...` standing for
anything. A picture straight after a block is the file of that name, or the figure that it drew.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
from click.testing import CliRunner

from posterity.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PICTURE = r"!\[[^\]]*\]\(([^)]*)\)"
BLOCK = re.compile(rf"^```(\w*)\n(.*?)^```$(?:\n\n{PICTURE})?", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_examples(page):
    """Run them in the current folder, which should be empty. Give each picture, by its link."""
    shutil.copytree(ROOT / "examples", "examples")
    names, pictures = {}, {}
    for language, block, link in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=LOOSELY).run(session, clear_globs=False)[0]
            names = session.globs
        elif language in ("sh", "bash", "console"):
            for command, shown in commands(block):
                check_command(command, shown)
        if link:
            pictures[link] = picture(Path(Path(link).name))
        plt.close("all")
    return pictures


def picture(file):
    if not file.exists():
        assert plt.get_fignums(), f"nothing drew {file}"
        plt.savefig(file, dpi=90, bbox_inches="tight", metadata={"Software": None})
    return file.read_bytes()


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
