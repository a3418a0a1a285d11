"""Print each goal against what this machine measures: `python -m benchmarks [WORD ...]`."""

import argparse
import importlib
import pkgutil
import sys

from benchmarks import cases
from benchmarks.harness import Case

LINE = "{:<52}{:>11}{:>11}{:>10}{:>10}  {}"


def discover() -> list[Case]:
    names = [module.name for module in pkgutil.iter_modules(cases.__path__, f"{cases.__name__}.")]
    return [case for name in names for case in importlib.import_module(name).cases()]


def report(case: Case) -> bool:
    """Print the case's row, and say whether it counts as met."""
    try:
        outcome = case.measure()
    except Exception as error:  # one broken row, or one missing peer, should not hide the rest
        print(LINE.format(case.name, "", "", "", "", f"FAILED: {error!r}"), flush=True)
        return False
    verdict = "WRONG ANSWER" if not outcome.correct else "met" if outcome.met else "MISSED"
    figures = outcome.ours, outcome.peer, outcome.measured, outcome.goal
    print(LINE.format(case.name, *figures, verdict), flush=True)
    return outcome.correct and outcome.met


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold every word")
    words = parser.parse_args().words
    chosen = [case for case in discover() if all(word in case.name for word in words)]
    if not chosen:
        parser.error("no row's name holds all of those words")
    print(LINE.format("work", "posterity", "peer", "measured", "goal", "verdict"))
    met = sum(report(case) for case in chosen)
    print(f"\n{met} of {len(chosen)} goals met")
    return 0 if met == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
