"""Check that each model's posterior quantiles of the truth are uniform."""

import sys
from functools import partial

from benchmarks.calibration import all_studies, judge
from benchmarks.suite import choose
from benchmarks.trials import side_by_side

LINE = "{:<50}{:>6}{:>10}{:>10}{:>10}{:>9}  {:<26}{}"


def main() -> int:
    studies, flags = choose(all_studies(), __doc__, fits=2_000, workers=1)
    print(LINE.format("model", "fits", "in 95%", "distance", "p", "seconds", "worst", "verdict"))
    verdicts = side_by_side([partial(judge, study, flags.fits) for study in studies], flags.workers)
    passed = 0
    for study, v in zip(studies, verdicts, strict=True):
        word = (("NOT UNIFORM", "uniform"), ("caught", "NOT CAUGHT"))[study.wrong][v.uniform]
        if v.failures:
            word = f"{len(v.failures)} FAILED, first {v.failures[0]}"
        passed += word in ("uniform", "caught")
        figures = f"{v.coverage:.1%}", f"{v.distance:.3f}", f"{v.p:.2g}", f"{v.seconds:.0f}"
        print(LINE.format(study.name, v.fits, *figures, v.worst, word), flush=True)
    print(f"\n{passed} of {len(studies)} passed")
    return 0 if passed == len(studies) else 1


if __name__ == "__main__":
    sys.exit(main())
