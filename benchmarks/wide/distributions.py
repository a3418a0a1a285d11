"""Summaries of batches of distributions, from sparse to huge counts."""

from functools import partial

import posterity as po
from benchmarks.trials import log_uniform
from benchmarks.wide import Job

FAMILIES = {"Beta": po.Beta, "Gamma": po.Gamma, "StudentT": lambda df, s: po.StudentT(df, 0, s)}


def summary(family, method, size, rng, _folder):
    return getattr(family(*log_uniform(rng, 0.5, 1e9, (2, size))), method)


def jobs():
    for name, family in FAMILIES.items():
        for method in ("interval", "hpd", "entropy"):
            yield Job(f"{name}, {method}", partial(summary, family, method), 10, 10_000, "members")
