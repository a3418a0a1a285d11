"""Fuzz our parsers through the public verbs: `python -m benchmarks.fuzz [WORD] [--seconds N]`.

Inputs are built from each grammar and then damaged, so that many get past the parser and into a
fit. Each must give a result or an `InputError`, with no warning and no hang.
"""

import inspect
import json
import re
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

import posterity as po
from benchmarks.suite import choose
from benchmarks.trials import run_trials
from posterity.api.saving.document import read_document, write_document
from posterity.families.priors import KINDS

MEMORY = 2 * 2**30
SAVED = sorted(Path(__file__).parents[1].glob("tests/saving/format*/*.json"))
NUMBERS = ["1", "2", "0.5", "3", "10", "1/3"] * 5 + ["0", "-1", "0.05", "1e-320", "1e308"]
NUMBERS += ["1e-9", "1e12", "1e-30", "1e30", "1e-149", "1e149"]
NOISE = [*"()[]+-*/,=~:^.`'\"\\ \n\0;%{}é²٣", "**", "1e999", "nan", "__import__('os')", "(" * 999]
VALUES = [None, True, -1, 0, 1, 2, 0.5, 1e-300, 1e300, 2**63, "", "a", "inf", "nan", [], [0], {}]
ROWS = np.arange(24.0)
TABLE = {
    "y": 3 + np.sin(ROWS) + ROWS / 9,
    "x": np.cos(2 * ROWS),
    "n": ROWS % 5,
    "unit price": 1 + ROWS,
    "g": list("abc" * 8),
    "h": list("uv" * 12),
}
COUNTS = {"successes": [1, 7, 4], "trials": [10, 20, 30]}
ESTIMATES = {"estimate": [0.1, 2, -1], "se": [1, 0.5, 2]}
FITS = {
    "binomial": lambda text: po.binomial(3, 10, text),
    "poisson": lambda text: po.poisson(3, 2, text),
    "normal": lambda text: po.normal([1, 2.5, 2], prior=text),
    "normal, known sd": lambda text: po.normal([1, 2.5, 2], 1, text),
    "multinomial": lambda text: po.multinomial([1, 4], text),
    "compare": lambda text: po.compare(**COUNTS, prior=text),
    "compare means": lambda text: po.compare(mean=[0, 1], sd=1, n=30, prior=text),
    "shrink": lambda text: po.shrink(**COUNTS, prior=f"concentration={text}"),
    "meta": lambda text: po.meta(**ESTIMATES, prior=f"tau={text}"),
    "regress": lambda text: po.regress(TABLE, "y ~ x", prior=text),
    "ttest": lambda text: po.bf.ttest(t=2, n=20, prior=text),
}


def pick(rng, options):
    return options[rng.integers(len(options))]


def damaged(text, rng):
    tokens = re.findall(r"\w+|.", text)
    for _ in range(pick(rng, [0, 0, 0, 1, 1, 3])):
        at = rng.integers(len(tokens) + 1)
        tokens[at : at + rng.integers(2)] = [pick(rng, pick(rng, [NOISE, tokens, [""]]))]
    return "".join(tokens)


def distribution_text(rng):
    kind = pick(rng, KINDS + 3 * ["Beta", "Gamma", "Normal", "Point", "Uniform", "StudentT"])
    numbers = [pick(rng, NUMBERS) for _ in inspect.signature(getattr(po, kind)).parameters]
    values = [x if rng.random() < 0.93 else f"[{x},{pick(rng, NUMBERS)}]" for x in numbers]
    return f"{kind}({', '.join(values)})"


def prior(rng):
    text = distribution_text(rng)
    while rng.random() < 0.25:
        text += f" + {pick(rng, NUMBERS)}*{distribution_text(rng)}"
    text, verb = damaged(text, rng), pick(rng, list(FITS))
    return f"{verb}: {text}", lambda: FITS[verb](text)


def expression(rng, depth):
    if not depth or rng.random() < 0.3:
        return pick(rng, ["x", "n", "`unit price`", "g", "h"] * 3 + [".", "0", "1", "y", "X"])
    forms = ["{} + {}", "{} + {}", "{} - {}", "{}:{}", "{} * {}", "({})^2", "log({})", "C({})"]
    forms += ["exp({})", "sqrt({})", "I({}^-2)", "I({}^400)", "poly({}, 3)", "poly({},30,raw=True)"]
    return pick(rng, forms).format(expression(rng, depth - 1), expression(rng, depth - 1))


def formula(rng):
    response = pick(rng, ["y"] * 6 + ["log(y)", "n", "g"])
    text = damaged(f"{response} ~ {expression(rng, 3)}", rng)
    verb = pick(rng, [po.regress, po.regress, po.average, po.bf.anova, po.bf.regression])
    return f"{verb.__name__}: {text}", lambda: verb(TABLE, text)


def saved_result(rng):
    """Values change under a right checksum, since a wrong one would stop the reader at once."""
    path = pick(rng, SAVED)
    part = content = read_document(path)
    keys = [pick(rng, ["summary", "summary", "options", *content])]
    while isinstance(part[keys[-1]], dict | list) and part[keys[-1]] and rng.random() < 0.9:
        part = part[keys[-1]]
        keys.append(pick(rng, list(part) if isinstance(part, dict) else range(len(part))))
    if rng.random() < 0.1:
        del part[keys[-1]]
        change = "removed"
    else:
        change = part[keys[-1]] = pick(rng, VALUES)

    def load():
        with tempfile.TemporaryDirectory() as folder:
            write_document(content, Path(folder, "changed.json"))
            return po.load(Path(folder, "changed.json"))

    return f"{path.name}, {keys}: {change!r}", load


class Parser(NamedTuple):
    """`make` gives an input's description, and the call that reads it."""

    name: str
    make: Callable[[np.random.Generator], tuple[str, Callable[[], object]]]

    def trial(self, rng):
        shown, call = self.make(rng)
        try:
            json.dumps(call().to_dict(), allow_nan=False)
        except po.InputError:
            return "InputError"
        except Exception as error:
            raise RuntimeError(f"{shown!r:.200} gave {error!r:.200}") from error
        return "result"


PARSERS = [Parser("priors", prior), Parser("formulas", formula), Parser("saved", saved_result)]


def main():
    parsers, flags = choose(PARSERS, __doc__, seconds=60)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))  # a runaway is one failure
    failed = 0
    for parser in parsers:
        tally, end = Counter(), time.process_time() + flags.seconds
        for batch in count():
            answers, failures = run_trials(f"{parser.name} {batch}", parser.trial, 50)
            tally.update(answers + ["FAILED"] * len(failures))
            for failure in failures:
                print(f"batch {batch}, seed {failure.seed}: {failure.error}", flush=True)
            if time.process_time() > end:
                break
        failed += tally["FAILED"]
        print(f"{parser.name}: {tally.total():,} inputs in {flags.seconds} s:", dict(tally))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
