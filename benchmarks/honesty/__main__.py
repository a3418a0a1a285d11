"""Compare each quadrature routine's reported error with its true one."""

import math
import sys
from functools import partial

from benchmarks.honesty import all_routines, judge
from benchmarks.suite import choose
from benchmarks.trials import side_by_side

LINE = "{:<50}{:>9}{:>9}{:>9}{:>11}{:>13}{:>9}  {}"
HEADINGS = "routine", "problems", "stated", "largest", "in stated", "in reported", "seconds"


def main() -> int:
    routines, flags = choose(all_routines(), __doc__, problems=1_000, workers=1)
    print(LINE.format(*HEADINGS, "verdict"))
    tasks = [partial(judge, r, math.ceil(r.share * flags.problems)) for r in routines]
    passed = 0
    for routine, v in zip(routines, side_by_side(tasks, flags.workers), strict=True):
        word = "honest" if v.honest else "NOT HONEST"
        if v.failures:
            word = f"{len(v.failures)} FAILED, first {v.failures[0]}"
        passed += v.honest
        errors = f"{routine.stated:.0e}", f"{v.largest:.1e}"
        figures = f"{v.within_stated:.1%}", f"{v.within_reported:.1%}", f"{v.seconds:.0f}"
        print(LINE.format(routine.name, v.problems, *errors, *figures, word), flush=True)
    print(f"\n{passed} of {len(routines)} passed")
    return 0 if passed == len(routines) else 1


if __name__ == "__main__":
    sys.exit(main())
