"""`plan` for each outcome and option, and its report."""

from functools import partial

import posterity as po
from benchmarks.wide import Job, command

RATE = {"baseline": 0.1, "lift": 0.05, "n": 20_000}
MEAN = {"baseline": 10, "sd": 5, "difference": 0.1, "n": 20_000}
DESIGNS = {
    "rate": RATE,
    "rate, margin and loss": RATE | {"margin": 0.005, "max_loss": 1e-4},
    "rate, design prior": RATE | {"lift": "normal(0.05,0.03)"},
    "rate, size and threshold": RATE | {"n": None, "false_positive": 0.05},
    "mean": MEAN,
    "mean, robust prior": MEAN | {"control_prior": "0.8*normal(10,0.1)+0.2*normal(10,5)"},
}


def with_looks(keywords, looks, _rng, _folder):
    return partial(po.plan, **keywords, looks=looks)


def with_size(n, _rng, _folder):
    return partial(po.plan, **RATE | {"n": n})


def report(looks, _rng, folder):
    flags = f"--baseline 0.1 --lift 0.05 --n 20000 --looks {looks} --report"
    return command("plan", *flags.split(), folder / "page.html")


def jobs():
    for name, keywords in DESIGNS.items():
        yield Job(f"plan, {name}", partial(with_looks, keywords), 1, 2, "looks")
    yield Job("plan, size given", with_size, 100, 1_000_000, "units")
    yield Job("plan, command with a report", report, 1, 2, "looks")
