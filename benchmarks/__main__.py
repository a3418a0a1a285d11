"""Print each goal against what this machine measures: `python -m benchmarks [WORD ...]`."""

import sys

from benchmarks.harness import Case
from benchmarks.suite import choose, discover

LINE = "{:<52}{:>11}{:>11}{:>10}{:>10}  {}"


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
    chosen, _ = choose(discover("benchmarks.cases", "cases"), __doc__)
    print(LINE.format("work", "posterity", "peer", "measured", "goal", "verdict"))
    met = sum(report(case) for case in chosen)
    print(f"\n{met} of {len(chosen)} goals met")
    return 0 if met == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
