"""Measure each approximate method's distance from a long PyMC run, or from an enumeration."""

from benchmarks.distances import all_problems
from benchmarks.suite import choose

LINE = "{:<54}{:>9}{:>9}  {}"


def main() -> None:
    problems, _ = choose(all_problems(), __doc__)
    print(LINE.format("problem", "reported", "distance", "of each part"))
    for problem in problems:
        reported, true, remark = problem.measure()
        parts = ", ".join(f"{part} {distance:.4f}" for part, distance in true.items())
        figures = f"{reported:.4f}", f"{max(true.values()):.4f}"
        print(LINE.format(problem.name, *figures, parts + f"; {remark}" * bool(remark)), flush=True)


if __name__ == "__main__":
    main()
