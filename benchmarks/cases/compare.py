"""`compare` for rates, counts and means: P(best), loss and intervals, against bayesian-testing."""

import importlib
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats

import posterity as po
from benchmarks.data import SHAPES, counts
from benchmarks.harness import Case, Outcome, best_time, race
from benchmarks.references import arms as reference

ARMS, MANY_ARMS = (2, 3, 5), 50
EXPERIMENTS = 5_000
SAMPLE = 10  # the experiments that are checked, and that the peer's loop is timed on
GOAL_FOR_ONE, GOAL_FOR_MANY, GOAL_FOR_MANY_ARMS = 4, 40, 2

Data = dict[str, np.ndarray]


def cases() -> Iterator[Case]:
    rows = [("rates", shape, arms) for arms in ARMS for shape in SHAPES]
    for metric in ("counts", "means"):
        rows += [(metric, shape, arms) for arms in (2, 5) for shape in ("typical", "sparse")]
    crowded = [(metric, "typical", MANY_ARMS) for metric in ("rates", "counts", "means")]
    for metric, shape, arms in rows + crowded:
        name = f"compare {SAMPLE} singly, {arms} {metric}, {shape}"
        yield Case(name, partial(one, metric, shape, arms))
    for metric, shape, arms in rows:
        name = f"compare {EXPERIMENTS}, {arms} {metric}, {shape}"
        yield Case(name, partial(many, metric, shape, arms))
    for library in ("pandas", "polars"):
        name = f"compare {EXPERIMENTS}, 3 rates, typical, {library} frame"
        yield Case(name, partial(from_frame, library, 3))


def simulate(metric: str, shape: str, size: tuple[int, int]) -> Data:
    """The keywords of `compare`, shaped (experiments, arms)."""
    y, n = counts(shape, size)
    if metric == "rates":
        return {"successes": y, "trials": n}
    if metric == "counts":
        return {"events": y, "exposure": n}
    rng = np.random.default_rng(size)
    sd = rng.uniform(5, 15, size)
    return {"mean": rng.normal(20, sd / np.sqrt(n)), "sd": sd, "n": n}


def experiment(data: Data, row: int) -> Data:
    return {keyword: values[row] for keyword, values in data.items()}


def one(metric: str, shape: str, arms: int) -> Outcome:
    """Separate calls on several experiments, so that no single lucky one sets the figure."""
    data = simulate(metric, shape, (SAMPLE, arms))
    each = [experiment(data, row) for row in range(SAMPLE)]
    return race(
        lambda: list(map(compare_arrays, each)),
        peer_seconds(data),
        GOAL_FOR_ONE if arms < MANY_ARMS else GOAL_FOR_MANY_ARMS,
        lambda answers: check(data, np.swapaxes(answers, 0, 1)),
    )


def many(metric: str, shape: str, arms: int) -> Outcome:
    data = simulate(metric, shape, (EXPERIMENTS, arms))
    seconds = peer_seconds(data) * EXPERIMENTS / SAMPLE
    return race(partial(compare_arrays, data), seconds, GOAL_FOR_MANY, partial(check, data))


def from_frame(library: str, arms: int) -> Outcome:
    data = simulate("rates", "typical", (EXPERIMENTS, arms))
    test, arm = np.indices((EXPERIMENTS, arms))
    columns = {"experiment": test, "by": arm, **data}
    frame = importlib.import_module(library).DataFrame({k: v.ravel() for k, v in columns.items()})

    def ours():
        table = po.compare(frame, **{name: name for name in columns}).table()
        return [table[name].to_numpy() for name in ("prob_best", "expected_loss", "low", "high")]

    seconds = peer_seconds(data) * EXPERIMENTS / SAMPLE
    return race(ours, seconds, GOAL_FOR_MANY, partial(check, data))


def compare_arrays(data: Data):
    result = po.compare(**data)
    return result.prob_best, result.expected_loss, *result.posterior.interval(0.95)


def posteriors(data: Data):
    match data:
        case {"successes": y, "trials": n}:
            return stats.beta(y + 1, n - y + 1)
        case {"events": y, "exposure": exposure}:
            return stats.gamma(y + 0.5, scale=1 / exposure)
    return stats.t(data["n"] - 1, data["mean"], data["sd"] / np.sqrt(data["n"]))


def check(data: Data, answers) -> bool:
    shape = next(iter(data.values())).shape
    answers = np.reshape(answers, (4, *shape))
    sample = range(0, shape[0], shape[0] // SAMPLE)
    matches = (reference.matches(posteriors(experiment(data, i)), *answers[:, i]) for i in sample)
    return bool(np.isfinite(answers).all()) and all(matches)


def peer_seconds(data: Data) -> float:
    """The time to `evaluate()` the first few experiments in a loop."""
    from bayesian_testing import experiments as peer

    match data:
        case {"successes": y, "trials": n}:
            kind, totals = peer.BinaryDataTest, [n, y]
        case {"events": y, "exposure": exposure}:
            kind, totals = peer.PoissonDataTest, [exposure, y]
        case {"mean": mean, "sd": sd, "n": n}:
            kind, totals = peer.NormalDataTest, [n, n * mean, (n - 1) * sd**2 + n * mean**2]
    tests = [kind() for _ in range(SAMPLE)]
    for row, test in enumerate(tests):
        for arm, sums in enumerate(zip(*(total[row].tolist() for total in totals), strict=True)):
            test.add_variant_data_agg(str(arm), *sums)
    return best_time(lambda: [test.evaluate() for test in tests])
